//! The wall around LLVM and clang: all of kpipe's `unsafe` and C++ for them.
//!
//! [`Context`], [`OwnedModule`] and [`Machine`] own what they hold and free it on drop. The types in
//! [`ir`] are handles into a module. As in `inkwell`, a handle must not be used once its value is erased.

#![allow(unsafe_code)]

pub mod clang;
mod context;
mod ffi;
pub mod gate;
pub mod ir;
mod machine;
mod message;
mod owned;
pub mod pass;
pub mod pass_times;

use std::ffi::CStr;

pub use context::Context;
pub use machine::{Machine, TRIPLE};
pub use message::{Level, Message, Place};
pub use owned::OwnedModule;

/// The version of the LLVM library that this process has loaded.
pub fn version() -> String {
    let (major, minor, patch) = inkwell::support::get_llvm_version();
    format!("{major}.{minor}.{patch}")
}

/// Sets LLVM's global options, as on its command line. Call it once, before any other use of LLVM.
pub fn set_options(options: &[&CStr]) {
    let _ = try_set_options(options);
}

/// As [`set_options`], with LLVM's complaint about those that it doesn't take.
pub fn try_set_options(options: &[&CStr]) -> Result<(), String> {
    let arguments: Vec<_> = [c"LLVM"]
        .iter()
        .chain(options)
        .map(|option| option.as_ptr())
        .collect();
    let mut complaints = Vec::new();
    let sink = ffi::TextSink::new(&mut complaints);
    // SAFETY: the array holds that many C strings, which outlive the call.
    if unsafe { ffi::kpipe_parse_options(arguments.as_ptr(), arguments.len(), sink) } {
        return Ok(());
    }
    Err(String::from_utf8_lossy(&complaints.concat()).into_owned())
}
