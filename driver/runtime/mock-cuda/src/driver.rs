//! The mock's state and rules. A handle is an index plus one, so that null is never valid.

use std::collections::HashMap;
use std::ops::Range;
use std::thread::{self, ThreadId};

use kpipe_core::view::View;
use kpipe_ptx::{Linkage, Space};
use kpipe_sim::{Launch, LaunchShape, ModuleId, Options, Simulator};

use crate::events::Events;
use crate::image::{self, Refusal};
use crate::status::{Status, require};
use crate::views::Array;
use crate::{HANG, PLANT_BITS, PLANT_TEXT, setting};

pub const CONTEXT_HANDLE: usize = 0xc0de;
pub const MAX_DYNAMIC_SHARED_ATTRIBUTE: u32 = 8;
const STACK_LIMIT: u32 = 0;
const PRINTF_LIMIT: u32 = 1;
const DEFAULT_SHARED_BYTES: u32 = 48 << 10;
const DEFAULT_STACK_BYTES: u32 = 1 << 10;
pub const MEMORY_BYTES: usize = 1 << 30;
/// A stack is set aside for each of these.
const RESIDENT_THREADS: usize = 48 << 10;

pub struct Driver {
    capability: u32,
    pub version: u32,
    initialized: bool,
    retains: u32,
    context: Option<Context>,
}

pub struct Context {
    capability: u32,
    version: u32,
    current_on: Vec<ThreadId>,
    simulator: Simulator,
    allocations: Vec<Range<u64>>,
    variables: Vec<Range<u64>>,
    pub arrays: HashMap<u64, Array>,
    /// `None` once it is unloaded.
    modules: Vec<Option<(ModuleId, kpipe_ptx::Module)>>,
    functions: Vec<Function>,
    stack_bytes: u32,
    has_launched: bool,
    /// A kernel runs that never ends.
    pub hangs: bool,
    pub events: Events,
    /// Held back until the context is synchronized.
    printed: String,
    /// A kernel's fault, which every later call returns.
    sticky: Option<Status>,
}

/// What `cuLaunchKernelEx` adds to a launch.
#[derive(Clone, Copy, Default)]
pub struct Attributes {
    pub cooperative: bool,
    pub cluster: Option<[u32; 3]>,
}

pub struct Function {
    module: ModuleId,
    entry: kpipe_ptx::Function,
    static_shared: u32,
    pub max_dynamic_shared: u32,
}

impl Driver {
    pub fn new(capability: u32, version: u32) -> Self {
        Self {
            capability,
            version,
            initialized: false,
            retains: 0,
            context: None,
        }
    }

    pub fn init(&mut self, flags: u32) -> Result<(), Status> {
        require(flags == 0, Status::InvalidValue)?;
        require(self.capability != 0, Status::NoDevice)?;
        self.initialized = true;
        Ok(())
    }

    /// The compute capability of a device, of which there is one.
    pub fn device(&self, device: i32) -> Result<u32, Status> {
        require(self.initialized, Status::NotInitialized)?;
        require(device == 0, Status::InvalidDevice)?;
        Ok(self.capability)
    }

    /// Retaining the primary context does not make it current.
    pub fn retain(&mut self, device: i32) -> Result<usize, Status> {
        let capability = self.device(device)?;
        self.retains += 1;
        self.context
            .get_or_insert_with(|| Context::new(capability, self.version));
        Ok(CONTEXT_HANDLE)
    }

    pub fn release(&mut self, device: i32) -> Result<(), Status> {
        self.device(device)?;
        self.retains = self.retains.checked_sub(1).ok_or(Status::InvalidContext)?;
        if self.retains == 0 {
            self.context = None;
        }
        Ok(())
    }

    pub fn set_current(&mut self, handle: usize) -> Result<(), Status> {
        require(self.initialized, Status::NotInitialized)?;
        let context = self
            .context
            .as_mut()
            .filter(|_| handle == CONTEXT_HANDLE)
            .ok_or(Status::InvalidContext)?;
        context.current_on.push(thread::current().id());
        Ok(())
    }

    /// This thread's context, unless a fault has spoilt it.
    pub fn current(&mut self) -> Result<&mut Context, Status> {
        let context = self.current_even_if_spoilt()?;
        context.sticky.map_or(Ok(context), Err)
    }

    fn current_even_if_spoilt(&mut self) -> Result<&mut Context, Status> {
        require(self.initialized, Status::NotInitialized)?;
        let thread = thread::current().id();
        self.context
            .as_mut()
            .filter(|context| context.current_on.contains(&thread))
            .ok_or(Status::InvalidContext)
    }

