//! The modules that a simulator has loaded.

use crate::ModuleId;
use crate::fault::{Code, Failure};
use crate::load::load;
use crate::memory::{Globals, address};
use crate::program::{Program, Target};

#[derive(Default)]
pub struct Modules {
    /// A module's place here decides its addresses. Places are reused, so each has a serial number too.
    slots: Vec<Option<(u64, Program)>>,
    loaded: u64,
}

impl Modules {
    pub fn load(
        &mut self,
        parts: &[&str],
        built_for: Option<Target>,
        globals: &mut Globals,
    ) -> Result<ModuleId, Failure> {
        let vacant = self.slots.iter().position(Option::is_none);
        let slot = vacant.unwrap_or(self.slots.len());
        if slot >= address::MAX_MODULES {
            let message = format!("the simulator holds at most {slot} modules");
            return Err(Failure::new(Code::OutOfMemory, message));
        }
        let program = load(parts, built_for, slot, globals)?;
        if vacant.is_none() {
            self.slots.push(None);
        }
        self.loaded += 1;
        self.slots[slot] = Some((self.loaded, program));
        Ok(ModuleId {
            slot,
            serial: self.loaded,
        })
    }

    pub fn unload(&mut self, module: ModuleId, globals: &mut Globals) -> Result<(), Failure> {
        for &variable in &self.get(module)?.global_variables {
            globals.release(variable);
        }
        self.slots[module.slot] = None;
        Ok(())
    }

    pub fn get(&self, module: ModuleId) -> Result<&Program, Failure> {
        match self.slots.get(module.slot) {
            Some(Some((serial, program))) if *serial == module.serial => Ok(program),
            _ => Err(Failure::new(
                Code::InvalidLaunch,
                "this module was unloaded, or loaded by another simulator",
            )),
        }
    }

    /// The module whose constants a generic address points into.
    pub fn holding(&self, address: u64) -> Option<&Program> {
        let (_, program) = self.slots.get(address::const_module(address)?)?.as_ref()?;
        Some(program)
    }
}
