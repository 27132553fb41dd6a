//! The hidden command that runs one command after another for `reduce`, with one compiler.

use std::ffi::OsString;

use clap::Parser;
use kpipe_bisect::resident;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;

use crate::Cli;
use crate::output::Console;

pub fn run() -> Result<(), Failure> {
    let mut console = Console::new(true, false);
    let served = resident::serve(|arguments| {
        let outcome =
            match Cli::try_parse_from([OsString::from("kpipe")].into_iter().chain(arguments)) {
                Ok(cli) => cli.command.run(Vec::new(), &mut console),
                Err(error) => Err(Failure::usage(Code::Usage.error(error.to_string()))),
            };
        if let Err(failure) = outcome {
            console.fail(failure);
        }
        console.start_over()
    });
    served.map_err(|error| Failure::usage(Code::Io.error(format!("can't take orders: {error}"))))
}
