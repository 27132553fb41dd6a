//! Runs ptxas, and reads what it says.

use std::collections::HashMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::unix::net::UnixStream;
use std::path::PathBuf;
use std::process::{Child, Command};

use kpipe_formats::arch::{Arch, PtxVersion};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::unit::{Resources, Unit};
use kpipe_protocol::options::Extras;
use kpipe_protocol::{AssemblerRun, Phase, Request, SourceJob};

use crate::Settings;
use crate::limits::{Limits, socket_pair};
use crate::workers::{Death, Workers, memory_file};

/// The newest that LLVM 22 emits.
pub const NEWEST_PTX: PtxVersion = PtxVersion::new(9, 0);

pub struct Assembler {
    program: PathBuf,
    library: Option<PathBuf>,
    environment: Vec<(OsString, OsString)>,
    /// The newest version that both it and LLVM know, so that every instruction which the GPU has may be used.
    pub ptx_version: PtxVersion,
    /// The newest that it reads.
    pub newest_ptx: PtxVersion,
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
    pub fn new(settings: &Settings) -> Result<Self, Failure> {
        let toolkit = settings.toolkit.as_ref().map_err(Failure::clone)?;
        let library = settings.assembler_library.clone();
        // The library is of the release that `setup` fetches, which spares starting ptxas to ask.
        let newest = if library.is_some() {
            NEWEST_PTX
        } else {
            newest_ptx_of(&toolkit.ptxas_version()?)
        };
        let ptx_version = settings
            .ptx_version
            .map_or(NEWEST_PTX, |chosen| chosen.min(NEWEST_PTX))
            .min(newest);
        Ok(Self {
            program: toolkit.ptxas.clone(),
            library,
            environment: settings.environment.clone(),
            ptx_version,
            newest_ptx: newest,
        })
    }

    pub fn check_knows(&self, arch: Arch) -> Result<(), Failure> {
        if arch.first_ptx_version() <= self.ptx_version {
            return Ok(());
        }
        let program = self.program.display();
        let message = format!("ptxas at `{program}` is too old for {arch}");
        Err(Failure::missing(Code::MissingTool.error(message).help(
            "use the tools of CUDA 13, as `kpipe setup` fetches them",
        )))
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
        job: &SourceJob,
        workers: &Workers<'_>,
        what: &str,
    ) -> Result<Verdict, Failure> {
        let Some(library) = self.library.clone() else {
            return self.assemble_with_program(ptx, arch, job, workers, what);
        };
        let request = Request::Assemble {
            library,
            ptx: ptx.to_owned(),
            flags: flags(arch, job),
        };
        let run = workers.ask(request, what);
        verdict(run.map_err(|stop| stop.into_failure(what))?, what)
    }

    /// Needs no worker, and so no LLVM.
    pub fn assemble_with_program(
        &self,
        ptx: &str,
        arch: Arch,
        job: &SourceJob,
        workers: &Workers<'_>,
        what: &str,
    ) -> Result<Verdict, Failure> {
        let work = format!("assembling {what}");
        let run = workers.recorder.time(Phase::Assemble, what, || {
            self.run_program(ptx, &flags(arch, job), workers.limits, &work)
        });
        verdict(run?, what)
    }

    /// Its files are in memory and it is tied to this thread, so however kpipe ends, nothing is left.
    fn run_program(
        &self,
        ptx: &str,
        flags: &[String],
        limits: Limits<'_>,
        work: &str,
    ) -> Result<AssemblerRun, Failure> {
        let broken = |error: io::Error| {
            let message = format!("cannot run ptxas for {work}: {error}");
            Failure::kernel(Code::Io.error(message))
        };
        let mut cubin = memory_file().map_err(broken)?;
        let (mut process, output) = self.start(ptx, flags, &cubin).map_err(broken)?;
        let mut log = Vec::new();
        let ended = limits.wait(&output, &|| Ok(()), |output| output.read_to_end(&mut log));
        if !matches!(ended, Ok(Ok(_))) {
            let _ = process.kill();
        }
        let status = process.wait().map_err(broken)?;
        ended.map_err(|stop| stop.during(work))?.map_err(broken)?;
        let log = String::from_utf8_lossy(&log).into_owned();
        if status.success() {
            let mut bytes = Vec::new();
            cubin.read_to_end(&mut bytes).map_err(broken)?;
            let cubin = Some(bytes);
            return Ok(AssemblerRun { cubin, log });
        }
        let death = Death {
            status: Some(status),
            log,
        };
        // It ends with a status of its own on PTX that it rejects.
        match death
            .outside_cause(work)
            .filter(|_| status.code().is_none())
        {
            Some(error) => Err(Failure::kernel(error)),
            None => Ok(AssemblerRun {
                cubin: None,
                log: format!("{}{status}", death.log),
            }),
        }
    }

    /// Gives the process, and what it prints.
    fn start(&self, ptx: &str, flags: &[String], cubin: &File) -> io::Result<(Child, UnixStream)> {
        let mut input = memory_file()?;
        input.write_all(ptx.as_bytes())?;
        input.rewind()?;
        let (output, theirs) = socket_pair()?;
        let mut command = Command::new(&self.program);
        let cubin = kpipe_ptx_compiler::tie_to_this_thread(&mut command, cubin.try_clone()?.into());
        // It writes the time of each source file that it finds into a cubin's line table.
        command.current_dir("/");
        command.env_clear().envs(self.environment.iter().cloned());
        command.args(flags).args(["/proc/self/fd/0", "-o", &cubin]);
        command
            .stdin(input)
            .stdout(theirs.try_clone()?)
            .stderr(theirs);
        Ok((command.spawn()?, output))
    }
}

/// `release` is as in `12.8.93`.
fn newest_ptx_of(release: &str) -> PtxVersion {
    let mut numbers = release
        .split('.')
        .map(|number| number.parse::<u8>().unwrap_or_default());
    let mut next = || numbers.next().unwrap_or_default();
    PtxVersion::newest_of_cuda(next(), next())
}

/// Of two values for one flag ptxas takes the last, so the user's own come last.
fn flags(arch: Arch, job: &SourceJob) -> Vec<String> {
    let options = &job.options;
    let fixed = ["-v", "-arch", arch.name()]
        .into_iter()
        .chain(options.lines.then_some("-lineinfo"))
        .chain((options.opt_level == '0').then_some("-O0"));
    let mut flags: Vec<_> = fixed.map(str::to_owned).collect();
    flags.extend(
        options
            .max_registers
            .map(|count| format!("-maxrregcount={count}")),
    );
    flags.extend(Extras::of(&job.source).unwrap_or_default().ptxas_flags());
    flags
}

fn verdict(AssemblerRun { cubin, log }: AssemblerRun, what: &str) -> Result<Verdict, Failure> {
    match (cubin, complaints(&log)) {
        (Some(cubin), _) => Ok(Ok(Assembled {
            cubin,
            resources: resources(&log),
        })),
        (None, complaints) if complaints.is_empty() => Err(Failure::kernel(
            Code::Crash
                .error(format!("ptxas died on {what}"))
                .note(log.trim()),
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
