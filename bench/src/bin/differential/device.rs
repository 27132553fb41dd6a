//! Builds programs with kpipe, many to a module, and runs them on the simulator.

use std::fs;
use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use kpipe_formats::built::BuiltFolder;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::report::Report;
use kpipe_formats::unit::Unit;
use kpipe_sim::{Fault, LaunchShape, Simulator};

use crate::program::{Program, THREADS};

pub const HEADER: &str = "target triple = \"nvptx64-nvidia-cuda\"\n\
    target datalayout = \"e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64\"\n";

pub enum Ending {
    Output(Vec<u8>),
    NotBuilt(Diagnostic),
    Faulted(Fault),
}

pub struct Device {
    pub kpipe: PathBuf,
    pub flags: Vec<String>,
}

impl Device {
    pub fn run(&self, programs: &[&Program]) -> Result<Vec<Ending>> {
        let folder = tempfile::tempdir()?;
        let (mut text, mut lines) = (HEADER.to_owned(), Vec::new());
        let mut next_line = HEADER.lines().count() as u32 + 1;
        for program in programs {
            text += &program.gpu_text;
            let first = next_line;
            next_line += program.gpu_text.lines().count() as u32;
            lines.push(first..next_line);
        }
        fs::write(folder.path().join("module.ll"), text)?;
        let mut command = Command::new(&self.kpipe);
        command.args([
            "compile",
            "module.ll",
            "--json",
            "--no-cache",
            "-j",
            "1",
            "--out",
            "out",
        ]);
        let output = command
            .args(&self.flags)
            .current_dir(folder.path())
            .output()?;
        let report: Report = serde_json::from_slice(&output.stdout).with_context(|| {
            format!(
                "kpipe gave no report: {}",
                String::from_utf8_lossy(&output.stderr)
            )
        })?;
        let units =
            BuiltFolder::read(&folder.path().join("out")).map_or(Vec::new(), |built| built.units);

        let mut endings = Vec::new();
        for (program, lines) in programs.iter().zip(lines) {
            let has_it = |unit: &&Unit| {
                unit.kernels
                    .iter()
                    .any(|kernel| kernel.signature.entry == program.name)
            };
            let is_its = |error: &&Diagnostic| {
                let is_within = error
                    .location
                    .line
                    .is_some_and(|line| lines.contains(&line));
                error.is_error() && (is_within || programs.len() == 1)
            };
            match (
                units.iter().find(has_it),
                report.diagnostics.iter().find(is_its),
            ) {
                (Some(unit), _) => {
                    endings.push(launch(unit, program).map_or_else(Ending::Faulted, Ending::Output))
                }
                (None, Some(error)) => endings.push(Ending::NotBuilt(error.clone())),
                (None, None) if programs.len() > 1 => endings.extend(self.run(&[program])?),
                (None, None) => anyhow::bail!("kpipe left out `{}` in silence", program.title),
            }
        }
        Ok(endings)
    }
}

#[expect(clippy::result_large_err, reason = "the simulator's own result type")]
fn launch(unit: &Unit, program: &Program) -> Result<Vec<u8>, Fault> {
    let mut simulator = Simulator::new(kpipe_sim::Options::default());
    let module = simulator.load(unit.code.ptx.as_deref().unwrap_or_default())?;
    let mut output = vec![0; program.output_bytes()];
    let addresses = [
        simulator.alloc("inputs", &program.input)?,
        simulator.alloc("outputs", &output)?,
    ];
    let params = [addresses[0], addresses[1], 0].map(|word| word.to_le_bytes().to_vec());
    let initializer = unit.initializer.iter().map(|entry| (entry, 1, &[][..]));
    for (entry, threads, params) in
        initializer.chain([(&program.name, THREADS as u32, &params[..])])
    {
        let shape = LaunchShape {
            grid: [1; 3],
            block: [threads, 1, 1],
            dynamic_shared: 0,
        };
        if let Some(fault) = simulator.launch(module, entry, &shape, params).faults.pop() {
            return Err(fault);
        }
    }
    simulator.read(addresses[1], &mut output)?;
    Ok(output)
}
