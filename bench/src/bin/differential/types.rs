//! The IR types that programs are written over.

use std::fmt;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scalar {
    Int(u32),
    Half,
    BFloat,
    Float,
    Double,
    Quad,
}

use Scalar::{BFloat, Double, Float, Half, Int, Quad};

pub const WIDTHS: [u32; 13] = [1, 2, 7, 8, 16, 24, 32, 33, 48, 64, 65, 128, 200];
pub const FLOATS: [Scalar; 5] = [Half, BFloat, Float, Double, Quad];

impl Scalar {
    pub fn bits(self) -> u32 {
        match self {
            Int(bits) => bits,
            Half | BFloat => 16,
            Float => 32,
            Double => 64,
            Quad => 128,
        }
    }

    /// The bits of a float's fraction; `None` for an integer.
    pub fn fraction_bits(self) -> Option<u32> {
        match self {
            Int(_) => None,
            Half => Some(10),
            BFloat => Some(7),
            Float => Some(23),
            Double => Some(52),
            Quad => Some(112),
        }
    }

    /// What it takes in a program's input or output.
    pub fn slot_bytes(self) -> usize {
        self.bits().next_power_of_two().max(8) as usize / 8
    }

    /// Whether it fills its slot.
    pub fn is_regular(self) -> bool {
        self.bits() as usize == self.slot_bytes() * 8
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Ty {
    Scalar(Scalar),
    Vector(Scalar, u32),
    Array(Box<Ty>, u32),
    Struct(Vec<Ty>),
    Packed(Vec<Ty>),
}

pub fn int(bits: u32) -> Ty {
    Ty::Scalar(Int(bits))
}

impl Ty {
    /// Of a scalar or a vector.
    pub fn lane(&self) -> Option<Scalar> {
        match self {
            Self::Scalar(lane) | Self::Vector(lane, _) => Some(*lane),
            _ => None,
        }
    }

    pub fn lanes(&self) -> u32 {
        match self {
            Self::Vector(_, lanes) => *lanes,
            _ => 1,
        }
    }

    /// Of one lane; 0 for an aggregate.
    pub fn bits(&self) -> u32 {
        self.lane().map_or(0, Scalar::bits)
    }

    pub fn with_lane(&self, lane: Scalar) -> Ty {
        match self {
            Self::Vector(_, lanes) => Self::Vector(lane, *lanes),
            _ => Self::Scalar(lane),
        }
    }

    pub fn is_int(&self) -> bool {
        matches!(self.lane(), Some(Int(_)))
    }

    pub fn is_float(&self) -> bool {
        self.lane().is_some() && !self.is_int()
    }

    pub fn is_scalar(&self) -> bool {
        matches!(self, Self::Scalar(_))
    }

    pub fn is_vector(&self) -> bool {
        matches!(self, Self::Vector(..))
    }

    pub fn is_aggregate(&self) -> bool {
        self.lane().is_none()
    }

    /// Its lanes, elements or fields.
    pub fn parts(&self) -> Vec<Ty> {
        match self {
            Self::Scalar(_) => Vec::new(),
            Self::Vector(lane, lanes) => vec![Self::Scalar(*lane); *lanes as usize],
            Self::Array(element, len) => vec![(**element).clone(); *len as usize],
            Self::Struct(fields) | Self::Packed(fields) => fields.clone(),
        }
    }

    /// No less than its size on either machine.
    pub fn room(&self) -> usize {
        match self.lane() {
            Some(lane) => (lane.slot_bytes() * self.lanes() as usize).next_power_of_two(),
            None => self.parts().iter().map(|part| 2 * part.room()).sum(),
        }
    }

    /// Writes a list as a type or a constant of this shape does.
    pub fn enclose(&self, parts: &[String]) -> String {
        let parts = parts.join(", ");
        match self {
            Self::Scalar(_) => parts,
            Self::Vector(..) => format!("<{parts}>"),
            Self::Array(..) => format!("[{parts}]"),
            Self::Struct(_) => format!("{{{parts}}}"),
            Self::Packed(_) => format!("<{{{parts}}}>"),
        }
    }
}

/// The types of the table. Random programs start from them too.
pub fn all() -> Vec<Ty> {
    let scalars = WIDTHS.map(Int).into_iter().chain(FLOATS).map(Ty::Scalar);
    let vectors: [(Scalar, &[u32]); 15] = [
        (Int(1), &[2, 3, 8, 32]),
        (Int(4), &[2, 4]),
        (Int(7), &[3]),
        (Int(8), &[1, 2, 3, 4, 8, 16]),
        (Int(16), &[2, 3, 4, 8]),
        (Int(24), &[2]),
        (Int(32), &[2, 3, 4, 5]),
        (Int(33), &[2]),
        (Int(64), &[2, 3]),
        (Int(128), &[2]),
        (Half, &[2, 3, 4, 8]),
        (BFloat, &[2, 3, 4]),
        (Float, &[1, 2, 3, 4]),
        (Double, &[2, 3]),
        (Quad, &[2]),
    ];
    let vectors = vectors
        .into_iter()
        .flat_map(|(lane, counts)| counts.iter().map(move |&lanes| Ty::Vector(lane, lanes)));
    let array = |element, len| Ty::Array(Box::new(element), len);
    let aggregates = [
        Ty::Struct(vec![int(8), int(64), int(16)]),
        Ty::Struct(vec![int(1), int(24), Ty::Scalar(Half), int(1)]),
        Ty::Struct(vec![Ty::Vector(Float, 3), int(8), Ty::Vector(Int(8), 3)]),
        Ty::Struct(vec![Ty::Vector(Int(1), 8), Ty::Vector(Int(4), 3), int(32)]),
        Ty::Struct(vec![int(32), Ty::Scalar(Quad), int(128)]),
        Ty::Struct(vec![Ty::Struct(Vec::new()), array(int(32), 0), int(16)]),
        Ty::Packed(vec![int(8), int(32), Ty::Scalar(Double), int(24)]),
        Ty::Packed(vec![int(8), Ty::Vector(Half, 2), Ty::Vector(Int(8), 4)]),
        array(int(8), 5),
        array(int(1), 3),
        array(int(48), 3),
        array(Ty::Scalar(BFloat), 3),
        array(Ty::Vector(Int(16), 3), 2),
        array(Ty::Struct(vec![Ty::Scalar(Float), int(8)]), 2),
    ];
    scalars.chain(vectors).chain(aggregates).collect()
}

impl fmt::Display for Scalar {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Int(bits) => write!(f, "i{bits}"),
            Half => f.write_str("half"),
            BFloat => f.write_str("bfloat"),
            Float => f.write_str("float"),
            Double => f.write_str("double"),
            Quad => f.write_str("fp128"),
        }
    }
}

impl fmt::Display for Ty {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Scalar(scalar) => scalar.fmt(f),
            Self::Vector(lane, lanes) => write!(f, "<{lanes} x {lane}>"),
            Self::Array(element, len) => write!(f, "[{len} x {element}]"),
            Self::Struct(fields) | Self::Packed(fields) => {
                let fields: Vec<_> = fields.iter().map(Ty::to_string).collect();
                f.write_str(&self.enclose(&fields))
            }
        }
    }
}
