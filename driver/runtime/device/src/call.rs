//! A launch that has been checked against its kernel. Pipelines and the library both launch through it.

use std::borrow::Cow;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Finding, Location};
use kpipe_formats::image::Image;
use kpipe_formats::launch::LaunchOptions;
use kpipe_formats::plan::{Buffer, Launch};
use kpipe_formats::unit::{GLOBAL_OFFSET_VARIABLE, Kernel, PART_VARIABLE, Unit, WORK_DIM_VARIABLE};
use kpipe_formats::view::View;

use crate::bind::{Packed, Resolved, arguments, shape};
use crate::device::{Device, Fault, Geometry, ModuleId};
use crate::dispatch::{Completion, Controls, Dispatch, ThreadFault};
use crate::image;

/// What a `Value::Buffer` stands for.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Slot {
    /// For messages, as in "buffer `x`".
    pub label: String,
    /// For a message that refuses it, as in "the buffer \"x\"".
    pub description: String,
    pub role: Role,
}

#[derive(Clone, Debug)]
#[non_exhaustive]
pub enum Role {
    /// Passed as an address.
    Memory,
    /// Passed as the address of its descriptor.
    Image(Image),
    /// A module's variable in a pipeline file, which no parameter takes.
    Variable,
    /// Passed as these many bytes, whatever type of that size the parameter has.
    Bytes(usize),
    /// The caller gives its buffer's address, and the device makes the view for each launch.
    View(View),
}

/// "a tensor map", "a texture" or "a surface".
pub fn view_noun(view: &View) -> &'static str {
    match view {
        View::TensorMap(_) => "a tensor map",
        View::Texture(..) => "a texture",
        _ => "a surface",
    }
}

impl Slot {
    pub fn new(label: String, description: String, role: Role) -> Self {
        Self {
            label,
            description,
            role,
        }
    }

    pub(crate) fn of(buffer: &Buffer) -> Self {
        let name = &buffer.name;
        let (description, role) = match (&buffer.image, &buffer.variable) {
            (Some(image), _) => (
                format!("the image \"{name}\", which is {image}"),
                Role::Image(image.clone()),
            ),
            (_, Some(_)) => (format!("the variable \"{name}\""), Role::Variable),
            _ => (format!("the buffer \"{name}\""), Role::Memory),
        };
        Self::new(buffer.label(), description, role)
    }
}

/// Whose terms a message uses for what a parameter takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Wording {
    PipelineFile,
    Library,
}

/// What only a kernel's PTX tells. Finding it out takes a pass over the text.
#[derive(Clone, Copy, Debug, Default)]
#[non_exhaustive]
pub struct Declared {
    /// CUDA's `__cluster_dims__`.
    pub cluster: Option<[u32; 3]>,
    pub may_print: bool,
}

impl Declared {
    pub fn of(unit: &Unit, kernel: &Kernel) -> Self {
        let ptx = unit.code.ptx.as_deref().unwrap_or_default();
        // Few modules have clusters, and the search spares parsing the others.
        let parsed = ptx
            .contains(".reqnctapercluster")
            .then(|| kpipe_ptx::parse(ptx));
        let cluster = parsed.and_then(Result::ok).and_then(|module| {
            let mut entries = module.entries();
            let entry = entries.find(|entry| entry.name == kernel.signature.entry)?;
            entry.reqnctapercluster
        });
        Self {
            cluster,
            may_print: ptx.contains("vprintf"),
        }
    }
}

/// A kernel that has been built.
#[derive(Clone, Copy, Debug)]
pub struct Callee<'a> {
    pub(crate) unit: &'a Unit,
    pub(crate) kernel: &'a Kernel,
    pub(crate) declared: Declared,
}

#[derive(Debug)]
pub struct CheckedCall<'a> {
    pub(crate) unit: &'a Unit,
    pub(crate) kernel: &'a Kernel,
    pub(crate) shape: Resolved,
    pub(crate) params: Vec<Packed>,
    options: LaunchOptions,
}

