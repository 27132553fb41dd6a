//! Runs a pipeline's launches on a GPU or on the simulator, and checks their results.
//!
//! [`bind`] matches a plan's launches with built kernels and refuses whatever could not be launched.
//! [`execute`] then runs them on a [`Device`] from [`open`], and [`cross_check`] on two at once.
//! One launch with no plan goes through [`find_kernel`] and a [`Callee`].

mod bind;
mod call;
mod compare;
mod cross_check;
mod cuda;
mod device;
mod dispatch;
mod execute;
mod image;
mod modules;
mod session;
mod sim;
mod timing;

pub use bind::shape::threads_that_registers_allow;
pub use bind::{BoundPlan, Built, Call, bind, bind_extended, find_kernel};
pub use call::{Callee, CheckedCall, Declared, Role, Slot, Wording, initialize, view_noun};
pub use compare::{Differences, compare_contents};
pub use cross_check::cross_check;
pub use cuda::{Capacity, Gpu, NoGpu, probe_gpu};
pub use device::{Device, Fault, Form, Geometry, ModuleId, Outcome, Site};
pub use dispatch::{Check, Completion, Controls, DEFAULT_STACK_BYTES, Dispatch, ThreadFault};
pub use execute::{Execution, Observer, execute};
pub use image::descriptor as image_descriptor;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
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

/// Start from [`Default`], and set fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct DeviceSettings {
    pub choice: DeviceChoice,
    /// Only the simulator checks, so any check makes it the automatic choice.
    pub check: Check,
    /// When a kernel counts as endless. `None` keeps the simulator's own limit.
    pub step_limit: Option<u64>,
}

impl From<&SimOptions> for DeviceSettings {
    fn from(options: &SimOptions) -> Self {
        Self {
            choice: DeviceChoice::Auto,
            check: if options.check_races {
                Check::Races
            } else {
                Check::Off
            },
            step_limit: options.step_limit,
        }
    }
}

pub fn open(choice: DeviceChoice, options: SimOptions) -> Result<Box<dyn Device>, Failure> {
    let settings = DeviceSettings {
        choice,
        ..(&options).into()
    };
    Ok(open_with(&settings)?)
}

/// A simulator with the default settings.
pub fn simulator() -> Box<dyn Device + Send> {
    Box::new(sim::SimDevice::new(&DeviceSettings::default()))
}

pub fn open_with(settings: &DeviceSettings) -> Result<Box<dyn Device + Send>, Failure> {
    let checks = settings.check != Check::Off;
    let gpu = match settings.choice {
        DeviceChoice::Sim => None,
        DeviceChoice::Auto if checks => None,
        DeviceChoice::Cuda if checks => {
            let error = Code::Usage.error("`--check races` can't be used with `--device cuda`");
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
        return Ok(Box::new(sim::SimDevice::new(settings)));
    };
    match cuda::CudaDevice::open(gpu) {
        Ok(device) => Ok(Box::new(device)),
        Err(error) => Err(no_device(format!("the GPU cannot be used: {error}"))),
    }
}

fn no_device(message: String) -> Failure {
    Failure::missing(
        Code::NoDevice
            .error(message)
            .help("`--device sim` runs on the simulator"),
    )
}
