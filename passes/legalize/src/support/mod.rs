//! What the passes share.

pub mod branch;
pub mod finding;
pub mod gpu;
pub mod initializer;
pub mod origin;
pub mod reach;
pub mod signature;
pub mod thread;
