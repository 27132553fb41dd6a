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
pub fn set_options(options: &[&std::ffi::CStr]) {
    let arguments: Vec<_> = [c"kpipe"]
        .iter()
        .chain(options)
        .map(|option| option.as_ptr())
        .collect();
    // SAFETY: the array holds that many C strings, which outlive the call.
    unsafe {
        llvm_sys::support::LLVMParseCommandLineOptions(
            arguments.len() as i32,
            arguments.as_ptr(),
            c"".as_ptr(),
        );
    }
}
