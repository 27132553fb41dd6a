//! A file of JSON lines, to which a program's processes append and which `kpipe exec` follows.
//!
//! A test runner may capture or close a process's standard error, so the processes print nothing themselves.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Write};
use std::path::Path;

use kpipe_core::diagnostic::Finding;
use serde::{Deserialize, Serialize};

const FILE: &str = "journal";

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Entry {
    Launch {
        kernel: String,
        /// Such as `sm_90 ptx`.
        loaded: String,
        stdout: String,
        findings: Vec<Finding>,
    },
    Finding(Finding),
}

/// Opens the file each time, since a program may close descriptors that it does not know.
pub fn append(folder: &Path, entry: &Entry) -> io::Result<()> {
    let mut line = serde_json::to_vec(entry)?;
    line.push(b'\n');
    let mut file = File::options().append(true).open(folder.join(FILE))?;
    file.write_all(&line)
}

pub struct Reader {
    file: BufReader<File>,
    /// A line whose end is not yet written.
    line: Vec<u8>,
}

impl Reader {
    /// Starts an empty journal.
    pub fn create(folder: &Path) -> io::Result<Self> {
        Ok(Self {
            file: BufReader::new(File::create_new(folder.join(FILE))?),
            line: Vec::new(),
        })
    }

    /// `None` when it has caught up.
    pub fn next_entry(&mut self) -> io::Result<Option<Entry>> {
        self.file.read_until(b'\n', &mut self.line)?;
        if !self.line.ends_with(b"\n") {
            return Ok(None);
        }
        Ok(Some(serde_json::from_slice(&std::mem::take(
            &mut self.line,
        ))?))
    }
}
