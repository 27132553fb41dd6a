//! Copies of one stretch of bytes. A call that names no stream is work for the legacy one.

use cudarc::runtime::sys::cudaMemcpyKind::*;

use super::prelude::*;
use super::registration;
use crate::gpu::Gpu;
use crate::gpu::copy::{Copy, Side};

/// A `cudaMemcpyKind`.
#[derive(Clone, std::marker::Copy)]
#[repr(transparent)]
pub struct Direction(pub u32);

impl Direction {
    const TO_DEVICE: Self = Self(cudaMemcpyHostToDevice as u32);
    const TO_HOST: Self = Self(cudaMemcpyDeviceToHost as u32);
    pub const ON_DEVICE: Self = Self(cudaMemcpyDeviceToDevice as u32);
    const BY_ADDRESS: Self = Self(cudaMemcpyDefault as u32);

    fn is(self, other: Self) -> bool {
        self.0 == other.0
    }

    pub fn to(self, address: u64) -> Outcome<Side> {
        require(self.0 <= Self::BY_ADDRESS.0, Status::INVALID_DIRECTION)?;
        Ok(Side::new(
            address,
            self.is(Self::TO_DEVICE) || self.is(Self::ON_DEVICE),
        ))
    }

    pub fn from(self, address: u64) -> Outcome<Side> {
        require(self.0 <= Self::BY_ADDRESS.0, Status::INVALID_DIRECTION)?;
        Ok(Side::new(
            address,
            self.is(Self::TO_HOST) || self.is(Self::ON_DEVICE),
        ))
    }
}

pub fn linear(_gpu: &mut Gpu, to: u64, from: u64, bytes: usize, way: Direction) -> Outcome<Work> {
    Ok(Work::Copy(Copy::linear(
        way.to(to)?,
        way.from(from)?,
        bytes,
    )))
}

fn in_symbol(gpu: &mut Gpu, symbol: u64, offset: usize, bytes: usize) -> Outcome<u64> {
    let (address, size) = registration::variable(gpu, symbol)?;
    valid(offset.saturating_add(bytes) <= size)?;
    Ok(address + offset as u64)
}

pub fn to_symbol(
    gpu: &mut Gpu,
    symbol: u64,
    from: u64,
    bytes: usize,
    offset: usize,
    way: Direction,
) -> Outcome<Work> {
    let to = in_symbol(gpu, symbol, offset, bytes)?;
    require(
        way.to(to)?.is_device || way.is(Direction::BY_ADDRESS),
        Status::INVALID_DIRECTION,
    )?;
    linear(gpu, to, from, bytes, way)
}

pub fn from_symbol(
    gpu: &mut Gpu,
    to: u64,
    symbol: u64,
    bytes: usize,
    offset: usize,
    way: Direction,
) -> Outcome<Work> {
    let from = in_symbol(gpu, symbol, offset, bytes)?;
    require(
        way.from(from)?.is_device || way.is(Direction::BY_ADDRESS),
        Status::INVALID_DIRECTION,
    )?;
    linear(gpu, to, from, bytes, way)
}

/// Exports a call, and its twin that takes a stream as well, from an expression that makes their work.
macro_rules! work_calls {
    ($($now:ident $(| $later:ident)? ($($arg:ident: $type:ty),*) => $make:ident($($value:expr),*);)*) => {$(
        work_calls!(@now $now ($($arg: $type),*) $make($($value),*));
        work_calls!(@later [$($later)?] ($($arg: $type),*) $make($($value),*));
    )*};
    (@now $name:ident ($($arg:ident: $type:ty),*) $make:ident($($value:expr),*)) => {
        exports!(fn $name(gpu: Live $(, $arg: $type)*) {
            let work = $make(&mut gpu $(, $value)*)?;
            gpu.enqueue(LEGACY, work)
        });
    };
    (@later [] $($rest:tt)*) => {};
    (@later [$name:ident] ($($arg:ident: $type:ty),*) $make:ident($($value:expr),*)) => {
        exports!(fn $name(gpu: Live $(, $arg: $type)*, stream: Handle) {
            let work = $make(&mut gpu $(, $value)*)?;
            gpu.enqueue(stream, work)
        });
    };
}

pub(super) use work_calls;

fn between_peers(
    gpu: &mut Gpu,
    to: u64,
    from: u64,
    bytes: usize,
    devices: [i32; 2],
) -> Outcome<Work> {
    devices.into_iter().try_for_each(only_device)?;
    linear(gpu, to, from, bytes, Direction::ON_DEVICE)
}

fn to_array(
    gpu: &mut Gpu,
    to: Handle,
    [x, y]: [usize; 2],
    from: Side,
    bytes: usize,
) -> Outcome<Work> {
    Ok(Work::Copy(Copy::linear(
        gpu.along_array(to, x, y, bytes)?,
        from,
        bytes,
    )))
}

