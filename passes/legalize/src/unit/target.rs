//! Gives a unit and its builtins one GPU and one treatment of subnormals, and its kernels the limit on registers.
//!
//! ```text
//! "target-cpu"="x86-64" "target-features"="+sse2"   =>   "target-cpu"="sm_90"
//! ```

use kpipe_llvm::ir::{Attribute, Attributed, Module, Slot};

use super::settings::UnitSettings;
use crate::support::gpu::DENORMAL_MODES;

const FOR_OTHER_TARGETS: [&str; 5] = [
    "target-features",
    "frame-pointer",
    "ssp",
    "sspstrong",
    "sspreq",
];
/// As with nvcc, a kernel's own bounds go before the flag.
const OWN_BOUNDS: [&str; 3] = ["nvvm.maxnreg", "nvvm.maxntid", "nvvm.reqntid"];

pub fn run(module: Module<'_>) -> bool {
    let settings = UnitSettings::of(module);
    let mut changed = false;
    for function in module
        .functions()
        .into_iter()
        .filter(|function| !function.is_declaration())
    {
        let before = function.attributes(Slot::Function);
        let set = |name, value: &str| {
            function.add_attribute(Slot::Function, Attribute::text(module, name, value))
        };
        for name in FOR_OTHER_TARGETS {
            function.remove_attribute(Slot::Function, name);
        }
        if let Some(gpu) = &settings.gpu {
            set("target-cpu", gpu);
        }
        if settings.flush_denormals {
            set(DENORMAL_MODES[0], "preserve-sign,preserve-sign");
        }
        // ptxas is given the limit too, but a driver that compiles the PTX is not.
        if let Some(most) = settings.max_registers.filter(|_| function.is_kernel())
            && !OWN_BOUNDS
                .iter()
                .any(|bound| function.has_attribute(Slot::Function, bound))
        {
            set("nvvm.maxnreg", &most.to_string());
        }
        changed |= function.attributes(Slot::Function) != before;
    }
    changed
}
