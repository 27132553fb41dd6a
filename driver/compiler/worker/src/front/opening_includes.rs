//! Finds the includes at the top of a CUDA source that are worth precompiling.

use std::path::Path;

use super::files::Files;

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

/// The well-known includes that `source` starts with, up to the last heavy one. Only comments precede
/// them, so reading them early changes nothing. `folders` are the user's include folders.
pub fn of(source: &Path, folders: &[&Path], files: &Files) -> String {
    let bytes = files.read(source).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    let mut rest = text.trim_start_matches('\u{feff}');
    let mut lines = String::new();
    let mut worthwhile = 0;
    while let Some(include) = next_include(rest) {
        let header = include.header;
        let is_known = [IN_PRELUDE, LIGHT, HEAVY]
            .iter()
            .any(|list| is_among(list, header));
        let beside = source.parent().filter(|_| include.is_quoted);
        let mut searched = folders.iter().copied().chain(beside);
        if !is_known || searched.any(|folder| files.is_file(&folder.join(header))) {
            break;
        }
        if !is_among(IN_PRELUDE, header) {
            lines += &format!("#include <{header}>\n");
        }
        if is_among(HEAVY, header) {
            worthwhile = lines.len();
        }
        rest = include.rest;
    }
    lines.truncate(worthwhile);
    lines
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
