//! `kpipe completions`: prints a script that completes kpipe's commands and flags in a shell.

use clap::CommandFactory;
use clap_complete::Shell;

use crate::output::Console;

#[derive(clap::Args)]
pub struct Args {
    shell: Shell,
}

pub fn run(args: &Args, console: &mut Console) {
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut crate::Cli::command(), "kpipe", &mut script);
    console.result(String::from_utf8_lossy(&script).into_owned());
}
