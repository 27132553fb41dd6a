//! The commands that find a regression and its cause.

pub mod bisect;
pub mod diff;
mod flags;
pub mod reduce;
pub mod timing;
