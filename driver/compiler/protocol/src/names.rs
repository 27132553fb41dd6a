//! Kernels' names as users spell them.

use std::borrow::Cow;

use cpp_demangle::{DemangleOptions, Symbol};
use glob::Pattern;
use kpipe_formats::signature::Signature;

fn demangle(symbol: &str, options: DemangleOptions) -> Option<String> {
    // A short name such as `f` is also the mangling of a type.
    let mangled = symbol
        .starts_with("_Z")
        .then(|| Symbol::new(symbol).ok())
        .flatten()?;
    mangled
        .demangle_with_options(&options.no_return_type())
        .ok()
}

/// As in `ns::reduce<float, 256>`. Rust's hashes and numba's tags are left out.
pub fn source_name(symbol: &str) -> String {
    rust_path(symbol)
        .or_else(|| tagged_path(symbol))
        .or_else(|| demangle(symbol, DemangleOptions::new().no_params()))
        .unwrap_or_else(|| symbol.to_owned())
}

/// As in `scale(float*, int)`, for C++ linkage. It has all that the symbol has, hashes and tags too.
pub fn overload(symbol: &str) -> Option<String> {
    demangle(symbol, DemangleOptions::new())
}

/// Rust's legacy mangling is C++'s, and only the hash at its end tells it apart.
fn rust_path(symbol: &str) -> Option<String> {
    let demangled = rustc_demangle::try_demangle(symbol).ok()?;
    let path = format!("{demangled:#}");
    let is_v0 = symbol.starts_with("_R");
    let hash = demangled.to_string().strip_prefix(&path).map(str::len);
    let is_legacy = symbol.starts_with("_ZN") && hash == Some("::h0123456789abcdef".len());
    (is_v0 || is_legacy).then(|| path.replace("::<", "<"))
}

/// A nested name with ABI tags, `_ZN 3mod 6kernel B2v1 E ...`. numba's parameter types, which follow it,
/// are not always ones that C++ could have, so they are not read.
fn tagged_path(symbol: &str) -> Option<String> {
    let mut rest = symbol.strip_prefix("_ZN")?;
    let mut parts = Vec::new();
    let mut has_tags = false;
    while !rest.starts_with('E') {
        let tag = rest.strip_prefix('B');
        let counted = tag.unwrap_or(rest);
        let (length, text) = counted.split_at(counted.find(|c: char| !c.is_ascii_digit())?);
        let part;
        (part, rest) = text.split_at_checked(length.parse().ok()?)?;
        match tag {
            Some(_) => has_tags = true,
            None => parts.push(part),
        }
    }
    has_tags.then(|| parts.join("::"))
}

/// Without namespaces, template arguments and parameters.
fn bare(name: &str) -> String {
    let mut depth = 0_usize;
    let mut outside = String::new();
    for character in name.chars() {
        match character {
            '<' | '(' | '[' => depth += 1,
            '>' | ')' | ']' => depth = depth.saturating_sub(1),
            _ if depth == 0 => outside.push(character),
            _ => {}
        }
    }
    let mut parts = outside.rsplit("::").map(str::trim);
    parts
        .find(|part| !part.is_empty())
        .unwrap_or_default()
        .to_owned()
}

/// Whether a launch that spells its kernel so can mean this one.
pub fn may_name(spelling: &str, kernel: &Signature) -> bool {
    spelling == kernel.entry
        || kernel.overload.as_deref() == Some(spelling)
        || bare(spelling) == bare(&kernel.name)
}

/// `--kernel`: a glob matches a name in full, or without its template arguments and namespaces. A mangled
/// symbol stands for its name.
pub struct KernelFilter<'a>(Vec<(Cow<'a, str>, Option<Pattern>)>);

impl<'a> KernelFilter<'a> {
    pub fn new(globs: &'a [String]) -> Self {
        let read = |glob: &'a String| {
            let name = rust_path(glob).or_else(|| tagged_path(glob));
            (name.map_or(glob.into(), Cow::from), Pattern::new(glob).ok())
        };
        Self(globs.iter().map(read).collect())
    }

    pub fn accepts(&self, name: &str) -> bool {
        let spellings = [name, name.split('<').next().unwrap_or(name), &bare(name)];
        let matches = |(text, glob): &(Cow<str>, Option<Pattern>)| {
            spellings
                .iter()
                .any(|name| name == text || glob.as_ref().is_some_and(|glob| glob.matches(name)))
        };
        self.0.is_empty() || self.0.iter().any(matches)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn each_front_ends_mangling_gives_the_path_in_its_source() {
        for (symbol, name) in [
            ("_ZN2ns3sumIfEEvPT_", "ns::sum<float>"),
            ("_ZN2ns4haddE", "ns::hadd"),
            ("_ZN4demo5saxpy17h0123456789abcdefE", "demo::saxpy"),
            ("_RNvCs1234_4demo5saxpy", "demo::saxpy"),
            ("_RINvCs1234_4demo4fillfEB2_", "demo::fill<f32>"),
            (
                "_ZN8__main__5saxpyB2v1B6cw51_3E5ArrayIfLi1E1C7mutable7alignedE",
                "__main__::saxpy",
            ),
            ("_ZN8__main__5saxpyB2v1B4cw51E?", "__main__::saxpy"),
            ("_ZN99truncatedB", "_ZN99truncatedB"),
            ("Relu", "Relu"),
        ] {
            assert_eq!(source_name(symbol), name);
        }
    }

    #[test]
    fn a_filter_takes_the_short_name_or_the_symbol() {
        let accepts = |glob: &str, name| KernelFilter::new(&[glob.to_owned()]).accepts(name);
        assert!(accepts("run", "<demo::Add as demo::Op>::run"));
        assert!(accepts("k", "a::(anonymous namespace)::k<int>"));
        assert!(accepts("_RNvCs1234_4demo5saxpy", "demo::saxpy"));
        assert!(!accepts("demo", "demo::saxpy"));
    }
}
