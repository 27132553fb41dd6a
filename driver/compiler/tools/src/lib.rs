//! Finds NVIDIA's assembler, device library and headers, or fetches them.

mod cuobjdump;
mod setup;
mod toolkit;

use std::env;
use std::path::{self, PathBuf};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;

pub use cuobjdump::{find_cuobjdump, install_cuobjdump};
pub use setup::{WHEELS, install_wheels};
pub use toolkit::{Origin, Toolkit};

/// Where kpipe keeps its tools: `KPIPE_DATA_DIR`, else `kpipe` in the XDG data folder. It may not exist yet.
pub fn data_dir() -> Result<PathBuf, Failure> {
    path_in_env("KPIPE_DATA_DIR")
        .or_else(|| Some(path_in_env("XDG_DATA_HOME")?.join("kpipe")))
        .or_else(|| Some(env::home_dir()?.join(".local/share/kpipe")))
        .ok_or_else(|| {
            Failure::missing(
                Code::MissingTool
                    .error("this user has no home folder to keep NVIDIA's tools in")
                    .help("set KPIPE_DATA_DIR to a folder for them"),
            )
        })
}

/// Absolute, since workers and ptxas run in other folders. An empty variable counts as unset.
fn path_in_env(name: &str) -> Option<PathBuf> {
    path::absolute(env::var_os(name)?).ok()
}
