//! The two exported C interfaces, topic by topic. Where the driver and the runtime have a call with the same
//! parameters, one function serves both.
//!
//! `entry` and `pointers` hold what trusts the caller, so that the calls themselves are safe Rust.

#![allow(unsafe_code, reason = "these are C interfaces")]
#![allow(
    non_snake_case,
    clippy::too_many_arguments,
    reason = "CUDA's headers decide both"
)]

mod array;
mod compilers;
mod context;
mod copy;
mod copy_boxes;
mod device;
mod entry;
mod errors;
mod fill;
mod function;
mod graph;
mod graph_nodes;
pub mod host;
mod launch;
mod lookup;
mod memory;
mod module;
mod pointer_queries;
mod pointers;
mod pool;
mod properties;
mod refusals;
mod registration;
mod stream;
mod stream_capture;
mod tensor_map;
mod texture;
mod user_object;

/// What nearly every call needs.
mod prelude {
    pub(crate) use super::entry::{Api, Device, Healthy, Live, exports, only_device};
    pub(crate) use super::pointers::{In, Out, Text, number};
    pub(crate) use crate::gpu::Handle;
    pub(crate) use crate::gpu::stream::{LEGACY, Work};
    pub(crate) use crate::report::unsupported;
    pub(crate) use crate::status::{Outcome, Status, require, valid};
}
