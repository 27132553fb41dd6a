//! Code that finds a thread's place in its block, or waits for the others.

use kpipe_llvm::ir::{Builder, Opcode, Value};

pub const MOST_THREADS: u64 = 1024;

/// The thread's number within its block, as an `i32`.
pub fn linear_index<'m>(builder: &Builder<'m>) -> Value<'m> {
    let read = |register: &str| {
        builder.call_named(
            &format!("llvm.nvvm.read.ptx.sreg.{register}"),
            builder.module.int(32),
            &[],
        )
    };
    ["y", "x"].into_iter().fold(read("tid.z"), |outer, axis| {
        let scaled = builder.binary(Opcode::Mul, outer, read(&format!("ntid.{axis}")));
        builder.binary(Opcode::Add, scaled, read(&format!("tid.{axis}")))
    })
}

pub fn barrier<'m>(builder: &Builder<'m>, number: Value<'m>) -> Value<'m> {
    builder.call_named(
        "llvm.nvvm.barrier.cta.sync.aligned.all",
        builder.module.void(),
        &[number],
    )
}
