//! A plugin with one pass, which doubles by adding.
//!
//! ```text
//! mul i32 %x, 2   =>   add i32 %x, %x
//! ```

use kpipe_llvm::ir::{Builder, Module, Opcode};
use kpipe_llvm::pass::{Body, Pass, Registry};

static PASSES: Registry = Registry(&[Pass {
    name: "double-by-adding",
    body: Body::Run(run),
}]);

kpipe_llvm::export_plugin!(c"doubling", &PASSES);

fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for at in module.instructions() {
        if at.op() == Opcode::Mul && at.operand(1).as_int() == Some(2) {
            let value = at.operand(0);
            let sum = Builder::before(at).binary(Opcode::Add, value, value);
            at.replace(sum);
            changed = true;
        }
    }
    changed
}
