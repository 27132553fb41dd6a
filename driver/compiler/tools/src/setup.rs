//! Fetches NVIDIA's wheels into the data folder.
//!
//! pip installs into a staging folder, which is renamed into place only when it is complete. So an
//! interrupted run leaves nothing that passes for a toolkit, and the next one clears it away.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;

use crate::toolkit::{ASSEMBLER_LIBRARY, ROOT_IN_WHEELS, WHEELS_FOLDER, lacking};

/// Cubins from CUDA 13.0 load on every driver from 580 on. The first two are one assembler, as a program
/// and as a library, so their versions must be the same.
pub const WHEELS: [&str; 6] = [
    "nvidia-cuda-nvcc==13.0.88",
    "nvidia-nvptxcompiler==13.0.88",
    "nvidia-nvvm==13.0.*",
    "nvidia-cuda-runtime==13.0.*",
    "nvidia-cuda-crt==13.0.*",
    "nvidia-cuda-cccl==13.0.*",
];

pub(crate) const STAGING_PREFIX: &str = ".kpipe-staging-";
const PIP_LINES_SHOWN: usize = 5;

/// Installs the wheels below `data_dir`, unless they are there. Waits for any other process that is doing so.
pub fn install_wheels(data_dir: &Path) -> Result<(), Failure> {
    let unwritable = |error| unwritable(data_dir, error);
    let _lock = lock(data_dir).map_err(unwritable)?;
    let destination = data_dir.join(WHEELS_FOLDER);
    if lacking(&destination.join(ROOT_IN_WHEELS)).is_none() {
        return Ok(());
    }
    remove_interrupted_runs(data_dir).map_err(unwritable)?;

    let staging = tempfile::Builder::new()
        .prefix(STAGING_PREFIX)
        .tempdir_in(data_dir)
        .map_err(unwritable)?;
    let fetched = staging.path().join("fetched");
    run_pip(&WHEELS, &fetched, staging.path())?;
    if let Some(file) = lacking(&fetched.join(ROOT_IN_WHEELS)) {
        let message = format!("the wheels that pip installed have no `{file}`");
        return Err(Failure::missing(Code::Setup.error(message)));
    }
    // Without it, kpipe starts ptxas for each unit, and `doctor` says so.
    let _ = link_assembler(&fetched, staging.path());
    if destination.exists() {
        fs::rename(&destination, staging.path().join("damaged")).map_err(unwritable)?;
    }
    fs::rename(&fetched, &destination).map_err(unwritable)
}

pub(crate) fn unwritable(data_dir: &Path, error: io::Error) -> Failure {
    let message = format!(
        "can't install NVIDIA's tools in `{}`: {error}",
        data_dir.display()
    );
    Failure::missing(
        Code::Setup
            .error(message)
            .help("set KPIPE_DATA_DIR to a writable folder"),
    )
}

/// ptxas's library form comes as an archive, which the system's linker turns into a shared library.
fn link_assembler(wheels: &Path, scratch: &Path) -> io::Result<()> {
    let (archive, linked) = (scratch.join("assembler.a"), scratch.join("assembler.so"));
    fs::rename(
        wheels
            .join(ROOT_IN_WHEELS)
            .join("lib/libnvptxcompiler_static.a"),
        &archive,
    )?;
    let mut link = Command::new("cc");
    link.args(["-shared", "-s", "-Wl,-Bsymbolic", "-Wl,--whole-archive"])
        .arg(archive);
    link.args(["-Wl,--no-whole-archive", "-lstdc++", "-lm", "-o"])
        .arg(&linked);
    if link.stdin(Stdio::null()).output()?.status.success() {
        fs::rename(linked, wheels.join(ASSEMBLER_LIBRARY))?;
    }
    Ok(())
}

pub(crate) fn lock(data_dir: &Path) -> io::Result<File> {
    fs::create_dir_all(data_dir)?;
    let folder = File::open(data_dir)?;
    folder.lock()?;
    Ok(folder)
}

fn remove_interrupted_runs(data_dir: &Path) -> io::Result<()> {
    for entry in fs::read_dir(data_dir)? {
        let entry = entry?;
        if entry
            .file_name()
            .to_string_lossy()
            .starts_with(STAGING_PREFIX)
        {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}

pub(crate) fn run_pip(wheels: &[&str], target: &Path, scratch: &Path) -> Result<(), Failure> {
    let failed = |message: String| {
        Code::Setup.error(message).help(
            "kpipe needs pip (`apt-get install python3-pip`) and access to its package index; \
             or install a CUDA toolkit and set CUDA_HOME",
        )
    };
    let output = Command::new("python3")
        .args([
            "-m",
            "pip",
            "install",
            "--quiet",
            "--no-input",
            "--disable-pip-version-check",
        ])
        .args([
            "--no-deps",
            "--only-binary=:all:",
            "--no-compile",
            "--no-user",
            "--target",
        ])
        .arg(target)
        .args(wheels)
        // pip unpacks in TMPDIR first, and `-m` would prefer a `pip.py` in the user's current folder.
        .env("TMPDIR", scratch)
        .current_dir(scratch)
        .env("PIP_REQUIRE_VIRTUALENV", "false")
        .stdin(Stdio::null())
        .output()
        .map_err(|error| {
            Failure::missing(failed(format!("can't run `python3 -m pip`: {error}")))
        })?;
    if output.status.success() {
        return Ok(());
    }
    let mut diagnostic = failed(format!(
        "pip could not install NVIDIA's tools ({})",
        output.status
    ));
    let log = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<_> = log
        .lines()
        .filter(|line| !line.trim().is_empty())
        .map(str::to_owned)
        .collect();
    diagnostic.notes = lines[lines.len().saturating_sub(PIP_LINES_SHOWN)..].to_vec();
    Err(Failure::missing(diagnostic))
}
