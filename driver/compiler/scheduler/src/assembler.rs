//! Runs ptxas, and reads what it says.

use std::collections::HashMap;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Duration;
use std::{fs, io};

use kpipe_formats::arch::{Arch, PtxVersion};
use kpipe_formats::diagnostic::{CRASH, Diagnostic, Failure};
use kpipe_formats::unit::{Resources, Unit};
use kpipe_protocol::{AssemblerRun, Options, Phase, Request};
use kpipe_tools::Toolkit;
use wait_timeout::ChildExt;

use crate::workers::Workers;

/// The newest that LLVM 22 emits.
pub const NEWEST_PTX: PtxVersion = PtxVersion::new(9, 0);

/// Lowers the PTX version.
pub const PTX_VERSION_VARIABLE: &str = "KPIPE_PTX_VERSION";

pub struct Assembler {
    program: PathBuf,
    library: Option<PathBuf>,
    /// The newest version that both it and LLVM know, so that every instruction which the GPU has may be used.
    pub ptx_version: PtxVersion,
}

pub type Verdict = Result<Assembled, Vec<Complaint>>;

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
        let library = toolkit.assembler_library();
        // The library is of the release that `setup` fetches, which spares starting ptxas to ask.
        let newest = if library.is_some() {
            NEWEST_PTX
        } else {
            newest_ptx_of(&toolkit.ptxas_version()?)
        };
        let ptx_version = chosen_ptx_version()?.map_or(newest, |chosen| chosen.min(newest));
        Ok(Self {
            program: toolkit.ptxas.clone(),
            library,
            ptx_version,
        })
    }

    /// The files that its results depend on.
    pub fn files(&self) -> impl Iterator<Item = PathBuf> {
        self.library
            .clone()
            .into_iter()
            .chain([self.program.clone()])
    }

    /// Uses the library in a worker where there is one, else the program. The outer error is for an
    /// assembler that hung or died; `what` names its kernels.
    pub fn assemble(
        &self,
        ptx: &str,
        arch: Arch,
        options: &Options,
        workers: &Workers,
        what: &str,
    ) -> Result<Verdict, Failure> {
        let Some(library) = self.library.clone() else {
            return self.assemble_with_program(ptx, arch, options, workers, what);
        };
        let request = Request::Assemble {
            library,
            ptx: ptx.to_owned(),
            flags: flags(arch, options),
        };
        verdict(
            workers
                .ask(&request, what)
                .map_err(|stop| stop.into_failure(what))?,
            what,
        )
    }

    /// Needs no worker, and so no LLVM.
    pub fn assemble_with_program(
        &self,
        ptx: &str,
        arch: Arch,
        options: &Options,
        workers: &Workers,
        what: &str,
    ) -> Result<Verdict, Failure> {
        let run = workers.recorder.time(Phase::Assemble, what, || {
            self.run_program(ptx, &flags(arch, options), workers.limits.time)
        });
        let run = run.map_err(|error| {
            Failure::kernel(Diagnostic::error(
                "io",
                format!("cannot run ptxas on {what}: {error}"),
            ))
        })?;
        verdict(
            run.ok_or_else(|| {
                Failure::kernel(workers.limits.out_of_time(&format!("assembling {what}")))
            })?,
            what,
        )
    }

    /// `None` past the time limit.
    fn run_program(
        &self,
        ptx: &str,
        flags: &[String],
        limit: Duration,
    ) -> io::Result<Option<AssemblerRun>> {
        // A cubin may hold its input's name, so that is always the same.
        let folder = tempfile::tempdir()?;
        let file = |name| folder.path().join(name);
        fs::write(file("unit.ptx"), ptx)?;
        let log = fs::File::create(file("log"))?;
        let mut command = Command::new(&self.program);
        command
            .current_dir(folder.path())
            .args(flags)
            .args(["unit.ptx", "-o", "unit.cubin"]);
        let mut process = command
            .stdin(Stdio::null())
            .stdout(log.try_clone()?)
            .stderr(log)
            .spawn()?;
        let Some(status) = process.wait_timeout(limit)? else {
            process.kill()?;
            return process.wait().map(|_| None);
        };
        let log = format!(
            "{}{status}",
            String::from_utf8_lossy(&fs::read(file("log"))?)
        );
        Ok(Some(AssemblerRun {
            cubin: status
                .success()
                .then(|| fs::read(file("unit.cubin")))
                .transpose()?,
            log,
        }))
    }
}

fn chosen_ptx_version() -> Result<Option<PtxVersion>, Failure> {
    let Some(text) = std::env::var_os(PTX_VERSION_VARIABLE).filter(|text| !text.is_empty()) else {
        return Ok(None);
    };
    let numbers = text.to_str().and_then(|text| text.trim().split_once('.'));
    let version = numbers
        .and_then(|(major, minor)| Some(PtxVersion::new(major.parse().ok()?, minor.parse().ok()?)));
    let exists =
        |version: &PtxVersion| matches!((version.major, version.minor), (7 | 8, ..=8) | (9, _));
    version.filter(exists).map(Some).ok_or_else(|| {
        let message = format!(
            "{PTX_VERSION_VARIABLE} is `{}`, not a PTX version such as 8.4",
            text.display()
        );
        Failure::usage(Diagnostic::error("bad-flag", message))
    })
}

/// `release` is as in `12.8.93`.
fn newest_ptx_of(release: &str) -> PtxVersion {
    let mut numbers = release
        .split('.')
        .map(|number| number.parse::<u8>().unwrap_or_default());
    match (
        numbers.next().unwrap_or_default(),
        numbers.next().unwrap_or_default(),
    ) {
        (..=11, minor) => PtxVersion::new(7, minor.min(8)),
        (12, minor @ ..=5) => PtxVersion::new(8, minor),
        (12, minor) => PtxVersion::new(8, minor.min(9) - 1),
        _ => NEWEST_PTX,
    }
}

fn flags(arch: Arch, options: &Options) -> Vec<String> {
    let fixed = ["-v", "-arch", arch.name()]
        .into_iter()
        .chain(options.lines.then_some("-lineinfo"))
        .chain((options.opt_level == '0').then_some("-O0"));
    fixed
        .map(str::to_owned)
        .chain(
            options
                .max_registers
                .map(|count| format!("-maxrregcount={count}")),
        )
        .collect()
}

fn verdict(AssemblerRun { cubin, log }: AssemblerRun, what: &str) -> Result<Verdict, Failure> {
    match (cubin, complaints(&log)) {
        (Some(cubin), _) => Ok(Ok(Assembled {
            cubin,
            resources: resources(&log),
        })),
        (None, complaints) if complaints.is_empty() => Err(Failure::kernel(
            Diagnostic::error(CRASH, format!("ptxas died on {what}")).note(log.trim()),
        )),
        (None, complaints) => Ok(Err(complaints)),
    }
}

/// Lines such as `ptxas unit.ptx, line 27; error   : Unknown symbol 'x'`.
fn complaints(log: &str) -> Vec<Complaint> {
    let read = |line: &str| {
        let (head, text) = line.split_once(" : ")?;
        let is_error = ["error", "fatal"]
            .iter()
            .any(|level| head.trim_end().ends_with(level));
        let number = head
            .split_once(", line ")
            .and_then(|(_, rest)| rest.split(';').next()?.parse().ok());
        (is_error && !text.contains("assembly aborted")).then(|| Complaint {
            line: number,
            text: text.trim().to_owned(),
        })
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
        let Some(resources) = entry.map(|entry| all.entry(entry.to_owned()).or_default()) else {
            continue;
        };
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
