//! Compiles CUDA, OpenCL, LLVM IR and PTX kernels, and launches them on a GPU or on a simulator.
//!
//! ```no_run
#![doc = include_str!("../examples/saxpy.rs")]
//! ```

pub use kpipe_library::*;
