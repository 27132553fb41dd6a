//! Chooses a CUDA source's precompiled headers: the prelude, and on top of it the includes that open the file.
//!
//! A header is made without the user's macros and folders, so that all sources share it. It records which
//! macros it tested and which headers it searched for. Where the user has one of those, it is made again
//! with the user's flags. So is one that ends in a project's own header, from the start.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::rc::Rc;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_llvm::clang::Report;
use kpipe_protocol::SourceJob;

use super::clang::Invocation;
use super::embedded;
use super::files::{self, Files};
use super::macro_names::identifiers;
use super::opening_includes::Opening;
use super::precompiled::{Failed, Header, Recipe, names_in};

const PRELUDE: &str = "/kpipe-embedded/prelude.pch";
const OPENING: &str = "/kpipe-embedded/opening.pch";

/// clang's wrapper includes these and nvcc doesn't, so a user's headers of these names have no part in the prelude.
const NOT_NVCCS: [&str; 2] = ["cuda.h", "curand_mtgp32_kernel.h"];

struct Chosen {
    /// They give the source its prelude.
    arguments: [&'static str; 2],
    warnings: Vec<Diagnostic>,
    project_header: Option<PathBuf>,
}

type Made = Result<Rc<Header>, Failed>;

/// Runs `compile` on `base` with the headers, which are kept in `cache` if there is one. Also gives their
/// warnings, and fails if the prelude has errors.
pub fn with_headers<T, More>(
    base: &Invocation,
    job: &SourceJob,
    files: &Files,
    cache: Option<&Path>,
    compile: impl Fn(Invocation) -> (Report<T>, More),
) -> Result<(Report<T>, More, Vec<Diagnostic>), Vec<Diagnostic>> {
    // Of a precompiled header, clang lists neither the tree nor the kernel templates.
    let names_kernels = !job.launched.is_empty() || !job.kernel_globs.is_empty();
    let mut may_take_projects = !job.options.tree && !names_kernels;
    loop {
        let chosen = Chooser::new(job, files, cache).choose(base, may_take_projects)?;
        let mut clang = base.clone();
        clang.add(chosen.arguments);
        let (report, more) = compile(clang);
        // Its guard may turn out to cover only a part of it.
        let was_read_again = chosen.project_header.is_some_and(|header| {
            let seen = &report.seen;
            let mut read = seen.user_files.iter().chain(&seen.system_files);
            read.any(|file| files.are_same(file, &header))
        });
        if !was_read_again {
            return Ok((report, more, chosen.warnings));
        }
        may_take_projects = false;
    }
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

    /// Mounts the headers in the files.
    fn choose(
        mut self,
        base: &Invocation,
        may_take_projects: bool,
    ) -> Result<Chosen, Vec<Diagnostic>> {
        let mut chosen = Chosen {
            arguments: ["-include", embedded::PRELUDE],
            warnings: Vec::new(),
            project_header: None,
        };
        let prelude = match self.prelude(base, &mut chosen.warnings) {
            Ok(prelude) => prelude,
            Err(failed) if failed.is_only_host_code => return Ok(chosen),
            Err(failed) => return Err(failed.diagnostics),
        };
        prelude.mount(PRELUDE, self.files);
        chosen.arguments = ["-include-pch", PRELUDE];

        let is_forced = |flag: &Flag<'_>| matches!(flag, Flag::ForcedInclude);
        let first = self.job.source.files.first();
        let Some(source) = first.filter(|_| !self.flags.iter().any(is_forced)) else {
            return Ok(chosen);
        };
        let opening = Opening::of(source, &self.folders, self.files);
        let mut clang = base.clone();
        clang.add(chosen.arguments);
        let projects = may_take_projects.then(|| self.projects(clang.clone(), &opening, &prelude));
        let header = match projects.flatten() {
            Some(header) => {
                chosen.warnings.extend_from_slice(header.warnings());
                chosen.project_header = opening.project_header;
                Some(header)
            }
            None => self.well_known(clang, &opening, &prelude),
        };
        if let Some(header) = header {
            header.mount(OPENING, self.files);
            chosen.arguments = ["-include-pch", OPENING];
        }
        Ok(chosen)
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
    fn well_known(
        &mut self,
        mut clang: Invocation,
        opening: &Opening,
        prelude: &Header,
    ) -> Option<Rc<Header>> {
        clang.epilogue = opening.heavy_includes().to_owned();
        if clang.epilogue.is_empty() {
            return None;
        }
        let header = self.make(&clang, Some(prelude)).ok()?;
        let is_sound = self.first_shadowing(&header).is_none() && !tests_a_guard(&header, opening);
        is_sound.then_some(header)
    }

    /// `None` also where the header depends on the files that lead to it.
    fn projects(
        &self,
        mut clang: Invocation,
        opening: &Opening,
        prelude: &Header,
    ) -> Option<Rc<Header>> {
        clang.epilogue = opening.project_includes()?;
        clang.add_users_flags(self.job, self.files);
        let recipe = Recipe::new(clang, Some(prelude));
        let header = recipe.obtain(self.files, self.cache).ok()?;
        let mut passed = opening.passed.iter();
        let is_circular = passed.any(|file| header.has_read(file, self.files));
        (!is_circular && !tests_a_guard(&header, opening)).then_some(header)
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

fn tests_a_guard(header: &Header, opening: &Opening) -> bool {
    let mut guards = opening.guards.iter();
    guards.any(|guard| header.tested().contains(guard))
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
