//! What `kpipe translate` reports.

use serde::{Deserialize, Serialize};

/// One kernel of a CUDA source.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TranslatedKernel {
    pub name: String,
    pub source: String,
    pub status: Status,
    /// The file that holds its translation.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub file: Option<String>,
    /// Its name there.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub new_name: Option<String>,
    /// The extensions that a device must have to run it.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub extensions: Vec<String>,
    /// Why it is refused, or why its launches show nothing.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reason: Option<String>,
}

/// Of several launches' statuses, the last in this order is the kernel's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Status {
    /// No launch has shown that it agrees.
    #[default]
    Translated,
    /// Both sides left the same bytes.
    Identical,
    /// Floats differ, within the tolerance.
    Close,
    Differs,
    Refused,
}
