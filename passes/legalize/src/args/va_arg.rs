//! Reads a variadic argument with ordinary loads.
//!
//! The back end passes the arguments by a generic address, but lowers `va_arg` to a load from local memory.
//!
//! ```text
//! va_arg ptr %list, i32   =>   load the cursor, align it, store it moved on, load i32
//! ```

use kpipe_llvm::ir::{Builder, Module, Opcode, Space};

pub fn run(module: Module<'_>) -> bool {
    let reads: Vec<_> = module
        .instructions()
        .filter(|at| at.op() == Opcode::VAArg)
        .collect();
    for read in &reads {
        let (builder, list, pointer) = (
            Builder::before(*read),
            read.operand(0),
            module.pointer(Space::Generic),
        );
        let align = i64::from(module.align_of(read.ty()));
        let past = builder.offset(builder.load(pointer, list).value(), builder.i64(align - 1));
        let address =
            builder.call_named("llvm.ptrmask.p0.i64", pointer, &[past, builder.i64(-align)]);
        builder.store(
            builder.offset(address, builder.i64(module.size_of(read.ty()) as i64)),
            list,
        );
        read.replace(builder.load(read.ty(), address).value());
    }
    !reads.is_empty()
}
