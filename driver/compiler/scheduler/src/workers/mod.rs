//! The worker processes. One that dies or hangs is replaced, and costs only its job.

mod process;
mod stop;

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use blake3::Hash;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::source::Passes;
use kpipe_protocol::internal::lookups::Stamp;
use kpipe_protocol::internal::{Answer, Call, Question, Setup, Surroundings};
use kpipe_protocol::{Config, MemoryFile, Phase, Request, SourceJob, WorkerInfo};
use serde::de::DeserializeOwned;

use self::process::Worker;
pub use self::process::memory_file;
pub use self::stop::{Death, Stop};
use crate::limits::Limits;
use crate::profile::{Profile, Recorder};
use crate::{Cancel, Compiler, Settings, cache, lock};

/// A worker is replaced after so many, since LLVM keeps a little of each job for good.
const MOST_ANSWERS: usize = 2000;

/// Idle workers, each with the hash of what it was started with.
#[derive(Default)]
pub struct Pool(Mutex<Vec<(Hash, Worker)>>);

impl Pool {
    /// The one of that kind that was used last.
    fn take(&self, kind: Hash) -> Option<Worker> {
        loop {
            let mut idle = lock(&self.0);
            let index = idle.iter().rposition(|(its_kind, _)| *its_kind == kind)?;
            let (_, mut worker) = idle.remove(index);
            if worker.is_usable() {
                return Some(worker);
            }
        }
    }

    /// Before a task of that kind: keeps its workers, and those of the kind before it. Gives the number of the former.
    fn prepare_for(&self, kind: Hash) -> usize {
        let mut idle = lock(&self.0);
        let mut kinds = idle.iter().map(|(its_kind, _)| *its_kind);
        let before = kinds.rfind(|other| *other != kind);
        idle.retain(|(its_kind, _)| *its_kind == kind || Some(*its_kind) == before);
        idle.iter()
            .filter(|(its_kind, _)| *its_kind == kind)
            .count()
    }
}

impl Drop for Pool {
    /// All at once: the system takes a while to free each one's memory.
    fn drop(&mut self) {
        for (_, worker) in lock(&self.0).iter_mut() {
            worker.kill();
        }
    }
}

/// The workers of one task.
pub struct Workers<'a> {
    compiler: &'a Compiler,
    pub config: Config,
    files: &'a [MemoryFile],
    pub limits: Limits<'a>,
    pub recorder: Recorder,
    kind: Hash,
    /// LLVM's options can't be taken back, nor the timing of passes stopped, so such workers end with their task.
    own_pool: Option<Pool>,
    llvm_options: Vec<String>,
    available: AtomicUsize,
    /// In bytes, by process.
    peaks: Mutex<BTreeMap<u32, u64>>,
}

impl<'a> Workers<'a> {
    pub fn new(
        compiler: &'a Compiler,
        config: Config,
        files: &'a [MemoryFile],
        cancel: Option<&'a Cancel>,
    ) -> Result<Self, Failure> {
        let mut plugins = config.passes.plugins.iter();
        if let Some(plugin) = plugins.find(|plugin| plugin.to_str().is_none()) {
            let message = format!("the name of plugin `{}` is not UTF-8", plugin.display());
            return Err(Failure::usage(Code::BadPasses.error(message)));
        }
        compiler.note_read(&config.root, &config.passes.plugins);
        let settings = &compiler.settings;
        // A worker holds on to what it has loaded, so it goes when that is replaced.
        let loaded = [
            Some(&settings.worker),
            settings.assembler_library.as_ref(),
            config.toolkit.as_ref().map(|toolkit| &toolkit.libdevice),
        ];
        let stamps = loaded.map(|file| Stamp::at(file?));
        let plugins = config
            .passes
            .plugins
            .iter()
            .map(|plugin| config.root.join(plugin));
        let plugins: Vec<_> = plugins
            .map(|file| (Stamp::at(&file), file.into_os_string()))
            .collect();
        let kind = cache::key(&(config.ptx_version, stamps, &config.passes.pipeline, plugins));
        let is_plain = !config.time_passes;
        let idle = compiler.pool.prepare_for(kind);
        Ok(Self {
            compiler,
            files,
            limits: Limits::new(settings, cancel),
            recorder: Recorder::default(),
            kind,
            own_pool: (!is_plain).then(Pool::default),
            llvm_options: Vec::new(),
            available: AtomicUsize::new(if is_plain { idle } else { 0 }),
            peaks: Mutex::default(),
            config,
        })
    }

