//! Child processes that end at a time limit, or at Ctrl-C, with all that they started.

use std::os::unix::process::CommandExt;
use std::process::{Command, Output, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use rustix::process::{Pid, Signal, kill_process_group};
use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};

pub(crate) const POLL: Duration = Duration::from_millis(50);
/// How long a child has to tidy up.
const GRACE: Duration = Duration::from_secs(2);

static SIGNAL: LazyLock<Arc<AtomicUsize>> = LazyLock::new(Arc::default);

/// Lets `work` stop its children and remove its files at Ctrl-C, and then dies of the signal as usual.
pub fn interruptible<T>(work: impl FnOnce() -> T) -> T {
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // Only signals that can't be caught are refused.
        let _ = signal_hook::flag::register_usize(signal, Arc::clone(&SIGNAL), signal as usize);
    }
    let result = work();
    if let Some(signal) = caught() {
        let _ = signal_hook::low_level::emulate_default_handler(signal);
    }
    result
}

pub(crate) fn caught() -> Option<i32> {
    Some(SIGNAL.load(Ordering::Relaxed) as i32).filter(|&signal| signal != 0)
}

/// `None` past the limit.
pub(crate) fn run(command: &mut Command, limit: Duration) -> Result<Option<Output>, Failure> {
    let program = command.get_program().display().to_string();
    let cannot_run = |error: std::io::Error| {
        Failure::missing(Code::MissingTool.error(format!("cannot run `{program}`: {error}")))
    };
    command
        .process_group(0)
        .stdin(Stdio::null())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped());
    let (child, began) = (command.spawn().map_err(cannot_run)?, Instant::now());
    let (group, (sender, ended)) = (Pid::from_child(&child), mpsc::channel());
    std::thread::spawn(move || sender.send(child.wait_with_output()));
    while caught().is_none() && began.elapsed() < limit {
        if let Ok(output) = ended.recv_timeout(POLL) {
            return output.map(Some).map_err(cannot_run);
        }
    }
    for signal in [Signal::TERM, Signal::KILL] {
        // This fails only if they have all ended by now.
        let _ = kill_process_group(group, signal);
        if !matches!(ended.recv_timeout(GRACE), Err(RecvTimeoutError::Timeout)) {
            break;
        }
    }
    caught().map_or(Ok(None), |_| Err(interrupted()))
}

pub(crate) fn interrupted() -> Failure {
    Failure::usage(Code::Interrupted.error("interrupted"))
}

/// For what has no time limit.
pub(crate) fn finish(command: &mut Command) -> Result<Output, Failure> {
    run(command, Duration::MAX)
        .map(|output| output.expect("no process outlasts the longest duration"))
}
