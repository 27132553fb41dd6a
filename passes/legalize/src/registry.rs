//! Every pass by name, and the order in which they run.

use kpipe_llvm::ir::Module;
use kpipe_llvm::pass::{Body, Pass, Registry};

use crate::{addrspace, args, asm, check, libcalls, module};

const fn pass(name: &'static str, run: fn(Module<'_>) -> bool) -> Pass {
    Pass { name, body: Body::Run(run) }
}

const fn group(name: &'static str, members: &'static str) -> Pass {
    Pass { name, body: Body::Pipeline(members) }
}

pub static REGISTRY: Registry = Registry(&[
    // On each source, before any optimization.
    group("legalize", "legalize-module,legalize-args,legalize-addrspace,legalize-asm"),
    group("legalize-module", "retarget,mark-kernels,legalize-names"),
    pass("retarget", module::target::run),
    pass("mark-kernels", module::kernels::run),
    pass("legalize-names", module::names::run),
    group("legalize-args", "split-called-kernels,match-calls,widen-params"),
    pass("split-called-kernels", args::called_kernels::run),
    pass("match-calls", args::calls::run),
    pass("widen-params", args::params::run),
    group("legalize-addrspace", "move-allocas,mend-space-casts,lower-constant-pointers,lower-local-params"),
    pass("move-allocas", addrspace::allocas::run),
    pass("mend-space-casts", addrspace::casts::run),
    pass("lower-constant-pointers", addrspace::constant_pointers::run),
    pass("lower-local-params", addrspace::local_params::run),
    group("legalize-asm", "mend-asm-escapes,rename-asm-registers,scope-asm,fit-asm-operands,sync-warp-ops"),
    pass("mend-asm-escapes", asm::escapes::run),
    pass("rename-asm-registers", asm::registers::run),
    pass("scope-asm", asm::scopes::run),
    pass("fit-asm-operands", asm::operands::run),
    pass("sync-warp-ops", asm::warp::run),
    // On each unit, around the linking of builtins, before and after optimization.
    group("legalize-libcalls", "lower-maths"),
    pass("lower-maths", libcalls::maths::run),
    // On each unit, after optimization.
    group("legalize-late", "hoist-asm-declarations,mend-space-casts,check-defined"),
    pass("hoist-asm-declarations", asm::declarations::run),
    pass("check-defined", check::undefined::run),
]);