    pub fn synchronize(&mut self, print: impl FnOnce(&str)) -> Result<(), Status> {
        print(&std::mem::take(&mut self.current_even_if_spoilt()?.printed));
        self.current().map(|context| context.events.complete())
    }
}

impl Context {
    fn new(capability: u32, version: u32) -> Self {
        Self {
            capability,
            version,
            current_on: Vec::new(),
            simulator: Simulator::new(Options::default()),
            allocations: Vec::new(),
            variables: Vec::new(),
            arrays: HashMap::new(),
            modules: Vec::new(),
            functions: Vec::new(),
            stack_bytes: DEFAULT_STACK_BYTES,
            has_launched: false,
            hangs: false,
            events: Events::default(),
            printed: String::new(),
            sticky: None,
        }
    }

    pub fn set_limit(&mut self, limit: u32, bytes: usize) -> Result<(), Status> {
        match limit {
            STACK_LIMIT => {
                require(
                    bytes <= MEMORY_BYTES / RESIDENT_THREADS,
                    Status::OutOfMemory,
                )?;
                self.stack_bytes = bytes as u32;
                Ok(())
            }
            PRINTF_LIMIT => require(!self.has_launched, Status::InvalidValue),
            _ => Err(Status::UnsupportedLimit),
        }
    }

    pub fn load(&mut self, image: &[u8]) -> Result<usize, Refusal> {
        let (text, parsed) = image::accept(image, self.capability, self.version)?;
        let module = self
            .simulator
            .load(&text)
            .map_err(|fault| (Status::InvalidPtx, fault.message))?;
        self.modules.push(Some((module, parsed)));
        Ok(self.modules.len())
    }

    fn module(&self, handle: usize) -> Result<&(ModuleId, kpipe_ptx::Module), Status> {
        let loaded = self.modules.get(handle.wrapping_sub(1));
        loaded.and_then(Option::as_ref).ok_or(Status::InvalidHandle)
    }

    pub fn unload(&mut self, handle: usize) -> Result<(), Status> {
        let module = self.module(handle)?.0;
        self.modules[handle - 1] = None;
        self.simulator
            .unload(module)
            .map_err(|_| Status::InvalidHandle)
    }

    pub fn find_function(&mut self, module: usize, name: &str) -> Result<usize, Status> {
        let (module, parsed) = self.module(module)?;
        let entry = parsed
            .entries()
            .find(|entry| entry.name == name)
            .ok_or(Status::NotFound)?;
        let own = entry
            .body
            .iter()
            .flat_map(|body| &body.scopes)
            .flat_map(|scope| &scope.variables);
        let static_shared = (parsed.variables.iter().chain(own))
            .filter(|variable| {
                variable.space == Space::Shared && variable.linkage != Linkage::Extern
            })
            .map(|variable| variable.size as u32)
            .sum();
        let max_dynamic_shared = DEFAULT_SHARED_BYTES.saturating_sub(static_shared);
        self.functions.push(Function {
            module: *module,
            entry: entry.clone(),
            static_shared,
            max_dynamic_shared,
        });
        Ok(self.functions.len())
    }

    pub fn function(&self, handle: usize) -> Result<&Function, Status> {
        self.functions
            .get(handle.wrapping_sub(1))
            .ok_or(Status::InvalidHandle)
    }

    pub fn allow_dynamic_shared(&mut self, handle: usize, bytes: u32) -> Result<(), Status> {
        let most_kib = match self.capability {
            75 => 64,
            80 | 87 => 163,
            90 | 100 | 103 | 110 => 227,
            _ => 99,
        };
        require(
            bytes.saturating_add(self.function(handle)?.static_shared) <= most_kib << 10,
            Status::InvalidValue,
        )?;
        self.functions[handle - 1].max_dynamic_shared = bytes;
        Ok(())
    }

    pub fn global(&mut self, module: usize, name: &str) -> Result<(u64, u64), Status> {
        let (module, _) = self.module(module)?;
        let (address, size) = self
            .simulator
            .variable(*module, name)
            .ok_or(Status::NotFound)?;
        self.variables.push(address..address + size);
        Ok((address, size))
    }

    /// The memory is not cleared.
    pub fn alloc(&mut self, bytes: usize) -> Result<u64, Status> {
        require(bytes > 0, Status::InvalidValue)?;
        require(bytes <= MEMORY_BYTES, Status::OutOfMemory)?;
        let address = self
            .simulator
            .alloc("cuMemAlloc", &vec![0xcd; bytes])
            .map_err(|_| Status::OutOfMemory)?;
        self.allocations.push(address..address + bytes as u64);
        Ok(address)
    }

