//! Arguments that pass a buffer as a tensor map, a texture or a surface.

use super::buffers::Buffers;
use super::document::{Checked, Node, Table};
use super::launches::sizes;
use crate::code::Code;
use crate::element::ElementType;
use crate::plan::Buffer;
use crate::view::{Addressing, Channel, Layout, Sampling, TensorElement, TensorMap, Texture, View};

/// The keys that name the buffer.
pub(super) const KINDS: &[&str] = &["tensor_map", "texture", "surface"];
const TENSOR_MAP: &[&str] = &[
    "tensor_map",
    "shape",
    "strides",
    "box",
    "steps",
    "swizzle",
    "fill_nan",
];
const TEXELS: &[&str] = &["size", "channels", "layout"];
const SAMPLING: &[&str] = &["addressing", "filter", "normalized", "read_normalized"];

/// The index of the buffer, and how it is passed. There is no view of a buffer that has an error of its own.
pub(super) fn read(node: &Node, kind: &str, buffers: &Buffers) -> Checked<(usize, Option<View>)> {
    let table = node.table(&match kind {
        "tensor_map" => TENSOR_MAP.to_vec(),
        "texture" => [&[kind], TEXELS, SAMPLING].concat(),
        _ => [&[kind], TEXELS].concat(),
    })?;
    let name = table.required(kind, "\"x\"")?;
    let index = buffers.index(name.string()?, name, name.location())?;
    let Some(buffer) = buffers.get(index) else {
        return Ok((index, None));
    };
    if buffer.image.is_some() || buffer.variable.is_some() {
        return Err(name.must_be("the name of a `[buffer]`"));
    }
    let view = match kind {
        "tensor_map" => View::TensorMap(tensor_map(&table, buffer)?),
        "texture" => View::Texture(texels(&table, buffer)?, sampling(&table)?),
        _ => View::Surface(texels(&table, buffer)?),
    };
    view.check(buffer.bytes.size() as u64)
        .map_err(|rule| node.error(Code::BadValue, format!("{} is wrong: {rule}", node.label)))?;
    Ok((index, Some(view)))
}

fn tensor_map(table: &Table, buffer: &Buffer) -> Checked<TensorMap> {
    let element = match buffer.element {
        ElementType::I8 | ElementType::U8 => TensorElement::U8,
        ElementType::I16 | ElementType::U16 => TensorElement::U16,
        ElementType::I32 => TensorElement::I32,
        ElementType::U32 => TensorElement::U32,
        ElementType::I64 => TensorElement::I64,
        ElementType::U64 => TensorElement::U64,
        ElementType::F16 => TensorElement::F16,
        ElementType::Bf16 => TensorElement::Bf16,
        ElementType::F32 => TensorElement::F32,
        ElementType::F64 => TensorElement::F64,
    };
    table.required("shape", "[256, 128]")?;
    table.required("box", "[64, 8]")?;
    let long = |node: &Node| node.whole(0..=u64::MAX);
    let short = |node: &Node| node.whole(0..=u32::MAX);
    let mut map = TensorMap::new(
        element,
        table.each("shape", long)?,
        table.each("box", short)?,
    );
    if table.get("strides").is_some() {
        map.strides = table.each("strides", long)?;
    }
    if table.get("steps").is_some() {
        map.steps = table.each("steps", short)?;
    }
    map.swizzle_bytes = table.optional("swizzle", short)?.unwrap_or(0);
    map.fills_with_nan = table.flag("fill_nan")?;
    Ok(map)
}

fn texels(table: &Table, buffer: &Buffer) -> Checked<Texture> {
    const LAYOUTS: &[(&str, Layout)] = &[
        ("array", Layout::Array),
        ("layered", Layout::Layered),
        ("linear", Layout::Linear),
    ];
    let channel = match buffer.element {
        ElementType::I8 => Channel::I8,
        ElementType::I16 => Channel::I16,
        ElementType::I32 => Channel::I32,
        ElementType::U8 => Channel::U8,
        ElementType::U16 => Channel::U16,
        ElementType::U32 => Channel::U32,
        ElementType::F16 => Channel::F16,
        ElementType::F32 => Channel::F32,
        other => {
            let message = format!("{} holds `{other}`, which no texel has", buffer.label());
            return Err(table.node.error(Code::BadValue, message));
        }
    };
    let channels = table.optional("channels", |node| node.whole(1..=4))?;
    let size = sizes(table.required("size", "[640, 480]")?, 1..=u32::MAX)?;
    let mut texture = Texture::new(channel, channels.unwrap_or(1), size);
    let layout = table.optional("layout", |node| node.choice("layout", LAYOUTS))?;
    texture.layout = layout.unwrap_or_default();
    Ok(texture)
}

fn sampling(table: &Table) -> Checked<Sampling> {
    const MODES: &[(&str, Addressing)] = &[
        ("clamp", Addressing::Clamp),
        ("border", Addressing::Border),
        ("wrap", Addressing::Wrap),
        ("mirror", Addressing::Mirror),
    ];
    const FILTERS: &[(&str, bool)] = &[("point", false), ("linear", true)];
    let mut sampling = Sampling::default();
    let modes = table.each("addressing", |node| node.choice("mode", MODES))?;
    if let Some(list) = table.get("addressing") {
        sampling.addressing = match modes[..] {
            [all] => [all; 3],
            [x, y] => [x, y, y],
            [x, y, z] => [x, y, z],
            _ => return Err(list.must_be("a mode, or a list of up to three")),
        };
    }
    let interpolates = table.optional("filter", |node| node.choice("filter", FILTERS))?;
    sampling.interpolates = interpolates.unwrap_or(false);
    sampling.normalized_coordinates = table.flag("normalized")?;
    sampling.normalized_values = table.flag("read_normalized")?;
    Ok(sampling)
}
