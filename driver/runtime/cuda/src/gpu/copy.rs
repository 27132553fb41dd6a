//! Copies and fills, of up to three dimensions.

use kpipe_core::code::Code;

use super::memory::Kind;
use super::{Gpu, Handle};
use crate::c::host::Bytes;
use crate::report;
use crate::status::{Outcome, Status, require, valid};

/// One end of a copy.
#[derive(Clone, Copy, Debug)]
pub struct Side {
    pub address: u64,
    /// Whether the call says that it is the device's. Otherwise the address decides.
    pub is_device: bool,
    /// Bytes from one row to the next.
    pub pitch: usize,
    /// Rows from one slice to the next.
    pub rows: usize,
}

impl Side {
    pub fn new(address: u64, is_device: bool) -> Self {
        Self {
            address,
            is_device,
            pitch: 0,
            rows: 0,
        }
    }

    pub fn device(address: u64) -> Self {
        Self::new(address, true)
    }

    pub fn any(address: u64) -> Self {
        Self::new(address, false)
    }

    pub fn pitched(self, pitch: usize, rows: usize) -> Self {
        Self {
            pitch,
            rows,
            ..self
        }
    }

    /// Moves it by bytes, rows and slices.
    pub fn at(self, position: [usize; 3]) -> Self {
        let address = self.address.wrapping_add(self.offset(position) as u64);
        Self { address, ..self }
    }

    fn offset(&self, [x, y, z]: [usize; 3]) -> usize {
        let row = z.saturating_mul(self.rows).saturating_add(y);
        row.saturating_mul(self.pitch).saturating_add(x)
    }
}

#[derive(Clone, Debug)]
pub struct Copy {
    pub to: Side,
    pub from: Side,
    /// Bytes, rows and slices.
    pub extent: [usize; 3],
}

impl Copy {
    pub fn linear(to: Side, from: Side, bytes: usize) -> Self {
        Self {
            to,
            from,
            extent: [bytes, 1, 1],
        }
    }
}

#[derive(Clone, Debug)]
pub struct Fill {
    pub to: Side,
    pub pattern: Vec<u8>,
    /// Bytes, rows and slices.
    pub extent: [usize; 3],
}

impl Fill {
    /// `width` counts repeats of the pattern.
    pub fn rows(address: u64, pitch: usize, pattern: &[u8], width: usize, height: usize) -> Self {
        Self {
            to: Side::device(address).pitched(pitch, height),
            pattern: pattern.to_vec(),
            extent: [width.saturating_mul(pattern.len()), height, 1],
        }
    }
}

/// The start of each row.
fn rows([_, height, depth]: [usize; 3]) -> impl Iterator<Item = [usize; 3]> {
    (0..depth).flat_map(move |z| (0..height).map(move |y| [0, y, z]))
}

impl Gpu {
    pub fn copy(&self, copy: &Copy) -> Outcome {
        if copy.extent.contains(&0) {
            return Ok(());
        }
        let to = self.span(&copy.to, copy.extent)?;
        let from = self.span(&copy.from, copy.extent)?;
        for row in rows(copy.extent) {
            let source = from.part(copy.from.offset(row), copy.extent[0]);
            to.part(copy.to.offset(row), copy.extent[0])
                .copy_from(&source);
        }
        Ok(())
    }

    pub fn fill(&self, fill: &Fill) -> Outcome {
        if fill.extent.contains(&0) {
            return Ok(());
        }
        valid(fill.to.address.is_multiple_of(fill.pattern.len() as u64))?;
        let to = self.span(&fill.to, fill.extent)?;
        for row in rows(fill.extent) {
            to.part(fill.to.offset(row), fill.extent[0])
                .fill(&fill.pattern);
        }
        Ok(())
    }

    /// The part of an array from `position` on, which must hold `extent`. Both count bytes along x.
    pub fn in_array(
        &self,
        array: Handle,
        position: [usize; 3],
        extent: [usize; 3],
    ) -> Outcome<Side> {
        let array = self.arrays.get(array)?;
        let whole = array.byte_extent();
        valid((0..3).all(|axis| position[axis].saturating_add(extent[axis]) <= whole[axis]))?;
        Ok(Side::device(array.address)
            .pitched(whole[0], whole[1])
            .at(position))
    }

    /// As [`Self::in_array`], for bytes that run on from one row into the next.
    pub fn along_array(&self, array: Handle, x: usize, y: usize, bytes: usize) -> Outcome<Side> {
        let start = self.in_array(array, [x, y, 0], [0; 3])?;
        let whole: usize = self.arrays.get(array)?.byte_extent().iter().product();
        valid(start.offset([x, y, 0]).saturating_add(bytes) <= whole)?;
        Ok(start)
    }

    fn span(&self, side: &Side, [width, height, depth]: [usize; 3]) -> Outcome<Bytes<'_>> {
        require(
            (height, depth) == (1, 1) || width <= side.pitch,
            Status::INVALID_PITCH,
        )?;
        valid(depth == 1 || height <= side.rows)?;
        let size = side.offset([width, height - 1, depth - 1]);
        self.bytes_at(side.address, size, side.is_device)
    }

    pub(super) fn bytes_at(
        &self,
        address: u64,
        size: usize,
        is_device: bool,
    ) -> Outcome<Bytes<'_>> {
        valid(address != 0)?;
        let failure = match self.simulator.storage(address, size) {
            Ok(words) => return Ok(Bytes::in_words(words, address as usize % 4, size)),
            Err(failure) => failure,
        };
        let allocation = self.memory.holding(address);
        if let Some(it) = allocation.filter(|it| is_device && it.device_start != it.start) {
            return self.bytes_at(it.device_start + (address - it.start), size, true);
        }
        // The call fails, and a program may expect that. Only a use after a free is surely its bug.
        let diagnostic = if allocation.is_none() && self.memory.freed_at(address).is_some() {
            failure.code.error(failure.message)
        } else if self.simulator.owns(address)
            || allocation.is_some_and(|it| is_device || it.kind != Kind::Registered)
        {
            failure.code.warning(failure.message)
        } else if is_device {
            Code::WrongSpace.warning(format!(
                "a copy or fill of {size} bytes takes the host pointer {address:#x} for the device's"
            ))
        } else {
            return Ok(Bytes::of_program(address, size));
        };
        report::tell_once(diagnostic);
        Err(Status::INVALID_VALUE)
    }
}
