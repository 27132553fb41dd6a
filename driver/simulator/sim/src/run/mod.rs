//! Runs decoded programs: a grid of blocks, a block of warps, a warp of lanes.

mod access;
mod block;
mod builtin;
mod call;
mod context;
mod grid;
mod launch;
mod paths;
mod printf;
mod sync;
mod warp;

pub use access::{Address, Atomic, Change, load, store};
pub use builtin::Builtin;
pub use context::Context;
pub use grid::run_grid;
pub use launch::{Prepared, volume};
pub use sync::BARRIERS;
