//! The `[[source]]` tables.

use std::fs;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};
use toml::de::DeValue;

use super::document::{Checked, Node, Table};
use super::{Errors, tables};
use crate::built::DEFAULT_FOLDER;
use crate::diagnostic::Diagnostic;
use crate::element::Number;
use crate::regression::{BISECT_FOLDER, REDUCED_FOLDER};
use crate::source::{Language, Source};
use crate::text::nearest;

const KEYS: &[&str] = &[
    "path", "concat", "name", "language", "define", "include", "flags",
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
    let (key, paths) = table.one_of(&["path", "concat"])?.ok_or_else(|| {
        table
            .lacks("`path` or `concat`")
            .help("add one, as in `path = \"kernel.cl\"`")
    })?;
    let language = table.optional("language", |node| node.choice("language", &Language::NAMES))?;
    let name = table.optional("name", Node::string)?;

    let mut flags = table.optional("define", defines)?.unwrap_or_default();
    flags.extend(table.each("include", |node| Ok(format!("-I{}", node.string()?)))?);
    flags.extend(table.each("flags", |node| node.string().map(str::to_owned))?);

    let files = table.each(key, |node| expand(node, root))?.concat();
    if files.is_empty() {
        return Err(paths.must_be("one file or more"));
    }
    let programs: Vec<_> = files
        .chunks(if key == "concat" { files.len() } else { 1 })
        .collect();
    if let Some(name) = name.filter(|_| programs.len() > 1) {
        let message = format!("the name `{name}` is given to {} sources", programs.len());
        return Err(paths
            .error("bad-value", message)
            .help("give each file a `[[source]]` of its own"));
    }
    let source = |files: &[PathBuf]| {
        let last = files[files.len() - 1].to_string_lossy();
        let language =
            language.or_else(|| files.iter().rev().find_map(|file| Language::of_path(file)));
        let language = language.ok_or_else(|| {
            paths
                .error(
                    "unknown-language",
                    format!("the extension of `{last}` does not tell its language"),
                )
                .help("add `language = \"opencl\"`, or \"cuda\", \"llvm\" or \"ptx\"")
        })?;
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
            return Err(Diagnostic::error("bad-value", message).at(node.key_location()));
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

/// The files that a path or glob stands for, in order of name.
fn expand(node: &Node, root: &Path) -> Checked<Vec<PathBuf>> {
    let written = node.string()?;
    if !written.contains(['*', '?', '[']) || root.join(written).is_file() {
        return Ok(vec![existing_file(node, root)?.into()]);
    }
    let pattern = Path::new(&Pattern::escape(&root.to_string_lossy()))
        .join(with_extension_in_any_case(written));
    let options = MatchOptions {
        require_literal_leading_dot: true,
        ..MatchOptions::new()
    };
    let matches = glob::glob_with(&pattern.to_string_lossy(), options).map_err(|error| {
        node.error(
            "bad-value",
            format!("`{written}` is not a valid glob: {}", error.msg),
        )
    })?;
    let mut files = Vec::new();
    for found in matches {
        let found = found.map_err(|error| {
            node.error("missing-file", format!("can't search `{written}`: {error}"))
        })?;
        let file = found.strip_prefix(root).unwrap_or(&found);
        let is_output = [DEFAULT_FOLDER, BISECT_FOLDER, REDUCED_FOLDER]
            .into_iter()
            .any(|folder| file.iter().any(|part| part == folder) && !written.contains(folder));
        if found.is_file() && !is_output {
            files.push(file.to_owned());
        }
    }
    if files.is_empty() {
        let message = format!("the glob `{written}` matches no file");
        return Err(node
            .error("missing-file", message)
            .help("paths are relative to the pipeline file's folder"));
    }
    Ok(files)
}

/// `*.cl` becomes `*.[cC][lL]`.
fn with_extension_in_any_case(pattern: &str) -> String {
    match pattern.rsplit_once('.') {
        Some((stem, extension)) if Language::of_path(pattern.as_ref()).is_some() => {
            let either =
                |c: char| format!("[{}{}]", c.to_ascii_lowercase(), c.to_ascii_uppercase());
            format!(
                "{stem}.{}",
                extension.chars().map(either).collect::<String>()
            )
        }
        _ => pattern.to_owned(),
    }
}

/// The path as written, which names a regular file.
pub(super) fn existing_file<'a>(node: &Node<'a>, root: &Path) -> Checked<&'a str> {
    let written = node.string()?;
    let path = root.join(written);
    let reason = match fs::metadata(&path) {
        Ok(metadata) if metadata.is_file() => return Ok(written),
        Ok(metadata) if metadata.is_dir() => "it is a folder".to_owned(),
        Ok(_) => "it is not a regular file".to_owned(),
        Err(error) => error.to_string(),
    };
    let neighbours = path
        .parent()
        .and_then(|folder| fs::read_dir(folder).ok())
        .into_iter()
        .flatten()
        .flatten();
    let mut neighbours: Vec<_> = neighbours
        .filter(|entry| entry.path().is_file())
        .filter_map(|entry| entry.file_name().into_string().ok())
        .collect();
    neighbours.sort();
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let help = match nearest(&name, neighbours.iter().map(String::as_str)) {
        _ if path.exists() => "name a file".to_owned(),
        _ if written.contains('\\') => "separate folders with `/`".to_owned(),
        Some(near) => format!(
            "did you mean `{}`?",
            Path::new(written).with_file_name(near).display()
        ),
        None => "paths are relative to the pipeline file's folder".to_owned(),
    };
    Err(node
        .error(
            "missing-file",
            format!("can't read `{written}`, the {}: {reason}", node.label),
        )
        .help(help))
}
