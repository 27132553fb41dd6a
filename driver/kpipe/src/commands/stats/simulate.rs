//! Runs a pipeline's launches on the simulator, with a profiler watching.

use std::io::Read;
use std::sync::Arc;

use kpipe_device::{BoundPlan, Observer, SimOptions};
use kpipe_formats::diagnostic::{Diagnostic, Finding};
use kpipe_formats::plan::{Buffer, Save};
use kpipe_formats::report::{DeviceReport, LaunchReport};
use kpipe_stats::{Profile, Profiler};

use super::Args;
use crate::launching;
use crate::output::Console;

/// One profile for each kernel that ran, summed over its launches.
pub fn run(plan: &BoundPlan, args: &Args, console: &mut Console) -> Vec<Profile> {
    launching::size_pool(&args.flags.work);
    let profiler = Arc::new(Profiler::default());
    let options = SimOptions {
        step_limit: args.sim.step_limit,
        check_races: false,
    };
    let mut device = kpipe_device::watched_simulator(&options, profiler.clone());
    console.report.device = Some(DeviceReport {
        kind: device.kind(),
        description: device.description(),
    });
    let mut collector = Collector {
        console,
        profiler: &profiler,
        kernels: Vec::new(),
    };
    if let Some(blame) = kpipe_device::execute(&mut *device, plan, &mut collector).blame {
        collector.console.blame(blame);
    }
    collector.kernels
}

struct Collector<'a> {
    console: &'a mut Console,
    profiler: &'a Profiler,
    kernels: Vec<Profile>,
}

impl Observer for Collector<'_> {
    fn found(&mut self, report: &LaunchReport, findings: &[Finding]) {
        let profile = self.profiler.take();
        let report = LaunchReport {
            run: profile.as_ref().map(Profile::report),
            ..report.clone()
        };
        self.console.add_launch(report, findings);
        let Some(profile) = profile else { return };
        match self
            .kernels
            .iter_mut()
            .find(|known| known.source == profile.source && known.entry == profile.entry)
        {
            Some(known) => known.add(profile),
            None => self.kernels.push(profile),
        }
    }

    /// Counting changes none of the user's files.
    fn save(&mut self, _: &Save, _: &Buffer, _: &mut dyn Read) -> Result<(), Diagnostic> {
        Ok(())
    }
}
