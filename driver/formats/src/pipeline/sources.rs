//! The `[[source]]` tables.

use std::path::{Path, PathBuf};

use toml::de::DeValue;

use super::document::{Checked, Node, Table};
use super::paths::{expand, folder};
use super::{Errors, tables};
use crate::code::Code;
use crate::element::Number;
use crate::source::{Language, Source};

const KEYS: &[&str] = &[
    "path", "concat", "link", "name", "language", "define", "include", "flags",
];

pub(super) fn read(top: &Table, root: &Path, errors: &mut Errors) -> Vec<Source> {
    let before = errors.0.len();
    let nodes = tables(top, "source", errors);
    if nodes.is_empty() && errors.0.len() == before {
        errors.0.push(
            top.lacks("`[[source]]`")
                .help("add one, with a line such as `path = \"kernel.cl\"` below it"),
        );
    }
    let sources = nodes
        .iter()
        .filter_map(|node| errors.keep(read_table(node, root)))
        .flatten()
        .collect();
    Source::distinct(sources)
}

fn read_table(node: &Node, root: &Path) -> Checked<Vec<Source>> {
    let table = node.called("`[[source]]`").table(KEYS)?;
    let (key, paths) = table.one_of(&["path", "concat", "link"])?.ok_or_else(|| {
        table
            .lacks("`path`, `concat` or `link`")
            .help("add one, as in `path = \"kernel.cl\"`")
    })?;
    let language = table.optional("language", |node| node.choice("language", &Language::NAMES))?;
    let name = table.optional("name", Node::string)?;

    let mut flags = table.optional("define", defines)?.unwrap_or_default();
    flags.extend(table.each("include", |node| Ok(format!("-I{}", folder(node, root)?)))?);
    flags.extend(table.each("flags", |node| node.string().map(str::to_owned))?);

    let files = table.each(key, |node| expand(node, root))?.concat();
    if files.is_empty() {
        return Err(paths.must_be("one file or more"));
    }
    let programs: Vec<_> = files
        .chunks(if key == "path" { 1 } else { files.len() })
        .collect();
    if let Some(name) = name.filter(|_| programs.len() > 1) {
        let message = format!("the name `{name}` is given to {} sources", programs.len());
        return Err(paths
            .error(Code::BadValue, message)
            .help("give each file a `[[source]]` of its own"));
    }
    let source = |files: &[PathBuf]| {
        let last = files[files.len() - 1].to_string_lossy();
        let language =
            language.or_else(|| files.iter().rev().find_map(|file| Language::of_path(file)));
        let language = language.ok_or_else(|| {
            paths
                .error(
                    Code::UnknownLanguage,
                    format!("the extension of `{last}` does not tell its language"),
                )
                .help("add `language = \"opencl\"`, or \"cuda\", \"llvm\" or \"ptx\"")
        })?;
        if key == "link" {
            let mut linked = Source::linking(files.to_vec(), language, flags.clone());
            linked.name = name.map_or(linked.name, str::to_owned);
            return Ok(linked);
        }
        Ok(Source {
            name: name.unwrap_or(&last).to_owned(),
            files: files.to_vec(),
            language,
            flags: flags.clone(),
        })
    };
    programs.into_iter().map(source).collect()
}

fn defines(node: &Node) -> Checked<Vec<String>> {
    let entries = node
        .entries()
        .map_err(|error| error.help("write it as `define = { TILE = 16 }`"))?;
    let flag = |(name, node): (&str, Node)| {
        let identifier = name
            .split_once('(')
            .map_or(name, |(identifier, _)| identifier);
        if !identifier.starts_with(|c: char| c.is_alphabetic() || c == '_')
            || !identifier.chars().all(|c| c.is_alphanumeric() || c == '_')
            || name.contains(|c: char| c == '=' || c.is_control())
        {
            let message = format!("`{name}` in `define` is not a macro's name");
            return Err(Code::BadValue.error(message).at(node.key_location()));
        }
        let value = match node.value() {
            DeValue::String(text) if text.is_empty() => String::new(),
            // The preprocessor would drop all after the first line.
            DeValue::String(_) => node.string()?.replace(['\r', '\n'], " "),
            DeValue::Boolean(value) => u8::from(*value).to_string(),
            // In C, `0xffffffff` and its decimal differ in type.
            DeValue::Integer(int) if int.radix() == 16 => int.to_string(),
            DeValue::Float(float) => float.as_str().to_owned(),
            _ => match node.number() {
                Ok(Number::Int(value)) => value.to_string(),
                _ => return Err(node.must_be("a number, a string, `true` or `false`")),
            },
        };
        Ok(format!("-D{name}={value}"))
    };
    entries.into_iter().map(flag).collect()
}
