//! Kernels' names as users spell them.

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

/// As in `ns::reduce<float, 256>`.
pub fn source_name(symbol: &str) -> String {
    demangle(symbol, DemangleOptions::new().no_params()).unwrap_or_else(|| symbol.to_owned())
}

/// As in `scale(float*, int)`, for C++ linkage.
pub fn overload(symbol: &str) -> Option<String> {
    demangle(symbol, DemangleOptions::new())
}

/// Without namespaces, template arguments and parameters.
fn bare(name: &str) -> &str {
    let name = name
        .trim_start_matches("(anonymous namespace)::")
        .split(['<', '('])
        .next()
        .unwrap_or(name);
    name.rsplit("::").next().unwrap_or(name).trim()
}

/// Whether a launch that spells its kernel so can mean this one.
pub fn may_name(spelling: &str, kernel: &Signature) -> bool {
    spelling == kernel.entry || bare(spelling) == bare(&kernel.name)
}

/// `--kernel`: a glob matches a name in full, or without its template arguments and namespaces.
pub struct KernelFilter<'a>(Vec<(&'a str, Option<Pattern>)>);

impl<'a> KernelFilter<'a> {
    pub fn new(globs: &'a [String]) -> Self {
        Self(
            globs
                .iter()
                .map(|glob| (glob.as_str(), Pattern::new(glob).ok()))
                .collect(),
        )
    }

    pub fn accepts(&self, name: &str) -> bool {
        let spellings = [name, name.split('<').next().unwrap_or(name), bare(name)];
        let matches = |(text, glob): &(&str, Option<Pattern>)| {
            spellings
                .iter()
                .any(|name| name == text || glob.as_ref().is_some_and(|glob| glob.matches(name)))
        };
        self.0.is_empty() || self.0.iter().any(matches)
    }
}
