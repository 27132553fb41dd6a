//! The files that kpipe reads and writes. Each row imports only from those above it.
//!
//! | Modules | Hold |
//! |---|---|
//! | The re-exports | The types of `kpipe-core` |
//! | [`guard`] | Writing a file without losing another |
//! | [`bytes`], [`npy`], [`cubin`] | Data and machine code |
//! | [`plan`], [`pipeline`] | The pipeline file |
//! | [`tree`], [`stats`], [`bench`], [`regression`], [`translation`], [`report`] | The report |
//! | [`built`] | The built folder |

pub mod bench;
pub mod built;
pub mod bytes;
pub mod cubin;
mod folders;
pub mod guard;
pub mod npy;
mod picture;
pub mod pipeline;
pub mod plan;
pub mod regression;
pub mod report;
pub mod stats;
pub mod translation;
pub mod tree;

pub use kpipe_core::{
    arch, code, diagnostic, element, fp8, image, launch, signature, source, text, unit, view,
};
