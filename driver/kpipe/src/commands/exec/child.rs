//! Waits for the program, and passes signals on to it, so that kpipe is the last to end.

use std::io::{self, IsTerminal};
use std::process::{Command, ExitStatus};
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::time::Duration;

use rustix::process::{Pid, Signal, kill_process};

const POLL: Duration = Duration::from_millis(20);

/// Calls `meanwhile` many times a second.
pub fn run(command: &mut Command, mut meanwhile: impl FnMut()) -> io::Result<ExitStatus> {
    // A hang-up is not among them: to catch it would undo `nohup` for the program.
    let caught = Arc::new(AtomicUsize::new(0));
    for signal in [Signal::INT, Signal::QUIT, Signal::TERM].map(Signal::as_raw) {
        signal_hook::flag::register_usize(signal, Arc::clone(&caught), signal as usize)?;
    }
    let mut child = command.spawn()?;
    let pid = Pid::from_child(&child);
    let (sender, ended) = mpsc::channel();
    std::thread::spawn(move || sender.send(child.wait()));
    loop {
        match ended.recv_timeout(POLL) {
            Err(RecvTimeoutError::Timeout) => meanwhile(),
            waited => return waited.map_err(io::Error::other)?,
        }
        match Signal::from_named_raw(caught.swap(0, Ordering::Relaxed) as i32) {
            // A terminal has sent its keys' signals to the program too.
            Some(Signal::INT | Signal::QUIT) if io::stdin().is_terminal() => {}
            // This fails only if it has ended by now.
            Some(signal) => drop(kill_process(pid, signal)),
            None => {}
        }
    }
}
