//! A program whose kernels can be launched. Each is built when it is first needed.
//!
//! A build must still report every mistake, so a kernel that a later stage could find wrong is built at once.

use std::sync::{Arc, Mutex, OnceLock};

use kpipe_build::Outline;
use kpipe_device::{Completion, Controls, Device, Fault, Form, ModuleId};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure, Location};
use kpipe_formats::signature::Signature;
use kpipe_formats::source::Stage;
use kpipe_formats::unit::{Kernel, Unit};
use kpipe_protocol::internal::opencl::{KernelFacts, ProgramFacts};

use super::recipe::Recipe;
use crate::context::Context;
use crate::device::DEVICE;
use crate::lock;

pub struct Executable {
    pub recipe: Recipe,
    pub(super) outline: Outline,
    pub entries: Vec<Arc<Entry>>,
    pub variable_bytes: u64,
    pub(super) parts: Vec<Part>,
    engine: kpipe_library::Device,
}

/// A kernel, as far as it is known before it is built.
pub struct Entry {
    pub signature: Signature,
    pub facts: KernelFacts,
    part: usize,
}

/// One of the outline's units.
#[derive(Default)]
pub(super) struct Part {
    pub built: OnceLock<Result<Unit, Vec<Diagnostic>>>,
    loaded: Mutex<Option<(ModuleId, Form)>>,
}

impl Executable {
    pub(super) fn new(recipe: Recipe, outline: Outline, context: &Context) -> Self {
        let facts = outline.declared(ProgramFacts::KEY);
        let facts = facts.and_then(|json| serde_json::from_str::<ProgramFacts>(json).ok());
        let facts = facts.unwrap_or_default();
        let mut entries = Vec::new();
        for (entry, facts) in facts.kernels {
            let found = outline.units().enumerate().find_map(|(part, unit)| {
                let signature = kernel_in(unit, &entry)?.signature.clone();
                Some((part, signature))
            });
            entries.extend(found.map(|(part, signature)| {
                Arc::new(Entry {
                    signature,
                    facts,
                    part,
                })
            }));
        }
        Self {
            recipe,
            parts: outline.units().map(|_| Part::default()).collect(),
            outline,
            entries,
            variable_bytes: facts.variable_bytes,
            engine: context.engine.clone(),
        }
    }

    /// Builds the kernels that could still prove wrong, and gives the diagnostics.
    pub(super) fn judge(&self) -> Vec<Diagnostic> {
        let mut diagnostics = Vec::new();
        for entry in self
            .entries
            .iter()
            .filter(|it| it.facts.judged_by.is_some())
        {
            let _ = self.parts[entry.part]
                .built
                .get_or_init(|| self.build(entry.part, &mut diagnostics));
        }
        diagnostics
    }

    /// The entry's unit, and its kernel in that.
    pub fn built(&self, entry: &Entry) -> Result<(&Unit, &Kernel), Vec<Diagnostic>> {
        let built = self.parts[entry.part]
            .built
            .get_or_init(|| self.build(entry.part, &mut Vec::new()));
        let unit = built.as_ref().map_err(Vec::clone)?;
        let name = &entry.signature.name;
        let missing = || vec![Code::NotBuilt.error(format!("kernel `{name}` was not built"))];
        Ok((
            unit,
            kernel_in(unit, &entry.signature.entry).ok_or_else(missing)?,
        ))
    }

    fn with_task<T>(
        &self,
        part: usize,
        work: impl FnOnce(&kpipe_build::Compiler, &kpipe_build::Task) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let entries = self.entries.iter().filter(|entry| entry.part == part);
        // The simulator has no use for a cubin.
        let needed = if DEVICE.is_gpu {
            Stage::Cubin
        } else {
            Stage::Ptx
        };
        let stages = entries.clone().filter_map(|entry| entry.facts.judged_by);
        let names: Vec<_> = entries.map(|entry| &*entry.signature.entry).collect();
        self.recipe
            .with_task(stages.fold(needed, Stage::max), &names, work)
    }

    fn build(&self, part: usize, told: &mut Vec<Diagnostic>) -> Result<Unit, Vec<Diagnostic>> {
        let built = self.with_task(part, |compiler, task| {
            compiler.build_unit(task, &self.outline, part)
        });
        let (unit, diagnostics) = match built {
            Ok(mut output) => (output.units.pop(), output.diagnostics),
            Err(failure) => (None, failure.diagnostics),
        };
        told.extend_from_slice(&diagnostics);
        unit.ok_or(diagnostics)
    }

    /// The first time, this loads the entry's unit and runs its initializer, whose outcome it also gives.
    pub fn load(
        &self,
        entry: &Entry,
        unit: &Unit,
        device: &mut dyn Device,
        controls: Controls,
    ) -> Result<(ModuleId, Form, Completion), Fault> {
        let mut loaded = lock(&self.parts[entry.part].loaded);
        if let Some((module, form)) = *loaded {
            return Ok((module, form, Completion::default()));
        }
        let (module, form) = *loaded.insert(device.load(unit)?);
        Ok((
            module,
            form,
            kpipe_device::initialize(device, unit, module, controls),
        ))
    }

    /// Builds the entry's unit again with lines, to find that of one instruction.
    pub fn source_line(
        &self,
        entry: &Entry,
        unit: &Unit,
        function: &str,
        instruction: usize,
    ) -> Option<Location> {
        let line = self.with_task(entry.part, |compiler, task| {
            Ok(compiler.source_line(task, unit, function, instruction))
        });
        line.ok().flatten()
    }
}

fn kernel_in<'u>(unit: &'u Unit, entry: &str) -> Option<&'u Kernel> {
    unit.kernels
        .iter()
        .find(|kernel| kernel.signature.entry == entry)
}

impl Drop for Executable {
    fn drop(&mut self) {
        for part in &self.parts {
            if let Some((module, _)) = *lock(&part.loaded) {
                kpipe_library::raw::unload(&self.engine, module);
            }
        }
    }
}
