//! A compiled source: its kernels and its variables.

use std::collections::HashMap;
use std::fmt;
use std::sync::{Arc, Mutex};

use kpipe_build::Cancel;
use kpipe_device::{Built, Controls};
use kpipe_formats::code::Code;
use kpipe_formats::source::Language;
use kpipe_formats::text::suggest;
use kpipe_formats::unit::{Code as UnitCode, Unit};

use crate::buffer::Owner;
use crate::error::typed;
use crate::program::{Part, Recipe};
use crate::{Buffer, Device, Diagnostic, Error, Kernel, lock};

/// Its variables keep their values on each device for as long as it, or one of its kernels, lives.
pub struct Module {
    contents: Mutex<Contents>,
    warnings: Vec<Diagnostic>,
}

struct Contents {
    /// With every template instantiated so far.
    recipe: Arc<Recipe>,
    parts: Vec<Arc<Part>>,
    /// The parts' units without their code, to find kernels in.
    catalog: Vec<Unit>,
    /// The entry that each spelling asked for has meant.
    entries: HashMap<String, String>,
}

impl Module {
    pub(crate) fn build(recipe: Recipe, cancel: Option<&Cancel>) -> Result<Self, Error> {
        let recipe = Arc::new(recipe);
        let (parts, warnings) = recipe.build(cancel)?;
        let contents = Contents {
            catalog: catalog(&parts),
            recipe,
            parts,
            entries: HashMap::new(),
        };
        Ok(Self {
            contents: Mutex::new(contents),
            warnings: typed(warnings),
        })
    }

    pub fn warnings(&self) -> &[Diagnostic] {
        &self.warnings
    }

    /// Of CUDA's templates, only those that have been instantiated.
    pub fn kernel_names(&self) -> Vec<String> {
        let contents = lock(&self.contents);
        let kernels = contents.catalog.iter().flat_map(|unit| &unit.kernels);
        kernels
            .map(|kernel| kernel.signature.name.clone())
            .collect()
    }

    /// Takes any spelling that a pipeline's `kernel` takes. A CUDA template is instantiated when it is
    /// first named, which compiles the source again.
    pub fn kernel(&self, name: &str) -> Result<Kernel, Error> {
        let mut contents = lock(&self.contents);
        if !contents.entries.contains_key(name) {
            let entry = match find(&contents.catalog, name) {
                Err(error)
                    if error.has(Code::UnknownKernel)
                        && contents.recipe.language() == Language::Cuda =>
                {
                    contents.instantiate(name)?
                }
                found => found?,
            };
            contents.entries.insert(name.to_owned(), entry);
        }
        Kernel::among(&contents.parts, &contents.entries[name])
    }

    /// The memory of a `__device__`, `__constant__` or program-scope variable on a device.
    pub fn variable(&self, name: &str, device: &Device) -> Result<Buffer, Error> {
        let parts = lock(&self.contents).parts.clone();
        let found = parts
            .iter()
            .find_map(|part| Some((part, part.unit.variable(name)?)));
        let Some((part, variable)) = found else {
            let variables = parts.iter().flat_map(|part| &part.unit.variables);
            let names: Vec<_> = variables.map(|variable| variable.name.as_str()).collect();
            let message = format!("no kernel uses a variable `{name}` that the host can reach");
            let error = Code::UnknownVariable.error(message);
            return Err(Error::launch([error.help(suggest(
                name,
                "variables",
                &names,
            ))]));
        };
        let unit = part.assembled(None)?;
        let mut controls = Controls::default();
        controls.capture_output = false;
        let (address, size) = device.with(|state| {
            let module = part.load(unit, device, &mut *state.raw, controls, &mut String::new())?;
            state
                .raw
                .variable(module, &variable.symbol)
                .map_err(Error::fault)
        })?;
        let owner = Owner::Module {
            _part: part.clone(),
        };
        Ok(Buffer::at(device, address, size as usize, owner))
    }
}

impl Contents {
    /// Returns the entry that `name` means in a new build, and takes over that build's unit for it.
    fn instantiate(&mut self, name: &str) -> Result<String, Error> {
        let recipe = Arc::new(self.recipe.also_launching(name, false));
        let (parts, _) = recipe.build(None)?;
        let entry = find(&catalog(&parts), name)?;
        // `fill<size_t>` may be a kernel that is known by another name.
        if Kernel::among(&self.parts, &entry).is_ok() {
            return Ok(entry);
        }
        let new = Kernel::among(&parts, &entry)?.part;
        let is_replaced = |old: &Arc<Part>| {
            let mut kernels = new.unit.kernels.iter();
            kernels.any(|kernel| old.index_of(&kernel.signature.entry).is_some())
        };
        if self
            .parts
            .iter()
            .any(|old| is_replaced(old) && !old.is_unused())
        {
            let message = format!(
                "kernel `{name}` shares variables or function pointers with a kernel that is in use"
            );
            let help =
                format!("list `{name}` in the option `kernels`, so that they are built together");
            return Err(Error::compile([Code::BadInstantiation
                .error(message)
                .help(help)]));
        }
        self.parts.retain(|old| !is_replaced(old));
        self.parts.push(new);
        self.catalog = catalog(&self.parts);
        self.recipe = recipe;
        Ok(entry)
    }
}

fn catalog(parts: &[Arc<Part>]) -> Vec<Unit> {
    let without_code = |Part { unit, .. }: &Part| Unit {
        source: unit.source.clone(),
        arch: unit.arch,
        kernels: unit.kernels.clone(),
        variables: Vec::new(),
        initializer: None,
        code: UnitCode::default(),
        cached: false,
    };
    parts.iter().map(|part| without_code(part)).collect()
}

/// The entry of the kernel that a launch would mean by `name`.
fn find(units: &[Unit], name: &str) -> Result<String, Error> {
    let built = Built {
        units,
        failed: &[],
        left_out: &[],
    };
    match kpipe_device::find_kernel(&built, name) {
        Ok(Some((_, kernel))) => Ok(kernel.signature.entry.clone()),
        Ok(None) => Err(Error::refusal(
            Code::NotBuilt,
            format!("kernel `{name}` was not built"),
        )),
        Err(error) => Err(Error::launch([error])),
    }
}

impl fmt::Debug for Module {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Module").field(&self.kernel_names()).finish()
    }
}
