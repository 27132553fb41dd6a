//! Memory on a device.

use std::fmt;
use std::ops::{Bound, RangeBounds};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use kpipe_formats::code::Code;
use kpipe_formats::report::DeviceKind;
use zerocopy::IntoBytes;

use crate::device::Garbage;
use crate::program::Part;
use crate::{Device, Dtype, Element, Error};

/// An allocation, or a part of one. The memory is freed with the last buffer that refers to it.
#[derive(Clone)]
pub struct Buffer {
    allocation: Arc<Allocation>,
    offset: usize,
    size: usize,
    dtype: Option<Dtype>,
}

struct Allocation {
    device: Device,
    address: u64,
    owner: Owner,
    is_freed: AtomicBool,
}

pub(crate) enum Owner {
    Kpipe,
    Module { _part: Arc<Part> },
    AnotherLibrary,
}

impl Device {
    /// A buffer that holds a copy of `values`.
    pub fn upload<T: Element>(&self, values: &[T]) -> Result<Buffer, Error> {
        let buffer = self
            .allocate("a buffer", size_of_val(values))?
            .with_dtype(T::TYPE.into());
        buffer.write(values).map(|()| buffer)
    }

    pub fn zeros<T: Element>(&self, len: usize) -> Result<Buffer, Error> {
        let buffer = self.allocate("a buffer", len.saturating_mul(size_of::<T>()))?;
        buffer.clear().map(|()| buffer.with_dtype(T::TYPE.into()))
    }

    /// Bytes of no type and of no particular value. `label` is for messages, as in "buffer `x`".
    pub fn allocate(&self, label: &str, bytes: usize) -> Result<Buffer, Error> {
        let address = self.with(|state| state.raw.allocate(label, bytes).map_err(Error::fault))?;
        Ok(Buffer::at(self, address, bytes, Owner::Kpipe))
    }

    /// GPU memory that another library allocated. The caller keeps it alive for as long as it is used.
    pub fn borrow(&self, address: u64, bytes: usize) -> Result<Buffer, Error> {
        if self.kind() == DeviceKind::Sim {
            return Err(Error::refusal(
                Code::WrongDevice,
                "the simulator can't reach a GPU's memory",
            ));
        }
        Ok(Buffer::at(self, address, bytes, Owner::AnotherLibrary))
    }
}

impl Buffer {
    pub(crate) fn at(device: &Device, address: u64, size: usize, owner: Owner) -> Self {
        let allocation = Allocation {
            device: device.clone(),
            address,
            owner,
            is_freed: AtomicBool::new(false),
        };
        Self {
            allocation: Arc::new(allocation),
            offset: 0,
            size,
            dtype: None,
        }
    }

    pub fn device(&self) -> &Device {
        &self.allocation.device
    }

    pub fn address(&self) -> u64 {
        self.allocation.address.wrapping_add(self.offset as u64)
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.size
    }

    /// A buffer with none suits any pointer.
    pub fn dtype(&self) -> Option<&Dtype> {
        self.dtype.as_ref()
    }

    /// The same memory, seen as another type.
    #[must_use]
    pub fn with_dtype(&self, dtype: Dtype) -> Self {
        Self {
            dtype: Some(dtype),
            ..self.clone()
        }
    }

    /// A range of its elements, or of its bytes if it has no type. As an argument, it points into the buffer.
    pub fn slice(&self, range: impl RangeBounds<usize>) -> Result<Self, Error> {
        let unit = self.dtype.as_ref().map_or(1, Dtype::size).max(1);
        let len = self.size / unit;
        let start = match range.start_bound() {
            Bound::Included(&start) => start,
            Bound::Excluded(&before) => before.saturating_add(1),
            Bound::Unbounded => 0,
        };
        let end = match range.end_bound() {
            Bound::Included(&last) => last.saturating_add(1),
            Bound::Excluded(&end) => end,
            Bound::Unbounded => len,
        };
        if start > end || end > len {
            let message = format!("{start}..{end} is no part of a buffer of {len} elements");
            return Err(Error::refusal(Code::OutOfBounds, message));
        }
        Ok(Self {
            offset: self.offset + start * unit,
            size: (end - start) * unit,
            ..self.clone()
        })
    }

