//! The type of an array's elements, and whether it is what a parameter points to.

use std::fmt;
use std::sync::Arc;

use kpipe_formats::plan::ElementType;
use kpipe_formats::signature::FloatFormat;
use serde::Deserialize;
use zerocopy::{FromBytes, Immutable, IntoBytes};

/// A number that slices and buffers can hold.
pub trait Element: Copy + FromBytes + IntoBytes + Immutable {
    const TYPE: ElementType;
}

macro_rules! elements {
    ($($ty:ty => $variant:ident),*) => {$(
        impl Element for $ty {
            const TYPE: ElementType = ElementType::$variant;
        }
    )*};
}

elements!(
    i8 => I8, i16 => I16, i32 => I32, i64 => I64, u8 => U8, u16 => U16, u32 => U32, u64 => U64,
    half::f16 => F16, half::bf16 => Bf16, f32 => F32, f64 => F64
);

/// One element of an array: a number, or a record of numbers.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Dtype(Arc<Record>);

#[derive(Debug, PartialEq, Eq)]
struct Record {
    name: String,
    size: usize,
    numbers: Vec<(usize, ElementType)>,
}

impl Dtype {
    /// `numbers` has the offset and type of each number in the record. `name` is for messages.
    pub fn record(name: String, size: usize, numbers: Vec<(usize, ElementType)>) -> Self {
        Self(Arc::new(Record {
            name,
            size,
            numbers,
        }))
    }

    /// In bytes.
    pub fn size(&self) -> usize {
        self.0.size
    }

    /// Whether it is one such number, or several with no gaps.
    pub(crate) fn consists_of(&self, wanted: ElementType) -> bool {
        let Record { size, numbers, .. } = &*self.0;
        numbers.len() * wanted.size() == *size
            && numbers.iter().all(|&(_, own)| stands_for(own, wanted))
    }

    /// Whether an array of these may be passed as a pointer to `pointee`.
    pub(crate) fn suits(&self, pointee: &DeclaredType) -> bool {
        let mut wanted = Vec::new();
        let is_known = pointee.list_numbers(0, &mut wanted);
        // An array of floats suits a `float4`, or a struct of floats.
        if let Some(&(_, first)) = wanted.first()
            && wanted.iter().all(|&(_, number)| number == first)
            && self.consists_of(first)
        {
            return true;
        }
        let is_struct = matches!(pointee.kind, DeclaredKind::Struct { .. });
        let has = |&(offset, number): &(usize, ElementType)| {
            let mut numbers = self.0.numbers.iter();
            numbers.any(|&(at, own)| at == offset && stands_for(own, number))
        };
        !is_known
            || (is_struct && self.consists_of(ElementType::U8))
            || (self.size() == pointee.size && wanted.iter().all(has))
    }
}

/// `char` has no agreed sign, and NumPy has no bfloat16.
fn stands_for(given: ElementType, wanted: ElementType) -> bool {
    use ElementType::{Bf16, I8, U8, U16};
    given == wanted || matches!((given, wanted), (I8 | U8, I8 | U8) | (U16, Bf16))
}

impl From<ElementType> for Dtype {
    fn from(element: ElementType) -> Self {
        Self::record(
            element.name().to_owned(),
            element.size(),
            vec![(0, element)],
        )
    }
}

impl fmt::Display for Dtype {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0.name)
    }
}

/// A parameter as clang describes it: its layout, with signs and with what its pointers point to.
#[derive(Debug, Deserialize)]
pub(crate) struct DeclaredParam {
    #[serde(default)]
    bit_offset: usize,
    #[serde(rename = "type")]
    pub ty: DeclaredType,
}

#[derive(Debug, Deserialize)]
pub(crate) struct DeclaredType {
    size: usize,
    #[serde(flatten)]
    kind: DeclaredKind,
}

#[derive(Debug, Deserialize)]
#[serde(tag = "kind", rename_all = "kebab-case")]
enum DeclaredKind {
    Bool,
    Int {
        bits: usize,
        #[serde(default)]
        signed: bool,
    },
    Float {
        format: FloatFormat,
    },
    Pointer {
        pointee: Option<Box<DeclaredType>>,
    },
    Array {
        element: Box<DeclaredType>,
        len: usize,
    },
    Struct {
        fields: Vec<DeclaredParam>,
    },
    #[serde(other)]
    Other,
}

impl DeclaredType {
    pub fn pointee(&self) -> Option<&Self> {
        match &self.kind {
            DeclaredKind::Pointer { pointee } => pointee.as_deref(),
            _ => None,
        }
    }

    pub fn is_pointer(&self) -> bool {
        matches!(self.kind, DeclaredKind::Pointer { .. })
    }

    /// An array's element, or a struct's field.
    pub fn part(&self, index: usize) -> Option<&Self> {
        match &self.kind {
            DeclaredKind::Array { element, .. } => Some(element),
            DeclaredKind::Struct { fields } => Some(&fields.get(index)?.ty),
            _ => None,
        }
    }

    /// Returns false if some part is no number that an array could hold, such as a bit-field.
    fn list_numbers(&self, offset: usize, numbers: &mut Vec<(usize, ElementType)>) -> bool {
        use ElementType::{I8, I16, I32, I64, U8, U16, U32, U64};
        let number = match self.kind {
            DeclaredKind::Bool => U8,
            DeclaredKind::Pointer { .. } => U64,
            DeclaredKind::Float { format } => format.element(),
            DeclaredKind::Int { bits, signed } if bits == self.size * 8 => {
                let sizes = if signed {
                    [I8, I16, I32, I64]
                } else {
                    [U8, U16, U32, U64]
                };
                match sizes.into_iter().find(|number| number.size() == self.size) {
                    Some(number) => number,
                    None => return false,
                }
            }
            DeclaredKind::Array { ref element, len } => {
                return (0..len)
                    .all(|index| element.list_numbers(offset + index * element.size, numbers));
            }
            DeclaredKind::Struct { ref fields } => {
                let mut fields = fields.iter();
                return fields.all(|field| {
                    field
                        .ty
                        .list_numbers(offset + field.bit_offset / 8, numbers)
                });
            }
            _ => return false,
        };
        numbers.push((offset, number));
        true
    }
}

/// `f32`, or `records of 12 bytes (f32 at 0, i32 at 8)`.
impl fmt::Display for DeclaredType {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SHOWN: usize = 8;
        let mut numbers = Vec::new();
        self.list_numbers(0, &mut numbers);
        if let Some(&(_, first)) = numbers.first()
            && numbers.iter().all(|&(_, number)| number == first)
        {
            return write!(f, "{first}");
        }
        let shown = numbers.iter().take(SHOWN);
        let shown: Vec<_> = shown
            .map(|(offset, number)| format!("{number} at {offset}"))
            .collect();
        let more = if numbers.len() > SHOWN { ", ..." } else { "" };
        write!(
            f,
            "records of {} bytes ({}{more})",
            self.size,
            shown.join(", ")
        )
    }
}
