//! A folder of entries by key, which processes share. It may lose any entry at any time.
//!
//! An entry is written under another name first, and starts with the hash of the rest, so a reader sees a
//! whole one or none. A cache that can't be read or written only costs time, so no error leaves this file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use blake3::Hash;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_protocol::internal::lookups::SharedLookups;
use kpipe_protocol::internal::unfinished;
use serde::Serialize;
use serde::de::DeserializeOwned;

use crate::CacheSettings;

const ENTRIES: &str = "entries";
/// Holds the lists of files that many entries have in common.
const LISTS: &str = "lists";
/// Grows by a byte for each block written, so that any process can tell when to measure the cache again.
const TALLY: &str = "tally";
const BLOCK: u64 = 4096;
/// How stale an entry's time of last use may be.
const USE_RESOLUTION: Duration = Duration::from_secs(60);

pub struct Store {
    pub folder: PathBuf,
    pub limit_bytes: u64,
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Contents {
    pub entries: usize,
    pub bytes: u64,
}

impl From<CacheSettings> for Store {
    fn from(settings: CacheSettings) -> Self {
        Self {
            folder: settings.folder,
            limit_bytes: settings.limit_bytes,
        }
    }
}

impl Store {
    /// `KPIPE_CACHE_DIR`, else `kpipe` in the XDG cache folder. `KPIPE_CACHE_LIMIT` is in MiB.
    pub fn from_env() -> Result<Self, Failure> {
        CacheSettings::from_env()?.map(Self::from).ok_or_else(|| {
            let error = Code::Cache.error("this user has no home folder for a cache");
            Failure::missing(error.help("set KPIPE_CACHE_DIR"))
        })
    }

    fn path(&self, kind: &str, key: Hash) -> PathBuf {
        self.folder.join(kind).join(key.to_hex().as_str())
    }

    pub fn get<T: DeserializeOwned>(&self, key: Hash) -> Option<T> {
        self.read(ENTRIES, key)
    }

    pub fn put(&self, key: Hash, value: &impl Serialize) {
        let _ = self.write(ENTRIES, key, value);
    }

    pub(crate) fn get_list(&self, hash: Hash) -> Option<SharedLookups> {
        self.read(LISTS, hash)
    }

    pub(crate) fn put_list(&self, list: &SharedLookups) {
        let hash = list.hash.into();
        if self.get_list(hash).is_none() {
            let _ = self.write(LISTS, hash, list);
        }
    }

    fn read<T: DeserializeOwned>(&self, kind: &str, key: Hash) -> Option<T> {
        let path = self.path(kind, key);
        let bytes = fs::read(&path).ok()?;
        let (_, payload) = bytes
            .split_at_checked(blake3::OUT_LEN)
            .filter(|(sum, payload)| checksum(key, payload) == **sum)?;
        let age = fs::metadata(&path)
            .and_then(|found| found.modified())
            .ok()
            .and_then(|used| used.elapsed().ok());
        if age > Some(USE_RESOLUTION) {
            let _ = File::open(&path).and_then(|file| file.set_modified(SystemTime::now()));
        }
        rmp_serde::from_slice(payload).ok()
    }

    fn write(&self, kind: &str, key: Hash, value: &impl Serialize) -> io::Result<()> {
        let payload = rmp_serde::to_vec_named(value).map_err(io::Error::other)?;
        let sum = checksum(key, &payload);
        fs::create_dir_all(self.folder.join(kind))?;
        let parts = [sum.as_bytes(), payload.as_slice()];
        unfinished::write_whole(&self.folder, &self.path(kind, key), &parts)?;

        let mut tally = File::options()
            .append(true)
            .create(true)
            .open(self.folder.join(TALLY))?;
        tally.write_all(&vec![b'.'; (payload.len() as u64).div_ceil(BLOCK) as usize])?;
        // Trimmed to seven eighths after each eighth written, it stays within its limit.
        if tally.metadata()?.len() * BLOCK > self.limit_bytes / 8 {
            tally.set_len(0)?;
            self.trim(self.limit_bytes / 8 * 7)?;
        }
        Ok(())
    }

    pub fn contents(&self) -> io::Result<Contents> {
        let (entries, lists) = (self.files(ENTRIES)?, self.files(LISTS)?);
        Ok(Contents {
            entries: entries.len(),
            bytes: entries.iter().chain(&lists).map(|(_, size, _)| size).sum(),
        })
    }

    /// Removes the entries that were used longest ago, until the rest fit.
    pub fn trim(&self, bytes: u64) -> io::Result<()> {
        unfinished::clear_away(&self.folder);
        let mut files = [self.files(ENTRIES)?, self.files(LISTS)?].concat();
        files.sort_by(|a, b| b.cmp(a));
        let mut total = 0;
        for (_, size, path) in files {
            total += size.max(1);
            if total > bytes {
                absent_is_fine(fs::remove_file(path))?;
            }
        }
        Ok(())
    }

    /// Each entry's last use, size and path.
    fn files(&self, kind: &str) -> io::Result<Vec<(SystemTime, u64, PathBuf)>> {
        let Some(listing) = absent_is_fine(fs::read_dir(self.folder.join(kind)))? else {
            return Ok(Vec::new());
        };
        let describe = |entry: fs::DirEntry| {
            let found = entry
                .metadata()
                .ok()
                .filter(|found| found.is_file() && is_ours(&entry.path()))?;
            Some((found.modified().ok()?, found.len(), entry.path()))
        };
        Ok(listing.flatten().filter_map(describe).collect())
    }
}

fn checksum(key: Hash, payload: &[u8]) -> Hash {
    blake3::keyed_hash(key.as_bytes(), payload)
}

/// `KPIPE_CACHE_DIR` may name a folder that holds other things. Version 0.1 wrote its `.tmp` files here.
fn is_ours(path: &Path) -> bool {
    path.file_name()
        .and_then(|name| name.to_str())
        .is_some_and(|name| name.starts_with(".tmp") || Hash::from_hex(name).is_ok())
}

fn absent_is_fine<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    result.map(Some).or_else(|error| {
        if error.kind() == io::ErrorKind::NotFound {
            Ok(None)
        } else {
            Err(error)
        }
    })
}
