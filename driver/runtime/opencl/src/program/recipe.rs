//! All that it takes to build a program, and the process's one compiler.

use std::env;
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use kpipe_build::{Compiler, Launched, MemoryFile, Request, Settings, Task};
use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::source::{Language, Source, Stage};
use serde::{Deserialize, Serialize};

use super::options;
use crate::c;
use crate::device::DEVICE;
use crate::report::{self, COMMAND};

/// What diagnostics call a program's source.
const NAME: &str = "<program>";

static COMPILER: LazyLock<Result<Compiler, Failure>> =
    LazyLock::new(|| settings().map(Compiler::new));

fn settings() -> Result<Settings, Failure> {
    let mut settings = Settings::from_env()?;
    settings.library = c::process::this_library();
    if let (None, Some(library)) = (env::var_os("KPIPE_WORKER"), &settings.library) {
        settings.worker = library.with_file_name("kpipe-worker");
    }
    // The loader's paths are part of the cache's keys, and `kpipe exec` has put a new folder in them.
    if let Some((_, folder)) = &*COMMAND {
        for (name, value) in &mut settings.environment {
            if name == "LD_LIBRARY_PATH" || name == "LD_PRELOAD" {
                *value = without(folder, value);
            }
        }
    }
    Ok(settings)
}

fn without(folder: &Path, paths: &OsString) -> OsString {
    let others = env::split_paths(paths).filter(|path| !path.starts_with(folder));
    env::join_paths(others).unwrap_or_default()
}

/// A source that has been compiled, and not linked.
#[derive(Clone, Serialize, Deserialize)]
pub struct CompiledObject {
    pub ir: String,
    /// For the stages that come after the link.
    pub flags: Vec<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct Recipe {
    /// The current folder at the build.
    root: OsString,
    source: Source,
    files: Vec<MemoryFile>,
    pub arch: Arch,
}

impl Recipe {
    fn new(language: Language, sources: Vec<MemoryFile>, flags: Vec<String>) -> Self {
        let source = Source {
            name: NAME.to_owned(),
            files: sources.iter().map(|file| file.path().to_owned()).collect(),
            language,
            flags,
        };
        Self {
            root: env::current_dir().unwrap_or_else(|_| "/".into()).into(),
            source,
            files: sources,
            arch: DEVICE.arch,
        }
    }

    pub fn of_source(text: &[u8], options: Option<&str>) -> Self {
        let source = MemoryFile::new(NAME, text);
        Self::new(Language::OpenCl, vec![source], options::for_source(options))
    }

    /// Its IR keeps its lines, for the faults of the program that it will be part of.
    pub fn of_object(text: &[u8], options: Option<&str>, headers: Vec<MemoryFile>) -> Self {
        let mut recipe = Self::of_source(text, options);
        recipe.source.flags.push("-g".to_owned());
        // Of headers with one name OpenCL takes the first, and the compiler the last.
        recipe.files.splice(..0, headers.into_iter().rev());
        recipe
    }

    pub fn of_link(objects: &[CompiledObject]) -> Self {
        let file = |(index, object): (usize, &CompiledObject)| {
            MemoryFile::new(format!("<object {}>", index + 1), object.ir.as_bytes())
        };
        let mut flags = objects
            .first()
            .map(|it| it.flags.clone())
            .unwrap_or_default();
        flags.retain(|flag| objects.iter().all(|object| object.flags.contains(flag)));
        Self::new(
            Language::Llvm,
            objects.iter().enumerate().map(file).collect(),
            flags,
        )
    }

    pub fn has_argument_info(&self) -> bool {
        self.source
            .flags
            .iter()
            .any(|flag| flag == options::ARGUMENT_INFO)
    }

    /// Gives `work` the task of building it as far as `stage`, with those `entries` able to take any range.
    pub fn with_task<T>(
        &self,
        stage: Stage,
        entries: &[&str],
        work: impl FnOnce(&Compiler, &Task) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let compiler = COMPILER.as_ref().map_err(Failure::clone)?;
        let launched = entries.iter().map(|&entry| Launched {
            kernel: entry.to_owned(),
            source: None,
            has_offset: true,
        });
        let request = Request {
            launched: launched.collect(),
            stop_after: stage,
            use_cache: true,
            ..Request::new(
                PathBuf::from(&self.root),
                vec![self.source.clone()],
                self.arch,
            )
        };
        let mut task = Task::new(&request);
        task.files = &self.files;
        work(compiler, &task)
    }

    /// Hosts generate their sources, so the user may have no file to look a line up in.
    pub fn quote(&self, diagnostic: &mut Diagnostic) {
        let location = &diagnostic.location;
        let line = || {
            let index = MemoryFile::position(&self.files, Path::new(location.file.as_ref()?))?;
            let mut lines = self.files[index].contents().split(|&byte| byte == b'\n');
            lines.nth((location.line? as usize).checked_sub(1)?)
        };
        if let Some(line) = line() {
            let line = String::from_utf8_lossy(line);
            diagnostic
                .notes
                .insert(0, format!("the line is `{}`", line.trim()));
        }
    }

    pub fn log(&self, diagnostics: &[Diagnostic]) -> String {
        let mut log = String::new();
        // A program may be made only of functions for others.
        for diagnostic in diagnostics.iter().filter(|it| !it.is(Code::NoKernels)) {
            let mut diagnostic = diagnostic.clone();
            self.quote(&mut diagnostic);
            log += &(report::text(diagnostic) + "\n");
        }
        log
    }
}
