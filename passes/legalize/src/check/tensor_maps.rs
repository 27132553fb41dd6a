//! Refuses a tensor map on the stack, where no bulk copy can read it.
//!
//! A kernel's parameter is copied there once its address is taken, unless it is `__grid_constant__`.
//!
//! ```text
//! asm "prefetch.tensormap [$0];"(ptr byval %map)   =>   error
//! ```

use kpipe_llvm::ir::{Attributed, Instruction, Module, Opcode, Slot, Value};

use crate::asm::Statement;
use crate::support::finding::{Code, Finding, named};
use crate::support::origin::roots;

/// The modifiers of the instructions that take a map. None of their operands may lie on the stack.
const MODIFIERS: [&str; 2] = [".tensor", ".tensormap"];

pub fn run(module: Module<'_>) -> bool {
    for at in module.instructions().filter(|&at| takes_a_map(at)) {
        if at.operands().any(is_on_the_stack) {
            let body = format!(
                "`{}` uses a tensor map on its stack, where a GPU can't read one: a parameter must be \
                 `const __grid_constant__`",
                named(at.function().global())
            );
            Finding::refusal(at, Code::AddressSpace, body).report(
                "declare it so and don't copy it, or keep the map in global or constant memory",
            );
        }
    }
    false
}

fn takes_a_map(at: Instruction<'_>) -> bool {
    let Some(call) = at.as_call() else {
        return false;
    };
    if call.callee().as_inline_asm().is_some() {
        let statement = Statement { call };
        return (MODIFIERS.iter()).any(|modifier| statement.has_instruction_with(modifier));
    }
    let parts = at.intrinsic().unwrap_or_default().split('.');
    parts
        .into_iter()
        .any(|part| MODIFIERS.iter().any(|modifier| modifier[1..] == *part))
}

fn is_on_the_stack(operand: Value<'_>) -> bool {
    let pointer = match operand.opcode() {
        Some(Opcode::PtrToInt) => operand.operand(0),
        _ => operand,
    };
    if pointer.ty().space().is_none() {
        return false;
    }
    let roots = roots(pointer);
    let is_local = |&root: &Value<'_>| root.opcode() == Some(Opcode::Alloca) || is_copied(root);
    !roots.is_empty() && roots.iter().all(is_local)
}

fn is_copied(param: Value<'_>) -> bool {
    let Some(function) = param.param_of() else {
        return false;
    };
    let index = function.params().iter().position(|&own| own == param);
    index.map(Slot::Param).is_some_and(|slot| {
        function.has_attribute(slot, "byval") && !function.has_attribute(slot, "nvvm.grid_constant")
    })
}
