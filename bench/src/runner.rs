//! What the programs that drive `kpipe` have in common.

use std::path::PathBuf;
use std::process::{Command, ExitCode, Output};

use anyhow::{Context, Result, ensure};
use kpipe_formats::report::Report;

/// The kpipe that the user chose, else the one beside this program.
pub fn kpipe(chosen: Option<PathBuf>) -> Result<PathBuf> {
    let kpipe = std::path::absolute(chosen.unwrap_or(std::env::current_exe()?.with_file_name("kpipe")))?;
    ensure!(
        kpipe.is_file(),
        "there is no {}: run `cargo build --workspace`, or give --kpipe",
        kpipe.display()
    );
    Ok(kpipe)
}

/// The folder that the user chose, else `name` in cargo's target folder.
pub fn cache(chosen: Option<PathBuf>, name: &str) -> Result<PathBuf> {
    match chosen {
        Some(cache) => Ok(cache),
        None => Ok(std::env::current_exe()?.ancestors().nth(2).context("give --cache")?.join(name)),
    }
}

/// Runs a kpipe command. Its errors are printed.
pub fn report(command: &mut Command) -> Result<Report> {
    read_report(&command.arg("--json").output().context("cannot start kpipe")?)
}

/// Prints the errors of a kpipe command that ran with `--json`.
pub fn read_report(output: &Output) -> Result<Report> {
    let report: Report = serde_json::from_slice(&output.stdout)
        .with_context(|| format!("kpipe gave no report ({})", output.status))?;
    for error in report.diagnostics.iter().filter(|diagnostic| diagnostic.is_error()) {
        let (file, line) = (error.location.file.as_deref(), error.location.line);
        eprintln!("{}:{}: error[{}]: {error}", file.unwrap_or("kpipe"), line.unwrap_or(1), error.code);
    }
    Ok(report)
}

/// 0 if all was right, 1 on a miss, and 2 if the runner itself failed.
pub fn exit_code(all_right: Result<bool>) -> ExitCode {
    match all_right {
        Ok(true) => ExitCode::SUCCESS,
        Ok(false) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::from(2)
        }
    }
}
