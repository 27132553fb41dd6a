//! Replaces the intrinsics of LLVM's first PTX back end, which LLVM no longer upgrades.
//!
//! ```text
//! call i32 @llvm.ptx.read.tid.x()   =>   call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
//! ```

use kpipe_llvm::ir::{Builder, Module};

use crate::support::thread::barrier;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for old in module.functions() {
        let name = old.name();
        let register = name.strip_prefix("llvm.ptx.read.");
        if register.is_none()
            && !["llvm.cuda.syncthreads", "llvm.ptx.bar.sync"].contains(&name.as_str())
        {
            continue;
        }
        for call in old.calls() {
            let builder = Builder::before(call.instruction());
            call.replace(match register {
                Some(register) => builder.call_named(
                    &format!("llvm.nvvm.read.ptx.sreg.{register}"),
                    call.ty(),
                    &[],
                ),
                None => barrier(
                    &builder,
                    call.args().first().copied().unwrap_or(builder.i32(0)),
                ),
            });
        }
        old.erase();
        changed = true;
    }
    changed
}
