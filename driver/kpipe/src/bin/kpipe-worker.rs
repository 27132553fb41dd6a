//! The package's second program, and the only one that links LLVM. `kpipe` starts it.

use std::process::ExitCode;

/// It also stands in for `malloc`, where LLVM and ptxas spend much of their time.
#[global_allocator]
static ALLOCATOR: mimalloc::MiMalloc = mimalloc::MiMalloc;

fn main() -> ExitCode {
    kpipe_worker::serve().unwrap_or_else(|error| {
        eprintln!("kpipe-worker: {error}");
        ExitCode::from(2)
    })
}
