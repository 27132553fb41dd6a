//! Every file that a front end reads comes through here, once, so that the cache knows the very bytes.

use std::cell::{Cell, RefCell};
use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::sync::Arc;

use kpipe_llvm::clang::{self, Contents, Entry};
use kpipe_protocol::MemoryFile;
use kpipe_protocol::internal::lookups::{FileNumbers, Found, Lookup, SharedLookups, Stamp};

use super::embedded;

/// An include folder that has the files in memory, and no others.
pub const MEMORY: &str = "/kpipe-memory";
/// clang takes the root for this, so that a precompiled header names no checkout.
pub const ROOT: &str = "/kpipe-root";

/// Folders of NVIDIA's headers, each with a file that tells it from a user's folder of that name. Any name
/// suits the toolkit's.
const NVIDIAS: [(Option<&str>, &str); 5] = [
    (None, "crt/host_defines.h"),
    (Some("nv"), "detail/__target_macros"),
    (Some("cuda"), "std/detail/__config"),
    (Some("cub"), "util_arch.cuh"),
    (Some("thrust"), "device_vector.h"),
];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Origin {
    Memory,
    User,
    /// clang's, the toolkit's or the host compiler's.
    Toolchain,
}

#[derive(Clone)]
struct Record {
    origin: Origin,
    found: Found,
    /// The error is an `errno`, where the system gave one.
    entry: Result<Entry, Option<i32>>,
    settled: Option<Stamp>,
    /// Whether it is a link that leads nowhere. Its folder's stamp won't move when that changes.
    dangles: bool,
}

pub struct Files {
    memory: Arc<[MemoryFile]>,
    toolchain: Vec<PathBuf>,
    records: RefCell<HashMap<OsString, Record>>,
    /// Precompiled headers, by the path at which clang sees them.
    mounted: RefCell<Vec<(&'static str, Contents)>>,
    /// What those were made from.
    pub shared: RefCell<Vec<SharedLookups>>,
    pub is_repeatable: Cell<bool>,
}

impl Files {
    /// `toolchain` are the include folders that are not the user's.
    pub fn new(memory: Arc<[MemoryFile]>, toolchain: Vec<PathBuf>) -> Self {
        Self {
            memory,
            toolchain,
            records: RefCell::default(),
            mounted: RefCell::default(),
            shared: RefCell::default(),
            is_repeatable: Cell::new(true),
        }
    }

    /// The same files, with a record of their own.
    pub fn apart(&self) -> Self {
        Self {
            mounted: self.mounted.clone(),
            ..Self::new(self.memory.clone(), self.toolchain.clone())
        }
    }

    pub fn mount(&self, path: &'static str, contents: Contents) {
        let mut mounted = self.mounted.borrow_mut();
        mounted.retain(|(earlier, _)| *earlier != path);
        mounted.push((path, contents));
    }

    pub fn read(&self, path: &Path) -> io::Result<Vec<u8>> {
        let contents = clang::Files::find(self, path, true)?.contents;
        let contents = contents.ok_or(io::ErrorKind::IsADirectory)?;
        Ok((*contents).as_ref().to_vec())
    }

    pub fn found(&self, path: &Path) -> Found {
        self.record(path, false).found
    }

    pub fn is_file(&self, path: &Path) -> bool {
        // One folder that isn't there spares the search for all its files.
        let folder = path.parent().filter(|up| !up.as_os_str().is_empty());
        folder.is_none_or(|folder| self.found(folder) == Found::Folder)
            && !matches!(self.found(path), Found::Nothing | Found::Folder)
    }

    /// Whether it is one of the toolchain's include folders, however it is spelt.
    pub fn is_toolchain_folder(&self, folder: &Path) -> bool {
        self.toolchain.iter().any(|own| self.are_same(own, folder))
    }

    /// Whether both paths lead to one file or folder.
    pub fn are_same(&self, one: &Path, other: &Path) -> bool {
        let identity = |path: &Path| self.record(path, false).entry.ok().map(|it| it.identity);
        let wanted = identity(other);
        wanted.is_some() && identity(one) == wanted
    }

    pub fn has_headers_in_memory(&self, sources: &[PathBuf]) -> bool {
        let is_in_memory = |file: &&PathBuf| MemoryFile::position(&self.memory, file).is_some();
        self.memory.len() > sources.iter().filter(is_in_memory).count()
    }

    /// The user's files on disk that were read.
    pub fn inputs(&self) -> Vec<PathBuf> {
        let read = self
            .lookups(Origin::User)
            .into_iter()
            .filter(Lookup::was_read);
        read.map(|lookup| lookup.path).collect()
    }

    /// Those of one origin, sorted.
    pub fn lookups(&self, origin: Origin) -> Vec<Lookup> {
        let records = self.records.borrow();
        let mut chosen: Vec<_> = records.iter().collect();
        chosen.retain(|(_, record)| record.origin == origin);
        chosen.sort_unstable_by_key(|&(path, _)| path);
        let mut numbers = FileNumbers::default();
        let mut lookups = Vec::new();
        for (path, record) in chosen {
            let mut lookup = Lookup::new(path.into(), record.found);
            match (&record.entry, record.found) {
                (_, Found::Nothing) if record.dangles => {}
                (_, Found::Nothing) => {
                    let folder = lookup.path.parent().unwrap_or(&lookup.path);
                    let folder = records.get(folder.as_os_str());
                    lookup.shortcut = folder.and_then(|folder| folder.settled);
                }
                // The user's files are read again each time: a write through a mapping moves no stamp.
                (Ok(entry), Found::Bytes(_)) if origin == Origin::User => {
                    lookup.number = Some(numbers.of(entry.identity));
                }
                _ => lookup.shortcut = record.settled,
            }
            lookups.push(lookup);
        }
        lookups
    }

