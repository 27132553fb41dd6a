//! Describes the variables that the host sees.

use std::collections::HashMap;

use kpipe_formats::signature::Layout;
use kpipe_formats::unit;
use kpipe_llvm::ir::{Module, Variable};
use kpipe_passes::{is_for_host, original_name};
use kpipe_protocol::names::source_name;

use crate::front::variable_layout;

fn visible(module: Module<'_>) -> impl Iterator<Item = Variable<'_>> {
    let variables = module.variables().into_iter();
    variables.filter(|&variable| is_for_host(variable))
}

/// Each variable's type by its symbol, to be noted before the late passes turn some into bytes.
pub fn layouts(module: Module<'_>) -> HashMap<String, Layout> {
    visible(module)
        .map(|variable| (variable.name(), variable_layout(variable)))
        .collect()
}

pub fn host_variables(
    module: Module<'_>,
    mut layouts: HashMap<String, Layout>,
) -> Vec<unit::Variable> {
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
    visible(module).map(describe).collect()
}
