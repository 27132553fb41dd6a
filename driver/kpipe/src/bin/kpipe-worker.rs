//! The package's second program, and the only one that links LLVM. `kpipe` starts it.

use std::process::ExitCode;

fn main() -> ExitCode {
    kpipe_worker::serve().unwrap_or_else(|error| {
        eprintln!("kpipe-worker: {error}");
        ExitCode::from(2)
    })
}
