//! One access to one word, in twelve bytes.

use std::collections::HashMap;

use super::clock::Time;
use crate::observe::{AccessKind, Origin};
use crate::program::Scope;
use crate::run::Queue;

/// Whatever makes accesses within a block, and has a place in clocks. Asynchronous operations are actors
/// beside the threads: their time counts groups or phases, and a wait tells a thread of it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Actor {
    Thread(usize),
    /// With the number of its thread, or of its warpgroup.
    Queue(Queue, usize),
    /// The copies that report to the cluster's mbarrier of this number.
    Mbarrier(usize),
}

/// Of each sort, in a block.
const ACTORS: usize = 1024;
pub const ACTOR_BITS: u32 = 13;
const QUEUES: [Queue; 4] = [
    Queue::Copies,
    Queue::BulkReads,
    Queue::BulkWrites,
    Queue::Products,
];

impl Actor {
    pub fn number(self) -> usize {
        match self {
            Self::Thread(index) => index,
            Self::Mbarrier(index) => ACTORS + index % ACTORS,
            Self::Queue(queue, index) => (2 + queue as usize) * ACTORS + index,
        }
    }

    fn from_number(number: usize) -> Self {
        match number / ACTORS {
            0 => Self::Thread(number),
            1 => Self::Mbarrier(number % ACTORS),
            sort => Self::Queue(QUEUES[sort - 2], number % ACTORS),
        }
    }

    /// Whether it reaches memory by the way that `fence.proxy.async` orders with the usual one.
    pub fn uses_async_proxy(self) -> bool {
        !matches!(self, Self::Thread(_) | Self::Queue(Queue::Copies, _))
    }
}

/// What the accesses of one instruction have in common.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub struct Manner {
    pub origin: Origin,
    pub writes: bool,
    pub is_atomic: bool,
    /// The threads with whose strong accesses it may meet unordered.
    pub strong_within: Option<Scope>,
    /// Whether its word remembers what it stored.
    pub has_value: bool,
}

impl Manner {
    pub fn kind(&self, actor: Actor) -> AccessKind {
        match (self.is_atomic, self.writes, actor) {
            (true, ..) => AccessKind::Atomic,
            (_, false, _) => AccessKind::Read,
            (.., Actor::Thread(_)) => AccessKind::Write,
            _ => AccessKind::AsyncCopy,
        }
    }

    /// Whether it would race with all that `earlier` would.
    pub fn covers(&self, earlier: &Self) -> bool {
        (self.writes || !earlier.writes) && self.strong_within <= earlier.strong_within
    }

    pub fn is_like(&self, other: &Self) -> bool {
        (self.writes, self.is_atomic, self.strong_within)
            == (other.writes, other.is_atomic, other.strong_within)
    }
}

const MANNER_BITS: u32 = 15;

/// Numbers the manners that a launch has used.
#[derive(Default)]
pub struct Manners {
    all: Vec<Manner>,
    numbers: HashMap<Manner, u32>,
}

impl Manners {
    pub fn number(&mut self, manner: Manner) -> u32 {
        // The last numbers are kept for new sorts. Past those, a finding may name a like instruction's line.
        let is_nearly_full = self.all.len() + 32 >= 1 << MANNER_BITS;
        *self.numbers.entry(manner).or_insert_with(|| {
            let is_like =
                |known: &Manner| known.is_like(&manner) && known.has_value == manner.has_value;
            let like = is_nearly_full
                .then(|| self.all.iter().position(is_like))
                .flatten();
            like.unwrap_or_else(|| {
                self.all.push(manner);
                self.all.len() - 1
            }) as u32
        })
    }

    pub fn of(&self, record: Record) -> &Manner {
        &self.all[(record.packed >> (ACTOR_BITS + 4)) as usize]
    }
}

/// Who made an access, and when.
#[derive(Clone, Copy)]
pub struct Stamp {
    pub block: u32,
    pub actor: Actor,
    pub time: Time,
}

/// One without any bytes stands for no access.
#[derive(Clone, Copy, Default)]
pub struct Record {
    pub block: u32,
    pub time: Time,
    packed: u32,
}

impl Record {
    /// `bytes` has a bit for each byte of the word that is touched.
    pub fn new(Stamp { block, actor, time }: Stamp, manner: u32, bytes: u32) -> Self {
        Self {
            block,
            time,
            packed: (manner << ACTOR_BITS | actor.number() as u32) << 4 | bytes,
        }
    }

    pub fn bytes(self) -> u32 {
        self.packed & 0xf
    }

    pub fn actor_number(self) -> usize {
        (self.packed >> 4) as usize % (1 << ACTOR_BITS)
    }

    pub fn actor(self) -> Actor {
        Actor::from_number(self.actor_number())
    }
}
