//! The `--json` report, which a built folder holds too.

use serde::{Deserialize, Serialize};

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
}
