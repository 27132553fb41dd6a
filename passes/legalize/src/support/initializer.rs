//! The kernel that a launcher runs once, with one thread, after it loads a unit.

pub const INITIALIZER: &str = "__kpipe_initialize";
