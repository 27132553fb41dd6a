//! Where clang's own headers and the host's are.

use std::ffi::CString;
use std::fs;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::LazyLock;

use super::job::{OverDisk, take_file_lookups};
use super::run::Run;

/// The folder `llvm` beside this program, where a package carries its own. Else the library folder of the
/// LLVM that kpipe was built against.
pub fn library_folder() -> &'static Path {
    static FOLDER: LazyLock<PathBuf> = LazyLock::new(|| {
        let program = std::env::current_exe().unwrap_or_default();
        let carried = program.with_file_name("llvm");
        if carried.join(RESOURCES).is_dir() {
            carried
        } else {
            env!("KPIPE_LLVM_LIBDIR").into()
        }
    });
    &FOLDER
}

const RESOURCES: &str = "clang/22";

/// The folder of clang's own headers.
pub fn builtin_includes() -> PathBuf {
    library_folder().join(RESOURCES).join("include")
}

/// The host's include folders, each kind in the order of search. clang's own go between them.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct HostHeaders {
    pub cpp: Vec<PathBuf>,
    pub c: Vec<PathBuf>,
    /// The folders in which clang looked for the newest compiler.
    pub compilers: Vec<PathBuf>,
}

impl HostHeaders {
    /// The machine's, or where it has no C++ library, those in `host` of a carried [`library_folder`].
    pub fn find() -> Self {
        // The driver puts clang's own headers between the two kinds.
        let (folders, compilers) = ask_driver();
        let mut kinds = folders.split(|folder| *folder == builtin_includes());
        let mut next_kind = || kinds.next().unwrap_or_default().to_vec();
        let (cpp, c) = (next_kind(), next_kind());
        let carried = |kind: &str| {
            let listing = fs::read_dir(library_folder().join("host").join(kind));
            let entries = listing.into_iter().flatten().flatten();
            let mut folders: Vec<_> = entries.map(|entry| entry.path()).collect();
            folders.sort();
            folders
        };
        if !cpp.iter().any(|folder| folder.is_dir()) && !carried("c++").is_empty() {
            return Self {
                cpp: carried("c++"),
                c: carried("c"),
                compilers,
            };
        }
        Self { cpp, c, compilers }
    }
}

/// Where the host's C++ and C headers are, in the order of search.
pub fn host_includes() -> Vec<PathBuf> {
    let HostHeaders { cpp, c, .. } = HostHeaders::find();
    [cpp, c].concat()
}

/// The include folders for C++, and the folders that the driver listed to choose them.
fn ask_driver() -> (Vec<PathBuf>, Vec<PathBuf>) {
    let program = library_folder().join("../bin/clang++");
    let resources = library_folder().join(RESOURCES);
    let arguments = [
        program.as_os_str().as_bytes(),
        b"-resource-dir",
        resources.as_os_str().as_bytes(),
        b"-xc++",
        b"-",
    ];
    let arguments = arguments.map(|argument| CString::new(argument).unwrap_or_default());
    let report = Run::new(&arguments, &OverDisk(&[])).ask_driver();
    take_file_lookups();
    (
        report.result.unwrap_or_default(),
        report.seen.listed_folders.into_iter().collect(),
    )
}
