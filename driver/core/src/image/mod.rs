//! OpenCL images and samplers: their shapes and formats.

mod channels;

use std::fmt;

pub use channels::{ChannelOrder, ChannelType, Family};
use serde::{Deserialize, Serialize};

/// What makes a buffer an image. Pixels lie row by row, without padding.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Image {
    /// The width, and then the height and the depth if it has them.
    pub size: Vec<u32>,
    /// For an array of 1D or 2D images.
    pub layers: Option<u32>,
    pub order: ChannelOrder,
    pub channel: ChannelType,
}

impl Image {
    /// The range of each coordinate, the layer's last.
    pub fn extent(&self) -> Vec<u32> {
        self.size.iter().copied().chain(self.layers).collect()
    }

    pub fn elements_per_pixel(&self) -> usize {
        if self.channel.is_packed() {
            1
        } else {
            self.order.channels().len()
        }
    }

    pub fn elements(&self) -> u128 {
        self.extent().into_iter().map(u128::from).product::<u128>()
            * self.elements_per_pixel() as u128
    }

    /// As a NumPy array: the slowest axis first, and the channels last unless there is only one.
    pub fn shape(&self) -> Vec<u64> {
        let channels = Some(self.elements_per_pixel() as u64).filter(|&channels| channels > 1);
        self.extent()
            .into_iter()
            .rev()
            .map(u64::from)
            .chain(channels)
            .collect()
    }

    pub fn suits(&self, kind: ImageKind) -> bool {
        let is_depth = matches!(kind, ImageKind::Depth2d | ImageKind::DepthArray2d);
        (self.size.len(), self.layers.is_some()) == kind.axes_and_layers()
            && is_depth == (self.order == ChannelOrder::Depth)
    }

    /// The coordinates and the channel of an element, such as `(3, 1).g`.
    pub fn place_of(&self, element: usize) -> String {
        let per_pixel = self.elements_per_pixel();
        let mut rest = element / per_pixel;
        let coordinates = self.extent().into_iter().map(|range| {
            let coordinate = rest % range as usize;
            rest /= range as usize;
            coordinate.to_string()
        });
        let pixel = format!("({})", coordinates.collect::<Vec<_>>().join(", "));
        match per_pixel {
            1 => pixel,
            _ => format!(
                "{pixel}.{}",
                char::from(self.order.channels()[element % per_pixel])
            ),
        }
    }
}

/// `4x3 rgba f32`, `2 layers of 4 r u8`.
impl fmt::Display for Image {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if let Some(layers) = self.layers {
            write!(f, "{} of ", crate::text::count(layers as usize, "layer"))?;
        }
        let size: Vec<_> = self.size.iter().map(u32::to_string).collect();
        write!(
            f,
            "{} {} {}",
            size.join("x"),
            self.order.name(),
            self.channel.name()
        )
    }
}

/// The type of an image parameter, stored by its name in OpenCL C.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum ImageKind {
    #[serde(rename = "image1d_t")]
    Plain1d,
    #[serde(rename = "image1d_buffer_t")]
    Buffer1d,
    #[serde(rename = "image1d_array_t")]
    Array1d,
    #[serde(rename = "image2d_t")]
    Plain2d,
    #[serde(rename = "image2d_array_t")]
    Array2d,
    #[serde(rename = "image2d_depth_t")]
    Depth2d,
    #[serde(rename = "image2d_array_depth_t")]
    DepthArray2d,
    #[serde(rename = "image3d_t")]
    Plain3d,
}

impl ImageKind {
    /// How many numbers a fitting image's `size` has, and whether it has `layers`.
    pub fn axes_and_layers(self) -> (usize, bool) {
        match self {
            Self::Plain1d | Self::Buffer1d => (1, false),
            Self::Array1d => (1, true),
            Self::Plain2d | Self::Depth2d => (2, false),
            Self::Array2d | Self::DepthArray2d => (2, true),
            Self::Plain3d => (3, false),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Access {
    ReadOnly,
    WriteOnly,
    ReadWrite,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sampler {
    pub normalized: bool,
    pub addressing: Addressing,
    pub filter: Filter,
}

impl Sampler {
    /// As OpenCL C's `CLK_` flags.
    pub fn flags(self) -> u8 {
        u8::from(self.normalized) | self.addressing as u8 | self.filter as u8
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Addressing {
    None = 0,
    ClampToEdge = 2,
    Clamp = 4,
    Repeat = 6,
    MirroredRepeat = 8,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Filter {
    Nearest = 0x10,
    Linear = 0x20,
}
