//! What starting ptxas as a program needs beyond the standard library.

use std::os::fd::{AsRawFd, OwnedFd};
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::io::{Errno, FdFlags, fcntl_setfd};
use rustix::process::{Signal, getpid, getppid, set_parent_process_death_signal};

/// Has the system kill the program if the thread that starts it ends, by whatever cause. The program gets
/// `file` open, at the path that is returned.
pub fn tie_to_this_thread(command: &mut Command, file: OwnedFd) -> String {
    let (path, parent) = (format!("/proc/self/fd/{}", file.as_raw_fd()), getpid());
    let prepare = move || {
        set_parent_process_death_signal(Some(Signal::KILL))?;
        if getppid() != Some(parent) {
            return Err(Errno::SRCH.into());
        }
        Ok(fcntl_setfd(&file, FdFlags::empty())?)
    };
    // SAFETY: between `fork` and `exec` it only makes system calls, and neither allocates nor locks.
    unsafe { command.pre_exec(prepare) };
    path
}
