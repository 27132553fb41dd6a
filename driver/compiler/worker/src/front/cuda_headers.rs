//! Chooses a CUDA source's precompiled headers: the prelude, and on top of it the includes that open the file.
//!
//! A header is made without the user's macros and folders, so that all sources share it. It records which
//! macros it tested and which headers it searched for. Where the user has one of those, it is made again
//! with the user's flags.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_protocol::SourceJob;

use super::clang::Invocation;
use super::embedded;
use super::files::{self, Files};
use super::macro_names::identifiers;
use super::opening_includes;
use super::precompiled::{Failed, Header, Recipe, names_in};

const PRELUDE: &str = "/kpipe-embedded/prelude.pch";
const OPENING: &str = "/kpipe-embedded/opening.pch";

/// clang's wrapper includes these and nvcc doesn't, so a user's headers of these names have no part in the prelude.
const NOT_NVCCS: [&str; 2] = ["cuda.h", "curand_mtgp32_kernel.h"];

pub struct Chosen {
    /// They give the source its prelude.
    pub arguments: [&'static str; 2],
    pub warnings: Vec<Diagnostic>,
}

type Made = Result<Rc<Header>, Failed>;

/// Mounts the headers in `files`. They are kept in `cache`, if there is one. Fails if the prelude has errors.
pub fn choose(
    base: &Invocation,
    job: &SourceJob,
    files: &Files,
    cache: Option<&Path>,
) -> Result<Chosen, Vec<Diagnostic>> {
    let mut chooser = Chooser::new(job, files, cache);
    let mut warnings = Vec::new();
    let arguments = match chooser.prelude(base, &mut warnings) {
        Ok(prelude) => {
            prelude.mount(PRELUDE, files);
            let opening = chooser.opening(base, &prelude);
            let opening = opening.inspect(|opening| opening.mount(OPENING, files));
            ["-include-pch", opening.map_or(PRELUDE, |_| OPENING)]
        }
        Err(failed) if failed.is_only_host_code => ["-include", embedded::PRELUDE],
        Err(failed) => return Err(failed.diagnostics),
    };
    Ok(Chosen {
        arguments,
        warnings,
    })
}

struct Chooser<'a> {
    job: &'a SourceJob,
    files: &'a Files,
    cache: Option<&'a Path>,
    flags: Vec<Flag<'a>>,
    /// The user's include folders.
    folders: Vec<&'a Path>,
    /// The user's macros that the headers see. The others come after them, and so can't break them.
    early_macros: BTreeSet<&'a str>,
}

/// One of the user's flags for the preprocessor, with its value.
#[derive(Clone, Copy)]
enum Flag<'a> {
    Macro { name: &'a str, words: &'a [String] },
    Folder(&'a [String]),
    ForcedInclude,
    Warning(&'a [String]),
}

fn classify(mut words: &[String]) -> Vec<Flag<'_>> {
    let mut flags = Vec::new();
    while let Some(first) = words.first() {
        let (flag, length) = match (first.as_str(), words.get(..2)) {
            ("-D" | "-U", Some(words)) => {
                let name = identifiers(&words[1]).next().unwrap_or_default();
                (Flag::Macro { name, words }, 2)
            }
            ("-I" | "-isystem", Some(words)) => (Flag::Folder(words), 2),
            ("-include", Some(_)) => (Flag::ForcedInclude, 2),
            _ => (Flag::Warning(&words[..1]), 1),
        };
        flags.push(flag);
        words = &words[length..];
    }
    flags
}

impl<'a> Chooser<'a> {
    fn new(job: &'a SourceJob, files: &'a Files, cache: Option<&'a Path>) -> Self {
        let flags = classify(&job.options.preprocessor);
        let (mut folders, mut early_macros) = (Vec::new(), BTreeSet::new());
        if files.has_headers_in_memory(&job.source.files) {
            folders.push(Path::new(files::MEMORY));
        }
        for flag in &flags {
            match *flag {
                Flag::Folder(words) if !files.is_toolchain_folder(words[1].as_ref()) => {
                    folders.push(Path::new(&words[1]));
                }
                // The language reserves these for the implementation, which may use them without a test.
                Flag::Macro { name, .. } if name.starts_with('_') => {
                    early_macros.insert(name);
                }
                _ => {}
            }
        }
        Self {
            job,
            files,
            cache,
            flags,
            folders,
            early_macros,
        }
    }

