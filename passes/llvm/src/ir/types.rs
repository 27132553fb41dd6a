//! Types, and the address spaces of pointers.

use std::fmt;

use llvm_sys::LLVMTypeKind as Kind;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMTypeRef;

use super::handle::{raw_list, take_message};
use super::{Constant, Handle, Value};

/// An address space, in NVPTX's numbering.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Space {
    Generic,
    Global,
    Shared,
    Constant,
    Local,
    /// A number that is none of PTX's five memories.
    Other(u32),
}

impl Handle for Space {
    type Raw = u32;

    fn raw(self) -> u32 {
        match self {
            Self::Generic => 0,
            Self::Global => 1,
            Self::Shared => 3,
            Self::Constant => 4,
            Self::Local => 5,
            Self::Other(number) => number,
        }
    }

    fn wrap(number: u32) -> Self {
        let known = [
            Self::Generic,
            Self::Global,
            Self::Shared,
            Self::Constant,
            Self::Local,
        ];
        known
            .into_iter()
            .find(|space| space.raw() == number)
            .unwrap_or(Self::Other(number))
    }
}

impl fmt::Display for Space {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Generic => f.write_str("generic"),
            Self::Global => f.write_str("global"),
            Self::Shared => f.write_str("shared"),
            Self::Constant => f.write_str("constant"),
            Self::Local => f.write_str("local"),
            Self::Other(number) => write!(f, "addrspace({number})"),
        }
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FloatKind {
    Half,
    BFloat,
    Single,
    Double,
    /// `fp128`, `x86_fp80` or `ppc_fp128`.
    Wide,
}

