//! What the benchmarks, the runners and the tests share.

pub mod case;
pub mod opencl;
pub mod package;
pub mod runner;
pub mod workload;
