//! Counts a kernel's operations, as written and as compiled.

mod compiled;
mod written;

pub use compiled::compiled;
pub use written::written;
