//! Lets Ctrl-C cancel the library's work.
//!
//! Python acts on a signal only between bytecodes, and only on its main thread. So while work is under way,
//! a handler of ours stands before Python's: it cancels all that work, and passes the signal on.

#![allow(unsafe_code)]

use std::ffi::c_int;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{LazyLock, Mutex, PoisonError};
use std::{mem, ptr};

use kpipe_library::{Cancel, Error};
use pyo3::prelude::*;

static CANCEL: LazyLock<Cancel> = LazyLock::new(Cancel::default);
/// The address of the handler that ours took the place of.
static DISPLACED: AtomicUsize = AtomicUsize::new(0);
/// How many threads are at work.
static WORKERS: Mutex<usize> = Mutex::new(0);

type Handler = extern "C" fn(c_int);

/// As [`crate::detached`], with a [`Cancel`] that Ctrl-C sets.
pub fn interruptible<T: Send>(
    py: Python<'_>,
    work: impl FnOnce(&Cancel) -> Result<T, Error> + Send,
) -> PyResult<T> {
    let _guard = Guard::new();
    // A signal from before the handler stood would else wait for the work's end.
    py.check_signals()?;
    crate::detached(py, || work(&CANCEL))
}

extern "C" fn on_interrupt(signal: c_int) {
    CANCEL.cancel();
    // SAFETY: `Guard::new` stored a handler that takes only the signal's number, before it installed this one.
    let displaced = unsafe { mem::transmute::<usize, Handler>(DISPLACED.load(Ordering::Acquire)) };
    displaced(signal);
}

fn ours() -> usize {
    on_interrupt as Handler as usize
}

/// Installs the handler that `choose` gives for the present action, if it gives one.
fn replace_handler(choose: impl FnOnce(&libc::sigaction) -> Option<usize>) {
    // SAFETY: zeros are a valid action, which the first call fills. The second changes only its handler.
    unsafe {
        let mut action = mem::zeroed();
        libc::sigaction(libc::SIGINT, ptr::null(), &mut action);
        if let Some(handler) = choose(&action) {
            action.sa_sigaction = handler;
            libc::sigaction(libc::SIGINT, &action, ptr::null_mut());
        }
    }
}

struct Guard;

impl Guard {
    fn new() -> Self {
        let mut workers = WORKERS.lock().unwrap_or_else(PoisonError::into_inner);
        *workers += 1;
        if *workers == 1 {
            CANCEL.flag().store(false, Ordering::Relaxed);
            replace_handler(|present| {
                let is_plain_handler = ![libc::SIG_DFL, libc::SIG_IGN, ours()]
                    .contains(&present.sa_sigaction)
                    && present.sa_flags & libc::SA_SIGINFO == 0;
                is_plain_handler.then(|| {
                    DISPLACED.store(present.sa_sigaction, Ordering::Release);
                    ours()
                })
            });
        }
        Self
    }
}

impl Drop for Guard {
    fn drop(&mut self) {
        let mut workers = WORKERS.lock().unwrap_or_else(PoisonError::into_inner);
        *workers -= 1;
        if *workers == 0 {
            replace_handler(|present| {
                (present.sa_sigaction == ours()).then(|| DISPLACED.load(Ordering::Acquire))
            });
        }
    }
}
