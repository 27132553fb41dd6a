//! A device's loaded modules, by their [`ModuleId`].

use std::collections::HashMap;

use kpipe_formats::code::Code;

use crate::device::{Fault, ModuleId};

/// No id is given twice, so that of an unloaded module stays invalid.
pub(crate) struct Modules<T> {
    loaded: HashMap<usize, T>,
    next: usize,
}

impl<T> Modules<T> {
    pub fn new() -> Self {
        Self {
            loaded: HashMap::new(),
            next: 0,
        }
    }

    pub fn add(&mut self, module: T) -> ModuleId {
        let id = self.next;
        self.next += 1;
        self.loaded.insert(id, module);
        ModuleId(id)
    }

    pub fn get(&self, id: ModuleId) -> Result<&T, Fault> {
        self.loaded.get(&id.0).ok_or_else(not_loaded)
    }

    pub fn remove(&mut self, id: ModuleId) -> Result<T, Fault> {
        self.loaded.remove(&id.0).ok_or_else(not_loaded)
    }
}

fn not_loaded() -> Fault {
    Fault::of(
        Code::InvalidLaunch,
        "the module is not loaded on this device",
    )
}
