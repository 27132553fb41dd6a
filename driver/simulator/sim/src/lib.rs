//! Runs PTX on the CPU.
//!
//! `load` places a module's variables, and `decode` turns each function, once, into operations that act on
//! the 32 lanes of a warp. `run` schedules those over lanes, warps, blocks and clusters. `memory` checks every
//! access against the one buffer or variable that it falls in. `check` looks for races.

#![expect(
    clippy::result_large_err,
    reason = "a fault ends a load or a launch, so it is moved once"
)]

mod check;
mod decode;
mod fault;
mod float;
mod hosted;
mod load;
mod matrix;
mod memory;
mod minifloat;
mod modules;
pub mod observe;
mod program;
mod registers;
mod request;
mod run;
mod tensor_map;
mod texture;

use kpipe_core::arch::Arch;
use kpipe_core::view::View as BufferView;
use kpipe_ptx::Space;

pub use fault::{Code, Failure, Fault, Site, code};
pub use hosted::KernelInfo;
use memory::{Globals, View};
use modules::Modules;
use observe::Observer;
pub use request::{Check, Finished, Launch};
pub use tensor_map::TensorMapBytes;

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Options {
    /// How many steps one block may take. A step is about one instruction of one warp.
    pub step_limit: u64,
    /// Whether [`Simulator::launch`] looks for races, uninitialized shared memory and divergent barriers.
    pub check_races: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            step_limit: 100_000_000,
            check_races: false,
        }
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq, Hash)]
pub struct ModuleId {
    slot: usize,
    serial: u64,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct LaunchShape {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    /// In bytes.
    pub dynamic_shared: u32,
}

#[derive(Debug, Clone, Default, PartialEq, Eq)]
pub struct Outcome {
    /// What the kernel printed, block by block.
    pub stdout: String,
    /// What the race checker found, then what stopped the kernel.
    pub faults: Vec<Fault>,
}

/// A simulated device: its memory, and the modules loaded on it.
pub struct Simulator {
    options: Options,
    globals: Globals,
    modules: Modules,
}

impl Simulator {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            globals: Globals::default(),
            modules: Modules::default(),
        }
    }

    /// Loads a module. What it has that can't be simulated is refused only by the launches that could
    /// reach it.
    pub fn load(&mut self, ptx: &str) -> Result<ModuleId, Fault> {
        Ok(self.modules.load(&[ptx], None, &mut self.globals)?)
    }

    /// [`Self::load`] for PTX that is built for `arch`, which may be later than its `.target`. The GPU that
    /// runs it decides where variables lie and how tensor cores add.
    pub fn load_for(&mut self, ptx: &str, arch: Arch) -> Result<ModuleId, Failure> {
        self.load_linked(&[ptx], arch)
    }

    /// Frees a module's code and variables.
    pub fn unload(&mut self, module: ModuleId) -> Result<(), Failure> {
        self.modules.unload(module, &mut self.globals)
    }

    /// Makes a buffer in global memory that holds `bytes`, and gives its address. Messages use `name`.
    pub fn alloc(&mut self, name: &str, bytes: &[u8]) -> Result<u64, Fault> {
        let address = self.alloc_zeroed(format!("buffer `{name}`"), bytes.len())?;
        self.write(address, bytes)?;
        Ok(address)
    }

    /// `label` is the whole phrase that messages use.
    pub fn alloc_zeroed(&mut self, label: String, bytes: usize) -> Result<u64, Fault> {
        Ok(self.globals.allocate_buffer(label, bytes as u64)?)
    }

    /// Frees the buffer that starts at `address`. A later access to it is a fault.
    pub fn free(&mut self, address: u64) -> Result<(), Failure> {
        self.globals.free_buffer(address)
    }

    /// Gives the bytes of a parameter that passes the buffer at `address` as a tensor map, a texture or a
    /// surface. These work on the buffer itself.
    pub fn create_view(&mut self, address: u64, view: &BufferView) -> Result<Vec<u8>, Failure> {
        let buffer = self.host_view(address, 0)?;
        let invalid = |problem: String| {
            Failure::new(Code::InvalidLaunch, format!("{}: {problem}", buffer.name))
        };
        view.check(buffer.start + buffer.size - address)
            .map_err(invalid)?;
        if !address.is_multiple_of(16) {
            return Err(invalid(
                "a view must start at a multiple of 16 bytes".to_owned(),
            ));
        }
        let (texture, sampling) = match view {
            BufferView::TensorMap(map) => return Ok(tensor_map::encode(map, address)),
            BufferView::Texture(texture, sampling) => (texture, *sampling),
            BufferView::Surface(texture) => (texture, Default::default()),
            _ => return Err(invalid("the simulator has no such view".to_owned())),
        };
        let object = texture::Object {
            address,
            pitch: u64::from(texture.size[0]) * u64::from(texture.texel_bytes()),
            texture: texture.clone(),
            sampling,
        };
        Ok(self.globals.textures.insert(object).to_le_bytes().into())
    }

    /// Frees what [`Self::create_view`] gave `parameter` for.
    pub fn destroy_view(&mut self, parameter: &[u8]) {
        if let Ok(handle) = parameter.try_into() {
            self.globals.textures.remove(u64::from_le_bytes(handle));
        }
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        let view = self.host_view(address, bytes.len())?;
        view.write_bytes(view.offset(address), 0, bytes);
        Ok(())
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Fault> {
        let view = self.host_view(address, into.len())?;
        view.read_bytes(view.offset(address), 0, into);
        Ok(())
    }

    /// The address and size of a `.global` or `.const` variable, for [`Self::read`] and [`Self::write`].
    pub fn variable(&self, module: ModuleId, symbol: &str) -> Option<(u64, u64)> {
        let placed = self.modules.get(module).ok()?.variables.get(symbol)?;
        matches!(placed.space, Space::Global | Space::Const)
            .then_some((placed.generic, placed.size))
    }

    /// Runs the kernel `entry`, with its blocks spread over the current rayon pool. `params` holds the
    /// bytes of each of its parameters.
    pub fn launch(
        &mut self,
        module: ModuleId,
        entry: &str,
        shape: &LaunchShape,
        params: &[Vec<u8>],
    ) -> Outcome {
        self.launch_observed(module, entry, shape, params, None)
    }

    /// [`Self::launch`], telling `observer`, in the race checker's place, what each block does.
    pub fn launch_observed(
        &mut self,
        module: ModuleId,
        entry: &str,
        shape: &LaunchShape,
        params: &[Vec<u8>],
        observer: Option<&dyn Observer>,
    ) -> Outcome {
        let check = if self.options.check_races && observer.is_none() {
            Check::Races
        } else {
            Check::Off
        };
        let launch = Launch {
            step_limit: self.options.step_limit,
            check,
            observer,
            ..Launch::new(module, entry, *shape, params)
        };
        self.run(&launch).into()
    }

    /// Runs a kernel, with its blocks spread over the current rayon pool. The simulator's [`Options`]
    /// play no part.
    pub fn run(&self, launch: &Launch) -> Finished {
        let program = self.modules.get(launch.module);
        match program.and_then(|program| run::Prepared::new(program, &self.globals, launch)) {
            Ok(prepared) if launch.check == Check::Off => run::run_grid(&prepared),
            Ok(prepared) => run::run_checked(&prepared),
            Err(failure) => failure.into(),
        }
    }

    /// Why no launch of this kernel can run here, whatever its shape and arguments.
    pub fn refusal(&self, module: ModuleId, entry: &str) -> Option<Failure> {
        let program = self.modules.get(module);
        program.and_then(|program| program.kernel(entry)).err()
    }

    fn host_view(&self, address: u64, length: usize) -> Result<View<'_>, Failure> {
        let view = match self.modules.holding(address) {
            Some(program) => program.constants.nearest(address, &program.constant_words),
            None => self.globals.nearest(address),
        };
        match view {
            Some(view) if view.holds(address, length as u64) => Ok(view),
            _ => {
                let place = view.map_or_else(
                    || format!("address {address:#x}"),
                    |view| view.describe(address),
                );
                Err(Failure::new(
                    Code::OutOfBounds,
                    format!("out-of-bounds copy of {length} bytes at {place}"),
                ))
            }
        }
    }
}
