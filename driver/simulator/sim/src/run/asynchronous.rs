//! Accesses that on a GPU outlast their instruction. Here they are done at once, which is one of the
//! timings that a GPU allows. The checker knows of the others.

use super::context::Context;
use crate::fault::Trapped;
use crate::memory::{View, lock};
use crate::observe::{Access, Event};
use crate::registers::{ALL_LANES, LANES};

/// Operations that are committed in groups, and waited for by the group.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Queue {
    /// A thread's `cp.async`.
    Copies,
    /// The reads of a thread's bulk copies, which can be waited for by themselves.
    BulkReads,
    BulkWrites,
    /// A warpgroup's `wgmma`.
    Products,
}

/// What tells a thread that an access is over.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Agent {
    Queue(Queue),
    /// The end of the current phase of the mbarrier at this generic address.
    Mbarrier(u64),
}

impl Context<'_, '_> {
    /// Checks the accesses that `lane` sets going, and calls `visit` with the index, buffer and offset of each.
    pub fn access_asynchronously(
        &mut self,
        lane: usize,
        agent: Agent,
        access: Access,
        addresses: &[u64],
        mut visit: impl FnMut(usize, &View, u64),
    ) -> Trapped {
        if self.journal.is_watched {
            self.announce(lane, agent, access, addresses);
        }
        let needs_lock = access.strong && access.bytes > 4;
        let _indivisible = needs_lock.then(|| lock(&self.memory.launch.globals.wide_access));
        let Some(&first) = addresses.first() else {
            return Ok(());
        };
        let mut view = self.memory.view(access, first, lane)?;
        for (index, &address) in addresses.iter().enumerate() {
            if !view.holds(address, access.bytes.into())
                || address & u64::from(access.bytes - 1) != 0
            {
                view = self.memory.view(access, address, lane)?;
            }
            visit(index, &view, view.offset(address));
        }
        Ok(())
    }

    fn announce(&mut self, lane: usize, agent: Agent, access: Access, addresses: &[u64]) {
        let (origin, warp) = (self.origin(), self.warp);
        self.journal.check(|checker| {
            checker.asynchronous(origin, warp * LANES + lane, agent, access, addresses)
        });
        if let Some(observer) = &mut self.journal.observer {
            // An observer knows only lanes, so it hears of 32 pieces at a time.
            for pieces in addresses.chunks(LANES) {
                let mut addresses = [0; LANES];
                addresses[..pieces.len()].copy_from_slice(pieces);
                let lanes = ALL_LANES >> (LANES - pieces.len());
                observer.event(
                    origin,
                    warp,
                    Event::Access {
                        access,
                        lanes,
                        addresses: &addresses,
                        stored: None,
                    },
                );
            }
        }
    }
}
