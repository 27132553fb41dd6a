//! No program, but the CUDA driver and runtime of `kpipe exec`. `build.rs` links it as a shared library.

#![no_main]

use kpipe_cuda as _;
