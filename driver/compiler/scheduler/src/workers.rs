//! The pool of worker processes. One that dies or hangs is replaced, and costs only its job.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::Instant;

use kpipe_formats::diagnostic::{CRASH, Diagnostic, Failure};
use kpipe_formats::source::Passes;
use kpipe_protocol::{Config, MISMATCH, Phase, Reply, Request, Usage, WorkerInfo, receive, send};
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde::de::DeserializeOwned;

use crate::limits::Limits;
use crate::profile::{Profile, Recorder, peak_memory};

const PROGRAM: &str = "kpipe-worker";

/// Why a request got no result.
pub enum Stop {
    Refused(Failure),
    TimedOut(Limits),
    Died {
        status: Option<ExitStatus>,
        log: String,
        limits: Limits,
    },
}

impl Stop {
    /// `what` is the kernel or source that the worker had, in backquotes.
    pub fn into_failure(self, what: &str) -> Failure {
        let what = format!("compiling {what}");
        Failure::kernel(match self {
            Self::Refused(failure) => return failure,
            Self::Died { log, .. } if log.contains(MISMATCH) => {
                return Failure::missing(
                    Diagnostic::error("missing-tool", MISMATCH).help("install both programs again"),
                );
            }
            Self::TimedOut(limits) => limits.out_of_time(&what),
            Self::Died { log, limits, .. }
                if ["out of memory", "bad_alloc", "memory allocation of"]
                    .iter()
                    .any(|sign| log.contains(sign)) =>
            {
                limits.out_of_memory(&what)
            }
            Self::Died { log, .. } if log.contains("has overflowed its stack") => {
                Limits::out_of_stack(&what)
            }
            Self::Died { status, log, .. } => {
                let mut lines = log.lines().map(str::trim).filter(|line| !line.is_empty());
                let fatal = log
                    .lines()
                    .find_map(|line| line.strip_prefix("LLVM ERROR: "));
                let cause = fatal
                    .map(str::to_owned)
                    .or(status.map(|status| status.to_string()))
                    .unwrap_or_default();
                let crash = Diagnostic::error(CRASH, format!("the compiler died while {what}: {cause}"))
                    .help("this is a fault of kpipe's, or of a plugin's; please report it with the source");
                lines.by_ref().take(6).fold(crash, Diagnostic::note)
            }
        })
    }
}

pub struct Workers {
    config: Config,
    pub limits: Limits,
    pub recorder: Recorder,
    idle: Mutex<Vec<Worker>>,
    started: AtomicUsize,
}

impl Workers {
    pub fn new(config: Config) -> Result<Self, Failure> {
        let (limits, recorder) = (Limits::from_env()?, Recorder::default());
        Ok(Self {
            config,
            limits,
            recorder,
            idle: Mutex::default(),
            started: AtomicUsize::new(0),
        })
    }

    /// Takes an idle worker or starts one, so there are as many as there are threads that ask. `subject`
    /// names the work in the profile.
    pub fn ask<T: DeserializeOwned>(&self, request: &Request, subject: &str) -> Result<T, Stop> {
        let idle = self.idle().pop();
        let mut worker = idle
            .map_or_else(|| self.start(), Ok)
            .map_err(Stop::Refused)?;
        let began = Instant::now();
        let (reply, usage) = worker.exchange(request)?;
        self.recorder.record(subject, began, usage);
        if self.config.passes != Passes::default() {
            let log = worker.take_log();
            self.recorder.update(|profile| profile.log += &log);
        }
        self.idle().push(worker);
        reply.map_err(Stop::Refused)
    }

    /// Starts a second worker for the units to come, while the first reads their source.
    pub fn warm_up(&self) {
        if self.started.load(Ordering::Relaxed) < 2
            && let Ok(worker) = self.start()
        {
            self.idle().insert(0, worker);
        }
    }

    fn start(&self) -> Result<Worker, Failure> {
        self.started.fetch_add(1, Ordering::Relaxed);
        let configure = Request::Configure(self.config.clone());
        self.recorder.time(Phase::StartWorker, "", || {
            Worker::start(self.limits, &configure).map(|(worker, ())| worker)
        })
    }

    fn idle(&self) -> MutexGuard<'_, Vec<Worker>> {
        self.idle.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Stops the workers.
    pub fn finish(&self) -> Profile {
        let mut workers = std::mem::take(&mut *self.idle());
        let worker_memory = workers
            .iter()
            .filter_map(|worker| peak_memory(&worker.process.id().to_string()))
            .collect();
        // All at once: the system takes a while to free each one's memory.
        workers
            .iter_mut()
            .for_each(|worker| drop(worker.process.kill()));
        Profile {
            worker_memory,
            ..self.recorder.update(std::mem::take)
        }
    }
}

