//! The pool of worker processes. One that dies or hangs is replaced, and costs only its job.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command, ExitStatus};
use std::sync::Mutex;

use kpipe_formats::diagnostic::{CRASH, Diagnostic, Failure};
use kpipe_protocol::{Config, Reply, Request, WorkerInfo, receive, send};
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde::de::DeserializeOwned;

use crate::limits::Limits;

const PROGRAM: &str = "kpipe-worker";

/// Why a request got no result.
pub enum Stop {
    Refused(Failure),
    TimedOut(Limits),
    Died { status: Option<ExitStatus>, log: String, limits: Limits },
}

impl Stop {
    /// `what` is the kernel or source that the worker had, in backquotes.
    pub fn into_failure(self, what: &str) -> Failure {
        let what = format!("compiling {what}");
        Failure::kernel(match self {
            Self::Refused(failure) => return failure,
            Self::TimedOut(limits) => limits.out_of_time(&what),
            Self::Died { log, limits, .. }
                if ["out of memory", "bad_alloc", "memory allocation of"]
                    .iter()
                    .any(|sign| log.contains(sign)) =>
            {
                limits.out_of_memory(&what)
            }
            Self::Died { status, log, .. } => {
                let mut lines = log.lines().map(str::trim).filter(|line| !line.is_empty());
                let fatal = log.lines().find_map(|line| line.strip_prefix("LLVM ERROR: "));
                let cause =
                    fatal.map(str::to_owned).or(status.map(|status| status.to_string())).unwrap_or_default();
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
    idle: Mutex<Vec<Worker>>,
}

impl Workers {
    pub fn new(config: Config) -> Result<Self, Failure> {
        Ok(Self { config, limits: Limits::from_env()?, idle: Mutex::default() })
    }

    /// Takes an idle worker or starts one, so there are as many as there are threads that ask.
    pub fn ask<T: DeserializeOwned>(&self, request: &Request) -> Result<T, Stop> {
        let idle = self.idle.lock().ok().and_then(|mut idle| idle.pop());
        let mut worker = match idle {
            Some(worker) => worker,
            None => Worker::start(self.limits, &Request::Configure(self.config.clone()))
                .map(|(worker, ())| worker)
                .map_err(Stop::Refused)?,
        };
        let reply = worker.exchange(request)?;
        if let Ok(mut idle) = self.idle.lock() {
            idle.push(worker);
        }
        reply.map_err(Stop::Refused)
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
        let path = program().unwrap_or_else(|| PROGRAM.into());
        let mut worker = Self::spawn(&path, limits).map_err(|error| {
            missing(
                format!("cannot start `{}`: {error}", path.display()),
                "building needs `kpipe-worker` beside `kpipe`; `kpipe launch` does not",
            )
        })?;
        match worker.exchange::<T>(first) {
            Ok(reply) => Ok((worker, reply?)),
            Err(Stop::Died { log, .. }) if log.contains("error while loading shared libraries") => {
                let reason = log.split_once("libraries: ").map_or("", |(_, reason)| reason.trim());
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
        for (resource, bytes) in [(Resource::Data, limits.memory_mib << 20), (Resource::Core, 0)] {
            // This fails where the user's own limit is lower, which then stands.
            let _ = prlimit(
                Some(Pid::from_child(&process)),
                resource,
                Rlimit { current: Some(bytes), maximum: Some(bytes) },
            );
        }
        Ok(Self { process, socket, log, limits })
    }

    fn exchange<T: DeserializeOwned>(&mut self, request: &Request) -> Result<Reply<T>, Stop> {
        let start = self.log.stream_position().unwrap_or_default();
        match send(&mut self.socket, request).and_then(|()| receive(&mut self.socket)) {
            Ok(reply) => Ok(reply),
            Err(error) if matches!(error.kind(), ErrorKind::WouldBlock | ErrorKind::TimedOut) => {
                Err(Stop::TimedOut(self.limits))
            }
            Err(_) => {
                let status = self.stop();
                let mut log = Vec::new();
                // The loader may have complained before the first request.
                let start =
                    if matches!(request, Request::Identify | Request::Configure(_)) { 0 } else { start };
                let _ =
                    self.log.seek(io::SeekFrom::Start(start)).and_then(|_| self.log.read_to_end(&mut log));
                Err(Stop::Died {
                    status,
                    log: String::from_utf8_lossy(&log).into_owned(),
                    limits: self.limits,
                })
            }
        }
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
fn program() -> Option<PathBuf> {
    std::env::var_os("KPIPE_WORKER")
        .map(PathBuf::from)
        .or_else(|| Some(std::env::current_exe().ok()?.with_file_name(PROGRAM)))
}
