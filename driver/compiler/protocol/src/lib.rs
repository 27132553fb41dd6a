//! What kpipe and its compile workers say to each other, over a socket that is the worker's standard input.

pub mod gate;
#[doc(hidden)]
pub mod internal;
mod memory_file;
pub mod names;
pub mod options;
mod raw_paths;

use std::collections::HashMap;
use std::io::{self, Read, Write};
use std::path::PathBuf;
use std::time::Duration;

use kpipe_formats::arch::{Arch, PtxVersion};
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::source::{Passes, Source, Stage};
use kpipe_formats::tree::Tree;
use kpipe_formats::unit::{Unit, Variable};
use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

pub use memory_file::MemoryFile;
pub use options::Options;

pub const VERSION: &str = env!("CARGO_PKG_VERSION");
/// What a worker prints before it ends on a request that it can't read.
pub const MISMATCH: &str = "`kpipe-worker` is of another build than `kpipe`";

#[derive(Debug, Serialize, Deserialize)]
pub enum Request {
    /// Answered with [`WorkerInfo`].
    Identify,
    /// Comes before any job. Answered with `()`.
    Configure(Config),
    /// Answered with a [`Program`].
    Split(SourceJob),
    /// Answered with [`Emitted`].
    Emit(UnitJob),
    /// Runs the configured passes on a source, and nothing else. Answered with [`Emitted`].
    Opt(SourceJob),
    /// Answered with [`Parsed`].
    Tree(SourceJob),
    /// Answered with each kernel's symbol and its [`kpipe_formats::stats::Written`].
    CountWritten(SourceJob),
    /// Of a unit's optimized IR. Answered with each kernel's entry and its [`kpipe_formats::stats::Operations`].
    CountCompiled(String),
    /// Runs NVIDIA's assembler as a library, with ptxas's flags. Answered with [`AssemblerRun`].
    Assemble {
        #[serde(with = "raw_paths")]
        library: PathBuf,
        ptx: String,
        flags: Vec<String>,
    },
}

/// The stages of a build, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
pub enum Phase {
    StartWorker,
    Cache,
    FrontEnd,
    Legalize,
    Split,
    Link,
    Optimize,
    Check,
    Emit,
    Assemble,
}

impl Phase {
    pub fn name(self) -> &'static str {
        match self {
            Self::StartWorker => "start-worker",
            Self::Cache => "cache",
            Self::FrontEnd => "front-end",
            Self::Legalize => "legalize",
            Self::Split => "split",
            Self::Link => "link",
            Self::Optimize => "optimize",
            Self::Check => "check",
            Self::Emit => "emit-ptx",
            Self::Assemble => "ptxas",
        }
    }
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Usage {
    /// One after the other.
    pub phases: Vec<(Phase, Duration)>,
    pub passes: HashMap<String, Duration>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct AssemblerRun {
    #[serde(with = "serde_bytes")]
    pub cubin: Option<Vec<u8>>,
    pub log: String,
}

/// Every request is answered with one, paired with its [`Usage`].
pub type Reply<T> = Result<T, Failure>;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct WorkerInfo {
    #[serde(with = "raw_paths")]
    pub path: PathBuf,
    pub version: String,
    pub llvm_version: String,
    #[serde(with = "raw_paths")]
    pub libclc: Option<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Config {
    /// What relative paths start from.
    #[serde(with = "raw_paths")]
    pub root: PathBuf,
    /// `None` only for `kpipe opt`, which can do without.
    pub toolkit: Option<Toolkit>,
    pub passes: Passes,
    pub ptx_version: PtxVersion,
    pub time_passes: bool,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Toolkit {
    #[serde(with = "raw_paths")]
    pub libdevice: PathBuf,
    #[serde(with = "raw_paths")]
    pub include: Vec<PathBuf>,
    /// Where precompiled headers are kept. If it is empty, each worker makes its own.
    #[serde(with = "raw_paths")]
    pub header_cache: PathBuf,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SourceJob {
    #[serde(with = "raw_paths")]
    pub source: Source,
    pub options: Options,
    pub arch: Arch,
    /// Kernels that match none are left out, unless this is empty.
    pub kernel_globs: Vec<String>,
    /// How the launches spell kernels that may be this source's. CUDA templates are instantiated for them.
    pub launched: Vec<String>,
}

#[derive(Debug, Serialize, Deserialize)]
pub struct Parsed {
    /// After errors, what clang recovered.
    pub tree: Tree,
    pub diagnostics: Vec<Diagnostic>,
}

/// A source, legalized and split.
#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Program {
    /// `None` if the source failed as a whole.
    pub units: Option<Vec<UnitIr>>,
    /// Kernels that a pass refused.
    pub refused: Vec<String>,
    pub left_out: Vec<String>,
    pub diagnostics: Vec<Diagnostic>,
    /// The user's files that were read.
    #[serde(with = "raw_paths")]
    pub inputs: Vec<PathBuf>,
    #[serde(with = "raw_paths")]
    pub system_files: Vec<PathBuf>,
    /// Where a header was looked for in vain: one that appears there changes the program.
    #[serde(with = "raw_paths")]
    pub absent_files: Vec<PathBuf>,
    /// LLVM, clang and the builtins, on which the units' code depends.
    #[serde(with = "raw_paths")]
    pub libraries: Vec<PathBuf>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitIr {
    /// Without code, resources and variables.
    pub unit: Unit,
    /// With line tables only if the options ask for them.
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct UnitJob {
    #[serde(with = "serde_bytes")]
    pub bitcode: Vec<u8>,
    /// The kernels to keep.
    pub entries: Vec<String>,
    pub arch: Arch,
    pub options: Options,
    /// Whether `get_global_id` adds an offset that the launcher sets.
    pub global_offset: bool,
    /// `Stage::Ir` or `Stage::Ptx`.
    pub stop_after: Stage,
    /// One that the back end is known to abort on; its calls are reported as errors.
    pub lacking_intrinsic: Option<String>,
}

#[derive(Debug, Default, Serialize, Deserialize)]
pub struct Emitted {
    /// IR or PTX; `None` after an error.
    pub text: Option<String>,
    pub variables: Vec<Variable>,
    pub initializer: Option<String>,
    pub diagnostics: Vec<Diagnostic>,
}

pub fn send(to: &mut impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = rmp_serde::to_vec_named(message).map_err(io::Error::other)?;
    to.write_all(&[&(bytes.len() as u64).to_le_bytes(), &bytes[..]].concat())
}

pub fn receive<T: DeserializeOwned>(from: &mut impl Read) -> io::Result<T> {
    let (mut size, mut bytes) = ([0; 8], Vec::new());
    from.read_exact(&mut size)?;
    let size = u64::from_le_bytes(size);
    if from.take(size).read_to_end(&mut bytes)? as u64 != size {
        return Err(io::ErrorKind::UnexpectedEof.into());
    }
    rmp_serde::from_slice(&bytes).map_err(|_| io::Error::new(io::ErrorKind::InvalidData, MISMATCH))
}
