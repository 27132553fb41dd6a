//! What a launcher must know about a kernel.

use serde::{Deserialize, Serialize};

use crate::diagnostic::Location;
use crate::element::{ElementType, Number};
use crate::image::{Access, ImageKind};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Signature {
    /// As the source spells it, such as `ns::reduce<float, 256>`. Overloads share it.
    pub name: String,
    /// The name with its parameter types, such as `scale(float*, int)`, for C++ linkage.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub overload: Option<String>,
    /// What launches or `--kernel` call it, and the compiler found to mean it, such as `fill<size_t>`.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub spellings: Vec<String>,
    /// The `.entry` in the PTX.
    pub entry: String,
    /// One for each parameter of the entry, in order.
    pub params: Vec<Param>,
    /// OpenCL's `reqd_work_group_size`, or PTX's `.reqntid`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub required_block: Option<[u32; 3]>,
    /// CUDA's `__launch_bounds__`, or PTX's `.maxntid`.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub max_threads: Option<u32>,
    #[serde(default)]
    pub location: Location,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Param {
    /// Empty where the input has none.
    pub name: String,
    /// The type as the source spells it, for messages.
    pub spelling: String,
    #[serde(rename = "type")]
    pub layout: Layout,
}

/// A value's bytes in the kernel's parameter space.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Layout {
    /// Padding included.
    pub size: u32,
    #[serde(flatten)]
    pub kind: Kind,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
pub enum Kind {
    Bool,
    /// `bits` may be fewer than the size holds; the rest are zero.
    Int {
        bits: u32,
    },
    Float {
        format: FloatFormat,
    },
    /// A generic, global or constant pointer.
    Pointer,
    /// An OpenCL `local` pointer. The parameter is a 32-bit offset into dynamic shared memory.
    Local {
        align: u32,
    },
    /// The parameter is the address of the image's descriptor.
    Image {
        image: ImageKind,
        access: Access,
    },
    /// The parameter is OpenCL C's `CLK_` flags.
    Sampler,
    /// A vector or an array. A 3-wide vector has the size of a 4-wide one.
    Array {
        element: Box<Layout>,
        len: u32,
    },
    /// A union lists its first member.
    Struct {
        fields: Vec<Field>,
    },
    /// Ready PTX does not say what its bits mean: a number suits, as does a buffer if the size is 8.
    Untyped,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum FloatFormat {
    F16,
    Bf16,
    F32,
    F64,
}

impl FloatFormat {
    pub fn element(self) -> ElementType {
        match self {
            Self::F16 => ElementType::F16,
            Self::Bf16 => ElementType::Bf16,
            Self::F32 => ElementType::F32,
            Self::F64 => ElementType::F64,
        }
    }

    /// The bits of the nearest value; `None` where a finite value would become infinite.
    pub fn encode(self, value: f64) -> Option<u64> {
        self.element().encode(Number::Float(value))
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    /// In bits, since a bit-field may start inside a byte.
    pub bit_offset: u32,
    #[serde(rename = "type")]
    pub layout: Layout,
}
