//! `kpipe nvcc` as one program, for build tools that take the path of a compiler.

use std::env;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitCode};

fn main() -> ExitCode {
    let kpipe = env::current_exe()
        .unwrap_or_default()
        .with_file_name("kpipe");
    let arguments = env::args_os().skip(1);
    let error = Command::new(&kpipe).arg("nvcc").args(arguments).exec();
    eprintln!("kpipe-nvcc: can't run `{}`: {error}", kpipe.display());
    ExitCode::from(3)
}
