//! The `[[launch]]` tables: which kernel, in what shape, with what arguments.

use std::fmt::Display;
use std::ops::RangeInclusive;

use toml::de::DeValue;

use super::buffers::Buffers;
use super::data::DataReader;
use super::document::{Checked, Node, Table};
use super::{expect, images, saves, views};
use crate::arch::Limits;
use crate::code::Code;
use crate::element::Number;
use crate::launch::LaunchOptions;
use crate::plan::{Argument, Extensions, Launch, Setting, Shape, Value};
use crate::text::count;
use crate::view::View;

const KEYS: &[&str] = &[
    "name",
    "kernel",
    "source",
    "grid",
    "block",
    "global",
    "local",
    "offset",
    "shared",
    "args",
    "set",
    "expect",
    "save",
    "stack",
    "cooperative",
    "cluster",
];

pub(super) fn read(
    node: &Node,
    index: usize,
    buffers: &Buffers,
    data: &mut DataReader,
    extensions: &mut Extensions,
) -> Checked<Launch> {
    let title = ["name", "kernel"].into_iter().find_map(|key| {
        node.value()
            .get(key)?
            .get_ref()
            .as_str()
            .filter(|title| !title.is_empty())
    });
    let label = title.map_or_else(
        || format!("launch {}", index + 1),
        |title| format!("launch `{title}`"),
    );
    let table = node.called(label).table(KEYS)?;
    let kernel = table.required("kernel", "\"saxpy\"")?;
    let mut views = Vec::new();
    let launch = Launch {
        name: table.get("name").unwrap_or(kernel).string()?.to_owned(),
        kernel: kernel.string()?.to_owned(),
        source: table.optional("source", Node::string)?.map(str::to_owned),
        shape: shape(&table)?,
        shared: table
            .optional("shared", |node| node.whole(0..=u32::MAX))?
            .unwrap_or(0),
        args: table
            .optional("args", |node| {
                arguments(node, &table.node.label, buffers, &mut views)
            })?
            .unwrap_or_default(),
        settings: table
            .optional("set", |node| settings(node, &table.node.label, buffers))?
            .unwrap_or_default(),
        expectations: expect::expectations(&table, buffers, data)?,
        saves: saves::read(&table, buffers, data)?,
        location: kernel.location(),
    };
    let options = options(&table)?;
    if options != LaunchOptions::default() {
        extensions.launches.insert(index, options);
    }
    let views = views
        .into_iter()
        .map(|(place, view)| ((index, place), view));
    extensions.views.extend(views);
    Ok(launch)
}

fn options(table: &Table) -> Checked<LaunchOptions> {
    let cluster = |node: &Node| {
        let written = sizes(node, 1..=u32::MAX)?;
        Ok([0, 1, 2].map(|axis| written.get(axis).copied().unwrap_or(1)))
    };
    let mut options = LaunchOptions::default();
    options.stack = table.optional("stack", |node| node.whole(1..=Limits::STACK_BYTES))?;
    options.cooperative = table.flag("cooperative")?;
    options.cluster = table.optional("cluster", cluster)?;
    Ok(options)
}

fn shape(table: &Table) -> Checked<Shape> {
    const EITHER: &str =
        "give `grid` and `block`, or `global` with an optional `local` and `offset`";
    for cuda in ["grid", "block"] {
        for opencl in ["global", "local", "offset"] {
            table
                .one_of(&[cuda, opencl])
                .map_err(|error| error.help(EITHER))?;
        }
    }
    if table.get("grid").or(table.get("block")).is_some() {
        return Ok(Shape::Grid {
            grid: sizes(table.required("grid", "1")?, 1..=u32::MAX)?,
            block: sizes(table.required("block", "256")?, 1..=u32::MAX)?,
        });
    }
    let global = table
        .get("global")
        .ok_or_else(|| table.lacks("`grid` or `global`").help(EITHER))?;
    let global = sizes(global, 1..=u64::MAX)?;
    for node in ["local", "offset"]
        .into_iter()
        .filter_map(|key| table.get(key))
    {
        if node.one_or_list().len() != global.len() {
            return Err(node.must_be(format_args!(
                "{}, like `global`",
                count(global.len(), "number")
            )));
        }
    }
    Ok(Shape::Range {
        global,
        local: table.optional("local", |node| sizes(node, 1..=u32::MAX))?,
        offset: table.optional("offset", |node| sizes(node, 0..=u64::MAX))?,
    })
}

