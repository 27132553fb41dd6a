//! A GPU as a [`Device`], through the CUDA driver API. All of this crate's `unsafe` is below here.

mod calls;
mod driver;
mod load;
mod output;
mod probe;
mod views;

use driver::{CUfunction_attribute, CUlimit, CUresult, Context, Function, Module, Timer, Waited};
use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::report::DeviceKind;
use kpipe_formats::unit::Unit;
use kpipe_formats::view::View;
pub use probe::{Capacity, Gpu, NoGpu, probe_gpu};

use crate::device::{Device, Fault, Form, Geometry, ModuleId, Outcome};
use crate::dispatch::{Completion, DEFAULT_STACK_BYTES, Dispatch};
use crate::modules::Modules;

/// The driver's own `printf` buffer is small, and overwrites its oldest text in silence.
const PRINTF_BYTES: usize = 64 << 20;
/// The driver's stack for each thread. It grows for frames that ptxas can count, but not for recursion.
const DRIVERS_STACK_BYTES: u32 = 1 << 10;

pub(crate) struct CudaDevice {
    gpu: Gpu,
    context: Context,
    modules: Modules<Module>,
    views: Vec<views::Held>,
    /// It is never lowered.
    stack_bytes: u32,
    has_default_stack: bool,
    timer: Option<Timer>,
}

impl CudaDevice {
    pub fn open(gpu: Gpu) -> Result<Self, driver::Error> {
        let context = gpu.card.enter()?;
        match context.set_limit(CUlimit::CU_LIMIT_PRINTF_FIFO_SIZE, PRINTF_BYTES) {
            // Another user of the context has launched a kernel, which fixes the size.
            Err(error) if error.is(CUresult::CUDA_ERROR_INVALID_VALUE) => {}
            other => other?,
        }
        Ok(Self {
            gpu,
            context,
            modules: Modules::new(),
            views: Vec::new(),
            stack_bytes: DRIVERS_STACK_BYTES,
            has_default_stack: false,
            timer: None,
        })
    }

    fn context(&self) -> Result<&Context, Fault> {
        if self.context.is_abandoned {
            let fault = Fault::of(
                Code::GpuError,
                "the GPU still runs a kernel that was cancelled",
            );
            return Err(fault.help("only the end of the process stops it"));
        }
        Ok(&self.context)
    }

    fn raise_stack(&mut self, bytes: u32) -> Result<(), driver::Error> {
        if bytes > self.stack_bytes {
            let limit = CUlimit::CU_LIMIT_STACK_SIZE;
            self.context.set_limit(limit, bytes as usize)?;
            self.stack_bytes = bytes;
        }
        Ok(())
    }

    /// The driver sets a stack aside for every thread that the GPU can hold, so take what memory allows.
    fn give_default_stack(&mut self) -> Result<(), driver::Error> {
        let mut bytes = DEFAULT_STACK_BYTES;
        while !self.has_default_stack {
            match self.raise_stack(bytes) {
                Ok(()) => self.has_default_stack = true,
                Err(error) if error.is(CUresult::CUDA_ERROR_OUT_OF_MEMORY) => bytes /= 2,
                Err(error) => return Err(error),
            }
        }
        Ok(())
    }

    fn prepare(&self, dispatch: &Dispatch) -> Result<Function<'_>, Fault> {
        let context = &self.context;
        let function = context.function(self.modules.get(dispatch.module)?, dispatch.entry)?;
        let given: Vec<_> = dispatch.params.iter().map(Vec::len).collect();
        if let Some(sizes) = context.param_sizes(function)?
            && sizes != given
        {
            let message = format!(
                "its code takes parameters of {sizes:?} bytes, but its signature says {given:?}"
            );
            return Err(Fault::of(Code::ParameterSize, message).help("build it again"));
        }
        // Without asking, a block gets 48 KiB less its static shared memory.
        let allowance = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        let bytes = dispatch.geometry.dynamic_shared;
        if bytes > context.function_attribute(function, allowance)?
            && let Err(error) = context.set_function_attribute(function, allowance, bytes)
        {
            let gpu = &self.gpu;
            let message =
                format!("{gpu} can't give a block {bytes} bytes of shared memory: {error}");
            return Err(Fault::of(Code::SharedLimit, message));
        }
        Ok(function)
    }

    fn run(&mut self, dispatch: &Dispatch) -> Result<Completion, Fault> {
        self.context()?;
        if let Some(bytes) = dispatch.options.stack
            && let Err(error) = self.raise_stack(bytes)
        {
            let gpu = &self.gpu;
            let message = format!("{gpu} can't give each thread {bytes} bytes of stack: {error}");
            let help = "the driver sets that much aside for every thread that the GPU can hold: lower `stack`";
            return Err(Fault::of(Code::StackLimit, message).help(help));
        }
        let function = self.prepare(dispatch)?;
        let launch = || self.context.launch(function, dispatch, self.timer);
        let (waited, stdout) = if dispatch.controls.capture_output {
            output::capture_stdout(launch).map_err(|error| {
                let message = format!("what it prints cannot be captured: {error}");
                Fault::of(Code::GpuError, message)
            })?
        } else {
            (launch(), String::new())
        };
        let completion = match waited {
            Ok(Waited::Finished(elapsed)) => Completion {
                elapsed,
                ..Completion::default()
            },
            Ok(Waited::Cancelled) => {
                self.context.is_abandoned = true;
                let fault = Fault::of(Code::Cancelled, "the launch was cancelled");
                fault
                    .help("the GPU goes on running it until the process ends")
                    .into()
            }
            Err(error) => Fault::from(error).into(),
        };
        Ok(Completion {
            stdout,
            ..completion
        })
    }
}

