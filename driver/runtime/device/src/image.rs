//! The descriptor through which a kernel reaches an image. `devlib/image.h` in the worker declares it.

use kpipe_formats::code::Code;
use kpipe_formats::image::{ChannelOrder, Family, Image};

use crate::call::{Role, Slot};
use crate::device::{Device, Fault};

const DESCRIPTOR_BYTES: usize = 80;
/// Where the kernel notes a misuse before it traps: four words, each a thread's rank over a value.
const NOTE: usize = 48;

const SOURCE_ZERO: u8 = 4;
const SOURCE_ONE: u8 = 5;

/// What an image parameter points to, for an image whose pixels lie at the address `pixels`.
pub fn descriptor(image: &Image, pixels: u64) -> [u8; DESCRIPTOR_BYTES] {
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

/// The image builtins trap on what OpenCL leaves undefined, and say why in the image's descriptor.
pub(crate) fn first_misuse(
    device: &mut dyn Device,
    slots: &[Slot],
    passed: &[Vec<u8>],
) -> Option<Fault> {
    let misuses = slots.iter().zip(passed).filter_map(|(slot, passed)| {
        let Role::Image(image) = &slot.role else {
            return None;
        };
        let mut descriptor = [0; DESCRIPTOR_BYTES];
        let address = u64::from_le_bytes(*passed.first_chunk()?);
        device.read(address, &mut descriptor).ok()?;
        misuse(&slot.label, image, &descriptor)
    });
    misuses
        .min_by_key(|(rank, _)| *rank)
        .map(|(_, fault)| fault)
}

/// The misuse that a kernel noted in an image's descriptor, with the rank of the thread that made it.
fn misuse(label: &str, image: &Image, descriptor: &[u8; DESCRIPTOR_BYTES]) -> Option<(u64, Fault)> {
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
    let (at, subject) = (at.join(", "), format!("{label} ({image})"));
    let outside = |verb| {
        Fault::of(
            Code::OutOfBounds,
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
            Fault::of(Code::ImageType, format!("access of the wrong type to {subject}"))
                .help(format!("use `read_image{suffix}` and `write_image{suffix}`, or change the image's `type`"))
        }
        3 => Fault::of(Code::ImageSampler, format!("read of {subject} with a sampler that doesn't suit it")).help(
            "repeating needs normalized coordinates, those must be floats, and linear filtering needs `read_imagef`",
        ),
        _ => return None,
    };
    Some((note[0] >> 32, fault))
}