    pub fn free(&mut self, address: u64) -> Result<(), Status> {
        let index = self
            .allocations
            .iter()
            .position(|range| range.start == address);
        self.allocations.remove(index.ok_or(Status::InvalidValue)?);
        self.simulator
            .free(address)
            .map_err(|_| Status::InvalidValue)
    }

    pub fn create_view(&mut self, address: u64, view: &View) -> Result<Vec<u8>, Status> {
        self.simulator
            .create_view(address, view)
            .map_err(|_| Status::InvalidValue)
    }

    pub fn destroy_object(&mut self, handle: u64) {
        self.simulator.destroy_view(&handle.to_le_bytes());
    }

    fn check_copy(&self, address: u64, bytes: usize) -> Result<(), Status> {
        let within =
            |range: &Range<u64>| range.contains(&address) && bytes as u64 <= range.end - address;
        require(
            self.allocations.iter().chain(&self.variables).any(within),
            Status::InvalidValue,
        )
    }

    pub fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Status> {
        self.check_copy(address, bytes.len())?;
        self.simulator
            .write(address, bytes)
            .map_err(|_| Status::InvalidValue)
    }

    pub fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), Status> {
        self.check_copy(address, into.len())?;
        self.simulator
            .read(address, into)
            .map_err(|_| Status::InvalidValue)
    }

    /// A launch is asynchronous, so a kernel's fault is for later calls to report.
    pub fn launch(
        &mut self,
        handle: usize,
        shape: &LaunchShape,
        params: &[Vec<u8>],
        attributes: Attributes,
    ) -> Result<(), Status> {
        let function = self.function(handle)?;
        function.check_shape(shape)?;
        function.check_cluster(shape, attributes.cluster, self.capability)?;
        let (module, name) = (function.module, function.entry.name.clone());
        if setting::<String>(HANG).as_ref() == Some(&name) {
            self.hangs = true;
            return Ok(());
        }
        let mut launch = Launch::new(module, &name, *shape, params);
        launch.cluster = attributes.cluster;
        launch.cooperative = attributes.cooperative;
        launch.stack_bytes = Some(self.stack_bytes);
        let outcome = self.simulator.run(&launch);
        self.has_launched = true;
        self.events.launches += 1;
        self.printed += &outcome.stdout;
        if !outcome.failures.is_empty() {
            self.sticky = Some(Status::IllegalAddress);
        }
        self.plant_differences()
    }

    fn plant_differences(&mut self) -> Result<(), Status> {
        self.printed.extend(setting::<String>(PLANT_TEXT));
        if let Some((bits, last)) = setting::<u32>(PLANT_BITS).zip(self.allocations.last().cloned())
        {
            let mut word = [0; 4];
            self.read(last.start, &mut word)?;
            self.write(last.start, &(u32::from_le_bytes(word) ^ bits).to_le_bytes())?;
        }
        Ok(())
    }
}

impl Function {
    /// Where each parameter lies in the parameter space.
    pub fn params(&self) -> Vec<Range<usize>> {
        let mut end = 0_usize;
        let place = |param: &kpipe_ptx::Variable| {
            let start = end.next_multiple_of(param.align as usize);
            end = start + param.size as usize;
            start..end
        };
        self.entry.params.iter().map(place).collect()
    }

    fn check_cluster(
        &self,
        shape: &LaunchShape,
        given: Option<[u32; 3]>,
        capability: u32,
    ) -> Result<(), Status> {
        let declared = self.entry.reqnctapercluster;
        let Some(cluster) = given.or(declared) else {
            return Ok(());
        };
        let is_valid = capability >= 90
            && declared.is_none_or(|declared| declared == cluster)
            && (1..=8).contains(&cluster.iter().product::<u32>())
            && (0..3).all(|axis| shape.grid[axis].is_multiple_of(cluster[axis]));
        require(is_valid, Status::InvalidClusterSize)
    }

    fn check_shape(&self, shape: &LaunchShape) -> Result<(), Status> {
        let within = |sizes: [u32; 3], most: [u32; 3]| {
            (0..3).all(|axis| (1..=most[axis]).contains(&sizes[axis]))
        };
        let most_threads = self
            .entry
            .maxntid
            .map_or(1024, |bounds| bounds.iter().product());
        let is_valid = within(shape.grid, [0x7fff_ffff, 0xffff, 0xffff])
            && within(shape.block, [1024, 1024, 64])
            && shape.block.iter().product::<u32>() <= most_threads
            && self
                .entry
                .reqntid
                .is_none_or(|required| required == shape.block)
            && shape.dynamic_shared <= self.max_dynamic_shared;
        require(is_valid, Status::InvalidValue)
    }
}

/// The launcher's tests prove nothing unless the mock refuses these.
#[cfg(test)]
mod tests {
    use super::*;

