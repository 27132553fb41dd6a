//! Does an atomic operation on the stack as a plain one. PTX defines `atom` only for global and shared memory.
//!
//! No other thread can see a stack, so the result is the same. Where a pointer may point to either, the
//! kernel tests it; a unit whose stack addresses go nowhere pays nothing.
//!
//! ```text
//! atomicrmw add ptr %p, i32 5   =>   if isspacep.local(%p) { load, add, store } else { atomicrmw }
//! ```

use kpipe_llvm::ir::{
    AtomicRMWBinOp as Update, Attributed, Builder, Instruction, IntPredicate, Module, Opcode, Slot,
    Space, Value,
};

use crate::support::branch::{is_behind, specialize};
use crate::support::origin::{derived, memory_of, memory_of_root, roots};

const IS_LOCAL: &str = "llvm.nvvm.isspacep.local";

pub fn run(module: Module<'_>) -> bool {
    let atomics: Vec<_> = module
        .instructions()
        .filter_map(|at| Some((at, atomic_address(at)?)))
        .collect();
    let stack_escapes = !atomics.is_empty() && stack_objects(module).into_iter().any(escapes);
    let mut changed = false;
    for (atomic, address) in atomics {
        let may_be_stack =
            |root| memory_of_root(root).map_or(stack_escapes, |memory| memory == Space::Local);
        if address.ty().space() == Some(Space::Local) || memory_of(address) == Some(Space::Local) {
            make_plain(atomic);
        } else if address.ty().space() == Some(Space::Generic)
            && roots(address).into_iter().any(may_be_stack)
            && !is_tested(atomic, address)
        {
            let on_stack = Builder::before(atomic).call_named(IS_LOCAL, module.int(1), &[address]);
            make_plain(specialize(atomic, on_stack));
        } else {
            continue;
        }
        changed = true;
    }
    changed
}

fn atomic_address(at: Instruction<'_>) -> Option<Value<'_>> {
    if at.as_atomic().is_some() {
        at.address()
    } else {
        scoped_operation(at).map(|_| at.operand(0))
    }
}

/// The `add` of `llvm.nvvm.atomic.add.gen.i.cta`, which CUDA's `atomicAdd_block` calls.
fn scoped_operation(at: Instruction<'_>) -> Option<String> {
    Some(
        at.callee_name()
            .strip_prefix("llvm.nvvm.atomic.")?
            .split_once(".gen.")?
            .0
            .to_owned(),
    )
}

fn stack_objects(module: Module<'_>) -> Vec<Value<'_>> {
    let copies = module.functions().into_iter().flat_map(|function| {
        let params = function.params().into_iter().enumerate();
        params
            .filter(move |(index, _)| function.has_attribute(Slot::Param(*index), "byval"))
            .map(|(_, param)| param)
    });
    module
        .instructions()
        .filter(|at| at.op() == Opcode::Alloca)
        .map(|at| at.value())
        .chain(copies)
        .collect()
}

/// Whether its address may come back from somewhere that [`roots`] can't see through.
fn escapes(object: Value<'_>) -> bool {
    derived(object).into_iter().any(|pointer| {
        pointer
            .users()
            .into_iter()
            .filter_map(Value::as_instruction)
            .any(|user| match user.op() {
                Opcode::GetElementPtr
                | Opcode::Select
                | Opcode::Phi
                | Opcode::Load
                | Opcode::ICmp => false,
                Opcode::Store => user.operand(0) == pointer,
                _ => !user.callee_name().starts_with("llvm.") && user.callee_name() != "vprintf",
            })
    })
}

fn is_tested<'m>(atomic: Instruction<'m>, address: Value<'m>) -> bool {
    let tests = address
        .users()
        .into_iter()
        .filter_map(Value::as_instruction)
        .filter(|user| user.callee_name() == IS_LOCAL);
    tests
        .into_iter()
        .any(|test| is_behind(atomic, test.value()))
}

fn make_plain(at: Instruction<'_>) {
    let Some(operation) = scoped_operation(at) else {
        return at
            .as_atomic()
            .into_iter()
            .for_each(|atomic| atomic.make_plain());
    };
    let (builder, address, value) = (Builder::before(at), at.operand(0), at.operand(1));
    let update = match operation.as_str() {
        "add" if value.ty().int_bits().is_none() => Update::FAdd,
        "add" => Update::Add,
        "and" => Update::And,
        "or" => Update::Or,
        "xor" => Update::Xor,
        "max" => Update::Max,
        "min" => Update::Min,
        "inc" => Update::UIncWrap,
        "dec" => Update::UDecWrap,
        "exch" => Update::Xchg,
        _ => {
            let old = builder.load(value.ty(), address).value();
            builder.store(
                builder.select(
                    builder.compare(IntPredicate::EQ, old, value),
                    at.operand(2),
                    old,
                ),
                address,
            );
            return at.replace(old);
        }
    };
    let atomic = builder.update(update, address, value, "");
    at.replace(atomic.value());
    atomic.make_plain();
}
