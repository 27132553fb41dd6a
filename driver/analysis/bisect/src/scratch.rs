//! Temporary folders that don't outlast the next run, even if this one is killed.

use std::fs::{self, File};
use std::io;
use std::path::{self, Path};
use std::sync::Once;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use tempfile::TempDir;

const PREFIX: &str = "kpipe-step-";

pub struct Scratch {
    folder: TempDir,
    /// Tells a folder in use from one that was left behind.
    _lock: File,
}

impl Scratch {
    pub fn path(&self) -> &Path {
        self.folder.path()
    }
}

pub fn scratch() -> Result<Scratch, Failure> {
    static SWEPT: Once = Once::new();
    let home = std::env::temp_dir();
    SWEPT.call_once(|| sweep(&home));
    make(&home).map_err(|error| {
        let message = format!(
            "can't write in the temporary folder `{}`: {error}",
            home.display()
        );
        Failure::usage(
            Code::WriteFailed
                .error(message)
                .help("set TMPDIR to a folder that you can write in"),
        )
    })
}

fn make(home: &Path) -> io::Result<Scratch> {
    loop {
        let folder = TempDir::with_prefix_in(PREFIX, path::absolute(home)?)?;
        // Where there are no locks, nobody sweeps either.
        let lock = File::open(folder.path()).inspect(|lock| drop(lock.lock()));
        let was_swept = !folder.path().exists();
        if !was_swept {
            return Ok(Scratch {
                folder,
                _lock: lock?,
            });
        }
    }
}

fn sweep(home: &Path) {
    for entry in fs::read_dir(home).into_iter().flatten().flatten() {
        if entry
            .file_name()
            .as_encoded_bytes()
            .starts_with(PREFIX.as_bytes())
            && entry.file_type().is_ok_and(|kind| kind.is_dir())
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            // Another user's folder is theirs to remove.
            let _ = fs::remove_dir_all(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_was_left_behind_is_swept() {
        let home = tempfile::tempdir().unwrap();
        let in_use = make(home.path()).unwrap();
        let others = ["kpipe-step-killed", "kpipe-out"].map(|name| home.path().join(name));
        others
            .iter()
            .for_each(|folder| fs::create_dir(folder).unwrap());
        sweep(home.path());
        assert!(in_use.path().exists());
        assert_eq!(others.map(|folder| folder.exists()), [false, true]);
    }
}
