//! The shape and the settings of one launch, and its result.

use kpipe_build::Cancel;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Location;
use kpipe_formats::launch::LaunchOptions;
use kpipe_formats::plan::{self, Argument, Shape, Value};
use kpipe_formats::report::DeviceKind;

use crate::{Check, Device, Diagnostic, Error};

/// A number, or up to three, with x first.
pub trait Sizes {
    fn sizes(self) -> Vec<usize>;
}

impl Sizes for usize {
    fn sizes(self) -> Vec<usize> {
        vec![self]
    }
}

impl<const AXES: usize> Sizes for [usize; AXES] {
    fn sizes(self) -> Vec<usize> {
        self.to_vec()
    }
}

impl Sizes for Vec<usize> {
    fn sizes(self) -> Vec<usize> {
        self
    }
}

/// It has a grid and a block as in CUDA, or a global size as in OpenCL.
#[derive(Clone, Debug, Default)]
pub struct Launch {
    grid: Option<Vec<usize>>,
    block: Option<Vec<usize>>,
    global_size: Option<Vec<usize>>,
    local_size: Option<Vec<usize>>,
    global_offset: Option<Vec<usize>>,
    shared: u32,
    pub(crate) options: LaunchOptions,
    pub(crate) device: Option<Device>,
    pub(crate) check: Check,
    pub(crate) step_limit: Option<u64>,
    pub(crate) cancel: Option<Cancel>,
    pub(crate) capture_output: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct LaunchResult {
    pub device: DeviceKind,
    /// What the kernel printed. From a GPU, only with [`Launch::capture_output`].
    pub stdout: String,
    pub warnings: Vec<Diagnostic>,
}

macro_rules! setters {
    ($($(#[$doc:meta])* $name:ident($value:ident: $ty:ty) $($field:ident).+ = $stored:expr;)*) => {$(
        $(#[$doc])*
        #[must_use]
        pub fn $name(mut self, $value: $ty) -> Self {
            self.$($field).+ = $stored;
            self
        }
    )*};
}

impl Launch {
    pub fn new() -> Self {
        Self::default()
    }

    setters! {
        grid(blocks: impl Sizes) grid = Some(blocks.sizes());
        block(threads: impl Sizes) block = Some(threads.sizes());
        global_size(items: impl Sizes) global_size = Some(items.sizes());
        /// By default, kpipe chooses one that divides the global size.
        local_size(items: impl Sizes) local_size = Some(items.sizes());
        global_offset(items: impl Sizes) global_offset = Some(items.sizes());
        /// CUDA's dynamic shared memory.
        shared(bytes: u32) shared = bytes;
        /// For each thread, where recursion needs more than kpipe gives unasked.
        stack(bytes: u32) options.stack = Some(bytes);
        /// Blocks in a cluster, along each axis.
        cluster(blocks: [u32; 3]) options.cluster = Some(blocks);
        /// All blocks are resident at once, so that they may wait for each other.
        cooperative(is_cooperative: bool) options.cooperative = is_cooperative;
        /// By default, that of the arguments' buffers, else the simulator for a check, else [`Device::auto`].
        device(device: &Device) device = Some(device.clone());
        check(check: Check) check = check;
        /// How many steps a block may take on the simulator before it counts as endless.
        step_limit(steps: u64) step_limit = Some(steps);
        cancel(cancel: &Cancel) cancel = Some(cancel.clone());
        /// A GPU prints to the process's standard output. This redirects it while a kernel that prints runs.
        capture_output(captures: bool) capture_output = captures;
    }

    pub(crate) fn has_offset(&self) -> bool {
        self.global_offset
            .iter()
            .flatten()
            .any(|&offset| offset != 0)
    }

    pub(crate) fn is_uneven(&self) -> bool {
        let global = self.global_size.iter().flatten();
        let mut sizes = global.zip(self.local_size.iter().flatten());
        sizes.any(|(all, &each)| !all.is_multiple_of(each))
    }

    /// As a pipeline file would have it.
    pub(crate) fn planned(&self, kernel: &str, values: Vec<Value>) -> Result<plan::Launch, Error> {
        let shape = self.shape().map_err(|problem| {
            Error::refusal(
                Code::LaunchShape,
                format!("the launch of kernel `{kernel}` {problem}"),
            )
        })?;
        let argument = |value| Argument {
            value,
            location: Location::default(),
        };
        Ok(plan::Launch {
            name: kernel.to_owned(),
            kernel: kernel.to_owned(),
            source: None,
            shape,
            shared: self.shared,
            args: values.into_iter().map(argument).collect(),
            settings: Vec::new(),
            expectations: Vec::new(),
            saves: Vec::new(),
            location: Location::default(),
        })
    }

    fn shape(&self) -> Result<Shape, String> {
        let (local, offset) = (self.local_size.as_deref(), self.global_offset.as_deref());
        match (&self.grid, &self.block, &self.global_size) {
            (Some(grid), Some(block), None) if local.or(offset).is_none() => Ok(Shape::Grid {
                grid: convert("grid", grid)?,
                block: convert("block", block)?,
            }),
            (None, None, Some(global)) => {
                if local
                    .into_iter()
                    .chain(offset)
                    .any(|sizes| sizes.len() != global.len())
                {
                    return Err("needs as many numbers in `local_size` and `global_offset` as in `global_size`".to_owned());
                }
                Ok(Shape::Range {
                    global: convert("global_size", global)?,
                    local: local
                        .map(|sizes| convert("local_size", sizes))
                        .transpose()?,
                    offset: offset
                        .map(|sizes| convert("global_offset", sizes))
                        .transpose()?,
                })
            }
            _ => Err(
                "needs `grid` and `block`, or else `global_size` with an optional `local_size`"
                    .to_owned(),
            ),
        }
    }
}

fn convert<T: TryFrom<usize>>(key: &str, sizes: &[usize]) -> Result<Vec<T>, String> {
    if !(1..=3).contains(&sizes.len()) {
        return Err(format!(
            "has {} numbers in `{key}`, which takes from one to three",
            sizes.len()
        ));
    }
    let fit =
        |&size| T::try_from(size).map_err(|_| format!("has {size} in `{key}`, which is too large"));
    sizes.iter().map(fit).collect()
}
