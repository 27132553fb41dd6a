//! Which of a unit's symbols the host sees.

use std::collections::HashMap;

use kpipe_formats::signature::Layout;
use kpipe_formats::unit::{self, GLOBAL_OFFSET_VARIABLE, WORK_DIM_VARIABLE};
use kpipe_llvm::ir::{Linkage, Module, Space, Variable};
use kpipe_passes::{INITIALIZER, original_name};
use kpipe_protocol::names::source_name;

use crate::front::variable_layout;

fn is_for_host(variable: Variable<'_>) -> bool {
    let can_change =
        variable.is_externally_initialized() || (!variable.is_constant() && !variable.is_local());
    can_change && !variable.is_declaration() && variable.space() != Space::Shared
}

/// Makes all else internal, so that the optimizer knows every use of it.
pub fn keep_only(module: Module<'_>, entries: &[String]) {
    for global in module
        .globals()
        .into_iter()
        .filter(|global| !global.is_declaration())
    {
        let name = global.name();
        let is_visible = name == INITIALIZER
            || entries.contains(&name)
            || global.as_variable().is_some_and(is_for_host);
        if is_visible {
            global.set_linkage(Linkage::External);
        } else if !global.is_local() && !name.starts_with("llvm.") {
            global.set_linkage(Linkage::Internal);
        }
    }
}

/// Defines the variables that the work-item functions read, where the unit uses them.
pub fn define_launch_variables(module: Module<'_>, global_offset: bool) {
    let undefined = |name| {
        module
            .variable(name)
            .filter(|variable| variable.is_declaration())
    };
    if let Some(dimensions) =
        undefined(WORK_DIM_VARIABLE).filter(|variable| variable.value_type() == module.int(32))
    {
        dimensions.set_initializer(module.int(32).int(1));
        dimensions.set_constant(false);
        dimensions.set_externally_initialized(true);
    }
    if let Some(offset) = undefined(GLOBAL_OFFSET_VARIABLE) {
        offset.set_initializer(offset.value_type().zero());
        offset.set_constant(!global_offset);
        offset.set_externally_initialized(global_offset);
    }
}

/// Each variable's type by its symbol, to be noted before the late passes turn some into bytes.
pub fn layouts(module: Module<'_>) -> HashMap<String, Layout> {
    let visible = module
        .variables()
        .into_iter()
        .filter(|&variable| is_for_host(variable));
    visible
        .map(|variable| (variable.name(), variable_layout(variable)))
        .collect()
}

pub fn host_variables(
    module: Module<'_>,
    mut layouts: HashMap<String, Layout>,
) -> Vec<unit::Variable> {
    let visible = module
        .variables()
        .into_iter()
        .filter(|&variable| is_for_host(variable));
    let describe = |variable: Variable<'_>| unit::Variable {
        name: source_name(&original_name(variable.global())),
        symbol: variable.name(),
        size: variable.size(),
        declared: Some(
            layouts
                .remove(&variable.name())
                .unwrap_or_else(|| variable_layout(variable)),
        ),
    };
    visible.map(describe).collect()
}
