//! A source or a header that is on no disk.

use std::path::{Component, Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::raw_paths;

/// Stands at its path below a build's root, in place of any file there. `#include` finds it by that path,
/// in quotes or in angle brackets.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MemoryFile {
    #[serde(with = "raw_paths")]
    path: PathBuf,
    #[serde(with = "serde_bytes")]
    contents: Vec<u8>,
}

impl MemoryFile {
    pub fn new(path: impl AsRef<Path>, contents: impl Into<Vec<u8>>) -> Self {
        Self {
            path: without_dots(path.as_ref()),
            contents: contents.into(),
        }
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    pub fn contents(&self) -> &[u8] {
        &self.contents
    }

    /// The index of the one that stands at `path`. Of several, the last counts.
    pub fn position(files: &[Self], path: &Path) -> Option<usize> {
        let path = without_dots(path);
        files.iter().rposition(|file| file.path == path)
    }

    /// Whether one of them lies below `folder`.
    pub fn any_below(files: &[Self], folder: &Path) -> bool {
        let folder = without_dots(folder);
        files.iter().any(|file| file.path.starts_with(&folder))
    }
}

fn without_dots(path: &Path) -> PathBuf {
    let mut plain = PathBuf::new();
    for part in path.components() {
        match part {
            Component::CurDir => {}
            Component::ParentDir if plain.file_name().is_some() => drop(plain.pop()),
            other => plain.push(other),
        }
    }
    plain
}
