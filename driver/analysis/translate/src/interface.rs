//! How a translated kernel is launched.

use kpipe_formats::element::ElementType;

use crate::c::Scalar;

/// Where the argument for one of its parameters comes from.
#[derive(Clone, Debug)]
pub enum Parameter {
    /// The CUDA kernel's parameter `index`, or the part of it that starts at `offset`.
    Part {
        index: usize,
        offset: u64,
        shape: Shape,
    },
    Variable(Variable),
    DynamicShared,
}

/// How a pipeline file lists an argument.
#[derive(Clone, Debug)]
pub enum Shape {
    Number(ElementType),
    Pointer,
    /// Each part has its offset.
    List(Vec<(u64, Shape)>),
}

/// A `__device__` or `__constant__` variable that has become a buffer.
#[derive(Clone, Debug)]
pub struct Variable {
    /// With its namespaces.
    pub name: String,
    pub element: ElementType,
    pub size: u64,
    /// Its first contents, unless they are zeros.
    pub bytes: Option<Vec<u8>>,
}

pub fn element(scalar: Scalar) -> ElementType {
    match scalar {
        Scalar::Char => ElementType::I8,
        Scalar::Bool | Scalar::UChar => ElementType::U8,
        Scalar::Short => ElementType::I16,
        Scalar::UShort => ElementType::U16,
        Scalar::Int => ElementType::I32,
        Scalar::UInt => ElementType::U32,
        Scalar::Long => ElementType::I64,
        Scalar::ULong => ElementType::U64,
        Scalar::Float => ElementType::F32,
        Scalar::Double => ElementType::F64,
    }
}

/// One element's bytes, which `bytes` starts with.
pub fn number(element: ElementType, bytes: &[u8]) -> kpipe_formats::element::Number {
    use kpipe_formats::element::Number::{Float, Int};
    let mut wide = [0; 8];
    for (byte, given) in wide.iter_mut().zip(bytes).take(element.size()) {
        *byte = *given;
    }
    let bits = u64::from_le_bytes(wide);
    match element {
        ElementType::F16 => Float(half::f16::from_bits(bits as u16).into()),
        ElementType::Bf16 => Float(half::bf16::from_bits(bits as u16).into()),
        ElementType::F32 => Float(f32::from_bits(bits as u32).into()),
        ElementType::F64 => Float(f64::from_bits(bits)),
        _ => {
            let is_signed = element.integer_range().is_some_and(|it| *it.start() < 0);
            let ty = Scalar::integer(element.size() as u64, is_signed);
            Int(ty.map_or(0, |ty| ty.wrap(bits)))
        }
    }
}
