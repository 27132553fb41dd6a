//! `legalize-addrspace`: pointers, stack slots and variables in a space where PTX can't have them.

pub mod allocas;
pub mod casts;
pub mod constant_pointers;
pub mod local_params;
