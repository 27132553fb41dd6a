//! What only kpipe's scheduler and its worker share. It may change in any release.

pub mod lookups;
pub mod opencl;
pub mod unfinished;

use std::path::PathBuf;

use kpipe_formats::diagnostic::Diagnostic;
use serde::{Deserialize, Serialize};

use self::lookups::Dependencies;
use crate::{Config, MemoryFile, Program, Request, SourceJob, raw_paths};

/// A worker's exit status after a request that it can't read.
pub const MISMATCH_STATUS: u8 = 2;
/// Its exit status if the system refuses it the memory to start with.
pub const NO_MEMORY_STATUS: u8 = 71;

/// All that a worker answers.
#[derive(Debug, Serialize, Deserialize)]
pub enum Call {
    /// Comes before any job. Answered with `()`.
    Start(Config, Setup),
    Read(Question, SourceJob, Surroundings),
    #[serde(untagged)]
    Plain(Request),
}

/// Each gets an [`Answer`] with what the [`Request`] of its name gets, but `Split` with a [`Recorded`].
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub enum Question {
    Split,
    Opt,
    Tree,
    CountWritten,
    /// Gets a [`Described`].
    Describe,
    /// Has no [`Request`]. Compiles a CUDA source's host code around [`FAT_BINARY`], and gives a [`HostObject`].
    HostCode,
}

/// The file in memory that has the device code for [`Question::HostCode`].
pub const FAT_BINARY: &str = "kpipe-device-code.fatbin";

#[derive(Debug, Serialize, Deserialize)]
pub struct HostObject {
    /// `None` after an error.
    #[serde(with = "serde_bytes")]
    pub bytes: Option<Vec<u8>>,
    pub diagnostics: Vec<Diagnostic>,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Setup {
    /// More folders for CUDA's headers.
    #[serde(with = "raw_paths")]
    pub include_path: Vec<PathBuf>,
    pub verify_each: bool,
    /// From `-mllvm`.
    pub llvm_options: Vec<String>,
    /// Programs of another LLVM, each of which takes the place of its stage.
    #[serde(with = "raw_paths")]
    pub clang: Option<PathBuf>,
    #[serde(with = "raw_paths")]
    pub opt: Option<PathBuf>,
    #[serde(with = "raw_paths")]
    pub llc: Option<PathBuf>,
}

/// Where a source's files come from.
#[derive(Debug, Serialize, Deserialize)]
pub struct Surroundings {
    #[serde(with = "raw_paths")]
    pub root: PathBuf,
    pub files: Vec<MemoryFile>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Answer<T> {
    pub value: T,
    /// The user's files that were read.
    #[serde(with = "raw_paths")]
    pub inputs: Vec<PathBuf>,
}

/// A program, with all that it depends on.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Recorded {
    pub program: Program,
    pub dependencies: Dependencies,
    /// Each kernel's entry, and its parameters as clang describes them in JSON.
    pub declared: Vec<(String, String)>,
}

/// A CUDA source's kernels, and all that they reach.
#[derive(Debug, Serialize, Deserialize)]
pub struct Described {
    /// What `kpipe-translate` reads. It lists nothing after an error, or for OpenCL.
    pub json: String,
    pub diagnostics: Vec<Diagnostic>,
}
