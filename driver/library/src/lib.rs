//! Compiles and launches kernels from a program, with no pipeline file. The crate `kpipe` re-exports all of it.
//!
//! A [`Compiler`] makes a [`Module`], which has [`Kernel`]s. A launch takes [`Arg`]s, and runs on a
//! [`Device`], where [`Buffer`]s can stay between launches. Dropping a thing frees it. All can be shared
//! between threads.

#![forbid(unsafe_code)]

mod argument;
mod buffer;
mod compiler;
mod device;
mod dtype;
mod error;
mod kernel;
mod launch;
mod module;
mod program;
#[doc(hidden)]
pub mod raw;
mod staging;

pub use argument::Arg;
pub use buffer::Buffer;
pub use compiler::{Compiler, Options, compile, compile_file};
pub use device::Device;
pub use dtype::{Dtype, Element};
pub use error::{CompileError, Diagnostic, Error, LaunchError};
pub use kernel::Kernel;
pub use kpipe_build::{CacheSettings, Cancel, Settings};
pub use kpipe_device::Check;
pub use kpipe_formats::arch::Arch;
pub use kpipe_formats::code::Code;
pub use kpipe_formats::diagnostic::Severity;
pub use kpipe_formats::plan::ElementType;
pub use kpipe_formats::report::DeviceKind;
pub use kpipe_formats::source::Language;
pub use kpipe_formats::unit::Resources;
pub use kpipe_formats::{image, signature, view};
pub use kpipe_tools::Toolkit;
pub use launch::{Launch, LaunchResult, Sizes};
pub use module::Module;

use std::sync::{Mutex, MutexGuard, PoisonError};

/// No lock here guards anything that a panic leaves half changed.
fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}
