//! `legalize-module`: the target, the names and the kinds of symbol that PTX can't express.

pub mod aliases;
pub mod atomics;
pub mod constructors;
pub mod convergence;
pub mod kernels;
pub mod names;
pub mod old_intrinsics;
pub mod target;
pub mod thread_locals;
pub mod variable_types;
