//! Runs programs as x86 code, unoptimized and lane by lane, to learn what they should give.

use std::fs::{self, File};
use std::path::Path;
use std::process::Command;

use anyhow::{Context, Result, ensure};
use tempfile::TempDir;

use crate::program::{Program, THREADS};

const HEADER: &str = "target triple = \"x86_64-unknown-linux-gnu\"\n\
    target datalayout = \"e-m:e-p270:32:32-p271:32:32-p272:64:64-i64:64-i128:128-f80:128-n8:16:32:64-S128\"\n\
    declare double @fma_to_odd(double, double, double)\n\
    declare double @round_to_format(double, i32, i32, i32)\n";
const LOWERING: &str = "lower-matrix-intrinsics<minimal>,scalarize-masked-mem-intrin";

#[derive(Clone, Copy)]
pub enum Build {
    /// Lane by lane, and unoptimized.
    Plain,
    /// By x86's optimizing back end, as a second opinion.
    Optimized,
}

/// Holds the compiled `reference.c`.
pub struct Host(TempDir);

fn run(command: &mut Command, folder: &Path) -> Result<Vec<u8>> {
    let name = command.get_program().to_string_lossy().into_owned();
    let output = command
        .current_dir(folder)
        .output()
        .with_context(|| format!("cannot start {name}"))?;
    let said = String::from_utf8_lossy(&output.stderr);
    ensure!(
        output.status.success(),
        "{name}: {}",
        said.lines().next().unwrap_or("it crashed")
    );
    Ok(output.stdout)
}

impl Host {
    pub fn new() -> Result<Self> {
        let folder = tempfile::tempdir()?;
        fs::write(
            folder.path().join("reference.c"),
            include_str!("reference.c"),
        )?;
        let flags = ["-c", "-fno-builtin", "-Wall", "-Werror", "reference.c"];
        run(Command::new("clang-22").args(flags), folder.path())?;
        let host = Self(folder);
        host.run_together(&[], Build::Plain)
            .context("the host needs `scripts/install.sh llvm-22 libclang-rt-22-dev`")?;
        Ok(host)
    }

    /// Each program's output, or why the host could not give it.
    pub fn run(&self, programs: &[&Program], build: Build) -> Vec<Result<Vec<u8>>> {
        match self.run_together(programs, build) {
            Ok(outputs) => outputs.into_iter().map(Ok).collect(),
            Err(error) if programs.len() == 1 => vec![Err(error)],
            Err(_) => programs
                .chunks(programs.len().div_ceil(4))
                .flat_map(|part| self.run(part, build))
                .collect(),
        }
    }

    fn run_together(&self, programs: &[&Program], build: Build) -> Result<Vec<Vec<u8>>> {
        let (passes, level) = match build {
            Build::Plain => (format!("function({LOWERING},scalarizer)"), "-O0"),
            Build::Optimized => (format!("function({LOWERING})"), "-O1"),
        };
        let temporary = tempfile::tempdir()?;
        let folder = temporary.path();
        fs::write(folder.join("module.ll"), module(programs))?;
        let inputs: Vec<_> = programs.iter().map(|program| &program.input[..]).collect();
        fs::write(folder.join("inputs"), inputs.concat())?;
        run(
            Command::new("opt-22").args(["-passes", &passes, "module.ll", "-o", "module.bc"]),
            folder,
        )?;
        let flags = [level, "-filetype=obj", "-relocation-model=pic", "module.bc"];
        run(Command::new("llc-22").args(flags), folder)?;
        let flags = ["module.o", "--rtlib=compiler-rt", "-lm", "-o", "reference"];
        run(
            Command::new("clang-22")
                .arg(self.0.path().join("reference.o"))
                .args(flags),
            folder,
        )?;
        let inputs = File::open(folder.join("inputs"))?;
        let mut all =
            run(Command::new(folder.join("reference")).stdin(inputs), folder)?.into_iter();
        Ok(programs
            .iter()
            .map(|program| all.by_ref().take(program.output_bytes()).collect())
            .collect())
    }
}

fn module(programs: &[&Program]) -> String {
    let entry = |program: &&Program| {
        let (name, input, output) = (&program.name, program.input.len(), program.output_bytes());
        format!("{{ptr, i64, i64}} {{ptr @{name}, i64 {input}, i64 {output}}}")
    };
    let entries: Vec<_> = programs.iter().map(entry).collect();
    let (count, entries) = (entries.len(), entries.join(", "));
    let texts: String = programs
        .iter()
        .map(|program| program.host_text.as_str())
        .collect();
    format!(
        "{HEADER}@kernels = constant [{count} x {{ptr, i64, i64}}] [{entries}]\n\
         @kernel_count = constant i32 {count}\n@thread_count = constant i32 {THREADS}\n{texts}"
    )
}
