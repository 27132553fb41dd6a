//! Constants and constant expressions.

use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use super::handle::raw_list;
use super::{FloatKind, Handle, Shape, Type, Value, shim};
use crate::ffi;

handle!(Constant(LLVMValueRef): Value);

impl<'m> Constant<'m> {
    forward! {
        /// An element of an aggregate or a vector, however the constant is stored.
        pub fn element(index: u32) -> Option<Constant<'m>> = LLVMGetAggregateElement;
        /// Between pointer types, or from a pointer to an integer.
        pub fn pointer_cast(to: Type<'m>) -> Constant<'m> = LLVMConstPointerCast;
        /// Frees the constant expressions that use this one and are themselves unused.
        pub fn drop_dead_users() = ffi::kpipe_drop_dead_constant_users;
        /// Turns the constant expressions through which instructions use this one into instructions.
        pub fn expand_users() = ffi::kpipe_expand_constant_users;
    }

    pub fn constant(self) -> Constant<'m> {
        self
    }

    /// The elements of an aggregate or a vector; none for anything else.
    pub fn elements(self) -> Vec<Constant<'m>> {
        (0..).map_while(|index| self.element(index)).collect()
    }

    /// This pointer, `bytes` further on.
    pub fn offset(self, bytes: Constant<'m>) -> Constant<'m> {
        assert!(self.ty().space().is_some() && bytes.ty().int_bits().is_some());
        // SAFETY: the operands were just checked, and one index is passed.
        Constant::wrap(unsafe {
            let byte = LLVMInt8TypeInContext(LLVMGetTypeContext(self.ty().raw()));
            LLVMConstGEP2(byte, self.raw(), [bytes.raw()].as_mut_ptr(), 1)
        })
    }

    /// A struct, array or vector of type `ty`.
    pub fn aggregate(ty: Type<'m>, elements: &[Constant<'m>]) -> Constant<'m> {
        let types = elements.iter().map(|element| element.ty());
        let (mut raw, len) = (raw_list(elements), elements.len());
        // SAFETY: each arm checks the elements' number and types first.
        Constant::wrap(unsafe {
            match ty.shape() {
                Shape::Struct(fields) if types.clone().eq(fields.iter().copied()) => {
                    LLVMConstNamedStruct(ty.raw(), raw.as_mut_ptr(), len as u32)
                }
                Shape::Array(element, count)
                    if types
                        .clone()
                        .eq(std::iter::repeat_n(element, count as usize)) =>
                {
                    LLVMConstArray2(element.raw(), raw.as_mut_ptr(), count)
                }
                Shape::Vector(element, lanes)
                    if types.eq(std::iter::repeat_n(element, lanes as usize)) =>
                {
                    LLVMConstVector(raw.as_mut_ptr(), lanes)
                }
                _ => panic!("these elements do not make a {ty}"),
            }
        })
    }

    /// The bits of an integer or a float, lowest first.
    pub fn bits(self) -> Option<Vec<bool>> {
        let width = match self.ty().shape() {
            Shape::Int(bits) => bits,
            Shape::Float(FloatKind::Half | FloatKind::BFloat) => 16,
            Shape::Float(FloatKind::Single) => 32,
            Shape::Float(FloatKind::Double) => 64,
            Shape::Float(FloatKind::Wide) => 128,
            _ => return None,
        };
        // SAFETY: the constant is live, and the shim checks its kind and the index.
        let bit = |index| unsafe { shim::kpipe_constant_bit(self.raw(), index) };
        (bit(0) >= 0).then(|| (0..width).map(|index| bit(index) == 1).collect())
    }

    /// The bytes of an array of `i8`.
    pub fn bytes(self) -> Option<Vec<u8>> {
        let Shape::Array(element, _) = self.ty().shape() else {
            return None;
        };
        element.int_bits().filter(|&bits| bits == 8)?;
        self.elements()
            .iter()
            .map(|byte| byte.as_int().map(|byte| byte as u8))
            .collect()
    }
}
