//! Fetches piglit, and says which of its programs count.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

use crate::header::Program;

const FOLDERS: [&str; 2] = ["tests/cl/program", "generated_tests/cl"];

/// Returns the folder that holds [`FOLDERS`], downloading Debian's package unless it is there.
pub fn fetch(cache: &Path) -> Result<PathBuf> {
    let root = std::path::absolute(cache.join("suite"))?;
    if root.is_dir() {
        return Ok(root);
    }
    fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let download = tempfile::tempdir_in(cache)?;
    let download = download.path();
    succeed(Command::new("apt-get").args(["download", "piglit"]).current_dir(download).stdout(Stdio::null()))
        .context("cannot download piglit; `apt-get update` may help")?;
    let package = fs::read_dir(download)?.next().context("apt-get left no package")??.path();

    // The whole package unpacks to 2 GB, nearly all of it for OpenGL.
    let unpacked = download.join("suite");
    fs::create_dir(&unpacked)?;
    let mut dpkg =
        Command::new("dpkg-deb").arg("--fsys-tarfile").arg(package).stdout(Stdio::piped()).spawn()?;
    let extracted = succeed(
        Command::new("tar")
            .args(["--extract", "--wildcards", "--strip-components=5", "--directory"])
            .arg(&unpacked)
            .args(FOLDERS.map(|folder| format!("./usr/lib/*/piglit/{folder}")))
            .stdin(dpkg.stdout.take().context("dpkg-deb has no output")?),
    );
    ensure!(dpkg.wait()?.success(), "dpkg-deb cannot read the piglit package");
    extracted?;
    fs::rename(unpacked, &root)?;
    Ok(root)
}

fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command.status().with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} failed: {status}");
    Ok(())
}

/// Every program's path below `root`, sorted.
pub fn all(root: &Path) -> Result<Vec<String>> {
    let escaped = glob::Pattern::escape(&root.to_string_lossy());
    let mut names = Vec::new();
    for folder in FOLDERS {
        for extension in ["cl", "program_test"] {
            for path in glob::glob(&format!("{escaped}/{folder}/**/*.{extension}"))? {
                names.push(path?.strip_prefix(root)?.to_string_lossy().into_owned());
            }
        }
    }
    names.sort();
    Ok(names)
}

pub fn sample() -> Vec<String> {
    include_str!("sample.txt").lines().map(str::to_owned).collect()
}

/// Why a program says nothing about kpipe, if so.
pub fn reason_to_leave_out(name: &str, program: &Program) -> Option<&'static str> {
    if program.names_a_device || name.contains("amdgcn") {
        Some("for another vendor's device")
    } else if name.ends_with("-should-skip.cl") {
        Some("meant to be skipped")
    } else if program.newest_version.is_some_and(|version| version < 12) {
        Some("only for OpenCL C older than 1.2")
    } else if name.ends_with("/include-directories.cl") {
        Some("the package lacks its header")
    } else {
        None
    }
}
