//! The `[buffer.NAME]` and `[variable.NAME]` tables, and the names that they share with images.

use std::collections::HashMap;

use super::Errors;
use super::data::{self, DataReader};
use super::document::{Checked, Node, Table};
use super::generate::Blank;
use super::images::read_image;
use crate::diagnostic::{Diagnostic, Location};
use crate::plan::{Buffer, ElementType, VariableTable};
use crate::text::{count, suggest};

pub(super) const CONTENTS: &[&str] = &["data", "file", "fill", "ramp", "random"];

/// A buffer with an error keeps its name, so that launches which use it get no error of their own.
pub(super) struct Buffers<'a> {
    names: Vec<&'a str>,
    indices: HashMap<&'a str, usize>,
    buffers: Vec<Option<Buffer>>,
    has_images: bool,
}

impl<'a> Buffers<'a> {
    /// `None` if not even the names can be read.
    pub(super) fn read(
        top: &Table<'a>,
        data: &mut DataReader,
        errors: &mut Errors,
    ) -> Option<Self> {
        let mut tables = |key| {
            errors
                .keep(top.optional(key, |node| named_tables(node, key)))
                .map(Option::unwrap_or_default)
        };
        let (buffers, images, variables) =
            (tables("buffer")?, tables("image")?, tables("variable")?);
        let names: Vec<_> = buffers
            .iter()
            .chain(&images)
            .chain(&variables)
            .map(|(name, _)| *name)
            .collect();
        let mut read: Vec<_> = buffers
            .iter()
            .map(|(name, node)| errors.keep(read_buffer("buffer", name, node, data)))
            .collect();
        for (name, node) in &images {
            read.push(errors.keep(if names[..buffers.len()].contains(name) {
                let message = format!("`{name}` is both a buffer and an image");
                Err(Diagnostic::error("duplicate-key", message)
                    .at(node.key_location())
                    .help("rename one of the two"))
            } else {
                read_image(name, node, data)
            }));
        }
        for (name, node) in &variables {
            read.push(
                errors.keep(if names[..buffers.len() + images.len()].contains(name) {
                    let message = format!("`{name}` is both a variable and a buffer or an image");
                    Err(Diagnostic::error("duplicate-key", message)
                        .at(node.key_location())
                        .help("rename the latter"))
                } else {
                    read_variable(name, node, data)
                }),
            );
        }
        Some(Self {
            indices: names.iter().copied().zip(0..).collect(),
            buffers: read,
            names,
            has_images: !images.is_empty(),
        })
    }

    /// The index of a buffer that `user` names at `location`.
    pub(super) fn index(&self, name: &str, user: &str, location: Location) -> Checked<usize> {
        self.indices.get(name).copied().ok_or_else(|| {
            let (one, all) = if self.has_images {
                ("a buffer or an image", "buffers and images")
            } else {
                ("a buffer", "buffers")
            };
            Diagnostic::error(
                "unknown-buffer",
                format!("{user} names `{name}`, which is not {one}"),
            )
            .at(location)
            .help(suggest(name, all, &self.names))
        })
    }

    pub(super) fn get(&self, index: usize) -> Option<&Buffer> {
        self.buffers[index].as_ref()
    }

    pub(super) fn into_vec(self) -> Vec<Buffer> {
        self.buffers.into_iter().flatten().collect()
    }
}

fn named_tables<'a>(node: &Node<'a>, key: &str) -> Checked<Vec<(&'a str, Node<'a>)>> {
    let help = &format!("give each {key} a table named after it, such as `[{key}.x]`");
    let entries = node
        .called(format!("`{key}`"))
        .entries()
        .map_err(|error| error.help(help))?;
    match entries.iter().find(|(_, node)| !node.value().is_table()) {
        Some((name, node)) => Err(node
            .called(format!("{key} `{name}`"))
            .must_be("a table")
            .help(help)),
        None => Ok(entries),
    }
}

fn read_variable(name: &str, node: &Node, data: &mut DataReader) -> Checked<Buffer> {
    let has_contents = CONTENTS.iter().any(|&key| node.value().get(key).is_some());
    let variable = Some(VariableTable {
        has_contents,
        location: node.key_location(),
    });
    let buffer = read_buffer("variable", name, node, data)?;
    // A module that is loaded late is given these bytes, and by then a `save` may have replaced their file.
    let bytes = buffer
        .bytes
        .to_vec()
        .map_err(|error| node.error("missing-file", error.to_string()))?;
    Ok(Buffer {
        variable,
        bytes: bytes.into(),
        ..buffer
    })
}

fn read_buffer(noun: &str, name: &str, node: &Node, data: &mut DataReader) -> Checked<Buffer> {
    let table = node
        .called(format!("{noun} `{name}`"))
        .table(&[&["type", "len"], CONTENTS].concat())?;
    let declared = || element_type(table.required("type", "\"f32\"")?);
    let (element, bytes, origin) = match table.one_of(CONTENTS)? {
        Some(("data", list)) => (declared()?, data::listed(list, declared()?)?.into(), list),
        Some(("file", path)) => {
            let (element, bytes) = data.file(path, table.optional("type", element_type)?)?;
            (element, bytes, path)
        }
        rule => {
            let element = declared()?;
            let len_node = table.required("len", "1024")?;
            let len = length(len_node)?;
            data.reserve(len_node, len as u128 * element.size() as u128)?;
            (element, Blank { element, len }.by_rule(rule)?, len_node)
        }
    };
    let found = bytes.size() / element.size();
    let holds = || {
        format!(
            "{}, {}, has {}",
            origin.label,
            origin.spelling(),
            count(found, "element")
        )
    };
    match table.optional("len", length)? {
        Some(len) if len != found => Err(origin
            .error(
                "wrong-length",
                format!("{}, but its `len` is {len}", holds()),
            )
            .help("correct one of them, or leave `len` out")),
        _ if found == 0 => Err(origin.error("wrong-length", holds()).help(NOT_EMPTY)),
        _ => Ok(Buffer {
            name: name.to_owned(),
            element,
            bytes,
            image: None,
            variable: None,
        }),
    }
}

const NOT_EMPTY: &str =
    "a buffer has at least one element; `{ null = true }` passes a kernel no buffer";

fn length(node: &Node) -> Checked<usize> {
    node.whole(1..=usize::MAX)
        .map_err(|_| node.must_be("a positive whole number"))
}

fn element_type(node: &Node) -> Checked<ElementType> {
    use ElementType::*;
    node.choice(
        "type",
        &ElementType::ALL.map(|element| (element.name(), element)),
    )
    .map_err(|error| {
        let meant = match node
            .value()
            .as_str()
            .unwrap_or_default()
            .trim_end_matches("_t")
        {
            "char" | "int8" => I8,
            "short" | "int16" => I16,
            "int" | "int32" => I32,
            "long" | "int64" => I64,
            "uchar" | "uint8" | "bool" => U8,
            "ushort" | "uint16" => U16,
            "uint" | "uint32" | "unsigned" => U32,
            "ulong" | "uint64" | "size" => U64,
            "half" | "float16" => F16,
            "bfloat16" => Bf16,
            "float" | "float32" => F32,
            "double" | "float64" => F64,
            _ => return error,
        };
        error.help(format!("did you mean `{meant}`?"))
    })
}
