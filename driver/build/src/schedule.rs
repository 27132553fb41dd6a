//! Runs sources and units in parallel, and gathers what they give in a fixed order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, PoisonError};

use kpipe_formats::arch::Arch;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Location};
use kpipe_formats::source::{Language, Source, Stage};
use kpipe_formats::unit::{FailedKernel, Unit};
use kpipe_protocol::names::KernelFilter;
use kpipe_protocol::{Config, Options, Program, SourceJob};
use kpipe_tools::Toolkit;
use rayon::ScopeFifo;

use crate::assembler::Assembler;
use crate::unit::UnitBuild;
use crate::workers::{self, Workers};
use crate::{Output, Progress, Request, ready_ptx};

pub struct Build<'r> {
    pub request: &'r Request,
    pub workers: Workers,
    pub assembler: Assembler,
    /// One for each source and architecture.
    jobs: Vec<SourceJob>,
}

/// What the tasks have given so far, by the number of the source's job and of the unit within it.
struct Results<'p> {
    parts: BTreeMap<(usize, Option<usize>), Result<Output, Failure>>,
    total: usize,
    progress: &'p (dyn Fn(Progress) + Sync),
}

fn record(
    results: &Mutex<Results<'_>>,
    key: (usize, Option<usize>),
    part: Result<Output, Failure>,
    new_tasks: usize,
) {
    let mut results = results.lock().unwrap_or_else(PoisonError::into_inner);
    results.parts.insert(key, part);
    results.total += new_tasks;
    (results.progress)(Progress { done: results.parts.len(), total: results.total });
}

impl<'r> Build<'r> {
    pub fn new(request: &'r Request) -> Result<Self, Failure> {
        let mut jobs = Vec::new();
        for source in &request.sources {
            let options = Options::of(source).map_err(Failure::usage)?;
            let job = |&arch| SourceJob {
                source: source.clone(),
                options: options.clone(),
                arch,
                kernel_globs: request.kernel_globs.clone(),
                launched: request.spellings_for(source),
            };
            jobs.extend(request.archs.iter().map(job));
        }
        let toolkit = Toolkit::find()?;
        let assembler = Assembler::new(&toolkit)?;
        if let Some(arch) = request.archs.iter().find(|arch| arch.first_ptx_version() > assembler.ptx_version)
        {
            let message = format!("ptxas at `{}` is too old for {arch}", toolkit.ptxas.display());
            return Err(Failure::missing(
                Diagnostic::error("missing-tool", message)
                    .help("use the tools of CUDA 13, as `kpipe setup` fetches them"),
            ));
        }
        let workers = Workers::new(Config {
            root: request.root.clone(),
            toolkit: Some(workers::toolkit_paths(&toolkit)?),
            passes: request.passes.clone(),
            ptx_version: assembler.ptx_version,
        })?;
        Ok(Self { request, workers, assembler, jobs })
    }

    pub fn run(&self, progress: &(dyn Fn(Progress) + Sync)) -> Result<Output, Failure> {
        let pool =
            rayon::ThreadPoolBuilder::new().num_threads(self.request.jobs).build().map_err(|error| {
                Failure::usage(Diagnostic::error(
                    "bad-flag",
                    format!("cannot run {} jobs: {error}", self.request.jobs),
                ))
            })?;
        let results = &Mutex::new(Results { parts: BTreeMap::new(), total: self.jobs.len(), progress });
        pool.scope_fifo(|scope| {
            for (index, job) in self.jobs.iter().enumerate() {
                scope.spawn_fifo(move |scope| self.start_source(scope, index, job, results));
            }
        });
        let parts = std::mem::take(&mut results.lock().unwrap_or_else(PoisonError::into_inner).parts);
        merge(parts.into_values())
    }

