//! Fetches NVIDIA's wheels into the data folder.
//!
//! pip installs into a staging folder, which is renamed into place only when it is complete. So an
//! interrupted run leaves nothing that passes for a toolkit, and the next one clears it away.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use kpipe_formats::diagnostic::{Diagnostic, Failure};

use crate::toolkit::{ASSEMBLER_FOLDER, ASSEMBLER_LIBRARY, ROOT_IN_WHEELS, WHEELS_FOLDER, lacking};

/// Cubins from CUDA 13.0 load on every driver from 580 on.
pub const WHEELS: [&str; 5] = [
    "nvidia-cuda-nvcc==13.0.*",
    "nvidia-nvvm==13.0.*",
    "nvidia-cuda-runtime==13.0.*",
    "nvidia-cuda-crt==13.0.*",
    "nvidia-cuda-cccl==13.0.*",
];

const STAGING_PREFIX: &str = ".kpipe-staging-";
const LINES_SHOWN: usize = 5;

/// Installs the wheels below `data_dir`, unless they are there. Waits for any other process that is doing so.
pub fn install_wheels(data_dir: &Path) -> Result<(), Failure> {
    let lacks = |folder: &Path| lacking(&folder.join(ROOT_IN_WHEELS));
    install(data_dir, WHEELS_FOLDER, lacks, |fetched, scratch| run_pip(&WHEELS, fetched, scratch))
}

/// Installs the library form of the wheels' ptxas, whose version that is. It comes as an archive, which the
/// system's linker turns into a shared library.
pub fn install_assembler_library(data_dir: &Path, version: &str) -> Result<(), Failure> {
    let lacks = |folder: &Path| (!folder.join(ASSEMBLER_LIBRARY).is_file()).then_some(ASSEMBLER_LIBRARY);
    install(data_dir, &format!("{WHEELS_FOLDER}/{ASSEMBLER_FOLDER}"), lacks, |made, scratch| {
        let wheel = scratch.join("wheel");
        run_pip(&[&format!("nvidia-nvptxcompiler=={version}")], &wheel, scratch)?;
        fs::create_dir(made).map_err(|error| unwritable(data_dir, &error))?;
        let mut link = Command::new("cc");
        link.args(["-shared", "-s", "-Wl,-Bsymbolic", "-Wl,--whole-archive"]);
        link.arg(wheel.join(ROOT_IN_WHEELS).join("lib/libnvptxcompiler_static.a"));
        link.args(["-Wl,--no-whole-archive", "-lstdc++", "-lm", "-o"]).arg(made.join(ASSEMBLER_LIBRARY));
        run(
            &mut link,
            "`cc` could not link NVIDIA's assembler",
            "install a linker: `apt-get install build-essential`",
        )
    })
}

/// `make` is given the folder to create, and one for scratch files. `lacks` names a file that it misses.
fn install(
    data_dir: &Path,
    folder: &str,
    lacks: impl Fn(&Path) -> Option<&'static str>,
    make: impl FnOnce(&Path, &Path) -> Result<(), Failure>,
) -> Result<(), Failure> {
    let unwritable = |error: io::Error| unwritable(data_dir, &error);
    let _lock = lock(data_dir).map_err(unwritable)?;
    let destination = data_dir.join(folder);
    if lacks(&destination).is_none() {
        return Ok(());
    }
    remove_interrupted_runs(data_dir).map_err(unwritable)?;

    let staging = tempfile::Builder::new().prefix(STAGING_PREFIX).tempdir_in(data_dir).map_err(unwritable)?;
    let fetched = staging.path().join("fetched");
    make(&fetched, staging.path())?;
    if let Some(file) = lacks(&fetched) {
        let message = format!("the wheels that pip installed have no `{file}`");
        return Err(Failure::missing(Diagnostic::error("setup", message)));
    }
    if destination.exists() {
        fs::rename(&destination, staging.path().join("damaged")).map_err(unwritable)?;
    }
    fs::rename(&fetched, &destination).map_err(unwritable)
}

fn unwritable(data_dir: &Path, error: &io::Error) -> Failure {
    let message = format!("can't install NVIDIA's tools in `{}`: {error}", data_dir.display());
    Failure::missing(Diagnostic::error("setup", message).help("set KPIPE_DATA_DIR to a writable folder"))
}

fn lock(data_dir: &Path) -> io::Result<File> {
    fs::create_dir_all(data_dir)?;
    let folder = File::open(data_dir)?;
    folder.lock()?;
    Ok(folder)
}

fn remove_interrupted_runs(data_dir: &Path) -> io::Result<()> {
    for entry in fs::read_dir(data_dir)? {
        let entry = entry?;
        if entry.file_name().to_string_lossy().starts_with(STAGING_PREFIX) {
            fs::remove_dir_all(entry.path())?;
        }
    }
    Ok(())
}

fn run_pip(wheels: &[&str], target: &Path, scratch: &Path) -> Result<(), Failure> {
    let mut pip = Command::new("python3");
    pip.args(["-m", "pip", "install", "--quiet", "--no-input", "--disable-pip-version-check"]);
    pip.args(["--no-deps", "--only-binary=:all:", "--no-compile", "--no-user", "--target"])
        .arg(target)
        .args(wheels);
    // pip unpacks in TMPDIR first, and `-m` would prefer a `pip.py` in the user's current folder.
    pip.env("TMPDIR", scratch).current_dir(scratch).env("PIP_REQUIRE_VIRTUALENV", "false");
    let help = "kpipe needs pip (`apt-get install python3-pip`) and access to its package index; \
                or install a CUDA toolkit and set CUDA_HOME";
    run(&mut pip, "pip could not install NVIDIA's tools", help)
}

fn run(command: &mut Command, failure: &str, help: &str) -> Result<(), Failure> {
    let failed = |why: String| Diagnostic::error("setup", format!("{failure} ({why})")).help(help);
    let program = command.get_program().display().to_string();
    let output = command.stdin(Stdio::null()).output();
    let output =
        output.map_err(|error| Failure::missing(failed(format!("can't run `{program}`: {error}"))))?;
    if output.status.success() {
        return Ok(());
    }
    let log = String::from_utf8_lossy(&output.stderr);
    let lines: Vec<_> = log.lines().filter(|line| !line.trim().is_empty()).collect();
    let last = lines[lines.len().saturating_sub(LINES_SHOWN)..].iter().copied();
    Err(Failure::missing(last.fold(failed(output.status.to_string()), Diagnostic::note)))
}
