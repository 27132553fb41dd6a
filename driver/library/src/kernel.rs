//! A kernel: what was built of it, and its launches.

use std::fmt;
use std::sync::{Arc, OnceLock};

use kpipe_device::{Callee, CheckedCall, Completion, Controls, Wording};
use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Location;
use kpipe_formats::report::DeviceKind;
use kpipe_formats::signature::Signature;
use kpipe_formats::source::Language;
use kpipe_formats::unit::{Resources, Unit, WORK_DIM_VARIABLE};

use crate::error::typed;
use crate::program::Part;
use crate::staging::Staging;
use crate::{Arg, Check, Device, Error, Launch, LaunchError, LaunchResult};

#[derive(Clone)]
pub struct Kernel {
    pub(crate) part: Arc<Part>,
    index: usize,
    /// The same, built to add a global offset to its ids.
    with_offset: Arc<OnceLock<Kernel>>,
}

impl Kernel {
    pub(crate) fn among(parts: &[Arc<Part>], entry: &str) -> Result<Self, Error> {
        let found = parts.iter().find_map(|part| {
            Some(Self {
                index: part.index_of(entry)?,
                part: part.clone(),
                with_offset: Arc::default(),
            })
        });
        found.ok_or_else(|| {
            Error::refusal(Code::NotBuilt, format!("kernel `{entry}` was not built"))
        })
    }

    /// As the source spells it.
    pub fn name(&self) -> &str {
        &self.signature().name
    }

    pub fn signature(&self) -> &Signature {
        &self.part.unit.kernels[self.index].signature
    }

    pub fn arch(&self) -> Arch {
        self.part.unit.arch
    }

    /// A whole PTX module, with any kernels that share variables with this one.
    pub fn ptx(&self) -> &str {
        self.part.unit.code.ptx.as_deref().unwrap_or_default()
    }

    /// This, [`Self::resources`] and a launch run ptxas, if it has not run yet.
    pub fn cubin(&self) -> Result<&[u8], Error> {
        Ok(self
            .part
            .assembled(None)?
            .code
            .cubin
            .as_deref()
            .unwrap_or_default())
    }

    pub fn resources(&self) -> Result<Resources, Error> {
        let kernel = &self.part.assembled(None)?.kernels[self.index];
        Ok(kernel.resources.unwrap_or_default())
    }

    pub fn registers(&self) -> Result<u32, Error> {
        Ok(self.resources()?.registers)
    }

