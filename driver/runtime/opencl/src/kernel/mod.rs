//! Kernel objects.

pub mod argument;
pub mod launch;
pub mod queries;
mod range;

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};

use kpipe_formats::arch::Limits;
use kpipe_formats::unit;
use opencl_sys::*;

use self::argument::Argument;
use crate::c::{Out, Text};
use crate::device::DEVICE;
use crate::handle::{Handle, Raw, hand_out, object};
use crate::program::{Entry, Executable, Program};
use crate::{Result, lock, require};

pub struct Kernel {
    handle: Handle,
    program: Arc<Program>,
    executable: Arc<Executable>,
    entry: Arc<Entry>,
    arguments: Mutex<Vec<Option<Argument>>>,
}

object!(Kernel, CL_INVALID_KERNEL);

impl Kernel {
    fn new(program: &Arc<Program>, executable: &Arc<Executable>, entry: &Arc<Entry>) -> Self {
        program.kernels.fetch_add(1, Ordering::AcqRel);
        Self {
            handle: Handle::new(),
            program: program.clone(),
            executable: executable.clone(),
            entry: entry.clone(),
            arguments: Mutex::new(vec![None; entry.signature.params.len()]),
        }
    }

    /// Builds it, if that has not been done.
    fn built(&self) -> Result<&unit::Kernel> {
        let built = self.executable.built(&self.entry).map_err(|errors| {
            self.program
                .add_to_log(&self.executable.recipe.log(&errors));
            self.program.context.fail(errors);
            CL_INVALID_PROGRAM_EXECUTABLE
        });
        built.map(|(_, kernel)| kernel)
    }

    /// In one work-group.
    fn most_items(&self) -> Result<usize> {
        let signature = &self.entry.signature;
        let required = signature
            .required_block
            .map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul));
        let mut most = required.or(signature.max_threads).unwrap_or(u32::MAX);
        // The simulator has registers for any number.
        if DEVICE.is_gpu {
            most = most.min(kpipe_device::threads_that_registers_allow(self.built()?));
        }
        Ok(most.min(Limits::BLOCK_THREADS) as usize)
    }

    /// Of its variables and of the arguments that have been set.
    fn local_bytes(&self) -> u64 {
        let arguments = lock(&self.arguments);
        let sizes = arguments.iter().map(|argument| match argument {
            Some(Argument::Local(bytes)) => *bytes as u64,
            _ => 0,
        });
        sizes.fold(self.entry.facts.local_bytes, u64::saturating_add)
    }
}

impl Drop for Kernel {
    fn drop(&mut self) {
        self.program.kernels.fetch_sub(1, Ordering::AcqRel);
    }
}

pub fn create(program: Raw, name: Text) -> Result<Raw> {
    let program = program.get::<Program>()?;
    let (name, executable) = (
        name.string().ok_or(CL_INVALID_VALUE)?,
        program.executable()?,
    );
    let mut entries = executable.entries.iter();
    let entry = entries.find(|entry| entry.signature.name == name);
    let entry = entry.ok_or(CL_INVALID_KERNEL_NAME)?;
    Ok(hand_out(Kernel::new(&program, &executable, entry)))
}

pub fn create_all(program: Raw, room: u32, list: Out<Raw>, count: Out<u32>) -> Result<()> {
    let program = program.get::<Program>()?;
    let executable = program.executable()?;
    let entries = &executable.entries;
    if !list.is_null() {
        require(room as usize >= entries.len(), CL_INVALID_VALUE)?;
        let create = |entry| hand_out(Kernel::new(&program, &executable, entry));
        list.fill(&entries.iter().map(create).collect::<Vec<_>>());
    }
    count.set(entries.len() as u32);
    Ok(())
}

pub fn clone(kernel: Raw) -> Result<Raw> {
    let kernel = kernel.get::<Kernel>()?;
    let copy = Kernel::new(&kernel.program, &kernel.executable, &kernel.entry);
    lock(&copy.arguments).clone_from(&lock(&kernel.arguments));
    Ok(hand_out(copy))
}
