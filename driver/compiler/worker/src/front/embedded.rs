//! The headers that the worker carries.

use std::io;
use std::path::Path;
use std::rc::Rc;

use kpipe_llvm::clang::{Contents, Entry};

/// Where clang sees them.
pub const FOLDER: &str = "/kpipe-embedded";
pub const EMPTY: &str = "/kpipe-embedded/kpipe_empty.h";
pub const PRELUDE: &str = "/kpipe-embedded/kpipe_cuda.h";

pub const FILES: [(&str, &str); 7] = [
    ("kpipe_empty.h", ""),
    ("kpipe_cuda.h", include_str!("../../prelude/cuda.h")),
    (
        "kpipe_cuda_attributes.h",
        include_str!("../../prelude/cuda_attributes.h"),
    ),
    (
        "kpipe_cuda_functions.h",
        include_str!("../../prelude/cuda_functions.h"),
    ),
    (
        "kpipe_cuda_indices.h",
        include_str!("../../prelude/cuda_indices.h"),
    ),
    ("omp.h", include_str!("../../prelude/cuda_omp.h")),
    // clang's wrapper includes it, and only cuRAND's package has it.
    ("curand_mtgp32_kernel.h", ""),
];

/// `mounted` are more files in the folder, by their whole paths.
pub fn find(path: &Path, mounted: &[(&str, Contents)]) -> io::Result<Entry> {
    let folder = Path::new(FOLDER);
    if path == folder {
        return Ok(Entry::virtual_folder(0));
    }
    let name = path.strip_prefix(folder).unwrap_or(path);
    let number = |index: usize| index as u64 + 1;
    if let Some(index) = FILES.iter().position(|(own, _)| name == Path::new(own)) {
        return Ok(Entry::virtual_file(number(index), Rc::new(FILES[index].1)));
    }
    let index = mounted.iter().position(|(own, _)| path == Path::new(own));
    let index = index.ok_or(io::ErrorKind::NotFound)?;
    let contents = mounted[index].1.clone();
    Ok(Entry::virtual_file(number(FILES.len() + index), contents))
}
