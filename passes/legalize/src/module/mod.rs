//! `legalize-module`: the target, the names and the kinds of symbol that PTX can't express.

pub mod aliases;
pub mod atomics;
pub mod constructors;
pub mod convergence;
mod foreign_layout;
pub mod intrinsics;
pub mod kernels;
pub mod load_alignment;
pub mod names;
pub mod target;
pub mod thread_locals;
pub mod unwinding;
