//! Moves each `alloca` to the generic space, the only one that the back end lays out correctly.
//!
//! One that claims shared memory in a module with barriers is evidently the block's, and becomes a variable.
//!
//! ```text
//! %a = alloca i32, addrspace(5)   =>   %slot = alloca i32
//!                                      %a = addrspacecast ptr %slot to ptr addrspace(5)
//! ```

use kpipe_llvm::ir::{Builder, Instruction, Linkage, Module, Opcode, Space, Value};

use crate::support::finding::{Code, Finding};

pub fn run(module: Module<'_>) -> bool {
    let misplaced =
        |at: &Instruction<'_>| at.op() == Opcode::Alloca && at.ty().space() != Some(Space::Generic);
    let mut changed = false;
    for alloca in module.instructions().filter(misplaced).collect::<Vec<_>>() {
        changed |= relocate(alloca);
    }
    changed
}

fn relocate(alloca: Instruction<'_>) -> bool {
    let (Some(space), Some(ty)) = (alloca.ty().space(), alloca.element_type()) else {
        return false;
    };
    let (module, builder) = (alloca.module(), Builder::before(alloca));
    let described = format!(
        "the alloca `%{}` is in the {space} address space",
        alloca.name()
    );
    let help = "leave out its address space, or declare a variable in that space";
    let slot = || {
        let slot = builder.alloca_array(ty, alloca.operand(0));
        slot.set_alignment(alloca.alignment());
        slot.value()
    };
    let retypable = can_retype(alloca.value());
    let count = alloca
        .operand(0)
        .as_int()
        .filter(|_| space == Space::Shared && (!retypable || has_barrier(module)));
    if space != Space::Local && !retypable && count.is_none() {
        Finding::refusal(
            alloca,
            Code::AddressSpace,
            format!("{described}, but a stack slot is in local memory"),
        )
        .report(help);
        return false;
    }
    // Lifetime markers must name an alloca itself, and only help the optimizer.
    let markers = alloca
        .users()
        .into_iter()
        .filter_map(Value::as_call)
        .filter(|call| is_lifetime_marker(call.callee()));
    markers.for_each(|marker| marker.erase());
    if space == Space::Local {
        alloca.replace(builder.to_space(slot(), space));
    } else if let Some(count) = count {
        Finding::repair(
            alloca,
            Code::AddressSpace,
            format!("{described}; it became one variable for the block"),
        )
        .report(help);
        let variable = module.add_variable("shared_slot", ty.array(count as u64), space);
        variable.set_linkage(Linkage::Internal);
        variable.set_initializer(variable.value_type().undef());
        variable.set_alignment(alloca.alignment());
        alloca.replace(variable.value());
    } else {
        Finding::repair(
            alloca,
            Code::AddressSpace,
            format!("{described}; it went on each thread's stack"),
        )
        .report(help);
        retype(alloca, slot());
    }
    true
}

fn has_barrier(module: Module<'_>) -> bool {
    module
        .functions()
        .iter()
        .any(|function| function.is_used() && function.name().contains("barrier"))
}

fn is_lifetime_marker(callee: Value<'_>) -> bool {
    callee.name().starts_with("llvm.lifetime.")
}

/// Whether every use of `pointer` works as well on a generic one.
fn can_retype(pointer: Value<'_>) -> bool {
    pointer
        .users()
        .into_iter()
        .filter_map(Value::as_instruction)
        .all(|user| match user.op() {
            Opcode::GetElementPtr => can_retype(user.value()),
            Opcode::AddrSpaceCast => user.ty().space() == Some(Space::Generic),
            Opcode::Call => user
                .as_call()
                .is_some_and(|call| is_lifetime_marker(call.callee())),
            _ => {
                user.address() == Some(pointer)
                    && user
                        .operands()
                        .filter(|&operand| operand == pointer)
                        .count()
                        == 1
            }
        })
}

fn retype<'m>(old: Instruction<'m>, new: Value<'m>) {
    for user in old.users().into_iter().filter_map(Value::as_instruction) {
        match (user.address_index(), user.element_type()) {
            (Some(index), _) => user.set_operand(index, new),
            (_, Some(ty)) => {
                retype(
                    user,
                    Builder::before(user).element_address(
                        ty,
                        new,
                        &user.operands().skip(1).collect::<Vec<_>>(),
                    ),
                );
            }
            _ => user.replace(new),
        }
    }
    old.erase();
}
