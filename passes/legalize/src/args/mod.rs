//! `legalize-args`: calls that don't fit their callee, and parameters that PTX has no type for.

mod adapt;
pub mod called_kernels;
pub mod calls;
pub mod convert;
pub mod params;
mod targets;
pub mod va_arg;
