//! What the passes share.

pub mod finding;
pub mod origin;
pub mod reach;
pub mod signature;