    fn origin_on_disk(&self, path: &Path) -> Origin {
        if self.toolchain.iter().any(|own| path.starts_with(own)) {
            Origin::Toolchain
        } else {
            Origin::User
        }
    }

    fn record(&self, path: &Path, opens: bool) -> Record {
        let shorter = path.strip_prefix(".").ok();
        let path = shorter
            .filter(|rest| !rest.as_os_str().is_empty())
            .unwrap_or(path);
        if let Some(known) = self.records.borrow().get(path.as_os_str())
            && !(opens && known.found == Found::File)
        {
            return known.clone();
        }
        let record = match path.strip_prefix(MEMORY) {
            Ok(name) => self.look_in_memory(name),
            Err(_) => self.look(path, opens),
        };
        let mut records = self.records.borrow_mut();
        records.insert(path.into(), record.clone());
        record
    }

    fn look(&self, path: &Path, opens: bool) -> Record {
        if MemoryFile::position(&self.memory, path).is_some() {
            return self.look_in_memory(path);
        }
        let origin = self.origin_on_disk(path);
        match self.look_on_disk(path, origin, opens) {
            Ok(record) => record,
            Err(_) if MemoryFile::any_below(&self.memory, path) => self.look_in_memory(path),
            Err(error) => {
                // A file that is there and can't be read may be readable next time.
                if error.kind() != io::ErrorKind::NotFound && path.exists() {
                    self.is_repeatable.set(false);
                }
                Record {
                    origin,
                    found: Found::Nothing,
                    entry: Err(error.raw_os_error()),
                    settled: None,
                    dangles: path.is_symlink(),
                }
            }
        }
    }

    fn look_on_disk(&self, path: &Path, origin: Origin, opens: bool) -> io::Result<Record> {
        let mut metadata = path.metadata()?;
        let (found, entry);
        if metadata.is_dir() {
            (found, entry) = (Found::Folder, Entry::on_disk(&metadata));
        } else if origin == Origin::Toolchain && !opens {
            (found, entry) = (Found::File, Entry::on_disk(&metadata));
        } else {
            // The stamp is that of the open file, whatever has taken its path since.
            let mut file = File::open(path)?;
            metadata = file.metadata()?;
            let mut bytes = Vec::new();
            file.read_to_end(&mut bytes)?;
            if !metadata.is_file() {
                self.is_repeatable.set(false);
            }
            found = Found::bytes(&bytes);
            entry = Entry::on_disk(&metadata).holding(Rc::new(bytes));
        }
        Ok(Record {
            origin,
            found,
            entry: Ok(entry),
            settled: Stamp::settled(&metadata),
            dangles: false,
        })
    }

    fn look_in_memory(&self, path: &Path) -> Record {
        // Above the numbers of the embedded files.
        const FIRST_FILE: u64 = 1 << 16;
        const FIRST_FOLDER: u64 = 1 << 40;
        let (found, entry) = if let Some(index) = MemoryFile::position(&self.memory, path) {
            let file = &self.memory[index];
            let contents = Rc::new(file.contents().to_vec());
            let mut entry = Entry::virtual_file(FIRST_FILE + index as u64, contents);
            entry.name = Some(file.path().to_owned());
            (Found::bytes(file.contents()), Ok(entry))
        } else if MemoryFile::any_below(&self.memory, path) {
            let number = FIRST_FOLDER + self.records.borrow().len() as u64;
            (Found::Folder, Ok(Entry::virtual_folder(number)))
        } else {
            (Found::Nothing, Err(None))
        };
        Record {
            origin: Origin::Memory,
            found,
            entry,
            settled: None,
            dangles: false,
        }
    }

    /// Whether the file is in a copy of NVIDIA's headers, wherever the user has put that.
    fn is_nvidias(&self, file: &Path) -> bool {
        file.ancestors().skip(1).any(|folder| {
            NVIDIAS.iter().any(|(name, sign)| {
                name.is_none_or(|name| folder.ends_with(name)) && self.is_file(&folder.join(sign))
            })
        })
    }
}

impl clang::Files for Files {
    fn find(&self, path: &Path, opens: bool) -> io::Result<Entry> {
        if path.starts_with(embedded::FOLDER) {
            return embedded::find(path, &self.mounted.borrow());
        }
        let relative = path.strip_prefix(ROOT).ok();
        let real = match relative {
            Some(rest) if rest.as_os_str().is_empty() => Path::new("."),
            Some(rest) => rest,
            None => path,
        };
        let mut entry = self.record(real, opens).entry.map_err(|errno| {
            errno.map_or(io::ErrorKind::NotFound.into(), io::Error::from_raw_os_error)
        })?;
        entry.name = entry.name.or(relative.map(Path::to_owned));
        Ok(entry)
    }

    fn current_folder(&self) -> PathBuf {
        ROOT.into()
    }

    /// NVIDIA's headers know clang, and under nvcc's macros they would use what only nvcc has.
    fn is_users(&self, file: &Path, is_system_header: bool) -> bool {
        let is_toolchains = is_system_header && self.origin_on_disk(file) == Origin::Toolchain;
        !(is_toolchains || file.starts_with(embedded::FOLDER) || self.is_nvidias(file))
    }
}
