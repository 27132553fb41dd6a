//! `legalize-module`: the target, the names and the kinds of symbol that PTX can't express.

pub mod kernels;
pub mod names;
pub mod target;
