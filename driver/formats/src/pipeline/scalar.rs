//! A buffer's `type`.

use std::fmt;
use std::ops::RangeInclusive;

use super::document::{Checked, Node};
use crate::element::{ElementType, Number};
use crate::fp8::Fp8;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Scalar {
    Plain(ElementType),
    Narrow(Fp8),
}

impl Scalar {
    pub(super) fn read(node: &Node) -> Checked<Self> {
        let plain = ElementType::ALL.map(|element| (element.name(), Self::Plain(element)));
        let narrow = Fp8::ALL.iter().map(|&fp8| (fp8.name(), Self::Narrow(fp8)));
        let all: Vec<_> = plain.into_iter().chain(narrow).collect();
        node.choice("type", &all)
            .map_err(|error| match node.value().as_str().and_then(own_name) {
                Some(meant) => error.help(format!("did you mean `{meant}`?")),
                None => error,
            })
    }

    /// What a buffer holds it as.
    pub(super) fn stored(self) -> ElementType {
        match self {
            Self::Plain(element) => element,
            Self::Narrow(_) => ElementType::U8,
        }
    }

    pub(super) fn size(self) -> usize {
        self.stored().size()
    }

    pub(super) fn integer_range(self) -> Option<RangeInclusive<i128>> {
        match self {
            Self::Plain(element) => element.integer_range(),
            Self::Narrow(_) => None,
        }
    }

    pub(super) fn encode(self, number: Number) -> Option<u64> {
        match self {
            Self::Plain(element) => element.encode(number),
            Self::Narrow(fp8) => fp8.encode(number.as_float()).map(u64::from),
        }
    }
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match self {
            Self::Plain(element) => element.name(),
            Self::Narrow(fp8) => fp8.name(),
        })
    }
}

/// For a type as C, CUDA or NumPy calls it.
fn own_name(written: &str) -> Option<&'static str> {
    Some(match written.trim_end_matches("_t") {
        "char" | "int8" => "i8",
        "short" | "int16" => "i16",
        "int" | "int32" => "i32",
        "long" | "int64" => "i64",
        "uchar" | "uint8" | "bool" => "u8",
        "ushort" | "uint16" => "u16",
        "uint" | "uint32" | "unsigned" => "u32",
        "ulong" | "uint64" | "size" => "u64",
        "fp8" | "f8" | "e4m3" | "fp8_e4m3" | "float8_e4m3fn" => "f8e4m3",
        "e5m2" | "fp8_e5m2" | "float8_e5m2" => "f8e5m2",
        "half" | "float16" => "f16",
        "bfloat16" => "bf16",
        "float" | "float32" => "f32",
        "double" | "float64" => "f64",
        _ => return None,
    })
}
