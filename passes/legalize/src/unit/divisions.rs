//! Makes `float` divisions approximate, where the source's flags allow that.
//!
//! As with nvcc, `--prec-div=false` alone keeps the full range, which `div.approx` lacks.
//!
//! ```text
//! fdiv float %a, %b   =>   call float @llvm.nvvm.div.full(float %a, float %b)
//! ```

use kpipe_llvm::ir::{Builder, FloatKind, Module, Opcode};

use super::settings::UnitSettings;
use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    let settings = UnitSettings::of(module);
    if !settings.approximate_division {
        return false;
    }
    let single = module.float(FloatKind::Single);
    let full = if settings.flush_denormals {
        "llvm.nvvm.div.full.ftz"
    } else {
        "llvm.nvvm.div.full"
    };
    mend_each(module, |at| {
        if at.op() != Opcode::FDiv || at.ty().scalar() != single {
            return false;
        }
        if settings.fast_math {
            let was_precise = !at.allows_approximation();
            at.allow_approximation();
            return was_precise;
        }
        let is_scalar = at.ty() == single;
        if is_scalar {
            at.replace(Builder::before(at).intrinsic(
                full,
                single,
                &[at.operand(0), at.operand(1)],
            ));
        }
        is_scalar
    })
}
