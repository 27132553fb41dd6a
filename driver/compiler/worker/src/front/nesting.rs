//! The limit on how deeply a source nests brackets.

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Location};

pub const BRACKET_DEPTH: u32 = 2048;

/// clang has a flag for the limit. LLVM's reader has none, and takes quadratic time over nested types.
pub fn check_ir(text: &str, file: &str) -> Result<(), Diagnostic> {
    let (mut depth, mut in_string) = (0u32, false);
    for (line, content) in (1..).zip(text.lines()) {
        for (column, byte) in (1..).zip(content.bytes()) {
            match byte {
                b'"' => in_string = !in_string,
                _ if in_string => {}
                b';' => break,
                b'(' | b'[' | b'{' | b'<' => depth += 1,
                b')' | b']' | b'}' | b'>' => depth = depth.saturating_sub(1),
                _ => {}
            }
            if depth > BRACKET_DEPTH {
                let message =
                    format!("`{file}` nests brackets deeper than the limit of {BRACKET_DEPTH}");
                return Err(Code::OverLimit
                    .error(message)
                    .at(Location::new(file, line, column)));
            }
        }
    }
    Ok(())
}
