//! What the passes share.

pub mod branch;
pub mod bytes;
pub mod codes;
pub mod finding;
pub mod gpu;
pub mod initializer;
pub mod lanes;
pub mod origin;
pub mod reach;
pub mod rewrite;
pub mod signature;
pub mod thread;
