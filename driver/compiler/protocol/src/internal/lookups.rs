//! What the compiler found at each path that it tried, and whether it would find the same now.

use std::collections::HashMap;
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};
use std::time::{SystemTime, UNIX_EPOCH};

use serde::{Deserialize, Serialize};

use crate::raw_paths;

/// No file system's clock is coarser, so a later change is sure to get a later time.
const SETTLED_SECONDS: i64 = 3;

/// Tells whether a file is untouched. Its time of change is the system's, which no program can set back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Stamp(u64, u64, [i64; 2], [i64; 2]);

impl Stamp {
    pub fn of(found: &Metadata) -> Self {
        let modified = [found.mtime(), found.mtime_nsec()];
        let changed = [found.ctime(), found.ctime_nsec()];
        Self(found.ino(), found.len(), modified, changed)
    }

    pub fn at(path: &Path) -> Option<Self> {
        path.metadata().ok().as_ref().map(Self::of)
    }

    /// Without the time of change, which a `chmod` or a new link moves too.
    #[must_use]
    pub fn loose(self) -> Self {
        Self(self.0, self.1, self.2, [0, 0])
    }

    /// `None` for a file that changed so lately that one more change might leave the stamp as it is.
    pub fn settled(found: &Metadata) -> Option<Self> {
        let now = SystemTime::now().duration_since(UNIX_EPOCH).ok()?;
        (found.ctime() + SETTLED_SECONDS < now.as_secs() as i64).then(|| Self::of(found))
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Found {
    Nothing,
    Folder,
    /// One that was not read.
    File,
    /// The hash of the bytes that were read.
    Bytes(#[serde(with = "serde_bytes")] [u8; 32]),
    /// A library, which is too large to hash, or a folder that was listed. The stamp is loose.
    Stamped(Stamp),
}

impl Found {
    pub fn bytes(bytes: &[u8]) -> Self {
        Self::Bytes(blake3::hash(bytes).into())
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Lookup {
    /// Relative to the build's root, or absolute.
    #[serde(with = "raw_paths")]
    pub path: PathBuf,
    pub found: Found,
    /// While the file has this stamp, it need not be read again. For `Nothing` it is the folder's.
    pub shortcut: Option<Stamp>,
    /// Files of one list that have the same number are one file, which matters to `#pragma once`.
    pub number: Option<usize>,
}

impl Lookup {
    pub fn new(path: PathBuf, found: Found) -> Self {
        Self {
            path,
            found,
            shortcut: None,
            number: None,
        }
    }

    pub fn stamped(path: PathBuf) -> Self {
        let stamp = Stamp::at(&path).map(Stamp::loose);
        Self::new(path, stamp.map_or(Found::Nothing, Found::Stamped))
    }

    /// Whether the compiler used the contents.
    pub fn was_read(&self) -> bool {
        match self.found {
            Found::Bytes(_) => true,
            Found::Stamped(_) => self.path.is_file(),
            Found::Nothing | Found::Folder | Found::File => false,
        }
    }
}

/// Numbers files by device and inode, in the order in which they come.
#[derive(Default)]
pub struct FileNumbers(HashMap<(u64, u64), usize>);

impl FileNumbers {
    pub fn of(&mut self, identity: (u64, u64)) -> usize {
        let next = self.0.len();
        *self.0.entry(identity).or_insert(next)
    }
}

/// Whether each lookup would find the same now. A file that was only touched gets a new shortcut.
pub fn still_hold(lookups: &mut [Lookup], root: &Path) -> bool {
    let mut check = Check {
        root,
        numbers: FileNumbers::default(),
        last_folder: None,
    };
    lookups.iter_mut().all(|lookup| check.holds(lookup))
}

struct Check<'r> {
    root: &'r Path,
    numbers: FileNumbers,
    /// Lists are sorted, so neighbours come together.
    last_folder: Option<(PathBuf, Option<Stamp>)>,
}

impl Check<'_> {
    fn holds(&mut self, lookup: &mut Lookup) -> bool {
        let path = self.root.join(&lookup.path);
        if lookup.found == Found::Nothing {
            let is_spared =
                lookup.shortcut.is_some() && self.folder_stamp(&path) == lookup.shortcut;
            return is_spared || !path.exists();
        }
        let Ok(now) = path.metadata() else {
            return false;
        };
        if let Some(number) = lookup.number
            && number != self.numbers.of((now.dev(), now.ino()))
        {
            return false;
        }
        match lookup.found {
            Found::Nothing => false,
            Found::Folder => now.is_dir(),
            Found::File => now.is_file(),
            Found::Stamped(stamp) => stamp == Stamp::of(&now).loose(),
            Found::Bytes(_) if lookup.shortcut == Some(Stamp::of(&now)) => true,
            Found::Bytes(_) => {
                let is_same = now.is_file()
                    && fs::read(path).is_ok_and(|bytes| Found::bytes(&bytes) == lookup.found);
                lookup.shortcut = Stamp::settled(&now).filter(|_| is_same);
                is_same
            }
        }
    }

    fn folder_stamp(&mut self, file: &Path) -> Option<Stamp> {
        let folder = file.parent()?;
        match &self.last_folder {
            Some((last, stamp)) if last.as_os_str() == folder.as_os_str() => *stamp,
            _ => {
                let stamp = Stamp::at(folder);
                self.last_folder = Some((folder.to_owned(), stamp));
                stamp
            }
        }
    }
}

/// A long list that many sources have in common, and so is kept and checked once.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct SharedLookups {
    #[serde(with = "serde_bytes")]
    pub hash: [u8; 32],
    #[serde(with = "serde_bytes")]
    packed: Vec<u8>,
}

impl SharedLookups {
    pub fn new(lookups: &[Lookup]) -> Self {
        let packed = rmp_serde::to_vec(lookups).expect("lookups have only bytes and numbers");
        Self {
            hash: blake3::hash(&packed).into(),
            packed,
        }
    }

    pub fn unpack(&self) -> Option<Vec<Lookup>> {
        rmp_serde::from_slice(&self.packed).ok()
    }
}

/// All that a source's units depend on, besides its job and the files in memory.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Dependencies {
    pub lookups: Vec<Lookup>,
    /// LLVM, clang and the builtins, on which the back end depends too.
    pub libraries: SharedLookups,
    /// What each precompiled header was made from.
    pub headers: Vec<SharedLookups>,
    /// False if the source read the clock, a pipe or a device.
    pub is_repeatable: bool,
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_with_the_same_size_and_time_is_not_taken_for_the_one_that_was_read() {
        let root = tempfile::tempdir().unwrap();
        let write = |name: &str, text: &str| {
            let path = root.path().join(name);
            fs::write(&path, text).unwrap();
            let file = fs::File::open(&path).unwrap();
            file.set_modified(UNIX_EPOCH).unwrap();
            path
        };
        let mut read = [Lookup {
            shortcut: Stamp::at(&write("v.h", "1")),
            ..Lookup::new("v.h".into(), Found::bytes(b"1"))
        }];
        assert!(still_hold(&mut read, root.path()));
        for (text, holds) in [("2", false), ("1", true)] {
            fs::rename(write("new.h", text), root.path().join("v.h")).unwrap();
            assert_eq!(still_hold(&mut read, root.path()), holds);
        }
    }
}