    const PTX: &str = ".version 7.0\n.target sm_80\n.address_size 64\n\
        .visible .entry k(.param .u8 a, .param .u64 p) { .reg .b64 %p; ld.param.u64 %p, [p]; st.global.u32 [%p], 1; ret; }";

    fn ready() -> Driver {
        let mut driver = Driver::new(80, 13000);
        driver.init(0).unwrap();
        let context = driver.retain(0).unwrap();
        driver.set_current(context).unwrap();
        driver
    }

    fn kernel(context: &mut Context) -> usize {
        let module = context.load(PTX.as_bytes()).unwrap();
        context.find_function(module, "k").unwrap()
    }

    fn shape(threads: u32, dynamic_shared: u32) -> LaunchShape {
        LaunchShape {
            grid: [1; 3],
            block: [threads, 1, 1],
            dynamic_shared,
        }
    }

    #[test]
    fn work_needs_initialization_and_a_context_current_on_its_thread() {
        let mut driver = Driver::new(80, 13000);
        assert_eq!(driver.retain(0), Err(Status::NotInitialized));
        driver.init(0).unwrap();
        let context = driver.retain(0).unwrap();
        assert_eq!(driver.current().err(), Some(Status::InvalidContext));
        driver.set_current(context).unwrap();
        assert!(driver.current().is_ok());
        let elsewhere =
            thread::scope(|scope| scope.spawn(|| driver.current().err()).join().unwrap());
        assert_eq!(elsewhere, Some(Status::InvalidContext));
        driver.release(0).unwrap();
        assert_eq!(driver.current().err(), Some(Status::InvalidContext));
    }

    #[test]
    fn handles_and_copies_must_be_valid() {
        let mut driver = ready();
        let context = driver.current().unwrap();
        assert_eq!(context.find_function(0, "k"), Err(Status::InvalidHandle));
        assert_eq!(
            context.launch(1, &shape(1, 0), &[], Attributes::default()),
            Err(Status::InvalidHandle)
        );
        assert_eq!(context.alloc(0), Err(Status::InvalidValue));
        let address = context.alloc(8).unwrap();
        assert_eq!(context.write(address + 4, &[0; 4]), Ok(()));
        assert_eq!(
            context.write(address + 4, &[0; 5]),
            Err(Status::InvalidValue)
        );
    }

    #[test]
    fn a_launch_keeps_to_its_limits_and_asks_for_more_than_48_kib() {
        let mut driver = ready();
        let context = driver.current().unwrap();
        let (kernel, address) = (kernel(context), context.alloc(4).unwrap());
        assert_eq!(context.function(kernel).unwrap().params(), [0..1, 8..16]);
        let params = [vec![0], address.to_le_bytes().to_vec()];
        assert_eq!(
            context.launch(kernel, &shape(1025, 0), &params, Attributes::default()),
            Err(Status::InvalidValue)
        );
        assert_eq!(
            context.launch(kernel, &shape(1, 49153), &params, Attributes::default()),
            Err(Status::InvalidValue)
        );
        assert_eq!(
            context.allow_dynamic_shared(kernel, 164 << 10),
            Err(Status::InvalidValue)
        );
        context.allow_dynamic_shared(kernel, 49153).unwrap();
        assert_eq!(
            context.launch(kernel, &shape(1, 49153), &params, Attributes::default()),
            Ok(())
        );
        assert_eq!(
            context.set_limit(PRINTF_LIMIT, 1 << 20),
            Err(Status::InvalidValue)
        );
    }

    #[test]
    fn a_fault_is_reported_late_and_sticks() {
        let mut driver = ready();
        let context = driver.current().unwrap();
        let kernel = kernel(context);
        assert_eq!(
            context.launch(
                kernel,
                &shape(1, 0),
                &[vec![0], vec![0; 8]],
                Attributes::default()
            ),
            Ok(())
        );
        assert_eq!(driver.synchronize(|_| ()), Err(Status::IllegalAddress));
        assert_eq!(driver.current().err(), Some(Status::IllegalAddress));
    }

    #[test]
    fn code_for_another_architecture_is_refused() {
        let mut driver = ready();
        let context = driver.current().unwrap();
        let mut cubin = [image::ELF_MAGIC, &[0; 60]].concat();
        (cubin[8], cubin[0x31]) = (8, 75);
        assert_eq!(context.load(&cubin).unwrap_err().0, Status::NoBinaryForGpu);
        assert_eq!(
            context
                .load(PTX.replace("sm_80", "sm_86").as_bytes())
                .unwrap_err()
                .0,
            Status::InvalidPtx
        );
    }
}
