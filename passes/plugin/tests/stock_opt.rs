//! Runs each file of `testdata/passes` through stock `opt` with the plugin, and then through FileCheck.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let testdata = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata");
    let files = std::fs::read_dir(testdata.join("passes"))
        .unwrap()
        .map(|entry| entry.unwrap().path());
    let trial = |file: PathBuf| {
        Trial::test(
            file.file_name().unwrap().to_str().unwrap().to_owned(),
            || check(file),
        )
    };
    let trials = files
        .chain([testdata.join("cases/first-call-types.ll")])
        .map(trial)
        .collect();
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn check(file: PathBuf) -> Result<(), Failed> {
    let text = std::fs::read_to_string(&file)?;
    let passes = text
        .lines()
        .find_map(|line| line.strip_prefix("; passes: "))
        .ok_or("no `; passes:` line")?;
    let mut opt = Command::new("opt-22")
        .arg("-load-pass-plugin")
        .arg(std::env::current_exe()?.with_file_name("libkpipe_plugin.so"))
        .args(["-S", "-verify-each", "-passes", passes])
        .arg(&file)
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    let checked = Command::new("FileCheck-22")
        .arg(&file)
        .stdin(opt.stdout.take().ok_or("no output")?)
        .output()?;
    let failure = [opt.wait_with_output()?, checked]
        .into_iter()
        .find(|output| !output.status.success());
    failure.map_or(Ok(()), |output| {
        Err(String::from_utf8_lossy(&output.stderr).into())
    })
}
