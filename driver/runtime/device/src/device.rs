//! What a GPU and the simulator have in common.

use std::io;
use std::time::Duration;

use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Location;
use kpipe_formats::report::DeviceKind;
use kpipe_formats::unit::Unit;
use kpipe_formats::view::View;

use crate::dispatch::{Completion, Dispatch};

/// Modules and memory live until they are unloaded or freed, or else as long as the device.
pub trait Device {
    fn kind(&self) -> DeviceKind;

    /// For people, such as `NVIDIA H100 (sm_90, CUDA 13.0)`.
    fn description(&self) -> String;

    /// What to build for. The simulator has no architecture of its own.
    fn arch(&self) -> Option<Arch>;

    /// Which to run of one kernel's builds, given in the order that the user listed them.
    fn choose(&self, builds: &[Arch]) -> Option<usize>;

    /// Comes before other calls on any thread but the one that opened the device.
    fn attach_thread(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    fn load(&mut self, unit: &Unit) -> Result<(ModuleId, Form), Fault>;

    /// A device that does not provide this keeps the module to its end.
    fn unload(&mut self, _module: ModuleId) -> Result<(), Fault> {
        Ok(())
    }

    /// Makes a buffer, and returns its address. `label` is for messages, as in "buffer `x`".
    fn allocate(&mut self, label: &str, bytes: usize) -> Result<u64, Fault>;

    /// Takes what `allocate` returned. A device that does not provide this keeps the memory to its end.
    fn free(&mut self, _address: u64) -> Result<(), Fault> {
        Ok(())
    }

    fn write(&mut self, address: u64, bytes: &[u8]) -> Result<(), Fault>;

    fn read(&mut self, address: u64, into: &mut [u8]) -> Result<(), Fault>;

    /// The address and size of a module's variable.
    fn variable(&mut self, module: ModuleId, symbol: &str) -> Result<(u64, u64), Fault>;

    /// Makes a view of the buffer at `address` for the next launch, and gives the bytes of its parameter.
    fn open_view(&mut self, _address: u64, _view: &View) -> Result<Vec<u8>, Fault> {
        let message = format!(
            "{} has no tensor maps, textures or surfaces",
            self.description()
        );
        Err(Fault::of(Code::Unsupported, message))
    }

    /// Ends all views. Their buffers then hold what the launch wrote through them.
    fn close_views(&mut self) -> Result<(), Fault> {
        Ok(())
    }

    /// From now on each launch's outcome has its time.
    fn time_kernels(&mut self) -> Result<(), Fault> {
        Err(Fault::of(Code::NeedsGpu, "only a GPU can time a kernel"))
    }

    /// Runs an entry to its end. `params` holds the bytes of each parameter.
    fn launch(
        &mut self,
        module: ModuleId,
        entry: &str,
        geometry: &Geometry,
        params: &[Vec<u8>],
    ) -> Outcome;

    /// [`Self::launch`] with all that a launch may ask for.
    fn dispatch(&mut self, dispatch: &Dispatch) -> Completion {
        let Dispatch {
            module,
            entry,
            geometry,
            params,
            options,
            ..
        } = *dispatch;
        if options != Default::default() {
            let message = format!(
                "{} has no `stack`, `cluster` or `cooperative`",
                self.description()
            );
            return Fault::of(Code::Unsupported, message).into();
        }
        self.launch(module, entry, &geometry, params).into()
    }
}

/// Counts a device's modules in the order that they were loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ModuleId(pub usize);

/// Which of a unit's files a device loaded.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Form {
    Cubin,
    Ptx,
}

impl Form {
    pub fn name(self) -> &'static str {
        match self {
            Self::Cubin => "cubin",
            Self::Ptx => "ptx",
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Geometry {
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub dynamic_shared: u32,
}

impl Geometry {
    pub const ONE_THREAD: Self = Self {
        grid: [1; 3],
        block: [1; 3],
        dynamic_shared: 0,
    };
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Outcome {
    /// What the kernel printed.
    pub stdout: String,
    pub faults: Vec<Fault>,
    pub elapsed: Option<Duration>,
}

/// Something that went wrong on a device, after which its state can't be trusted.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Fault {
    /// The code of the diagnostic that it becomes.
    pub code: String,
    pub message: String,
    pub notes: Vec<String>,
    pub help: Option<String>,
    pub site: Option<Box<Site>>,
    /// Where the other thread was, if the message names two.
    pub other_site: Option<Box<Site>>,
}

impl Fault {
    pub fn new(code: &str, message: impl Into<String>) -> Self {
        Self {
            code: code.to_owned(),
            message: message.into(),
            ..Self::default()
        }
    }

    #[must_use]
    pub fn help(mut self, help: impl Into<String>) -> Self {
        self.help = Some(help.into());
        self
    }

    pub(crate) fn not_built(unit: &Unit) -> Self {
        Self::of(
            Code::NoCode,
            format!("`{}` was not built as far as PTX", unit.source),
        )
        .help("build it again without `--stop-after ir`")
    }
}

impl From<io::Error> for Fault {
    fn from(error: io::Error) -> Self {
        Self::of(Code::MissingFile, error.to_string())
    }
}

/// The instruction at fault.
#[derive(Clone, Debug, PartialEq)]
pub struct Site {
    pub function: String,
    /// Counts the function's instructions from 0.
    pub instruction: usize,
    pub ptx_line: u32,
    /// Known where the PTX has line tables.
    pub source: Option<Location>,
}
