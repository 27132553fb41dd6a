//! What a pixel holds. The discriminants are OpenCL's constants.

use crate::element::ElementType;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelOrder {
    R = 0x10b0,
    A,
    Rg,
    Ra,
    Rgb,
    Rgba,
    Bgra,
    Argb,
    Intensity,
    Luminance,
    Depth = 0x10bd,
    Srgba = 0x10c1,
    Sbgra,
    Abgr,
}

impl ChannelOrder {
    pub const ALL: [Self; 14] = {
        use ChannelOrder::*;
        [
            R, A, Rg, Ra, Rgb, Rgba, Bgra, Argb, Abgr, Intensity, Luminance, Depth, Srgba, Sbgra,
        ]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::R => "r",
            Self::A => "a",
            Self::Rg => "rg",
            Self::Ra => "ra",
            Self::Rgb => "rgb",
            Self::Rgba => "rgba",
            Self::Bgra => "bgra",
            Self::Argb => "argb",
            Self::Abgr => "abgr",
            Self::Intensity => "intensity",
            Self::Luminance => "luminance",
            Self::Depth => "depth",
            Self::Srgba => "srgba",
            Self::Sbgra => "sbgra",
        }
    }

    /// A letter of `rgba` for each channel, in the order stored.
    pub fn channels(self) -> &'static [u8] {
        match self {
            Self::Intensity | Self::Luminance | Self::Depth => b"r",
            _ => self.name().trim_start_matches('s').as_bytes(),
        }
    }

    /// The channel that each of a colour's r, g, b and a is read from.
    pub fn sources(self) -> [Option<usize>; 4] {
        match self {
            Self::Intensity => [Some(0); 4],
            Self::Luminance => [Some(0), Some(0), Some(0), None],
            _ => b"rgba".map(|component| {
                self.channels()
                    .iter()
                    .position(|&channel| channel == component)
            }),
        }
    }

    /// Whether OpenCL has such a format.
    pub fn allows(self, channel: ChannelType) -> bool {
        match self {
            Self::Rgb => channel.is_packed(),
            _ if channel.is_packed() => false,
            Self::Bgra | Self::Argb | Self::Abgr => channel.element().size() == 1,
            Self::Srgba | Self::Sbgra => channel == ChannelType::Unorm8,
            Self::Intensity | Self::Luminance => channel.family() == Family::Float,
            Self::Depth => matches!(channel, ChannelType::Unorm16 | ChannelType::F32),
            Self::R | Self::A | Self::Rg | Self::Ra | Self::Rgba => true,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ChannelType {
    Snorm8 = 0x10d0,
    Snorm16,
    Unorm8,
    Unorm16,
    Unorm565,
    Unorm555,
    Unorm101010,
    I8,
    I16,
    I32,
    U8,
    U16,
    U32,
    F16,
    F32,
}

/// Which of `read_imagef`, `read_imagei` and `read_imageui` suits an image.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Family {
    Float = 1,
    Signed,
    Unsigned,
}

impl ChannelType {
    pub const ALL: [Self; 15] = {
        use ChannelType::*;
        [
            Unorm8,
            Unorm16,
            Snorm8,
            Snorm16,
            F16,
            F32,
            I8,
            I16,
            I32,
            U8,
            U16,
            U32,
            Unorm565,
            Unorm555,
            Unorm101010,
        ]
    };

    pub fn name(self) -> &'static str {
        match self {
            Self::Snorm8 => "snorm8",
            Self::Snorm16 => "snorm16",
            Self::Unorm8 => "unorm8",
            Self::Unorm16 => "unorm16",
            Self::Unorm565 => "unorm565",
            Self::Unorm555 => "unorm555",
            Self::Unorm101010 => "unorm101010",
            _ => self.element().name(),
        }
    }

    /// What is stored for a channel or, if the type is packed, for a pixel.
    pub fn element(self) -> ElementType {
        match self {
            Self::Snorm8 | Self::I8 => ElementType::I8,
            Self::Snorm16 | Self::I16 => ElementType::I16,
            Self::I32 => ElementType::I32,
            Self::Unorm8 | Self::U8 => ElementType::U8,
            Self::Unorm16 | Self::Unorm565 | Self::Unorm555 | Self::U16 => ElementType::U16,
            Self::Unorm101010 | Self::U32 => ElementType::U32,
            Self::F16 => ElementType::F16,
            Self::F32 => ElementType::F32,
        }
    }

    pub fn is_packed(self) -> bool {
        matches!(self, Self::Unorm565 | Self::Unorm555 | Self::Unorm101010)
    }

    pub fn family(self) -> Family {
        match self {
            Self::I8 | Self::I16 | Self::I32 => Family::Signed,
            Self::U8 | Self::U16 | Self::U32 => Family::Unsigned,
            _ => Family::Float,
        }
    }
}
