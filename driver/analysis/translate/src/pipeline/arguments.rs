//! From the bytes that a CUDA kernel is given to the arguments of its translation.

use kpipe_formats::element::{ElementType, Number};
use kpipe_formats::plan::Value;
use kpipe_formats::signature::{Kind, Layout};

use super::document::list;
use crate::interface::{Shape, number};

/// Calls `visit` with the offset of each part of a value that is no list.
fn leaves<'v>(
    layout: &Layout,
    value: &'v Value,
    offset: u64,
    visit: &mut dyn FnMut(u64, &Layout, &'v Value),
) {
    match (&layout.kind, value) {
        (Kind::Array { element, .. }, Value::List(values)) => {
            for (index, value) in (0..).zip(values) {
                leaves(
                    element,
                    value,
                    offset + index * u64::from(element.size),
                    visit,
                );
            }
        }
        (Kind::Struct { fields }, Value::List(values)) => {
            for (field, value) in fields.iter().zip(values) {
                leaves(
                    &field.layout,
                    value,
                    offset + u64::from(field.bit_offset / 8),
                    visit,
                );
            }
        }
        _ => visit(offset, layout, value),
    }
}

/// The buffer that an argument has at `offset`, if any.
pub fn buffer_at(layout: &Layout, value: &Value, offset: u64) -> Option<usize> {
    let mut found = None;
    leaves(layout, value, 0, &mut |start, _, leaf| match leaf {
        Value::Buffer(index) if start == offset => found = Some(*index),
        _ => {}
    });
    found
}

pub fn buffers_in(value: &Value) -> Vec<usize> {
    match value {
        Value::Buffer(index) => vec![*index],
        Value::List(values) => values.iter().flat_map(buffers_in).collect(),
        _ => Vec::new(),
    }
}

/// The bytes of a value that has been checked against its layout.
pub fn pack(layout: &Layout, value: &Value) -> Vec<u8> {
    let mut bytes = vec![0; layout.size as usize];
    leaves(layout, value, 0, &mut |start, leaf, value| {
        let bits = match (&leaf.kind, value) {
            (Kind::Float { format }, Value::Float(value)) => format.encode(*value),
            (Kind::Float { format }, Value::Int(value)) => format.encode(*value as f64),
            (_, Value::Int(value)) => Some(*value as u64),
            (_, Value::Bool(flag)) => Some(u64::from(*flag)),
            _ => None,
        };
        let place = bytes
            .iter_mut()
            .skip(start as usize)
            .take(leaf.size as usize);
        place
            .zip(bits.unwrap_or(0).to_le_bytes())
            .for_each(|(byte, new)| *byte = new);
    });
    bytes
}

/// One element, which `bytes` starts with.
pub fn element(ty: ElementType, bytes: &[u8]) -> String {
    match number(ty, bytes) {
        // TOML's integers are signed, and a pipeline file takes either sign's bits.
        Number::Int(value) => (value as i64).to_string(),
        other => match other.as_float() {
            value if value.is_nan() => "nan".to_owned(),
            value if ty == ElementType::F32 => format!("{:?}", value as f32),
            value => format!("{value:?}"),
        },
    }
}

/// A value without pointers.
pub fn numbers(shape: &Shape, bytes: &[u8]) -> String {
    let from = |offset: u64| bytes.get(offset as usize..).unwrap_or_default();
    match shape {
        Shape::Number(ty) => element(*ty, bytes),
        Shape::List(parts) => list(
            parts
                .iter()
                .map(|(offset, part)| numbers(part, from(*offset))),
        ),
        Shape::Pointer => "{ null = true }".to_owned(),
    }
}
