//! Arrays, and the texture and surface objects that read them or linear memory.

use cudarc::driver::sys::{CUDA_ARRAY3D_CUBEMAP, CUDA_ARRAY3D_LAYERED, CUDA_ARRAY3D_SURFACE_LDST};
use kpipe_core::code::Code;
use kpipe_core::view::{Channel, Layout, Sampling, Texture};

use super::memory::Kind;
use super::{Gpu, Handle};
use crate::report;
use crate::status::{Outcome, Status, require, valid};

pub const TEXTURE_ALIGNMENT: u64 = 512;
pub const PITCH_ALIGNMENT: usize = 32;

#[derive(Clone, Copy)]
pub struct Format {
    pub channel: Channel,
    pub channels: u32,
}

impl Format {
    pub fn new(channel: Channel, channels: u32) -> Outcome<Self> {
        require(matches!(channels, 1 | 2 | 4), Status::INVALID_CHANNELS)?;
        Ok(Self { channel, channels })
    }

    pub fn bytes(self) -> usize {
        (self.channel.bytes() * self.channels) as usize
    }

    fn texture(self, extents: &[usize], layout: Layout) -> Outcome<Texture> {
        let size: Result<_, _> = extents.iter().map(|&extent| extent.try_into()).collect();
        let mut texture = Texture::new(
            self.channel,
            self.channels,
            size.or(Err(Status::INVALID_VALUE))?,
        );
        texture.layout = layout;
        Ok(texture)
    }
}

/// Its texels lie densely, with x varying fastest.
pub struct Array {
    pub context: Handle,
    pub address: u64,
    pub format: Format,
    /// In texels, with 0 for a dimension that it lacks.
    pub extent: [usize; 3],
    pub flags: u32,
}

impl Array {
    pub fn byte_extent(&self) -> [usize; 3] {
        let [width, height, depth] = self.extent;
        [
            width.saturating_mul(self.format.bytes()),
            height.max(1),
            depth.max(1),
        ]
    }
}

/// A texture or surface object.
pub struct View {
    pub context: Handle,
    /// The bytes of the structs that it was made from, for a program that asks for them again.
    pub descriptions: Vec<Vec<u8>>,
}

pub enum Resource {
    Array(Handle),
    Linear {
        address: u64,
        format: Format,
        bytes: usize,
    },
    Pitched {
        address: u64,
        format: Format,
        extent: [usize; 2],
        pitch: usize,
    },
}

impl Gpu {
    pub fn create_array(
        &mut self,
        format: Format,
        extent: [usize; 3],
        flags: u32,
    ) -> Outcome<Handle> {
        if flags & CUDA_ARRAY3D_CUBEMAP != 0 {
            return Err(report::unsupported("a cube map"));
        }
        let [width, height, depth] = extent;
        valid(width > 0)?;
        valid(if flags & CUDA_ARRAY3D_LAYERED != 0 {
            depth > 0
        } else {
            depth == 0 || height > 0
        })?;
        let mut array = Array {
            context: self.current,
            address: 0,
            format,
            extent,
            flags,
        };
        let bytes = array
            .byte_extent()
            .into_iter()
            .fold(1, usize::saturating_mul);
        array.address = self.allocate(Kind::Array, bytes, 0)?;
        Ok(self.arrays.add(array))
    }

    pub fn destroy_array(&mut self, array: Handle) -> Outcome {
        let address = self.arrays.remove(array)?.address;
        self.free(address, &[Kind::Array])
    }

    pub fn format_of(&self, resource: &Resource) -> Outcome<Format> {
        match *resource {
            Resource::Array(array) => Ok(self.arrays.get(array)?.format),
            Resource::Linear { format, .. } | Resource::Pitched { format, .. } => Ok(format),
        }
    }

    pub fn create_surface(&mut self, resource: &Resource) -> Outcome<u64> {
        let Resource::Array(array) = *resource else {
            return Err(Status::INVALID_VALUE);
        };
        valid(self.arrays.get(array)?.flags & CUDA_ARRAY3D_SURFACE_LDST != 0)?;
        self.create_texture(resource, Sampling::default())
    }

    pub fn create_texture(&mut self, resource: &Resource, mut sampling: Sampling) -> Outcome<u64> {
        let (address, pitch, texture) = match *resource {
            Resource::Array(array) => {
                let array = self.arrays.get(array)?;
                let extents: Vec<_> = array
                    .extent
                    .into_iter()
                    .filter(|&extent| extent > 0)
                    .collect();
                let is_layered = array.flags & CUDA_ARRAY3D_LAYERED != 0;
                let layout = if is_layered {
                    Layout::Layered
                } else {
                    Layout::Array
                };
                (
                    array.address,
                    array.byte_extent()[0],
                    array.format.texture(&extents, layout)?,
                )
            }
            Resource::Linear {
                address,
                format,
                bytes,
            } => {
                // Linear memory ignores both.
                (sampling.interpolates, sampling.normalized_coordinates) = (false, false);
                (
                    address,
                    bytes,
                    format.texture(&[bytes / format.bytes()], Layout::Linear)?,
                )
            }
            Resource::Pitched {
                address,
                format,
                extent,
                pitch,
            } => {
                valid(pitch.is_multiple_of(PITCH_ALIGNMENT))?;
                (address, pitch, format.texture(&extent, Layout::Array)?)
            }
        };
        valid(address.is_multiple_of(TEXTURE_ALIGNMENT))?;
        match self
            .simulator
            .create_texture(address, pitch as u64, texture, sampling)
        {
            Ok(view) => {
                let known = View {
                    context: self.current,
                    descriptions: Vec::new(),
                };
                self.views.0.insert(Handle(view as usize), known);
                Ok(view)
            }
            Err(failure) => {
                report::tell_once(
                    Code::BadValue.warning(format!("a texture was refused: {failure}")),
                );
                Err(Status::INVALID_VALUE)
            }
        }
    }

    /// To destroy 0 does nothing.
    pub fn destroy_view(&mut self, view: u64) -> Outcome {
        valid(view == 0 || self.views.remove(Handle(view as usize)).is_ok())?;
        self.simulator.destroy_view(&view.to_le_bytes());
        Ok(())
    }
}
