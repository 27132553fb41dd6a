//! Keeps a large load apart from the store of its value.
//!
//! The back end makes the pair a loop that copies byte by byte at the store, whatever was written since the
//! load, and however the two overlap (llvm/llvm-project#201177).
//!
//! ```text
//! %v = load <16 x double>, ptr %a; store %v, ptr %b   =>   the same, with a `freeze` between them
//! ```

use kpipe_llvm::ir::{Builder, Instruction, Module, Opcode};

/// The size from which the back end does that.
const LOOP_BYTES: u64 = 128;
/// A larger value would not fit in a thread's registers, so it waits on the stack.
const REGISTER_BYTES: u64 = 1024;

pub fn run(module: Module<'_>) -> bool {
    let pairs: Vec<_> = module
        .instructions()
        .filter_map(|load| Some((load, only_store(load)?)))
        .collect();
    for &(load, store) in &pairs {
        let is_volatile = load.is_volatile() || store.is_volatile();
        if module.size_of(load.ty()) <= REGISTER_BYTES || is_volatile {
            store.set_operand(0, Builder::before(store).freeze(load.value()));
        } else {
            copy_through_stack(load, store);
        }
    }
    !pairs.is_empty()
}

fn only_store(load: Instruction<'_>) -> Option<Instruction<'_>> {
    if load.op() != Opcode::Load || load.module().size_of(load.ty()) < LOOP_BYTES {
        return None;
    }
    let [user] = load.users()[..] else {
        return None;
    };
    user.as_instruction()
        .filter(|user| user.op() == Opcode::Store)
}

fn copy_through_stack<'m>(load: Instruction<'m>, store: Instruction<'m>) {
    let (builder, align) = (Builder::before(load), load.alignment());
    let slot = builder.slot(load.ty(), align);
    let size = builder.i64(load.module().bits_of(load.ty()).div_ceil(8) as i64);
    builder.copy(slot, align, load.operand(0), align, size);
    Builder::before(store).copy(store.operand(1), store.alignment(), slot, align, size);
    store.erase();
    load.erase();
}
