//! The steps that `run` and `launch` share: from a bound plan to checked and saved results.

use kpipe_build::{Compiler, Request, Task};
use kpipe_device::{BoundPlan, Device, DeviceChoice, DeviceSettings, Execution, Observer};
use kpipe_formats::diagnostic::{Diagnostic, Failure, Finding, Location};
use kpipe_formats::plan::{Buffer, Plan, Save};
use kpipe_formats::report::{DeviceKind, DeviceReport, LaunchReport, LaunchStatus};
use kpipe_formats::unit::Unit;
use std::io::Read;

use crate::flags::{self, WorkFlags};
use crate::output::{Console, summary};
use crate::save::Destination;

pub fn open_device(
    settings: &DeviceSettings,
    work: &WorkFlags,
) -> Result<Box<dyn Device + Send>, Failure> {
    size_pool(work);
    kpipe_device::open_with(settings)
}

/// With nothing asked of the simulator.
pub fn plain(choice: DeviceChoice) -> DeviceSettings {
    let mut settings = DeviceSettings::default();
    settings.choice = choice;
    settings
}

pub fn size_pool(work: &WorkFlags) {
    // The simulator runs blocks on rayon's global pool. Sizing it fails only once it is in use, and sized.
    let _ = rayon::ThreadPoolBuilder::new()
        .num_threads(work.jobs().min(flags::cores()))
        .build_global();
}

pub fn announce(console: &mut Console, device: &dyn Device) {
    let device = DeviceReport {
        kind: device.kind(),
        description: device.description(),
    };
    summary::device(console, &device);
    console.report.device = Some(device);
}

/// Reports launches as they finish.
pub struct Launcher<'a> {
    pub console: &'a mut Console,
    pub saves: Destination<'a>,
    /// The build that made the units, which can find a fault's source line. A built folder has none.
    pub request: Option<&'a Request>,
}

impl Launcher<'_> {
    pub fn run(mut self, device: &mut dyn Device, plan: &BoundPlan) {
        announce(self.console, device);
        let execution = kpipe_device::execute(device, plan, &mut self);
        self.conclude(&execution);
    }

    pub fn run_on_both(
        mut self,
        simulator: &mut dyn Device,
        gpu: &mut dyn Device,
        plan: &BoundPlan,
    ) {
        announce(self.console, simulator);
        announce(self.console, gpu);
        let execution = kpipe_device::cross_check(simulator, gpu, plan, &mut self);
        self.conclude(&execution);
    }

    /// Reports every launch as skipped.
    pub fn skip(mut self, device: DeviceKind, plan: &Plan) {
        for launch in &plan.launches {
            let (name, kernel) = (launch.name.clone(), launch.kernel.clone());
            let status = LaunchStatus::Skipped;
            self.found(
                &LaunchReport {
                    name,
                    kernel,
                    device,
                    status,
                    loaded: None,
                    stdout: String::new(),
                    run: None,
                },
                &[],
            );
        }
        summary::launches(self.console);
    }

    fn conclude(self, execution: &Execution) {
        if let Some(blame) = execution.blame {
            self.console.blame(blame);
        }
        summary::launches(self.console);
    }
}

impl Observer for Launcher<'_> {
    fn found(&mut self, report: &LaunchReport, findings: &[Finding]) {
        summary::launch(self.console, report);
        self.console.add_launch(report.clone(), findings);
    }

    fn save(
        &mut self,
        save: &Save,
        buffer: &Buffer,
        contents: &mut dyn Read,
    ) -> Result<(), Diagnostic> {
        self.saves
            .write(save, buffer, contents, &mut self.console.guard)
    }

    fn source_line(&mut self, unit: &Unit, function: &str, instruction: usize) -> Option<Location> {
        let task = Task::new(self.request?);
        let find =
            |compiler: &Compiler| Ok(compiler.source_line(&task, unit, function, instruction));
        self.console.compile(find).ok()?
    }
}
