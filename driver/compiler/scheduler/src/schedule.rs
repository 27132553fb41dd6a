//! Runs sources and units in parallel, and gathers what they give in a fixed order.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashSet};
use std::sync::{Mutex, OnceLock, PoisonError};
use std::time::SystemTime;

use kpipe_formats::arch::Arch;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Location};
use kpipe_formats::source::{Language, Source, Stage};
use kpipe_formats::unit::{FailedKernel, Unit};
use kpipe_protocol::names::KernelFilter;
use kpipe_protocol::{Config, Options, Phase, Program, SourceJob, UnitIr};
use kpipe_tools::Toolkit;
use rayon::ScopeFifo;

use crate::assembler::Assembler;
use crate::cache::{Cache, Store};
use crate::unit::UnitBuild;
use crate::workers::{self, Workers};
use crate::{Output, Progress, Request, ready_ptx};

/// A source of more than this is likely to keep a second worker busy.
const MANY_KERNELS_BYTES: u64 = 4096;

pub struct Build<'r> {
    pub request: &'r Request,
    pub workers: Workers,
    pub assembler: Assembler,
    pub cache: Option<Cache>,
    jobs: Vec<Job>,
}

/// One source, for one architecture.
pub struct Job {
    pub source: SourceJob,
    /// Its units with source lines, made when a diagnostic first needs one.
    lined: OnceLock<Vec<UnitIr>>,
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
    (results.progress)(Progress {
        done: results.parts.len(),
        total: results.total,
    });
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
        if let Some(arch) = request
            .archs
            .iter()
            .find(|arch| arch.first_ptx_version() > assembler.ptx_version)
        {
            let message = format!(
                "ptxas at `{}` is too old for {arch}",
                toolkit.ptxas.display()
            );
            return Err(Failure::missing(
                Diagnostic::error("missing-tool", message)
                    .help("use the tools of CUDA 13, as `kpipe setup` fetches them"),
            ));
        }
        let config = Config {
            root: request.root.clone(),
            toolkit: Some(workers::toolkit_paths(&toolkit)?),
            passes: request.passes.clone(),
            ptx_version: assembler.ptx_version,
            time_passes: request.time_passes,
        };
        let tools: Vec<_> = assembler
            .files()
            .chain([
                workers::program(),
                std::env::current_exe().unwrap_or_default(),
            ])
            .collect();
        let cache = request
            .use_cache
            .then(Store::from_env)
            .transpose()?
            .map(|store| Cache::new(store, &config, &tools));
        let jobs = jobs
            .into_iter()
            .map(|source| Job {
                source,
                lined: OnceLock::new(),
            })
            .collect();
        Ok(Self {
            request,
            workers: Workers::new(config)?,
            assembler,
            cache,
            jobs,
        })
    }

    pub fn run(&self, progress: &(dyn Fn(Progress) + Sync)) -> Result<Output, Failure> {
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(self.request.jobs)
            .build()
            .map_err(|error| {
                Failure::usage(Diagnostic::error(
                    "bad-flag",
                    format!("cannot run {} jobs: {error}", self.request.jobs),
                ))
            })?;
        let results = &Mutex::new(Results {
            parts: BTreeMap::new(),
            total: self.jobs.len(),
            progress,
        });
        let mut jobs: Vec<_> = self.jobs.iter().enumerate().collect();
        jobs.sort_by_cached_key(|(_, job)| Reverse(self.size_of(&job.source)));
        pool.scope_fifo(|scope| {
            for (index, job) in jobs {
                scope.spawn_fifo(move |scope| self.start_source(scope, index, job, results));
            }
        });
        let parts =
            std::mem::take(&mut results.lock().unwrap_or_else(PoisonError::into_inner).parts);
        Ok(Output {
            profile: self.workers.finish(),
            ..merge(parts.into_values())?
        })
    }

    fn size_of(&self, job: &SourceJob) -> u64 {
        job.source
            .files
            .iter()
            .filter_map(|file| self.request.root.join(file).metadata().ok())
            .map(|found| found.len())
            .sum()
    }

    fn start_source<'s>(
        &'s self,
        scope: &ScopeFifo<'s>,
        index: usize,
        whole: &'s Job,
        results: &'s Mutex<Results<'_>>,
    ) {
        let job = &whole.source;
        if job.source.language == Language::Ptx {
            return record(results, (index, None), Ok(self.ready_ptx(job)), 0);
        }
        let warm_up = || {
            if self.jobs.len() < self.request.jobs && self.size_of(job) > MANY_KERNELS_BYTES {
                scope.spawn_fifo(|_| self.workers.warm_up());
            }
        };
        let mut program = match self.split(job, warm_up) {
            Ok(program) => program,
            Err(failure) => return record(results, (index, None), Err(failure), 0),
        };
        let mut failed: Vec<_> = program
            .refused
            .into_iter()
            .map(|name| failure_of(Some(name), &job.source, job.arch))
            .collect();
        failed.extend(
            program
                .units
                .is_none()
                .then(|| failure_of(None, &job.source, job.arch)),
        );
        let mut units: Vec<_> = program
            .units
            .take()
            .into_iter()
            .flatten()
            .enumerate()
            .collect();
        let part = Output {
            failed,
            left_out: program.left_out,
            diagnostics: program.diagnostics,
            inputs: program.inputs,
            ..Output::default()
        };
        record(results, (index, None), Ok(part), units.len());

        // The biggest first, so that none is left to run alone at the end.
        units.sort_by_key(|(_, unit)| Reverse(unit.bitcode.len()));
        for (number, unit) in units {
            let libraries = program.libraries.clone();
            scope.spawn_fifo(move |_| {
                record(
                    results,
                    (index, Some(number)),
                    UnitBuild::new(self, whole, &unit).run(&libraries),
                    0,
                )
            });
        }
    }

    fn split(&self, job: &SourceJob, on_miss: impl FnOnce()) -> Result<Program, Failure> {
        let (name, began) = (format!("`{}`", job.source.name), SystemTime::now());
        if let Some(program) = self.with_cache(&name, |cache| cache.program(job)) {
            return Ok(program);
        }
        on_miss();
        match self
            .workers
            .ask(&kpipe_protocol::Request::Split(job.clone()), &name)
            .map_err(|stop| stop.into_failure(&name))
        {
            Ok(program) => {
                self.with_cache(&name, |cache| cache.keep_program(job, &program, began));
                Ok(program)
            }
            Err(Failure {
                blame: Blame::Kernel,
                diagnostics,
            }) => {
                let place =
                    |diagnostic: Diagnostic| diagnostic.at(Location::new(&job.source.name, 0, 0));
                Ok(Program {
                    diagnostics: diagnostics.into_iter().map(place).collect(),
                    ..Program::default()
                })
            }
            other => other,
        }
    }

    /// `None` without a cache.
    pub fn with_cache<T>(
        &self,
        subject: &str,
        work: impl FnOnce(&Cache) -> Option<T>,
    ) -> Option<T> {
        self.cache.as_ref().and_then(|cache| {
            self.workers
                .recorder
                .time(Phase::Cache, subject, || work(cache))
        })
    }

    /// The unit that has this kernel, with source lines.
    pub fn lined_unit<'j>(&self, job: &'j Job, entry: &str) -> Option<&'j UnitIr> {
        let units = job.lined.get_or_init(|| {
            let options = Options {
                lines: true,
                ..job.source.options.clone()
            };
            self.split(
                &SourceJob {
                    options,
                    ..job.source.clone()
                },
                || (),
            )
            .ok()
            .and_then(|program| program.units)
            .unwrap_or_default()
        });
        units.iter().find(|ir| {
            ir.unit
                .kernels
                .iter()
                .any(|kernel| kernel.signature.entry == entry)
        })
    }

    fn ready_ptx(&self, job: &SourceJob) -> Output {
        let mut output = Output {
            inputs: job.source.files.clone(),
            ..Output::default()
        };
        let built = ready_ptx::read(&self.request.root, &job.source, job.arch)
            .map_err(|error| vec![error])
            .and_then(|mut unit| {
                let filter = KernelFilter::new(&job.kernel_globs);
                let unwanted = unit
                    .kernels
                    .extract_if(.., |kernel| !filter.accepts(&kernel.signature.name));
                output
                    .left_out
                    .extend(unwanted.map(|kernel| kernel.signature.name));
                if self.request.stop_after == Stage::Cubin {
                    let (ptx, what) = (
                        unit.code.ptx.as_deref().unwrap_or_default(),
                        format!("`{}`", job.source.name),
                    );
                    let assembled = self
                        .assembler
                        .assemble_with_program(ptx, job.arch, &job.options, &self.workers, &what)
                        .map_err(|failure| failure.diagnostics)?;
                    assembled
                        .map_err(|complaints| {
                            ready_ptx::explain(&complaints, &job.source, job.arch)
                        })?
                        .store_in(&mut unit);
                }
                Ok(unit)
            });
        match built {
            Ok(unit) => output
                .units
                .extend((!unit.kernels.is_empty()).then_some(unit)),
            Err(errors) => {
                (output.diagnostics, output.failed) =
                    (errors, vec![failure_of(None, &job.source, job.arch)])
            }
        }
        output
    }

    /// The PTX of a unit that was built before, with source lines.
    pub fn with_lines(&self, unit: &Unit) -> Option<String> {
        let is_its_job = |SourceJob { source, arch, .. }: &SourceJob| {
            source.name == unit.source
                && source.language != Language::Ptx
                && arch.capability() == unit.arch.capability()
        };
        let job = self.jobs.iter().find(|job| is_its_job(&job.source))?;
        UnitBuild::new(
            self,
            job,
            self.lined_unit(job, &unit.kernels.first()?.signature.entry)?,
        )
        .ptx_with_lines(&unit.kernels, unit.arch)
    }
}

pub fn failure_of(name: Option<String>, source: &Source, arch: Arch) -> FailedKernel {
    FailedKernel {
        name,
        source: source.name.clone(),
        arch,
    }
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
