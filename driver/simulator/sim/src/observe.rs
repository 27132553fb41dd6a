//! Lets a checker or a profiler watch a launch. A launch without an observer makes no events.

use kpipe_ptx::Space;

/// Watches a launch. Blocks run in parallel, so each gets an observer of its own.
pub trait Observer: Sync {
    /// Called as a block starts. The result is dropped when the block ends.
    fn block(&self, index: [u32; 3]) -> Box<dyn BlockObserver + '_>;

    /// Whether each block must end before the next one starts.
    fn one_block_at_a_time(&self) -> bool {
        false
    }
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
        /// Given for `st`.
        stored: Option<&'a [Stored; 32]>,
    },
    /// `lanes` have met at a `.sync` instruction.
    WarpSync {
        lanes: u32,
    },
    /// `lanes` arrive at a barrier. `uniform` is for `__syncthreads`, which all must reach at one instruction.
    Arrive {
        barrier: usize,
        lanes: u32,
        uniform: bool,
    },
    /// All have arrived. The departures follow at once.
    Complete {
        barrier: usize,
        whole_block: bool,
    },
    Depart {
        barrier: usize,
        lanes: u32,
    },
    Exit {
        lanes: u32,
    },
    Fence {
        lanes: u32,
        within_block: bool,
    },
    /// `lanes` close their groups of asynchronous copies.
    CommitCopies {
        lanes: u32,
    },
    /// `lanes` wait for all `but_groups` of their groups, the latest ones.
    WaitForCopies {
        lanes: u32,
        but_groups: u64,
    },
    /// `malloc` hands out memory.
    Allocate {
        address: u64,
        bytes: u64,
    },
}

/// The words that one lane stores, from its address on.
pub type Stored = [u32; 8];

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
    /// An atomic that makes no use of the old value.
    Overwrite,
    /// The write of a `cp.async`.
    AsyncCopy,
}

impl AccessKind {
    pub fn is_atomic(self) -> bool {
        matches!(self, Self::Atomic | Self::Overwrite)
    }

    pub(crate) fn noun(self) -> &'static str {
        match self {
            Self::Read => "read",
            Self::Write => "write",
            Self::Atomic | Self::Overwrite => "atomic operation",
            Self::AsyncCopy => "asynchronous copy",
        }
    }
}

/// The state space that a generic address points into.
pub fn space_of(address: u64) -> Option<Space> {
    crate::memory::address::space_of(address)
}
