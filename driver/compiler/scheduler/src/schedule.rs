//! Runs a task's sources and units, in parallel where there are several.

use std::cmp::Reverse;
use std::path::PathBuf;
use std::sync::OnceLock;

use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Location};
use kpipe_formats::source::{Language, Source};
use kpipe_formats::unit::{FailedKernel, Kernel, Unit};
use kpipe_protocol::gate::{Folder, Limits};
use kpipe_protocol::internal::{Question, Recorded};
use kpipe_protocol::options::Extras;
use kpipe_protocol::{MemoryFile, Options, Phase, SourceJob, UnitIr};
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::assembler::Assembler;
use crate::cache::{Cache, Split};
use crate::results::Results;
use crate::task::Subject;
use crate::unit::{UnitBuild, named, start_of};
use crate::workers::Workers;
use crate::{Cancel, Compiled, Compiler, Output, Request, Task, ready_ptx};

/// A source of more than this is likely to keep a second worker busy.
const MANY_KERNELS_BYTES: u64 = 4096;

pub struct Build<'a> {
    pub compiler: &'a Compiler,
    pub request: &'a Request,
    pub task: Task<'a>,
    pub workers: Workers<'a>,
    pub assembler: &'a Assembler,
    pub cache: Option<Cache>,
    /// In a bisection of the passes.
    pub pass_limits: Option<Limits>,
    pub jobs: Vec<Job>,
}

/// One source, for one architecture.
pub struct Job {
    pub source: SourceJob,
    pub extras: Extras,
    /// Its units with source lines, made when a diagnostic first needs one.
    lined: OnceLock<Vec<UnitIr>>,
}

/// A unit that is still to be built.
struct Pending {
    job: usize,
    number: usize,
    ir: UnitIr,
    libraries: [u8; 32],
}

/// 0 stands for one for each core.
pub fn threads(count: usize) -> Result<ThreadPool, Failure> {
    let pool = ThreadPoolBuilder::new().num_threads(count).build();
    pool.map_err(|error| {
        let message = format!("cannot run {count} jobs: {error}");
        Failure::usage(Code::BadFlag.error(message))
    })
}

impl<'a> Build<'a> {
    pub fn new(compiler: &'a Compiler, task: Task<'a>) -> Result<Self, Failure> {
        let request = task.request;
        let mut jobs = Vec::new();
        for source in request.source_jobs()? {
            jobs.push(Job {
                extras: Extras::of(&source.source).map_err(Failure::usage)?,
                source,
                lined: OnceLock::new(),
            });
        }
        let assembler = compiler.assembler()?;
        for &arch in &request.archs {
            assembler.check_knows(arch)?;
        }
        let mut config = compiler.config(&request.root, &request.passes, assembler.ptx_version)?;
        config.time_passes = request.time_passes;
        let llvm_options = jobs.iter().flat_map(|job| job.extras.llvm.clone());
        let workers =
            Workers::new(compiler, config, task.files, task.cancel)?.with_options(llvm_options);
        // Whoever gives LLVM options wants to see it work, and what another LLVM reads is not known.
        let uses_cache = request.use_cache
            && jobs.iter().all(|job| job.extras.llvm.is_empty())
            && !compiler.settings.has_other_llvm();
        let gate = compiler.settings.pass_gate.clone();
        let pass_limits = gate.map(|folder| Folder(folder).limits().unwrap_or_default());
        let settings = uses_cache.then_some(&compiler.settings);
        let cache = settings
            .and_then(|settings| Cache::of_task(settings, &workers.config, assembler, task.files));
        Ok(Self {
            compiler,
            request,
            task,
            workers,
            assembler,
            cache,
            pass_limits,
            jobs,
        })
    }

    pub fn run(&self) -> Result<Compiled, Failure> {
        let results = Results::new(self.jobs.len(), self.task.progress);
        match self.jobs.len() {
            0 => {}
            1 => self.run_one_source(&results)?,
            _ => self.run_sources(&results)?,
        }
        Cancel::check(self.task.cancel)?;
        let mut compiled = results.merge()?;
        let plugins = self.request.passes.plugins.iter().cloned();
        compiled.output.inputs.extend(plugins);
        compiled.output.profile = self.workers.profile();
        Ok(compiled)
    }

    /// One small kernel starts no thread.
    fn run_one_source(&self, results: &Results<'_>) -> Result<(), Failure> {
        let units = std::thread::scope(|scope| {
            let thread = std::thread::Builder::new();
            let warm_up = || drop(thread.spawn_scoped(scope, || self.workers.warm_up()));
            self.start_source(0, results, warm_up)
        });
        let count = match self.request.jobs {
            0 => units.len().min(cores()),
            jobs => units.len().min(jobs),
        };
        if count <= 1 {
            for unit in units {
                self.build_unit(&unit, results);
            }
            return Ok(());
        }
        threads(count)?.scope_fifo(|scope| {
            for unit in units {
                scope.spawn_fifo(move |_| self.build_unit(&unit, results));
            }
        });
        Ok(())
    }