    fn prelude(&mut self, base: &Invocation, warnings: &mut Vec<Diagnostic>) -> Made {
        let mut clang = base.clone();
        clang.epilogue = "#include <kpipe_cuda.h>\n".to_owned();
        let common = self.make(&clang, None)?;
        let Some(users) = self.first_shadowing(&common) else {
            return Ok(common);
        };
        clang.add_memory_folder(self.job, self.files);
        for flag in &self.flags {
            if let Flag::Folder(words) | Flag::Warning(words) = flag {
                clang.add(*words);
            }
        }
        let early_before = self.early_macros.clone();
        self.define_early(&names_in(&users, self.files));
        match self.make(&clang, None) {
            Ok(own) => {
                warnings.extend_from_slice(own.warnings());
                Ok(own)
            }
            Err(failed) => {
                self.early_macros = early_before;
                warnings.push(shadowed(&users, &failed.diagnostics));
                Ok(common)
            }
        }
    }

    /// `None` where the includes are better read with the source, which also reports any errors in them.
    fn opening(&mut self, base: &Invocation, prelude: &Header) -> Option<Rc<Header>> {
        let mut flags = self.flags.iter();
        if flags.any(|flag| matches!(flag, Flag::ForcedInclude)) {
            return None;
        }
        let source = self.job.source.files.first()?;
        let includes = opening_includes::of(source, &self.folders, self.files);
        if includes.is_empty() {
            return None;
        }
        let mut clang = base.clone();
        clang.epilogue = includes;
        clang.add(["-include-pch", PRELUDE]);
        let header = self.make(&clang, Some(prelude)).ok()?;
        self.first_shadowing(&header).is_none().then_some(header)
    }

    /// With each of the user's macros that the header turns out to test.
    fn make(&mut self, base: &Invocation, below: Option<&Header>) -> Made {
        loop {
            let mut clang = base.clone();
            for flag in &self.flags {
                if let Flag::Macro { name, words } = flag
                    && self.early_macros.contains(name)
                {
                    clang.add(*words);
                }
            }
            let made = Recipe::new(clang, below).obtain(self.files, self.cache);
            let tested = match &made {
                Ok(header) => header.tested(),
                Err(failed) => &failed.tested,
            };
            if !self.define_early(tested) {
                return made;
            }
        }
    }

    /// Returns whether the user has one of these macros that wasn't early yet.
    fn define_early(&mut self, names: &BTreeSet<String>) -> bool {
        let mut has_more = false;
        for flag in &self.flags {
            if let Flag::Macro { name, .. } = *flag
                && names.contains(name)
            {
                has_more |= self.early_macros.insert(name);
            }
        }
        has_more
    }

    /// A file of the user's that the header would have included, had it been made with the user's folders.
    fn first_shadowing(&self, header: &Header) -> Option<PathBuf> {
        let is_nvccs = |name: &&PathBuf| !NOT_NVCCS.iter().any(|other| name.as_os_str() == *other);
        let is_relative = |name: &&PathBuf| name.is_relative();
        let names = || {
            header
                .searched()
                .iter()
                .filter(is_nvccs)
                .filter(is_relative)
        };
        let mut candidates =
            (self.folders.iter()).flat_map(|folder| names().map(move |name| folder.join(name)));
        candidates.find(|file| self.files.is_file(file))
    }
}

fn shadowed(users: &Path, errors: &[Diagnostic]) -> Diagnostic {
    let name = users
        .strip_prefix(files::MEMORY)
        .or(users.strip_prefix("."));
    let name = name.unwrap_or(users).display();
    let message = format!(
        "`{name}` has the name of a header that CUDA's own include, and they don't compile with it"
    );
    let first = errors.iter().find(|error| error.is_error());
    Code::ShadowedHeader
        .warning(message)
        .at(Location::new(name.to_string(), 0, 0))
        .note(first.map_or("", |error| &error.message))
        .help("they use the system's header instead; rename yours, or end it with `#include_next`")
}
