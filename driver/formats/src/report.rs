//! The `--json` report, which a built folder holds too.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use crate::arch::Arch;
use crate::bench::BenchReport;
use crate::diagnostic::{Diagnostic, Finding};
use crate::regression::{Bisection, KernelDiff, Reduction};
use crate::stats::{Levels, Run};
use crate::translation::TranslatedKernel;
use crate::tree::Tree;
use crate::unit::{FailedKernel, Kernel, Resources, Unit};

/// Fields may be added under the same number, but none is removed or changed.
pub const SCHEMA: u32 = 1;

macro_rules! report {
    ($(#[$attribute:meta])* $name:ident, $diagnostic:ty $(, $more:ident: $kind:ty)*) => {
        #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
        $(#[$attribute])*
        pub struct $name {
            pub schema: u32,
            /// Whether the exit status is 0.
            pub ok: bool,
            pub kernels: Vec<KernelReport>,
            pub launches: Vec<LaunchReport>,
            pub diagnostics: Vec<$diagnostic>,
            /// What the launches ran on.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub device: Option<DeviceReport>,
            /// What `kpipe doctor` and `kpipe setup` found.
            #[serde(default, skip_serializing_if = "Vec::is_empty")]
            pub tools: Vec<ToolReport>,
            /// The text that `kpipe opt`, `--help` or `--version` prints without `--json`.
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub output: Option<String>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub bench: Option<BenchReport>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub cache: Option<CacheReport>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub diff: Option<Vec<KernelDiff>>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub bisection: Option<Bisection>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub culprit: Option<BTreeMap<String, String>>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub reduction: Option<Reduction>,
            #[serde(default, skip_serializing_if = "Option::is_none")]
            pub ast: Option<Tree>,
            $(
                #[serde(default, skip_serializing_if = "Option::is_none")]
                pub $more: Option<$kind>,
            )*
        }

        impl Default for $name {
            fn default() -> Self {
                Self {
                    schema: SCHEMA,
                    ok: true,
                    kernels: Vec::new(),
                    launches: Vec::new(),
                    diagnostics: Vec::new(),
                    device: None,
                    tools: Vec::new(),
                    output: None,
                    bench: None,
                    cache: None,
                    diff: None,
                    bisection: None,
                    culprit: None,
                    reduction: None,
                    ast: None,
                    $($more: None,)*
                }
            }
        }
    };
}

report!(Report, Diagnostic);
report!(
    /// A [`Report`] whose diagnostics say what they are about. Each type reads the other's JSON.
    #[non_exhaustive]
    FullReport,
    Finding,
    translation: Vec<TranslatedKernel>
);

impl From<Report> for FullReport {
    fn from(report: Report) -> Self {
        Self {
            diagnostics: report.diagnostics.into_iter().map(Finding::from).collect(),
            schema: report.schema,
            ok: report.ok,
            kernels: report.kernels,
            launches: report.launches,
            device: report.device,
            tools: report.tools,
            output: report.output,
            bench: report.bench,
            cache: report.cache,
            diff: report.diff,
            bisection: report.bisection,
            culprit: report.culprit,
            reduction: report.reduction,
            ast: report.ast,
            translation: None,
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KernelStatus {
    Ok,
    Failed,
}

/// One kernel, for one architecture.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelReport {
    pub name: String,
    pub source: String,
    pub arch: Arch,
    pub status: KernelStatus,
    pub cached: bool,
    /// Its `.entry` in the PTX.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub entry: Option<String>,
    #[serde(flatten)]
    pub files: CodeFiles,
    #[serde(flatten)]
    pub resources: Option<Resources>,
    /// From `kpipe stats`.
    #[serde(flatten)]
    pub stats: Levels,
}

impl KernelReport {
    pub fn built(unit: &Unit, kernel: &Kernel, files: CodeFiles) -> Self {
        Self {
            name: kernel.signature.name.clone(),
            source: unit.source.clone(),
            arch: unit.arch,
            status: KernelStatus::Ok,
            cached: unit.cached,
            entry: Some(kernel.signature.entry.clone()),
            files,
            resources: kernel.resources,
            stats: Levels::default(),
        }
    }

    /// `None` for a source that failed before its kernels were known.
    pub fn failed(kernel: &FailedKernel) -> Option<Self> {
        Some(Self {
            name: kernel.name.clone()?,
            source: kernel.source.clone(),
            arch: kernel.arch,
            status: KernelStatus::Failed,
            cached: false,
            entry: None,
            files: CodeFiles::default(),
            resources: None,
            stats: Levels::default(),
        })
    }
}

/// Where a unit's code lies: relative to the built folder in what that folder holds, else absolute.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CodeFiles {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ir: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ptx: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub cubin: Option<String>,
}

impl CodeFiles {
    pub fn paths_mut(&mut self) -> impl Iterator<Item = &mut String> {
        [&mut self.ir, &mut self.ptx, &mut self.cubin]
            .into_iter()
            .flatten()
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CacheReport {
    pub path: String,
    pub entries: usize,
    pub bytes: u64,
    pub limit_bytes: u64,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct DeviceReport {
    pub kind: DeviceKind,
    pub description: String,
}

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct ToolReport {
    pub name: String,
    pub found: bool,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub version: Option<String>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    /// How it was found or, for what kpipe can do without, why it wasn't.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub detail: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum DeviceKind {
    Cuda,
    Sim,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum LaunchStatus {
    Passed,
    /// It ran, and has no `expect`.
    Unchecked,
    Failed,
    Skipped,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct LaunchReport {
    pub name: String,
    pub kernel: String,
    pub device: DeviceKind,
    pub status: LaunchStatus,
    /// The code that the device loaded, such as `sm_90 cubin` or `sm_80 ptx`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub loaded: Option<String>,
    /// What the kernel printed.
    #[serde(default)]
    pub stdout: String,
    /// From `kpipe stats`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub run: Option<Run>,
}
