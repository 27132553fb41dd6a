//! Makes precompiled headers, and keeps them in memory and in a folder that processes share.
//!
//! clang always gets one from memory, so a build is the same whether or not the folder can be written.
//! Beside `KEY.pch` lies `KEY.stamps`, with its [`Facts`]. clang itself checks no system header.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::fs::{self, File};
use std::path::{Path, PathBuf};
use std::rc::Rc;
use std::time::SystemTime;

use blake3::Hash;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_llvm::clang::{self, Contents};
use kpipe_protocol::internal::lookups::{Found, Lookup, SharedLookups, Stamp, still_hold};
use kpipe_protocol::internal::unfinished;
use kpipe_protocol::{receive, send};
use serde::{Deserialize, Serialize};

use super::clang::Invocation;
use super::embedded;
use super::files::{Files, Origin};
use super::macro_names::{identifiers, tested_by};
use crate::diagnostics;

/// Past this, the headers that were used longest ago are removed.
const FOLDER_BYTES: u64 = 1 << 30;
/// How many a worker holds on to.
const MOST_OPEN: usize = 8;
/// Raise it when the shim changes what a header holds.
const FORMAT: &str = "3";

thread_local! {
    /// The one used last comes last.
    static OPEN: RefCell<Vec<(Hash, Rc<Header>)>> = RefCell::default();
}

#[derive(Serialize, Deserialize)]
struct Facts {
    contents: Found,
    /// Of `KEY.pch`, when it was written.
    stamp: Option<Stamp>,
    toolchain: SharedLookups,
    /// Among the user's files, on disk and in memory.
    users: Vec<Lookup>,
    /// The macros that could change it.
    tested: BTreeSet<String>,
    searched: Vec<PathBuf>,
    warnings: Vec<Diagnostic>,
    is_repeatable: bool,
}

pub struct Header {
    contents: Contents,
    facts: Facts,
    /// `facts.toolchain`, unpacked.
    toolchain: RefCell<Vec<Lookup>>,
    /// The file that `contents` maps.
    mapped: Option<Lookup>,
}

/// A header that has errors.
pub struct Failed {
    pub diagnostics: Vec<Diagnostic>,
    /// Whether all are in host functions, where a source passes over them. clang writes no such header.
    pub is_only_host_code: bool,
    /// The macros that could have changed that.
    pub tested: BTreeSet<String>,
}

impl Header {
    pub fn tested(&self) -> &BTreeSet<String> {
        &self.facts.tested
    }

    /// The headers that it looked for along the include path.
    pub fn searched(&self) -> &[PathBuf] {
        &self.facts.searched
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.facts.warnings
    }

    pub fn has_read(&self, file: &Path, files: &Files) -> bool {
        let mut read = self.facts.users.iter().filter(|lookup| lookup.was_read());
        read.any(|lookup| files.are_same(&lookup.path, file))
    }

    pub fn mount(&self, path: &'static str, files: &Files) {
        files.mount(path, self.contents.clone());
    }

    /// Asking about the user's files also puts them on the record of `files`.
    fn is_current(&self, files: &Files) -> bool {
        let root = Path::new("");
        self.facts.is_repeatable
            && still_hold(self.mapped.clone().as_mut_slice(), root)
            && still_hold(&mut self.toolchain.borrow_mut(), root)
            && has_same_users_files(&self.facts.users, files)
    }

    fn open(path: &Path) -> Option<Self> {
        let list = File::open(path.with_extension("stamps")).ok()?;
        let facts: Facts = receive(&mut &list).ok()?;
        let before = Stamp::at(path)?;
        let contents = clang::map_file(path)?;
        // A copy of the folder has other stamps.
        if facts.stamp != Some(before) && Found::bytes((*contents).as_ref()) != facts.contents {
            return None;
        }
        // The list's time is that of the last use.
        let _ = list.set_modified(SystemTime::now());
        Some(Self {
            contents,
            toolchain: RefCell::new(facts.toolchain.unpack()?),
            facts,
            mapped: Some(Lookup::new(path.to_owned(), Found::Stamped(before.loose()))),
        })
    }

    fn save(&mut self, folder: &Path, path: &Path) -> std::io::Result<()> {
        unfinished::write_whole(folder, path, &[(*self.contents).as_ref()])?;
        self.facts.stamp = Stamp::at(path);
        // In place, since the list is also the lock. A reader that sees a part of it waits for the lock.
        let saved = File::create(path.with_extension("stamps"))
            .and_then(|mut list| send(&mut list, &self.facts));
        trim(folder, FOLDER_BYTES);
        saved
    }
}

/// Every file is asked about, so that the source depends on each even where one differs.
fn has_same_users_files(lookups: &[Lookup], files: &Files) -> bool {
    let differs = |lookup: &&Lookup| files.found(&lookup.path) != lookup.found;
    lookups.iter().filter(differs).count() == 0
}

/// How one header is made.
pub struct Recipe {
    clang: Invocation,
    key: Hash,
}

impl Recipe {
    /// `below` is the header that `clang` includes.
    pub fn new(mut clang: Invocation, below: Option<&Header>) -> Self {
        // `Facts` checks the files, by their contents.
        clang.add(["-fpch-instantiate-templates", "-fno-pch-timestamp"]);
        clang.add([embedded::EMPTY]);
        let library = clang::library_folder().join("libclang-cpp.so").metadata();
        let library = library
            .ok()
            .map(|found| (found.len(), found.modified().ok()));
        let setting = (
            FORMAT,
            kpipe_protocol::VERSION,
            kpipe_llvm::version(),
            library,
            embedded::FILES,
            below.map(|header| header.facts.contents),
            &clang.epilogue,
            &clang.arguments,
            &clang.users_macros,
        );
        let mut key = blake3::Hasher::new();
        send(&mut key, &setting).expect("a hasher takes any bytes");
        Self {
            key: key.finalize(),
            clang,
        }
    }

