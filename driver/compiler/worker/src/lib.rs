//! The compile worker: a long-lived process that links LLVM and clang.
//!
//! LLVM ends its process on a fatal error and its options are global, so kpipe keeps it at arm's length.
//! [`front`] takes a source to legalized units, and [`back`] takes a unit to PTX.

#![forbid(unsafe_code)]

pub mod back;
mod count;
mod diagnostics;
pub mod front;
mod library;
mod other_llvm;
mod serve;
mod session;
mod stopwatch;

pub use library::{Libraries, Shelf};
pub use serve::serve;
pub use session::Session;
