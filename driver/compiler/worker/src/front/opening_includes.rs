//! Finds the includes at the top of a CUDA source that are worth precompiling.

use std::path::{Path, PathBuf};

use super::files::{Files, ROOT};

/// The prelude has included these.
const IN_PRELUDE: &str = "assert.h climits cmath cstdlib cuda.h cuda_runtime.h cuda_runtime_api.h \
    device_launch_parameters.h limits.h math.h new stddef.h stdio.h stdlib.h string.h time.h";
/// These cost less to read than a precompiled header costs to make.
const LIGHT: &str = "cassert cfloat cstddef cstdint cstdio cstring ctime ctype.h errno.h fcntl.h float.h \
    inttypes.h limits math_constants.h omp.h stdarg.h stdbool.h stdint.h sys/stat.h sys/time.h sys/types.h unistd.h";
/// Guarded against a second inclusion, and slow to read. A name that ends in `/` stands for a folder.
const HEAVY: &str = "cooperative_groups.h cooperative_groups/ cub/ cuda/ cuda_bf16.h cuda_fp16.h cuda_fp8.h \
    cuda_pipeline.h mma.h thrust/ algorithm array atomic chrono complex fstream functional iomanip iostream \
    list map memory numeric random set sstream stdexcept string tuple type_traits unordered_map utility vector";

fn is_among(list: &str, header: &str) -> bool {
    list.split_whitespace()
        .any(|name| name == header || (name.ends_with('/') && header.starts_with(name)))
}

/// A smaller header of the user's is looked through, for the includes that it starts with.
const LARGE_BYTES: usize = 16 << 10;
/// Headers may include each other in a circle.
const MOST_PASSED: usize = 16;

/// The includes that a source starts with. Only comments precede them, so reading them early changes nothing.
#[derive(Default)]
pub struct Opening {
    /// Of the toolchain's headers, as lines.
    lines: String,
    /// The length of the lines up to the last heavy header.
    worthwhile: usize,
    /// A large header of the user's that comes next.
    pub project_header: Option<PathBuf>,
    /// The user's files that lead to those includes.
    pub passed: Vec<PathBuf>,
    /// The macros that guard those files.
    pub guards: Vec<String>,
}

impl Opening {
    /// `folders` are the user's include folders.
    pub fn of(source: &Path, folders: &[&Path], files: &Files) -> Self {
        let mut opening = Self::default();
        opening.look_through(source, folders, files);
        opening
    }

    pub fn heavy_includes(&self) -> &str {
        &self.lines[..self.worthwhile]
    }

    /// All of them, if they end in a project's header.
    pub fn project_includes(&self) -> Option<String> {
        let path = Path::new(ROOT).join(self.project_header.as_ref()?);
        let path = path
            .to_str()
            .filter(|path| !path.contains(['"', '\\', '\n', '\r']))?;
        Some(format!("{}#include \"{path}\"\n", self.lines))
    }

    /// Returns whether the file holds nothing but such includes.
    fn look_through(&mut self, file: &Path, folders: &[&Path], files: &Files) -> bool {
        let text = text_of(file, files);
        let (guard, mut rest) = after_guard(&text).unwrap_or((None, &text));
        self.guards.extend(guard.map(str::to_owned));
        self.passed.push(file.to_owned());
        while let Some(include) = next_include(rest) {
            let beside = file.parent().filter(|_| include.is_quoted);
            let searched = beside.into_iter().chain(folders.iter().copied());
            let mut places = searched.map(|folder| folder.join(include.header));
            let goes_on = match places.find(|place| files.is_file(place)) {
                Some(users) => self.enter(users, folders, files),
                None => self.add_well_known(include.header),
            };
            if !goes_on {
                return false;
            }
            rest = include.rest;
        }
        skip_comments(rest) == Some("")
    }

    fn enter(&mut self, header: PathBuf, folders: &[&Path], files: &Files) -> bool {
        let text = text_of(&header, files);
        if text.len() >= LARGE_BYTES && after_guard(&text).is_some() {
            self.project_header = Some(header);
            return false;
        }
        self.passed.len() < MOST_PASSED && self.look_through(&header, folders, files)
    }

    fn add_well_known(&mut self, header: &str) -> bool {
        if is_among(LIGHT, header) || is_among(HEAVY, header) {
            self.lines += &format!("#include <{header}>\n");
        } else if !is_among(IN_PRELUDE, header) {
            return false;
        }
        if is_among(HEAVY, header) {
            self.worthwhile = self.lines.len();
        }
        true
    }
}

fn text_of(file: &Path, files: &Files) -> String {
    let bytes = files.read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    text.trim_start_matches('\u{feff}').to_owned()
}

/// What follows a header's `#pragma once`, or its guard and the guard's macro.
fn after_guard(text: &str) -> Option<(Option<&str>, &str)> {
    if let Some(("once", rest)) = directive(text, "pragma") {
        return Some((None, rest));
    }
    let (tested, rest) = directive(text, "ifndef")?;
    let (defined, rest) = directive(rest, "define")?;
    (tested == defined).then_some((Some(tested), rest))
}

/// If this directive comes next but for comments: its first word, and the text after that.
fn directive<'t>(text: &'t str, name: &str) -> Option<(&'t str, &'t str)> {
    let line = skip_comments(text)?.strip_prefix('#')?.trim_start();
    line.strip_prefix(name)?
        .trim_start()
        .split_once(char::is_whitespace)
}

#[derive(Debug, PartialEq)]
struct Include<'t> {
    header: &'t str,
    is_quoted: bool,
    /// The text after it.
    rest: &'t str,
}

/// The include that comes next but for comments.
fn next_include(text: &str) -> Option<Include<'_>> {
    let directive = skip_comments(text)?.strip_prefix('#')?.trim_start();
    let name = directive.strip_prefix("include")?.trim_start();
    let (header, rest) = name.strip_prefix(['<', '"'])?.split_once(['>', '"'])?;
    Some(Include {
        header,
        is_quoted: name.starts_with('"'),
        rest,
    })
}

/// `None` if a comment doesn't end, or goes on in the next line.
fn skip_comments(mut text: &str) -> Option<&str> {
    loop {
        text = text.trim_start();
        if let Some(comment) = text.strip_prefix("//") {
            let (line, rest) = comment.split_once(['\n', '\r'])?;
            if line.trim_end().ends_with('\\') {
                return None;
            }
            text = rest;
        } else if let Some(comment) = text.strip_prefix("/*") {
            text = comment.split_once("*/")?.1;
        } else {
            return Some(text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_comments_may_precede_an_include() {
        let found = next_include("/* a */ // b\r\n # include\"x.h\" y").unwrap();
        assert_eq!(
            (found.header, found.is_quoted, found.rest),
            ("x.h", true, " y")
        );
        assert_eq!(next_include("#define A\n#include <x.h>"), None);
        assert_eq!(next_include("// a \\\n#include <x.h>"), None);
    }
}
