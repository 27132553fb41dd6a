//! Outside code to test against, unpacked from Debian's packages and never installed.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};

/// Returns a folder in `cache` that holds the package's `members`, which lie below its folder `prefix`.
/// Downloads the package unless that folder is there. `prefix` may have wildcards.
pub fn fetch(cache: &Path, package: &str, prefix: &str, members: &[&str]) -> Result<PathBuf> {
    let root = std::path::absolute(cache.join("suite"))?;
    if root.is_dir() {
        return Ok(root);
    }
    fs::create_dir_all(cache).with_context(|| format!("cannot create {}", cache.display()))?;
    let download = tempfile::tempdir_in(cache)?;
    let download = download.path();
    succeed(
        Command::new("apt-get")
            .args(["download", package])
            .current_dir(download)
            .stdout(Stdio::null()),
    )
    .with_context(|| format!("cannot download {package}; `apt-get update` may help"))?;
    let archive = fs::read_dir(download)?
        .next()
        .context("apt-get left no package")??
        .path();

    // `dpkg -x` would unpack it all, which for piglit is 2 GB.
    let unpacked = download.join("suite");
    fs::create_dir(&unpacked)?;
    let mut dpkg = Command::new("dpkg-deb")
        .arg("--fsys-tarfile")
        .arg(archive)
        .stdout(Stdio::piped())
        .spawn()?;
    let extracted = succeed(
        Command::new("tar")
            .args(["--extract", "--wildcards", "--directory"])
            .arg(&unpacked)
            .arg(format!(
                "--strip-components={}",
                prefix.split('/').count() + 1
            ))
            .args(members.iter().map(|member| format!("./{prefix}/{member}")))
            .stdin(dpkg.stdout.take().context("dpkg-deb has no output")?),
    );
    ensure!(
        dpkg.wait()?.success(),
        "dpkg-deb cannot read the {package} package"
    );
    extracted?;
    fs::rename(unpacked, &root)?;
    Ok(root)
}

fn succeed(command: &mut Command) -> Result<()> {
    let program = command.get_program().to_string_lossy().into_owned();
    let status = command
        .status()
        .with_context(|| format!("cannot start {program}"))?;
    ensure!(status.success(), "{program} failed: {status}");
    Ok(())
}