impl Device for CudaDevice {
    fn kind(&self) -> DeviceKind {
        DeviceKind::Cuda
    }

    fn description(&self) -> String {
        self.gpu.to_string()
    }

    fn arch(&self) -> Option<Arch> {
        Some(self.gpu.arch)
    }

    fn choose(&self, builds: &[Arch]) -> Option<usize> {
        probe::best_build(self.gpu.capability, builds)
    }

    fn attach_thread(&mut self) -> Result<(), Fault> {
        Ok(self.context.make_current()?)
    }

    fn load(&mut self, unit: &Unit) -> Result<(ModuleId, Form), Fault> {
        let (module, form) = load::load(self.context()?, &self.gpu, unit)?;
        if unit.code.ptx.as_deref().is_none_or(may_outgrow_its_stack) {
            self.give_default_stack()?;
        }
        Ok((self.modules.add(module), form))
    }

    fn unload(&mut self, module: ModuleId) -> Result<(), Fault> {
        let module = self.modules.remove(module)?;
        Ok(self.context()?.unload(module)?)
    }

    fn allocate(&mut self, label: &str, bytes: usize) -> Result<u64, Fault> {
        self.context()?.alloc(bytes).map_err(|error| {
            let message = format!("the GPU can't spare {bytes} bytes for {label}: {error}");
            Fault::of(Code::OutOfMemory, message)
        })
    }

    fn free(&mut self, address: u64) -> Result<(), Fault> {
        Ok(self.context()?.free(address)?)
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        Ok(self.context()?.write(address, bytes)?)
    }

    fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), Fault> {
        Ok(self.context()?.read(address, into)?)
    }

    fn variable(&mut self, module: ModuleId, symbol: &str) -> Result<(u64, u64), Fault> {
        let found = self.context()?.global(self.modules.get(module)?, symbol);
        found.map_err(|error| {
            let message = format!("the variable `{symbol}` is not in its module: {error}");
            Fault::of(Code::UnknownVariable, message)
        })
    }

    fn open_view(&mut self, address: u64, view: &View) -> Result<Vec<u8>, Fault> {
        self.context()?;
        let held = views::Held::new(address, view)?;
        let parameter = held.parameter.clone();
        self.views.push(held);
        Ok(parameter)
    }

    fn close_views(&mut self) -> Result<(), Fault> {
        let views = std::mem::take(&mut self.views);
        if self.context.is_abandoned {
            // The kernel still uses them.
            std::mem::forget(views);
            return Ok(());
        }
        Ok(views.into_iter().try_for_each(views::Held::finish)?)
    }

    fn time_kernels(&mut self) -> Result<(), Fault> {
        if self.timer.is_none() {
            self.timer = Some(self.context()?.timer()?);
        }
        Ok(())
    }

    fn launch(
        &mut self,
        module: ModuleId,
        entry: &str,
        geometry: &Geometry,
        params: &[Vec<u8>],
    ) -> Outcome {
        self.dispatch(&Dispatch::new(module, entry, *geometry, params))
            .into()
    }

    fn dispatch(&mut self, dispatch: &Dispatch) -> Completion {
        self.run(dispatch).unwrap_or_else(Completion::from)
    }
}

impl From<driver::Error> for Fault {
    fn from(error: driver::Error) -> Self {
        Self {
            help: remedy(error),
            ..Self::of(Code::GpuError, error.to_string())
        }
    }
}

fn remedy(error: driver::Error) -> Option<String> {
    let kernel_faults = [
        CUresult::CUDA_ERROR_ILLEGAL_ADDRESS,
        CUresult::CUDA_ERROR_MISALIGNED_ADDRESS,
        CUresult::CUDA_ERROR_INVALID_ADDRESS_SPACE,
        CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION,
        CUresult::CUDA_ERROR_HARDWARE_STACK_ERROR,
        CUresult::CUDA_ERROR_LAUNCH_FAILED,
        CUresult::CUDA_ERROR_ASSERT,
    ];
    let help = if kernel_faults.into_iter().any(|status| error.is(status)) {
        "run it with `--device sim`, which names the thread and the source line"
    } else if error.is(CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES) {
        "use a smaller block, or declare its size with `__launch_bounds__` or `reqd_work_group_size`"
    } else if error.is(CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE) {
        "all blocks of a cooperative launch must be resident at once: use a smaller grid"
    } else if error.is(CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION) {
        "the driver is older than this PTX: update it"
    } else if error.is_missing_call() {
        "update NVIDIA's driver"
    } else {
        return None;
    };
    Some(help.to_owned())
}

/// Recursion needs a called function that itself calls, and only `alloca` sizes a frame at run time.
fn may_outgrow_its_stack(ptx: &str) -> bool {
    let Ok(module) = kpipe_ptx::parse(ptx) else {
        return true;
    };
    module.functions.iter().any(|function| {
        let mut opcodes = function
            .instructions()
            .iter()
            .map(|instruction| instruction.opcode.as_str());
        opcodes.any(|opcode| opcode == "alloca" || (opcode == "call" && !function.is_entry))
    })
}
