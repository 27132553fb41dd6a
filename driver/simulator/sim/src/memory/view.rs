//! Reads and writes within one buffer or variable. Callers have checked bounds and alignment.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::{Relaxed, SeqCst};

use super::Sharing;
use crate::registers::{ALL_LANES, LANES, Lane, lanes, row};

#[derive(Clone, Copy)]
pub struct View<'a> {
    /// A phrase such as "buffer `x`".
    pub name: &'a str,
    /// A generic address.
    pub start: u64,
    pub size: u64,
    pub words: &'a [AtomicU32],
    pub sharing: Sharing,
}

impl View<'_> {
    #[inline(always)]
    pub fn holds(&self, address: u64, bytes: u64) -> bool {
        self.size
            .checked_sub(bytes)
            .is_some_and(|last| address.wrapping_sub(self.start) <= last)
    }

    /// What the methods below take for `address`: its distance from the start of the first word.
    #[inline(always)]
    pub fn offset(&self, address: u64) -> u64 {
        address.wrapping_sub(self.start & !3)
    }

    pub fn describe(&self, address: u64) -> String {
        let offset = address.wrapping_sub(self.start) as i64;
        format!(
            "offset {offset} of {}, which has {} bytes",
            self.name, self.size
        )
    }

    #[inline(always)]
    fn word(&self, offset: u64, lane: usize) -> &AtomicU32 {
        let index = (offset / 4) as usize;
        &self.words[if self.sharing == Sharing::Thread {
            index * LANES + lane
        } else {
            index
        }]
    }

    #[inline(always)]
    pub fn load<T: Lane>(&self, offset: u64, lane: usize) -> T {
        let low = self.word(offset, lane).load(Relaxed);
        T::of_bits(match size_of::<T>() {
            8 => u64::from(low) | u64::from(self.word(offset + 4, lane).load(Relaxed)) << 32,
            4 => low.into(),
            _ => (low >> (offset % 4 * 8)).into(),
        })
    }

    #[inline(always)]
    pub fn store<T: Lane>(&self, offset: u64, lane: usize, value: T) {
        let (word, bits) = (self.word(offset, lane), value.bits());
        if size_of::<T>() < 4 {
            self.update(offset, lane, size_of::<T>() as u32, |_| bits as u32);
            return;
        }
        word.store(bits as u32, Relaxed);
        if size_of::<T>() == 8 {
            self.word(offset + 4, lane)
                .store((bits >> 32) as u32, Relaxed);
        }
    }

    /// [`Self::load`] for a width of 1, 2, 4 or 8 bytes that is known only at run time.
    #[inline]
    pub fn load_bits(&self, offset: u64, lane: usize, bytes: u32) -> u64 {
        match bytes {
            1 => self.load::<u8>(offset, lane).into(),
            2 => self.load::<u16>(offset, lane).into(),
            4 => self.load::<u32>(offset, lane).into(),
            _ => self.load(offset, lane),
        }
    }

    #[inline]
    pub fn store_bits(&self, offset: u64, lane: usize, bytes: u32, bits: u64) {
        match bytes {
            1 => self.store(offset, lane, bits as u8),
            2 => self.store(offset, lane, bits as u16),
            4 => self.store(offset, lane, bits as u32),
            _ => self.store(offset, lane, bits),
        }
    }

    /// Up to 16 bytes of memory that is not a thread's own.
    #[inline]
    pub fn load_wide(&self, offset: u64, bytes: u32) -> u128 {
        let high = if bytes > 8 {
            self.load::<u64>(offset + 8, 0)
        } else {
            0
        };
        u128::from(high) << 64 | u128::from(self.load_bits(offset, 0, bytes))
    }

    #[inline]
    pub fn store_wide(&self, offset: u64, bytes: u32, bits: u128) {
        self.store_bits(offset, 0, bytes, bits as u64);
        if bytes > 8 {
            self.store(offset + 8, 0, (bits >> 64) as u64);
        }
    }

    /// Atomically changes up to four bytes, and gives what they were.
    #[inline(always)]
    pub fn update(&self, offset: u64, lane: usize, bytes: u32, change: impl Fn(u32) -> u32) -> u32 {
        let (word, shift, field) = (
            self.word(offset, lane),
            offset % 4 * 8,
            u32::MAX >> (32 - bytes * 8),
        );
        let changed =
            |old: u32| old & !(field << shift) | (change(old >> shift & field) & field) << shift;
        let old = if self.sharing == Sharing::Grid {
            let (Ok(old) | Err(old)) = word.fetch_update(SeqCst, SeqCst, |old| {
                Some(changed(old)).filter(|&new| new != old)
            });
            old
        } else {
            let old = word.load(Relaxed);
            word.store(changed(old), Relaxed);
            old
        };
        old >> shift & field
    }

    /// The value at each lane's offset plus `skip`.
    #[inline(always)]
    pub fn gather<T: Lane>(&self, offsets: &[u64; LANES], skip: u64) -> [T; LANES] {
        if self.sharing == Sharing::Thread {
            return row(|lane| self.load(offsets[lane] + skip, lane));
        }
        // The loop below is compiled knowing the layout, and with `skip` out of the way if it can be.
        let words = self.words.get(skip as usize / 4..).unwrap_or_default();
        let (flat, skip) = (
            View {
                sharing: Sharing::Block,
                words,
                ..*self
            },
            if size_of::<T>() < 4 { skip % 4 } else { 0 },
        );
        let mut values = [T::default(); LANES];
        for (values, offsets) in values
            .as_chunks_mut::<8>()
            .0
            .iter_mut()
            .zip(offsets.as_chunks::<8>().0)
        {
            for (value, offset) in values.iter_mut().zip(offsets) {
                *value = flat.load(offset + skip, 0);
            }
        }
        values
    }

    #[inline(always)]
    pub fn scatter<T: Lane>(
        &self,
        offsets: &[u64; LANES],
        skip: u64,
        mask: u32,
        values: &[T; LANES],
    ) {
        let view = *self;
        if mask == ALL_LANES && view.sharing != Sharing::Thread {
            for lane in 0..LANES {
                view.store(offsets[lane] + skip, 0, values[lane]);
            }
        } else {
            for lane in lanes(mask) {
                view.store(offsets[lane] + skip, lane, values[lane]);
            }
        }
    }

    pub fn read_bytes(&self, offset: u64, lane: usize, into: &mut [u8]) {
        let whole = if offset.is_multiple_of(4) {
            into.len() / 4 * 4
        } else {
            0
        };
        let (words, rest) = into.split_at_mut(whole);
        for (at, word) in (offset..).step_by(4).zip(words.as_chunks_mut().0) {
            *word = self.load::<u32>(at, lane).to_le_bytes();
        }
        for (at, byte) in (offset + whole as u64..).zip(rest) {
            *byte = self.load(at, lane);
        }
    }

    pub fn write_bytes(&self, offset: u64, lane: usize, bytes: &[u8]) {
        let whole = if offset.is_multiple_of(4) {
            bytes.len() / 4 * 4
        } else {
            0
        };
        let (words, rest) = bytes.split_at(whole);
        for (at, word) in (offset..).step_by(4).zip(words.as_chunks().0) {
            self.store(at, lane, u32::from_le_bytes(*word));
        }
        for (at, byte) in (offset + whole as u64..).zip(rest) {
            self.store(at, lane, *byte);
        }
    }
}
