//! The options of a build or a link, from one string to kpipe's flags.

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_protocol::internal::opencl::SUB_GROUP_EXTENSIONS;

/// What a link may be told, beside how to make a library. They only allow, so a link need not heed them.
const FOR_LINKS: [&str; 7] = [
    "-cl-denorms-are-zero",
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-no-signed-zeroes",
    "-cl-no-signed-zeros",
    "-cl-no-subgroup-ifp",
    "-cl-unsafe-math-optimizations",
];

pub const ARGUMENT_INFO: &str = "-cl-kernel-arg-info";

/// Splits at white space outside double quotes. A backslash keeps a quote or a space, and single quotes are
/// C's: `-DLETTER='a'`.
fn split(options: &str) -> Vec<String> {
    let (mut words, mut word) = (Vec::new(), String::new());
    let (mut characters, mut is_quoted) = (options.chars().peekable(), false);
    while let Some(character) = characters.next() {
        match character {
            '\\' => word.push(
                characters
                    .next_if(|next| "\" ".contains(*next))
                    .unwrap_or('\\'),
            ),
            '"' => is_quoted = !is_quoted,
            _ if character.is_whitespace() && !is_quoted => words.push(std::mem::take(&mut word)),
            _ => word.push(character),
        }
    }
    words.push(word);
    words.retain(|word| !word.is_empty());
    words
}

/// A host that gives no options at all can ask about arguments, as on other platforms.
fn given(options: Option<&str>) -> Vec<String> {
    split(options.unwrap_or(ARGUMENT_INFO))
}

/// The flags for a source. Its macros say what the device's queries say, whatever its version of the language.
pub fn for_source(options: Option<&str>) -> Vec<String> {
    let version = ["-U__OPENCL_VERSION__", "-D__OPENCL_VERSION__=300"].map(str::to_owned);
    let extensions = SUB_GROUP_EXTENSIONS
        .iter()
        .map(|name| format!("-D{name}=1"));
    // Other platforms also look for `#include <name>` in the current folder.
    let here = ["-I.".to_owned()];
    version
        .into_iter()
        .chain(extensions)
        .chain(given(options))
        .chain(here)
        .collect()
}

/// Those of a source's flags that act after the front end.
pub fn for_code(options: Option<&str>) -> Vec<String> {
    let mut flags = given(options);
    flags.retain(|flag| {
        ["-cl-opt-disable", "-cl-denorms-are-zero", ARGUMENT_INFO].contains(&flag.as_str())
    });
    flags
}

/// Whether a link's options ask for a library.
pub fn asks_for_library(options: &str) -> Result<bool, Diagnostic> {
    let words = split(options);
    let is_library = words.iter().any(|word| word == "-create-library");
    let is_known = |word: &str| {
        FOR_LINKS.contains(&word)
            || (is_library && ["-create-library", "-enable-link-options"].contains(&word))
    };
    match words.iter().find(|word| !is_known(word)) {
        Some(word) => Err(Code::BadFlag.error(format!("`{word}` is not an option of this link"))),
        None => Ok(is_library),
    }
}
