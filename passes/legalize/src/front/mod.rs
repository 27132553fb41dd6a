//! Passes that finish what clang generates. The front end runs them before any other.

pub mod cub_kernel;
pub mod cuda_atomics;
pub mod faulty_asm;
pub mod host_managed;
pub mod host_symbols;
pub mod inline_definitions;
pub mod kernel_attributes;
pub mod kernel_bodies;
pub mod nvcc_symbols;
pub mod private_symbols;
pub mod relocatable;
pub mod surface_reads;
