//! Finds the kernel that a launch names.

use std::cell::Cell;
use std::collections::HashMap;
use std::path::{Component, Path};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_formats::text::{nearest, suggest};
use kpipe_formats::unit::{Kernel, Unit};

use super::Built;

/// What a launch says of its kernel.
pub(super) struct Wanted<'l> {
    pub kernel: &'l str,
    pub source: Option<&'l str>,
    pub location: &'l Location,
}

/// Every kernel that the build met, whether or not it was built.
pub(super) struct Catalog<'a> {
    entries: Vec<Entry<'a>>,
    /// Sources that failed as a whole, so that any name may be theirs.
    broken_sources: Vec<&'a str>,
    pub suggestions: Suggestions,
}

/// Finding the nearest name takes a pass over all names, so only the first few errors get one.
#[derive(Default)]
pub(super) struct Suggestions(Cell<usize>);

impl Suggestions {
    pub fn take(&self) -> bool {
        const MOST: usize = 20;
        self.0.replace(self.0.get() + 1) < MOST
    }
}

struct Entry<'a> {
    name: &'a str,
    overload: Option<&'a str>,
    /// Unknown for a kernel that was left out.
    source: Option<&'a str>,
    /// The spellings that name it in full.
    exact: Vec<String>,
    /// Those without a namespace or template arguments.
    short: Vec<String>,
    builds: Vec<(&'a Unit, &'a Kernel)>,
    runnable: bool,
}

impl<'a> Entry<'a> {
    fn new(name: &'a str, overload: Option<&'a str>, source: Option<&'a str>) -> Self {
        // numba tells a function's versions apart by ABI tags, which only the overload has.
        let tagged = overload
            .and_then(|overload| overload.split_once("]("))
            .map(|(head, _)| format!("{head}]"));
        let exact: Vec<_> = [Some(name), overload, tagged.as_deref()]
            .into_iter()
            .flatten()
            .map(squeeze)
            .collect();
        let short = exact
            .iter()
            .flat_map(|spelling| shortenings(spelling))
            .collect();
        Self {
            name,
            overload,
            source,
            exact,
            short,
            builds: Vec::new(),
            runnable: false,
        }
    }

    fn is_called(&self, spellings: &[String], wanted: &str) -> bool {
        // Of a kernel that wasn't built only the name is known, so any parameter list may be its own.
        let takes_any_list = self.builds.is_empty();
        spellings
            .iter()
            .any(|spelling| match wanted.strip_prefix(spelling.as_str()) {
                Some(rest) => rest.is_empty() || (takes_any_list && rest.starts_with('(')),
                None => false,
            })
    }

    fn label(&self) -> String {
        let spelling = self.overload.unwrap_or(self.name);
        match self.source {
            Some(source) => format!("`{spelling}` in {source}"),
            None => format!("`{spelling}`"),
        }
    }
}

impl<'a> Catalog<'a> {
    pub fn new(built: &Built<'a>) -> Self {
        let mut entries = Vec::new();
        let mut by_symbol = HashMap::new();
        for unit in built.units {
            for kernel in &unit.kernels {
                let signature = &kernel.signature;
                let index = *by_symbol
                    .entry((&unit.source, &signature.entry))
                    .or_insert_with(|| {
                        let mut entry = Entry::new(
                            &signature.name,
                            signature.overload.as_deref(),
                            Some(&unit.source),
                        );
                        entry.exact.push(signature.entry.clone());
                        entry
                            .exact
                            .extend(signature.spellings.iter().map(|spelling| squeeze(spelling)));
                        entry.runnable = true;
                        entries.push(entry);
                        entries.len() - 1
                    });
                entries[index].builds.push((unit, kernel));
            }
        }

        // A kernel that failed for one architecture runs on none: another architecture's module would
        // not share its variables with the kernels around it.
        let mut broken_sources = Vec::new();
        for failed in built.failed {
            let mut known = false;
            for entry in &mut entries {
                let same = entry.source == Some(&failed.source)
                    && failed.name.as_deref().is_none_or(|name| name == entry.name);
                if same
                    && entry
                        .builds
                        .iter()
                        .all(|(unit, _)| unit.arch != failed.arch)
                {
                    entry.runnable = false;
                    known = true;
                }
            }
            match &failed.name {
                None => broken_sources.push(failed.source.as_str()),
                Some(name) if !known => entries.push(Entry::new(name, None, Some(&failed.source))),
                Some(_) => {}
            }
        }
        entries.extend(
            built
                .left_out
                .iter()
                .map(|name| Entry::new(name, None, None)),
        );
        Self {
            entries,
            broken_sources,
            suggestions: Suggestions::default(),
        }
    }

