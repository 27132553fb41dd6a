//! A CUDA driver and a CUDA runtime over the simulator. Only `kpipe exec` puts them before a program.
//!
//! `gpu` is the device, in safe Rust: its contexts, memory, modules, streams and graphs. `c` is the two exported
//! interfaces, which translate to it. Work is done as it is submitted, under one lock, which is an order that every
//! stream and event allows.

mod c;
mod gpu;
mod report;
mod status;
