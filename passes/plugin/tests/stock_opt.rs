//! Runs each file of `testdata/passes` through stock `opt` with the plugin, and then through FileCheck.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode, Stdio};

use kpipe_llvm::pass::Body;
use libtest_mimic::{Arguments, Failed, Trial};

fn main() -> ExitCode {
    let testdata = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata");
    let entries = std::fs::read_dir(testdata.join("passes")).unwrap();
    let mut files: Vec<_> = entries.map(|entry| entry.unwrap().path()).collect();
    files.push(testdata.join("cases/first-call-types.ll"));
    let trial = |file: PathBuf| {
        Trial::test(
            file.file_name().unwrap().to_str().unwrap().to_owned(),
            || check(file),
        )
    };
    let mut trials: Vec<_> = files.iter().cloned().map(trial).collect();
    trials.push(Trial::test("every_pass_has_a_file", move || {
        every_pass_has_a_file(&files)
    }));
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn passes_of(text: &str) -> Result<&str, Failed> {
    Ok(text
        .lines()
        .find_map(|line| line.strip_prefix("; passes: "))
        .ok_or("no `; passes:` line")?)
}

/// FileCheck reads the IR, or the messages if the file has the line `; refuses`.
fn check(file: PathBuf) -> Result<(), Failed> {
    let text = std::fs::read_to_string(&file)?;
    let refuses = text.lines().any(|line| line == "; refuses");
    let opt = Command::new("opt-22")
        .arg("-load-pass-plugin")
        .arg(std::env::current_exe()?.with_file_name("libkpipe_plugin.so"))
        .args(["-S", "-verify-each", "-passes", passes_of(&text)?])
        .arg(&file)
        .output()?;
    if opt.status.success() == refuses {
        return Err(format!(
            "opt: {}\n{}",
            opt.status,
            String::from_utf8_lossy(&opt.stderr)
        )
        .into());
    }
    let mut checker = Command::new("FileCheck-22")
        .arg(&file)
        .stdin(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()?;
    checker
        .stdin
        .take()
        .ok_or("no input")?
        .write_all(if refuses { &opt.stderr } else { &opt.stdout })?;
    let checked = checker.wait_with_output()?;
    if !checked.status.success() {
        return Err(String::from_utf8_lossy(&checked.stderr).into());
    }
    Ok(())
}

fn every_pass_has_a_file(files: &[PathBuf]) -> Result<(), Failed> {
    let single = kpipe_passes::REGISTRY
        .0
        .iter()
        .filter(|pass| matches!(pass.body, Body::Run(_)));
    let mut untested: Vec<_> = single.map(|pass| pass.name).collect();
    for file in files {
        let text = std::fs::read_to_string(file)?;
        for name in passes_of(&text)?.split(',') {
            untested.retain(|&other| other != name);
        }
    }
    assert_eq!(untested, [""; 0]);
    Ok(())
}
