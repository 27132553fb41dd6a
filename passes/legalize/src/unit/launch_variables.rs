//! Defines the variables that the work-item functions read, where the unit uses them.
//!
//! ```text
//! @__kpipe_work_dim = external constant i32   =>   @__kpipe_work_dim = externally_initialized global i32 1
//! ```

use kpipe_core::unit::{
    GLOBAL_OFFSET_VARIABLE, NON_UNIFORM_VARIABLE, PART_VARIABLE, WORK_DIM_VARIABLE,
};
use kpipe_llvm::ir::{Attribute, Attributed, Function, Module, Slot, Space};

use super::settings::UnitSettings;

/// Whether a launch's local size need not divide its global size, as from OpenCL C 2.0 on.
pub fn may_be_non_uniform(kernel: Function<'_>) -> bool {
    kernel.attribute_text("uniform-work-group-size").as_deref() == Some("false")
}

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
    let is_set = UnitSettings::of(module).global_offset;
    let mut changed = dimensions.is_some() | (is_set && allow_parts(module));
    for name in [GLOBAL_OFFSET_VARIABLE, PART_VARIABLE, NON_UNIFORM_VARIABLE] {
        if let Some(variable) = undefined(name) {
            variable.set_initializer(variable.value_type().zero());
            variable.set_constant(!is_set);
            variable.set_externally_initialized(is_set);
            changed = true;
        }
    }
    changed
}

/// Declares the variables by which a launcher sees that it may run a range in parts.
fn allow_parts(module: Module<'_>) -> bool {
    let mut kernels = module.kernels();
    kernels.retain(|kernel| kernel.metadata("kernel_arg_addr_space").is_some());
    if kernels.is_empty() {
        return false;
    }
    let declare = |name, ty| {
        if module.variable(name).is_none() {
            module.add_variable(name, ty, Space::Constant);
        }
    };
    declare(PART_VARIABLE, module.int(64).array(3).array(5));
    if kernels.iter().copied().all(may_be_non_uniform) {
        declare(NON_UNIFORM_VARIABLE, module.int(8));
        // The last groups are smaller than the size that a kernel requires.
        for kernel in kernels {
            if let Some(sizes) = kernel.attribute_text("nvvm.reqntid") {
                kernel.remove_attribute(Slot::Function, "nvvm.reqntid");
                let bound = Attribute::text(module, "nvvm.maxntid", &sizes);
                kernel.add_attribute(Slot::Function, bound);
            }
        }
    }
    true
}
