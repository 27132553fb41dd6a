//! Image formats: which there are, and how each stores a colour.

use half::f16;
use kpipe_formats::image::{ChannelOrder, ChannelType, Family, Image};
use opencl_sys::*;

use super::Flags;
use crate::c::Out;
use crate::context::Context;
use crate::handle::Raw;
use crate::{Result, require};

pub fn read(
    format: cl_image_format,
    kind: cl_mem_object_type,
) -> Result<(ChannelOrder, ChannelType)> {
    let (order, channel) = (format.image_channel_order, format.image_channel_data_type);
    let are_known = (CL_R..=CL_ABGR).contains(&order)
        && (CL_SNORM_INT8..=CL_UNORM_INT_101010_2).contains(&channel);
    require(are_known, CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let order = ChannelOrder::ALL.into_iter().find(|&it| it as u32 == order);
    let channel = ChannelType::ALL
        .into_iter()
        .find(|&it| it as u32 == channel);
    let (order, channel) = order.zip(channel).ok_or(CL_IMAGE_FORMAT_NOT_SUPPORTED)?;
    require(order.allows(channel), CL_INVALID_IMAGE_FORMAT_DESCRIPTOR)?;
    let has_depth_type = matches!(kind, CL_MEM_OBJECT_IMAGE2D | CL_MEM_OBJECT_IMAGE2D_ARRAY);
    require(
        order != ChannelOrder::Depth || has_depth_type,
        CL_IMAGE_FORMAT_NOT_SUPPORTED,
    )?;
    Ok((order, channel))
}

pub fn supported(
    context: Raw,
    flags: cl_mem_flags,
    kind: cl_mem_object_type,
    room: u32,
    list: Out<cl_image_format>,
    count: Out<u32>,
) -> Result<()> {
    context.get::<Context>()?;
    Flags::new(flags & !CL_MEM_KERNEL_READ_AND_WRITE)?;
    let is_image = (CL_MEM_OBJECT_IMAGE2D..=CL_MEM_OBJECT_IMAGE1D_BUFFER).contains(&kind);
    require(is_image && (room > 0 || list.is_null()), CL_INVALID_VALUE)?;
    let mut formats = Vec::new();
    for order in ChannelOrder::ALL {
        formats.extend(ChannelType::ALL.map(|channel| cl_image_format {
            image_channel_order: order as u32,
            image_channel_data_type: channel as u32,
        }));
    }
    formats.retain(|&format| read(format, kind).is_ok());
    count.set(formats.len() as u32);
    formats.truncate(room as usize);
    list.fill(&formats);
    Ok(())
}

pub fn pixel_bytes(image: &Image) -> usize {
    image.elements_per_pixel() * image.channel.element().size()
}

/// A colour's four floats or integers, as `write_image` would store them.
pub fn encode(image: &Image, colour: [u32; 4]) -> Vec<u8> {
    let bytes = image.channel.element().size();
    let unit = |index: usize, bits: u32| normalized(f32::from_bits(colour[index]).max(0.0), bits);
    let stored = match image.channel {
        ChannelType::Unorm565 => vec![unit(0, 5) << 11 | unit(1, 6) << 5 | unit(2, 5)],
        ChannelType::Unorm555 => vec![unit(0, 5) << 10 | unit(1, 5) << 5 | unit(2, 5)],
        ChannelType::Unorm101010 => vec![unit(0, 10) << 20 | unit(1, 10) << 10 | unit(2, 10)],
        _ => {
            let is_srgb = matches!(image.order, ChannelOrder::Srgba | ChannelOrder::Sbgra);
            let channel = |letter: &u8| {
                let index = b"rgba".iter().position(|it| it == letter).unwrap_or(0);
                encode_channel(image.channel, colour[index], is_srgb && *letter != b'a')
            };
            image.order.channels().iter().map(channel).collect()
        }
    };
    let low_bytes = |word: u32| word.to_le_bytes().into_iter().take(bytes);
    stored.into_iter().flat_map(low_bytes).collect()
}

fn encode_channel(channel: ChannelType, given: u32, is_srgb: bool) -> u32 {
    let (bits, float) = (8 * channel.element().size() as u32, f32::from_bits(given));
    let most = u32::MAX >> (32 - bits);
    match (channel.family(), channel) {
        (Family::Unsigned, _) => given.min(most),
        (Family::Signed, _) => (given as i32).clamp(!(most / 2) as i32, (most / 2) as i32) as u32,
        (_, ChannelType::F32) => given,
        (_, ChannelType::F16) => f16::from_f32(float).to_bits().into(),
        (_, ChannelType::Snorm8 | ChannelType::Snorm16) => normalized(float, bits - 1),
        _ if is_srgb && float > 0.003_130_8 => {
            normalized(1.055 * float.powf(1.0 / 2.4) - 0.055, bits)
        }
        _ if is_srgb => normalized(12.92 * float.max(0.0), bits),
        _ => normalized(float.max(0.0), bits),
    }
}

/// Scales -1 to 1 so that 1 becomes `bits` ones.
fn normalized(value: f32, bits: u32) -> u32 {
    let most = ((1_u32 << bits) - 1) as f32;
    (value.clamp(-1.0, 1.0) * most).round_ties_even() as i32 as u32
}
