//! What `kpipe exec` shares with the libraries that it puts before a program.
//!
//! The command passes [`Settings`] down through the environment, and each of the program's processes appends what
//! it finds to one [`journal`]. [`image`] finds the PTX in whatever a program loads.

mod cuobjdump;
pub mod image;
pub mod journal;

use std::env;
use std::path::{Path, PathBuf};

use kpipe_core::arch::Arch;
use serde::{Deserialize, Serialize};

pub use cuobjdump::Cuobjdump;

/// Names the folder that holds the settings, the journal and the links to the tools.
pub const FOLDER_VARIABLE: &str = "KPIPE_EXEC";
const SETTINGS_FILE: &str = "settings.json";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Check {
    Off,
    Races,
    Strict,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Settings {
    pub arch: Arch,
    pub check: Check,
    pub step_limit: Option<u64>,
    pub lists_leaks: bool,
    /// Whether the journal gets every launch, and not only those with findings.
    pub lists_launches: bool,
}

impl Settings {
    pub fn new(arch: Arch) -> Self {
        Self {
            arch,
            check: Check::Off,
            step_limit: None,
            lists_leaks: false,
            lists_launches: false,
        }
    }

    pub fn save(&self, folder: &Path) -> std::io::Result<()> {
        std::fs::write(folder.join(SETTINGS_FILE), serde_json::to_vec(self)?)
    }

    /// The settings and their folder, or `None` where no `kpipe exec` is running above this process.
    pub fn from_env() -> Option<(Self, PathBuf)> {
        let folder = PathBuf::from(env::var_os(FOLDER_VARIABLE)?);
        let text = std::fs::read(folder.join(SETTINGS_FILE)).ok()?;
        Some((serde_json::from_slice(&text).ok()?, folder))
    }
}
