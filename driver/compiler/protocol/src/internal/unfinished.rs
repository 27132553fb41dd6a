//! Writes the files of a cache whole, and clears away those whose writer died.
//!
//! A file is written in a folder apart and then renamed. Its writer holds a lock on it meanwhile, which the
//! system lifts however the writer ends.

use std::fs::{self, File, Permissions};
use std::io::{self, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

const FOLDER: &str = "unfinished.d";
const PREFIX: &str = "kpipe-";

/// `path` must lie below `home`.
pub fn write_whole(home: &Path, path: &Path, parts: &[&[u8]]) -> io::Result<()> {
    let folder = home.join(FOLDER);
    fs::create_dir_all(&folder)?;
    // Readable by others as far as the umask allows, for a cache that a team shares.
    let mut file = tempfile::Builder::new()
        .prefix(PREFIX)
        .permissions(Permissions::from_mode(0o666))
        .tempfile_in(folder)?;
    // Where the file system has no locks, nothing is cleared away either.
    let _ = file.as_file().lock();
    for part in parts {
        file.write_all(part)?;
    }
    file.persist(path)?;
    Ok(())
}

/// An empty file may be one that its writer is just about to lock, so that stays for a minute.
pub fn clear_away(home: &Path) {
    for entry in fs::read_dir(home.join(FOLDER))
        .into_iter()
        .flatten()
        .flatten()
    {
        let is_ours = entry.file_name().to_string_lossy().starts_with(PREFIX);
        let is_new = entry.metadata().is_ok_and(|found| {
            let age = found.modified().ok().and_then(|time| time.elapsed().ok());
            found.len() == 0 && age.is_none_or(|age| age.as_secs() < 60)
        });
        let is_unlocked = || File::open(entry.path()).is_ok_and(|file| file.try_lock().is_ok());
        if is_ours && !is_new && is_unlocked() {
            let _ = fs::remove_file(entry.path());
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_what_nobody_is_writing_is_cleared_away() {
        let home = tempfile::tempdir().unwrap();
        let whole = home.path().join("whole");
        write_whole(home.path(), &whole, &[b"a", b"b"]).unwrap();
        let names = ["kpipe-dead", "kpipe-busy", "notes"];
        let files = names.map(|name| home.path().join(FOLDER).join(name));
        for file in &files {
            fs::write(file, "x").unwrap();
        }
        let writer = File::open(&files[1]).unwrap();
        writer.lock().unwrap();
        clear_away(home.path());
        assert_eq!(files.map(|file| file.exists()), [false, true, true]);
        assert_eq!(fs::read(whole).unwrap(), b"ab");
    }
}
