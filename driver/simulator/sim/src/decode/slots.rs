//! Assigns registers to rows.
//!
//! Compilers use a new register for every value, and most die within their block. Those share rows, which
//! keeps a warp's registers in the host's cache and lets a huge kernel fit in memory.

use std::collections::{BTreeSet, HashMap};

use crate::program::SlotRange;
use crate::registers::{Bank, PerBank, Slot};

/// A declaration, the register's number within it, and a vector component.
pub type Register = (usize, u32, u32);

struct Life {
    bank: Bank,
    block: usize,
    first: usize,
    last: usize,
    /// Whether a value may come into its block, or go out.
    lasting: bool,
    is_read: bool,
    slot: Slot,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Use {
    Read,
    Write,
    GuardedWrite,
}

pub struct Slots {
    lives: HashMap<Register, Life>,
    /// `end` is that of the named registers; scratch rows come after it.
    named: SlotRange,
    scratch: PerBank<Slot>,
    most_scratch: PerBank<Slot>,
    block: usize,
    time: usize,
}

impl Slots {
    pub fn new(start: PerBank<Slot>) -> Self {
        let (lives, scratch, most_scratch) = Default::default();
        Self {
            lives,
            named: SlotRange {
                start,
                zeroed_end: start,
                end: start,
            },
            scratch,
            most_scratch,
            block: 0,
            time: 0,
        }
    }

    pub fn begin_instruction(&mut self, block: usize) {
        (self.block, self.time, self.scratch) = (block, self.time + 1, PerBank::default());
    }

    /// Notes a use. The answer means something only after [`Self::assign`].
    pub fn slot(&mut self, register: Register, bank: Bank, how: Use) -> Slot {
        let Self { block, time, .. } = *self;
        let new = Life {
            bank,
            block,
            first: time,
            last: time,
            lasting: false,
            is_read: false,
            slot: 1,
        };
        let life = self.lives.entry(register).or_insert(new);
        life.last = time;
        life.lasting |= life.block != block || (life.first == time && how != Use::Write);
        life.is_read |= how == Use::Read;
        life.slot
    }

    pub fn is_read(&self, register: Register) -> bool {
        self.lives.get(&register).is_some_and(|life| life.is_read)
    }

    /// A row that lasts until the end of the instruction.
    pub fn scratch(&mut self, bank: Bank) -> Slot {
        self.scratch[bank] += 1;
        self.most_scratch[bank] = self.most_scratch[bank].max(self.scratch[bank]);
        self.named.end[bank] + self.scratch[bank] - 1
    }

    pub fn assign(&mut self) {
        let mut lives: Vec<_> = self.lives.iter_mut().collect();
        lives.sort_by_key(|(register, life)| (!life.lasting, life.first, **register));
        // The shared rows, each by when its latest tenant dies.
        let mut rows: PerBank<BTreeSet<(usize, Slot)>> = PerBank::default();
        for (_, life) in lives {
            let (rows, end) = (&mut rows[life.bank], &mut self.named.end[life.bank]);
            life.slot = match rows.range(..(life.first, 0)).next_back().copied() {
                Some(free) if rows.remove(&free) => free.1,
                _ => std::mem::replace(end, *end + 1),
            };
            if life.lasting {
                self.named.zeroed_end[life.bank] = *end;
            } else {
                rows.insert((life.last, life.slot));
            }
        }
    }

    /// What the named rows would take in one thread's memory.
    pub fn register_bytes(&self) -> u64 {
        let rows = |bank| u64::from(self.named.end[bank] - self.named.start[bank]);
        4 * (rows(Bank::Predicate) + rows(Bank::Narrow)) + 8 * rows(Bank::Wide)
    }

    pub fn range(&self) -> SlotRange {
        SlotRange {
            end: PerBank(Bank::ALL.map(|bank| self.named.end[bank] + self.most_scratch[bank])),
            ..self.named
        }
    }
}
