//! The built folder: what `kpipe build` writes, and all that `kpipe launch` needs.
//!
//! ```text
//! manifest.json                    units, signatures, and a hash of each file below
//! report.json
//! SOURCE.KERNEL.ARCH.{ptx,cubin}   or .ll under `--stop-after ir`
//! inputs/                          the pipeline file, and its input and expected files
//! ```

mod commit;
mod manifest;
mod names;
mod read;
mod write;

pub use read::BuiltFolder;
pub use write::{Contents, Draft, Receipt, files, record_failure, replace_report};

pub use crate::folders::DEFAULT_FOLDER;

pub const MANIFEST: &str = "manifest.json";
pub const REPORT: &str = "report.json";
