//! Keeps null from being lost on its way through shared memory's address space.
//!
//! From sm_90 on, a shared address keeps only the low half of a generic one, so null comes back as the start of
//! the block's memory. A cast back therefore tests for it. And the back end makes such round trips itself, of a
//! pointer that is either shared or a constant, so the constant is hidden from it.
//!
//! ```text
//! addrspacecast ptr addrspace(3) %p to ptr   =>   select (%p is null), null, (addrspacecast %p)
//! select i1 %use, ptr %tile, ptr null        =>   select i1 %use, ptr %tile, ptr (freeze null)
//! ```

use kpipe_llvm::ir::{Builder, Instruction, IntPredicate, Module, Opcode, Space, Value};

use crate::support::origin::{derived, memory_of_root, origins, roots};
use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    let generic = module.pointer(Space::Generic);
    let guarded = mend_each(module, |at| at.ty() == generic && guard_cast(at));
    mend_each(module, |at| at.ty() == generic && hide_constants(at)) || guarded
}

/// A pointer that is only loaded from and stored to is never null there.
fn is_observed(pointer: Value<'_>) -> bool {
    derived(pointer).into_iter().any(|pointer| {
        pointer.users().into_iter().any(|user| match user.opcode() {
            Some(Opcode::GetElementPtr | Opcode::Select | Opcode::Phi | Opcode::Load) => false,
            Some(Opcode::AtomicRMW | Opcode::AtomicCmpXchg) => {
                user.operands().skip(1).any(|value| value == pointer)
            }
            Some(Opcode::Store) => user.operand(0) == pointer,
            _ => true,
        })
    })
}

fn guard_cast(cast: Instruction<'_>) -> bool {
    if cast.op() != Opcode::AddrSpaceCast || cast.operand(0).ty().space() != Some(Space::Shared) {
        return false;
    }
    let shared = cast.operand(0);
    // An integer is an offset that the program has worked out.
    let is_object = |origin: Value<'_>| {
        origin.as_variable().is_some() || origin.opcode() == Some(Opcode::IntToPtr)
    };
    if origins(shared).into_iter().all(is_object) || is_guarded(cast) || !is_observed(cast.value())
    {
        return false;
    }
    let (builder, null) = (Builder::before(cast), cast.ty().zero());
    let is_null = builder.compare(
        IntPredicate::EQ,
        shared,
        null.pointer_cast(shared.ty()).value(),
    );
    cast.replace(builder.select(
        is_null,
        null.value(),
        builder.to_space(shared, Space::Generic),
    ));
    true
}

fn is_guarded(cast: Instruction<'_>) -> bool {
    let [user] = cast.users()[..] else {
        return false;
    };
    let tests_operand =
        |test: Value<'_>| test.opcode() == Some(Opcode::ICmp) && test.operand(0) == cast.operand(0);
    user.opcode() == Some(Opcode::Select) && tests_operand(user.operand(0))
}

fn hide_constants(choice: Instruction<'_>) -> bool {
    if !matches!(choice.op(), Opcode::Select | Opcode::Phi) {
        return false;
    }
    let is_number = |value: Value<'_>| {
        value.ty() == choice.ty()
            && value.as_constant().is_some()
            && (value.is_zero() || value.opcode() == Some(Opcode::IntToPtr))
    };
    let is_narrow = |root| {
        matches!(
            memory_of_root(root),
            Some(Space::Shared | Space::Constant | Space::Local)
        )
    };
    if !choice.operands().any(is_number)
        || !roots(choice.value()).into_iter().any(is_narrow)
        || !is_observed(choice.value())
    {
        return false;
    }
    // A phi may name one block twice, and must then have one value for it.
    while let Some(number) = choice.operands().find(|&operand| is_number(operand)) {
        let start = choice.function().first_instruction().unwrap_or(choice);
        let hidden = Builder::before(start).freeze(number);
        for (index, _) in (0..)
            .zip(choice.operands())
            .filter(|(_, operand)| *operand == number)
        {
            choice.set_operand(index, hidden);
        }
    }
    true
}
