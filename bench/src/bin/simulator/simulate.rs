//! Runs a pipeline on the simulator in this process, to time its launches and weigh its memory.

use std::fs;
use std::io::Read;
use std::path::Path;
use std::process::Command;
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use kpipe_bench::runner;
use kpipe_device::{
    Built, Device, DeviceChoice, Fault, Form, Geometry, ModuleId, Observer, Outcome, SimOptions,
};
use kpipe_formats::arch::Arch;
use kpipe_formats::built::BuiltFolder;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::plan::{Buffer, Save};
use kpipe_formats::report::DeviceKind;
use kpipe_formats::unit::Unit;

const REPEATS: usize = 3;

pub struct Simulated {
    /// Of each launch, the least of the repeats.
    pub seconds: Vec<f64>,
    /// What each launch saved.
    pub saved: Vec<Vec<u8>>,
    /// How far the process grew at most, less the buffers and the saved copies.
    pub extra_bytes: u64,
}

pub fn simulate(kpipe: &Path, pipeline: &Path, out: &Path) -> Result<Simulated> {
    let report = runner::report(
        Command::new(kpipe)
            .arg("build")
            .arg(pipeline)
            .arg("--out")
            .arg(out),
    )?;
    ensure!(report.ok, "kpipe cannot build the kernels");
    let explain = |failure: Failure| anyhow!("{:?}", failure.diagnostics);
    let BuiltFolder {
        units,
        failed,
        left_out,
        plan,
        ..
    } = BuiltFolder::read(out).map_err(explain)?;
    let plan = plan.context("the built folder has no launches")?;
    let built = Built {
        units: &units,
        failed: &failed,
        left_out: &left_out,
    };
    let bound = kpipe_device::bind(&plan, &built).map_err(explain)?;
    let run = || {
        let simulator =
            kpipe_device::open(DeviceChoice::Sim, SimOptions::default()).map_err(explain)?;
        let (mut timed, mut saves) = (
            Timed {
                simulator,
                seconds: Vec::new(),
            },
            Saves(Vec::new()),
        );
        let execution = kpipe_device::execute(&mut timed, &bound, &mut saves);
        ensure!(execution.blame.is_none(), "{:?}", execution.diagnostics);
        Ok((timed.seconds, saves.0))
    };

    // This resets the peak.
    fs::write("/proc/self/clear_refs", "5")?;
    let before = resident_bytes("VmRSS:")?;
    let (mut seconds, saved) = run()?;
    let held: usize = plan
        .buffers
        .iter()
        .map(|buffer| buffer.bytes.size())
        .chain(saved.iter().map(Vec::len))
        .sum();
    let extra_bytes = resident_bytes("VmHWM:")?.saturating_sub(before + held as u64);
    for _ in 1..REPEATS {
        seconds
            .iter_mut()
            .zip(run()?.0)
            .for_each(|(least, again)| *least = least.min(again));
    }
    Ok(Simulated {
        seconds,
        saved,
        extra_bytes,
    })
}

fn resident_bytes(key: &str) -> Result<u64> {
    let status = fs::read_to_string("/proc/self/status")?;
    let kibibytes = status
        .lines()
        .find_map(|line| line.strip_prefix(key)?.split_whitespace().next());
    Ok(kibibytes
        .with_context(|| format!("the system reports no {key}"))?
        .parse::<u64>()?
        << 10)
}

struct Saves(Vec<Vec<u8>>);

impl Observer for Saves {
    fn save(
        &mut self,
        _: &Save,
        buffer: &Buffer,
        contents: &mut dyn Read,
    ) -> Result<(), Diagnostic> {
        let mut bytes = vec![0; buffer.bytes.size()];
        contents
            .read_exact(&mut bytes)
            .map_err(|error| Diagnostic::error("write-failed", error.to_string()))?;
        self.0.push(bytes);
        Ok(())
    }
}

struct Timed {
    simulator: Box<dyn Device>,
    seconds: Vec<f64>,
}

impl Device for Timed {
    fn kind(&self) -> DeviceKind {
        self.simulator.kind()
    }

    fn description(&self) -> String {
        self.simulator.description()
    }

    fn arch(&self) -> Option<Arch> {
        self.simulator.arch()
    }

    fn choose(&self, builds: &[Arch]) -> Option<usize> {
        self.simulator.choose(builds)
    }

    fn load(&mut self, unit: &Unit) -> Result<(ModuleId, Form), Fault> {
        self.simulator.load(unit)
    }

    fn allocate(&mut self, label: &str, bytes: usize) -> Result<u64, Fault> {
        self.simulator.allocate(label, bytes)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        self.simulator.write(address, bytes)
    }

    fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), Fault> {
        self.simulator.read(address, into)
    }

    fn variable(&mut self, module: ModuleId, symbol: &str) -> Result<(u64, u64), Fault> {
        self.simulator.variable(module, symbol)
    }

    fn launch(
        &mut self,
        module: ModuleId,
        entry: &str,
        geometry: &Geometry,
        params: &[Vec<u8>],
    ) -> Outcome {
        let start = Instant::now();
        let outcome = self.simulator.launch(module, entry, geometry, params);
        self.seconds.push(start.elapsed().as_secs_f64());
        outcome
    }
}
