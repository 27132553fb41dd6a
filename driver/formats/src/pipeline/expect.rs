//! What becomes of a launch's results: `expect` and `save`.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::buffers::Buffers;
use super::data::{self, DataReader};
use super::document::{Checked, Node, Table};
use super::image_file;
use crate::bytes::Bytes;
use crate::diagnostic::Diagnostic;
use crate::image::picture;
use crate::plan::{Buffer, Expectation, Plan, Save, Tolerance, Wanted};
use crate::text::count;

/// The entries of a launch's `expect` or `save`, each with the index of its buffer.
fn by_buffer<'a>(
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
            .index(name, &table.label, node.key_location())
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
                whole_buffer(&node, buffer, data::listed(&node, buffer.element)?.into())?,
                Tolerance::Exact,
            )
        } else if node.value().is_table() {
            let table = node.table(&["data", "file", "buffer", "image", "ulp", "rtol", "atol"])?;
            (wanted(&table, buffer, buffers, data)?, tolerance(&table)?)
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
    buffer: &Buffer,
    buffers: &Buffers,
    data: &mut DataReader,
) -> Checked<Wanted> {
    match table.one_of(&["data", "file", "buffer", "image"])? {
        None => Err(table.lacks("`data`, `file` or `buffer`").help(FORMS)),
        Some(("data", list)) => {
            whole_buffer(list, buffer, data::listed(list, buffer.element)?.into())
        }
        Some(("file", path)) => match &buffer.image {
            Some(image) => image_file::read_expected(path, image, data)
                .map(|pixels| Wanted::Bytes(pixels.into())),
            None => whole_buffer(path, buffer, data.expected_file(path, buffer.element)?),
        },
        Some((_, node)) => {
            let index = buffers.index(node.string()?, &table.node.label, node.location())?;
            let describe = |it: &Buffer| match &it.image {
                Some(image) => format!("`{}`, {image}", it.name),
                None => {
                    format!(
                        "`{}`, {} of `{}`",
                        it.name,
                        count(it.elements(), "element"),
                        it.element
                    )
                }
            };
            match buffers.get(index) {
                Some(other) if other.name == buffer.name => {
                    let message = format!(
                        "{} compares `{}` with itself",
                        table.node.label, buffer.name
                    );
                    Err(node.error("bad-value", message).help("name another buffer"))
                }
                Some(other) if !are_alike(other, buffer) => {
                    let message = format!(
                        "{} compares {}, with {}",
                        table.node.label,
                        describe(buffer),
                        describe(other)
                    );
                    Err(node
                        .error("wrong-length", message)
                        .help("give both the same type and length"))
                }
                _ => Ok(Wanted::Buffer(index)),
            }
        }
    }
}

/// An image may be compared with a plain buffer of as many elements.
fn are_alike(one: &Buffer, other: &Buffer) -> bool {
    (one.element, one.bytes.size()) == (other.element, other.bytes.size())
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
        .error("wrong-length", message)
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

pub(super) fn saves(launch: &Table, buffers: &Buffers) -> Checked<Vec<Save>> {
    let mut saves: Vec<Save> = Vec::new();
    for (buffer, node) in by_buffer(launch, "save", "\"y.npy\"", buffers)? {
        let written = node.string()?;
        let path = PathBuf::from(written);
        if path.file_name().is_none() || written.ends_with('/') {
            return Err(node.must_be("the path of a file"));
        }
        if let Some(saved) = buffers.get(buffer).filter(|_| picture::is_png(&path))
            && let Some(obstacle) = saved.image.as_ref().map_or(
                Some("only an image has a width and a height"),
                picture::obstacle,
            )
        {
            let message = format!(
                "{} can't be saved as `{written}`: {obstacle}",
                saved.label()
            );
            return Err(node
                .error("bad-value", message)
                .help("save it as a .npy file"));
        }
        if saves.iter().any(|save| save.path == path) {
            let message = format!("{} saves two buffers to `{written}`", launch.node.label);
            return Err(node
                .error("bad-value", message)
                .help("give each its own file"));
        }
        saves.push(Save {
            buffer,
            path,
            location: node.location(),
        });
    }
    Ok(saves)
}

/// Refuses a `save` over one of the `precious` files. Over an expected file, it would turn a wrong result
/// into the right one for the next run.
pub(super) fn guard_saves(
    plan: &Plan,
    root: &Path,
    precious: impl Iterator<Item = PathBuf>,
) -> Checked<()> {
    let precious: HashSet<_> = precious
        .filter_map(|path| path.canonicalize().ok())
        .collect();
    let mut saves = plan.launches.iter().flat_map(|launch| &launch.saves);
    match saves.find(|save| {
        root.join(&save.path)
            .canonicalize()
            .is_ok_and(|path| precious.contains(&path))
    }) {
        None => Ok(()),
        Some(save) => {
            let message = format!(
                "`save` would overwrite `{}`, which this pipeline depends on",
                save.path.display()
            );
            Err(Diagnostic::error("bad-value", message)
                .at(save.location.clone())
                .help("save to another file"))
        }
    }
}
