//! Every pass by name, and the order in which they run.

use kpipe_llvm::ir::Module;
use kpipe_llvm::pass::{Body, Pass, Registry};

use crate::{addrspace, args, asm, backend, check, front, libcalls, module, optimize, unit};

const fn pass(name: &'static str, run: fn(Module<'_>) -> bool) -> Pass {
    Pass {
        name,
        body: Body::Run(run),
    }
}

const fn group(name: &'static str, members: &'static str) -> Pass {
    Pass {
        name,
        body: Body::Pipeline(members),
    }
}

pub static REGISTRY: Registry = Registry(&[
    // On each source, before any optimization.
    group(
        "legalize",
        "legalize-module,legalize-args,lower-printf,legalize-addrspace,legalize-asm,mark-convergent,\
         keep-load-alignment,join-atomic-vectors",
    ),
    group(
        "legalize-module",
        "retarget,drop-unwinding,upgrade-intrinsics,mark-kernels,resolve-aliases,call-constructors,legalize-names,split-called-kernels,\
         lower-thread-locals",
    ),
    group(
        "legalize-args",
        "split-called-kernels,match-calls,widen-params,lower-va-arg",
    ),
    group(
        "legalize-addrspace",
        "move-allocas,mend-space-casts,check-constant-writes,set-shared-variables,lower-constant-pointers,lower-local-params,\
         place-shared-zero",
    ),
    group(
        "legalize-asm",
        "mend-asm-escapes,paste-asm-strings,rename-asm-registers,scope-asm,fit-asm-operands,sync-warp-ops",
    ),
    // On each unit, around the linking of builtins, before and after optimization.
    group(
        "legalize-libcalls",
        "raise-quad-calls,expand-vector-intrinsics,expand-fixed-point,expand-directed-rounding,expand-saturation,\
         expand-funnel-shifts,split-uneven-casts,lower-wide-conversions,lower-quad,lower-maths",
    ),
    // On each unit, whenever builtins may have been linked. `UnitSettings` says what they are to do.
    group(
        "apply-settings",
        "define-launch-variables,keep-only-entries,set-target,relax-divisions,answer-reflect",
    ),
    // In place of `default<O3>`.
    group("optimize-kernels", optimize::PIPELINE),
    // On each unit, after optimization: for what it may copy, create or bring to light.
    group(
        "legalize-late",
        "hoist-asm-declarations,mend-space-casts,check-constant-writes,set-shared-variables,lower-constant-pointers,\
         defer-initializers,lower-stack-atomics,order-atomics,keep-null,avoid-backend-bugs,mark-managed,check-defined,\
         check-supported,check-tensor-maps",
    ),
    group(
        "avoid-backend-bugs",
        "spell-out-initializers,widen-call-vectors,pack-stored-lanes,split-odd-loads,keep-large-copies,\
         unify-move-spaces,lower-bool-conversions,\
         guard-shifts,hide-wrapping-indices,keep-zero-signs,keep-sign-bits,unify-denormal-modes,lower-bfloat,\
         lower-half-atomics,copy-compared-params,keep-loads-coherent,spell-out-byval,keep-masked-lanes,\
         join-atomic-vectors,lower-canonicalize,fence-stack-restores,freeze-selected-params",
    ),
    // An older name, which users' pipelines may have.
    group("wrap-variables", "spell-out-initializers"),
    // The clang front ends run these themselves.
    pass("apply-kernel-attributes", front::kernel_attributes::run),
    pass("drop-cub-kernel", front::cub_kernel::run),
    pass("inline-kernel-bodies", front::kernel_bodies::run),
    pass("keep-inline-definitions", front::inline_definitions::run),
    pass("relax-cuda-atomics", front::cuda_atomics::run),
    pass("check-deferred-asm", front::faulty_asm::run),
    pass("order-surface-reads", front::surface_reads::run),
    pass("use-nvcc-symbols", front::nvcc_symbols::run),
    pass("name-private-symbols", front::private_symbols::run),
    pass("mark-relocatable", front::relocatable::run),
    pass("register-nvcc-symbols", front::host_symbols::run),
    pass("register-managed", front::host_managed::run),
    pass("retarget", module::target::run),
    pass("upgrade-intrinsics", module::intrinsics::run),
    pass("mark-kernels", module::kernels::run),
    pass("resolve-aliases", module::aliases::run),
    pass("call-constructors", module::constructors::run),
    pass("legalize-names", module::names::run),
    pass("lower-thread-locals", module::thread_locals::run),
    pass("keep-load-alignment", module::load_alignment::run),
    pass("mark-convergent", module::convergence::run),
    pass("drop-unwinding", module::unwinding::run),
    pass("order-atomics", module::atomics::run),
    pass("split-called-kernels", args::called_kernels::run),
    pass("match-calls", args::calls::run),
    pass("widen-params", args::params::run),
    pass("lower-va-arg", args::va_arg::run),
    pass("move-allocas", addrspace::allocas::run),
    pass("mend-space-casts", addrspace::casts::run),
    pass("check-constant-writes", addrspace::constant_writes::run),
    pass("set-shared-variables", addrspace::shared_initializers::run),
    pass("lower-constant-pointers", addrspace::constant_pointers::run),
    pass("lower-local-params", addrspace::local_params::run),
    pass("defer-initializers", addrspace::initializers::run),
    pass("lower-stack-atomics", addrspace::stack_atomics::run),
    pass("place-shared-zero", addrspace::shared_zero::run),
    pass("keep-null", addrspace::null_casts::run),
    pass("mend-asm-escapes", asm::escapes::run),
    pass("paste-asm-strings", asm::strings::run),
    pass("rename-asm-registers", asm::registers::run),
    pass("scope-asm", asm::scopes::run),
    pass("fit-asm-operands", asm::operands::run),
    pass("sync-warp-ops", asm::warp::run),
    pass("hoist-asm-declarations", asm::declarations::run),
    pass("lower-printf", libcalls::printf::run),
    pass("split-uneven-casts", libcalls::uneven_casts::run),
    pass("expand-packed-matrices", libcalls::packed_matrices::run),
    pass("expand-funnel-shifts", libcalls::funnel_shifts::run),
    pass("lower-quad", libcalls::quad::run),
    pass("lower-wide-conversions", libcalls::wide_conversions::run),
    pass("lower-maths", libcalls::maths::run),
    pass("raise-quad-calls", libcalls::quad_calls::run),
    pass("expand-vector-intrinsics", libcalls::vector_intrinsics::run),
    pass("expand-fixed-point", libcalls::fixed_point::run),
    pass("expand-directed-rounding", libcalls::directed_rounding::run),
    pass("expand-saturation", libcalls::saturation::run),
    pass("spell-out-initializers", backend::initializers::run),
    pass("widen-call-vectors", backend::call_vectors::run),
    pass("pack-stored-lanes", backend::packed_stores::run),
    pass("split-odd-loads", backend::odd_loads::run),
    pass("keep-large-copies", backend::large_copies::run),
    pass("unify-move-spaces", backend::moves::run),
    pass("lower-bool-conversions", backend::bool_conversions::run),
    pass("guard-shifts", backend::shifts::run),
    pass("hide-wrapping-indices", backend::indices::run),
    pass("keep-zero-signs", backend::zero_signs::run),
    pass("keep-sign-bits", backend::sign_bits::run),
    pass("unify-denormal-modes", backend::denormal_modes::run),
    pass("lower-bfloat", backend::bfloat::run),
    pass("lower-half-atomics", backend::half_atomics::run),
    pass("freeze-selected-params", backend::selected_params::run),
    pass("copy-compared-params", backend::compared_params::run),
    pass("spell-out-byval", backend::byval_bits::run),
    pass("keep-masked-lanes", backend::masked_loads::run),
    pass("join-atomic-vectors", backend::vector_atomics::run),
    pass("lower-canonicalize", backend::canonical_floats::run),
    pass("fence-stack-restores", backend::stack_restores::run),
    pass("keep-loads-coherent", backend::invariant_loads::run),
    pass("forget-lines", unit::lines::run),
    pass("renumber-constants", unit::constants::run),
    pass("prepare-builtins", unit::builtins::run),
    pass("define-launch-variables", unit::launch_variables::run),
    pass("keep-only-entries", unit::entries::run),
    pass("set-target", unit::target::run),
    pass("relax-divisions", unit::divisions::run),
    pass("answer-reflect", unit::reflect::run),
    pass("blame-callers", unit::callers::run),
    pass("mark-managed", unit::managed::run),
    pass("spare-long-loops", optimize::long_loops::run),
    pass("unroll-tiles", optimize::tiles::run),
    pass("select-elements", optimize::selected_elements::run),
    pass("leave-loops-rolled", optimize::rolled_loops::run),
    pass("check-tensor-maps", check::tensor_maps::run),
    pass("check-defined", check::undefined::run),
    pass("check-supported", check::unsupported::run),
]);

/// Runs a registered pass or group without LLVM's pass manager, which takes longer to set up than a small pass to run.
///
/// # Panics
/// If nothing has that name.
pub fn run_directly(name: &str, module: Module<'_>) {
    let found = REGISTRY.0.iter().find(|pass| pass.name == name);
    let pass = found.unwrap_or_else(|| panic!("no pass is called `{name}`"));
    match pass.body {
        Body::Run(_) => _ = pass.run(module),
        Body::Pipeline(members) => members
            .split(',')
            .for_each(|member| run_directly(member, module)),
    }
}
