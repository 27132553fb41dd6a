//! Mends or refuses a cast into a space that the pointer's memory is not in.
//!
//! PTX converts only between a generic address and the space that it points into; the back end leaves the
//! result of any other cast unset. A cast that is only undone again is skipped. One between global and
//! constant memory has an evident meaning, which `lower-constant-pointers` gives it.
//!
//! ```text
//! addrspacecast ptr addrspace(1) %out to ptr addrspace(3)   =>   error
//! ```

use kpipe_llvm::ir::{Builder, Instruction, Module, Opcode, Space, Value, Variable};

use crate::support::finding::{Code, Finding, named};
use crate::support::origin::{compatible, derived, memory_of, variable_of};

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for (variable, cast) in constant_crossings(module) {
        changed |= derived(cast)
            .iter()
            .flat_map(|value| value.users())
            .any(|user| user.as_instruction().is_some());
        variable.expand_users();
    }
    for (variable, cast) in constant_crossings(module) {
        if let Some((from, to)) = crossing(cast).filter(|&(from, to)| !compatible(from, to)) {
            let body = format!(
                "an initializer casts a pointer to `{}` in {from} memory to the {to} address space",
                named(variable.global())
            );
            Finding::refusal(variable.global(), Code::AddressSpace, body)
                .report("use a generic pointer");
        }
    }
    let casts = || {
        module
            .instructions()
            .filter(|at| at.op() == Opcode::AddrSpaceCast)
            .collect::<Vec<_>>()
    };
    for cast in casts() {
        changed |= skip_detour(cast);
    }
    for cast in casts() {
        changed |= judge(cast);
    }
    changed
}

/// The memory that a cast's operand is in and the space that it is cast to, if the two differ.
pub fn crossing(cast: Value<'_>) -> Option<(Space, Space)> {
    let is_memory = |space: &Space| !matches!(space, Space::Generic | Space::Other(_));
    let to = cast
        .ty()
        .space()
        .filter(is_memory)
        .filter(|_| cast.opcode() == Some(Opcode::AddrSpaceCast))?;
    let from = memory_of(cast.operand(0)).filter(is_memory)?;
    (from != to).then_some((from, to))
}

/// The constant expressions that cast a variable's address out of its memory.
pub fn constant_crossings(module: Module<'_>) -> Vec<(Variable<'_>, Value<'_>)> {
    fn expressions(constant: Value<'_>) -> Vec<Value<'_>> {
        let users = constant
            .users()
            .into_iter()
            .filter(|user| user.as_constant().is_some() && user.opcode().is_some());
        users
            .flat_map(|user| [user].into_iter().chain(expressions(user)))
            .collect()
    }
    let mut found = Vec::new();
    for variable in module.variables() {
        variable.drop_dead_users();
        let cast = expressions(variable.value())
            .into_iter()
            .find(|&cast| crossing(cast).is_some());
        found.extend(cast.map(|cast| (variable, cast)));
    }
    found
}

/// Casts the original pointer where `cast` takes one that an earlier cast put into a wrong space.
fn skip_detour(cast: Instruction<'_>) -> bool {
    let (Some(_), Some(space)) = (crossing(cast.operand(0)), cast.ty().space()) else {
        return false;
    };
    cast.replace(Builder::before(cast).to_space(cast.operand(0).operand(0), space));
    true
}

fn judge(cast: Instruction<'_>) -> bool {
    let Some((from, to)) = crossing(cast.value()) else {
        return false;
    };
    if !cast.is_used() {
        cast.erase();
        return true;
    }
    let pointer = match variable_of(cast.value()) {
        Some(variable) => format!(
            "a pointer to `{}` in {from} memory",
            named(variable.global())
        ),
        None => format!("a pointer into {from} memory"),
    };
    let body = format!("{pointer} is cast to the {to} address space");
    if compatible(from, to) {
        Finding::repair(
            cast,
            Code::AddressSpace,
            format!("{body}; it is read as a generic pointer"),
        )
        .report("cast it to a generic pointer, or copy the data");
    } else if !is_guarded(cast) {
        Finding::refusal(
            cast,
            Code::AddressSpace,
            format!("{body}, where it points to nothing"),
        )
        .report("use a generic pointer, or copy the data into that memory");
    }
    false
}

/// Code may test a generic pointer's space first, or take the cast's result only as a number.
fn is_guarded(cast: Instruction<'_>) -> bool {
    let tests_spaces = |at: &Instruction<'_>| {
        at.as_call()
            .is_some_and(|call| call.callee().name().starts_with("llvm.nvvm.isspacep"))
    };
    let only_numbers = cast
        .users()
        .iter()
        .all(|user| matches!(user.opcode(), Some(Opcode::PtrToInt | Opcode::ICmp)));
    only_numbers || cast.function().instructions().iter().any(tests_spaces)
}
