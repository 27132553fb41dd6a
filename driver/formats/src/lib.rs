//! What kpipe reads and writes: pipeline files, manifests, reports and diagnostics.

pub mod arch;
pub mod bench;
pub mod built;
pub mod bytes;
pub mod cubin;
pub mod diagnostic;
mod element;
pub mod image;
pub mod npy;
pub mod pipeline;
pub mod plan;
pub mod regression;
pub mod report;
pub mod signature;
pub mod source;
pub mod stats;
pub mod text;
pub mod tree;
pub mod unit;
