//! The copies of each function: one for each choice of address spaces that some call makes.

use std::collections::HashSet;

use crate::c::{Module, Op};
use crate::source::Program;
use crate::spaces::Space;

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Instance {
    pub function: usize,
    /// One for each of the function's `interface`.
    pub chosen: Vec<Space>,
}

impl Instance {
    pub fn of_kernel(module: &Module, function: usize) -> Self {
        let kernel = &module.functions[function];
        let chosen = kernel
            .interface
            .iter()
            .map(|&var| kernel.spaces.allowed(var)[0]);
        let chosen = chosen.collect();
        Self { function, chosen }
    }

    /// The space of each of the function's variables.
    pub fn spaces(&self, module: &Module) -> Vec<Space> {
        let function = &module.functions[self.function];
        function.spaces.resolve(&function.interface, &self.chosen)
    }

    pub fn callees(&self, module: &Module) -> Vec<Self> {
        let (resolved, mut callees) = (self.spaces(module), Vec::new());
        module.functions[self.function]
            .body
            .walk_exprs(&mut |expr| {
                if let Op::Call { function, spaces } = &expr.op {
                    let chosen = spaces.iter().map(|var| resolved[var.0]).collect();
                    let function = *function;
                    callees.push(Self { function, chosen });
                }
            });
        callees
    }
}

fn callees_first(
    module: &Module,
    roots: Vec<Instance>,
    seen: &mut HashSet<Instance>,
    out: &mut Vec<Instance>,
) {
    for instance in roots {
        if seen.insert(instance.clone()) {
            callees_first(module, instance.callees(module), seen, out);
            out.push(instance);
        }
    }
}

/// In the source's order, as far as each can still come after those that it calls.
pub fn reached(program: &Program, module: &Module, kernels: &[usize], main: &str) -> Vec<Instance> {
    let kernels = kernels.iter().map(|&it| Instance::of_kernel(module, it));
    let (mut all, mut ordered) = (Vec::new(), Vec::new());
    callees_first(module, kernels.collect(), &mut HashSet::new(), &mut all);
    all.sort_by_key(|instance| {
        let at = program[module.functions[instance.function].source].named.at;
        // By the end, so that a lambda comes before the function around it.
        at.map(|at| (program[at.file].is_called(main), at.file, at.end))
    });
    callees_first(module, all, &mut HashSet::new(), &mut ordered);
    ordered
}
