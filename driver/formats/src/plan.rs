//! The buffers and launches of a pipeline file, with its data files read.

use std::collections::BTreeMap;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use crate::bytes::Bytes;
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Failure, Location};
pub use crate::element::ElementType;
use crate::fp8::Fp8;
use crate::image::{Image, Sampler};
use crate::launch::LaunchOptions;
use crate::view::View;
use crate::{npy, picture};

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Plan {
    /// The images and variables too.
    pub buffers: Vec<Buffer>,
    pub launches: Vec<Launch>,
}

/// What a pipeline file says that a [`Plan`] has no field for.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Extensions {
    /// By index into [`Plan::launches`], for those that have any.
    pub launches: BTreeMap<usize, LaunchOptions>,
    /// By index of launch and of argument. The argument itself is the [`Value::Buffer`] that is seen this way.
    pub views: BTreeMap<(usize, usize), View>,
    /// What these of [`Plan::buffers`] hold. Their `element` is `u8`.
    pub narrow_floats: BTreeMap<usize, Fp8>,
    /// About what is doubtful but allowed.
    pub warnings: Vec<Diagnostic>,
}

impl Extensions {
    pub fn launch(&self, index: usize) -> LaunchOptions {
        self.launches.get(&index).copied().unwrap_or_default()
    }

    pub fn view(&self, launch: usize, argument: usize) -> Option<&View> {
        self.views.get(&(launch, argument))
    }

    /// For callers that take the plan alone, and would run it as if the rest had not been written.
    pub(crate) fn refuse(&self) -> Result<(), Failure> {
        if self.launches.is_empty() && self.views.is_empty() && self.narrow_floats.is_empty() {
            return Ok(());
        }
        let message = "the pipeline file has keys that a `Plan` can't hold, such as `cluster`";
        let error = Code::UnknownKey.error(message);
        Err(Failure::usage(error.help("read it with `read_extended`")))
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
