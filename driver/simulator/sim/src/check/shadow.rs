//! For each word of memory, the accesses that a later one could race with.

use std::collections::HashMap;

use super::order::Message;
use super::record::Record;

const PAGE_WORDS: usize = 256;
const PAGES_PER_PROBE: usize = 1024;
/// More than the pages up to the next probe take, with their spills and a report after them.
const HEADROOM_BYTES: usize = 64 << 20;

/// Nearly every word has at most two records. More are spilled, and then the first record has no bytes,
/// and one more than the spill's index as its time.
#[derive(Clone, Copy, Default)]
struct Cell {
    records: [Record; 2],
    /// What the latest stores wrote.
    value: u32,
}

const _: () = assert!(size_of::<Cell>() == 28);

impl Cell {
    fn spill(&self) -> Option<usize> {
        let first = self.records[0];
        (first.time as usize)
            .checked_sub(1)
            .filter(|_| first.bytes() == 0)
    }
}

/// The shadow of one state space. Words are numbered by their generic address over four.
#[derive(Default)]
pub struct Shadow {
    pages: Vec<Box<[Cell; PAGE_WORDS]>>,
    page_indices: HashMap<u64, usize>,
    /// The number and index of the page that was used last.
    latest: Option<(u64, usize)>,
    spills: Vec<Vec<Record>>,
    free_spills: Vec<usize>,
    /// The words that have spilled since this was last taken.
    pub spilled: Vec<u64>,
    scratch: Vec<Record>,
    pub messages: HashMap<u64, Message>,
    /// Whether the host has too little memory left to go on.
    pub is_exhausted: bool,
}

/// A failed allocation of any ordinary kind would abort the process, so this asks ahead.
fn has_headroom() -> bool {
    let mut probe = Vec::<u8>::new();
    let found = probe.try_reserve_exact(HEADROOM_BYTES).is_ok();
    std::hint::black_box(probe);
    found
}

impl Shadow {
    fn page(&mut self, number: u64) -> usize {
        if let Some((_, index)) = self.latest.filter(|&(latest, _)| latest == number) {
            return index;
        }
        let index = *self.page_indices.entry(number).or_insert(self.pages.len());
        if index == self.pages.len() {
            self.pages.push(Box::new([Cell::default(); PAGE_WORDS]));
            self.is_exhausted |=
                self.pages.len().is_multiple_of(PAGES_PER_PROBE) && !has_headroom();
        }
        self.latest = Some((number, index));
        index
    }

    /// Lets `change` see and change a word's records and value.
    #[inline]
    pub fn update<T>(
        &mut self,
        word: u64,
        change: impl FnOnce(&mut Vec<Record>, &mut u32) -> T,
    ) -> T {
        let page = self.page(word / PAGE_WORDS as u64);
        let cell = &mut self.pages[page][word as usize % PAGE_WORDS];
        let spill = cell.spill();
        let records = match spill {
            Some(index) => &mut self.spills[index],
            None => {
                self.scratch.clear();
                self.scratch
                    .extend(cell.records.iter().filter(|record| record.bytes() != 0));
                &mut self.scratch
            }
        };
        let result = change(records, &mut cell.value);
        if records.len() <= cell.records.len() {
            cell.records =
                std::array::from_fn(|index| records.get(index).copied().unwrap_or_default());
            self.free_spills.extend(spill);
        } else if spill.is_none() {
            let index = self.free_spills.pop().unwrap_or(self.spills.len());
            if index == self.spills.len() {
                self.spills.push(Vec::new());
                self.is_exhausted |=
                    self.spills.len().is_multiple_of(64 * PAGES_PER_PROBE) && !has_headroom();
            }
            self.spills[index].clone_from(&self.scratch);
            cell.records[0] = Record::default();
            cell.records[0].time = index as u32 + 1;
            self.spilled.push(word);
        }
        result
    }

    /// Forgets everything, but keeps the memory for the next block.
    pub fn clear(&mut self) {
        self.pages
            .iter_mut()
            .for_each(|page| page.fill(Cell::default()));
        self.free_spills.clear();
        self.free_spills.extend(0..self.spills.len());
        self.spilled.clear();
        self.messages.clear();
    }
}
