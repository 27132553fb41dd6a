//! What a launcher must know about a kernel, read from its legalized IR.

use kpipe_formats::image::Access;
use kpipe_formats::signature::{Field, FloatFormat, Kind, Layout, Param, Signature};
use kpipe_llvm::clang::DECLARED_PARAMS;
use kpipe_llvm::ir::{Attributed, FloatKind, Function, Module, Shape, Slot, Type, Variable};
use kpipe_passes::{ParamChange, original_name};
use kpipe_protocol::names::{overload, source_name};

use crate::diagnostics;

pub fn describe(kernel: Function<'_>, source: &str) -> Signature {
    let symbol = original_name(kernel.global());
    let declared = kernel
        .note(DECLARED_PARAMS)
        .and_then(|json| serde_json::from_str::<Vec<Param>>(&json).ok());
    let mut params = declared
        .filter(|params| params.len() == kernel.params().len())
        .unwrap_or_else(|| from_ir(kernel));
    for (index, param) in params.iter_mut().enumerate() {
        match (ParamChange::of(kernel, index), &mut param.layout.kind) {
            (Some(ParamChange::LocalOffset { align }), _) => {
                param.layout = Layout {
                    size: 4,
                    kind: Kind::Local { align },
                }
            }
            (Some(ParamChange::Filler), _) => {
                param.layout = Layout {
                    size: 1,
                    kind: Kind::Struct { fields: Vec::new() },
                }
            }
            (Some(ParamChange::Widened { bits: 1 }), kind @ Kind::Int { .. }) => *kind = Kind::Bool,
            (Some(ParamChange::Widened { bits }), kind @ Kind::Int { .. }) => {
                *kind = Kind::Int { bits }
            }
            (Some(ParamChange::Widened { bits }), Kind::Array { element, .. }) => {
                element.kind = Kind::Int { bits }
            }
            _ => {}
        }
    }
    let sizes = |name: &str| -> Option<Vec<u32>> {
        kernel
            .attribute_text(name)?
            .split(',')
            .map(|size| size.parse().ok())
            .collect()
    };
    Signature {
        name: source_name(&symbol),
        overload: overload(&symbol),
        spellings: super::cuda_spellings::of(kernel),
        entry: kernel.name(),
        params,
        required_block: sizes("nvvm.reqntid")
            .map(|sizes| [0, 1, 2].map(|axis| sizes.get(axis).copied().unwrap_or(1))),
        max_threads: sizes("nvvm.maxntid")
            .map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul)),
        location: diagnostics::location(&kernel.place().unwrap_or_default(), source),
    }
}

pub fn variable_layout(variable: Variable<'_>) -> Layout {
    let declared = variable
        .note(DECLARED_PARAMS)
        .and_then(|json| serde_json::from_str::<Param>(&json).ok());
    let declared = declared
        .map(|param| param.layout)
        .filter(|layout| u64::from(layout.size) == variable.size());
    declared.unwrap_or_else(|| layout(variable.module(), variable.value_type()))
}

fn from_ir(kernel: Function<'_>) -> Vec<Param> {
    let describe = |(index, param): (usize, &kpipe_llvm::ir::Value<'_>)| {
        let ty = kernel
            .attribute_type(Slot::Param(index), "byval")
            .unwrap_or(param.ty());
        let spelling = match ParamChange::of(kernel, index) {
            Some(ParamChange::LocalOffset { .. }) => "ptr addrspace(3)".to_owned(),
            Some(ParamChange::Widened { bits }) => ty
                .with_scalar(kernel.module().int(bits.clamp(1, 1 << 16)))
                .to_string(),
            Some(ParamChange::Filler) => "{}".to_owned(),
            None => ty.to_string(),
        };
        let layout = layout(kernel.module(), ty);
        match opaque_type(kernel, index) {
            Some((spelling, kind)) => Param {
                name: param.name(),
                spelling,
                layout: Layout { kind, ..layout },
            },
            None => Param {
                name: param.name(),
                spelling,
                layout,
            },
        }
    };
    kernel.params().iter().enumerate().map(describe).collect()
}

/// The spelling and kind of an image or a sampler, which in IR only OpenCL's metadata tells from a pointer.
fn opaque_type(kernel: Function<'_>, index: usize) -> Option<(String, Kind)> {
    let note = |kind| kernel.metadata_strings(kind)?.into_iter().nth(index);
    let name = note("kernel_arg_base_type").or_else(|| note("kernel_arg_type"))?;
    if name == "sampler_t" {
        return Some((name, Kind::Sampler));
    }
    let image = serde_json::from_value(name.as_str().into()).ok()?;
    let access = note("kernel_arg_access_qual")
        .and_then(|access| serde_json::from_value(access.into()).ok());
    Some((
        name,
        Kind::Image {
            image,
            access: access.unwrap_or(Access::ReadOnly),
        },
    ))
}

fn layout<'m>(module: Module<'m>, ty: Type<'m>) -> Layout {
    let float = |format| Kind::Float { format };
    let array = |element, len| Kind::Array {
        element: Box::new(layout(module, element)),
        len,
    };
    let kind = match ty.shape() {
        Shape::Int(1) => Kind::Bool,
        Shape::Int(bits) => Kind::Int { bits },
        Shape::Float(FloatKind::Half) => float(FloatFormat::F16),
        Shape::Float(FloatKind::BFloat) => float(FloatFormat::Bf16),
        Shape::Float(FloatKind::Single) => float(FloatFormat::F32),
        Shape::Float(FloatKind::Double) => float(FloatFormat::F64),
        Shape::Pointer(_) => Kind::Pointer,
        Shape::Vector(element, lanes) => array(element, lanes),
        Shape::Array(element, len) => array(element, u32::try_from(len).unwrap_or(u32::MAX)),
        Shape::Struct(fields) => {
            let field = |(index, field)| Field {
                name: String::new(),
                bit_offset: u32::try_from(module.offset_of(ty, index) * 8).unwrap_or(u32::MAX),
                layout: layout(module, field),
            };
            Kind::Struct {
                fields: (0..).zip(fields).map(field).collect(),
            }
        }
        _ => Kind::Untyped,
    };
    Layout {
        size: u32::try_from(module.size_of(ty)).unwrap_or(u32::MAX),
        kind,
    }
}
