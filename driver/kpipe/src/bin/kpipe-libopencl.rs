//! No program, but the OpenCL driver. `build.rs` links it as a shared library.

#![no_main]

use kpipe_opencl as _;
