//! What the benchmarks, the runners and the tests share.

pub mod case;
pub mod workload;
