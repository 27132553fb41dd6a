//! Runs ptxas, and reads what it says.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::{fs, io};

use kpipe_formats::arch::{Arch, PtxVersion};
use kpipe_formats::diagnostic::{CRASH, Diagnostic, Failure};
use kpipe_formats::unit::{Resources, Unit};
use kpipe_protocol::Options;
use kpipe_tools::Toolkit;
use wait_timeout::ChildExt;

use crate::limits::Limits;

/// The newest that LLVM 22 emits.
pub const NEWEST_PTX: PtxVersion = PtxVersion::new(9, 0);

pub struct Assembler {
    program: PathBuf,
    /// The newest version that both it and LLVM know, so that every instruction which the GPU has may be used.
    pub ptx_version: PtxVersion,
}

pub struct Assembled {
    pub cubin: Vec<u8>,
    /// By entry.
    pub resources: HashMap<String, Resources>,
}

impl Assembled {
    pub fn store_in(self, unit: &mut Unit) {
        unit.code.cubin = Some(self.cubin);
        for kernel in &mut unit.kernels {
            kernel.resources = self.resources.get(&kernel.signature.entry).copied();
        }
    }
}

/// One of ptxas's errors.
#[derive(Clone, Debug, PartialEq)]
pub struct Complaint {
    /// Of the PTX.
    pub line: Option<u32>,
    pub text: String,
}

impl Assembler {
    pub fn new(toolkit: &Toolkit) -> Result<Self, Failure> {
        let release = toolkit.ptxas_version()?;
        let mut numbers = release.split('.').map(|number| number.parse::<u8>().unwrap_or_default());
        let ptx_version = match (numbers.next().unwrap_or_default(), numbers.next().unwrap_or_default()) {
            (..=11, minor) => PtxVersion::new(7, minor.min(8)),
            (12, minor @ ..=5) => PtxVersion::new(8, minor),
            (12, minor) => PtxVersion::new(8, minor.min(9) - 1),
            _ => NEWEST_PTX,
        };
        Ok(Self { program: toolkit.ptxas.clone(), ptx_version })
    }

    /// The outer error is for a ptxas that hung or died; `what` names its kernels.
    pub fn assemble(
        &self,
        ptx: &str,
        arch: Arch,
        options: &Options,
        limits: Limits,
        what: &str,
    ) -> Result<Result<Assembled, Vec<Complaint>>, Diagnostic> {
        let attempt = || -> io::Result<_> {
            // A cubin may hold its input's name, so that is always the same.
            let folder = tempfile::tempdir()?;
            let file = |name| folder.path().join(name);
            fs::write(file("unit.ptx"), ptx)?;
            let log = fs::File::create(file("log"))?;
            let mut command = Command::new(&self.program);
            command.current_dir(folder.path()).args([
                "-v",
                "-arch",
                arch.name(),
                "unit.ptx",
                "-o",
                "unit.cubin",
            ]);
            command
                .args(options.lines.then_some("-lineinfo"))
                .args((options.opt_level == '0').then_some("-O0"));
            command.args(options.max_registers.map(|count| format!("-maxrregcount={count}")));
            let mut process = command.stdin(Stdio::null()).stdout(log.try_clone()?).stderr(log).spawn()?;
            let Some(status) = process.wait_timeout(limits.time)? else {
                process.kill()?;
                process.wait()?;
                return Ok(Err(limits.out_of_time(&format!("assembling {what}"))));
            };
            let log = String::from_utf8_lossy(&fs::read(file("log"))?).into_owned();
            Ok(match complaints(&log) {
                _ if status.success() => {
                    Ok(Ok(Assembled { cubin: fs::read(file("unit.cubin"))?, resources: resources(&log) }))
                }
                complaints if complaints.is_empty() => {
                    Err(Diagnostic::error(CRASH, format!("ptxas died on {what}: {status}")).note(log.trim()))
                }
                complaints => Ok(Err(complaints)),
            })
        };
        attempt().unwrap_or_else(|error| {
            Err(Diagnostic::error("io", format!("cannot run ptxas on {what}: {error}")))
        })
    }
}

/// Lines such as `ptxas unit.ptx, line 27; error   : Unknown symbol 'x'`.
fn complaints(log: &str) -> Vec<Complaint> {
    let read = |line: &str| {
        let (head, text) = line.split_once(" : ")?;
        let is_error = ["error", "fatal"].iter().any(|level| head.trim_end().ends_with(level));
        let number = head.split_once(", line ").and_then(|(_, rest)| rest.split(';').next()?.parse().ok());
        (is_error && !text.contains("assembly aborted"))
            .then(|| Complaint { line: number, text: text.trim().to_owned() })
    };
    log.lines().filter_map(read).collect()
}

/// Reads the fields that it knows; each release adds others.
fn resources(log: &str) -> HashMap<String, Resources> {
    let (mut all, mut entry) = (HashMap::<String, Resources>::new(), None);
    for line in log.lines() {
        if let Some((_, rest)) = line.split_once("Compiling entry function '") {
            entry = rest.split('\'').next();
        }
        let Some(resources) = entry.map(|entry| all.entry(entry.to_owned()).or_default()) else { continue };
        let before = |unit: &str| {
            line.split_once(unit)
                .and_then(|(head, _)| head.rsplit(' ').next()?.parse::<u32>().ok())
                .unwrap_or(0)
        };
        // The functions that an entry calls are listed after it.
        resources.spill_bytes += before(" bytes spill stores");
        resources.registers = resources.registers.max(before(" registers"));
        resources.shared_bytes = resources.shared_bytes.max(before(" bytes smem"));
        resources.stack_bytes = resources
            .stack_bytes
            .max(before(" bytes stack frame"))
            .max(before(" bytes cumulative stack size"));
    }
    all
}
