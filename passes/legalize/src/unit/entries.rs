//! Makes internal all but the unit's entries and the variables that the host can set.
//!
//! The optimizer then knows every use of the rest.
//!
//! ```text
//! define void @helper()   =>   define internal void @helper()
//! ```

use std::collections::HashSet;

use kpipe_llvm::ir::{Linkage, Module, Space, Variable};

use super::settings::UnitSettings;
use crate::front::relocatable::is_for_linker;
use crate::support::initializer::INITIALIZER;

/// Whether the host may set or read it.
pub fn is_for_host(variable: Variable<'_>) -> bool {
    let can_change =
        variable.is_externally_initialized() || (!variable.is_constant() && !variable.is_local());
    can_change && !variable.is_declaration() && variable.space() != Space::Shared
}

pub fn run(module: Module<'_>) -> bool {
    let entries: HashSet<_> = UnitSettings::of(module).entries.into_iter().collect();
    let mut changed = false;
    for global in module
        .globals()
        .into_iter()
        .filter(|&global| !global.is_declaration() && !is_for_linker(global))
    {
        let (name, old) = (global.name(), global.linkage());
        if name == INITIALIZER
            || entries.contains(&name)
            || global.as_variable().is_some_and(is_for_host)
        {
            global.set_linkage(Linkage::External);
        } else if !global.is_local() && !name.starts_with("llvm.") {
            global.set_linkage(Linkage::Internal);
        }
        changed |= global.linkage() != old;
    }
    changed
}
