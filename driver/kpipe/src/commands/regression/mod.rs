//! The commands that find a regression and its cause.

pub mod bisect;
pub mod diff;
mod flags;
mod ptx_file;
pub mod reduce;
pub mod resident;
pub mod timing;
