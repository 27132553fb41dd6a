//! The paths and globs of a pipeline file.

use std::ffi::OsString;
use std::fs;
use std::io;
use std::path::{Path, PathBuf};

use glob::{MatchOptions, Pattern};

use super::document::{Checked, Node};
use crate::code::Code;
use crate::folders::{BISECT_FOLDER, DEFAULT_FOLDER, REDUCED_FOLDER};
use crate::source::Language;
use crate::text::nearest;

const RELATIVE: &str = "paths are relative to the pipeline file's folder";
pub(super) const SLASHES: &str = "separate folders with `/`";
const WILDCARDS: [char; 3] = ['*', '?', '['];

/// In double quotes, `dir\new.cl` has a line break where the backslash was.
fn has_backslash(written: &str) -> bool {
    written.contains(|c: char| c == '\\' || c.is_control())
}

/// A path that may not exist, and so can't prove that a backslash is part of a name.
pub(super) fn without_backslash<'a>(node: &Node<'a>) -> Checked<&'a str> {
    let written = node.string()?;
    if has_backslash(written) {
        return Err(node.must_be("a path without a backslash").help(SLASHES));
    }
    Ok(written)
}

/// A folder to search, which need not exist.
pub(super) fn folder<'a>(node: &Node<'a>, root: &Path) -> Checked<&'a str> {
    match node.string()? {
        written if root.join(written).is_dir() => Ok(written),
        _ => without_backslash(node),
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
    let message = format!("can't read `{written}`, the {}: {reason}", node.label);
    let error = node.error(Code::MissingFile, message);
    Err(if path.exists() {
        error.help("name a file")
    } else if has_backslash(written) {
        error.help(SLASHES)
    } else {
        node.with_costly_help(error, || match nearest_neighbour(&path) {
            Some(near) => {
                let meant = Path::new(written).with_file_name(near);
                format!("did you mean `{}`?", meant.display())
            }
            None => RELATIVE.to_owned(),
        })
    })
}

fn nearest_neighbour(path: &Path) -> Option<String> {
    let folder = path.parent()?;
    let names = names_in(folder).ok()?;
    let files = names
        .iter()
        .filter(|name| folder.join(name).is_file())
        .filter_map(|name| name.to_str());
    nearest(path.file_name()?.to_str()?, files).map(str::to_owned)
}

/// The files that a path or glob stands for, in order of name.
pub(super) fn expand(node: &Node, root: &Path) -> Checked<Vec<PathBuf>> {
    let written = node.string()?;
    if !written.contains(WILDCARDS) || root.join(written).is_file() {
        return Ok(vec![existing_file(node, root)?.into()]);
    }
    let pattern = with_extension_in_any_case(written);
    Pattern::new(&pattern).map_err(|error| {
        let message = format!("`{written}` is not a valid glob: {}", error.msg);
        node.error(Code::BadValue, message)
    })?;
    let parts = Path::new(pattern.trim_start_matches("./")).iter();
    let parts: Vec<_> = parts.filter_map(|part| part.to_str()).collect();
    let mut found = Vec::new();
    search(root, &parts, &mut found).map_err(|error| {
        node.error(
            Code::MissingFile,
            format!("can't search `{written}`: {error}"),
        )
    })?;
    found.sort();
    found.dedup();

    let is_output = |file: &Path| {
        [DEFAULT_FOLDER, BISECT_FOLDER, REDUCED_FOLDER]
            .into_iter()
            .any(|folder| file.iter().any(|part| part == folder) && !written.contains(folder))
    };
    let files: Vec<_> = found
        .iter()
        .map(|path| path.strip_prefix(root).unwrap_or(path).to_owned())
        .filter(|file| !is_output(file))
        .collect();
    if let Some(file) = files.iter().find(|file| file.to_str().is_none()) {
        let message = format!("the glob `{written}` matches {file:?}, whose name is not UTF-8");
        return Err(node.error(Code::BadValue, message).help("rename the file"));
    }
    if files.is_empty() {
        let message = format!("the glob `{written}` matches no file");
        let help = if has_backslash(written) {
            SLASHES
        } else {
            RELATIVE
        };
        return Err(node.error(Code::MissingFile, message).help(help));
    }
    Ok(files)
}

/// Finds the files that `parts` lead to from `place`. The `glob` crate's own search panics on a name that
/// isn't UTF-8.
fn search(place: &Path, parts: &[&str], found: &mut Vec<PathBuf>) -> io::Result<()> {
    let Some((&part, rest)) = parts.split_first() else {
        found.extend(place.is_file().then(|| place.to_owned()));
        return Ok(());
    };
    if !part.contains(WILDCARDS) {
        return search(&place.join(part), rest, found);
    }
    if !place.is_dir() {
        return Ok(());
    }
    let is_recursive = part == "**";
    if is_recursive {
        search(place, rest, found)?;
    }
    let pattern = Pattern::new(part).map_err(io::Error::other)?;
    let options = MatchOptions {
        require_literal_leading_dot: true,
        ..MatchOptions::new()
    };
    for name in names_in(place)? {
        let next = place.join(&name);
        if !pattern.matches_with(&name.to_string_lossy(), options) {
            continue;
        }
        if !is_recursive {
            search(&next, rest, found)?;
        } else if !leads_back(&next) {
            search(&next, parts, found)?;
        }
    }
    Ok(())
}

/// Whether it is a link to a folder that the search has come through.
fn leads_back(path: &Path) -> bool {
    if !path.is_symlink() {
        return false;
    }
    let target = path.canonicalize().ok();
    let mut passed = path.ancestors().skip(1);
    passed.any(|folder| folder.canonicalize().ok() == target)
}

fn names_in(folder: &Path) -> io::Result<Vec<OsString>> {
    let names = fs::read_dir(folder)?.map(|entry| Ok(entry?.file_name()));
    let mut names = names.collect::<io::Result<Vec<_>>>()?;
    names.sort();
    Ok(names)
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