    /// LLVM's options hold for a whole process, so they serve all of the task's sources.
    pub fn with_options(mut self, llvm_options: impl Iterator<Item = String>) -> Self {
        for option in llvm_options {
            if !self.llvm_options.contains(&option) {
                self.llvm_options.push(option);
            }
        }
        if !self.llvm_options.is_empty() {
            self.own_pool = Some(Pool::default());
            self.available = AtomicUsize::new(0);
        }
        self
    }

    fn pool(&self) -> &Pool {
        self.own_pool.as_ref().unwrap_or(&self.compiler.pool)
    }

    /// `subject` names the work in the profile.
    pub fn ask<T: DeserializeOwned>(&self, request: Request, subject: &str) -> Result<T, Stop> {
        self.call(&Call::Plain(request), subject)
    }

    /// Also gives the user's files that were read.
    pub fn ask_about<T: DeserializeOwned>(
        &self,
        question: Question,
        job: &SourceJob,
    ) -> Result<Answer<T>, Failure> {
        let (root, name) = (&self.config.root, format!("`{}`", job.source.name));
        self.compiler.note_read(root, &job.source.files);
        let surroundings = Surroundings {
            root: root.clone(),
            files: self.files.to_vec(),
        };
        let call = Call::Read(question, job.clone(), surroundings);
        let answer: Answer<T> =
            (self.call(&call, &name)).map_err(|stop| stop.into_failure(&name))?;
        self.compiler.note_read(root, &answer.inputs);
        Ok(answer)
    }

    /// Takes an idle worker or starts one, so there are as many as there are threads that ask.
    fn call<T: DeserializeOwned>(&self, call: &Call, subject: &str) -> Result<T, Stop> {
        Cancel::check(self.limits.cancel).map_err(Stop::Refused)?;
        let mut worker = match self.pool().take(self.kind) {
            Some(worker) => worker,
            None => self.start()?,
        };
        let began = Instant::now();
        let (reply, usage) = worker.exchange(call, self.limits)?;
        self.recorder.record(subject, began, usage);
        lock(&self.peaks).insert(worker.id(), worker.memory.peak);
        let log = worker.take_log();
        if self.config.passes != Passes::default() || !self.llvm_options.is_empty() {
            self.recorder.update(|profile| profile.log += &log);
        }
        // What a large job leaves must not count against the next.
        let is_swollen = worker.memory.own >> 20 > self.limits.memory_mib / 2;
        if worker.answers < MOST_ANSWERS && !is_swollen {
            lock(&self.pool().0).push((self.kind, worker));
        }
        reply.map_err(Stop::Refused)
    }

    pub fn has_two(&self) -> bool {
        self.available.load(Ordering::Relaxed) >= 2
    }

    /// Starts a second worker for the units to come, while the first reads their source.
    pub fn warm_up(&self) {
        if !self.has_two()
            && let Ok(worker) = self.start()
        {
            lock(&self.pool().0).insert(0, (self.kind, worker));
        }
    }

    fn start(&self) -> Result<Worker, Stop> {
        self.available.fetch_add(1, Ordering::Relaxed);
        let settings = &self.compiler.settings;
        let mut config = self.config.clone();
        if config.passes.plugins.is_empty() {
            // It may outlive the task's folder.
            config.root = "/".into();
        }
        let setup = Setup {
            include_path: settings.include_path.clone(),
            verify_each: settings.verify_each,
            llvm_options: self.llvm_options.clone(),
            clang: settings.clang.clone(),
            opt: settings.opt.clone(),
            llc: settings.llc.clone(),
        };
        self.recorder.time(Phase::StartWorker, "", || {
            let mut worker = Worker::start(settings)?;
            let (reply, _) = worker.exchange(&Call::Start(config, setup), self.limits)?;
            reply.map(|()| worker).map_err(Stop::Refused)
        })
    }

    pub fn profile(&self) -> Profile {
        Profile {
            worker_memory: lock(&self.peaks).values().copied().collect(),
            ..self.recorder.update(std::mem::take)
        }
    }
}

pub fn identify(settings: &Settings) -> Result<WorkerInfo, Failure> {
    let (call, limits) = (Call::Plain(Request::Identify), Limits::new(settings, None));
    let answer = Worker::start(settings).and_then(|mut worker| worker.exchange(&call, limits));
    answer.map_err(|stop| stop.during("starting a worker"))?.0
}

pub fn paths_of(toolkit: &kpipe_tools::Toolkit, header_cache: PathBuf) -> kpipe_protocol::Toolkit {
    kpipe_protocol::Toolkit {
        libdevice: toolkit.libdevice.clone(),
        include: toolkit.include.clone(),
        header_cache,
    }
}
