//! What `kpipe diff`, `bisect` and `reduce` add to the report.

use serde::{Deserialize, Serialize};

use crate::arch::Arch;
pub use crate::folders::{BISECT_FOLDER, REDUCED_FOLDER};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum KernelChange {
    Added,
    Removed,
    /// It failed to build in the new folder.
    Failed,
    Changed,
    Same,
}

/// Each is absent where ptxas didn't run.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Figures {
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub registers: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub spill_bytes: Option<u32>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub shared_bytes: Option<u32>,
    /// Of SASS.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub instructions: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct KernelDiff {
    pub name: String,
    pub source: String,
    pub arch: Arch,
    pub change: KernelChange,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub old: Option<Figures>,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new: Option<Figures>,
    /// A unified diff, where more than numbering differs.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub ptx_diff: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    Good,
    Bad,
    Skipped,
    /// Its times lie on both sides of the limit.
    Inconclusive,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Step {
    /// A commit's hash, a tool's path, or how many pass runs were allowed.
    pub at: String,
    pub verdict: Verdict,
    /// The failure or the figure.
    pub detail: String,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Bisection {
    /// In the order tried, the ends first.
    pub steps: Vec<Step>,
    /// What the culprit is among, where skipped steps hide it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub suspects: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Reduction {
    pub folder: String,
    /// The reduced IR.
    pub file: String,
    pub lines_before: usize,
    pub lines_after: usize,
    /// What reproduces the failure, in the folder.
    pub command: String,
}
