//! Catches what a GPU's kernels print.

#![allow(unsafe_code)]

use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::ptr;

/// Returns what the process wrote to its standard output during `work`, where the driver puts a
/// kernel's `printf` text. The lock keeps this program's own threads out meanwhile.
pub fn capture_stdout<T>(work: impl FnOnce() -> T) -> io::Result<(T, String)> {
    let mut stdout = io::stdout().lock();
    stdout.flush()?;
    let original = File::from(stdout.as_fd().try_clone_to_owned()?);
    let mut capture = tempfile::tempfile()?;
    redirect_stdout(&capture)?;
    let result = work();
    redirect_stdout(&original)?;

    let mut printed = Vec::new();
    capture.rewind()?;
    capture.read_to_end(&mut printed)?;
    Ok((result, String::from_utf8_lossy(&printed).into_owned()))
}

fn redirect_stdout(to: &File) -> io::Result<()> {
    // SAFETY: a null stream flushes all of C's buffers, and `dup2` leaves both descriptors open.
    let [flushed, moved] = unsafe {
        [
            libc::fflush(ptr::null_mut()),
            libc::dup2(to.as_raw_fd(), libc::STDOUT_FILENO),
        ]
    };
    if flushed < 0 || moved < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}
