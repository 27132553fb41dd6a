//! Ways to pass a buffer to a kernel other than by its address.

mod tensor_map;
mod texture;

use serde::{Deserialize, Serialize};

pub use tensor_map::{TensorElement, TensorMap};
pub use texture::{Addressing, Channel, Layout, Sampling, Texture};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum View {
    /// Passed as its 128 bytes.
    TensorMap(TensorMap),
    /// Passed as a 64-bit handle.
    Texture(Texture, Sampling),
    /// Passed as a 64-bit handle.
    Surface(Texture),
}

impl View {
    /// Whether a GPU would take it for a buffer of this size, and if not, why.
    pub fn check(&self, buffer_bytes: u64) -> Result<(), String> {
        match self {
            Self::TensorMap(map) => map.check(buffer_bytes),
            Self::Texture(texture, sampling) => {
                texture.check(buffer_bytes)?;
                sampling.check(texture)
            }
            Self::Surface(texture) => texture.check(buffer_bytes),
        }
    }
}