impl<'a> Callee<'a> {
    pub fn new(unit: &'a Unit, kernel: &'a Kernel, declared: Declared) -> Self {
        Self {
            unit,
            kernel,
            declared,
        }
    }

    /// Checks the launch's arguments, shape and options. Fails with every wrong argument at once.
    pub fn check(
        self,
        launch: &Launch,
        options: LaunchOptions,
        slots: &[Slot],
        wording: Wording,
    ) -> Result<CheckedCall<'a>, Vec<Diagnostic>> {
        let packed = arguments::pack(slots, launch, &self.kernel.signature, wording)?;
        let shape = shape::resolve(launch, options, self, packed.dynamic_shared);
        Ok(CheckedCall {
            unit: self.unit,
            kernel: self.kernel,
            shape: shape.map_err(|error| vec![error])?,
            params: packed.params,
            options,
        })
    }
}

impl CheckedCall<'_> {
    /// Set where the simulator can run the launch but a GPU could not.
    pub fn warning(&self) -> Option<&Diagnostic> {
        self.shape.warning.as_ref()
    }

    pub fn geometry(&self) -> Geometry {
        self.shape.geometry
    }

    /// Runs it to its end. `passed` holds the bytes that the kernel gets for each slot.
    pub fn run(
        &self,
        device: &mut dyn Device,
        module: ModuleId,
        slots: &[Slot],
        passed: &[Vec<u8>],
        controls: Controls,
    ) -> Completion {
        let mut completion = match self.prepare(device, module, slots, passed) {
            Ok(params) => {
                let entry = &self.kernel.signature.entry;
                let dispatch = Dispatch {
                    options: self.options,
                    controls,
                    ..Dispatch::new(module, entry, self.shape.geometry, &params)
                };
                self.dispatch(device, dispatch)
                    .unwrap_or_else(Completion::from)
            }
            Err(fault) => fault.into(),
        };
        if let Err(fault) = device.close_views()
            && completion.faults.is_empty()
        {
            completion.faults.push(fault.into());
        }
        for ThreadFault { fault, .. } in &mut completion.faults {
            if fault.code == Code::Trap.name()
                && let Some(misuse) = image::first_misuse(device, slots, passed)
            {
                let site = fault.site.take();
                *fault = Fault { site, ..misuse };
            }
        }
        completion
    }

    /// Launches each part of the range in turn, until one faults.
    fn dispatch(&self, device: &mut dyn Device, mut launch: Dispatch) -> Result<Completion, Fault> {
        let module = launch.module;
        let set = |device: &mut dyn Device, symbol, words: &[u64]| {
            let bytes: Vec<_> = words.iter().flat_map(|word| word.to_le_bytes()).collect();
            set_if_listed(device, self.unit, module, symbol, &bytes)
        };
        let offset = self.shape.global_offset;
        let Some(range) = self.shape.range else {
            set(device, GLOBAL_OFFSET_VARIABLE, &offset)?;
            set(device, PART_VARIABLE, &[0; 15])?;
            return Ok(device.dispatch(&launch));
        };
        let mut whole = Completion::default();
        for part in range.parts() {
            let (first, corrections) = (part.first_item(), part.corrections());
            let first_id = [0, 1, 2].map(|axis| offset[axis].wrapping_add(first[axis]));
            set(device, GLOBAL_OFFSET_VARIABLE, &first_id)?;
            set(device, PART_VARIABLE, corrections.as_flattened())?;
            (launch.geometry.grid, launch.geometry.block) = (part.grid(), part.block());
            let completion = device.dispatch(&launch);
            whole.stdout += &completion.stdout;
            if let Some(elapsed) = completion.elapsed {
                *whole.elapsed.get_or_insert_default() += elapsed;
            }
            whole.faults = completion.faults;
            for (block, _) in whole.faults.iter_mut().flat_map(|it| &mut it.culprit) {
                *block = [0, 1, 2].map(|axis| block[axis] + corrections[0][axis] as u32);
            }
            if !whole.faults.is_empty() {
                break;
            }
        }
        Ok(whole)
    }

    /// Sets the launch's number of dimensions, opens its views, and gives the bytes of its parameters.
    fn prepare(
        &self,
        device: &mut dyn Device,
        module: ModuleId,
        slots: &[Slot],
        passed: &[Vec<u8>],
    ) -> Result<Vec<Vec<u8>>, Fault> {
        let work_dim = self.shape.work_dim.to_le_bytes();
        set_if_listed(device, self.unit, module, WORK_DIM_VARIABLE, &work_dim)?;
        let mut passed = Cow::from(passed);
        for &(_, slot) in self.params.iter().flat_map(|param| &param.places) {
            if let (Role::View(view), Some(&address)) =
                (&slots[slot].role, passed[slot].first_chunk())
            {
                passed.to_mut()[slot] = device.open_view(u64::from_le_bytes(address), view)?;
            }
        }
        Ok(self
            .params
            .iter()
            .map(|param| param.filled(&passed))
            .collect())
    }

    /// Places a fault at its source line, else at its kernel, else at `launched_at`. `title` names the
    /// launch, and `source_line` finds the line of a function's instruction.
    pub fn explain(
        &self,
        fault: ThreadFault,
        title: &str,
        launched_at: &Location,
        source_line: &mut dyn FnMut(&str, usize) -> Option<Location>,
    ) -> Finding {
        let culprit = fault.culprit;
        let fault = Fault::from(fault);
        let mut error = Diagnostic::error(&fault.code, format!("{title}: {}", fault.message));
        error.notes = fault.notes;
        error.help = fault.help;
        if let Some(other) = fault.other_site {
            let line = other
                .source
                .or_else(|| source_line(&other.function, other.instruction));
            error.notes.push(match line {
                Some(Location {
                    file: Some(file),
                    line: Some(line),
                    ..
                }) => format!("the other thread is at {file}:{line}"),
                _ => format!(
                    "the other thread is at line {} of the kernel's PTX",
                    other.ptx_line
                ),
            });
        }
        *error.location = launched_at.clone();
        if let Some(site) = fault.site {
            let kernel = &self.kernel.signature.location;
            match site
                .source
                .or_else(|| source_line(&site.function, site.instruction))
            {
                Some(line) => *error.location = line,
                None => {
                    let (line, function) = (site.ptx_line, site.function);
                    error = error.note(format!(
                        "at line {line} of the kernel's PTX, in `{function}`"
                    ));
                    if kernel.file.is_some() {
                        *error.location = kernel.clone();
                    }
                }
            }
        }
        match culprit {
            Some((block, thread)) => Finding::from(error).in_thread(block, thread),
            None => error.into(),
        }
    }
}

/// Runs the initializer of a unit that has just been loaded, if it has one.
pub fn initialize(
    device: &mut dyn Device,
    unit: &Unit,
    module: ModuleId,
    controls: Controls,
) -> Completion {
    let Some(entry) = &unit.initializer else {
        return Completion::default();
    };
    device.dispatch(&Dispatch {
        controls,
        ..Dispatch::new(module, entry, Geometry::ONE_THREAD, &[])
    })
}

pub(crate) fn set_if_listed(
    device: &mut dyn Device,
    unit: &Unit,
    module: ModuleId,
    symbol: &str,
    bytes: &[u8],
) -> Result<(), Fault> {
    if !unit.variables.iter().any(|listed| listed.symbol == symbol) {
        return Ok(());
    }
    let (address, size) = device.variable(module, symbol)?;
    if size != bytes.len() as u64 {
        let given = bytes.len();
        let message = format!("the variable `{symbol}` has {size} bytes, not {given}");
        return Err(Fault::of(Code::VariableSize, message));
    }
    device.write(address, bytes)
}
