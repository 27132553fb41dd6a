//! Replaces a built folder's contents so that no interruption can damage them.
//!
//! New files are first written to a staging folder inside it, their manifest last. Until that manifest is
//! there, the old contents are untouched; once it is, whoever next locks the folder can finish the move.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};

use rustix::fs::{FlockOperation, flock};

use super::manifest::{Manifest, hash_file};
use super::{MANIFEST, REPORT};
use crate::guard::keep_mode;

const STAGING: &str = ".kpipe-staging";

/// A built folder that no other kpipe is reading or writing.
pub(super) struct Locked<'a> {
    folder: &'a Path,
    _lock: File,
}

impl<'a> Locked<'a> {
    pub(super) fn acquire(folder: &'a Path) -> io::Result<Self> {
        let lock = File::open(folder)?;
        // Some network file systems have no locks on folders, which is no reason not to build there.
        let _ = flock(&lock, FlockOperation::LockExclusive);
        let locked = Self {
            folder,
            _lock: lock,
        };
        locked.commit()?;
        Ok(locked)
    }

    fn staging(&self) -> PathBuf {
        self.folder.join(STAGING)
    }

    /// Where to write the next version of `file`.
    pub(super) fn stage(&self, file: &str) -> io::Result<PathBuf> {
        let path = self.staging().join(file);
        create_parent(&path)?;
        Ok(path)
    }

    /// Moves the staged files into place, if their manifest is whole.
    pub(super) fn commit(&self) -> io::Result<()> {
        let staging = self.staging();
        let Ok(Some(new)) = Manifest::read(&staging) else {
            return Ok(());
        };
        for (file, hash) in Manifest::read(self.folder)
            .ok()
            .flatten()
            .iter()
            .flat_map(|old| &old.files)
        {
            let path = self.folder.join(file);
            // A file that has changed since is no longer kpipe's to remove.
            if !new.files.contains_key(file) && hash_file(&path).is_ok_and(|found| found == *hash) {
                fs::remove_file(path)?;
            }
        }
        for file in new
            .files
            .keys()
            .map(String::as_str)
            .chain([REPORT, MANIFEST])
        {
            if staging.join(file).exists() {
                self.move_in(file)?;
            }
        }
        Ok(())
    }

    pub(super) fn move_in(&self, file: &str) -> io::Result<()> {
        let staged = self.staging().join(file);
        let place = self.folder.join(file);
        create_parent(&place)?;
        keep_mode(&place, &staged);
        fs::rename(staged, place)
    }

    /// Removes what is staged, unless it is a whole build that still waits for its move.
    pub(super) fn discard_staged(&self) {
        if !matches!(Manifest::read(&self.staging()), Ok(Some(_))) {
            // What can't be removed is harmless: no manifest lists it.
            let _ = fs::remove_dir_all(self.staging());
        }
    }
}

fn create_parent(path: &Path) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)
}
