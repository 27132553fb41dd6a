//! Defines the variables that the work-item functions read, where the unit uses them.
//!
//! ```text
//! @__kpipe_work_dim = external constant i32   =>   @__kpipe_work_dim = externally_initialized global i32 1
//! ```

use kpipe_core::unit::{GLOBAL_OFFSET_VARIABLE, WORK_DIM_VARIABLE};
use kpipe_llvm::ir::Module;

use super::settings::UnitSettings;

pub fn run(module: Module<'_>) -> bool {
    let undefined = |name| {
        module
            .variable(name)
            .filter(|variable| variable.is_declaration())
    };
    let dimensions =
        undefined(WORK_DIM_VARIABLE).filter(|variable| variable.value_type() == module.int(32));
    if let Some(dimensions) = dimensions {
        dimensions.set_initializer(module.int(32).int(1));
        dimensions.set_constant(false);
        dimensions.set_externally_initialized(true);
    }
    let offset = undefined(GLOBAL_OFFSET_VARIABLE);
    if let Some(offset) = offset {
        let is_set = UnitSettings::of(module).global_offset;
        offset.set_initializer(offset.value_type().zero());
        offset.set_constant(!is_set);
        offset.set_externally_initialized(is_set);
    }
    dimensions.is_some() || offset.is_some()
}