    fn run_sources(&self, results: &Results<'_>) -> Result<(), Failure> {
        let mut order: Vec<_> = (0..self.jobs.len()).collect();
        order.sort_by_cached_key(|&index| Reverse(self.size_of(&self.jobs[index].source)));
        threads(self.request.jobs)?.scope_fifo(|scope| {
            for index in order {
                scope.spawn_fifo(move |scope| {
                    let warm_up = || scope.spawn_fifo(|_| self.workers.warm_up());
                    for unit in self.start_source(index, results, warm_up) {
                        scope.spawn_fifo(move |_| self.build_unit(&unit, results));
                    }
                });
            }
        });
        Ok(())
    }

    fn size_of(&self, job: &SourceJob) -> u64 {
        let size = |file: &PathBuf| match MemoryFile::position(self.task.files, file) {
            Some(index) => self.task.files[index].contents().len() as u64,
            None => (self.request.root.join(file).metadata()).map_or(0, |found| found.len()),
        };
        job.source.files.iter().map(size).sum()
    }

    /// Gives the source's units, the biggest first, so that none is left to run alone at the end.
    /// `warm_up` starts a second worker on another thread.
    fn start_source(
        &self,
        index: usize,
        results: &Results<'_>,
        warm_up: impl FnOnce(),
    ) -> Vec<Pending> {
        let job = &self.jobs[index].source;
        let on_miss = || {
            let has_spare_thread = self.jobs.len() < self.request.jobs;
            if has_spare_thread && !self.workers.has_two() && self.size_of(job) > MANY_KERNELS_BYTES
            {
                warm_up();
            }
        };
        let mut units = Vec::new();
        let part = if job.source.language == Language::Ptx {
            ready_ptx::build(self, job).map(|output| part_of(output, &job.source, None))
        } else {
            self.split(job, on_miss).map(|mut split| {
                let irs = split
                    .program
                    .units
                    .iter_mut()
                    .flat_map(std::mem::take)
                    .enumerate();
                units.extend(irs.map(|(number, ir)| Pending {
                    job: index,
                    number,
                    ir,
                    libraries: split.libraries.hash,
                }));
                self.part_of_source(split, job)
            })
        };
        if let Ok(part) = &part {
            let root = &self.workers.config.root;
            self.compiler.note_read(root, &part.output.inputs);
        }
        results.record((index, None), part, units.len());
        units.sort_by_key(|unit| Reverse(unit.ir.bitcode.len()));
        units
    }

    fn part_of_source(&self, split: Split, job: &SourceJob) -> Compiled {
        let (program, source) = (split.program, &job.source);
        let whole = program.units.is_none().then_some(None);
        let failed = program.refused.into_iter().map(Some).chain(whole);
        let output = Output {
            failed: failed
                .map(|name| failure_of(name, source, job.arch))
                .collect(),
            left_out: program.left_out,
            diagnostics: program.diagnostics,
            inputs: self.files_on_disk(source).chain(program.inputs).collect(),
            ..Output::default()
        };
        let of_source = |(entry, params)| ((source.name.clone(), entry), params);
        Compiled {
            declared: split.declared.into_iter().map(of_source).collect(),
            lookups: split.lookups,
            shared: [split.headers, vec![split.libraries]].concat(),
            ..part_of(output, source, None)
        }
    }

    pub fn files_on_disk(&self, source: &Source) -> impl Iterator<Item = PathBuf> {
        let files = source.files.iter();
        let on_disk = files.filter(|file| MemoryFile::position(self.task.files, file).is_none());
        on_disk.map(|file| file.strip_prefix(".").unwrap_or(file).to_owned())
    }

    fn build_unit(&self, unit: &Pending, results: &Results<'_>) {
        let job = &self.jobs[unit.job];
        let part = Cancel::check(self.task.cancel)
            .and_then(|()| UnitBuild::new(self, job, &unit.ir).run(unit.libraries));
        results.record((unit.job, Some(unit.number)), part, 0);
    }

    pub(crate) fn split(&self, job: &SourceJob, on_miss: impl FnOnce()) -> Result<Split, Failure> {
        let name = format!("`{}`", job.source.name);
        if let Some(split) = self.with_cache(&name, |cache| cache.split(job)) {
            return Ok(split);
        }
        on_miss();
        match self.workers.ask_about::<Recorded>(Question::Split, job) {
            Ok(answer) => {
                let split = Split::from(answer.value);
                self.with_cache(&name, |cache| cache.keep_split(job, &split));
                Ok(split)
            }
            Err(failure) if failure.blame == Blame::Kernel => {
                let place = |error: Diagnostic| error.at(Location::new(&job.source.name, 0, 0));
                let mut split = Split::from(Recorded::default());
                split.program.diagnostics = failure.diagnostics.into_iter().map(place).collect();
                Ok(split)
            }
            Err(failure) => Err(failure),
        }
    }

