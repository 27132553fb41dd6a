//! One worker process.

use std::fs::File;
use std::io::{self, ErrorKind, Read, Seek};
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::process::{Child, Command};

use kpipe_protocol::internal::Call;
use kpipe_protocol::{Reply, Usage, gate, receive, send};
use rustix::fs::{MemfdFlags, memfd_create};
use rustix::process::{Pid, Resource, Rlimit, prlimit};
use serde::de::DeserializeOwned;

use super::stop::{Death, Stop, missing};
use crate::Settings;
use crate::limits::{Limits, socket_pair};
use crate::profile::Memory;
use crate::settings::INCLUDE_VARIABLES;

pub struct Worker {
    process: Child,
    /// The process that started it. A copy of that by `fork` must leave it alone.
    owner: u32,
    socket: UnixStream,
    /// Its standard output and error.
    log: File,
    /// After its last answer.
    pub memory: Memory,
    pub answers: usize,
}

/// A file that needs no folder, and can't be left behind.
pub fn memory_file() -> io::Result<File> {
    Ok(memfd_create("kpipe", MemfdFlags::CLOEXEC)?.into())
}

impl Worker {
    pub fn start(settings: &Settings) -> Result<Self, Stop> {
        Self::spawn(settings).map_err(|error| {
            let help = match error.kind() {
                ErrorKind::NotFound => {
                    "building needs `kpipe-worker` beside `kpipe`; `kpipe launch` does not"
                }
                ErrorKind::PermissionDenied => "make it executable",
                _ => "the system may be short of processes, open files or memory; try fewer jobs",
            };
            let message = format!("cannot start `{}`: {error}", settings.worker.display());
            Stop::Refused(missing(message, help))
        })
    }

    fn spawn(settings: &Settings) -> io::Result<Self> {
        let (socket, theirs) = socket_pair()?;
        let patience = Some(settings.time_limit).filter(|limit| !limit.is_zero());
        socket.set_write_timeout(patience)?;
        let log = memory_file()?;
        let mut command = Command::new(&settings.worker);
        command.env_clear();
        command.envs(settings.environment.iter().cloned());
        // These have settings of their own.
        for name in INCLUDE_VARIABLES.into_iter().chain([gate::VARIABLE]) {
            command.env_remove(name);
        }
        if let Some(folder) = &settings.pass_gate {
            command.env(gate::VARIABLE, folder);
        }
        // It ends when its socket closes, so a Ctrl-C that its owner survives need not reach it.
        let process = command
            .process_group(0)
            .stdin(theirs)
            .stdout(log.try_clone()?)
            .stderr(log.try_clone()?)
            .spawn()?;
        // The wait holds it to the limit. This only catches it while nobody waits: it counts what the
        // allocator reserves, and fails where the user's own limit is lower.
        let backstop_mib = settings.memory_limit_mib.saturating_add(2048);
        for (resource, bytes) in [
            (Resource::Data, backstop_mib.saturating_mul(2 << 20)),
            (Resource::Core, 0),
        ] {
            if rustix::process::getrlimit(resource)
                .current
                .is_none_or(|users| users > bytes)
            {
                let (current, maximum) = (Some(bytes), Some(bytes));
                let limit = Rlimit { current, maximum };
                let _ = prlimit(Some(Pid::from_child(&process)), resource, limit);
            }
        }
        Ok(Self {
            process,
            owner: std::process::id(),
            socket,
            log,
            memory: Memory::default(),
            answers: 0,
        })
    }

    pub fn id(&self) -> u32 {
        self.process.id()
    }

    pub fn is_usable(&mut self) -> bool {
        self.owner == std::process::id() && matches!(self.process.try_wait(), Ok(None))
    }

    /// After a [`Stop`] it is of no more use.
    pub fn exchange<T: DeserializeOwned>(
        &mut self,
        call: &Call,
        limits: Limits<'_>,
    ) -> Result<(Reply<T>, Usage), Stop> {
        send(&mut self.socket, call).map_err(|error| self.stopped_by(&error, limits))?;
        let check = || self.measure(limits).map(drop);
        let answer = limits.wait(&self.socket, &check, |socket| receive(socket))?;
        let answer = answer.map_err(|error| self.stopped_by(&error, limits))?;
        self.memory = self.measure(limits)?;
        self.answers += 1;
        Ok(answer)
    }

    fn measure(&self, limits: Limits<'_>) -> Result<Memory, Stop> {
        let memory = Memory::of(&self.id().to_string()).unwrap_or_default();
        if memory.own >> 20 >= limits.memory_mib {
            return Err(Stop::OverMemory(limits.memory_mib));
        }
        Ok(memory)
    }

    fn stopped_by(&mut self, error: &io::Error, limits: Limits<'_>) -> Stop {
        match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::TimedOut => Stop::TimedOut(limits.time),
            ErrorKind::InvalidData => Stop::Mismatch,
            _ => {
                self.kill();
                Stop::Died(Death {
                    status: self.process.wait().ok(),
                    log: self.take_log(),
                })
            }
        }
    }

    /// What it has printed since the last call.
    pub fn take_log(&mut self) -> String {
        let mut log = Vec::new();
        // The worker shares the file's position, so it goes on writing at the start.
        if self.log.stream_position().is_ok_and(|end| end > 0) {
            let _ = (self.log.rewind())
                .and_then(|()| self.log.read_to_end(&mut log))
                .and_then(|_| self.log.set_len(0))
                .and_then(|()| self.log.rewind());
        }
        String::from_utf8_lossy(&log).into_owned()
    }

    pub fn kill(&mut self) {
        if self.owner == std::process::id() {
            let _ = self.process.kill();
        }
    }
}

impl Drop for Worker {
    fn drop(&mut self) {
        self.kill();
        let _ = self.process.wait();
    }
}
