//! Asks workers about a source, rather than for its code.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::source::{Language, Passes, Source, Stage};
use kpipe_formats::stats::{Operations, Written};
use kpipe_formats::unit::Unit;
use kpipe_protocol::internal::{Described, FAT_BINARY, HostObject, Question};
use kpipe_protocol::options::Extras;
use kpipe_protocol::{Emitted, MemoryFile, Options, Parsed, SourceJob};
use rayon::prelude::*;

use crate::assembler::NEWEST_PTX;
use crate::schedule::threads;
use crate::workers::Workers;
use crate::{Compiler, Request, Task};

/// A source's name and an architecture, and what is known of each kernel by its symbol.
pub type BySource<T> = HashMap<(String, Arch), Vec<(String, T)>>;

/// The IR, unless there is an error among the diagnostics.
type PassesRun = (Option<String>, Vec<Diagnostic>);

#[non_exhaustive]
pub struct ObjectFile {
    /// `None` after an error.
    pub bytes: Option<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
    /// The user's files that were read.
    pub inputs: Vec<PathBuf>,
}

#[derive(Default)]
pub struct Counts {
    pub written: BySource<Written>,
    pub compiled: BySource<Operations>,
}

impl Compiler {
    /// Kernel templates are instantiated for those of `kernel_globs` that have template arguments.
    pub fn syntax_tree(
        &self,
        root: &Path,
        source: &Source,
        arch: Arch,
        kernel_globs: &[String],
    ) -> Result<Parsed, Failure> {
        if !has_tree(source) {
            let name = &source.name;
            let message = format!("`{name}` is neither OpenCL nor CUDA, so it has no syntax tree");
            let error = Code::UnknownLanguage.error(message);
            return Err(Failure::usage(error));
        }
        // A template that nothing instantiates is shown as it is, so its bare name is no spelling to try.
        let launched = kernel_globs.iter().filter(|glob| glob.contains('<'));
        let job = self.lone_job(source, arch, launched.cloned().collect())?;
        let workers = self.workers_in(root, &Passes::default(), &[])?;
        Ok(workers.ask_about(Question::Tree, &job)?.value)
    }

    /// Checks a source and, if it is CUDA, describes its device code for translation. Templates are
    /// instantiated for the kernels in `launched`.
    #[doc(hidden)]
    pub fn describe_device_code(
        &self,
        root: &Path,
        source: &Source,
        arch: Arch,
        launched: Vec<String>,
    ) -> Result<Described, Failure> {
        let job = self.lone_job(source, arch, launched)?;
        let workers = self.workers_in(root, &Passes::default(), &[])?;
        Ok(workers.ask_about(Question::Describe, &job)?.value)
    }

    /// Runs `passes` on a source, and gives the IR unless there was an error. CUDA templates are
    /// instantiated for the kernels in `launched`.
    pub fn run_passes(
        &self,
        root: &Path,
        source: &Source,
        passes: &Passes,
        arch: Arch,
        launched: Vec<String>,
    ) -> Result<PassesRun, Failure> {
        Ok(self
            .run_passes_aloud(root, source, passes, arch, launched, &[])?
            .0)
    }

    /// As [`Self::run_passes`], for a source that may be among `files`. Also gives what the passes printed.
    pub fn run_passes_aloud(
        &self,
        root: &Path,
        source: &Source,
        passes: &Passes,
        arch: Arch,
        launched: Vec<String>,
        files: &[MemoryFile],
    ) -> Result<(PassesRun, String), Failure> {
        if source.language == Language::Ptx {
            let message = format!("`{}` is PTX, and passes run on IR", source.name);
            return Err(Failure::usage(Code::BadPasses.error(message)));
        }
        let job = self.lone_job(source, arch, launched)?;
        let options = Extras::of(source).map_err(Failure::usage)?.llvm;
        let workers = (self.workers_in(root, passes, files)?).with_options(options.into_iter());
        let emitted: Emitted = workers.ask_about(Question::Opt, &job)?.value;
        Ok(((emitted.text, emitted.diagnostics), workers.profile().log))
    }

