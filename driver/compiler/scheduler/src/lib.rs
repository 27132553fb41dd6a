//! Schedules a build: rayon's threads each drive a compile worker, and ptxas.

#![forbid(unsafe_code)]

mod assembler;
pub mod cache;
mod explain;
mod inspect;
mod limits;
pub mod profile;
mod ready_ptx;
mod schedule;
mod unit;
mod workers;

use std::path::{Path, PathBuf};

use kpipe_formats::arch::{Arch, PtxVersion};
use kpipe_formats::diagnostic::{Diagnostic, Failure, Location};
use kpipe_formats::source::{Language, Passes, Source, Stage};
use kpipe_formats::unit::{FailedKernel, Unit};
use kpipe_protocol::{Config, Emitted, Options, SourceJob};
use kpipe_tools::Toolkit;

pub use assembler::PTX_VERSION_VARIABLE;
pub use inspect::{BySource, Counts, count_operations, syntax_tree};
pub use kpipe_protocol::WorkerInfo;
pub use workers::toolkit_paths;

use crate::schedule::Build;
use crate::workers::Workers;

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
    /// Every file that was read, system headers apart.
    pub inputs: Vec<PathBuf>,
    pub profile: profile::Profile,
}

/// A kernel that fails is part of the output; a failure is what stops the whole build.
pub fn build(request: &Request, progress: &(dyn Fn(Progress) + Sync)) -> Result<Output, Failure> {
    Build::new(request)?.run(progress)
}

/// Runs `passes` on a source, and gives the IR unless there was an error. CUDA templates are instantiated for
/// the kernels in `launched`.
pub fn run_passes(
    root: &Path,
    source: &Source,
    passes: &Passes,
    arch: Arch,
    launched: Vec<String>,
) -> Result<(Option<String>, Vec<Diagnostic>), Failure> {
    if source.language == Language::Ptx {
        let message = format!("`{}` is PTX, and passes run on IR", source.name);
        return Err(Failure::usage(Diagnostic::error("bad-passes", message)));
    }
    let options = Options::of(source).map_err(Failure::usage)?;
    let toolkit = Toolkit::find()
        .and_then(|toolkit| workers::toolkit_paths(&toolkit))
        .ok();
    let config = Config {
        root: root.to_owned(),
        toolkit,
        passes: passes.clone(),
        ptx_version: assembler::NEWEST_PTX,
        time_passes: false,
    };
    let job = SourceJob {
        source: source.clone(),
        options,
        arch,
        kernel_globs: Vec::new(),
        launched,
    };
    let emitted: Emitted = Workers::new(config)?
        .ask(&kpipe_protocol::Request::Opt(job), &source.name)
        .map_err(|stop| stop.into_failure(&format!("`{}`", source.name)))?;
    Ok((emitted.text, emitted.diagnostics))
}

/// The source line of a PTX function's instruction. Units are built without lines, so this builds one again.
pub fn source_line(
    request: &Request,
    unit: &Unit,
    function: &str,
    instruction: usize,
) -> Option<Location> {
    let plain = kpipe_ptx::parse(unit.code.ptx.as_deref()?).ok()?;
    let lined = kpipe_ptx::parse(&Build::new(request).ok()?.with_lines(unit)?).ok()?;
    let [before, after] =
        [&plain, &lined].map(|module| module.functions.iter().find(|found| found.name == function));
    let (before, after) = (before?.instructions(), after?.instructions());
    // Lines may change the order of neighbours, but hardly that of instructions of one kind.
    let kind = before.get(instruction)?.mnemonic();
    let rank = before[..instruction]
        .iter()
        .filter(|other| other.mnemonic() == kind)
        .count();
    let place = lined
        .source_stack(
            after
                .iter()
                .filter(|other| other.mnemonic() == kind)
                .nth(rank)?,
        )
        .next()?;
    (place.line > 0).then(|| {
        Location::new(
            place.file.trim_start_matches("./"),
            place.line,
            place.column,
        )
    })
}

/// The version of the PTX that is built for this toolkit's ptxas.
pub fn ptx_version(toolkit: &Toolkit) -> Result<PtxVersion, Failure> {
    Ok(assembler::Assembler::new(toolkit)?.ptx_version)
}

/// Starts a worker, to see that it and LLVM are there.
pub fn worker_info() -> Result<WorkerInfo, Failure> {
    workers::identify()
}
