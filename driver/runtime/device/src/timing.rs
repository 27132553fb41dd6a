//! Times a plan's kernels on a GPU.

use std::time::Duration;

use kpipe_formats::diagnostic::Diagnostic;

use crate::bind::BoundPlan;
use crate::device::{Device, Fault};
use crate::execute::title;
use crate::session::Session;

/// These load the modules and raise the GPU's clocks, and are not counted.
const WARM_UP_ROUNDS: usize = 3;

/// Runs the launches in order, `rounds` times after warming up, and gives each one's name and times. Every
/// round starts from the buffers' first contents; a module's variables keep their values.
pub fn time_launches(
    device: &mut dyn Device,
    bound: &BoundPlan,
    rounds: usize,
) -> Result<Vec<(String, Vec<Duration>)>, Diagnostic> {
    let explain = |what: &str, fault: Fault| {
        Diagnostic::error(&fault.code, format!("{what}: {}", fault.message))
    };
    device
        .time_kernels()
        .map_err(|fault| explain("timing", fault))?;
    let mut launches = Vec::new();
    for launch in &bound.launches {
        let builds: Vec<_> = launch
            .variants
            .iter()
            .map(|variant| variant.call.unit.arch)
            .collect();
        launches.extend(
            device
                .choose(&builds)
                .map(|chosen| (launch.launch, &launch.variants[chosen], Vec::new())),
        );
    }
    let mut session = Session::new(device, bound);
    for round in 0..WARM_UP_ROUNDS + rounds {
        for (launch, variant, times) in &mut launches {
            let outcome = session.launch(variant);
            if let Some(fault) = outcome.faults.into_iter().next() {
                return Err(explain(&title(launch), fault.into()).at(launch.location.clone()));
            }
            times.extend(outcome.elapsed.filter(|_| round >= WARM_UP_ROUNDS));
        }
        session
            .restore_buffers()
            .map_err(|fault| explain("timing", fault))?;
    }
    session.release();
    Ok(launches
        .into_iter()
        .map(|(launch, _, times)| (launch.name.clone(), times))
        .collect())
}
