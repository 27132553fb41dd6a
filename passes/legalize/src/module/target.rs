//! Gives a module NVPTX's triple and data layout, and SPIR's address spaces NVPTX's numbers.
//!
//! SPIR calls constant memory 2 and generic pointers 4. NVPTX has no 2, and its 4 is constant memory.
//!
//! ```text
//! target triple = "spir64"   =>   target triple = "nvptx64-nvidia-cuda"
//! ptr addrspace(2)           =>   ptr addrspace(4)
//! ```

use kpipe_llvm::TRIPLE;
use kpipe_llvm::ir::{
    Convention, DataLayout, Function, Instruction, Module, Opcode, Space, Type, Value,
};

use super::foreign_layout;
use crate::support::finding::{Code, Finding};

pub const LAYOUT: &str = "e-p6:32:32-i64:64-i128:128-i256:256-v16:16-v32:32-n16:32:64";
const HELP: &str = "make it for `nvptx64-nvidia-cuda` or `spir64`";
const SPIR_CONSTANT: Space = Space::Other(2);

pub fn run(module: Module<'_>) -> bool {
    let triple = module.triple();
    let cpu = triple.split('-').next().unwrap_or_default();
    let old = DataLayout::of(module);
    if cpu.starts_with("amdgcn") || cpu == "r600" {
        return refuse_all(
            module,
            &format!("the IR was made for `{triple}`, another maker's GPUs"),
        );
    }
    if !old.is_little_endian() {
        return refuse_all(
            module,
            "the IR's data layout is big-endian, and GPUs are not",
        );
    }
    let is_narrow = module.size_of(module.pointer(Space::Generic)) != 8
        || ["nvptx", "ptx32", "spir", "spirv32"].contains(&cpu);
    if is_narrow {
        widen_pointers(module, &triple);
    }
    // IR that states no layout means its target's.
    let has_own_layout = !["", LAYOUT].contains(&module.data_layout().as_str());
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
        module
            .functions()
            .into_iter()
            .filter(|function| function.is_declaration())
            .for_each(rename_builtin);
    }
    let retargeted = triple != TRIPLE || module.data_layout() != LAYOUT;
    module.set_target(TRIPLE, LAYOUT);
    if has_own_layout && !is_narrow {
        foreign_layout::keep(module, &old);
    }
    renumbered || retargeted
}

/// Returns false, for a pass that has changed nothing.
fn refuse_all(module: Module<'_>, why: &str) -> bool {
    for function in module
        .functions()
        .into_iter()
        .filter(|function| !function.is_declaration())
    {
        Finding::refusal(function.global(), Code::ForeignTarget, why.to_owned()).report(HELP);
    }
    false
}

/// A builtin's mangled name holds the numbers too, and SPIR 1.2 put qualifiers before them.
fn rename_builtin(builtin: Function<'_>) {
    let mut name = builtin.name();
    if !name.starts_with("_Z") {
        return;
    }
    for (qualifiers, space) in ["VK", "K", "V"]
        .into_iter()
        .flat_map(|qualifiers| (1..=4).map(move |space| (qualifiers, space)))
    {
        name = name.replace(
            &format!("P{qualifiers}U3AS{space}"),
            &format!("PU3AS{space}{qualifiers}"),
        );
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

/// Code for 32-bit pointers means the same with wider ones, unless it keeps them in integers or in records.
fn widen_pointers(module: Module<'_>, triple: &str) {
    let made_for = format!("the IR was made for `{triple}`, whose pointers have 32 bits");
    let is_own_slot = |address: Value<'_>| {
        address.opcode() == Some(Opcode::Alloca) || address.as_variable().is_some()
    };
    let depends_on_width = |at: &Instruction<'_>| match at.op() {
        Opcode::IntToPtr => true,
        Opcode::Load => at.ty().space().is_some() && !is_own_slot(at.operand(0)),
        Opcode::Store => at.operand(0).ty().space().is_some() && !is_own_slot(at.operand(1)),
        _ => false,
    };
    for at in module.instructions().filter(depends_on_width) {
        Finding::refusal(
            at,
            Code::ForeignTarget,
            format!("{made_for}, and depends on that here"),
        )
        .report(HELP);
    }
    for function in module.functions().into_iter().filter(|f| {
        matches!(
            f.convention(),
            Convention::PtxKernel | Convention::SpirKernel
        )
    }) {
        Finding::repair(
            function.global(),
            Code::ForeignTarget,
            format!("{made_for}; they now have 64"),
        )
        .report(HELP);
    }
}

fn mentions(module: Module<'_>, space: Space) -> bool {
    let is_in_space = |ty: Type<'_>| ty.space() == Some(space);
    let mut symbols = module.globals().into_iter();
    symbols.any(|global| is_in_space(global.ty()) || global.value_type().contains(&is_in_space))
        || module
            .instructions()
            .any(|instruction| is_in_space(instruction.ty()))
}
