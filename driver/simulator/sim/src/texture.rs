//! Texture and surface objects, with the addressing and filtering of the CUDA programming guide.

use std::collections::HashMap;

use kpipe_core::view::{Addressing, Channel, Layout, Sampling, Texture};

use crate::fault::{Code, Trap, Trapped};
use crate::float::Format;

/// A filter's weights have 8 bits of fraction.
const WEIGHT_STEPS: f64 = 256.0;

#[derive(Default)]
pub struct Textures {
    by_handle: HashMap<u64, Object>,
    made: u64,
}

impl Textures {
    pub fn insert(&mut self, object: Object) -> u64 {
        self.made += 1;
        self.by_handle.insert(self.made, object);
        self.made
    }

    pub fn remove(&mut self, handle: u64) {
        self.by_handle.remove(&handle);
    }

    pub fn get(&self, handle: u64, lane: usize) -> Trapped<&Object> {
        self.by_handle.get(&handle).ok_or_else(|| {
            Trap::new(
                Code::OutOfBounds,
                lane,
                format!("{handle:#x} is not the handle of a texture or a surface"),
            )
        })
    }
}

pub struct Object {
    pub address: u64,
    /// Bytes from one row to the next.
    pub pitch: u64,
    pub texture: Texture,
    pub sampling: Sampling,
}

/// Along one axis: the first of the two texels around a point, and the weight of the second.
#[derive(Clone, Copy, Default)]
pub struct Between {
    pub first: i64,
    pub weight: f64,
}

impl Object {
    /// Without the one that counts layers.
    pub fn extents(&self) -> &[u32] {
        &self.texture.size
            [..self.texture.size.len() - usize::from(self.texture.layout == Layout::Layered)]
    }

    pub fn extent(&self, axis: usize) -> i64 {
        self.extents().get(axis).map_or(1, |&extent| extent.into())
    }

    pub fn layers(&self) -> u32 {
        self.texture
            .size
            .get(self.extents().len())
            .copied()
            .unwrap_or(1)
    }

    /// The address of a texel that lies inside.
    pub fn texel(&self, layer: u32, [x, y, z]: [i64; 3]) -> u64 {
        let row = (i64::from(layer) * self.extent(2) + z) * self.extent(1) + y;
        self.address + row as u64 * self.pitch + x as u64 * u64::from(self.texture.texel_bytes())
    }

    /// The address of the texel that a texture has at any place, or `None` where it has zero.
    pub fn addressed(&self, layer: u32, mut place: [i64; 3]) -> Option<u64> {
        for (axis, index) in place.iter_mut().enumerate() {
            let extent = self.extent(axis);
            let addressing = match self.sampling.addressing[axis] {
                _ if axis >= self.extents().len() => Addressing::Clamp,
                _ if self.texture.layout == Layout::Linear => Addressing::Border,
                addressing => addressing,
            };
            *index = match (addressing, self.sampling.normalized_coordinates) {
                (Addressing::Border, _) => {
                    Some(*index).filter(|index| (0..extent).contains(index))?
                }
                (Addressing::Wrap, true) => index.rem_euclid(extent),
                (Addressing::Mirror, true) => {
                    let folded = index.rem_euclid(2 * extent);
                    folded.min(2 * extent - 1 - folded)
                }
                _ => (*index).clamp(0, extent - 1),
            };
        }
        Some(self.texel(layer.min(self.layers() - 1), place))
    }

    pub fn locate(&self, axis: usize, coordinate: f32, interpolates: bool) -> Between {
        let scale = if self.sampling.normalized_coordinates {
            self.extent(axis) as f64
        } else {
            1.0
        };
        let at = if coordinate.is_nan() {
            0.0
        } else {
            (f64::from(coordinate) * scale).clamp(-1e15, 1e15)
        };
        if !interpolates {
            return Between {
                first: at.floor() as i64,
                weight: 0.0,
            };
        }
        let first = (at - 0.5).floor();
        Between {
            first: first as i64,
            weight: ((at - 0.5 - first) * WEIGHT_STEPS).round() / WEIGHT_STEPS,
        }
    }

    /// A texel's channels as a fetch gives them: 32-bit integers, or the bits of `f32` values.
    pub fn channels(&self, texel: u128) -> [u32; 4] {
        let channel = self.texture.channel;
        let width = 8 * channel.bytes();
        std::array::from_fn(|index| {
            let bits = (texel >> (index as u32 * width)) as u32 & u32::MAX >> (32 - width);
            let signed = (bits << (32 - width)) as i32 >> (32 - width);
            let largest = (u32::MAX >> (32 - width)) as f32;
            match (channel, self.sampling.normalized_values) {
                (Channel::F16, _) => (Format::F16.widen(bits.into()) as f32).to_bits(),
                (Channel::U8 | Channel::U16, true) => (bits as f32 / largest).to_bits(),
                (Channel::I8 | Channel::I16, true) => (signed as f32 / (largest / 2.0).floor())
                    .max(-1.0)
                    .to_bits(),
                (Channel::I8 | Channel::I16, false) => signed as u32,
                _ => bits,
            }
        })
    }
}
