//! What the programs that drive `kpipe` have in common.

use std::path::PathBuf;
use std::process::{Command, ExitCode, Output};

use anyhow::{Context, Result, ensure};
use kpipe_formats::report::Report;

#[derive(clap::Args)]
pub struct KpipeFlag {
    /// The kpipe to test [default: the one beside this program]
    #[arg(long, value_name = "PATH")]
    kpipe: Option<PathBuf>,
}

impl KpipeFlag {
    pub fn path(&self) -> Result<PathBuf> {
        let beside = std::env::current_exe()?.with_file_name("kpipe");
        let kpipe = std::path::absolute(self.kpipe.as_ref().unwrap_or(&beside))?;
        ensure!(
            kpipe.is_file(),
            "there is no {}: run `cargo build --workspace`, or give --kpipe",
            kpipe.display()
        );
        Ok(kpipe)
    }
}

#[derive(clap::Args, Default)]
pub struct CacheFlag {
    /// Where the outside package is unpacked [default: under its name in cargo's target folder]
    #[arg(long, value_name = "DIR")]
    cache: Option<PathBuf>,
}

impl CacheFlag {
    pub fn folder(&self, package: &str) -> Result<PathBuf> {
        match &self.cache {
            Some(cache) => Ok(cache.clone()),
            None => Ok(std::env::current_exe()?
                .ancestors()
                .nth(2)
                .context("give --cache")?
                .join(package)),
        }
    }
}

/// Runs a kpipe command. Its errors are printed.
pub fn report(command: &mut Command) -> Result<Report> {
    read_report(
        &command
            .arg("--json")
            .output()
            .context("cannot start kpipe")?,
    )
}

/// Prints the errors of a kpipe command that ran with `--json`.
pub fn read_report(output: &Output) -> Result<Report> {
    let report: Report = serde_json::from_slice(&output.stdout)
        .with_context(|| format!("kpipe gave no report ({})", output.status))?;
    for error in report
        .diagnostics
        .iter()
        .filter(|diagnostic| diagnostic.is_error())
    {
        let (file, line) = (error.location.file.as_deref(), error.location.line);
        eprintln!(
            "{}:{}: error[{}]: {error}",
            file.unwrap_or("kpipe"),
            line.unwrap_or(1),
            error.code
        );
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
