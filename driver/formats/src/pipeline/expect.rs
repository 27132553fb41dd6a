//! What a launch's results must be: `expect`.

use super::buffers::Buffers;
use super::data::{self, DataReader};
use super::document::{Checked, Node, Table};
use super::image_file;
use super::scalar::Scalar;
use crate::bytes::Bytes;
use crate::code::Code;
use crate::plan::{Buffer, Expectation, Tolerance, Wanted};
use crate::text::count;

/// The entries of a launch's `expect` or `save`, each with the index of its buffer.
pub(super) fn by_buffer<'a>(
    launch: &Table<'a>,
    key: &str,
    example: &str,
    buffers: &Buffers,
) -> Checked<Vec<(usize, Node<'a>)>> {
    let Some(table) = launch.get(key) else {
        return Ok(Vec::new());
    };
    let entries = table
        .entries()
        .map_err(|error| error.help(format!("name the buffer, as in `{key}.y = {example}`")))?;
    let entry = |(name, node): (&str, Node<'a>)| {
        let index = buffers
            .index(name, table, node.key_location())
            .map_err(|error| {
                error.note(format!(
                    "to read a `__device__` variable, give its type in a `[variable.{name}]` table"
                ))
            })?;
        Ok((
            index,
            node.called(format!("`{key}.{name}` of {}", launch.node.label)),
        ))
    };
    entries.into_iter().map(entry).collect()
}

pub(super) fn expectations(
    launch: &Table,
    buffers: &Buffers,
    data: &mut DataReader,
) -> Checked<Vec<Expectation>> {
    let mut expectations = Vec::new();
    for (index, node) in by_buffer(launch, "expect", "[2, 4, 6, 8]", buffers)? {
        let Some(buffer) = buffers.get(index) else {
            continue;
        };
        let (wanted, tolerance) = if node.value().is_array() {
            (
                whole_buffer(
                    &node,
                    buffer,
                    data::listed(&node, buffers.scalar(index, buffer))?.into(),
                )?,
                Tolerance::Exact,
            )
        } else if node.value().is_table() {
            let table = node.table(&["data", "file", "buffer", "image", "ulp", "rtol", "atol"])?;
            (
                wanted(&table, index, buffer, buffers, data)?,
                tolerance(&table)?,
            )
        } else {
            return Err(node.must_be("a list or a table").help(FORMS));
        };
        expectations.push(Expectation {
            buffer: index,
            wanted,
            tolerance,
            location: node.key_location(),
        });
    }
    Ok(expectations)
}

const FORMS: &str = "list the values, or write `{ file = \"y.npy\" }` or `{ buffer = \"other\" }`";

fn wanted(
    table: &Table,
    index: usize,
    buffer: &Buffer,
    buffers: &Buffers,
    data: &mut DataReader,
) -> Checked<Wanted> {
    let scalar = buffers.scalar(index, buffer);
    match table.one_of(&["data", "file", "buffer", "image"])? {
        None => Err(table.lacks("`data`, `file` or `buffer`").help(FORMS)),
        Some(("data", list)) => whole_buffer(list, buffer, data::listed(list, scalar)?.into()),
        Some(("file", path)) => match &buffer.image {
            Some(image) => image_file::read_expected(path, image, data)
                .map(|pixels| Wanted::Bytes(pixels.into())),
            None => whole_buffer(path, buffer, data.expected_file(path, buffer.element)?),
        },
        Some((_, node)) => {
            let index = buffers.index(node.string()?, &table.node, node.location())?;
            if let Some(other) = buffers.get(index) {
                let sides = [(buffer, scalar), (other, buffers.scalar(index, other))];
                check_comparable(&table.node.label, node, sides)?;
            }
            Ok(Wanted::Buffer(index))
        }
    }
}

fn check_comparable(label: &str, node: &Node, sides: [(&Buffer, Scalar); 2]) -> Checked<()> {
    let [(one, one_type), (other, other_type)] = sides;
    if one.name == other.name {
        let message = format!("{label} compares `{}` with itself", one.name);
        return Err(node
            .error(Code::BadValue, message)
            .help("name another buffer"));
    }
    if one_type == other_type && are_alike(one, other) {
        return Ok(());
    }
    let [one, other] = sides.map(|(side, scalar)| match &side.image {
        Some(image) => format!("`{}`, {image}", side.name),
        None => format!(
            "`{}`, {} of `{scalar}`",
            side.name,
            count(side.elements(), "element")
        ),
    });
    let error = node.error(
        Code::WrongLength,
        format!("{label} compares {one}, with {other}"),
    );
    Err(error.help("give both the same type and length"))
}

/// An image may be compared with a plain buffer of as many elements.
fn are_alike(one: &Buffer, other: &Buffer) -> bool {
    one.bytes.size() == other.bytes.size()
        && one
            .image
            .as_ref()
            .zip(other.image.as_ref())
            .is_none_or(|(one, other)| one == other)
}

fn whole_buffer(node: &Node, buffer: &Buffer, bytes: Bytes) -> Checked<Wanted> {
    if bytes.size() == buffer.bytes.size() {
        return Ok(Wanted::Bytes(bytes));
    }
    let message = format!(
        "{}, {}, has {}, but {} has {}",
        node.label,
        node.spelling(),
        count(bytes.size() / buffer.element.size(), "element"),
        buffer.label(),
        buffer.elements()
    );
    Err(node
        .error(Code::WrongLength, message)
        .note("`expect` compares the whole buffer"))
}

fn tolerance(table: &Table) -> Checked<Tolerance> {
    table.one_of(&["ulp", "rtol"])?;
    table.one_of(&["ulp", "atol"])?;
    let bound = |node: &Node| {
        let value = node.number()?.as_float();
        if value.is_finite() && value >= 0.0 {
            Ok(value)
        } else {
            Err(node.must_be("finite and not negative"))
        }
    };
    let ulp = table.optional("ulp", |node| node.whole(0..=u64::MAX))?;
    Ok(
        match (
            ulp,
            table.optional("rtol", bound)?,
            table.optional("atol", bound)?,
        ) {
            (Some(ulp), ..) => Tolerance::Ulp(ulp),
            (None, None, None) => Tolerance::Exact,
            (None, rtol, atol) => Tolerance::Close {
                rtol: rtol.unwrap_or(0.0),
                atol: atol.unwrap_or(0.0),
            },
        },
    )
}
