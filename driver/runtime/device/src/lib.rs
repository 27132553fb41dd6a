//! Runs a pipeline's launches on a GPU or on the simulator, and checks their results.
//!
//! [`bind`] matches a plan's launches with built kernels and refuses whatever could not be launched.
//! [`execute`] then runs them on a [`Device`] from [`open`], and [`cross_check`] on two at once.

mod bind;
mod compare;
mod cross_check;
mod cuda;
mod device;
mod execute;
mod image;
mod session;
mod sim;
mod timing;

pub use bind::{BoundPlan, Built, Call, bind};
pub use compare::{Differences, compare_contents};
pub use cross_check::cross_check;
pub use cuda::{Gpu, NoGpu, probe_gpu};
pub use device::{Device, Fault, Form, Geometry, ModuleId, Outcome, Site};
pub use execute::{Execution, Observer, execute};
use kpipe_formats::diagnostic::{Diagnostic, Failure};
pub use sim::{Watcher, watched_simulator};
pub use timing::time_launches;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum DeviceChoice {
    /// The GPU if there is one, else the simulator.
    #[default]
    Auto,
    Cuda,
    Sim,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct SimOptions {
    /// When a kernel counts as endless. `None` keeps the simulator's own limit.
    pub step_limit: Option<u64>,
    pub check_races: bool,
}

pub fn open(choice: DeviceChoice, options: SimOptions) -> Result<Box<dyn Device>, Failure> {
    let gpu = match choice {
        DeviceChoice::Sim => None,
        DeviceChoice::Auto if options.check_races => None,
        DeviceChoice::Cuda if options.check_races => {
            let error = Diagnostic::error(
                "usage",
                "`--check races` can't be used with `--device cuda`",
            );
            return Err(Failure::usage(
                error.help("only the simulator finds races: use `--device sim`"),
            ));
        }
        DeviceChoice::Auto => probe_gpu().ok(),
        DeviceChoice::Cuda => {
            Some(probe_gpu().map_err(|why| no_device(format!("no CUDA GPU: {why}")))?)
        }
    };
    let Some(gpu) = gpu else {
        return Ok(Box::new(sim::SimDevice::new(&options)));
    };
    match cuda::CudaDevice::open(gpu) {
        Ok(device) => Ok(Box::new(device)),
        Err(error) => Err(no_device(format!("the GPU cannot be used: {error}"))),
    }
}

fn no_device(message: String) -> Failure {
    Failure::missing(
        Diagnostic::error("no-device", message).help("`--device sim` runs on the simulator"),
    )
}