pub fn identify() -> Result<WorkerInfo, Failure> {
    Ok(Worker::start(Limits::from_env()?, &Request::Identify)?.1)
}

pub fn toolkit_paths(toolkit: &kpipe_tools::Toolkit) -> Result<kpipe_protocol::Toolkit, Failure> {
    let header_cache = kpipe_tools::data_dir()?.join("headers");
    Ok(kpipe_protocol::Toolkit {
        libdevice: toolkit.libdevice.clone(),
        include: toolkit.include.clone(),
        header_cache,
    })
}

struct Worker {
    process: Child,
    socket: UnixStream,
    /// Its standard output and error.
    log: File,
    limits: Limits,
}

impl Worker {
    fn start<T: DeserializeOwned>(limits: Limits, first: &Request) -> Result<(Self, T), Failure> {
        let missing = |message: String, help: &str| {
            Failure::missing(Diagnostic::error("missing-tool", message).help(help))
        };
        let path = program();
        let mut worker = Self::spawn(&path, limits).map_err(|error| {
            missing(
                format!("cannot start `{}`: {error}", path.display()),
                "building needs `kpipe-worker` beside `kpipe`; `kpipe launch` does not",
            )
        })?;
        match worker.exchange::<T>(first) {
            Ok((reply, _)) => Ok((worker, reply?)),
            Err(Stop::Died { log, .. }) if log.contains("error while loading shared libraries") => {
                let reason = log
                    .split_once("libraries: ")
                    .map_or("", |(_, reason)| reason.trim());
                Err(missing(
                    format!("LLVM 22 or clang 22 is missing: {reason}"),
                    "install them: `apt-get install clang-22 libclc-22`",
                ))
            }
            Err(stop) => Err(stop.into_failure("nothing yet")),
        }
    }

    fn spawn(path: &std::path::Path, limits: Limits) -> io::Result<Self> {
        let ((socket, theirs), log) = (UnixStream::pair()?, tempfile::tempfile()?);
        socket.set_read_timeout(Some(limits.time))?;
        let process = Command::new(path)
            .stdin(OwnedFd::from(theirs))
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .spawn()?;
        for (resource, bytes) in [
            (Resource::Data, limits.memory_mib << 20),
            (Resource::Core, 0),
        ] {
            // This fails where the user's own limit is lower, which then stands.
            let _ = prlimit(
                Some(Pid::from_child(&process)),
                resource,
                Rlimit {
                    current: Some(bytes),
                    maximum: Some(bytes),
                },
            );
        }
        Ok(Self {
            process,
            socket,
            log,
            limits,
        })
    }

    fn exchange<T: DeserializeOwned>(
        &mut self,
        request: &Request,
    ) -> Result<(Reply<T>, Usage), Stop> {
        send(&mut self.socket, request)
            .and_then(|()| receive(&mut self.socket))
            .map_err(|error| match error.kind() {
                ErrorKind::WouldBlock | ErrorKind::TimedOut => Stop::TimedOut(self.limits),
                _ => Stop::Died {
                    status: self.stop(),
                    log: self.take_log()
                        + if error.kind() == ErrorKind::InvalidData {
                            MISMATCH
                        } else {
                            ""
                        },
                    limits: self.limits,
                },
            })
    }

    /// What it has printed since the last call.
    fn take_log(&mut self) -> String {
        let mut log = Vec::new();
        // The worker shares the file's position, so it goes on writing at the start.
        let _ = self
            .log
            .rewind()
            .and_then(|()| self.log.read_to_end(&mut log))
            .and_then(|_| self.log.set_len(0))
            .and_then(|()| self.log.rewind());
        String::from_utf8_lossy(&log).into_owned()
    }

    fn stop(&mut self) -> Option<ExitStatus> {
        let _ = self.process.kill();
        self.process.wait().ok()
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.stop();
    }
}

/// `KPIPE_WORKER`, else beside this program.
pub fn program() -> PathBuf {
    let beside = || {
        std::env::current_exe()
            .unwrap_or_default()
            .with_file_name(PROGRAM)
    };
    std::env::var_os("KPIPE_WORKER").map_or_else(beside, PathBuf::from)
}
