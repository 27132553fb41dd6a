//! kpipe as an OpenCL 3.0 platform with one device, for a loader to open as an installable client driver.
//!
//! `c` is the exported interface, and has all the `unsafe`. Its table sends each call to a safe function in the
//! module of the object that the call is about. A command runs on the thread that makes it ready: the one that
//! enqueues it, or the one that completes the last event that it waits for.

// The functions have the specification's parameters.
#![allow(clippy::too_many_arguments)]

mod c;
mod context;
mod device;
mod event;
mod handle;
mod info;
mod kernel;
mod memory;
mod platform;
mod program;
mod queue;
mod report;
mod sampler;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// Fails with one of the specification's error codes.
type Result<T> = std::result::Result<T, opencl_sys::cl_int>;

fn require(holds: bool, otherwise: opencl_sys::cl_int) -> Result<()> {
    if holds { Ok(()) } else { Err(otherwise) }
}

/// No lock here guards anything that a panic leaves half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
