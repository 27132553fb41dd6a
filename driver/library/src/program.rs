//! One build of a source, and the units that it made.

use std::sync::{Arc, Mutex, OnceLock};

use kpipe_build::{Cancel, Compiler, Launched, MemoryFile, Request, Task};
use kpipe_device::{Controls, Declared, ModuleId};
use kpipe_formats::arch::Limits;
use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_formats::source::Language;
use kpipe_formats::unit::Unit;
use kpipe_ptx::Space;

use crate::device::{Device, Garbage};
use crate::dtype::DeclaredParam;
use crate::{Error, lock};

/// All that it takes to build a source again.
#[derive(Clone)]
pub(crate) struct Recipe {
    pub compiler: Arc<Compiler>,
    pub files: Arc<[MemoryFile]>,
    pub request: Request,
}

impl Recipe {
    pub fn language(&self) -> Language {
        self.request.sources[0].language
    }

    pub fn also_launching(&self, kernel: &str, has_offset: bool) -> Self {
        let mut recipe = self.clone();
        recipe.request.launched.push(Launched {
            kernel: kernel.to_owned(),
            source: None,
            has_offset,
        });
        recipe
    }

    fn task<'a>(&'a self, cancel: Option<&'a Cancel>) -> Task<'a> {
        let mut task = Task::new(&self.request);
        task.files = &self.files;
        task.cancel = cancel;
        task
    }

    /// Gives the units, and the warnings.
    pub fn build(
        self: &Arc<Self>,
        cancel: Option<&Cancel>,
    ) -> Result<(Vec<Arc<Part>>, Vec<Diagnostic>), Error> {
        let built = self.compiler.build(&self.task(cancel));
        let mut compiled = built.map_err(|failure| Error::compile(failure.diagnostics))?;
        let mut diagnostics = std::mem::take(&mut compiled.output.diagnostics);
        if diagnostics.iter().any(Diagnostic::is_error) {
            return Err(Error::compile(diagnostics));
        }
        let mut parts = Vec::new();
        for mut unit in std::mem::take(&mut compiled.output.units) {
            if self.language() == Language::Ptx || only_ptxas_can_judge(&unit) {
                diagnostics.extend(self.assemble(&mut unit, cancel)?);
            }
            let facts = unit.kernels.iter().map(|kernel| {
                let json = compiled.declared_params(&unit.source, &kernel.signature.entry);
                let params = json.and_then(|json| serde_json::from_str::<Vec<_>>(json).ok());
                Facts {
                    declared: Declared::of(&unit, kernel),
                    params: params.filter(|params| params.len() == kernel.signature.params.len()),
                }
            });
            parts.push(Arc::new(Part {
                recipe: self.clone(),
                facts: facts.collect(),
                unit,
                assembled: OnceLock::new(),
                loaded: Mutex::default(),
            }));
        }
        Ok((parts, diagnostics))
    }

    fn assemble(&self, unit: &mut Unit, cancel: Option<&Cancel>) -> Result<Vec<Diagnostic>, Error> {
        let assembled = self.compiler.assemble(&self.task(cancel), unit);
        assembled.map_err(|failure| Error::compile(failure.diagnostics))
    }
}

/// ptxas takes about as long as all before it, so it waits for the first use of a cubin. But a user's
/// mistake in inline asm, or in the size of shared memory, is to show when the source is compiled.
fn only_ptxas_can_judge(unit: &Unit) -> bool {
    let ptx = unit.code.ptx.as_deref().unwrap_or_default();
    let has_too_much_shared = |module: kpipe_ptx::Module| {
        let bodies = module.functions.iter().flat_map(|function| &function.body);
        let inner = bodies
            .flat_map(|body| &body.scopes)
            .flat_map(|scope| &scope.variables);
        let shared = inner
            .chain(&module.variables)
            .filter(|variable| variable.space == Space::Shared);
        shared.map(|variable| variable.size).sum::<u64>() > Limits::STATIC_SHARED_BYTES.into()
    };
    ptx.contains("// begin inline asm")
        || (ptx.contains(".shared") && kpipe_ptx::parse(ptx).is_ok_and(has_too_much_shared))
}

/// What is known of a kernel beside its signature.
pub(crate) struct Facts {
    pub declared: Declared,
    /// IR and PTX don't say what their pointers point to.
    pub params: Option<Vec<DeclaredParam>>,
}

/// A unit, with its copies on devices.
pub(crate) struct Part {
    pub recipe: Arc<Recipe>,
    /// It may lack its cubin.
    pub unit: Unit,
    /// For each of the unit's kernels.
    pub facts: Vec<Facts>,
    assembled: OnceLock<Unit>,
    loaded: Mutex<Vec<(Device, ModuleId)>>,
}

impl Part {
    /// Among the unit's kernels.
    pub fn index_of(&self, entry: &str) -> Option<usize> {
        let mut kernels = self.unit.kernels.iter();
        kernels.position(|kernel| kernel.signature.entry == entry)
    }

    /// With its cubin and its kernels' resources.
    pub fn assembled(&self, cancel: Option<&Cancel>) -> Result<&Unit, Error> {
        if self.unit.code.cubin.is_some() {
            return Ok(&self.unit);
        }
        if let Some(unit) = self.assembled.get() {
            return Ok(unit);
        }
        let mut unit = self.unit.clone();
        self.recipe.assemble(&mut unit, cancel)?;
        Ok(self.assembled.get_or_init(|| unit))
    }

    /// Whether a second copy would start from the same state as this one.
    pub fn is_unused(self: &Arc<Self>) -> bool {
        Arc::strong_count(self) == 1 && lock(&self.loaded).is_empty()
    }

    /// The first time on a device, this loads it and runs its initializer, whose text it adds to `printed`.
    pub fn load(
        &self,
        unit: &Unit,
        device: &Device,
        raw: &mut dyn kpipe_device::Device,
        controls: Controls,
        printed: &mut String,
    ) -> Result<ModuleId, Error> {
        // The caller holds the device, so no other thread loads it there meanwhile.
        if let Some((_, module)) = lock(&self.loaded).iter().find(|(known, _)| known == device) {
            return Ok(*module);
        }
        let (module, _) = raw.load(unit).map_err(Error::fault)?;
        let initialized = kpipe_device::initialize(raw, unit, module, controls);
        *printed += &initialized.stdout;
        if let Some(fault) = initialized.faults.into_iter().next() {
            device.discard(Garbage::Module(module));
            return Err(Error::fault(fault.into()));
        }
        lock(&self.loaded).push((device.clone(), module));
        Ok(module)
    }

    pub fn source_line(&self, unit: &Unit, function: &str, instruction: usize) -> Option<Location> {
        let recipe = &self.recipe;
        recipe
            .compiler
            .source_line(&recipe.task(None), unit, function, instruction)
    }
}

impl Drop for Part {
    fn drop(&mut self) {
        for (device, module) in lock(&self.loaded).drain(..) {
            device.discard(Garbage::Module(module));
        }
    }
}
