//! Runs a plan on two devices in step, and reports where they differ.

use std::io::Read;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Location};
use kpipe_formats::plan::{Buffer, Launch, Save, Tolerance};
use kpipe_formats::report::{LaunchReport, LaunchStatus};
use kpipe_formats::unit::Unit;

use crate::bind::BoundPlan;
use crate::device::{Device, Fault};
use crate::execute::{Execution, Observer, Record, Runner, title};

/// Reports each launch twice, the simulator's first. Only the GPU's buffers are saved.
///
/// After each launch the GPU takes over the simulator's buffers, so that a difference, even one
/// within tolerance, is charged to the launch that made it and to no later one.
pub fn cross_check(
    simulator: &mut dyn Device,
    gpu: &mut dyn Device,
    bound: &BoundPlan,
    observer: &mut dyn Observer,
) -> Execution {
    let mut record = Record::default();
    let mut simulator = Runner::new(simulator, bound);
    let mut gpu = Runner::new(gpu, bound);
    for bound_launch in &bound.launches {
        let launch = bound_launch.launch;
        let simulated = simulator.run(bound_launch, &mut WithoutSaves(observer), &mut record);
        record.finish_launch(simulated.clone(), observer);

        let real = gpu.run(bound_launch, observer, &mut record);
        let mut differences = Vec::new();
        if real.status != simulated.status {
            differences.push(format!(
                "it {} on the GPU but {} on the simulator",
                ended(&real),
                ended(&simulated)
            ));
        }
        let skipped = [&real, &simulated]
            .iter()
            .any(|report| report.status == LaunchStatus::Skipped);
        if !(skipped || gpu.stopped || simulator.stopped) {
            differences.extend(printed_difference(&real.stdout, &simulated.stdout));
            if let Err(fault) =
                compare_buffers(bound, launch, &mut simulator, &mut gpu, &mut differences)
            {
                record.error(Blame::Kernel, Diagnostic::error(&fault.code, fault.message));
                gpu.stopped = true;
            }
        }
        for difference in differences {
            let message = format!("{}: {difference}", title(launch));
            let error = Code::DeviceDifference
                .error(message)
                .at(launch.location.clone());
            record.error(Blame::Kernel, error);
        }
        record.finish_launch(real, observer);

        let stopped = gpu.stopped || simulator.stopped;
        (gpu.stopped, simulator.stopped) = (stopped, stopped);
    }
    gpu.session.release();
    record.execution
}

fn ended(report: &LaunchReport) -> &'static str {
    match report.status {
        LaunchStatus::Passed => "passed",
        LaunchStatus::Unchecked => "ran",
        LaunchStatus::Failed => "failed",
        LaunchStatus::Skipped => "was skipped",
    }
}

/// Threads print in no fixed order, so only which lines there are counts.
fn printed_difference(real: &str, simulated: &str) -> Option<String> {
    let [real, simulated] = [real, simulated].map(|text| {
        let mut lines: Vec<_> = text.split_inclusive('\n').collect();
        lines.sort_unstable();
        lines
    });
    let at = (0..real.len().max(simulated.len())).find(|&at| real.get(at) != simulated.get(at))?;
    let show = |lines: &[&str]| {
        lines
            .get(at)
            .map_or("nothing more".to_owned(), |line| format!("{line:?}"))
    };
    Some(format!(
        "the GPU printed {} where the simulator printed {}",
        show(&real),
        show(&simulated)
    ))
}

fn compare_buffers(
    bound: &BoundPlan,
    launch: &Launch,
    simulator: &mut Runner,
    gpu: &mut Runner,
    differences: &mut Vec<String>,
) -> Result<(), Fault> {
    for (index, buffer) in bound.plan.buffers.iter().enumerate() {
        let (real, simulated) = (gpu.session.read(index)?, simulator.session.read(index)?);
        if real == simulated {
            continue;
        }
        let stated = launch
            .expectations
            .iter()
            .find(|expectation| expectation.buffer == index);
        let tolerance = stated.map_or(Tolerance::Exact, |expectation| expectation.tolerance);
        let mut found = bound.differences(index, tolerance);
        found.compare(&real, &simulated);
        if let Some(found) = found.if_any() {
            differences.push(format!(
                "in {}, {}",
                buffer.label(),
                found.describe("GPU", "simulator")
            ));
        }
        gpu.session.write(index, &simulated)?;
    }
    Ok(())
}

struct WithoutSaves<'a>(&'a mut dyn Observer);

impl Observer for WithoutSaves<'_> {
    fn save(&mut self, _: &Save, _: &Buffer, _: &mut dyn Read) -> Result<(), Diagnostic> {
        Ok(())
    }

    fn source_line(&mut self, unit: &Unit, function: &str, instruction: usize) -> Option<Location> {
        self.0.source_line(unit, function, instruction)
    }
}
