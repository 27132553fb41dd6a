//! Renames the symbols whose names PTX forbids or reserves. The old name is kept as metadata.
//!
//! ```text
//! @cfg.base   =>   @cfg_$2e_base
//! ```

use kpipe_llvm::ir::{Global, Module};

pub const ORIGINAL_NAME: &str = "kpipe.name";
/// What ptxas reads as a keyword, and the names that the back end gives to things of its own.
const RESERVED: [&str; 8] = [
    "_",
    "$",
    "WARP_SZ",
    "function_name",
    "inlined_at",
    "A7",
    "func_retval0",
    "temp_param_reg",
];
const RESERVED_WITH_NUMBER: [&str; 4] = ["param", "retval", "prototype_", "__local_depot"];

/// The symbol's name in the input.
pub fn original_name(global: Global<'_>) -> String {
    global.note(ORIGINAL_NAME).unwrap_or_else(|| global.name())
}

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for (number, global) in module.globals().into_iter().enumerate() {
        let name = global.name();
        // A declaration that nothing defines is refused by name later, and the back end renames what is local.
        let is_left = global.is_local() && name.is_ascii() && !is_for_host(global);
        let is_function_declaration = global.is_declaration() && global.as_function().is_some();
        if name.starts_with("llvm.")
            || is_function_declaration
            || (!is_reserved(&name) && (is_left || is_valid(&name)))
        {
            continue;
        }
        let mut new = if name.is_empty() {
            format!("unnamed_{number}")
        } else {
            escape(&name)
        };
        while module.global(&new).is_some() {
            new.push('_');
        }
        if !name.is_empty() {
            global.set_note(ORIGINAL_NAME, Some(&original_name(global)));
        }
        global.set_name(&new);
        changed = true;
    }
    changed
}

fn is_for_host(global: Global<'_>) -> bool {
    global
        .as_function()
        .is_some_and(|function| function.is_kernel())
        || global
            .as_variable()
            .is_some_and(|variable| variable.is_externally_initialized())
}

fn is_allowed(c: char) -> bool {
    c.is_ascii_alphanumeric() || c == '_' || c == '$'
}

fn is_valid(name: &str) -> bool {
    name.starts_with(|c: char| !c.is_ascii_digit()) && name.chars().all(is_allowed)
}

fn is_reserved(name: &str) -> bool {
    let stem = name.trim_end_matches(|c: char| c.is_ascii_digit());
    name.is_empty()
        || name.starts_with(|c: char| c.is_ascii_digit())
        || RESERVED.contains(&name)
        || (stem != name && (RESERVED_WITH_NUMBER.contains(&stem) || stem.ends_with("_param_")))
}

fn escape(name: &str) -> String {
    let escaped = name.chars().map(|c| {
        if is_allowed(c) {
            c.to_string()
        } else {
            format!("_${:x}_", u32::from(c))
        }
    });
    let escaped: String = escaped.collect();
    if is_reserved(name) {
        format!("_${escaped}$")
    } else {
        escaped
    }
}
