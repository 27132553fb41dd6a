//! What a program depends on, besides the user's files.

use std::path::{Path, PathBuf};

use kpipe_llvm::clang;
use kpipe_protocol::Program;

use super::clang::EMBEDDED;
use crate::library::find_libclc;
use crate::session::Session;

pub fn record(session: &Session, program: &mut Program) {
    let toolkit = session.config.toolkit.as_ref();
    let (found, absent) = clang::take_file_lookups();
    // Precompiled headers come and go without changing anything.
    let counts = |path: &PathBuf| {
        !path.starts_with(EMBEDDED)
            && toolkit.is_none_or(|toolkit| !path.starts_with(&toolkit.header_cache))
    };
    let plain = |path: &Path| path.strip_prefix(".").unwrap_or(path).to_owned();
    let inputs: Vec<_> = program.inputs.iter().map(|input| plain(input)).collect();
    program.system_files = found
        .into_iter()
        .filter(|path| counts(path) && !inputs.contains(&plain(path)))
        .collect();
    program.absent_files = absent.into_iter().filter(counts).collect();

    let llvm = ["libLLVM.so", "libclang-cpp.so"].map(|name| clang::library_folder().join(name));
    let headers = toolkit
        .iter()
        .flat_map(|toolkit| toolkit.include.iter().cloned());
    program.libraries = llvm
        .into_iter()
        .chain(find_libclc())
        .chain(toolkit.map(|toolkit| toolkit.libdevice.clone()))
        .chain(headers)
        .collect();
}
