//! Runs decoded programs: a grid of blocks, a block of warps, a warp of lanes.

mod access;
mod asynchronous;
mod block;
mod builtin;
mod call;
mod cluster;
mod context;
mod grid;
mod launch;
mod mbarrier;
mod paths;
mod printf;
mod shape;
mod sync;
mod warp;

pub use access::{Address, Atomic, Change, load, store, update};
pub use asynchronous::{Agent, Queue};
pub use builtin::Builtin;
pub use context::Context;
pub use grid::{run_checked, run_grid};
pub use launch::{Prepared, volume};
pub use mbarrier::{Mbarrier, Signal};
pub use sync::BARRIERS;
pub use warp::WARPGROUP;
