//! What a build makes: units of one kernel, or of several that share state.

use serde::{Deserialize, Serialize};

use crate::arch::Arch;
use crate::signature::{Kind, Layout, Signature};

/// A `u32` variable that a unit has if it calls `get_work_dim`. The launcher sets it before each launch.
pub const WORK_DIM_VARIABLE: &str = "__kpipe_work_dim";
/// A `u64[3]` variable that a unit has if it was built for launches with an `offset`, and needs it.
pub const GLOBAL_OFFSET_VARIABLE: &str = "__kpipe_global_offset";
/// A `u64[5][3]` variable that an OpenCL unit has if it was built for such launches. It tells the kernel which
/// part of its range a launch runs, and zeros mean all of it.
pub const PART_VARIABLE: &str = "__kpipe_part";
/// A variable that such a unit has if its local size need not divide its global size. Nothing reads it.
pub const NON_UNIFORM_VARIABLE: &str = "__kpipe_non_uniform";

/// One PTX module for one architecture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Unit {
    /// The name of the source that it came from.
    pub source: String,
    pub arch: Arch,
    pub kernels: Vec<Kernel>,
    /// The module's variables that the host may set or read.
    #[serde(default)]
    pub variables: Vec<Variable>,
    /// An entry without parameters that one thread runs once, after the module is loaded.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub initializer: Option<String>,
    #[serde(skip)]
    pub code: Code,
    /// Whether this build took it from the cache.
    #[serde(skip)]
    pub cached: bool,
}

impl Unit {
    /// By its name with all its namespaces.
    pub fn variable(&self, name: &str) -> Option<&Variable> {
        let name = name.trim_start_matches("::");
        self.variables
            .iter()
            .find(|found| found.name.replace("(anonymous namespace)::", "") == name)
    }
}

/// A unit's files. Stages after `--stop-after` leave theirs empty.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Code {
    /// Optimized IR, made only for `--stop-after ir`.
    pub ir: Option<String>,
    pub ptx: Option<String>,
    pub cubin: Option<Vec<u8>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Kernel {
    pub signature: Signature,
    /// Known once ptxas has run.
    #[serde(default)]
    pub resources: Option<Resources>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Resources {
    pub registers: u32,
    /// Bytes of spill stores.
    pub spill_bytes: u32,
    /// Static shared memory.
    pub shared_bytes: u32,
    /// The stack that the kernel and what it calls need, as far as ptxas can tell.
    pub stack_bytes: u32,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Variable {
    /// As the source spells it.
    pub name: String,
    /// Its name in the PTX.
    pub symbol: String,
    pub size: u64,
    /// Ready PTX has none.
    #[serde(rename = "type", default, skip_serializing_if = "Option::is_none")]
    pub declared: Option<Layout>,
}

impl Variable {
    pub fn layout(&self) -> Layout {
        let size = u32::try_from(self.size).unwrap_or(u32::MAX);
        self.declared.clone().unwrap_or(Layout {
            size,
            kind: Kind::Untyped,
        })
    }
}

/// What a build could not make. The reason is among the build's diagnostics.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct FailedKernel {
    /// `None` where the source failed as a whole, so that its kernels are unknown.
    pub name: Option<String>,
    pub source: String,
    pub arch: Arch,
}
