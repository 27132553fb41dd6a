//! Runs another LLVM's `opt` and `llc` in place of the worker's own stages, so that LLVM itself can be bisected.

use std::io::{Seek, Write};
use std::path::Path;
use std::process::Command;

use kpipe_formats::arch::{Arch, PtxVersion};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_llvm::{Context, OwnedModule, TRIPLE};
use kpipe_protocol::Reply;

use crate::front::ir::{self, plainest};

/// What LLVM's programs call their input, in front of an error in its syntax.
const INPUT: &str = "<stdin>:";
const MOST_NOTES: usize = 6;

pub fn optimize<'c>(
    opt: &Path,
    passes: &str,
    module: &OwnedModule<'_>,
    arch: Arch,
    context: &'c Context,
) -> Reply<OwnedModule<'c>> {
    let mut command = Command::new(opt);
    command.args(["-S", &format!("-mcpu={arch}"), &format!("-passes={passes}")]);
    let text = run(&mut command, &plainest::of(&module.to_text()))?;
    let optimized = ir::parse(opt, &text, context).map_err(Failure::kernel)?;
    if ir::has_lines_of(optimized.ir(), &[opt.to_owned()]) {
        optimized.strip_debug_info();
    }
    Ok(optimized)
}

pub fn emit_ptx(
    llc: &Path,
    module: &OwnedModule<'_>,
    arch: Arch,
    newest: PtxVersion,
    optimizes: bool,
) -> Reply<String> {
    let mut command = Command::new(llc);
    command.args([&format!("-mtriple={TRIPLE}"), &format!("-mcpu={arch}")]);
    command.arg(if optimizes { "-O2" } else { "-O0" });
    command.arg(format!("-mattr={}", ptx_features(newest).join(",")));
    let ptx = run(&mut command, &plainest::of(&module.to_text()))?;
    Ok(String::from_utf8_lossy(&ptx).into_owned())
}

/// LLVM passes over the versions that it doesn't know, and takes the newest of the rest.
pub fn ptx_features(newest: PtxVersion) -> Vec<String> {
    let versions = (7..=newest.major)
        .flat_map(|major| (0..=8).map(move |minor| PtxVersion::new(major, minor)));
    let wanted = versions.filter(|version| *version <= newest);
    wanted
        .map(|it| format!("+ptx{}{}", it.major, it.minor))
        .collect()
}

/// Gives what the program prints.
pub fn run(command: &mut Command, input: &str) -> Reply<Vec<u8>> {
    let name = command.get_program().display().to_string();
    let output = tempfile::tempfile().and_then(|mut file| {
        file.write_all(input.as_bytes())?;
        file.rewind()?;
        command.stdin(file).output()
    });
    let output = output.map_err(|error| {
        Failure::missing(Code::MissingTool.error(format!("cannot run `{name}`: {error}")))
    })?;
    if output.status.success() {
        return Ok(output.stdout);
    }
    let log = String::from_utf8_lossy(&output.stderr);
    // Each feature that it doesn't know has a line, which starts with that.
    let said: Vec<_> = log.lines().filter(|line| !line.starts_with("'+")).collect();
    let error = match said.iter().find_map(|line| line.split_once(INPUT)) {
        Some((_, reason)) => Code::InvalidIr.error(format!("`{name}` can't read the IR: {reason}")),
        None => Code::Llvm.error(format!("another LLVM's program failed: {}", output.status)),
    };
    let notes = said.into_iter().take(MOST_NOTES);
    Err(Failure::kernel(notes.fold(error, Diagnostic::note)))
}
