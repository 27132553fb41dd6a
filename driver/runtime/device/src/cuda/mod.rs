//! A GPU as a [`Device`], through the CUDA driver API.

mod driver;
mod probe;

use driver::{CUfunction_attribute, CUlimit, CUresult, Context, Function, Module, Timer};
use kpipe_formats::arch::Arch;
use kpipe_formats::report::DeviceKind;
use kpipe_formats::unit::Unit;
pub use probe::{Gpu, NoGpu, probe_gpu};

use crate::device::{Device, Fault, Form, Geometry, ModuleId, Outcome};

/// The driver's own `printf` buffer is small, and overwrites its oldest text in silence.
const PRINTF_BYTES: usize = 64 << 20;
/// The driver's stack for each thread. It grows for frames that ptxas can count, but not for recursion.
const DEFAULT_STACK_BYTES: usize = 1 << 10;
const RECURSION_STACK_BYTES: usize = 32 << 10;

pub(crate) struct CudaDevice {
    gpu: Gpu,
    context: Context,
    modules: Vec<Module>,
    stack_is_raised: bool,
    timer: Option<Timer>,
}

impl CudaDevice {
    pub fn open(gpu: Gpu) -> Result<Self, driver::Error> {
        let context = gpu.card.enter()?;
        context.set_limit(CUlimit::CU_LIMIT_PRINTF_FIFO_SIZE, PRINTF_BYTES)?;
        Ok(Self {
            gpu,
            context,
            modules: Vec::new(),
            stack_is_raised: false,
            timer: None,
        })
    }

    /// The driver sets a stack aside for every thread that the GPU can hold, so take what memory allows.
    fn raise_stack(&mut self) -> Result<(), driver::Error> {
        let mut bytes = RECURSION_STACK_BYTES;
        while !self.stack_is_raised && bytes > DEFAULT_STACK_BYTES {
            match self.context.set_limit(CUlimit::CU_LIMIT_STACK_SIZE, bytes) {
                Ok(()) => break,
                Err(error) if error.status == CUresult::CUDA_ERROR_OUT_OF_MEMORY => bytes /= 2,
                Err(error) => return Err(error),
            }
        }
        self.stack_is_raised = true;
        Ok(())
    }

    /// Tries the cubin if it is this GPU's, then the PTX, which a driver older than ptxas may still take.
    fn load_module(&self, unit: &Unit) -> Result<(Module, Form), Fault> {
        let own = unit.arch.capability() == self.gpu.capability;
        let cubin = unit
            .code
            .cubin
            .as_deref()
            .filter(|cubin| own && is_whole_elf(cubin));
        let ptx = unit.code.ptx.as_deref().map(str::as_bytes);
        let mut fault = Fault::not_built(unit);
        for (form, image) in [(Form::Cubin, cubin), (Form::Ptx, ptx)] {
            let Some(image) = image else { continue };
            let (error, log) = match self.context.load(image) {
                Ok(module) => return Ok((module, form)),
                Err(refusal) => refusal,
            };
            let message = format!(
                "the driver refused its {} {}: {error}",
                unit.arch,
                form.name()
            );
            let notes = fault.notes;
            fault = Fault {
                notes,
                help: remedy(error.status),
                ..Fault::new("load-failed", message)
            };
            fault.notes.extend(
                log.lines()
                    .filter(|line| !line.is_empty())
                    .map(|line| format!("driver log: {line}")),
            );
        }
        Err(fault)
    }