    /// Runs it to its end. A `&mut` slice then holds its writes, unless the launch failed.
    pub fn launch<'a>(
        &self,
        args: impl IntoIterator<Item = Arg<'a>>,
        launch: &Launch,
    ) -> Result<LaunchResult, Error> {
        let kernel = if launch.has_offset() {
            self.for_offsets(launch)?
        } else if launch.is_uneven() {
            // A kernel that can't run in parts is refused for the launch's shape.
            self.for_offsets(launch).unwrap_or(self)
        } else {
            self
        };
        kernel.run(args.into_iter().collect(), launch)
    }

    fn for_offsets(&self, launch: &Launch) -> Result<&Self, Error> {
        if let Some(kernel) = self.with_offset.get() {
            return Ok(kernel);
        }
        let Part { unit, recipe, .. } = &*self.part;
        let has_state = unit
            .variables
            .iter()
            .any(|variable| variable.symbol != WORK_DIM_VARIABLE);
        if has_state || matches!(recipe.language(), Language::Cuda | Language::Ptx) {
            let message = format!(
                "kernel `{}` can't take a global offset, which is for OpenCL kernels with no program-scope variables",
                self.name()
            );
            return Err(Error::refusal(Code::Unsupported, message));
        }
        let entry = &self.signature().entry;
        let (parts, _) =
            Arc::new(recipe.also_launching(entry, true)).build(launch.cancel.as_ref())?;
        let kernel = Self::among(&parts, entry)?;
        Ok(self.with_offset.get_or_init(|| kernel))
    }

    fn run(&self, args: Vec<Arg>, launch: &Launch) -> Result<LaunchResult, Error> {
        let unit = self.part.assembled(launch.cancel.as_ref())?;
        let facts = &self.part.facts[self.index];
        let device = self.choose_device(&args, launch)?;
        let mut staging = Staging::new(&device, self.signature(), facts.params.as_deref());
        let planned = launch.planned(self.name(), staging.stage(args)?)?;
        let callee = Callee::new(unit, &unit.kernels[self.index], facts.declared);
        let checked = callee.check(&planned, launch.options, &staging.slots, Wording::Library);
        let call = checked.map_err(Error::launch)?;

        let mut controls = Controls::default();
        controls.check = Some(launch.check);
        controls.step_limit = launch.step_limit;
        controls.cancel = launch.cancel.as_ref().map(|cancel| cancel.flag());
        controls.capture_output = launch.capture_output && facts.declared.may_print;
        let mut stdout = String::new();
        let completion = device.with(|state| {
            self.check_arch(unit, &*state.raw)?;
            staging.check_alive()?;
            let module = self
                .part
                .load(unit, &device, &mut *state.raw, controls, &mut stdout)?;
            let is_parallel = call.geometry().grid != [1; 3];
            state.run(is_parallel, |raw| {
                call.run(raw, module, &staging.slots, &staging.passed, controls)
            })
        })?;
        stdout += &completion.stdout;
        if !completion.faults.is_empty() {
            return Err(self.explain(unit, &call, completion, stdout));
        }
        staging.copy_back()?;
        let warning = call.warning().filter(|_| device.kind() == DeviceKind::Sim);
        Ok(LaunchResult {
            device: device.kind(),
            stdout,
            warnings: typed(warning.cloned()),
        })
    }

    fn choose_device(&self, args: &[Arg], launch: &Launch) -> Result<Device, Error> {
        let checks = launch.check != Check::Off;
        let device = match launch
            .device
            .as_ref()
            .or_else(|| args.iter().find_map(Arg::device))
        {
            Some(device) => device.clone(),
            None if checks => Device::sim(),
            None => Device::auto()?,
        };
        if checks && device.kind() != DeviceKind::Sim {
            let message = "`check` needs the simulator, but the launch is on a GPU";
            return Err(Error::refusal(Code::Usage, message));
        }
        Ok(device)
    }

    fn check_arch(&self, unit: &Unit, device: &dyn kpipe_device::Device) -> Result<(), Error> {
        if device.choose(&[unit.arch]).is_some() {
            return Ok(());
        }
        let (name, arch, gpu) = (self.name(), unit.arch, device.description());
        let mut error = Code::WrongArchitecture.error(format!(
            "kernel `{name}` was built for {arch}, which {gpu} cannot run"
        ));
        error.help = device
            .arch()
            .map(|arch| format!("compile it for {arch}, or launch it on the simulator"));
        Err(Error::launch([error]))
    }

    fn explain(
        &self,
        unit: &Unit,
        call: &CheckedCall,
        completion: Completion,
        stdout: String,
    ) -> Error {
        let title = format!("kernel `{}`", self.name());
        let findings = completion.faults.into_iter().map(|fault| {
            // Finding a line takes a build, which one who cancels doesn't want to wait for.
            let is_cancelled = fault.fault.code == Code::Cancelled.name();
            let mut source_line = |function: &str, instruction| -> Option<Location> {
                (!is_cancelled).then(|| self.part.source_line(unit, function, instruction))?
            };
            call.explain(fault, &title, &self.signature().location, &mut source_line)
        });
        let diagnostics = typed(findings);
        Error::Launch(LaunchError {
            diagnostics,
            stdout,
        })
    }
}

impl fmt::Debug for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Kernel").field(&self.name()).finish()
    }
}
