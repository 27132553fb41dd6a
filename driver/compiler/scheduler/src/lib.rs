//! Builds sources to PTX and cubins. A [`Compiler`] schedules the work over its worker processes and ptxas.
//!
//! The free functions each make a compiler for one call, with the settings of the environment.

#![forbid(unsafe_code)]

mod assembler;
pub mod cache;
mod compiler;
mod deferred;
mod explain;
mod inspect;
mod limits;
mod lines;
pub mod profile;
mod ready_ptx;
mod results;
mod schedule;
mod settings;
mod task;
mod unit;
mod workers;

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

use kpipe_formats::arch::{Arch, PtxVersion};
use kpipe_formats::diagnostic::{Diagnostic, Failure, Location};
use kpipe_formats::source::{Language, Passes, Source, Stage};
use kpipe_formats::unit::{FailedKernel, Unit};
use kpipe_protocol::{Options, Parsed, SourceJob};
use kpipe_tools::Toolkit;

pub use compiler::Compiler;
pub use deferred::Outline;
pub use inspect::{BySource, Counts, ObjectFile};
pub use kpipe_protocol::{MemoryFile, WorkerInfo};
pub use settings::{CacheSettings, PTX_VERSION_VARIABLE, Settings};
pub use task::{Cancel, Compiled, Task};

#[derive(Clone, Debug)]
pub struct Request {
    /// What relative paths start from.
    pub root: PathBuf,
    pub sources: Vec<Source>,
    pub archs: Vec<Arch>,
    pub passes: Passes,
    /// Kernels that match none are left out, unless this is empty.
    pub kernel_globs: Vec<String>,
    pub launched: Vec<Launched>,
    pub stop_after: Stage,
    pub jobs: usize,
    pub use_cache: bool,
    pub time_passes: bool,
}

impl Request {
    /// Builds every kernel to its cubin, in one job and without the cache.
    pub fn new(root: impl Into<PathBuf>, sources: Vec<Source>, arch: Arch) -> Self {
        Self {
            root: root.into(),
            sources,
            archs: vec![arch],
            passes: Passes::default(),
            kernel_globs: Vec::new(),
            launched: Vec::new(),
            stop_after: Stage::Cubin,
            jobs: 1,
            use_cache: false,
            time_passes: false,
        }
    }

    /// One for each source and architecture.
    fn source_jobs(&self) -> Result<Vec<SourceJob>, Failure> {
        let mut jobs = Vec::new();
        for source in &self.sources {
            let options = Options::of(source).map_err(Failure::usage)?;
            jobs.extend(self.archs.iter().map(|&arch| SourceJob {
                source: source.clone(),
                options: options.clone(),
                arch,
                kernel_globs: self.kernel_globs.clone(),
                launched: self.spellings_for(source),
            }));
        }
        Ok(jobs)
    }

    /// The launches' kernel names, for a source whose front end has a use for them.
    fn spellings_for(&self, source: &Source) -> Vec<String> {
        let is_meant =
            |path: &str| Path::new(&source.name).ends_with(path.trim_start_matches("./"));
        let launches = self
            .launched
            .iter()
            .filter(|launch| launch.source.as_deref().is_none_or(is_meant));
        launches
            .filter(|_| source.language == Language::Cuda)
            .map(|launch| launch.kernel.clone())
            .collect()
    }
}

/// What a build must know of a launch.
#[derive(Clone, Debug)]
pub struct Launched {
    pub kernel: String,
    pub source: Option<String>,
    /// Also set for an OpenCL launch whose local size does not divide its global size.
    pub has_offset: bool,
}

/// Counts sources and units. The total grows as sources are split.
#[derive(Clone, Copy, Debug)]
pub struct Progress {
    pub done: usize,
    pub total: usize,
}

/// In the order of the sources and of their kernels, whatever the number of jobs.
#[derive(Debug, Default)]
pub struct Output {
    pub units: Vec<Unit>,
    pub failed: Vec<FailedKernel>,
    /// The kernels that `kernel_globs` excluded.
    pub left_out: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    /// Every file of the user's that was read: sources, headers and plugins.
    pub inputs: Vec<PathBuf>,
    pub profile: profile::Profile,
}

fn from_env() -> Result<Compiler, Failure> {
    Settings::from_env().map(Compiler::new)
}

/// As [`Compiler::build`].
pub fn build(request: &Request, progress: &(dyn Fn(Progress) + Sync)) -> Result<Output, Failure> {
    let task = Task {
        progress,
        ..Task::new(request)
    };
    Ok(from_env()?.build(&task)?.output)
}

/// As [`Compiler::run_passes`].
pub fn run_passes(
    root: &Path,
    source: &Source,
    passes: &Passes,
    arch: Arch,
    launched: Vec<String>,
) -> Result<(Option<String>, Vec<Diagnostic>), Failure> {
    from_env()?.run_passes(root, source, passes, arch, launched)
}

/// As [`Compiler::syntax_tree`].
pub fn syntax_tree(
    root: &Path,
    source: &Source,
    arch: Arch,
    kernel_globs: &[String],
) -> Result<Parsed, Failure> {
    from_env()?.syntax_tree(root, source, arch, kernel_globs)
}

/// As [`Compiler::count_operations`].
pub fn count_operations(request: &Request) -> Result<Counts, Failure> {
    from_env()?.count_operations(&Task::new(request))
}

/// As [`Compiler::source_line`].
pub fn source_line(
    request: &Request,
    unit: &Unit,
    function: &str,
    instruction: usize,
) -> Option<Location> {
    let compiler = from_env().ok()?;
    compiler.source_line(&Task::new(request), unit, function, instruction)
}

/// The version of the PTX that is built for this toolkit's ptxas.
pub fn ptx_version(toolkit: &Toolkit) -> Result<PtxVersion, Failure> {
    let settings = Settings {
        toolkit: Ok(toolkit.clone()),
        assembler_library: toolkit.assembler_library(),
        ..Settings::from_env()?
    };
    Compiler::new(settings).ptx_version()
}

/// As [`Compiler::worker_info`].
pub fn worker_info() -> Result<WorkerInfo, Failure> {
    from_env()?.worker_info()
}

/// What a worker needs of a toolkit, with the precompiled headers in kpipe's data folder.
pub fn toolkit_paths(toolkit: &Toolkit) -> Result<kpipe_protocol::Toolkit, Failure> {
    Ok(workers::paths_of(toolkit, settings::header_cache()?))
}

/// No lock here guards anything that a panic leaves half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
