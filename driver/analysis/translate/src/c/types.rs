//! OpenCL C's types.

use crate::source::{RecordId, TypeId};
use crate::spaces::Var;

pub const LANES: [&str; 4] = ["x", "y", "z", "w"];

/// In the order of C's usual conversions.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Scalar {
    Bool,
    Char,
    UChar,
    Short,
    UShort,
    Int,
    UInt,
    Long,
    ULong,
    Float,
    Double,
}

impl Scalar {
    pub fn integer(size: u64, is_signed: bool) -> Option<Self> {
        let (signed, unsigned) = match size {
            1 => (Self::Char, Self::UChar),
            2 => (Self::Short, Self::UShort),
            4 => (Self::Int, Self::UInt),
            8 => (Self::Long, Self::ULong),
            _ => return None,
        };
        Some(if is_signed { signed } else { unsigned })
    }

    pub fn name(self) -> &'static str {
        match self {
            Self::Bool => "bool",
            Self::Char => "char",
            Self::UChar => "uchar",
            Self::Short => "short",
            Self::UShort => "ushort",
            Self::Int => "int",
            Self::UInt => "uint",
            Self::Long => "long",
            Self::ULong => "ulong",
            Self::Float => "float",
            Self::Double => "double",
        }
    }

    pub fn size(self) -> u64 {
        match self {
            Self::Bool | Self::Char | Self::UChar => 1,
            Self::Short | Self::UShort => 2,
            Self::Int | Self::UInt | Self::Float => 4,
            Self::Long | Self::ULong | Self::Double => 8,
        }
    }

    pub fn is_float(self) -> bool {
        self >= Self::Float
    }

    pub fn is_signed(self) -> bool {
        matches!(self, Self::Char | Self::Short | Self::Int | Self::Long)
    }

    pub fn promoted(self) -> Self {
        self.max(Self::Int)
    }

    /// What C computes in, given these operands.
    pub fn common(self, other: Self) -> Self {
        self.promoted().max(other)
    }

    /// The value that an integer of this type has, given its bits.
    pub fn wrap(self, bits: u64) -> i128 {
        let unused = 64 - 8 * self.size();
        if self.is_signed() {
            ((bits << unused) as i64 >> unused).into()
        } else {
            (bits << unused >> unused).into()
        }
    }

    pub fn holds(self, value: i128) -> bool {
        self.wrap(value as u64) == value
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Kind {
    Void,
    Scalar(Scalar),
    Vector(Scalar, u64),
    Pointer(Box<Type>, Var),
    Array(Box<Type>, u64),
    /// With a space for each pointer in it.
    Record(RecordId, Vec<Var>),
}

#[derive(Clone, Debug, PartialEq)]
pub struct Type {
    pub kind: Kind,
    pub is_const: bool,
    pub is_volatile: bool,
    pub is_restrict: bool,
    /// The source's type, if the user has given it a name.
    pub alias: Option<TypeId>,
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Self {
            kind,
            is_const: false,
            is_volatile: false,
            is_restrict: false,
            alias: None,
        }
    }
}

impl From<Scalar> for Type {
    fn from(scalar: Scalar) -> Self {
        Kind::Scalar(scalar).into()
    }
}

impl Type {
    pub fn pointer(self, space: impl Into<Var>) -> Self {
        Kind::Pointer(Box::new(self), space.into()).into()
    }

    pub fn scalar(&self) -> Option<Scalar> {
        match self.kind {
            Kind::Scalar(scalar) => Some(scalar),
            _ => None,
        }
    }

    pub fn pointee(&self) -> Option<(&Type, Var)> {
        match &self.kind {
            Kind::Pointer(pointee, space) => Some((pointee, *space)),
            _ => None,
        }
    }

    pub fn element(&self) -> Option<(&Type, u64)> {
        match &self.kind {
            Kind::Array(element, len) => Some((element, *len)),
            _ => None,
        }
    }

    pub fn is_void(&self) -> bool {
        self.kind == Kind::Void
    }

    /// As the type of a value, or of a variable that is assigned.
    pub fn unqualified(&self) -> Self {
        let kind = match &self.kind {
            Kind::Array(element, len) => Kind::Array(Box::new(element.unqualified()), *len),
            kind => kind.clone(),
        };
        Self {
            alias: self.alias,
            ..kind.into()
        }
    }

    /// As a part of `whole`.
    pub fn qualified_like(mut self, whole: &Type) -> Self {
        if let Kind::Array(element, _) = &mut self.kind {
            **element = element.clone().qualified_like(whole);
        }
        self.is_const |= whole.is_const;
        self.is_volatile |= whole.is_volatile;
        self
    }

    /// Whether they differ at most in qualifiers and spaces.
    pub fn is_like(&self, other: &Type) -> bool {
        match (&self.kind, &other.kind) {
            (Kind::Pointer(one, _), Kind::Pointer(other, _)) => one.is_like(other),
            (Kind::Array(one, n), Kind::Array(other, m)) => n == m && one.is_like(other),
            (Kind::Record(one, _), Kind::Record(other, _)) => one == other,
            (one, other) => one == other,
        }
    }

    /// The spaces of all pointers in it, the outermost first.
    pub fn vars(&self) -> Vec<Var> {
        let mut vars = Vec::new();
        self.map_vars(&mut |var| {
            vars.push(var);
            var
        });
        vars
    }

    pub fn map_vars(&self, map: &mut dyn FnMut(Var) -> Var) -> Self {
        let kind = match &self.kind {
            Kind::Pointer(pointee, space) => {
                let space = map(*space);
                Kind::Pointer(Box::new(pointee.map_vars(map)), space)
            }
            Kind::Array(element, len) => Kind::Array(Box::new(element.map_vars(map)), *len),
            Kind::Record(id, vars) => Kind::Record(*id, vars.iter().map(|&it| map(it)).collect()),
            kind => kind.clone(),
        };
        Self { kind, ..*self }
    }
}
