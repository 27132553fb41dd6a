//! Bulk copies, and the other accesses that an mbarrier or a group reports on.

mod tensor;

use kpipe_ptx::Space;
use kpipe_ptx::Type::{self, B16, U32, U64};
use kpipe_ptx::typed::{Modifier, Opcode};

use super::atomic::change;
use super::{Decoded, Decoder};
use crate::fault::{Code, Trap, Trapped};
use crate::memory::address;
use crate::observe::{Access, AccessKind};
use crate::registers::{Bank, Source, lanes};
use crate::run::{self, Address, Agent, Change, Context, Queue, Signal};
use crate::tensor_map::round_to_tf32;

/// More than any block's shared memory.
const MAX_BYTES: u64 = address::GAP;

/// Where a copy goes, and how its end is made known.
struct Route {
    to: Option<Space>,
    from: Option<Space>,
    /// Without one, the copy joins the thread's group.
    mbarrier: Option<Address>,
    /// A bit for each block of the cluster that gets it.
    multicast: Option<Source>,
}

/// What one lane copies: pieces of one size.
struct Load<'p> {
    lane: usize,
    bytes: u32,
    from: &'p [u64],
    to: &'p [u64],
    /// More places in the target, and what they get.
    filled: (&'p [u64], u128),
    rounds_to_tf32: bool,
    /// Combines a piece with what is there.
    reduction: Option<&'p Change>,
}

impl Route {
    fn carry(&self, context: &mut Context, load: &Load) -> Trapped {
        let Some(mbarrier) = self.mbarrier else {
            let data = self.read(context, load, Agent::Queue(Queue::BulkReads))?;
            return self.write(
                context,
                load,
                Agent::Queue(Queue::BulkWrites),
                load.to,
                &data,
            );
        };
        let mbarrier = mbarrier.resolve(context.registers)[load.lane];
        let ranks: Vec<_> = match self.multicast {
            Some(mask) => lanes(context.registers.read_lane(mask, load.lane) & 0xffff)
                .map(Some)
                .collect(),
            None => vec![None],
        };
        let mut data = None;
        for rank in ranks {
            let moved =
                |address: u64| rank.map_or(address, |rank| address::in_block(address, rank as u64));
            let agent = Agent::Mbarrier(moved(mbarrier));
            let (filled, fill) = load.filled;
            if data.is_none() {
                let mut read = self.read(context, load, agent)?;
                if load.rounds_to_tf32 {
                    read.iter_mut()
                        .for_each(|piece| *piece = round_to_tf32(*piece));
                }
                read.resize(read.len() + filled.len(), fill);
                data = Some(read);
            }
            let to: Vec<_> = load
                .to
                .iter()
                .chain(filled)
                .map(|&address| moved(address))
                .collect();
            self.write(
                context,
                load,
                agent,
                &to,
                data.as_deref().unwrap_or_default(),
            )?;
            let signal = Signal {
                bytes: -(to.len() as i64) * i64::from(load.bytes),
                ..Signal::default()
            };
            context.signal_mbarrier(load.lane, moved(mbarrier), signal)?;
        }
        Ok(())
    }

    fn read(&self, context: &mut Context, load: &Load, agent: Agent) -> Trapped<Vec<u128>> {
        let access = Access {
            kind: AccessKind::Read,
            space: self.from,
            bytes: load.bytes,
            strong: false,
        };
        let mut data = Vec::with_capacity(load.from.len());
        context.access_asynchronously(load.lane, agent, access, load.from, |_, view, offset| {
            data.push(view.load_wide(offset, load.bytes));
        })?;
        Ok(data)
    }

    fn write(
        &self,
        context: &mut Context,
        load: &Load,
        agent: Agent,
        to: &[u64],
        data: &[u128],
    ) -> Trapped {
        let strong = load.reduction.is_some();
        let kind = if strong {
            AccessKind::Atomic
        } else {
            AccessKind::AsyncCopy
        };
        let access = Access {
            kind,
            space: self.to,
            bytes: load.bytes,
            strong,
        };
        context.access_asynchronously(
            load.lane,
            agent,
            access,
            to,
            |index, view, offset| match load.reduction {
                Some(change) => drop(run::update(
                    view,
                    offset,
                    load.bytes,
                    change,
                    [data[index], 0],
                )),
                None => view.store_wide(offset, load.bytes, data[index]),
            },
        )
    }
}

fn require_multiple(lane: usize, what: &str, value: u64, unit: u64) -> Trapped {
    if value.is_multiple_of(unit) {
        return Ok(());
    }
    let message = format!(
        "{what} must be a multiple of {unit}, but is {} past one",
        value % unit
    );
    Err(Trap::new(Code::Misaligned, lane, message))
}

fn stretch(start: u64, bytes: u64, step: u32) -> Vec<u64> {
    (0..bytes)
        .step_by(step as usize)
        .map(|offset| start.wrapping_add(offset))
        .collect()
}

impl Decoder<'_, '_> {
    /// The mbarrier, if there is one, is operand `next`, and a multicast's mask comes after it.
    fn route(&mut self, next: usize) -> Decoded<Route> {
        let (to, from) = (self.take_space(), self.take_space());
        self.take_order();
        self.ignore(&[Modifier::CtaGroup1]);
        let mut route = Route {
            to,
            from,
            mbarrier: None,
            multicast: None,
        };
        if self.require(&[Modifier::CompleteTxBytes, Modifier::BulkGroup])?
            == Modifier::CompleteTxBytes
        {
            route.mbarrier = Some(self.address(next, Some(Space::Shared))?);
            if self.take(Modifier::MulticastCluster) {
                route.multicast = Some(self.source(next + 1, B16)?);
            }
        }
        Ok(route)
    }