    fn start_source<'s>(
        &'s self,
        scope: &ScopeFifo<'s>,
        index: usize,
        job: &'s SourceJob,
        results: &'s Mutex<Results<'_>>,
    ) {
        if job.source.language == Language::Ptx {
            return record(results, (index, None), Ok(self.ready_ptx(job)), 0);
        }
        let mut program = match self.split(job) {
            Ok(program) => program,
            Err(failure) => return record(results, (index, None), Err(failure), 0),
        };
        let mut failed: Vec<_> =
            program.refused.into_iter().map(|name| failure_of(Some(name), &job.source, job.arch)).collect();
        failed.extend(program.units.is_none().then(|| failure_of(None, &job.source, job.arch)));
        let mut units: Vec<_> = program.units.take().into_iter().flatten().enumerate().collect();
        let part = Output {
            units: Vec::new(),
            failed,
            left_out: program.left_out,
            diagnostics: program.diagnostics,
            inputs: program.inputs,
        };
        record(results, (index, None), Ok(part), units.len());

        // The biggest first, so that none is left to run alone at the end.
        units.sort_by_key(|(_, unit)| Reverse(unit.bitcode.len()));
        for (number, unit) in units {
            scope.spawn_fifo(move |_| {
                record(results, (index, Some(number)), UnitBuild::new(self, job, &unit).run(), 0)
            });
        }
    }

    fn split(&self, job: &SourceJob) -> Result<Program, Failure> {
        let name = &job.source.name;
        match self
            .workers
            .ask(&kpipe_protocol::Request::Split(job.clone()))
            .map_err(|stop| stop.into_failure(&format!("`{name}`")))
        {
            Err(Failure { blame: Blame::Kernel, diagnostics }) => {
                let diagnostics = diagnostics
                    .into_iter()
                    .map(|diagnostic| diagnostic.at(Location::new(name, 0, 0)))
                    .collect();
                Ok(Program { diagnostics, ..Program::default() })
            }
            other => other,
        }
    }

    fn ready_ptx(&self, job: &SourceJob) -> Output {
        let mut output = Output { inputs: job.source.files.clone(), ..Output::default() };
        let built = ready_ptx::read(&self.request.root, &job.source, job.arch)
            .map_err(|error| vec![error])
            .and_then(|mut unit| {
                let filter = KernelFilter::new(&job.kernel_globs);
                let unwanted = unit.kernels.extract_if(.., |kernel| !filter.accepts(&kernel.signature.name));
                output.left_out.extend(unwanted.map(|kernel| kernel.signature.name));
                if self.request.stop_after == Stage::Cubin {
                    let (ptx, what) =
                        (unit.code.ptx.as_deref().unwrap_or_default(), format!("`{}`", job.source.name));
                    let assembled = self
                        .assembler
                        .assemble(ptx, job.arch, &job.options, self.workers.limits, &what)
                        .map_err(|error| vec![error])?;
                    assembled
                        .map_err(|complaints| ready_ptx::explain(&complaints, &job.source, job.arch))?
                        .store_in(&mut unit);
                }
                Ok(unit)
            });
        match built {
            Ok(unit) => output.units.extend((!unit.kernels.is_empty()).then_some(unit)),
            Err(errors) => {
                (output.diagnostics, output.failed) = (errors, vec![failure_of(None, &job.source, job.arch)])
            }
        }
        output
    }

    /// The PTX of a unit that was built before, with source lines.
    pub fn with_lines(&self, unit: &Unit) -> Option<String> {
        let is_its_job = |job: &&SourceJob| {
            job.source.name == unit.source && job.arch.capability() == unit.arch.capability()
        };
        let job = self.jobs.iter().find(is_its_job).filter(|job| job.source.language != Language::Ptx)?;
        let first = &unit.kernels.first()?.signature;
        let units = self.split(job).ok()?.units?;
        let again =
            units.iter().find(|again| again.unit.kernels.iter().any(|kernel| kernel.signature == *first))?;
        UnitBuild::new(self, job, again).ptx_with_lines(&unit.kernels, unit.arch)
    }
}

pub fn failure_of(name: Option<String>, source: &Source, arch: Arch) -> FailedKernel {
    FailedKernel { name, source: source.name.clone(), arch }
}

/// What several architectures or units have in common is said once.
fn merge(parts: impl Iterator<Item = Result<Output, Failure>>) -> Result<Output, Failure> {
    fn distinct<T: Clone + Eq + std::hash::Hash>(items: &mut Vec<T>) {
        let mut seen = HashSet::new();
        items.retain(|item| seen.insert(item.clone()));
    }
    let mut all = Output::default();
    for part in parts {
        let part = part?;
        all.units.extend(part.units);
        all.failed.extend(part.failed);
        all.left_out.extend(part.left_out);
        all.diagnostics.extend(part.diagnostics);
        all.inputs.extend(part.inputs);
    }
    distinct(&mut all.left_out);
    distinct(&mut all.diagnostics);
    distinct(&mut all.inputs);
    Ok(all)
}
