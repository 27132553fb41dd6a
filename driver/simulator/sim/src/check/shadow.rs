//! For each word of memory, the accesses that a later one could race with.

use std::collections::{BTreeMap, HashMap};

use super::clock::Time;
use super::order::{Message, Order};
use crate::observe::{AccessKind, Origin};
use crate::registers::LANES;

const PAGE_WORDS: u64 = 256;
const PAGES_PER_PROBE: usize = 256;
/// How many unordered accesses of one sort a word remembers. One is enough to show a race.
const MAX_ALIKE: usize = 4;
/// The time of an asynchronous copy that nobody has waited for.
pub const IN_FLIGHT: Time = Time::MAX;

#[derive(Clone, Copy, PartialEq, Eq)]
pub struct Thread {
    pub block: u32,
    pub index: u16,
}

/// One thread's access to some bytes of a word.
#[derive(Clone, Copy)]
pub struct Record {
    pub thread: Thread,
    pub time: Time,
    pub origin: Origin,
    pub kind: AccessKind,
    pub strong: bool,
    /// All ones in the bytes that it touches.
    pub bits: u32,
    /// What a store wrote.
    pub value: Option<u32>,
}

impl Record {
    pub fn writes(&self) -> bool {
        self.kind != AccessKind::Read
    }

    /// Whether the two need an order.
    fn conflicts_with(&self, other: &Self) -> bool {
        let common = self.bits & other.bits;
        let same_value = self
            .value
            .zip(other.value)
            .is_some_and(|(a, b)| (a ^ b) & common == 0);
        common != 0
            && (self.writes() || other.writes())
            && !(self.strong && other.strong)
            && !same_value
    }

    /// Whether this later access stands in for `earlier` in any race still to come.
    fn covers(&self, earlier: &Self) -> bool {
        earlier.bits & !self.bits == 0
            && (self.writes() || !earlier.writes())
            && (!self.strong || earlier.strong)
    }

    fn is_like(&self, other: &Self) -> bool {
        (self.kind, self.strong, self.bits) == (other.kind, other.strong, other.bits)
    }
}

#[derive(Default)]
pub struct Word(Vec<Record>);

impl Word {
    pub fn was_written(&self, bits: u32) -> bool {
        self.0
            .iter()
            .any(|record| record.writes() && record.bits & bits != 0)
    }

    /// Records an access, and calls `race` with each earlier one that it races with.
    pub fn access(&mut self, new: Record, order: &Order, mut race: impl FnMut(&Record)) {
        self.0.retain(|old| {
            let (conflicts, covers) = (new.conflicts_with(old), new.covers(old));
            let ordered = (conflicts || covers)
                && order.follows(new.thread.index.into(), old.thread, old.time);
            if conflicts && !ordered {
                race(old);
            }
            !(covers && ordered)
        });
        // A record gives way to one from nearby, so that other warps and blocks stay in view.
        let warp = |record: &Record| {
            (
                record.thread.block,
                usize::from(record.thread.index) / LANES,
            )
        };
        let nearness = |old: &&mut Record| {
            (
                old.thread.block == new.thread.block,
                warp(old) == warp(&new),
            )
        };
        if self.0.iter().filter(|old| old.is_like(&new)).count() < MAX_ALIKE {
            self.0.reserve_exact(1);
            self.0.push(new);
        } else if let Some(old) = self
            .0
            .iter_mut()
            .filter(|old| old.is_like(&new))
            .max_by_key(nearness)
        {
            *old = new;
        }
    }

    /// Ends `thread`'s asynchronous copy into this word.
    pub fn land(&mut self, thread: Thread, time: Time) {
        for record in self
            .0
            .iter_mut()
            .filter(|record| record.thread == thread && record.time == IN_FLIGHT)
        {
            record.time = time;
        }
    }
}

/// Whether the pages up to the next probe, and a report after them, would find room. A failed allocation
/// of any ordinary kind would abort the process.
fn has_headroom() -> bool {
    let mut probe = Vec::<u8>::new();
    let found = probe.try_reserve_exact(64 << 20).is_ok();
    std::hint::black_box(probe);
    found
}

/// The shadow of one state space. Words are numbered by their generic address over four.
#[derive(Default)]
pub struct Shadow {
    pages: BTreeMap<u64, Vec<Word>>,
    pub messages: HashMap<u64, Message>,
    /// Whether the host has too little memory left to go on.
    pub is_exhausted: bool,
}

impl Shadow {
    pub fn word(&mut self, number: u64) -> &mut Word {
        let pages = self.pages.len();
        let new_page = || {
            self.is_exhausted |= pages % PAGES_PER_PROBE == PAGES_PER_PROBE - 1 && !has_headroom();
            (0..PAGE_WORDS).map(|_| Word::default()).collect()
        };
        &mut self
            .pages
            .entry(number / PAGE_WORDS)
            .or_insert_with(new_page)[(number % PAGE_WORDS) as usize]
    }

    pub fn forget(&mut self, number: u64) {
        self.word(number).0.clear();
    }

    /// Forgets everything, but keeps the memory for the next block.
    pub fn clear(&mut self) {
        self.pages
            .values_mut()
            .flatten()
            .for_each(|word| word.0.clear());
        self.messages.clear();
    }
}
