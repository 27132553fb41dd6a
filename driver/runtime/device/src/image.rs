//! The descriptor through which a kernel reaches an image. `devlib/image.h` in the worker declares it.

use kpipe_formats::image::{ChannelOrder, Family, Image};
use kpipe_formats::plan::Buffer;

use crate::device::Fault;

pub(crate) const DESCRIPTOR_BYTES: usize = 80;
/// Where the kernel notes a misuse before it traps: four words, each a thread's rank over a value.
const NOTE: usize = 48;

const SOURCE_ZERO: u8 = 4;
const SOURCE_ONE: u8 = 5;

pub(crate) fn descriptor(image: &Image, pixels: u64) -> [u8; DESCRIPTOR_BYTES] {
    let extent = image.extent();
    let extent = |axis: usize| extent.get(axis).copied().unwrap_or(1);
    let (family, channel_bytes) = (
        image.channel.family() as u32,
        image.channel.element().size() as u32,
    );
    let is_direct = image.order == ChannelOrder::Rgba && channel_bytes == 4;
    let (sources, absent) = (
        image.order.sources(),
        [SOURCE_ZERO, SOURCE_ZERO, SOURCE_ZERO, SOURCE_ONE],
    );
    let sources = std::array::from_fn(|at| sources[at].map_or(absent[at], |channel| channel as u8));
    let words = [
        extent(0),
        extent(1),
        extent(2),
        if is_direct { family } else { 0 },
        pixels as u32,
        (pixels >> 32) as u32,
        image.order as u32,
        image.channel as u32,
        family,
        image.order.channels().len() as u32,
        channel_bytes,
        u32::from_le_bytes(sources),
    ];
    let mut bytes = [u8::MAX; DESCRIPTOR_BYTES];
    bytes[..NOTE].copy_from_slice(words.map(u32::to_le_bytes).as_flattened());
    bytes
}

/// The misuse that a kernel noted in an image's descriptor, with the rank of the thread that made it.
pub(crate) fn misuse(buffer: &Buffer, descriptor: &[u8; DESCRIPTOR_BYTES]) -> Option<(u64, Fault)> {
    let image = buffer.image.as_ref()?;
    let note: Vec<_> = descriptor[NOTE..]
        .as_chunks()
        .0
        .iter()
        .map(|word| u64::from_le_bytes(*word))
        .collect();
    let at: Vec<_> = note[1..=image.extent().len()]
        .iter()
        .map(|&word| (word as i32).to_string())
        .collect();
    let (at, subject) = (at.join(", "), format!("{} ({image})", buffer.label()));
    let outside = |verb| {
        Fault::new(
            "out-of-bounds",
            format!("out-of-bounds {verb} at ({at}) of {subject}"),
        )
    };
    let fault = match note[0] as u32 {
        0 => outside("read").help("a sampler with `CLK_ADDRESS_CLAMP` or `CLK_ADDRESS_CLAMP_TO_EDGE` can read there"),
        1 => outside("write"),
        2 => {
            let suffix = match image.channel.family() {
                Family::Float => "f",
                Family::Signed => "i",
                Family::Unsigned => "ui",
            };
            Fault::new("image-type", format!("access of the wrong type to {subject}"))
                .help(format!("use `read_image{suffix}` and `write_image{suffix}`, or change the image's `type`"))
        }
        3 => Fault::new("image-sampler", format!("read of {subject} with a sampler that doesn't suit it")).help(
            "repeating needs normalized coordinates, those must be floats, and linear filtering needs `read_imagef`",
        ),
        _ => return None,
    };
    Some((note[0] >> 32, fault))
}
