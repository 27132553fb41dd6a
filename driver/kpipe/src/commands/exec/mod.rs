//! `kpipe exec`: runs an unchanged program, with the simulator as its GPU.

mod child;
mod folder;
mod follower;

use std::ffi::OsString;
use std::io;
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitStatus};

use kpipe_exec::{Check, Settings};
use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::guard::Role;
use kpipe_formats::report::{DeviceKind, DeviceReport};

use self::folder::Folder;
use self::follower::Follower;
use crate::output::Console;

#[derive(clap::Args)]
pub struct Args {
    /// The GPU that the program sees
    #[arg(long, default_value = "sm_90")]
    arch: Arch,
    /// Check for more
    #[arg(long, value_name = "WHAT", value_delimiter = ',')]
    check: Vec<What>,
    /// How many steps the simulator gives a block before it counts as endless [default: 100000000]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u64).range(1..))]
    step_limit: Option<u64>,
    /// Write the JSON report, with every launch
    #[arg(long, value_name = "FILE")]
    report: Option<PathBuf>,
    program: OsString,
    /// The program's own arguments
    #[arg(trailing_var_arg = true, allow_hyphen_values = true)]
    args: Vec<OsString>,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum What {
    /// Races, reads of uninitialized shared memory, and divergent barriers
    Races,
    /// Those, and all else that CUDA's memory model leaves undefined
    Strict,
    /// Allocations that the program never frees
    Leaks,
}

pub fn run(args: &Args, console: &mut Console) -> Result<(), Failure> {
    let program = Path::new(&args.program);
    console.guard.protect(Role::Input, [program.to_owned()]);
    console.expect_report(args.report.as_deref())?;
    console.report.device = Some(DeviceReport {
        kind: DeviceKind::Sim,
        description: format!("kpipe's PTX simulator, as an {}", args.arch),
    });
    if let Err(failure) = run_program(args, console) {
        console.fail(failure);
    }
    match &args.report {
        Some(path) => console.write_json(Role::Report, path, &console.report.clone()),
        None => Ok(()),
    }
}

fn run_program(args: &Args, console: &mut Console) -> Result<(), Failure> {
    let mut settings = Settings::new(args.arch);
    if args.check.contains(&What::Strict) {
        settings.check = Check::Strict;
    } else if args.check.contains(&What::Races) {
        settings.check = Check::Races;
    }
    settings.step_limit = args.step_limit;
    settings.lists_leaks = args.check.contains(&What::Leaks);
    settings.lists_launches = console.is_reported();
    let folder = Folder::create(&settings)?;
    let mut follower = Follower::new(folder.path(), settings.lists_launches)?;

    let mut command = Command::new(&args.program);
    command.args(&args.args);
    folder.put_before(&mut command);
    if console.is_json() {
        command.stdout(io::stderr());
    }
    let name = args.program.display().to_string();
    let ended = child::run(&mut command, || follower.catch_up(console));
    let status = ended.map_err(|error| {
        Failure::usage(Code::MissingFile.error(format!("can't run `{name}`: {error}")))
    })?;
    follower.finish(console);
    pass_on(status, &name, console);
    Ok(())
}

fn pass_on(status: ExitStatus, name: &str, console: &mut Console) {
    let failed = Code::ProgramFailed.error(format!("`{name}` ended with {status}"));
    match (status.code(), status.signal()) {
        (Some(0), _) => {}
        (Some(code), _) => console.pass_on_status(code as u8, failed),
        // As a shell tells it.
        (None, signal) => {
            console.show_unless_json(&failed);
            console.pass_on_status(128 + signal.unwrap_or(0) as u8, failed);
        }
    }
}

fn scratch_failure(error: io::Error) -> Failure {
    let message = format!("can't prepare a temporary folder for the program: {error}");
    Failure::usage(Code::Io.error(message))
}