    fn take_reduction(&mut self) -> Decoded<(Type, Change)> {
        let operation = self.take_atomic_operation()?;
        self.ignore(&[Modifier::Noftz]);
        let ty = self.take_type()?;
        Ok((ty, change(operation, ty)?))
    }

    /// `cp.async.bulk` or `cp.reduce.async.bulk`.
    pub(super) fn bulk_copy(&mut self, reduces: bool) -> Decoded {
        let route = self.route(3)?;
        let reduction = if reduces {
            Some(self.take_reduction()?)
        } else {
            None
        };
        let (to, from) = (self.address(0, route.to)?, self.address(1, route.from)?);
        let size = self.source(2, U32)?;
        let bytes = reduction.as_ref().map_or(16, |(ty, _)| ty.bytes());
        self.emit_effect(move |context, mask| {
            let (to, from) = (
                to.resolve(context.registers),
                from.resolve(context.registers),
            );
            for lane in lanes(mask) {
                let size = u64::from(context.registers.read_lane(size, lane));
                require_multiple(lane, "a bulk copy's size", size, 16)?;
                require_multiple(lane, "a bulk copy's target", to[lane], 16)?;
                require_multiple(lane, "a bulk copy's source", from[lane], 16)?;
                let size = size.min(MAX_BYTES);
                let load = Load {
                    lane,
                    bytes,
                    from: &stretch(from[lane], size, bytes),
                    to: &stretch(to[lane], size, bytes),
                    filled: (&[], 0),
                    rounds_to_tf32: false,
                    reduction: reduction.as_ref().map(|(_, change)| change),
                };
                route.carry(context, &load)?;
            }
            Ok(())
        });
        Ok(())
    }

    pub(super) fn bulk_group(&mut self, opcode: Opcode) -> Decoded {
        let queues: &[_] = if self.take(Modifier::Read) {
            &[Queue::BulkReads]
        } else {
            &[Queue::BulkReads, Queue::BulkWrites]
        };
        let but_groups = if opcode == Opcode::CpAsyncBulkWaitGroup {
            Some(self.immediate(0)? as u64)
        } else {
            None
        };
        self.emit_effect(move |context, lanes| {
            for &queue in queues {
                context.journal.check(|checker| match but_groups {
                    Some(but_groups) => {
                        checker.wait_for_groups(queue, context.warp, lanes, but_groups)
                    }
                    None => checker.commit(queue, context.warp, lanes),
                });
            }
            Ok(())
        });
        Ok(())
    }

    /// `st.async` or `red.async`. Without an mbarrier, they are their ordinary kin.
    pub(super) fn store_async(&mut self, reduces: bool) -> Decoded {
        if !self.take(Modifier::CompleteTxBytes) {
            return if reduces {
                self.atomic(false)
            } else {
                self.st()
            };
        }
        let space = self.take_space();
        self.take_order();
        let (ty, count, reduction) = if reduces {
            let (ty, change) = self.take_reduction()?;
            (ty, 1, Some(change))
        } else {
            let (ty, count) = self.take_shape()?;
            (ty, count, None)
        };
        let (to, values) = (self.address(0, space)?, self.sources(1, count, ty)?);
        let mbarrier = self.address(2, space)?;
        let route = Route {
            to: Some(Space::Shared),
            from: None,
            mbarrier: None,
            multicast: None,
        };
        self.emit_effect(move |context, mask| {
            let (to, mbarriers) = (
                to.resolve(context.registers),
                mbarrier.resolve(context.registers),
            );
            let values: Vec<_> = values
                .iter()
                .map(|&value| context.registers.read_bits(Bank::of(ty), value))
                .collect();
            let size = u64::from(ty.bytes()) * count as u64;
            for lane in lanes(mask) {
                require_multiple(lane, "an asynchronous store's address", to[lane], size)?;
                let data: Vec<_> = values.iter().map(|row| u128::from(row[lane])).collect();
                let to = &stretch(to[lane], size, ty.bytes());
                let load = Load {
                    lane,
                    bytes: ty.bytes(),
                    from: &[],
                    to,
                    filled: (&[], 0),
                    rounds_to_tf32: false,
                    reduction: reduction.as_ref(),
                };
                route.write(context, &load, Agent::Mbarrier(mbarriers[lane]), to, &data)?;
                context.signal_mbarrier(
                    lane,
                    mbarriers[lane],
                    Signal {
                        bytes: -(size as i64),
                        ..Signal::default()
                    },
                )?;
            }
            Ok(())
        });
        Ok(())
    }

    /// `st.bulk`, which zeroes shared memory.
    pub(super) fn zero_shared(&mut self) -> Decoded {
        let space = self.take_space();
        self.ignore(&[Modifier::Weak]);
        let (to, size) = (self.address(0, space)?, self.source(1, U64)?);
        self.immediate(2)?;
        let access = Access {
            kind: AccessKind::Write,
            space: Some(Space::Shared),
            bytes: 8,
            strong: false,
        };
        self.emit_effect(move |context, mask| {
            let (to, sizes) = (
                to.resolve(context.registers),
                context.registers.read::<u64>(size),
            );
            for lane in lanes(mask) {
                require_multiple(lane, "the size of `st.bulk`", sizes[lane], 8)?;
                for address in stretch(to[lane], sizes[lane].min(MAX_BYTES), 8) {
                    context.store_words(
                        1 << lane,
                        access,
                        &[address; _],
                        &[Default::default(); _],
                    )?;
                }
            }
            Ok(())
        });
        Ok(())
    }
}
