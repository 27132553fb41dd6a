//! Lets a checker or a profiler watch a launch. A launch without an observer makes no events.

use kpipe_ptx::Space;

/// Watches a launch. Blocks run in parallel, so each gets an observer of its own.
pub trait Observer: Sync {
    /// Called as a block starts. The result is dropped when the block ends.
    fn block(&self, index: [u32; 3]) -> Box<dyn BlockObserver + '_>;
}

pub trait BlockObserver {
    /// Called in the order in which things happen in the block.
    fn event(&mut self, at: Origin, warp: usize, event: Event);
}

/// An instruction, by its place in the tree that [`kpipe_ptx::parse`] gives.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct Origin {
    pub function: usize,
    pub instruction: usize,
}

/// Sets of lanes have bit N set for lane N.
#[derive(Debug, Clone, Copy)]
pub enum Event<'a> {
    /// `active` lanes reach an instruction, and its guard holds for `enabled`.
    Instruction {
        active: u32,
        enabled: u32,
    },
    /// `lanes` are about to access their generic `addresses`.
    Access {
        access: Access,
        lanes: u32,
        addresses: &'a [u64; 32],
    },
    /// `lanes` have met at a `.sync` instruction.
    WarpSync {
        lanes: u32,
    },
    /// The warp arrives at a barrier.
    Arrive {
        barrier: usize,
    },
    /// The barrier that the warp waited at is complete.
    Depart {
        barrier: usize,
    },
    Fence {
        lanes: u32,
    },
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Access {
    pub kind: AccessKind,
    /// The instruction's state space; `None` for a generic access.
    pub space: Option<Space>,
    /// Also the alignment that it needs.
    pub bytes: u32,
    /// Volatile, atomic or ordered: meant to be seen by other threads.
    pub strong: bool,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum AccessKind {
    Read,
    Write,
    Atomic,
}

/// The state space that a generic address points into.
pub fn space_of(address: u64) -> Option<Space> {
    crate::memory::address::space_of(address)
}
