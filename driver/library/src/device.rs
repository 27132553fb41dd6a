//! A GPU or a simulator, which threads share.

use std::sync::{Arc, LazyLock, Mutex, OnceLock};
use std::{fmt, mem, process, thread};

use kpipe_device::{DeviceChoice, DeviceSettings, ModuleId};
use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::report::DeviceKind;
use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, lock};

/// Its clones are the same device, which runs one launch or copy at a time.
#[derive(Clone)]
pub struct Device(Arc<Shared>);

struct Shared {
    kind: DeviceKind,
    description: String,
    arch: Option<Arch>,
    state: Mutex<State>,
    /// What was dropped while the device was busy, so that a drop never waits for a launch.
    garbage: Mutex<Vec<Garbage>>,
}

pub(crate) struct State {
    pub raw: Box<dyn kpipe_device::Device + Send>,
    threads: Option<usize>,
    /// The simulator's threads, and the process that they are in.
    pool: Option<(u32, ThreadPool)>,
}

pub(crate) enum Garbage {
    Memory(u64),
    Module(ModuleId),
}

impl Device {
    /// The simulator that the whole process shares, with a thread for each core.
    pub fn sim() -> Self {
        static SHARED: LazyLock<Device> = LazyLock::new(|| {
            Device::new_simulator(thread::available_parallelism().map_or(1, usize::from))
        });
        SHARED.clone()
    }

    /// A simulator with memory of its own, which runs beside the others.
    pub fn new_simulator(threads: usize) -> Self {
        Self::new(kpipe_device::simulator(), Some(threads.max(1)))
    }

    /// The first visible GPU, in its primary context.
    pub fn cuda() -> Result<Self, Error> {
        static SHARED: OnceLock<Result<Device, Error>> = OnceLock::new();
        let open = || {
            let mut settings = DeviceSettings::default();
            settings.choice = DeviceChoice::Cuda;
            let raw = kpipe_device::open_with(&settings).map_err(|mut failure| {
                for error in &mut failure.diagnostics {
                    error.help = Some("the device `sim` needs no GPU".to_owned());
                }
                Error::launch(failure.diagnostics)
            })?;
            Ok(Self::new(raw, None))
        };
        SHARED.get_or_init(open).clone()
    }

    /// The GPU if there is one, else [`Self::sim`].
    pub fn auto() -> Result<Self, Error> {
        static HAS_GPU: LazyLock<bool> = LazyLock::new(|| kpipe_device::probe_gpu().is_ok());
        if *HAS_GPU {
            Self::cuda()
        } else {
            Ok(Self::sim())
        }
    }

    fn new(raw: Box<dyn kpipe_device::Device + Send>, threads: Option<usize>) -> Self {
        Self(Arc::new(Shared {
            kind: raw.kind(),
            description: raw.description(),
            arch: raw.arch(),
            state: Mutex::new(State {
                raw,
                threads,
                pool: None,
            }),
            garbage: Mutex::default(),
        }))
    }

    pub fn kind(&self) -> DeviceKind {
        self.0.kind
    }

    /// What to build for. The simulator has no architecture of its own.
    pub fn arch(&self) -> Option<Arch> {
        self.0.arch
    }

    /// Waits for the device, and has it alone for the length of `work`.
    pub(crate) fn with<T>(
        &self,
        work: impl FnOnce(&mut State) -> Result<T, Error>,
    ) -> Result<T, Error> {
        let mut state = lock(&self.0.state);
        state.raw.attach_thread().map_err(Error::fault)?;
        let result = work(&mut state);
        self.collect(&mut state);
        result
    }

    pub(crate) fn discard(&self, garbage: Garbage) {
        lock(&self.0.garbage).push(garbage);
        if let Ok(mut state) = self.0.state.try_lock()
            && state.raw.attach_thread().is_ok()
        {
            self.collect(&mut state);
        }
    }

    fn collect(&self, state: &mut State) {
        let all = mem::take(&mut *lock(&self.0.garbage));
        for garbage in all {
            // This fails only on a GPU that a fault has spoilt, which the launch has reported.
            let _ = match garbage {
                Garbage::Memory(address) => state.raw.free(address),
                Garbage::Module(module) => state.raw.unload(module),
            };
        }
    }
}

impl State {
    /// A launch of one block stays on its thread, which spares it the time to wake another.
    pub fn run<T: Send>(
        &mut self,
        is_parallel: bool,
        launch: impl FnOnce(&mut dyn kpipe_device::Device) -> T + Send,
    ) -> Result<T, Error> {
        let raw = &mut *self.raw;
        let Some(threads) = self.threads.filter(|_| is_parallel) else {
            return Ok(launch(raw));
        };
        let pool = match self.pool.take() {
            Some((owner, pool)) if owner == process::id() => pool,
            inherited => {
                // The child of a fork has none of its parent's threads.
                mem::forget(inherited);
                let built = ThreadPoolBuilder::new().num_threads(threads).build();
                built.map_err(|error| {
                    Error::refusal(
                        Code::Io,
                        format!("the simulator can't start its threads: {error}"),
                    )
                })?
            }
        };
        let (_, pool) = self.pool.insert((process::id(), pool));
        Ok(pool.install(|| launch(raw)))
    }
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Device {}

/// Such as `NVIDIA H100 (sm_90, CUDA 13.0)`.
impl fmt::Display for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.description)
    }
}

impl fmt::Debug for Device {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Device").field(&self.0.description).finish()
    }
}
