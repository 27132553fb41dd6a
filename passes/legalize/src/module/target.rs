//! Gives a module NVPTX's triple and data layout, and SPIR's address spaces NVPTX's numbers.
//!
//! SPIR calls constant memory 2 and generic pointers 4. NVPTX has no 2, and its 4 is constant memory.
//!
//! ```text
//! target triple = "spir64"   =>   target triple = "nvptx64-nvidia-cuda"
//! ptr addrspace(2)           =>   ptr addrspace(4)
//! ```

use kpipe_llvm::TRIPLE;
use kpipe_llvm::ir::{Function, Module, Space, Type};

use crate::support::finding::{Code, Finding};

const LAYOUT: &str = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";
const SPIR_CONSTANT: Space = Space::Other(2);

pub fn run(module: Module<'_>) -> bool {
    let triple = module.triple();
    let cpu = triple.split('-').next().unwrap_or_default();
    if module.size_of(module.pointer(Space::Generic)) != 8
        || ["nvptx", "ptx32", "spir", "spirv32"].contains(&cpu)
    {
        refuse(module, &format!("`{triple}`, whose pointers have 32 bits"));
        return false;
    }
    if cpu.starts_with("amdgcn") || cpu == "r600" {
        refuse(module, &format!("`{triple}`, another maker's GPUs"));
        return false;
    }
    let is_spir = cpu.starts_with("spir");
    let renumbered = is_spir || mentions(module, SPIR_CONSTANT);
    if renumbered {
        let renumber = |space| match space {
            SPIR_CONSTANT => Space::Constant,
            Space::Constant if is_spir => Space::Generic,
            other => other,
        };
        module.map_spaces(&renumber, &|variable| renumber(variable.space()));
    }
    if is_spir {
        module.functions().into_iter().filter(|function| function.is_declaration()).for_each(rename_builtin);
    }
    let retargeted = triple != TRIPLE || module.data_layout() != LAYOUT;
    module.set_target(TRIPLE, LAYOUT);
    renumbered || retargeted
}

/// A builtin's mangled name holds the numbers too, and SPIR 1.2 put qualifiers before them.
fn rename_builtin(builtin: Function<'_>) {
    let mut name = builtin.name();
    if !name.starts_with("_Z") {
        return;
    }
    for (qualifiers, space) in
        ["VK", "K", "V"].into_iter().flat_map(|qualifiers| (1..=4).map(move |space| (qualifiers, space)))
    {
        name = name.replace(&format!("P{qualifiers}U3AS{space}"), &format!("PU3AS{space}{qualifiers}"));
    }
    name = name.replace("U3AS4", "").replace("U3AS2", "U3AS4");
    match builtin.module().function(&name) {
        Some(twin) if twin != builtin => {
            builtin.replace_uses(twin.value());
            builtin.erase();
        }
        _ => builtin.set_name(&name),
    }
}

fn refuse(module: Module<'_>, target: &str) {
    for function in module.functions().into_iter().filter(|function| !function.is_declaration()) {
        Finding::refusal(function.global(), Code::ForeignTarget, format!("the IR was made for {target}"))
            .report("make it for `nvptx64-nvidia-cuda` or `spir64`");
    }
}

fn mentions(module: Module<'_>, space: Space) -> bool {
    let is_in_space = |ty: Type<'_>| ty.space() == Some(space);
    let mut symbols = module.globals().into_iter();
    symbols.any(|global| is_in_space(global.ty()) || global.value_type().contains(&is_in_space))
        || module.instructions().any(|instruction| is_in_space(instruction.ty()))
}
