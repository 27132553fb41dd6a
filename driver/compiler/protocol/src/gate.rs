//! The folder through which `kpipe bisect passes` limits the passes of a build's workers, and learns which
//! ran. These are files, so that they outlast a worker that a pass kills.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{receive, send};

/// Names the folder. Units built under it bypass the cache.
pub const VARIABLE: &str = "KPIPE_PASS_GATE";
/// The module around the last pass run that [`Limits::watched`] is allowed.
pub const BEFORE: &str = "before.ll";
pub const AFTER: &str = "after.ll";
const LIMITS: &str = "limits";
const LOG_EXTENSION: &str = "runs";

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub struct UnitName {
    pub source: String,
    pub entries: Vec<String>,
    pub arch: String,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PassRun {
    pub unit: UnitName,
    pub pass: String,
    /// As LLVM describes the function, loop or module.
    pub target: String,
}

/// How many optional pass runs each unit is allowed.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Limits {
    pub listed: BTreeMap<UnitName, usize>,
    pub others: usize,
    pub watched: Option<UnitName>,
}

pub struct Folder(pub PathBuf);

impl Folder {
    pub fn from_env() -> Option<Self> {
        std::env::var_os(VARIABLE)
            .filter(|path| !path.is_empty())
            .map(|path| Self(path.into()))
    }

    pub fn set_limits(&self, limits: &Limits) -> io::Result<()> {
        send(&mut File::create(self.0.join(LIMITS))?, limits)
    }

    pub fn limits(&self) -> io::Result<Limits> {
        receive(&mut File::open(self.0.join(LIMITS))?)
    }

    /// Starts a unit's log afresh, for [`send`] to fill with [`PassRun`]s.
    pub fn log(&self, unit: &UnitName) -> io::Result<impl Write + use<>> {
        let hash = std::hash::BuildHasher::hash_one(&Hasher::default(), unit);
        File::create(self.0.join(format!("{hash:x}.{LOG_EXTENSION}")))
    }

    /// All that were logged, unit after unit.
    pub fn runs(&self) -> io::Result<Vec<PassRun>> {
        let mut runs: Vec<PassRun> = Vec::new();
        for entry in fs::read_dir(&self.0)? {
            let path = entry?.path();
            if is_log(&path) {
                let mut log = io::Cursor::new(fs::read(path)?);
                runs.extend(std::iter::from_fn(|| receive::<PassRun>(&mut log).ok()));
            }
        }
        runs.sort_by(|one, other| one.unit.cmp(&other.unit));
        Ok(runs)
    }
}

type Hasher = std::hash::BuildHasherDefault<std::hash::DefaultHasher>;

fn is_log(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension == LOG_EXTENSION)
}
