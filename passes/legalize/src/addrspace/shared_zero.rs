//! Tells apart the two things that IR means by address 0 in shared memory.
//!
//! Halide counts dynamic shared memory from there, where a GPU may have put something else. To other front ends
//! it is null, though before sm_90 the first shared variable lies there. A module that loads or stores at a plain
//! number means the former.
//!
//! ```text
//! getelementptr i32, ptr addrspace(3) null, i32 %i   =>   getelementptr i32, ptr addrspace(3) @dynamic, i32 %i
//! icmp eq ptr addrspace(3) %p, null                  =>   icmp eq ptr addrspace(3) %p, addrspacecast (ptr null)
//! ```

use kpipe_llvm::ir::{Instruction, Module, Opcode, Space, Value};

use super::local_params;
use crate::support::origin::origins;

pub fn run(module: Module<'_>) -> bool {
    let shared = module.pointer(Space::Shared);
    let mut uses = Vec::new();
    for at in module.instructions() {
        let numbers = (0..)
            .zip(at.operands())
            .filter(|(_, operand)| operand.ty() == shared && is_number(*operand));
        uses.extend(numbers.map(|(index, _)| (at, index)));
    }
    if uses.is_empty() {
        return false;
    }
    let counts_from_zero = module.instructions().any(accesses_number);
    let mut changed = false;
    for (at, index) in uses {
        let Some(number) = at.operand(index).as_constant() else {
            continue;
        };
        let address = if counts_from_zero {
            local_params::base(module).offset(number.pointer_cast(module.int(64)))
        } else if number.is_zero() && !is_arithmetic(at) {
            module.pointer(Space::Generic).zero().pointer_cast(shared)
        } else {
            continue;
        };
        at.set_operand(index, address.value());
        changed = true;
    }
    changed
}

/// Whether it is a constant address that names no variable.
fn is_number(pointer: Value<'_>) -> bool {
    pointer.as_constant().is_some()
        && match pointer.opcode() {
            Some(Opcode::GetElementPtr) => is_number(pointer.operand(0)),
            Some(Opcode::IntToPtr) => pointer.operand(0).as_int().is_some(),
            _ => pointer.is_zero(),
        }
}

fn accesses_number(at: Instruction<'_>) -> bool {
    let is_shared = |pointer: &Value<'_>| pointer.ty().space() == Some(Space::Shared);
    let Some(address) = at.address().filter(is_shared) else {
        return false;
    };
    let origins = origins(address);
    !origins.is_empty()
        && origins
            .iter()
            .all(|origin| is_shared(origin) && is_number(*origin))
}

/// Code that works an offset out from null, as `offsetof` does, needs it to be 0.
fn is_arithmetic(at: Instruction<'_>) -> bool {
    matches!(at.op(), Opcode::GetElementPtr | Opcode::PtrToInt)
}
