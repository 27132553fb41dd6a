//! A buffer's first or expected bytes, made piece by piece so that only the device holds a large one whole.

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::path::PathBuf;
use std::sync::Arc;
use std::{fmt, io};

/// A multiple of every element's size.
pub const PIECE: usize = 1 << 20;

/// Fills a slice with the bytes from an offset on. Both are whole elements.
type Producer = dyn Fn(usize, &mut [u8]) -> io::Result<()> + Send + Sync;

#[derive(Clone)]
pub struct Bytes {
    size: usize,
    produce: Arc<Producer>,
}

impl Bytes {
    /// `count` elements of `width` bytes, each the low end of what `bits` gives for its index.
    pub(crate) fn by_index(
        count: usize,
        width: usize,
        bits: impl Fn(usize) -> u64 + Send + Sync + 'static,
    ) -> Self {
        let produce = move |offset: usize, into: &mut [u8]| {
            for (element, index) in into.chunks_exact_mut(width).zip(offset / width..) {
                element.copy_from_slice(&bits(index).to_le_bytes()[..width]);
            }
            Ok(())
        };
        Self {
            size: count * width,
            produce: Arc::new(produce),
        }
    }

    pub(crate) fn repeating(pattern: Vec<u8>, size: usize) -> Self {
        let produce = move |offset: usize, into: &mut [u8]| {
            let bytes = pattern.iter().cycle().skip(offset % pattern.len());
            into.iter_mut()
                .zip(bytes)
                .for_each(|(byte, given)| *byte = *given);
            Ok(())
        };
        Self {
            size,
            produce: Arc::new(produce),
        }
    }

    pub(crate) fn in_file(path: PathBuf, start: usize, size: usize) -> Self {
        let produce = move |offset: usize, into: &mut [u8]| {
            let read = File::open(&path)
                .and_then(|file| file.read_exact_at(into, (start + offset) as u64));
            read.map_err(|error| {
                io::Error::other(format!("can't read `{}`: {error}", path.display()))
            })
        };
        Self {
            size,
            produce: Arc::new(produce),
        }
    }

    pub fn size(&self) -> usize {
        self.size
    }

    /// At most [`PIECE`] bytes. `offset` is a multiple of that.
    pub fn piece(&self, offset: usize) -> io::Result<Vec<u8>> {
        let mut piece = vec![0; PIECE.min(self.size - offset)];
        (self.produce)(offset, &mut piece).map(|()| piece)
    }

    pub fn to_vec(&self) -> io::Result<Vec<u8>> {
        let mut all = vec![0; self.size];
        (self.produce)(0, &mut all).map(|()| all)
    }
}

impl From<Vec<u8>> for Bytes {
    fn from(held: Vec<u8>) -> Self {
        let size = held.len();
        let produce = move |offset: usize, into: &mut [u8]| {
            into.copy_from_slice(&held[offset..][..into.len()]);
            Ok(())
        };
        Self {
            size,
            produce: Arc::new(produce),
        }
    }
}

impl PartialEq for Bytes {
    fn eq(&self, other: &Self) -> bool {
        matches!((self.to_vec(), other.to_vec()), (Ok(own), Ok(others)) if own == others)
    }
}

impl fmt::Debug for Bytes {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{} bytes", self.size)
    }
}
