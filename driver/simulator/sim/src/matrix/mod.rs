//! What tensor cores compute, and how a warp's registers hold their matrices.

mod fragment;
mod product;
mod truncating;

use kpipe_ptx::Type;
use kpipe_ptx::typed::{Modifier, Narrow};

pub use fragment::Fragment;
pub use product::{Product, Sparsity, multiply_doubles};
pub use truncating::Unit;

use crate::minifloat::Encoding;

/// The type of a matrix's elements.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Element {
    /// It lies `padding` bits up in a field of `bits`.
    Float {
        encoding: Encoding,
        bits: u32,
        padding: u32,
    },
    F64,
    Integer {
        bits: u32,
        is_signed: bool,
    },
}

impl Element {
    pub const F16: Self = Self::float(Encoding::ieee(5, 10), 16, 0);
    pub const TF32: Self = Self::float(Encoding::ieee(8, 10), 32, 13);
    pub const F32: Self = Self::float(Encoding::ieee(8, 23), 32, 0);
    pub const S32: Self = Self::Integer {
        bits: 32,
        is_signed: true,
    };

    const fn float(encoding: Encoding, bits: u32, padding: u32) -> Self {
        Self::Float {
            encoding,
            bits,
            padding,
        }
    }

    pub fn of(modifier: Modifier) -> Option<Self> {
        let integer = |bits, is_signed| Self::Integer { bits, is_signed };
        Some(match modifier {
            Modifier::Type(Type::F16) => Self::F16,
            Modifier::Type(Type::Bf16) => Self::float(Encoding::ieee(8, 7), 16, 0),
            Modifier::Type(Type::Tf32) => Self::TF32,
            Modifier::Type(Type::F32) => Self::F32,
            Modifier::Type(Type::F64) => Self::F64,
            Modifier::Type(ty @ (Type::S32 | Type::S8 | Type::U8)) => {
                integer(ty.bits(), ty.is_signed())
            }
            Modifier::Narrow(ty @ (Narrow::S4 | Narrow::U4), 1) => integer(4, ty == Narrow::S4),
            Modifier::Narrow(Narrow::B1, 1) => integer(1, false),
            Modifier::Narrow(ty, 1) => {
                Self::float(Encoding::of(ty)?, 8, if ty == Narrow::E2m1 { 2 } else { 0 })
            }
            _ => return None,
        })
    }

    /// What one takes up in a register or in memory.
    pub fn bits(self) -> usize {
        match self {
            Self::Float { bits, .. } | Self::Integer { bits, .. } => bits as usize,
            Self::F64 => 64,
        }
    }
}
