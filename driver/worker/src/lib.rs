//! The compile worker: a long-lived process that links LLVM and clang.
//!
//! LLVM ends its process on a fatal error and its options are global, so kpipe keeps it at arm's length.
//! [`front`] takes a source to legalized units, and [`back`] takes a unit to PTX.

#![forbid(unsafe_code)]

mod back;
mod diagnostics;
mod front;
mod library;
mod serve;
mod session;

pub use serve::serve;
