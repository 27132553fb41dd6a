//! The programs that pack and link: NVIDIA's, and the host's.

use std::cell::Cell;
use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Path, PathBuf};
use std::process::Command;

use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_tools::Toolkit;
use tempfile::TempDir;

use super::command_line::CommandLine;
use super::device::DeviceCode;
use crate::output::Console;

pub struct Tools<'l> {
    pub line: &'l CommandLine,
    pub toolkit: Toolkit,
    scratch: TempDir,
    files_made: Cell<usize>,
}

pub fn scratch_failed(error: io::Error) -> Failure {
    Failure::usage(Code::WriteFailed.error(format!("can't use a temporary file: {error}")))
}

/// As `--arch=` and a path, which need not be UTF-8.
pub fn joined(flag: &str, value: impl AsRef<OsStr>) -> OsString {
    [OsStr::new(flag), value.as_ref()].join(OsStr::new(""))
}

/// How `fatbinary` is told of one of its parts. `kind` is `elf` or `ptx`.
pub fn image(kind: &str, arch: Arch, file: &Path) -> OsString {
    let number = arch.name().trim_start_matches("sm_");
    joined(&format!("--image3=kind={kind},sm={number},file="), file)
}

impl<'l> Tools<'l> {
    pub fn new(line: &'l CommandLine) -> Result<Self, Failure> {
        let toolkit = Toolkit::find()?;
        super::wheels::complete(&toolkit);
        Ok(Self {
            line,
            toolkit,
            scratch: tempfile::tempdir().map_err(scratch_failed)?,
            files_made: Cell::new(0),
        })
    }

    /// A path that nothing has yet, which ends in `name`.
    pub fn scratch_file(&self, name: &str) -> PathBuf {
        let number = self.files_made.replace(self.files_made.get() + 1);
        self.scratch.path().join(format!("{number}-{name}"))
    }

    pub fn keep(&self, name: &str, bytes: &[u8]) -> Result<PathBuf, Failure> {
        let file = self.scratch_file(name);
        std::fs::write(&file, bytes).map_err(scratch_failed)?;
        Ok(file)
    }

    pub fn nvidias(&self, name: &str) -> Command {
        Command::new(self.toolkit.root.join("bin").join(name))
    }

    /// `-ccbin` names the program or its folder.
    pub fn host_compiler(&self) -> Command {
        Command::new(match &self.line.host_compiler {
            Some(folder) if folder.is_dir() => folder.join("g++"),
            Some(program) => program.clone(),
            None => "g++".into(),
        })
    }

    /// What it prints goes to the user.
    pub fn run(&self, command: &mut Command, console: &Console) -> Result<(), Failure> {
        let program = command.get_program().to_string_lossy().into_owned();
        if self.line.is_verbose {
            let arguments = command.get_args().map(OsStr::to_string_lossy);
            let words: Vec<_> = arguments.collect();
            let words = [&*program]
                .into_iter()
                .chain(words.iter().map(|word| &**word));
            let shown = shlex::try_join(words).unwrap_or_default();
            console.aside(&format!("#$ {shown}\n"));
        }
        let status = command.stdout(io::stderr()).status().map_err(|error| {
            Failure::missing(Code::MissingTool.error(format!("can't run `{program}`: {error}")))
        })?;
        if status.success() {
            return Ok(());
        }
        let error = Code::SourceError.error(format!("`{program}` failed, with {status}"));
        Err(Failure::kernel(error))
    }

    pub fn fat_binary(&self, code: &DeviceCode, console: &Console) -> Result<Vec<u8>, Failure> {
        let packed = self.scratch_file("code.fatbin");
        let mut command = self.nvidias("fatbinary");
        command.arg(joined("--create=", &packed)).arg("-64");
        if self.line.relocatable {
            command.args(["--device-c", "--cmdline=--compile-only"]);
        }
        for (arch, cubin) in &code.cubins {
            command.arg(image("elf", *arch, &self.keep("code.cubin", cubin)?));
        }
        for (arch, ptx) in &code.ptx {
            command.arg(image("ptx", *arch, &self.keep("code.ptx", ptx.as_bytes())?));
        }
        self.run(&mut command, console)?;
        std::fs::read(packed).map_err(scratch_failed)
    }
}
