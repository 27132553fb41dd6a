//! Gives `static` kernels and variables the symbols that nvcc gives them, by which a host looks them up.
//!
//! ```text
//! define ptx_kernel void @_ZL4fillPi   =>   define ptx_kernel void @_Z4fillPi
//! @_ZL5scale = internal global         =>   @scale = internal externally_initialized global
//! ```

use kpipe_llvm::clang::DECLARED_PARAMS;
use kpipe_llvm::ir::Module;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for global in module.globals() {
        if global.note(DECLARED_PARAMS).is_none() {
            continue;
        }
        if let Some(variable) = global.as_variable() {
            changed |= !variable.is_externally_initialized();
            variable.set_externally_initialized(true);
        }
        let plain = nvcc_symbol(&global.name());
        if let Some(plain) = plain.filter(|plain| module.global(plain).is_none()) {
            global.set_name(&plain);
            changed = true;
        }
    }
    changed
}

/// `None` where it is clang's.
pub fn nvcc_symbol(symbol: &str) -> Option<String> {
    match symbol.strip_prefix("_ZL").and_then(split_name) {
        // Outside a namespace, a variable's name is not mangled.
        Some((name, "")) => Some(name.to_owned()),
        _ => as_if_external(symbol),
    }
}

/// The mangling puts an `L` before a static name, after any namespaces.
fn as_if_external(symbol: &str) -> Option<String> {
    let mangled = symbol.strip_prefix("_Z")?;
    let mut rest = mangled;
    if let Some(nested) = mangled.strip_prefix('N') {
        rest = nested;
        while let Some((_, after)) = split_name(rest) {
            rest = after;
        }
    }
    let before = &symbol[..symbol.len() - rest.len()];
    Some(format!("{before}{}", rest.strip_prefix('L')?))
}

/// A mangled name follows its length.
fn split_name(mangled: &str) -> Option<(&str, &str)> {
    let rest = mangled.trim_start_matches(|c: char| c.is_ascii_digit());
    let length = mangled[..mangled.len() - rest.len()].parse().ok()?;
    rest.split_at_checked(length)
}
