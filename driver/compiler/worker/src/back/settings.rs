//! Gives a unit and its builtins the source's floating-point settings, and one target.

use kpipe_formats::arch::Arch;
use kpipe_llvm::ir::{Attribute, Attributed, Builder, Call, FloatKind, Module, Opcode, Slot};
use kpipe_passes::constant_string;
use kpipe_protocol::Options;

pub fn apply(module: Module<'_>, options: &Options, arch: Arch) {
    for function in module
        .functions()
        .into_iter()
        .filter(|function| !function.is_declaration())
    {
        for attribute in [
            "target-features",
            "frame-pointer",
            "ssp",
            "sspstrong",
            "sspreq",
        ] {
            function.remove_attribute(Slot::Function, attribute);
        }
        function.add_attribute(
            Slot::Function,
            Attribute::text(module, "target-cpu", arch.name()),
        );
        if options.flush_denormals {
            function.add_attribute(
                Slot::Function,
                Attribute::text(
                    module,
                    "denormal-fp-math-f32",
                    "preserve-sign,preserve-sign",
                ),
            );
        }
    }
    if !options.precise_division {
        let single = module.float(FloatKind::Single);
        let divisions = module
            .instructions()
            .filter(|at| at.op() == Opcode::FDiv && at.ty().scalar() == single);
        // As with nvcc, `--prec-div=false` alone keeps the full range, which `div.approx` lacks.
        let full = if options.flush_denormals {
            "llvm.nvvm.div.full.ftz"
        } else {
            "llvm.nvvm.div.full"
        };
        for at in divisions.collect::<Vec<_>>() {
            if options.fast_math {
                at.allow_approximation();
            } else if at.ty() == single {
                at.replace(Builder::before(at).call_named(
                    full,
                    single,
                    &[at.operand(0), at.operand(1)],
                ));
            }
        }
    }
    for reflect in ["__nvvm_reflect", "llvm.nvvm.reflect"]
        .into_iter()
        .filter_map(|name| module.function(name))
    {
        reflect
            .calls()
            .into_iter()
            .for_each(|call| answer(call, options));
    }
}

/// libdevice asks for these settings at compile time. Left to LLVM, `sqrtf` would be approximate.
fn answer(call: Call<'_>, options: &Options) {
    let setting = match call
        .args()
        .first()
        .and_then(|&name| constant_string(name))
        .as_deref()
    {
        Some(b"__CUDA_FTZ") => options.flush_denormals,
        Some(b"__CUDA_PREC_DIV") => options.precise_division,
        Some(b"__CUDA_PREC_SQRT") => options.precise_sqrt,
        Some(b"__KPIPE_RELAXED_MATH") => options.relaxed_maths,
        _ => return,
    };
    if call.ty().int_bits().is_some() {
        call.replace(call.ty().int(setting.into()).value());
    }
}
