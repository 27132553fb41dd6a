//! Which calls a driver of each version exports.

use std::path::Path;
use std::{fs, io};

/// Each call that some driver lacks, with the first version that has it.
const SINCE: [(&str, u32); 4] = [
    ("cuLaunchKernelEx", 11080),
    ("cuTensorMapEncodeTiled", 12000),
    ("cuFuncGetParamInfo", 12040),
    ("cuEventElapsedTime_v2", 12080),
];

pub fn has(version: u32, call: &str) -> bool {
    SINCE
        .iter()
        .all(|&(name, since)| name != call || since <= version)
}

/// Copies the built mock to `to`, without the symbols that a driver of this version lacks. A library's
/// exports are fixed when it is linked, so the copy has their names spoilt.
pub fn install(built: &Path, to: &Path, version: u32) -> io::Result<()> {
    let mut library = fs::read(built)?;
    for (name, _) in SINCE.into_iter().filter(|(name, _)| !has(version, name)) {
        let symbol = format!("{name}\0");
        let places: Vec<_> = memchr::memmem::find_iter(&library, &symbol).collect();
        for place in places {
            library[place] = b'_';
        }
    }
    fs::write(to, library)
}
