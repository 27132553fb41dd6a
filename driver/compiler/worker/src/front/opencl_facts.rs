//! What an OpenCL host may ask of a program, read from its legalized IR.

use std::collections::HashMap;

use kpipe_formats::arch::Limits;
use kpipe_formats::source::Stage;
use kpipe_llvm::ir::{FloatKind, Function, Global, Module, Shape, Space, Type};
use kpipe_passes::{References, may_be_non_uniform};
use kpipe_protocol::internal::opencl::{AddressSpace, KernelFacts, ParamFacts, ProgramFacts};

use crate::library;

/// An entry for `Recorded::declared`, if the module has OpenCL kernels.
pub fn describe(module: Module<'_>) -> Option<(String, String)> {
    let kernels = module.kernels().into_iter();
    let kernels: Vec<_> = kernels
        .filter_map(|kernel| Some((kernel, params(kernel)?)))
        .collect();
    if kernels.is_empty() {
        return None;
    }
    let globals = module.globals().into_iter();
    let judges: HashMap<_, _> = globals
        .filter_map(|global| Some((global, judge(global)?)))
        .collect();
    let references = References::default();
    let mut facts = ProgramFacts {
        kernels: Vec::new(),
        variable_bytes: bytes_in(Space::Global, &module.globals()),
    };
    for (kernel, params) in kernels {
        let reached = references.closure(&[kernel.global()]);
        let local_bytes = bytes_in(Space::Shared, &reached);
        let stages = reached
            .iter()
            .filter_map(|global| judges.get(global).copied());
        let is_too_large = local_bytes > Limits::STATIC_SHARED_BYTES.into();
        let described = KernelFacts {
            params,
            attributes: attributes(kernel),
            local_bytes,
            is_uniform: !may_be_non_uniform(kernel),
            judged_by: stages.chain(is_too_large.then_some(Stage::Cubin)).max(),
        };
        facts.kernels.push((kernel.name(), described));
    }
    let json = serde_json::to_string(&facts).ok()?;
    Some((ProgramFacts::KEY.to_owned(), json))
}

fn bytes_in(space: Space, globals: &[Global<'_>]) -> u64 {
    let variables = globals.iter().filter_map(|global| global.as_variable());
    variables
        .filter(|variable| variable.space() == space)
        .map(|variable| variable.size())
        .fold(0, u64::saturating_add)
}

/// The stage that could still find it wrong. Only linking tells a function of libclc's from an undefined one.
fn judge(global: Global<'_>) -> Option<Stage> {
    let Some(function) = global.as_function() else {
        let is_local = global.as_variable()?.space() == Space::Shared;
        return (global.is_declaration() && !is_local).then_some(Stage::Ptx);
    };
    let name = function.name();
    if function.is_intrinsic() {
        // The GPU may lack it.
        name.starts_with("llvm.nvvm.").then_some(Stage::Ptx)
    } else if function.is_declaration() {
        (name != "vprintf" && !library::is_own(&name)).then_some(Stage::Ptx)
    } else {
        let instructions = function.instructions().into_iter();
        let mut calls = instructions.filter_map(|instruction| instruction.as_call());
        let has_asm = calls.any(|call| call.callee().as_inline_asm().is_some());
        has_asm.then_some(Stage::Cubin)
    }
}

fn params(kernel: Function<'_>) -> Option<Vec<ParamFacts>> {
    let spaces = kernel.metadata_ints("kernel_arg_addr_space")?;
    let types = kernel.metadata_strings("kernel_arg_type")?;
    let qualifiers = kernel.metadata_strings("kernel_arg_type_qual")?;
    let mut params = Vec::new();
    for ((space, type_name), qualifiers) in spaces.into_iter().zip(types).zip(qualifiers) {
        let has = |wanted| qualifiers.split(' ').any(|word| word == wanted);
        params.push(ParamFacts {
            // The numbers are SPIR's, whatever the target.
            space: match space {
                0 => AddressSpace::Private,
                2 => AddressSpace::Constant,
                3 => AddressSpace::Local,
                _ => AddressSpace::Global,
            },
            type_name,
            is_const: has("const"),
            is_restrict: has("restrict"),
            is_volatile: has("volatile"),
        });
    }
    Some(params)
}

fn attributes(kernel: Function<'_>) -> String {
    let mut attributes = Vec::new();
    for name in ["reqd_work_group_size", "work_group_size_hint"] {
        if let Some([x, y, z]) = kernel.metadata_ints(name).as_deref() {
            attributes.push(format!("{name}({x},{y},{z})"));
        }
    }
    if let Some([example, is_signed]) = kernel.metadata("vec_type_hint").as_deref() {
        let name = type_name(example.ty(), is_signed.as_int() != Some(0));
        attributes.push(format!("vec_type_hint({name})"));
    }
    attributes.join(" ")
}

fn type_name(ty: Type<'_>, is_signed: bool) -> String {
    let sign = if is_signed { "" } else { "u" };
    match ty.shape() {
        Shape::Vector(element, lanes) => format!("{}{lanes}", type_name(element, is_signed)),
        Shape::Float(FloatKind::Half) => "half".to_owned(),
        Shape::Float(FloatKind::Single) => "float".to_owned(),
        Shape::Float(_) => "double".to_owned(),
        Shape::Int(8) => format!("{sign}char"),
        Shape::Int(16) => format!("{sign}short"),
        Shape::Int(32) => format!("{sign}int"),
        _ => format!("{sign}long"),
    }
}
