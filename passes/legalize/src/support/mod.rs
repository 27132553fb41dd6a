//! What the passes share.

pub mod finding;
pub mod initializer;
pub mod origin;
pub mod reach;
pub mod signature;