pub(super) fn sizes<T>(node: &Node, range: RangeInclusive<T>) -> Checked<Vec<T>>
where
    T: TryFrom<i128> + PartialOrd + Display + Clone,
{
    let items = node.one_or_list();
    if !(1..=3).contains(&items.len()) {
        return Err(node.must_be("a number, or a list of up to three"));
    }
    items.iter().map(|item| item.whole(range.clone())).collect()
}

/// `views` gets those that have one, with their indices.
fn arguments(
    list: &Node,
    launch: &str,
    buffers: &Buffers,
    views: &mut Vec<(usize, View)>,
) -> Checked<Vec<Argument>> {
    let mut arguments = Vec::new();
    for (index, node) in list.list()?.enumerate() {
        let node = node.called(format!("argument {} of {launch}", index + 1));
        let value = match view_kind(&node) {
            Some(kind) => {
                let (buffer, view) = views::read(&node, kind, buffers)?;
                views.extend(view.map(|view| (index, view)));
                Value::Buffer(buffer)
            }
            None => value(&node, buffers)?,
        };
        let location = node.location();
        arguments.push(Argument { value, location });
    }
    Ok(arguments)
}

fn view_kind(node: &Node) -> Option<&'static str> {
    let mut kinds = views::KINDS.iter().copied();
    kinds.find(|&kind| node.value().get(kind).is_some())
}

fn settings(table: &Node, launch: &str, buffers: &Buffers) -> Checked<Vec<Setting>> {
    let entries = table
        .entries()
        .map_err(|error| error.help("name the variable, as in `set.scale = 2.5`"))?;
    let setting = |(name, node): (&str, Node)| {
        let value = value(&node.called(format!("`set.{name}` of {launch}")), buffers)?;
        Ok(Setting {
            variable: name.to_owned(),
            value,
            location: node.key_location(),
        })
    };
    entries.into_iter().map(setting).collect()
}

fn value(node: &Node, buffers: &Buffers) -> Checked<Value> {
    match node.value() {
        DeValue::Boolean(value) => Ok(Value::Bool(*value)),
        DeValue::Integer(_) | DeValue::Float(_) => Ok(match node.number()? {
            Number::Int(value) => Value::Int(value),
            float => Value::Float(float.as_float()),
        }),
        DeValue::String(name) => buffers
            .index(name, node, node.location())
            .map(Value::Buffer)
            .map_err(|error| {
                let is_number = name.starts_with(|c: char| c.is_ascii_digit() || c == '-');
                if is_number {
                    error.help("write a number without quotes")
                } else {
                    error
                }
            }),
        DeValue::Array(_) => node
            .list()?
            .map(|item| value(&item, buffers))
            .collect::<Checked<_>>()
            .map(Value::List),
        DeValue::Table(_) if view_kind(node).is_some() => {
            let message = format!(
                "{} holds a view of a buffer, which must be a whole argument",
                node.label
            );
            Err(node.error(Code::Unsupported, message))
        }
        DeValue::Table(_) => {
            table_value(&node.table(&[&["local", "null"], images::SAMPLER_KEYS].concat())?)
        }
        DeValue::Datetime(_) => Err(node.must_be("a number, a list or a buffer's name")),
    }
}

fn table_value(table: &Table) -> Checked<Value> {
    let sampler_key = images::SAMPLER_KEYS
        .iter()
        .copied()
        .find(|key| table.get(key).is_some());
    let keys: Vec<_> = ["local", "null"].into_iter().chain(sampler_key).collect();
    match table.one_of(&keys)? {
        Some(("local", bytes)) => Ok(Value::Local {
            bytes: bytes.whole(0..=u32::MAX)?,
        }),
        Some(("null", null)) if null.value().as_bool() == Some(true) => Ok(Value::Null),
        _ if sampler_key.is_some() => images::sampler(table).map(Value::Sampler),
        _ => Err(table
            .node
            .must_be("`{ local = BYTES }`, `{ null = true }` or a sampler")),
    }
}
