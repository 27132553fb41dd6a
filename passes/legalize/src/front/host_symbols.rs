//! On the host's side of a CUDA file, registers `static` kernels and variables as `use-nvcc-symbols` has named them.
//!
//! ```text
//! __cudaRegisterFunction(..., "_ZL4fillPi", ...)   =>   __cudaRegisterFunction(..., "_Z4fillPi", ...)
//! ```

use std::ffi::CStr;

use kpipe_llvm::ir::{Call, Function, Linkage, Module, Space};

use super::nvcc_symbols::nvcc_symbol;

const REGISTRARS: [&str; 2] = ["__cudaRegisterFunction", "__cudaRegisterVar"];
/// Both take the device's symbol twice.
const SYMBOL_ARGUMENTS: [u32; 2] = [2, 3];

pub fn run(module: Module<'_>) -> bool {
    let registrars = REGISTRARS.into_iter().flat_map(|it| module.function(it));
    let mut changed = false;
    for call in registrars.flat_map(Function::calls) {
        let Some(plain) = registered_symbol(call).as_deref().and_then(nvcc_symbol) else {
            continue;
        };
        let text = module.string(plain.as_bytes());
        let symbol = module.add_variable("symbol", text.ty(), Space::Generic);
        symbol.set_linkage(Linkage::Private);
        symbol.set_constant(true);
        symbol.set_initializer(text);
        for index in SYMBOL_ARGUMENTS {
            call.set_operand(index, symbol.value());
        }
        changed = true;
    }
    changed
}

fn registered_symbol(call: Call<'_>) -> Option<String> {
    let text = call
        .args()
        .get(SYMBOL_ARGUMENTS[1] as usize)?
        .as_variable()?;
    let bytes = text.initializer()?.bytes()?;
    let symbol = CStr::from_bytes_until_nul(&bytes).ok()?;
    Some(symbol.to_string_lossy().into_owned())
}
