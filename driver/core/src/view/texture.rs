//! A buffer seen as a CUDA array, and how a texture object samples it.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Channel {
    U8,
    U16,
    U32,
    I8,
    I16,
    I32,
    F16,
    F32,
}

impl Channel {
    pub fn bytes(self) -> u32 {
        match self {
            Self::U8 | Self::I8 => 1,
            Self::U16 | Self::I16 | Self::F16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Layout {
    /// A CUDA array.
    #[default]
    Array,
    /// A layered CUDA array. The last extent counts the layers.
    Layered,
    /// Linear memory of one dimension, for `tex1Dfetch`.
    Linear,
}

/// The texels lie densely in their buffer, with x varying fastest.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Texture {
    pub channel: Channel,
    /// 1, 2 or 4.
    pub channels: u32,
    /// From one to three extents, in texels.
    pub size: Vec<u32>,
    pub layout: Layout,
}

impl Texture {
    pub fn new(channel: Channel, channels: u32, size: Vec<u32>) -> Self {
        Self {
            channel,
            channels,
            size,
            layout: Layout::Array,
        }
    }

    pub fn texel_bytes(&self) -> u32 {
        self.channel.bytes() * self.channels
    }

    pub fn check(&self, buffer_bytes: u64) -> Result<(), String> {
        if !matches!(self.channels, 1 | 2 | 4) {
            return Err(format!(
                "a texel has 1, 2 or 4 channels, not {}",
                self.channels
            ));
        }
        let (ranks, rule) = match self.layout {
            Layout::Array => (1..=3, "a texture has from one to three extents"),
            Layout::Layered => (2..=3, "a layered texture has two or three extents"),
            Layout::Linear => (1..=1, "a texture of linear memory has one extent"),
        };
        if !ranks.contains(&self.size.len()) || self.size.contains(&0) {
            return Err(format!("{rule}, each at least 1"));
        }
        let texels: u128 = self.size.iter().map(|&extent| u128::from(extent)).product();
        let bytes = texels * u128::from(self.texel_bytes());
        if bytes > buffer_bytes.into() {
            return Err(format!(
                "a texture of this size takes {bytes} bytes, but its buffer has {buffer_bytes}"
            ));
        }
        Ok(())
    }
}

/// What a coordinate outside the texture means. `as u32` gives the driver's `CUaddress_mode`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Addressing {
    /// Acts as `Clamp` unless coordinates are normalized.
    Wrap,
    #[default]
    Clamp,
    /// Acts as `Clamp` unless coordinates are normalized.
    Mirror,
    /// Zero.
    Border,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Sampling {
    /// For x, y and z.
    pub addressing: [Addressing; 3],
    /// Linear filtering, in place of the nearest texel.
    pub interpolates: bool,
    /// Whether coordinates run from 0 to 1.
    pub normalized_coordinates: bool,
    /// Whether 8-bit and 16-bit integers read as floats from 0, or -1, to 1.
    pub normalized_values: bool,
}

impl Sampling {
    pub fn check(&self, texture: &Texture) -> Result<(), String> {
        let is_float = texture.channel.is_float();
        let problem = if self.normalized_values && (is_float || texture.channel.bytes() > 2) {
            "only 8-bit and 16-bit integers can be read as normalized floats"
        } else if self.interpolates && !is_float && !self.normalized_values {
            "linear filtering needs a texture that reads as floats"
        } else if texture.layout == Layout::Linear
            && (self.interpolates || self.normalized_coordinates)
        {
            "a texture of linear memory has neither filtering nor normalized coordinates"
        } else {
            return Ok(());
        };
        Err(problem.to_owned())
    }
}
