//! PNG files, as images' contents. Samples are taken as they are: gamma and colour profiles have no effect.

use std::io::{self, Cursor, Write};
use std::path::Path;

use half::f16;
use png::{BitDepth, ColorType, Decoder, Encoder, Reader, Transformations};

use crate::element::Number;
use crate::image::{ChannelOrder, ChannelType, Image};

pub(crate) fn is_png(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("png"))
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum PngError {
    #[error("is not a valid PNG: {0}")]
    Invalid(#[from] png::DecodingError),
    #[error("has the colour {colour:?} at ({x}, {y}), which the order `{order}` can't hold")]
    Colour {
        colour: [u16; 4],
        x: usize,
        y: usize,
        order: &'static str,
    },
    #[error("has the sample {0}, which `u8` can't hold")]
    Sample(u16),
}

/// Why no PNG can stand for the image, if so.
pub(crate) fn obstacle(image: &Image) -> Option<&'static str> {
    use ChannelType::*;
    if image.size.len() > 2 || image.layers.is_some() {
        Some("a PNG has neither depth nor layers")
    } else if !matches!(image.channel, Unorm8 | Unorm16 | U8 | U16 | F16 | F32) {
        Some("a PNG suits only the types `unorm8`, `unorm16`, `u8`, `u16`, `f16` and `f32`")
    } else {
        None
    }
}

/// The channel that each of a picture's r, g, b and a shows. One colour channel shows as grey.
fn shown_channels(order: ChannelOrder) -> [Option<usize>; 4] {
    match order.channels() {
        [_] => [Some(0), Some(0), Some(0), None],
        b"ra" => [Some(0), Some(0), Some(0), Some(1)],
        _ => order.sources(),
    }
}

/// A PNG whose header has been read.
pub(crate) struct Picture<'a>(Reader<Cursor<&'a [u8]>>);

impl<'a> Picture<'a> {
    pub(crate) fn open(file: &'a [u8]) -> Result<Self, PngError> {
        let mut decoder = Decoder::new(Cursor::new(file));
        decoder.set_transformations(Transformations::EXPAND);
        decoder.set_ignore_text_chunk(true);
        decoder.set_ignore_iccp_chunk(true);
        Ok(Self(decoder.read_info()?))
    }

    pub(crate) fn size(&self) -> [u32; 2] {
        self.0.info().size().into()
    }

    pub(crate) fn is_16_bit(&self) -> bool {
        self.0.output_color_type().1 == BitDepth::Sixteen
    }

    /// The memory that decoding takes, beside the image's own.
    pub(crate) fn scratch_bytes(&self) -> usize {
        self.0.output_buffer_size().unwrap_or(usize::MAX)
    }

    /// Appends the pixels to `bytes`, in the format of an image that has no [`obstacle`].
    pub(crate) fn decode(
        mut self,
        image: &Image,
        mut scratch: Vec<u8>,
        bytes: &mut Vec<u8>,
    ) -> Result<(), PngError> {
        scratch.resize(self.scratch_bytes(), 0);
        let frame = self.0.next_frame(&mut scratch)?;
        let (width, white) = if self.is_16_bit() {
            (2, u16::MAX)
        } else {
            (1, u8::MAX.into())
        };
        let (shown, element) = (shown_channels(image.order), image.channel.element());
        let pixels =
            scratch[..frame.buffer_size()].chunks_exact(width * frame.color_type.samples());
        for (index, pixel) in pixels.enumerate() {
            let sample = |at: usize| {
                pixel[at * width..][..width]
                    .iter()
                    .fold(0, |high, &low| high << 8 | u16::from(low))
            };
            let colour = match frame.color_type.samples() {
                1 => [sample(0), sample(0), sample(0), white],
                2 => [0, 0, 0, 1].map(sample),
                3 => [sample(0), sample(1), sample(2), white],
                _ => [0, 1, 2, 3].map(sample),
            };
            let mut channels = [0; 4];
            for (component, channel) in shown.iter().enumerate() {
                channel.inspect(|&channel| channels[channel] = colour[component]);
            }
            if colour_of(&channels, shown, white) != colour {
                let (x, y) = (index % frame.width as usize, index / frame.width as usize);
                return Err(PngError::Colour {
                    colour,
                    x,
                    y,
                    order: image.order.name(),
                });
            }
            for &sample in &channels[..image.elements_per_pixel()] {
                let share = f64::from(sample) / f64::from(white);
                let number = match image.channel {
                    ChannelType::Unorm8 => (share * f64::from(u8::MAX)).round(),
                    ChannelType::Unorm16 => (share * f64::from(u16::MAX)).round(),
                    ChannelType::F16 | ChannelType::F32 => share,
                    _ => sample.into(),
                };
                let bits = element
                    .encode(Number::Float(number))
                    .ok_or(PngError::Sample(sample))?;
                bytes.extend_from_slice(&bits.to_le_bytes()[..element.size()]);
            }
        }
        Ok(())
    }
}

fn colour_of(channels: &[u16], shown: [Option<usize>; 4], white: u16) -> [u16; 4] {
    let absent = [0, 0, 0, white];
    std::array::from_fn(|component| {
        shown[component].map_or(absent[component], |channel| channels[channel])
    })
}

/// Writes an image that has no [`obstacle`]. Floats from 0 to 1 become 16-bit samples.
pub(crate) fn write(out: &mut impl Write, image: &Image, bytes: &[u8]) -> io::Result<()> {
    let size = image.channel.element().size();
    let of_float = |value: f32| (f64::from(value) * f64::from(u16::MAX)).round() as u16;
    let sample = |element: &[u8]| match *element {
        [low, high] if image.channel == ChannelType::F16 => {
            of_float(f16::from_le_bytes([low, high]).into())
        }
        [low, high] => u16::from_le_bytes([low, high]),
        [a, b, c, d] => of_float(f32::from_le_bytes([a, b, c, d])),
        _ => element[0].into(),
    };
    let (depth, white) = if size == 1 {
        (BitDepth::Eight, u8::MAX.into())
    } else {
        (BitDepth::Sixteen, u16::MAX)
    };
    let shown = shown_channels(image.order);
    let (colour_type, components): (_, &[usize]) = match (shown[0] == shown[1], shown[3].is_some())
    {
        (true, false) => (ColorType::Grayscale, &[0]),
        (true, true) => (ColorType::GrayscaleAlpha, &[0, 3]),
        (false, false) => (ColorType::Rgb, &[0, 1, 2]),
        (false, true) => (ColorType::Rgba, &[0, 1, 2, 3]),
    };
    let samples: Vec<_> = bytes.chunks_exact(size).map(sample).collect();
    let mut rows = Vec::new();
    for channels in samples.chunks_exact(image.elements_per_pixel()) {
        let colour = colour_of(channels, shown, white);
        for &component in components {
            rows.extend_from_slice(&colour[component].to_be_bytes()[usize::from(size == 1)..]);
        }
    }
    let mut encoder = Encoder::new(out, image.size[0], image.size.get(1).copied().unwrap_or(1));
    encoder.set_color(colour_type);
    encoder.set_depth(depth);
    let mut writer = encoder.write_header()?;
    writer.write_image_data(&rows)?;
    Ok(writer.finish()?)
}