/// A type, one level deep.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape<'m> {
    Void,
    Int(u32),
    Float(FloatKind),
    Pointer(Space),
    Vector(Type<'m>, u32),
    Array(Type<'m>, u64),
    Struct(Vec<Type<'m>>),
    Function(FunctionType<'m>),
    /// Labels, tokens, metadata, scalable vectors and target types.
    Other,
}

handle!(Type(LLVMTypeRef));
handle!(FunctionType(LLVMTypeRef): Type);

impl<'m> Type<'m> {
    forward! {
        pub fn is_sized() -> bool = LLVMTypeIsSized;
        pub fn array(len: u64) -> Type<'m> = LLVMArrayType2;
        pub fn vector(len: u32) -> Type<'m> = LLVMVectorType;
        pub fn zero() -> Constant<'m> = LLVMConstNull;
        pub fn undef() -> Constant<'m> = LLVMGetUndef;
        pub fn poison() -> Constant<'m> = LLVMGetPoison;
    }

    pub fn shape(self) -> Shape<'m> {
        let ty = self.raw();
        // SAFETY: each function is called for the kind of type that it is meant for.
        unsafe {
            match LLVMGetTypeKind(ty) {
                Kind::LLVMVoidTypeKind => Shape::Void,
                Kind::LLVMIntegerTypeKind => Shape::Int(LLVMGetIntTypeWidth(ty)),
                Kind::LLVMHalfTypeKind => Shape::Float(FloatKind::Half),
                Kind::LLVMBFloatTypeKind => Shape::Float(FloatKind::BFloat),
                Kind::LLVMFloatTypeKind => Shape::Float(FloatKind::Single),
                Kind::LLVMDoubleTypeKind => Shape::Float(FloatKind::Double),
                Kind::LLVMFP128TypeKind
                | Kind::LLVMX86_FP80TypeKind
                | Kind::LLVMPPC_FP128TypeKind => Shape::Float(FloatKind::Wide),
                Kind::LLVMPointerTypeKind => {
                    Shape::Pointer(Space::wrap(LLVMGetPointerAddressSpace(ty)))
                }
                Kind::LLVMVectorTypeKind => {
                    Shape::Vector(Type::wrap(LLVMGetElementType(ty)), LLVMGetVectorSize(ty))
                }
                Kind::LLVMArrayTypeKind => {
                    Shape::Array(Type::wrap(LLVMGetElementType(ty)), LLVMGetArrayLength2(ty))
                }
                Kind::LLVMStructTypeKind => Shape::Struct(
                    (0..LLVMCountStructElementTypes(ty))
                        .map(|i| Type::wrap(LLVMStructGetTypeAtIndex(ty, i)))
                        .collect(),
                ),
                Kind::LLVMFunctionTypeKind => Shape::Function(FunctionType::wrap(ty)),
                _ => Shape::Other,
            }
        }
    }

    /// A vector's element type, or else the type itself.
    pub fn scalar(self) -> Type<'m> {
        if let Shape::Vector(element, _) = self.shape() {
            element
        } else {
            self
        }
    }

    /// `scalar`, as a vector of as many lanes if this is a vector.
    pub fn with_scalar(self, scalar: Type<'m>) -> Type<'m> {
        if let Shape::Vector(_, lanes) = self.shape() {
            scalar.vector(lanes)
        } else {
            scalar
        }
    }

    /// The space of a pointer or of a vector of pointers.
    pub fn space(self) -> Option<Space> {
        if let Shape::Pointer(space) = self.scalar().shape() {
            Some(space)
        } else {
            None
        }
    }

    pub fn int_bits(self) -> Option<u32> {
        if let Shape::Int(bits) = self.shape() {
            Some(bits)
        } else {
            None
        }
    }

    /// Whether it is a vector whose length is known only at run time.
    pub fn is_scalable(self) -> bool {
        // SAFETY: the type is live.
        unsafe { LLVMGetTypeKind(self.raw()) == Kind::LLVMScalableVectorTypeKind }
    }

    pub fn is_void(self) -> bool {
        self.shape() == Shape::Void
    }

    pub fn is_aggregate(self) -> bool {
        matches!(self.shape(), Shape::Struct(_) | Shape::Array(..))
    }

    /// Whether `test` holds for this type or for one that it is made of.
    pub fn contains(self, test: &impl Fn(Type<'m>) -> bool) -> bool {
        test(self)
            || match self.shape() {
                Shape::Vector(element, _) | Shape::Array(element, _) => element.contains(test),
                Shape::Struct(fields) => fields.iter().any(|field| field.contains(test)),
                Shape::Function(ty) => ty
                    .params()
                    .iter()
                    .chain([&ty.result()])
                    .any(|part| part.contains(test)),
                _ => false,
            }
    }

    /// An integer of this type, which must be an integer type.
    pub fn int(self, value: i64) -> Constant<'m> {
        assert!(self.int_bits().is_some(), "{self} is not an integer type");
        // SAFETY: the type was just checked.
        Constant::wrap(unsafe { LLVMConstInt(self.raw(), value as u64, 1) })
    }

    /// The number in each lane of this type, which must be an integer or a float, or a vector of those.
    pub fn splat(self, value: i64) -> Value<'m> {
        let lane = match self.scalar().shape() {
            Shape::Float(_) => {
                // SAFETY: the type was just found to be a float.
                Constant::wrap(unsafe { LLVMConstReal(self.scalar().raw(), value as f64) })
            }
            _ => self.scalar().int(value),
        };
        match self.shape() {
            Shape::Vector(_, lanes) => {
                Constant::aggregate(self, &vec![lane; lanes as usize]).value()
            }
            _ => lane.value(),
        }
    }

    /// The types of an aggregate's elements or fields; none for anything else.
    pub fn members(self) -> Vec<Type<'m>> {
        match self.shape() {
            Shape::Struct(fields) => fields,
            Shape::Array(element, len) => vec![element; len as usize],
            _ => Vec::new(),
        }
    }

    /// The type of a function that returns this type.
    pub fn function(self, params: &[Type<'m>], variadic: bool) -> FunctionType<'m> {
        let mut params = raw_list(params);
        // SAFETY: pointer and length come from one vector of live types.
        FunctionType::wrap(unsafe {
            LLVMFunctionType(
                self.raw(),
                params.as_mut_ptr(),
                params.len() as u32,
                variadic.raw(),
            )
        })
    }
}

impl fmt::Display for Type<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the type is live, and the string is ours to free.
        let text = unsafe { take_message(LLVMPrintTypeToString(self.raw())) };
        // A named struct is printed with its definition.
        f.write_str(text.split(" = type ").next().unwrap_or_default())
    }
}

impl<'m> FunctionType<'m> {
    forward! {
        pub fn result() -> Type<'m> = LLVMGetReturnType;
        pub fn is_variadic() -> bool = LLVMIsFunctionVarArg;
        fn param_count() -> u32 = LLVMCountParamTypes;
    }

    pub fn params(self) -> Vec<Type<'m>> {
        let mut params = vec![std::ptr::null_mut(); self.param_count() as usize];
        // SAFETY: the vector has room for every parameter.
        unsafe { LLVMGetParamTypes(self.raw(), params.as_mut_ptr()) };
        params.into_iter().map(Type::wrap).collect()
    }
}
