//! Checks the written counts of `kpipe stats` against another compiler and another reader: clang 19's
//! unoptimized IR, as the `llvm-ir` crate parses it.

use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use anyhow::{Context, Result, anyhow, ensure};
use clap::Parser;
use kpipe_bench::runner;
use llvm_ir::{Constant, Function, Instruction, Module, Name, Operand, Type};

/// Compares float operations in clang 19's IR with kpipe's written counts. Exits 1 on a difference.
#[derive(Parser)]
struct Options {
    /// OpenCL files [default: the corpus's]
    files: Vec<PathBuf>,
    #[command(flatten)]
    kpipe: runner::KpipeFlag,
}

/// Additions, multiplications and divisions.
type Counts = [u64; 3];

fn main() -> ExitCode {
    runner::exit_code(run(Options::parse()))
}

fn run(Options { mut files, kpipe }: Options) -> Result<bool> {
    let kpipe = kpipe.path()?;
    if files.is_empty() {
        files = glob::glob(concat!(
            env!("CARGO_MANIFEST_DIR"),
            "/../testdata/corpus/*/*.cl"
        ))?
        .collect::<Result<_, _>>()?;
    }
    let (mut agreeing, mut all) = (0, 0);
    println!("{:<24}{:<20}clang 19", "add, mul, div", "kpipe");
    for file in &files {
        let report = runner::report(Command::new(&kpipe).arg("stats").arg(file))?;
        ensure!(report.ok, "kpipe can't count {}", file.display());
        let module = compile(file)?;
        for kernel in report.kernels {
            let written = kernel
                .stats
                .written
                .context("a kernel has no written counts")?
                .operations;
            let ours = [written.float_add, written.float_mul, written.float_div];
            let function = module
                .get_func_by_name(&kernel.name)
                .context("clang 19 lacks a kernel")?;
            let theirs = count(&module, function, &[]);
            let verdict = if ours == theirs { "" } else { "  differs" };
            println!(
                "{:<24}{:<20}{theirs:?}{verdict}",
                kernel.name,
                format!("{ours:?}")
            );
            (agreeing, all) = (agreeing + usize::from(ours == theirs), all + 1);
        }
    }
    println!("{agreeing} of {all} kernels agree");
    Ok(all > 0 && agreeing == all)
}

fn compile(file: &Path) -> Result<Module> {
    let bitcode = tempfile::NamedTempFile::new()?;
    // Not SPIR, on whose data layout `llvm-ir` panics.
    let status = Command::new("clang-19")
        .args([
            "-x",
            "cl",
            "-cl-std=CL1.2",
            "--target=nvptx64-nvidia-nvcl",
            "-O0",
            "-ffp-contract=off",
            "-emit-llvm",
            "-c",
            "-o",
        ])
        .args([bitcode.path(), file])
        .status()
        .context("cannot start clang-19: run `scripts/install.sh clang-19 llvm-19-dev`")?;
    ensure!(
        status.success(),
        "clang 19 can't compile {}",
        file.display()
    );
    Module::from_bc_path(bitcode.path()).map_err(|error| anyhow!(error))
}

/// Builtins are only declared, so following calls stays within the user's code.
fn count(module: &Module, function: &Function, callers: &[&str]) -> Counts {
    let mut counts = Counts::default();
    if callers.contains(&function.name.as_str()) {
        return counts;
    }
    let callers = [callers, &[&function.name]].concat();
    for instruction in function.basic_blocks.iter().flat_map(|block| &block.instrs) {
        let lanes = match *module.type_of(instruction) {
            Type::VectorType { num_elements, .. } => num_elements as u64,
            _ => 1,
        };
        let more = match instruction {
            Instruction::FAdd(_) | Instruction::FSub(_) => [lanes, 0, 0],
            Instruction::FMul(_) => [0, lanes, 0],
            Instruction::FDiv(_) => [0, 0, lanes],
            Instruction::Call(call) => (call.function.as_ref().right())
                .and_then(|callee| defined(module, callee))
                .map_or([0; 3], |callee| count(module, callee, &callers)),
            _ => continue,
        };
        counts = std::array::from_fn(|kind| counts[kind] + more[kind]);
    }
    counts
}

fn defined<'m>(module: &'m Module, callee: &Operand) -> Option<&'m Function> {
    match callee.as_constant()? {
        Constant::GlobalReference {
            name: Name::Name(name),
            ..
        } => module.get_func_by_name(name),
        _ => None,
    }
}
