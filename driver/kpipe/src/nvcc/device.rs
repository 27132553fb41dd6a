//! Builds a file's device code: one module for each architecture.

use std::path::{Path, PathBuf};

use kpipe_build::{MemoryFile, Request, Task};
use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Failure};
use kpipe_formats::source::{Language, Source, Stage};
use kpipe_formats::unit::Unit;
use kpipe_protocol::options::ONE_MODULE;

use super::command_line::CommandLine;
use super::targets::Target;
use crate::building::current_folder;
use crate::output::Console;

#[derive(Default)]
pub struct DeviceCode {
    pub ptx: Vec<(Arch, String)>,
    pub cubins: Vec<(Arch, Vec<u8>)>,
    /// The user's files that were read.
    pub inputs: Vec<PathBuf>,
    pub toolchain_files: Vec<PathBuf>,
}

/// The errors have been reported.
pub fn failed() -> Failure {
    Failure {
        blame: Blame::Kernel,
        diagnostics: Vec::new(),
    }
}

/// The flags of the source for all of `targets`.
pub fn flags(line: &CommandLine, targets: &[Target]) -> Vec<String> {
    let mut numbers: Vec<_> = targets.iter().map(|it| it.arch.capability() * 10).collect();
    numbers.sort_unstable();
    numbers.dedup();
    let numbers: Vec<_> = numbers.iter().map(u32::to_string).collect();
    let mut flags = [&line.preprocessor[..], &line.device].concat();
    flags.push(ONE_MODULE.to_owned());
    flags.push(format!("--arch-list={}", numbers.join(",")));
    flags.push(format!("-rdc={}", line.relocatable));
    flags
}

pub fn build(
    source: &Source,
    targets: &[Target],
    line: &CommandLine,
    console: &mut Console,
) -> Result<DeviceCode, Failure> {
    let mut code = DeviceCode::default();
    for target in targets {
        // Assembling in the same build lets ptxas's errors name the source's lines.
        let stage = if target.gpus.contains(&target.arch) {
            Stage::Cubin
        } else {
            Stage::Ptx
        };
        let unit = code.build_unit(source, target.arch, stage, &[], console)?;
        let ptx = unit.code.ptx.clone().unwrap_or_default();
        for &gpu in &target.gpus {
            let assembled = if gpu == target.arch {
                unit.clone()
            } else {
                code.assemble(source, &ptx, gpu, console)?
            };
            if line.shows_resources {
                show_resources(&assembled, console);
            }
            let cubin = assembled.code.cubin.unwrap_or_default();
            code.cubins.push((assembled.arch, cubin));
        }
        if target.keeps_ptx {
            code.ptx.push((unit.arch, ptx));
        }
    }
    Ok(code)
}

impl DeviceCode {
    fn assemble(
        &mut self,
        source: &Source,
        ptx: &str,
        gpu: Arch,
        console: &mut Console,
    ) -> Result<Unit, Failure> {
        let name = Path::new("kpipe-module.ptx");
        let ready = Source {
            files: vec![name.to_owned()],
            language: Language::Ptx,
            ..source.clone()
        };
        let files = [MemoryFile::new(name, ptx)];
        self.build_unit(&ready, gpu, Stage::Cubin, &files, console)
    }

    fn build_unit(
        &mut self,
        source: &Source,
        arch: Arch,
        stage: Stage,
        files: &[MemoryFile],
        console: &mut Console,
    ) -> Result<Unit, Failure> {
        let mut request = Request::new(current_folder()?, vec![source.clone()], arch);
        request.stop_after = stage;
        request.use_cache = true;
        let mut task = Task::new(&request);
        task.files = files;
        let mut compiled = console.compile(|compiler| compiler.build(&task))?;
        console.aside(&compiled.output.profile.log);
        console.diagnose(Blame::Kernel, compiled.findings());
        self.toolchain_files.extend(compiled.toolchain_files());
        self.inputs.append(&mut compiled.output.inputs);
        let is_whole = compiled.output.failed.is_empty() && console.report.ok;
        let unit = compiled.output.units.pop().filter(|_| is_whole);
        let unit = unit.ok_or_else(failed)?;
        if unit.initializer.is_some() {
            let message = format!(
                "`{}` has a variable whose first value only a kernel can set, and a host would not launch that",
                source.name
            );
            let help = "set it in a kernel of your own, or from the host";
            return Err(Failure::kernel(Code::Initializer.error(message).help(help)));
        }
        Ok(unit)
    }
}

fn show_resources(unit: &Unit, console: &Console) {
    for kernel in &unit.kernels {
        if let Some(used) = kernel.resources {
            console.aside(&format!(
                "{} for {}: {} registers, {} bytes of shared memory, {} of stack, {} of spills\n",
                kernel.signature.entry,
                unit.arch,
                used.registers,
                used.shared_bytes,
                used.stack_bytes,
                used.spill_bytes
            ));
        }
    }
}
