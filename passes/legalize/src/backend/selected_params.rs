//! Freezes the parameters of a device function that a `select` chooses between.
//!
//! The back end would choose between their addresses, and load once. That puts them on the stack, and ptxas crashes
//! if they are vectors or aggregates.
//!
//! ```text
//! select i1 %c, <4 x i8> %a, <4 x i8> %b   =>   select i1 %c, (freeze %a), (freeze %b)
//! ```

use kpipe_llvm::ir::{Attributed, Builder, Module, Opcode, Slot, Value};

/// With one of these, LLVM drops the `freeze`.
const PROMISES: [&str; 3] = ["noundef", "dereferenceable", "dereferenceable_or_null"];
/// The back end looks through only a few steps.
const MOST_STEPS: u32 = 6;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for function in module.functions() {
        for (index, param) in function.params().into_iter().enumerate() {
            let slot = Slot::Param(index);
            let is_loaded = !function.is_kernel() && !function.has_attribute(slot, "byval");
            if !is_loaded || !is_selected(param, MOST_STEPS) {
                continue;
            }
            for promise in PROMISES {
                function.remove_attribute(slot, promise);
            }
            let frozen = Builder::at_start(function).freeze(param);
            param.replace_uses(frozen);
            frozen
                .as_instruction()
                .inspect(|freeze| freeze.set_operand(0, param));
            changed = true;
        }
    }
    changed
}

fn is_selected(value: Value<'_>, steps: u32) -> bool {
    let mut users = value.users().into_iter().flat_map(Value::as_instruction);
    users.any(|user| match user.op() {
        Opcode::Select => user.operand(1) == value || user.operand(2) == value,
        Opcode::Freeze | Opcode::Load | Opcode::Store | Opcode::ICmp | Opcode::FCmp => false,
        _ => steps > 0 && is_selected(user.value(), steps - 1),
    })
}