    /// Compiles a CUDA source's host code to an object file that carries `fat_binary`, its device code.
    pub fn host_object(
        &self,
        root: &Path,
        source: &Source,
        arch: Arch,
        fat_binary: Vec<u8>,
    ) -> Result<ObjectFile, Failure> {
        let job = self.lone_job(source, arch, Vec::new())?;
        let config = self.config(root, &Passes::default(), self.ptx_version()?)?;
        let files = [MemoryFile::new(FAT_BINARY, fat_binary)];
        let workers = Workers::new(self, config, &files, None)?;
        let answer = workers.ask_about::<HostObject>(Question::HostCode, &job)?;
        Ok(ObjectFile {
            bytes: answer.value.bytes,
            diagnostics: answer.value.diagnostics,
            inputs: answer.inputs,
        })
    }

    /// Counts the operations in the task's sources, and in their optimized IR.
    pub fn count_operations(&self, task: &Task<'_>) -> Result<Counts, Failure> {
        let mut request = Request {
            stop_after: Stage::Ir,
            ..task.request.clone()
        };
        let sources = &mut request.sources;
        sources.retain(|source| source.language != Language::Ptx);
        let to_ir = Task {
            request: &request,
            ..*task
        };
        let units = self.build(&to_ir)?.output.units;
        let mut jobs = request.source_jobs()?;
        jobs.retain(|job| has_tree(&job.source));

        let config = self.config(&request.root, &Passes::default(), NEWEST_PTX)?;
        let workers = Workers::new(self, config, task.files, task.cancel)?;
        let written = |job: SourceJob| {
            let answer = workers.ask_about(Question::CountWritten, &job);
            let kernels = answer.map(|answer| answer.value);
            ((job.source.name, job.arch), kernels)
        };
        let compiled = |unit: Unit| {
            let request = kpipe_protocol::Request::CountCompiled(unit.code.ir?);
            let name = format!("`{}`", unit.source);
            let answer = workers.ask(request, &name);
            let kernels = answer.map_err(|stop| stop.into_failure(&name));
            Some(((unit.source, unit.arch), kernels))
        };
        threads(request.jobs)?.install(|| {
            Ok(Counts {
                written: gather(jobs.into_par_iter().map(written).collect())?,
                compiled: gather(units.into_par_iter().filter_map(compiled).collect())?,
            })
        })
    }

    fn lone_job(
        &self,
        source: &Source,
        arch: Arch,
        launched: Vec<String>,
    ) -> Result<SourceJob, Failure> {
        let options = Options::of(source).map_err(Failure::usage)?;
        if let (Language::Cuda, Err(missing)) = (source.language, &self.settings.toolkit) {
            return Err(missing.clone());
        }
        Ok(SourceJob {
            source: source.clone(),
            options,
            arch,
            kernel_globs: Vec::new(),
            launched,
        })
    }

    fn workers_in<'a>(
        &'a self,
        root: &Path,
        passes: &Passes,
        files: &'a [MemoryFile],
    ) -> Result<Workers<'a>, Failure> {
        Workers::new(self, self.config(root, passes, NEWEST_PTX)?, files, None)
    }
}

type Counted<T> = ((String, Arch), Result<Vec<(String, T)>, Failure>);

fn gather<T>(answers: Vec<Counted<T>>) -> Result<BySource<T>, Failure> {
    let mut gathered = BySource::new();
    for (key, answer) in answers {
        match answer {
            Ok(kernels) => gathered.entry(key).or_default().extend(kernels),
            // A source that the compiler can't get through has failed its build too, and costs only itself.
            Err(failure)
                if failure.blame == Blame::Kernel
                    && failure
                        .diagnostics
                        .iter()
                        .all(|error| !error.is(Code::Crash)) => {}
            Err(failure) => return Err(failure),
        }
    }
    Ok(gathered)
}

fn has_tree(source: &Source) -> bool {
    matches!(source.language, Language::OpenCl | Language::Cuda)
}
