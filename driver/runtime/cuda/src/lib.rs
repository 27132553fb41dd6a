//! A CUDA driver and a CUDA runtime over the simulator. Only `kpipe exec` puts them before a program.

mod c;
pub mod report;
pub mod status;
