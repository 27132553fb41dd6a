//! How long and how much memory one job may take, and the wait that holds a process to that.

use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::net::UnixStream;
use std::time::{Duration, Instant};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;

use crate::settings::{MEMORY_VARIABLE, TIME_VARIABLE};
use crate::workers::Stop;
use crate::{Cancel, Settings};

/// How often a wait looks at the clock, the memory and the caller's wish to stop.
const TICK: Duration = Duration::from_millis(20);

#[derive(Clone, Copy)]
pub struct Limits<'a> {
    /// For one source, one unit or one run of ptxas.
    pub time: Duration,
    /// For one worker.
    pub memory_mib: u64,
    pub cancel: Option<&'a Cancel>,
}

impl<'a> Limits<'a> {
    pub fn new(settings: &Settings, cancel: Option<&'a Cancel>) -> Self {
        Self {
            time: settings.time_limit,
            memory_mib: settings.memory_limit_mib,
            cancel,
        }
    }

    /// Has `read` take what a process sends through a [`socket_pair`]. `check` may end the wait at each tick.
    pub fn wait<T>(
        self,
        socket: &UnixStream,
        check: &dyn Fn() -> Result<(), Stop>,
        read: impl FnOnce(&mut Waiting<'_>) -> io::Result<T>,
    ) -> Result<io::Result<T>, Stop> {
        let began = Instant::now();
        let tick = || {
            Cancel::check(self.cancel).map_err(Stop::Refused)?;
            if began.elapsed() > self.time {
                return Err(Stop::TimedOut(self.time));
            }
            check()
        };
        let mut waiting = Waiting {
            socket,
            tick: &tick,
            stop: None,
        };
        let outcome = read(&mut waiting);
        waiting.stop.map_or(Ok(outcome), Err)
    }
}

/// The end to wait on, and the end for a process.
pub fn socket_pair() -> io::Result<(UnixStream, OwnedFd)> {
    let (ours, theirs) = UnixStream::pair()?;
    ours.set_read_timeout(Some(TICK))?;
    Ok((ours, theirs.into()))
}

pub struct Waiting<'a> {
    socket: &'a UnixStream,
    tick: &'a dyn Fn() -> Result<(), Stop>,
    stop: Option<Stop>,
}

impl Read for Waiting<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        use ErrorKind::{Interrupted, WouldBlock};
        while self.stop.is_none() {
            match self.socket.read(buffer) {
                Err(error) if matches!(error.kind(), Interrupted | WouldBlock) => {
                    self.stop = (self.tick)().err();
                }
                outcome => return outcome,
            }
        }
        Err(ErrorKind::TimedOut.into())
    }
}

pub fn out_of_time(what: &str, limit: Duration) -> Diagnostic {
    let seconds = limit.as_secs_f64();
    let message = format!("{what} took longer than the limit of {seconds} s");
    Code::OverLimit.error(message).help(format!(
        "set {TIME_VARIABLE} to more seconds, or look for a loop that unrolls or a template that recurses"
    ))
}

pub fn out_of_memory(what: &str, limit_mib: u64) -> Diagnostic {
    let message = format!("{what} needed more memory than the limit of {limit_mib} MiB");
    Code::OverLimit
        .error(message)
        .help(format!("set {MEMORY_VARIABLE} to more MiB"))
}

pub fn out_of_stack(what: &str) -> Diagnostic {
    let message = format!("{what} needed more stack than a worker has");
    Code::OverLimit.error(message).help(
        "look for an expression, a type or a chain of `else if` that nests many thousands deep",
    )
}
