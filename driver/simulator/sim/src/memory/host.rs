//! The host's own memory, where a program has made it visible to kernels.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicU32;

use super::{Sharing, View};

/// An access this far past a stretch's end is told as its overrun.
const NEAR_BYTES: u64 = 256;

struct Stretch {
    name: String,
    size: u64,
    /// `None` once it is detached. Its name stays for messages.
    words: Option<&'static [AtomicU32]>,
}

#[derive(Default)]
pub struct HostMemory {
    by_start: BTreeMap<u64, Stretch>,
}

impl HostMemory {
    /// It takes the place of any that it overlaps.
    pub fn attach(&mut self, name: String, start: u64, size: u64, words: &'static [AtomicU32]) {
        while let Some((&earlier, stretch)) = self.by_start.range(..start + size).next_back()
            && earlier + stretch.size.max(1) > start
        {
            self.by_start.remove(&earlier);
        }
        let words = Some(words);
        self.by_start.insert(start, Stretch { name, size, words });
    }

    pub fn detach(&mut self, start: u64) {
        if let Some(stretch) = self.by_start.get_mut(&start) {
            stretch.name.insert_str(0, "the freed ");
            stretch.words = None;
        }
    }

    #[inline(never)]
    pub fn nearest(&self, address: u64) -> Option<View<'_>> {
        let (&start, stretch) = self.by_start.range(..=address).next_back()?;
        (address - start < stretch.size + NEAR_BYTES).then(|| View {
            name: &stretch.name,
            start,
            size: stretch.words.map_or(0, |_| stretch.size),
            words: stretch.words.unwrap_or_default(),
            sharing: Sharing::Grid,
        })
    }
}
