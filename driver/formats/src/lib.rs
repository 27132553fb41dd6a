//! What kpipe reads and writes: pipeline files, manifests, reports and diagnostics.

pub mod arch;
pub mod diagnostic;
pub mod plan;
pub mod report;
pub mod signature;
pub mod source;
pub mod unit;
