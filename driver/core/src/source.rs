//! What a build starts from.

use std::collections::HashMap;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Language {
    OpenCl,
    Cuda,
    Llvm,
    Ptx,
}

impl Language {
    /// As `language` and `-x` spell them.
    pub const NAMES: [(&str, Self); 4] = [
        ("opencl", Self::OpenCl),
        ("cuda", Self::Cuda),
        ("llvm", Self::Llvm),
        ("ptx", Self::Ptx),
    ];

    /// By the file's extension, in any case.
    pub fn of_path(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "cl" => Some(Self::OpenCl),
            "cu" => Some(Self::Cuda),
            "ll" | "bc" => Some(Self::Llvm),
            "ptx" => Some(Self::Ptx),
            _ => None,
        }
    }
}

/// The flag by which a source's files are compiled apart and linked, rather than read as one text.
pub const LINK_FLAG: &str = "--link";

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

impl Source {
    /// The files, compiled apart and linked. Each is in the language of its extension, else in `language`.
    pub fn linking(files: Vec<PathBuf>, language: Language, mut flags: Vec<String>) -> Self {
        let is_cuda = |file: &PathBuf| Language::of_path(file) == Some(Language::Cuda);
        let first = files.first().map(|file| file.to_string_lossy());
        flags.push(LINK_FLAG.to_owned());
        Self {
            name: first.unwrap_or_default().into_owned(),
            // Only a CUDA source is given the toolkit's headers and the launches' spellings.
            language: match language {
                _ if files.iter().any(is_cuda) => Language::Cuda,
                Language::Ptx => Language::Llvm,
                other => other,
            },
            files,
            flags,
        }
    }

    /// Drops exact repeats, as overlapping globs make them, and renames other namesakes `NAME#2`, `NAME#3`.
    pub fn distinct(sources: Vec<Self>) -> Vec<Self> {
        let mut namesakes: HashMap<String, Vec<Self>> = HashMap::new();
        let mut distinct = Vec::new();
        for mut source in sources {
            let earlier = namesakes.entry(source.name.clone()).or_default();
            if !earlier.contains(&source) {
                earlier.push(source.clone());
                if earlier.len() > 1 {
                    source.name = format!("{}#{}", source.name, earlier.len());
                }
                distinct.push(source);
            }
        }
        distinct
    }
}

/// The `[passes]` table.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Passes {
    /// In LLVM's syntax; it takes the place of the optimizer's own.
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
