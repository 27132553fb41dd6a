//! Counts what PTX holds and what it does on the simulator, and works out occupancy.

#![forbid(unsafe_code)]

mod code;
mod instruction;
mod memory;
mod occupancy;
mod profile;
mod tally;

pub use code::count_code;
pub use occupancy::occupancy;
pub use profile::Profile;
pub use tally::Profiler;
