//! Moves boxes of bytes. A range of a buffer is a box of one row.

use std::sync::Arc;

use opencl_sys::*;

use super::Memory;
use crate::c::Host;
use crate::context::Context;
use crate::queue::Order;
use crate::{Result, require};

/// The most bytes that a copy or a fill holds on the host at once.
const PIECE: usize = 1 << 20;

#[derive(Clone, Copy)]
pub enum Direction {
    ToHost,
    ToDevice,
}

/// Where a box lies in some memory.
#[derive(Clone, Copy)]
pub struct Window {
    pub start: usize,
    /// Just past its last byte.
    end: usize,
    /// Bytes in a row, rows in a slice, and slices.
    pub size: [usize; 3],
    /// From one row to the next, and from one slice to the next.
    pub pitch: [usize; 2],
}

impl Window {
    /// A pitch of zero stands for the least. Fails if the box is empty, or if its rows or slices would overlap.
    pub fn new(origin: [usize; 3], size: [usize; 3], pitch: [usize; 2]) -> Result<Self> {
        require(!size.contains(&0), CL_INVALID_VALUE)?;
        let at_least = |given: usize, least: Option<usize>| match given {
            0 => least,
            _ => (given >= least?).then_some(given),
        };
        let place = || {
            let row = at_least(pitch[0], Some(size[0]))?;
            let slice = at_least(pitch[1], row.checked_mul(size[1]))?;
            let offset = |[x, y, z]: [usize; 3]| {
                x.checked_add(y.checked_mul(row)?)?
                    .checked_add(z.checked_mul(slice)?)
            };
            let start = offset(origin)?;
            Some(Self {
                start,
                end: start.checked_add(offset([size[0], size[1] - 1, size[2] - 1])?)?,
                size,
                pitch: [row, slice],
            })
        };
        place().ok_or(CL_INVALID_VALUE)
    }

    pub fn range(offset: usize, size: usize) -> Result<Self> {
        Self::new([offset, 0, 0], [size, 1, 1], [0; 2])
    }

    fn is_dense(&self) -> bool {
        self.end - self.start == self.size.iter().product::<usize>()
    }

    /// The offset of each row, in rising order.
    fn rows(self) -> impl Iterator<Item = usize> {
        let slices = (0..self.size[2]).map(move |z| self.start + z * self.pitch[1]);
        slices.flat_map(move |slice| (0..self.size[1]).map(move |y| slice + y * self.pitch[0]))
    }

    /// For each stretch of bytes, its offset here, its offset in a box of the same size, and its length.
    fn stretches(self, other: Self) -> impl Iterator<Item = (usize, usize, usize)> {
        let (count, length) = match self.is_dense() && other.is_dense() {
            true => (1, self.end - self.start),
            false => (usize::MAX, self.size[0]),
        };
        let rows = self.rows().zip(other.rows()).take(count);
        rows.map(move |(own, others)| (own, others, length))
    }
}

/// A box that lies within a memory object.
#[derive(Clone)]
pub struct Region {
    pub memory: Arc<Memory>,
    pub window: Window,
}

impl Region {
    pub fn new(memory: Arc<Memory>, window: Window) -> Result<Self> {
        require(window.end <= memory.size, CL_INVALID_VALUE)?;
        Ok(Self { memory, window })
    }

    /// `window` is of the same size, and lies at `host`.
    pub fn exchange(&self, direction: Direction, host: Host, window: Window) -> Result<()> {
        exchange(&self.memory, self.window, direction, host, window)
    }

    pub fn check_apart(&self, other: &Self) -> Result<()> {
        if !Arc::ptr_eq(&self.memory.allocation, &other.memory.allocation) {
            return Ok(());
        }
        let rows = |region: &Self| {
            let offset = region.memory.offset;
            region.window.rows().map(move |row| row + offset).peekable()
        };
        let (mut own, mut others) = (rows(self), rows(other));
        while let (Some(&one), Some(&another)) = (own.peek(), others.peek()) {
            require(
                one.abs_diff(another) >= self.window.size[0],
                CL_MEM_COPY_OVERLAP,
            )?;
            if one < another {
                own.next()
            } else {
                others.next()
            };
        }
        Ok(())
    }

    /// `to` is of the same size, and apart from this.
    pub fn copy_to(&self, to: &Self, context: &Context) -> Result<()> {
        let (source, target) = (self.memory.address(), to.memory.address());
        context.drive(false, |device| {
            let mut piece = Vec::new();
            for (from, to, length) in self.window.stretches(to.window) {
                for done in (0..length).step_by(PIECE) {
                    piece.resize(PIECE.min(length - done), 0);
                    device.read(source + (from + done) as u64, &mut piece)?;
                    device.write(target + (to + done) as u64, &piece)?;
                }
            }
            Ok(())
        })
    }

    /// Each row is a whole number of patterns long.
    pub fn fill(&self, pattern: &[u8], context: &Context) -> Result<()> {
        let bytes = PIECE.min(self.window.end - self.window.start);
        let (piece, target) = (pattern.repeat(bytes / pattern.len()), self.memory.address());
        context.drive(false, |device| {
            for (start, _, length) in self.window.stretches(self.window) {
                for done in (0..length).step_by(piece.len()) {
                    let piece = &piece[..piece.len().min(length - done)];
                    device.write(target + (start + done) as u64, piece)?;
                }
            }
            Ok(())
        })
    }
}

/// Moves the box `inside` of a memory object to or from the box `outside` of the memory at `host`.
pub fn exchange(
    memory: &Memory,
    inside: Window,
    direction: Direction,
    host: Host,
    outside: Window,
) -> Result<()> {
    let start = memory.address();
    memory.context.drive(false, |device| {
        for (own, hosts, length) in inside.stretches(outside) {
            let (address, host) = (start + own as u64, host.plus(hosts));
            match direction {
                Direction::ToHost => host.write(length, |bytes| device.read(address, bytes))?,
                Direction::ToDevice => host.read(length, |bytes| device.write(address, bytes))?,
            }
        }
        Ok(())
    })
}

/// Enqueues a read or a write.
pub fn submit_exchange(
    order: Order,
    kind: cl_command_type,
    region: Region,
    direction: Direction,
    host: Host,
    window: Window,
) -> Result<()> {
    let host = host.given().ok_or(CL_INVALID_VALUE)?;
    region.memory.flags.check_host(direction)?;
    order.submit(kind, move |_| region.exchange(direction, host, window))
}

pub fn submit_copy(order: Order, kind: u32, from: Region, to: Region) -> Result<()> {
    from.check_apart(&to)?;
    order.submit(kind, move |context| from.copy_to(&to, context))
}
