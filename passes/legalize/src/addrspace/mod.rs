//! `legalize-addrspace`: pointers, stack slots and variables in a space where PTX can't have them.

pub mod allocas;
pub mod casts;
pub mod constant_pointers;
pub mod constant_writes;
pub mod initializers;
pub mod local_params;
pub mod null_casts;
pub mod shared_initializers;
pub mod shared_zero;
pub mod stack_atomics;