    /// `None` without a cache.
    pub fn with_cache<T>(
        &self,
        subject: &str,
        work: impl FnOnce(&Cache) -> Option<T>,
    ) -> Option<T> {
        let cache = self.cache.as_ref()?;
        let recorder = &self.workers.recorder;
        recorder.time(Phase::Cache, subject, || work(cache))
    }

    /// The unit that has these kernels, with source lines.
    pub fn lined_unit<'j>(&self, job: &'j Job, kernels: &[Kernel]) -> Option<&'j UnitIr> {
        let units = job.lined.get_or_init(|| {
            let mut lined = job.source.clone();
            lined.options = Options {
                lines: true,
                ..lined.options
            };
            let split = self.split(&lined, || ()).ok();
            split
                .and_then(|split| split.program.units)
                .unwrap_or_default()
        });
        units.iter().find(|ir| holds(&ir.unit, kernels))
    }

    /// The job that built a unit.
    fn origin_of(&self, unit: &Unit) -> Option<&Job> {
        let jobs = self.jobs.iter();
        let of_source = jobs.filter(|job| job.source.source.name == unit.source);
        // The unit may have been raised to the exact variant of its architecture.
        of_source
            .filter(|job| job.source.arch.capability() == unit.arch.capability())
            .min_by_key(|job| job.source.arch != unit.arch)
    }

    /// The PTX of a unit that was built before, with source lines.
    pub fn with_lines(&self, unit: &Unit) -> Option<String> {
        let job = self.origin_of(unit)?;
        if job.source.source.language == Language::Ptx {
            return None;
        }
        UnitBuild::new(self, job, self.lined_unit(job, &unit.kernels)?)
            .ptx_with_lines(&unit.kernels, unit.arch)
    }

    /// Takes a unit that was built before from its PTX to its cubin, and returns warnings.
    pub fn assemble(&self, unit: &mut Unit) -> Result<Vec<Diagnostic>, Failure> {
        let (Some(job), Some(ptx)) = (self.origin_of(unit), &unit.code.ptx) else {
            let message = format!("this task built no such PTX of `{}`", unit.source);
            return Err(Failure::usage(Code::Usage.error(message)));
        };
        if job.source.source.language == Language::Ptx {
            return ready_ptx::assemble(self, &job.source, unit).map(|()| Vec::new());
        }
        let (assembler, what) = (self.assembler, named(&unit.kernels));
        let complaints =
            match assembler.assemble(ptx, unit.arch, &job.source, &self.workers, &what)? {
                Ok(assembled) => {
                    assembled.store_in(unit);
                    return Ok(Vec::new());
                }
                Err(complaints) => complaints,
            };
        // Without its IR there are neither lines to name nor another architecture to try.
        let units = self.split(&job.source, || ())?.program.units;
        let mut units = units.iter().flatten();
        let (rebuilt, diagnostics) = match units.find(|ir| holds(&ir.unit, &unit.kernels)) {
            Some(ir) => UnitBuild::new(self, job, ir).attempt(&unit.kernels)?,
            None => {
                let start = &start_of(&unit.kernels, &job.source);
                let errors = crate::explain::explain(&complaints, ptx, unit.arch, &what, start);
                (None, errors)
            }
        };
        let Some(rebuilt) = rebuilt else {
            let blame = Blame::Kernel;
            return Err(Failure { blame, diagnostics });
        };
        *unit = rebuilt;
        Ok(diagnostics)
    }
}

fn cores() -> usize {
    std::thread::available_parallelism().map_or(1, usize::from)
}

/// A unit without kernels is its source's only one.
fn holds(unit: &Unit, kernels: &[Kernel]) -> bool {
    let is_first = |kernel: &Kernel| kernel.signature.entry == kernels[0].signature.entry;
    kernels.is_empty() || unit.kernels.iter().any(is_first)
}

/// A part of a build whose diagnostics are all about one source, or one of its kernels.
pub fn part_of(output: Output, source: &Source, kernel: Option<&str>) -> Compiled {
    let subject = || Subject {
        source: source.name.clone(),
        kernel: kernel.map(str::to_owned),
    };
    let diagnostics = output.diagnostics.iter();
    Compiled {
        subjects: diagnostics.map(|said| (said.clone(), subject())).collect(),
        output,
        ..Compiled::default()
    }
}

pub fn failure_of(name: Option<String>, source: &Source, arch: Arch) -> FailedKernel {
    FailedKernel {
        name,
        source: source.name.clone(),
        arch,
    }
}
