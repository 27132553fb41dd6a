//! The `[buffer.NAME]` and `[variable.NAME]` tables, and the names that they share with images.

use std::collections::{BTreeMap, HashMap};

use super::Errors;
use super::data::{self, DataReader};
use super::document::{Checked, Node, Table};
use super::generate::Blank;
use super::images::read_image;
use super::scalar::Scalar;
use crate::code::Code;
use crate::diagnostic::Location;
use crate::fp8::Fp8;
use crate::plan::{Buffer, VariableTable};
use crate::text::{count, suggest};

pub(super) const CONTENTS: &[&str] = &["data", "file", "fill", "ramp", "random"];

/// A buffer with an error keeps its name, so that launches which use it get no error of their own.
pub(super) struct Buffers<'a> {
    names: Vec<&'a str>,
    indices: HashMap<&'a str, usize>,
    buffers: Vec<Option<Buffer>>,
    has_images: bool,
    pub(super) narrow_floats: BTreeMap<usize, Fp8>,
}

impl<'a> Buffers<'a> {
    /// `None` if not even the names can be read.
    pub(super) fn read(
        top: &Table<'a>,
        data: &mut DataReader,
        errors: &mut Errors,
    ) -> Option<Self> {
        let mut tables = |key| {
            let tables = errors.keep(top.optional(key, |node| named_tables(node, key)));
            tables.map(Option::unwrap_or_default)
        };
        let buffers = tables("buffer")?;
        let images = tables("image")?;
        let variables = tables("variable")?;
        let mut all = Self {
            names: Vec::new(),
            indices: HashMap::new(),
            buffers: Vec::new(),
            has_images: !images.is_empty(),
            narrow_floats: BTreeMap::new(),
        };
        for (name, node) in &buffers {
            let buffer = read_buffer("buffer", name, node, data);
            all.add(name, node, errors.keep(buffer), data);
        }
        for (name, node) in &images {
            let image = all
                .check_new(name, node, "a buffer and an image", "rename one of the two")
                .and_then(|()| read_image(name, node, data));
            all.add(name, node, errors.keep(image), data);
        }
        for (name, node) in &variables {
            let both = "a variable and a buffer or an image";
            let variable = all
                .check_new(name, node, both, "rename the latter")
                .and_then(|()| read_variable(name, node, data));
            all.add(name, node, errors.keep(variable), data);
        }
        Some(all)
    }

    fn check_new(&self, name: &str, node: &Node, both: &str, help: &str) -> Checked<()> {
        if !self.indices.contains_key(name) {
            return Ok(());
        }
        let error = Code::DuplicateKey.error(format!("`{name}` is both {both}"));
        Err(error.at(node.key_location()).help(help))
    }

    fn add(&mut self, name: &'a str, node: &Node, buffer: Option<Buffer>, data: &mut DataReader) {
        let index = self.buffers.len();
        let written = |key| node.value().get(key)?.get_ref().as_str();
        if let Some(file) = written("file") {
            data.mark_first_contents(index, file);
        }
        if let Some(&fp8) = Fp8::ALL
            .iter()
            .find(|fp8| written("type") == Some(fp8.name()))
        {
            self.narrow_floats.insert(index, fp8);
        }
        self.names.push(name);
        self.indices.insert(name, index);
        self.buffers.push(buffer);
    }

    /// The index of a buffer that `user` names at `location`.
    pub(super) fn index(&self, name: &str, user: &Node, location: Location) -> Checked<usize> {
        if let Some(&index) = self.indices.get(name) {
            return Ok(index);
        }
        let (one, all) = if self.has_images {
            ("a buffer or an image", "buffers and images")
        } else {
            ("a buffer", "buffers")
        };
        let message = format!("{} names `{name}`, which is not {one}", user.label);
        let error = Code::UnknownBuffer.error(message).at(location);
        Err(user.with_costly_help(error, || suggest(name, all, &self.names)))
    }

    pub(super) fn get(&self, index: usize) -> Option<&Buffer> {
        self.buffers[index].as_ref()
    }

    /// The `type` of `buffer`, which has that index.
    pub(super) fn scalar(&self, index: usize, buffer: &Buffer) -> Scalar {
        match self.narrow_floats.get(&index) {
            Some(&fp8) => Scalar::Narrow(fp8),
            None => Scalar::Plain(buffer.element),
        }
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
        .map_err(|error| node.error(Code::MissingFile, error.to_string()))?;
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
    let declared = || Scalar::read(table.required("type", "\"f32\"")?);
    let (element, bytes, origin) = match table.one_of(CONTENTS)? {
        Some(("data", list)) => {
            let element = declared()?;
            (element.stored(), data::listed(list, element)?.into(), list)
        }
        Some(("file", path)) => {
            let wanted = table.optional("type", Scalar::read)?;
            let (element, bytes) = data.file(path, wanted.map(Scalar::stored))?;
            (element, bytes, path)
        }
        rule => {
            let element = declared()?;
            let len_node = table.required("len", "1024")?;
            let len = length(len_node)?;
            data.reserve(len_node, len as u128 * element.size() as u128)?;
            (
                element.stored(),
                Blank { element, len }.by_rule(rule)?,
                len_node,
            )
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
                Code::WrongLength,
                format!("{}, but its `len` is {len}", holds()),
            )
            .help("correct one of them, or leave `len` out")),
        _ if found == 0 => Err(origin.error(Code::WrongLength, holds()).help(NOT_EMPTY)),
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