    /// Overwrites all of it.
    pub fn write<T: Element>(&self, values: &[T]) -> Result<(), Error> {
        self.check_type::<T>()?;
        if size_of_val(values) != self.size {
            let message = format!(
                "{} bytes can't fill a buffer of {}",
                size_of_val(values),
                self.size
            );
            return Err(Error::refusal(Code::WrongLength, message));
        }
        self.write_bytes(0, values.as_bytes())
    }

    pub fn read<T: Element>(&self) -> Result<Vec<T>, Error> {
        self.check_type::<T>()?;
        let mut values = vec![T::new_zeroed(); self.size / size_of::<T>()];
        self.read_bytes(0, values.as_mut_bytes()).map(|()| values)
    }

    pub fn write_bytes(&self, offset: usize, bytes: &[u8]) -> Result<(), Error> {
        self.copy(offset, bytes.len(), |raw, address| {
            raw.write(address, bytes)
        })
    }

    pub fn read_bytes(&self, offset: usize, into: &mut [u8]) -> Result<(), Error> {
        self.copy(offset, into.len(), |raw, address| raw.read(address, into))
    }

    /// Sets all its bytes to zero.
    pub fn clear(&self) -> Result<(), Error> {
        const PIECE: usize = 1 << 20;
        let zeros = vec![0; PIECE.min(self.size)];
        let mut offsets = (0..self.size).step_by(PIECE);
        offsets.try_for_each(|offset| {
            self.write_bytes(offset, &zeros[..PIECE.min(self.size - offset)])
        })
    }

    /// Frees the whole allocation now. Any later use of a buffer that refers to it is an error.
    pub fn free(&self) {
        self.allocation.free();
    }

    fn copy(
        &self,
        offset: usize,
        length: usize,
        copy: impl FnOnce(&mut dyn kpipe_device::Device, u64) -> Result<(), kpipe_device::Fault>,
    ) -> Result<(), Error> {
        if offset.saturating_add(length) > self.size {
            let message = format!(
                "{length} bytes at {offset} lie outside a buffer of {}",
                self.size
            );
            return Err(Error::refusal(Code::OutOfBounds, message));
        }
        self.device().with(|state| {
            self.check_alive("the buffer")?;
            if length == 0 {
                return Ok(());
            }
            copy(&mut *state.raw, self.address().wrapping_add(offset as u64)).map_err(Error::fault)
        })
    }

    /// The answer holds for as long as the caller has the device.
    pub(crate) fn check_alive(&self, label: &str) -> Result<(), Error> {
        if self.allocation.is_freed.load(Ordering::Acquire) {
            return Err(Error::refusal(
                Code::WrongDevice,
                format!("{label} has been freed"),
            ));
        }
        Ok(())
    }

    fn check_type<T: Element>(&self) -> Result<(), Error> {
        match &self.dtype {
            Some(dtype) if !dtype.consists_of(T::TYPE) => {
                let message = format!("the buffer holds {dtype}, not {}", T::TYPE);
                Err(Error::refusal(Code::ArgumentType, message))
            }
            _ => Ok(()),
        }
    }
}

impl Allocation {
    fn free(&self) {
        let was_freed = self.is_freed.swap(true, Ordering::AcqRel);
        if !was_freed && matches!(self.owner, Owner::Kpipe) {
            self.device.discard(Garbage::Memory(self.address));
        }
    }
}

impl Drop for Allocation {
    fn drop(&mut self) {
        self.free();
    }
}

impl fmt::Debug for Buffer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "Buffer({} bytes on {})", self.size, self.device())
    }
}
