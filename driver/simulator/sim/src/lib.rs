//! Runs PTX on the CPU.
//!
//! `decode` turns each function, once, into operations that act on the 32 lanes of a warp. `run`
//! schedules those over lanes, warps and blocks. `memory` lays out the address spaces and checks every
//! access against the one buffer or variable that it falls in. `check` looks for races.

#![expect(
    clippy::result_large_err,
    reason = "a fault ends a load or a launch, so it is moved once"
)]

mod check;
mod decode;
mod fault;
mod float;
mod load;
mod memory;
pub mod observe;
mod program;
mod registers;
mod run;

use kpipe_ptx::Space;

pub use fault::{Fault, Site, code};
use memory::{Globals, View, address};
use observe::Observer;
use program::Program;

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
pub struct ModuleId(usize);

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
    programs: Vec<Program>,
}

impl Simulator {
    pub fn new(options: Options) -> Self {
        Self {
            options,
            globals: Globals::default(),
            programs: Vec::new(),
        }
    }

    /// Loads a module for good. What it has that can't be simulated is refused only by the launches
    /// that could reach it.
    pub fn load(&mut self, ptx: &str) -> Result<ModuleId, Fault> {
        let id = self.programs.len();
        self.programs.push(load::load(ptx, id, &mut self.globals)?);
        Ok(ModuleId(id))
    }

    /// Makes a buffer in global memory that holds `bytes`, and gives its address. Messages use `name`.
    pub fn alloc(&mut self, name: &str, bytes: &[u8]) -> Result<u64, Fault> {
        let address = self.alloc_zeroed(format!("buffer `{name}`"), bytes.len())?;
        self.write(address, bytes)?;
        Ok(address)
    }

    /// `label` is the whole phrase that messages use.
    pub fn alloc_zeroed(&mut self, label: String, bytes: usize) -> Result<u64, Fault> {
        self.globals.allocate(label, bytes as u64)
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault> {
        let view = self.host_view(address, bytes.len())?;
        view.write_bytes(address - view.start, 0, bytes);
        Ok(())
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Fault> {
        let view = self.host_view(address, into.len())?;
        view.read_bytes(address - view.start, 0, into);
        Ok(())
    }

    /// The address and size of a `.global` or `.const` variable, for [`Self::read`] and [`Self::write`].
    pub fn variable(&self, module: ModuleId, symbol: &str) -> Option<(u64, u64)> {
        let placed = self.programs.get(module.0)?.variables.get(symbol)?;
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
        let program = self.programs.get(module.0);
        let launch = program
            .ok_or_else(|| {
                Fault::new(
                    code::INVALID_LAUNCH,
                    "this module was loaded by another simulator",
                )
            })
            .and_then(|program| run::Launch::new(program, &self.globals, entry, *shape, params));
        match launch {
            Ok(launch) if self.options.check_races && observer.is_none() => {
                let checker = check::Checker::new(&launch);
                let mut outcome = run::run_grid(&launch, self.options.step_limit, Some(&checker));
                outcome.faults.splice(..0, checker.into_faults());
                outcome
            }
            Ok(launch) => run::run_grid(&launch, self.options.step_limit, observer),
            Err(fault) => Outcome {
                stdout: String::new(),
                faults: vec![fault],
            },
        }
    }

    fn host_view(&self, address: u64, length: usize) -> Result<View<'_>, Fault> {
        let view = match address::const_module(address).and_then(|module| self.programs.get(module))
        {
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
                Err(Fault::new(
                    code::OUT_OF_BOUNDS,
                    format!("out-of-bounds copy of {length} bytes at {place}"),
                ))
            }
        }
    }
}