    /// The kernel's build for each architecture, or none if the launch is to be skipped.
    pub fn find(&self, launch: &Wanted) -> Result<&[(&'a Unit, &'a Kernel)], Diagnostic> {
        let in_scope = self.scope(launch);
        let entries: Vec<_> = self
            .entries
            .iter()
            .filter(|entry| entry.source.is_none_or(&in_scope))
            .collect();
        let wanted = squeeze(launch.kernel);
        let wanted = wanted.as_str();

        let matching = |test: &dyn Fn(&Entry) -> bool| -> Vec<&Entry<'a>> {
            entries
                .iter()
                .copied()
                .filter(|entry| test(entry))
                .collect()
        };
        let found = [
            matching(&|entry| entry.exact.iter().any(|spelling| spelling == wanted)),
            matching(&|entry| entry.short.iter().any(|spelling| spelling == wanted)),
            matching(&|entry| entry.is_called(&entry.short, wanted)),
        ]
        .into_iter()
        .find(|found| !found.is_empty());

        match found.as_deref() {
            Some(found) if found.iter().all(|entry| !entry.runnable) => Ok(&[]),
            Some([entry]) => Ok(&entry.builds),
            Some(found) => Err(ambiguous(launch, found)),
            None if self.broken_sources.iter().copied().any(&in_scope) => Ok(&[]),
            None => Err(self.unknown(launch, &entries)),
        }
    }

    fn sources(&self) -> Vec<&'a str> {
        let mut sources: Vec<_> = self
            .entries
            .iter()
            .filter_map(|entry| entry.source)
            .collect();
        sources.extend(&self.broken_sources);
        sources.sort_unstable();
        sources.dedup();
        sources
    }

    /// Whether the launch's `source` admits a source: by its whole path or, failing that, by its end.
    fn scope<'l>(&self, launch: &'l Wanted) -> impl Fn(&str) -> bool + 'l {
        fn parts(path: &str) -> Vec<Component<'_>> {
            Path::new(path)
                .components()
                .filter(|part| *part != Component::CurDir)
                .collect()
        }
        let wanted = launch.source.map(parts);
        let whole = wanted
            .as_ref()
            .is_some_and(|wanted| self.sources().iter().any(|name| parts(name) == *wanted));
        move |source| match &wanted {
            None => true,
            Some(wanted) if whole => parts(source) == *wanted,
            Some(wanted) => parts(source).ends_with(wanted),
        }
    }

    fn unknown(&self, launch: &Wanted, entries: &[&Entry]) -> Diagnostic {
        let name = launch.kernel;
        let message = match &launch.source {
            Some(source) => format!("there is no kernel `{name}` in a source `{source}`"),
            None => format!("no source defines a kernel `{name}`"),
        };
        let error = Code::UnknownKernel
            .error(message)
            .at(launch.location.clone());
        if !self.suggestions.take() {
            return error;
        }
        if let (Some(source), []) = (&launch.source, entries) {
            return error.help(suggest(source, "sources with kernels", &self.sources()));
        }
        // A slip in `sum` should still lead to `ns::sum<float>`.
        let spellings = entries
            .iter()
            .flat_map(|entry| &entry.short)
            .map(String::as_str);
        let meant = nearest(&squeeze(name), spellings).and_then(|near| {
            entries
                .iter()
                .find(|entry| entry.short.iter().any(|spelling| spelling == near))
        });
        let names: Vec<_> = entries.iter().map(|entry| entry.name).collect();
        error.help(suggest(
            meant.map_or(name, |entry| entry.name),
            "kernels",
            &names,
        ))
    }
}

fn ambiguous(launch: &Wanted, found: &[&Entry]) -> Diagnostic {
    let labels: Vec<_> = found.iter().map(|entry| entry.label()).collect();
    let message = format!(
        "the kernel name `{}` is ambiguous: it may be {}",
        launch.kernel,
        labels.join(" or ")
    );
    let help = if found.iter().all(|entry| entry.source == found[0].source) {
        "write the kernel as it is listed here"
    } else {
        "name the kernel's file with `source = \"...\"`"
    };
    Code::AmbiguousKernel
        .error(message)
        .at(launch.location.clone())
        .help(help)
}

/// Drops spaces, and the `::` that Rust puts before generic arguments.
fn squeeze(spelling: &str) -> String {
    let words = spelling.trim().trim_start_matches("::").split_whitespace();
    words.collect::<String>().replace("::<", "<")
}

/// `a::f<int>(T)` gives itself, `a::f(T)`, `f<int>(T)` and `f(T)`.
fn shortenings(spelling: &str) -> Vec<String> {
    let mut starts = vec![0];
    let mut template = None;
    let mut opened = 0;
    let mut depth = 0_usize;
    for (at, character) in spelling.char_indices() {
        match character {
            '<' | '(' | '[' => {
                if depth == 0 {
                    opened = at;
                }
                depth += 1;
            }
            '>' | ')' | ']' => {
                depth = depth.saturating_sub(1);
                if depth == 0 && character == '>' {
                    template = Some(opened..at + 1);
                }
            }
            ':' if depth == 0 && spelling[..at].ends_with(':') => {
                starts.push(at + 1);
                template = None;
            }
            _ => {}
        }
    }
    let mut spellings = Vec::new();
    for start in starts {
        spellings.push(spelling[start..].to_owned());
        if let Some(template) = template.as_ref().filter(|template| template.start > start) {
            spellings.push([&spelling[start..template.start], &spelling[template.end..]].concat());
        }
    }
    spellings
}
