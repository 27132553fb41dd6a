//! The `[image.NAME]` tables, and samplers among a launch's arguments.

use super::buffers::CONTENTS;
use super::data::{self, DataReader};
use super::document::{Checked, Node, Table};
use super::generate::Blank;
use super::image_file::{self, Declared};
use super::scalar::Scalar;
use crate::bytes::Bytes;
use crate::code::Code;
use crate::image::{Addressing, ChannelOrder, ChannelType, Filter, Image, Sampler};
use crate::plan::Buffer;
use crate::text::count;

/// Along one axis. A float coordinate can name each pixel up to here.
pub(super) const SIZE_LIMIT: u32 = 1 << 24;

pub(super) const SAMPLER_KEYS: &[&str] = &["addressing", "filter", "normalized"];

pub(super) fn read_image(name: &str, node: &Node, data: &mut DataReader) -> Checked<Buffer> {
    let keys = [&["size", "layers", "order", "type"], CONTENTS].concat();
    let table = node.called(format!("image `{name}`")).table(&keys)?;
    let declared = declared(&table)?;
    let (image, bytes) = match table.one_of(CONTENTS)? {
        Some(("file", path)) => {
            let (image, pixels) =
                image_file::read(path, &declared, data, |found| complete(&table, found))?;
            (image, pixels.into())
        }
        rule => {
            let image = complete(&table, declared)?;
            let bytes = contents(&table, rule, &image, data)?;
            (image, bytes)
        }
    };
    Ok(Buffer {
        name: name.to_owned(),
        element: image.channel.element(),
        bytes,
        image: Some(image),
        variable: None,
    })
}

fn declared(table: &Table) -> Checked<Declared> {
    let size = |node: &Node| super::launches::sizes(node, 1..=SIZE_LIMIT);
    let orders = ChannelOrder::ALL.map(|order| (order.name(), order));
    let types = ChannelType::ALL.map(|channel| (channel.name(), channel));
    Ok(Declared {
        size: table.optional("size", size)?,
        layers: table.optional("layers", |node| node.whole(1..=SIZE_LIMIT))?,
        order: table.optional("order", |node| node.choice("order", &orders))?,
        channel: table.optional("type", |node| node.choice("type", &types))?,
    })
}

/// The image, if its keys and its file together say all of it, and OpenCL has its like.
fn complete(table: &Table, declared: Declared) -> Checked<Image> {
    let lacks = |key, example| {
        table
            .lacks(&format!("`{key}`"))
            .help(format!("add it, as in `{key} = {example}`"))
    };
    let size = declared.size.ok_or_else(|| lacks("size", "[640, 480]"))?;
    let channel = declared
        .channel
        .ok_or_else(|| lacks("type", "\"unorm8\""))?;
    let order = declared.order.unwrap_or(if channel.is_packed() {
        ChannelOrder::Rgb
    } else {
        ChannelOrder::Rgba
    });
    let refuse = |key, problem: String| {
        table
            .get(key)
            .unwrap_or(&table.node)
            .error(Code::BadValue, format!("{} {problem}", table.node.label))
    };
    if !order.allows(channel) {
        let fitting = ChannelType::ALL
            .into_iter()
            .filter(|&other| order.allows(other));
        let names: Vec<_> = fitting.map(|other| format!("`{}`", other.name())).collect();
        let problem = format!(
            "has order `{}` with type `{}`, which OpenCL lacks",
            order.name(),
            channel.name()
        );
        let help = format!(
            "`{}` goes with {}, and `rgba` with every type that is not packed",
            order.name(),
            names.join(", ")
        );
        return Err(refuse("order", problem).help(help));
    }
    if let (3, Some(layers)) = (size.len(), declared.layers) {
        return Err(refuse(
            "layers",
            format!("has three dimensions and `layers = {layers}`"),
        )
        .help("only 1D and 2D images come as arrays"));
    }
    Ok(Image {
        size,
        layers: declared.layers,
        order,
        channel,
    })
}

fn contents(
    table: &Table,
    rule: Option<(&str, &Node)>,
    image: &Image,
    data: &mut DataReader,
) -> Checked<Bytes> {
    let element = Scalar::Plain(image.channel.element());
    let listed = |list: &Node, wanted: u128, whose: &str| {
        let bytes = data::listed(list, element)?;
        let found = bytes.len() / element.size();
        if found as u128 == wanted {
            return Ok(bytes);
        }
        let has = format!(
            "{}, {}, has {}",
            list.label,
            list.spelling(),
            count(found, "element")
        );
        Err(list.error(
            Code::WrongLength,
            format!("{has}, but {whose}{image} has {wanted}"),
        ))
    };
    if let Some(("data", list)) = rule {
        return listed(list, image.elements(), "").map(Bytes::from);
    }
    data.reserve(
        table.get("size").unwrap_or(&table.node),
        image.elements() * element.size() as u128,
    )?;
    let len = image.elements() as usize;
    match rule {
        Some(("fill", list)) if list.value().is_array() => {
            let pixel = listed(list, image.elements_per_pixel() as u128, "a pixel of ")?;
            Ok(Bytes::repeating(pixel, len * element.size()))
        }
        rule => Blank { element, len }.by_rule(rule),
    }
}

pub(super) fn sampler(table: &Table) -> Checked<Sampler> {
    const MODES: &[(&str, Addressing)] = &[
        ("none", Addressing::None),
        ("clamp", Addressing::Clamp),
        ("clamp-to-edge", Addressing::ClampToEdge),
        ("repeat", Addressing::Repeat),
        ("mirrored-repeat", Addressing::MirroredRepeat),
    ];
    const FILTERS: &[(&str, Filter)] = &[("nearest", Filter::Nearest), ("linear", Filter::Linear)];
    let sampler = Sampler {
        normalized: table.flag("normalized")?,
        addressing: table
            .optional("addressing", |node| node.choice("mode", MODES))?
            .unwrap_or(Addressing::Clamp),
        filter: table
            .optional("filter", |node| node.choice("filter", FILTERS))?
            .unwrap_or(Filter::Nearest),
    };
    let wraps = matches!(
        sampler.addressing,
        Addressing::Repeat | Addressing::MirroredRepeat
    );
    match table.get("addressing") {
        Some(mode) if wraps && !sampler.normalized => {
            let message = format!(
                "{} is {}, which needs normalized coordinates",
                mode.label,
                mode.spelling()
            );
            Err(mode
                .error(Code::BadValue, message)
                .help("add `normalized = true`"))
        }
        _ => Ok(sampler),
    }
}
