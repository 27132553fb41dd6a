//! Answers the questions that libdevice asks about the flags at compile time. Left to LLVM, `sqrtf` would be approximate.
//!
//! ```text
//! call i32 @__nvvm_reflect("__CUDA_PREC_SQRT")   =>   1
//! ```

use kpipe_llvm::ir::{Function, Module};

use super::settings::UnitSettings;
use crate::support::origin::constant_string;

pub fn run(module: Module<'_>) -> bool {
    let settings = UnitSettings::of(module);
    let askers = ["__nvvm_reflect", "llvm.nvvm.reflect"]
        .into_iter()
        .filter_map(|name| module.function(name));
    let mut changed = false;
    for call in askers
        .flat_map(Function::calls)
        .filter(|call| call.ty().int_bits().is_some())
    {
        let question = call.args().first().and_then(|&name| constant_string(name));
        let answer = match question.as_deref() {
            Some(b"__CUDA_FTZ") => settings.flush_denormals,
            Some(b"__CUDA_PREC_DIV") => !settings.approximate_division,
            Some(b"__CUDA_PREC_SQRT") => !settings.approximate_sqrt,
            Some(b"__KPIPE_RELAXED_MATH") => settings.relaxed_maths,
            _ => continue,
        };
        call.replace(call.ty().int(answer.into()).value());
        changed = true;
    }
    changed
}
