//! The host's side of a transfer.

use std::alloc::{self, Layout};
use std::{ptr, slice};

/// An address that a program has given for a command, or one in a [`Mirror`].
///
/// The specification has the program keep the command's bytes valid, and leave them alone, until it is complete.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Host(usize);

impl Host {
    pub fn address(self) -> usize {
        self.0
    }

    pub fn given(self) -> Option<Self> {
        (self.0 != 0).then_some(self)
    }

    pub fn plus(self, bytes: usize) -> Self {
        Self(self.0.wrapping_add(bytes))
    }

    pub fn read<T>(self, length: usize, reader: impl FnOnce(&[u8]) -> T) -> T {
        // SAFETY: see the type's note. Callers pass only ranges of the command.
        reader(unsafe { slice::from_raw_parts(ptr::with_exposed_provenance(self.0), length) })
    }

    pub fn write<T>(self, length: usize, writer: impl FnOnce(&mut [u8]) -> T) -> T {
        let start = ptr::with_exposed_provenance_mut(self.0);
        // SAFETY: as in `read`.
        writer(unsafe { slice::from_raw_parts_mut(start, length) })
    }
}

/// Host memory into which a memory object is mapped.
pub struct Mirror {
    start: Host,
    layout: Layout,
}

impl Mirror {
    /// That of `long16`, OpenCL's most aligned type.
    const ALIGNMENT: usize = 128;

    pub fn new(bytes: usize) -> Option<Self> {
        let layout = Layout::from_size_align(bytes.max(1), Self::ALIGNMENT).ok()?;
        // SAFETY: the size is not zero.
        let start = unsafe { alloc::alloc_zeroed(layout) };
        let start = Host(start.expose_provenance()).given()?;
        Some(Self { start, layout })
    }

    pub fn start(&self) -> Host {
        self.start
    }
}

impl Drop for Mirror {
    fn drop(&mut self) {
        // SAFETY: `new` allocated it with this layout.
        unsafe { alloc::dealloc(ptr::with_exposed_provenance_mut(self.start.0), self.layout) }
    }
}
