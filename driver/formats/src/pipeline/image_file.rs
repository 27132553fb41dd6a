//! An image's pixels from a PNG, a .npy or a raw file, which may also tell its size and format.

use super::data::{DataReader, file_problem};
use super::document::{Checked, Node};
use super::images::SIZE_LIMIT;
use crate::code::Code;
use crate::image::{ChannelOrder, ChannelType, Image};
use crate::npy;
use crate::picture::{self, Picture, PngError};
use crate::plan::ElementType;

/// What is known of an image so far.
#[derive(Clone)]
pub(super) struct Declared {
    pub size: Option<Vec<u32>>,
    pub layers: Option<u32>,
    pub order: Option<ChannelOrder>,
    pub channel: Option<ChannelType>,
}

/// `complete` gets what was declared, with the gaps that the file can fill filled.
pub(super) fn read(
    node: &Node,
    declared: &Declared,
    data: &mut DataReader,
    complete: impl FnOnce(Declared) -> Checked<Image>,
) -> Checked<(Image, Vec<u8>)> {
    let (path, file) = (node.string()?.as_ref(), data.bytes(node)?);
    if picture::is_png(path) {
        return from_png(node, &file, declared, data, complete);
    }
    if npy::is_npy(path) {
        return from_npy(node, file, declared, complete);
    }
    let width = declared
        .channel
        .map_or(usize::MAX, |channel| channel.element().size());
    data.check_raw(node, &file, width)?;
    const RAW: &str = "any file but a .png or a .npy is read as raw little-endian bytes";
    let image = complete(declared.clone()).map_err(|error| error.note(RAW))?;
    let wanted = image.elements() * image.channel.element().size() as u128;
    if file.len() as u128 != wanted {
        let problem = format!("has {} bytes, but {image} takes {wanted}", file.len());
        return Err(file_problem(node, Code::WrongLength, problem).note(RAW));
    }
    Ok((image, file))
}

/// The pixels that `image` is to be compared with.
pub(super) fn read_expected(node: &Node, image: &Image, data: &mut DataReader) -> Checked<Vec<u8>> {
    data.mark_expected(node)?;
    let Image {
        size,
        layers,
        order,
        channel,
    } = image.clone();
    let declared = Declared {
        size: Some(size),
        layers,
        order: Some(order),
        channel: Some(channel),
    };
    Ok(read(node, &declared, data, |_| Ok(image.clone()))?.1)
}

fn from_png(
    node: &Node,
    file: &[u8],
    declared: &Declared,
    data: &mut DataReader,
    complete: impl FnOnce(Declared) -> Checked<Image>,
) -> Checked<(Image, Vec<u8>)> {
    let bad = |error: PngError| file_problem(node, Code::BadDataFile, error);
    let picture = Picture::open(file).map_err(bad)?;
    let [width, height] = picture.size();
    let own_type = if picture.is_16_bit() {
        ChannelType::Unorm16
    } else {
        ChannelType::Unorm8
    };
    let image = complete(Declared {
        size: declared.size.clone().or(Some(vec![width, height])),
        channel: declared.channel.or(Some(own_type)),
        ..*declared
    })?;
    if let Some(obstacle) = picture::obstacle(&image) {
        return Err(file_problem(
            node,
            Code::BadDataFile,
            format!("can't stand for {image}: {obstacle}"),
        ));
    }
    if image.size != [width, height] && (image.size != [width] || height != 1) {
        return Err(file_problem(
            node,
            Code::WrongLength,
            format!("is {width}x{height}, but the image is {image}"),
        ));
    }
    let scratch = data.reserve(node, picture.scratch_bytes() as u128)?;
    let mut bytes = data.reserve(
        node,
        image.elements() * image.channel.element().size() as u128,
    )?;
    picture.decode(&image, scratch, &mut bytes).map_err(bad)?;
    Ok((image, bytes))
}

fn from_npy(
    node: &Node,
    file: Vec<u8>,
    declared: &Declared,
    complete: impl FnOnce(Declared) -> Checked<Image>,
) -> Checked<(Image, Vec<u8>)> {
    let npy::Array {
        element,
        shape,
        bytes,
    } = npy::decode(file, declared.channel.map(ChannelType::element))
        .map_err(|error| file_problem(node, Code::BadDataFile, error))?;
    let misfit = |why: String| {
        file_problem(
            node,
            Code::WrongLength,
            format!("has the shape {shape:?}, {why}"),
        )
    };
    let mut found = declared.clone();
    // Integers could be normalized or not.
    found.channel = found.channel.or(match element {
        ElementType::F16 => Some(ChannelType::F16),
        ElementType::F32 => Some(ChannelType::F32),
        ElementType::F64 | ElementType::I64 | ElementType::U64 => {
            return Err(file_problem(
                node,
                Code::BadDataFile,
                format!("holds `{element}` elements, which no image has"),
            )
            .help("convert the array with NumPy's `astype`"));
        }
        _ => None,
    });
    let is_packed = found.channel.is_some_and(ChannelType::is_packed);
    if found.size.is_none() {
        let channels = match (found.order, &shape[..]) {
            _ if is_packed => 1,
            (Some(order), _) => order.channels().len() as u64,
            (None, [_, _, .., last]) => *last,
            (None, _) => 1,
        };
        let order = match channels {
            1 => ChannelOrder::R,
            2 => ChannelOrder::Rg,
            4 => ChannelOrder::Rgba,
            _ => {
                return Err(misfit(format!("but an image has 1, 2 or 4 channels, not {channels}")).help(
                    "add an alpha channel to RGB pixels; for a volume of one channel, write `order = \"r\"`",
                ));
            }
        };
        found.order = found.order.or((!is_packed).then_some(order));
        let has_channel_axis = channels > 1 || (shape.len() > 2 && shape.last() == Some(&1));
        let axes = shape
            .iter()
            .skip(found.layers.is_some().into())
            .rev()
            .skip(has_channel_axis.into());
        let size: Option<Vec<_>> = axes
            .map(|&len| {
                u32::try_from(len)
                    .ok()
                    .filter(|len| (1..=SIZE_LIMIT).contains(len))
            })
            .collect();
        let size = size.filter(|size| (1..=3).contains(&size.len()));
        found.size = Some(size.ok_or_else(|| misfit("which no image has".to_owned()))?);
    }
    let image = complete(found)?;
    let squeezed = |shape: &[u64]| {
        shape
            .iter()
            .copied()
            .filter(|&len| len != 1)
            .collect::<Vec<_>>()
    };
    let is_flat = shape.len() == 1 && u128::from(shape[0]) == image.elements();
    if !is_flat && squeezed(&shape) != squeezed(&image.shape()) {
        return Err(misfit(format!("but {image} has {:?}", image.shape())));
    }
    Ok((image, bytes))
}
