//! The buffers and launches of a pipeline file, with its data files read.

use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::bytes::Bytes;
use crate::diagnostic::Location;
use crate::image::{Image, Sampler, picture};
use crate::npy;

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The images and variables too.
    pub buffers: Vec<Buffer>,
    pub launches: Vec<Launch>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ElementType {
    I8,
    I16,
    I32,
    I64,
    U8,
    U16,
    U32,
    U64,
    F16,
    Bf16,
    F32,
    F64,
}

impl ElementType {
    pub fn size(self) -> usize {
        match self {
            Self::I8 | Self::U8 => 1,
            Self::I16 | Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::I32 | Self::U32 | Self::F32 => 4,
            Self::I64 | Self::U64 | Self::F64 => 8,
        }
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Buffer {
    pub name: String,
    pub element: ElementType,
    /// The first contents, little-endian.
    pub bytes: Bytes,
    pub image: Option<Image>,
    pub variable: Option<VariableTable>,
}

/// Marks a buffer that stands for the `__constant__` or `__device__` variable of its name.
#[derive(Clone, Debug, PartialEq)]
pub struct VariableTable {
    /// Otherwise the variable starts with the value that the source gives it.
    pub has_contents: bool,
    pub location: Location,
}

impl Buffer {
    /// What messages call it: "buffer `x`", "image `x`" or "variable `x`".
    pub fn label(&self) -> String {
        let noun = match (&self.image, &self.variable) {
            (Some(_), _) => "image",
            (_, Some(_)) => "variable",
            _ => "buffer",
        };
        format!("{noun} `{}`", self.name)
    }

    pub fn elements(&self) -> usize {
        self.bytes.size() / self.element.size()
    }

    /// Writes `contents` in the format that the extension of `path` asks for.
    pub fn save(
        &self,
        contents: &mut dyn Read,
        path: &Path,
        out: &mut impl Write,
    ) -> io::Result<()> {
        if let Some(image) = self.image.as_ref().filter(|_| picture::is_png(path)) {
            let mut pixels = Vec::new();
            contents.read_to_end(&mut pixels)?;
            return picture::write(out, image, &pixels);
        }
        if npy::is_npy(path) {
            let shape = self
                .image
                .as_ref()
                .map_or(vec![self.elements() as u64], Image::shape);
            npy::write_header(out, self.element, &shape)?;
        }
        io::copy(contents, out).map(drop)
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Launch {
    /// The launch's `name`, else its kernel's.
    pub name: String,
    pub kernel: String,
    pub source: Option<String>,
    pub shape: Shape,
    /// Bytes of CUDA dynamic shared memory.
    pub shared: u32,
    pub args: Vec<Argument>,
    pub settings: Vec<Setting>,
    pub expectations: Vec<Expectation>,
    pub saves: Vec<Save>,
    /// The launch's `kernel` key in the pipeline file.
    pub location: Location,
}

/// Each list has one to three entries, as written, and the lists of a `Range` are equally long.
#[derive(Clone, Debug, PartialEq)]
pub enum Shape {
    Grid {
        grid: Vec<u32>,
        block: Vec<u32>,
    },
    Range {
        global: Vec<u64>,
        local: Option<Vec<u32>>,
        offset: Option<Vec<u64>>,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Argument {
    pub value: Value,
    pub location: Location,
}

/// A launch's `set.NAME`. The value gets its type from the variable's declaration.
#[derive(Clone, Debug, PartialEq)]
pub struct Setting {
    pub variable: String,
    pub value: Value,
    pub location: Location,
}

/// An argument as written. It gets its type from the kernel's signature.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    Bool(bool),
    Int(i128),
    Float(f64),
    List(Vec<Value>),
    /// An index into [`Plan::buffers`].
    Buffer(usize),
    Local {
        bytes: u32,
    },
    Null,
    Sampler(Sampler),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Expectation {
    /// An index into [`Plan::buffers`].
    pub buffer: usize,
    pub wanted: Wanted,
    pub tolerance: Tolerance,
    pub location: Location,
}

/// Of the same element type and length as the buffer that it is compared with.
#[derive(Clone, Debug, PartialEq)]
pub enum Wanted {
    Bytes(Bytes),
    /// Another buffer's contents after the launch.
    Buffer(usize),
}

/// Under every tolerance NaN matches NaN, and +0 matches -0.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Tolerance {
    Exact,
    /// For integers, the plain difference.
    Ulp(u64),
    /// `|got - wanted| <= atol + rtol * |wanted|`
    Close {
        rtol: f64,
        atol: f64,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Save {
    /// An index into [`Plan::buffers`].
    pub buffer: usize,
    /// As written.
    pub path: PathBuf,
    pub location: Location,
}
