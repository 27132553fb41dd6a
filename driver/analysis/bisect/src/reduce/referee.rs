//! Judges `llvm-reduce`'s candidates in this process, where workers stay warm from one to the next.
//!
//! Its test program only hands each over, through a socket.

use std::io::{self, Read, Write};
use std::net::Shutdown;
use std::os::unix::net::{UnixListener, UnixStream};
use std::path::Path;
use std::sync::Arc;

use kpipe_formats::diagnostic::Failure;

use super::check::Check;
use super::{Progress, REDUCED};
use crate::{scratch, unwritable, write};

/// In the folder that `llvm-reduce` runs in, since a socket's whole path must be short.
pub const SOCKET: &str = "referee";
const STILL_FAILS: &[u8] = b"yes";

/// Runs `work` while `jobs` threads judge what comes through the socket in `folder`.
pub fn serve_during<T>(
    check: &Check,
    folder: &Path,
    jobs: usize,
    progress: &(dyn Fn(Progress) + Sync),
    work: impl FnOnce() -> Result<T, Failure>,
) -> Result<T, Failure> {
    let handle = std::fs::File::open(folder).map_err(unwritable(folder))?;
    let socket = format!(
        "/proc/self/fd/{}/{SOCKET}",
        std::os::fd::AsRawFd::as_raw_fd(&handle)
    );
    let listener = UnixListener::bind(&socket).map_err(unwritable(folder))?;
    std::thread::scope(|scope| {
        let referees: Vec<_> = (0..jobs)
            .map(|_| scope.spawn(|| judge_all(check, &listener, progress)))
            .collect();
        let result = work();
        // A call without a candidate ends one thread.
        for _ in &referees {
            let _ = UnixStream::connect(&socket);
        }
        for referee in referees {
            referee
                .join()
                .unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
        }
        result
    })
}

/// After a failure of its own it still answers, and calls all candidates good.
fn judge_all(
    check: &Check,
    listener: &UnixListener,
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<(), Failure> {
    let mut check = check.clone();
    check.steps.resident = Some(Arc::default());
    // One folder for all candidates, so that a plugin stays the file that the workers have loaded.
    let mut place =
        scratch().and_then(|folder| check.lay_out_inputs(folder.path()).map(|()| folder));
    for mut caller in listener.incoming().flatten() {
        let mut candidate = Vec::new();
        if !matches!(caller.read_to_end(&mut candidate), Ok(1..)) {
            break;
        }
        let Ok(folder) = place.as_ref().map(|folder| folder.path()) else {
            continue;
        };
        match write(&folder.join(REDUCED), &candidate).and_then(|()| check.run_in(folder)) {
            Ok(Ok(_)) => {
                let lines = candidate.iter().filter(|&&byte| byte == b'\n').count();
                progress(Progress::StillFails { lines });
                let _ = caller.write_all(STILL_FAILS);
            }
            Ok(Err(_)) => progress(Progress::Passed),
            Err(failure) => place = Err(failure),
        }
    }
    place.map(drop)
}

/// What `llvm-reduce` asks of each candidate, through the socket of the `reduce` that runs it.
pub fn still_fails(socket: &Path, candidate: &Path) -> Result<bool, Failure> {
    let ask = || -> io::Result<bool> {
        let mut referee = UnixStream::connect(socket)?;
        referee.write_all(&std::fs::read(candidate)?)?;
        referee.shutdown(Shutdown::Write)?;
        let mut answer = Vec::new();
        referee.read_to_end(&mut answer)?;
        Ok(answer == STILL_FAILS)
    };
    ask().map_err(unwritable(socket))
}