    fn prepare(
        &self,
        module: Module,
        entry: &str,
        geometry: &Geometry,
        params: &[Vec<u8>],
    ) -> Result<Function, Fault> {
        let function = self.context.function(module, entry)?;
        let given: Vec<_> = params.iter().map(Vec::len).collect();
        if let Some(sizes) = self
            .context
            .param_sizes(function)?
            .filter(|sizes| *sizes != given)
        {
            let message = format!(
                "its code takes parameters of {sizes:?} bytes, but its signature says {given:?}"
            );
            return Err(Fault::new("parameter-size", message).help("build it again"));
        }
        // Without asking, a block gets 48 KiB less its static shared memory.
        let allowance = CUfunction_attribute::CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES;
        if geometry.dynamic_shared > self.context.function_attribute(function, allowance)? {
            self.context
                .set_function_attribute(function, allowance, geometry.dynamic_shared)
                .map_err(|error| {
                    let bytes = geometry.dynamic_shared;
                    Fault::new(
                        "shared-limit",
                        format!(
                            "{} can't give a block {bytes} bytes of shared memory: {error}",
                            self.gpu
                        ),
                    )
                })?;
        }
        Ok(function)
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

    fn load(&mut self, unit: &Unit) -> Result<(ModuleId, Form), Fault> {
        let (module, form) = self.load_module(unit)?;
        if unit.code.ptx.as_deref().is_none_or(may_outgrow_its_stack) {
            self.raise_stack()?;
        }
        self.modules.push(module);
        Ok((ModuleId(self.modules.len() - 1), form))
    }

    fn allocate(&mut self, label: &str, bytes: usize) -> Result<u64, Fault> {
        self.context.alloc(bytes).map_err(|error| {
            Fault::new(
                "out-of-memory",
                format!("the GPU can't spare {bytes} bytes for {label}: {error}"),
            )
        })
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        Ok(self.context.write(address, bytes)?)
    }

    fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), Fault> {
        Ok(self.context.read(address, into)?)
    }

    fn variable(&mut self, module: ModuleId, symbol: &str) -> Result<(u64, u64), Fault> {
        self.context
            .global(self.modules[module.0], symbol)
            .map_err(|error| {
                Fault::new(
                    "unknown-variable",
                    format!("the variable `{symbol}` is not in its module: {error}"),
                )
            })
    }

    fn time_kernels(&mut self) -> Result<(), Fault> {
        self.timer = Some(self.context.timer()?);
        Ok(())
    }

    fn launch(
        &mut self,
        module: ModuleId,
        entry: &str,
        geometry: &Geometry,
        params: &[Vec<u8>],
    ) -> Outcome {
        let captured = self
            .prepare(self.modules[module.0], entry, geometry, params)
            .and_then(|function| {
                driver::capture_stdout(|| {
                    self.context.launch(function, geometry, params, self.timer)
                })
                .map_err(|error| {
                    Fault::new(
                        "gpu-error",
                        format!("what it prints cannot be captured: {error}"),
                    )
                })
            });
        match captured {
            Ok((Ok(elapsed), stdout)) => Outcome {
                stdout,
                faults: Vec::new(),
                elapsed,
            },
            Ok((Err(error), stdout)) => Outcome {
                stdout,
                faults: vec![error.into()],
                elapsed: None,
            },
            Err(fault) => Outcome {
                faults: vec![fault],
                ..Outcome::default()
            },
        }
    }
}

impl From<driver::Error> for Fault {
    fn from(error: driver::Error) -> Self {
        Self {
            help: remedy(error.status),
            ..Self::new("gpu-error", error.to_string())
        }
    }
}

fn remedy(status: CUresult) -> Option<String> {
    let help = match status {
        CUresult::CUDA_ERROR_ILLEGAL_ADDRESS
        | CUresult::CUDA_ERROR_MISALIGNED_ADDRESS
        | CUresult::CUDA_ERROR_INVALID_ADDRESS_SPACE
        | CUresult::CUDA_ERROR_ILLEGAL_INSTRUCTION
        | CUresult::CUDA_ERROR_LAUNCH_FAILED
        | CUresult::CUDA_ERROR_ASSERT => {
            "run it with `--device sim`, which names the thread and the source line"
        }
        CUresult::CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES => {
            "use a smaller block, or declare its size with `__launch_bounds__` or `reqd_work_group_size`"
        }
        CUresult::CUDA_ERROR_UNSUPPORTED_PTX_VERSION => {
            "the driver is older than this PTX: update it"
        }
        _ => return None,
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

/// The driver is told no length and trusts a cubin's header, so a file cut short must not reach it.
/// ptxas puts the two header tables last.
fn is_whole_elf(cubin: &[u8]) -> bool {
    let Some(header) = cubin
        .get(..64)
        .filter(|header| header.starts_with(b"\x7fELF"))
    else {
        return false;
    };
    let field = |at: usize, size: usize| {
        header[at..at + size]
            .iter()
            .rev()
            .fold(0, |n, &byte| n << 8 | u128::from(byte))
    };
    let table_end =
        |offset_at, sizes_at| field(offset_at, 8) + field(sizes_at, 2) * field(sizes_at + 2, 2);
    table_end(0x20, 0x36).max(table_end(0x28, 0x3a)) <= cubin.len() as u128
}
