//! The `kpipe` command. It links no LLVM: compiling happens in worker processes.

mod building;
mod commands;
mod compile_commands;
mod compiler_flags;
mod depfile;
mod flags;
mod launching;
mod nvcc;
mod output;
mod save;
mod trace;

use std::ffi::OsString;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::process::ExitCode;
use std::sync::OnceLock;

use clap::Parser;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;

use crate::commands::Command;
use crate::output::Console;

/// Builds OpenCL, CUDA and LLVM IR kernels to verified PTX, and runs them on a GPU or a simulator
#[derive(Parser)]
#[command(name = "kpipe", version, args_override_self = true, after_help = EXIT_STATUSES)]
struct Cli {
    #[command(subcommand)]
    command: Command,
    /// Print one JSON object, and nothing else, on standard output
    #[arg(long, global = true, display_order = 100)]
    json: bool,
    /// Treat warnings as errors
    #[arg(long, global = true, display_order = 100)]
    deny_warnings: bool,
    /// Also write the report as JUnit XML
    #[arg(long, global = true, value_name = "FILE", display_order = 100)]
    junit: Option<PathBuf>,
}

const EXIT_STATUSES: &str = "\
Exit status:
  0  All is well
  1  A kernel failed to build, faulted, or gave a wrong result
  2  The command line or the pipeline file is wrong
  3  A tool or device is missing";

/// The first panic of any thread.
static PANIC: OnceLock<String> = OnceLock::new();

fn main() -> ExitCode {
    let (args, compiler_flags) = compiler_flags::split_off(std::env::args_os());
    let cli = match Cli::try_parse_from(&args) {
        Ok(cli) => cli,
        Err(error) => return answer_without_running(&error, &args),
    };
    panic::set_hook(Box::new(|panic| {
        drop(PANIC.set(panic.to_string().replace('\n', " ")))
    }));

    let mut console = Console::new(cli.json, cli.deny_warnings);
    if let Err(failure) = console.expect_report(cli.junit.as_deref()) {
        console.fail(failure);
        return console.finish();
    }
    let outcome = panic::catch_unwind(AssertUnwindSafe(|| {
        cli.command
            .run(compiler_flags::as_text(compiler_flags)?, &mut console)
    }));
    if let Err(failure) = outcome.unwrap_or_else(|_| Err(crash())) {
        console.fail(failure);
    }
    if let Some(path) = &cli.junit {
        console.write_junit(path);
    }
    console.finish()
}

fn crash() -> Failure {
    let message = format!("kpipe {}", PANIC.get().map_or("panicked", String::as_str));
    Failure::kernel(
        Code::Crash
            .error(message)
            .help("this is a bug in kpipe: please report it, with the input"),
    )
}

/// Help, the version, or what is wrong with the command line.
fn answer_without_running(answer: &clap::Error, args: &[OsString]) -> ExitCode {
    if !args
        .iter()
        .take_while(|arg| *arg != "--")
        .any(|arg| arg == "--json")
    {
        answer.exit();
    }
    let mut console = Console::new(true, false);
    let text = answer.render().to_string();
    if answer.use_stderr() {
        let cause = text
            .trim_start_matches("error: ")
            .split("\n\n")
            .next()
            .unwrap_or_default();
        let mut error =
            Code::Usage.error(cause.lines().map(str::trim).collect::<Vec<_>>().join(" "));
        error.help = text
            .lines()
            .find_map(|line| line.trim().strip_prefix("tip: "))
            .map(str::to_owned);
        console.fail(Failure::usage(error));
    } else {
        console.result(text);
    }
    console.finish()
}
