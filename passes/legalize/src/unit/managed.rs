//! Tells the back end which variables are `__managed__`. CUDA's prelude spells that as a section.
//!
//! ```text
//! @count = global i32 0, section "kpipe.managed"   =>   !nvvm.annotations = !{!{ptr @count, !"managed", i32 1}}
//! ```

use kpipe_llvm::ir::{Module, Variable};

pub fn is_managed(variable: Variable<'_>) -> bool {
    variable.section() == "kpipe.managed"
}

pub fn run(module: Module<'_>) -> bool {
    let mut variables = module.variables();
    variables.retain(|&variable| is_managed(variable));
    for variable in &variables {
        variable.leave_section();
        variable.annotate("managed");
    }
    !variables.is_empty()
}
