//! The calls that a compiler's host code makes to tell the runtime of a program's kernels and variables.
//!
//! They come before `main`, so they start nothing. A fat binary is loaded when it is first used.

use std::collections::BTreeMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::entry::{self, call};
use super::host::Bytes;
use super::module::images;
use super::prelude::*;
use crate::gpu::memory::Kind;
use crate::gpu::module::Refusal;
use crate::gpu::{Gpu, Table};

struct Binary {
    wrapper: u64,
    /// `None` until it is first used.
    module: Option<Outcome<Handle>>,
    /// The name of each managed variable, and where the host keeps its pointer to it.
    managed: Vec<(String, u64)>,
}

/// A kernel or a variable.
struct Symbol {
    binary: Handle,
    name: String,
}

struct Registry {
    binaries: Table<Binary>,
    /// By the address of what stands for each on the host.
    kernels: BTreeMap<u64, Symbol>,
    variables: BTreeMap<u64, Symbol>,
}

/// Whoever holds the device's lock too takes that first.
fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> = Mutex::new(Registry {
        binaries: Table(BTreeMap::new()),
        kernels: BTreeMap::new(),
        variables: BTreeMap::new(),
    });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Binary {
    fn module(&mut self, gpu: &mut Gpu) -> Outcome<Handle> {
        if let Some(module) = self.module {
            return module;
        }
        let images = images(In::new(self.wrapper as *const u8))?;
        let module = *self
            .module
            .insert(gpu.load(images, None).map_err(Refusal::report));
        self.point_to_managed(gpu)?;
        module
    }

    fn point_to_managed(&self, gpu: &mut Gpu) -> Outcome {
        let Some(Ok(module)) = self.module else {
            return Ok(());
        };
        for (name, pointer) in &self.managed {
            let (address, _) = gpu.variable(module, name, Kind::ManagedVariable)?;
            Bytes::of_program(*pointer, 8).write(&address.to_ne_bytes());
        }
        Ok(())
    }
}

/// A reset moves the managed variables, and host code would not ask again where they are.
pub fn after_reset(gpu: &mut Gpu) -> Outcome {
    let registry = registry();
    let mut binaries = registry.binaries.0.values();
    binaries.try_for_each(|binary| binary.point_to_managed(gpu))
}

/// The runtime names a kernel by its host function, or by a handle as the driver does.
pub fn function(gpu: &mut Gpu, api: Api, named: Handle) -> Outcome<Handle> {
    if api == Api::Driver || gpu.functions.get(named).is_ok() {
        return gpu.functions.get(named).and(Ok(named));
    }
    let stub = named.0 as u64;
    let Registry {
        binaries, kernels, ..
    } = &mut *registry();
    let symbol = kernels.get(&stub).ok_or(Status::INVALID_FUNCTION)?;
    let module = binaries.get_mut(symbol.binary)?.module(gpu)?;
    let function = gpu
        .function(module, &symbol.name)
        .or(Err(Status::INVALID_FUNCTION))?;
    gpu.functions.get_mut(function)?.stub = stub;
    Ok(function)
}

/// A variable's address and size. The host names a managed one by the variable itself.
pub fn variable(gpu: &mut Gpu, named: u64) -> Outcome<(u64, usize)> {
    let Registry {
        binaries,
        variables,
        ..
    } = &mut *registry();
    let Some(symbol) = variables.get(&named) else {
        let found = gpu
            .memory
            .holding(named)
            .filter(|it| it.kind == Kind::ManagedVariable && it.start == named);
        return found
            .map(|it| (it.start, it.size))
            .ok_or(Status::INVALID_SYMBOL);
    };
    let module = binaries.get_mut(symbol.binary)?.module(gpu)?;
    gpu.variable(module, &symbol.name, Kind::Variable)
        .or(Err(Status::INVALID_SYMBOL))
}

// SAFETY: it stands in for the function of this name.
#[unsafe(no_mangle)]
extern "C" fn __cudaRegisterFatBinary(wrapper: u64) -> Handle {
    registry().binaries.add(Binary {
        wrapper,
        module: None,
        managed: Vec::new(),
    })
}

/// Host code calls it before it first touches a managed variable.
// SAFETY: it stands in for the function of this name.
#[unsafe(no_mangle)]
extern "C" fn __cudaInitModule(binary: Handle) -> bool {
    let status = call(Api::Runtime, &mut || {
        let mut gpu = entry::before_start()?
            .lock()
            .unwrap_or_else(PoisonError::into_inner);
        registry()
            .binaries
            .get_mut(binary)?
            .module(&mut gpu)
            .map(drop)
    });
    status == Status::SUCCESS
}

exports!(
    fn __cudaRegisterFatBinaryEnd(_api: Api) {
        Ok(())
    }

    /// Each object that uses a kernel template registers the same host function. Any one's code will do.
    fn __cudaRegisterFunction(_api: Api, binary: Handle, stub: u64, _unused: usize, name: Text) {
        let name = name.get()?.into_owned();
        registry()
            .kernels
            .entry(stub)
            .or_insert(Symbol { binary, name });
        Ok(())
    }

    fn __cudaRegisterVar(_api: Api, binary: Handle, shadow: u64, _unused: usize, name: Text) {
        let name = name.get()?.into_owned();
        registry()
            .variables
            .entry(shadow)
            .or_insert(Symbol { binary, name });
        Ok(())
    }

    fn __cudaRegisterManagedVar(
        _api: Api,
        binary: Handle,
        pointer: u64,
        _unused: usize,
        name: Text,
    ) {
        let name = name.get()?.into_owned();
        registry()
            .binaries
            .get_mut(binary)?
            .managed
            .push((name, pointer));
        Ok(())
    }

    /// The module stays loaded, since a destructor that runs later may still read a managed variable.
    fn __cudaUnregisterFatBinary(_api: Api, binary: Handle) {
        // A thread that was not forked may have held the lock.
        if !entry::is_forked() {
            let mut registry = registry();
            registry.kernels.retain(|_, symbol| symbol.binary != binary);
            registry
                .variables
                .retain(|_, symbol| symbol.binary != binary);
            registry.binaries.0.remove(&binary);
        }
        Ok(())
    }

    /// Only `__cudaLaunchKernel` sees what this gives, so nothing is loaded yet.
    fn __cudaGetKernel(_api: Api, out: Out<Handle>, stub: Handle) {
        out.set(stub)
    }

    #[also(cudaGetFuncBySymbol)]
    fn cudaGetKernel(gpu: Live, out: Out<Handle>, stub: Handle) {
        out.set(function(&mut gpu, Api::Runtime, stub)?)
    }

    fn cudaGetSymbolAddress(gpu: Live, out: Out<u64>, symbol: u64) {
        out.set(variable(&mut gpu, symbol)?.0)
    }

    fn cudaGetSymbolSize(gpu: Live, out: Out<usize>, symbol: u64) {
        out.set(variable(&mut gpu, symbol)?.1)
    }
);
