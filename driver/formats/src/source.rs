//! What a build starts from.

use std::path::PathBuf;

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    OpenCl,
    Cuda,
    Llvm,
    Ptx,
}

/// One program.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Source {
    /// What reports and a launch's `source` call it: its path as written, the last one for `concat`.
    pub name: String,
    /// One file, or the files of `concat` in order, as written: relative to the build's root, or absolute.
    pub files: Vec<PathBuf>,
    pub language: Language,
    /// clang-style flags, with `define` and `include` folded in as `-DNAME=VALUE` and `-IDIR`.
    pub flags: Vec<String>,
}

/// The `[passes]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Passes {
    /// In LLVM's syntax; it takes the place of `default<O3>`.
    pub pipeline: Option<String>,
    /// Relative to the build's root, or absolute.
    pub plugins: Vec<PathBuf>,
}

/// The last stage that a build runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Stage {
    Ir,
    Ptx,
    #[default]
    Cubin,
}