fn from_array(
    gpu: &mut Gpu,
    to: Side,
    from: Handle,
    [x, y]: [usize; 2],
    bytes: usize,
) -> Outcome<Work> {
    Ok(Work::Copy(Copy::linear(
        to,
        gpu.along_array(from, x, y, bytes)?,
        bytes,
    )))
}

fn between_arrays(
    gpu: &mut Gpu,
    to: Handle,
    at: [usize; 2],
    from: Handle,
    [x, y]: [usize; 2],
    bytes: usize,
) -> Outcome<Work> {
    let from = gpu.along_array(from, x, y, bytes)?;
    to_array(gpu, to, at, from, bytes)
}

work_calls! {
    cudaMemcpy | cudaMemcpyAsync (to: u64, from: u64, bytes: usize, way: Direction)
        => linear(to, from, bytes, way);
    cuMemcpy | cuMemcpyAsync (to: u64, from: u64, bytes: usize)
        => linear(to, from, bytes, Direction::BY_ADDRESS);
    cuMemcpyHtoD_v2 | cuMemcpyHtoDAsync_v2 (to: u64, from: u64, bytes: usize)
        => linear(to, from, bytes, Direction::TO_DEVICE);
    cuMemcpyDtoH_v2 | cuMemcpyDtoHAsync_v2 (to: u64, from: u64, bytes: usize)
        => linear(to, from, bytes, Direction::TO_HOST);
    cuMemcpyDtoD_v2 | cuMemcpyDtoDAsync_v2 (to: u64, from: u64, bytes: usize)
        => linear(to, from, bytes, Direction::ON_DEVICE);
    cuMemcpyPeer | cuMemcpyPeerAsync (to: u64, _to_context: Handle, from: u64, _from_context: Handle, bytes: usize)
        => linear(to, from, bytes, Direction::ON_DEVICE);
    cudaMemcpyPeer | cudaMemcpyPeerAsync (to: u64, target: i32, from: u64, source: i32, bytes: usize)
        => between_peers(to, from, bytes, [target, source]);

    cudaMemcpyToSymbol | cudaMemcpyToSymbolAsync
        (symbol: u64, from: u64, bytes: usize, offset: usize, way: Direction)
        => to_symbol(symbol, from, bytes, offset, way);
    cudaMemcpyFromSymbol | cudaMemcpyFromSymbolAsync
        (to: u64, symbol: u64, bytes: usize, offset: usize, way: Direction)
        => from_symbol(to, symbol, bytes, offset, way);

    cuMemcpyHtoA_v2 | cuMemcpyHtoAAsync_v2 (to: Handle, x: usize, from: u64, bytes: usize)
        => to_array(to, [x, 0], Side::any(from), bytes);
    cuMemcpyDtoA_v2 (to: Handle, x: usize, from: u64, bytes: usize)
        => to_array(to, [x, 0], Side::device(from), bytes);
    cuMemcpyAtoH_v2 | cuMemcpyAtoHAsync_v2 (to: u64, from: Handle, x: usize, bytes: usize)
        => from_array(Side::any(to), from, [x, 0], bytes);
    cuMemcpyAtoD_v2 (to: u64, from: Handle, x: usize, bytes: usize)
        => from_array(Side::device(to), from, [x, 0], bytes);
    cuMemcpyAtoA_v2 (to: Handle, to_x: usize, from: Handle, x: usize, bytes: usize)
        => between_arrays(to, [to_x, 0], from, [x, 0], bytes);
    cudaMemcpyToArray | cudaMemcpyToArrayAsync
        (to: Handle, x: usize, y: usize, from: u64, bytes: usize, way: Direction)
        => to_array(to, [x, y], way.from(from)?, bytes);
    cudaMemcpyFromArray | cudaMemcpyFromArrayAsync
        (to: u64, from: Handle, x: usize, y: usize, bytes: usize, way: Direction)
        => from_array(way.to(to)?, from, [x, y], bytes);
    cudaMemcpyArrayToArray
        (to: Handle, to_x: usize, to_y: usize, from: Handle, x: usize, y: usize, bytes: usize)
        => between_arrays(to, [to_x, to_y], from, [x, y], bytes);
}

exports!(
    /// Its attributes are only hints.
    #[also(cudaMemcpyBatchAsync)]
    fn cuMemcpyBatchAsync_v2(
        gpu: Live,
        to: In<u64>,
        from: In<u64>,
        sizes: In<usize>,
        count: usize,
        _attributes: usize,
        _indices: usize,
        _attribute_count: usize,
        stream: Handle,
    ) {
        let mut copies = Vec::new();
        for (index, &bytes) in sizes.slice(count)?.iter().enumerate() {
            copies.push(linear(
                &mut gpu,
                *to.at(index)?,
                *from.at(index)?,
                bytes,
                Direction::BY_ADDRESS,
            )?);
        }
        gpu.enqueue(
            stream,
            Work::Graph {
                steps: copies,
                _kept: Default::default(),
            },
        )
    }
);