    /// Makes it, unless a current one is in memory or in `folder`. The source of `files` then
    /// depends on all that the header does.
    pub fn obtain(&self, files: &Files, folder: Option<&Path>) -> Result<Rc<Header>, Failed> {
        let open = OPEN.with_borrow_mut(|open| {
            let index = open.iter().position(|(key, _)| *key == self.key)?;
            Some(open.remove(index).1)
        });
        let header = match (open.filter(|header| header.is_current(files)), folder) {
            (Some(header), _) => header,
            (None, Some(folder)) => Rc::new(self.obtain_through(folder, files)?),
            (None, None) => Rc::new(self.make(files)?),
        };
        let mut shared = files.shared.borrow_mut();
        shared.push(header.facts.toolchain.clone());
        OPEN.with_borrow_mut(|open| {
            open.push((self.key, header.clone()));
            open.drain(..open.len().saturating_sub(MOST_OPEN));
        });
        Ok(header)
    }

    fn obtain_through(&self, folder: &Path, files: &Files) -> Result<Header, Failed> {
        let path = folder.join(&self.key.to_hex()[..32]).with_extension("pch");
        let open = || Header::open(&path).filter(|header| header.is_current(files));
        if let Some(header) = open() {
            return Ok(header);
        }
        // One process makes it, and the others wait.
        let list = path.with_extension("stamps");
        let lock = fs::create_dir_all(folder)
            .and_then(|()| File::options().append(true).create(true).open(&list))
            .and_then(|file| file.lock().map(|()| file));
        if let Some(header) = open() {
            return Ok(header);
        }
        let mut made = self.make(files);
        let is_saved =
            lock.is_ok() && (made.as_mut()).is_ok_and(|header| header.save(folder, &path).is_ok());
        if lock.is_ok() && !is_saved {
            let _ = fs::remove_file(&list);
            let _ = fs::remove_file(&path);
        }
        made
    }

    fn make(&self, sources_files: &Files) -> Result<Header, Failed> {
        let files = sources_files.apart();
        let report = self.clang.precompile(&files);
        let toolchain = files.lookups(Origin::Toolchain);
        let users = [Origin::User, Origin::Memory].map(|origin| files.lookups(origin));
        let users = users.concat();
        let is_repeatable = files.is_repeatable.get();
        if !has_same_users_files(&users, sources_files) || !is_repeatable {
            sources_files.is_repeatable.set(false);
        }
        let diagnostics = diagnostics::from_clang(&report.messages, "", |_, _| ());
        let conditions = report.seen.conditions.iter();
        let tested = conditions.flat_map(|condition| tested_by(condition));
        let mut tested: BTreeSet<_> = tested.map(str::to_owned).collect();
        for file in users.iter().filter(|lookup| lookup.was_read()) {
            tested.extend(names_in(&file.path, &files));
        }
        let Some(bytes) = report.result else {
            let mut shared = sources_files.shared.borrow_mut();
            shared.push(SharedLookups::new(&toolchain));
            let host_errors = diagnostics::from_clang(&report.host_errors, "", |_, _| ());
            return Err(Failed {
                is_only_host_code: !diagnostics.iter().any(Diagnostic::is_error),
                diagnostics: [diagnostics, host_errors].concat(),
                tested,
            });
        };
        let facts = Facts {
            contents: Found::bytes(&bytes),
            stamp: None,
            toolchain: SharedLookups::new(&toolchain),
            users,
            tested,
            searched: report.seen.searched_headers.into_iter().collect(),
            warnings: diagnostics,
            is_repeatable,
        };
        Ok(Header {
            contents: Rc::new(bytes),
            facts,
            toolchain: RefCell::new(toolchain),
            mapped: None,
        })
    }
}

/// A user's header may use any macro that it names.
pub fn names_in(file: &Path, files: &Files) -> BTreeSet<String> {
    let bytes = files.read(file).unwrap_or_default();
    let text = String::from_utf8_lossy(&bytes);
    identifiers(&text).map(str::to_owned).collect()
}

fn trim(folder: &Path, mut room: u64) {
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut headers: Vec<_> = entries
        .map(|entry| entry.path())
        .filter(|file| file.extension().is_some_and(|end| end == "pch"))
        .collect();
    headers.sort_by_cached_key(|header| {
        let list = header.with_extension("stamps").metadata();
        list.and_then(|found| found.modified()).ok()
    });
    for header in headers.iter().rev() {
        room = room.saturating_sub(header.metadata().map_or(0, |found| found.len()));
        if room == 0 {
            let _ = fs::remove_file(header);
            let _ = fs::remove_file(header.with_extension("stamps"));
        }
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn the_headers_used_longest_ago_go_first() {
        let folder = tempfile::tempdir().unwrap();
        let file = |name: &str, end| folder.path().join(name).with_extension(end);
        for (name, used) in [("a", 3), ("b", 1), ("c", 2)] {
            fs::write(file(name, "pch"), [0; 10]).unwrap();
            let time = SystemTime::UNIX_EPOCH + Duration::from_secs(used);
            File::create(file(name, "stamps"))
                .unwrap()
                .set_modified(time)
                .unwrap();
        }
        trim(folder.path(), 25);
        assert_eq!(
            ["a", "b", "c"].map(|name| file(name, "pch").exists()),
            [true, false, true]
        );
    }
}
