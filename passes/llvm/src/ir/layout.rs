//! A data layout that outlives a change of its module's target.

use llvm_sys::core::LLVMGetDataLayoutStr;
use llvm_sys::target::*;

use super::{Handle, Module, Shape, Type};

pub struct DataLayout(LLVMTargetDataRef);

impl Drop for DataLayout {
    fn drop(&mut self) {
        // SAFETY: the layout is ours alone.
        unsafe { LLVMDisposeTargetData(self.0) }
    }
}

impl DataLayout {
    /// A copy of the one that the module has now.
    pub fn of(module: Module<'_>) -> Self {
        // SAFETY: the module is live, and LLVM has already accepted its layout's text.
        Self(unsafe { LLVMCreateTargetData(LLVMGetDataLayoutStr(module.raw())) })
    }

    pub fn is_little_endian(&self) -> bool {
        // SAFETY: the layout is live.
        unsafe { LLVMByteOrder(self.0) == LLVMByteOrdering::LLVMLittleEndian }
    }

    /// In bytes, padding included; 0 for a type without a size.
    pub fn size_of(&self, ty: Type<'_>) -> u64 {
        if !ty.is_sized() || ty.is_scalable() {
            return 0;
        }
        // SAFETY: the type is sized.
        unsafe { LLVMABISizeOfType(self.0, ty.raw()) }
    }

    pub fn align_of(&self, ty: Type<'_>) -> u32 {
        if !ty.is_sized() {
            return 1;
        }
        // SAFETY: the type is sized.
        unsafe { LLVMABIAlignmentOfType(self.0, ty.raw()) }
    }

    /// The byte offset of an element of a struct, an array or a vector.
    pub fn offset_of(&self, ty: Type<'_>, index: u32) -> u64 {
        // SAFETY: the layout is live.
        unsafe { offset_of(self.0, ty, index) }
    }
}

/// # Safety
/// `layout` is live.
pub(super) unsafe fn offset_of(layout: LLVMTargetDataRef, ty: Type<'_>, index: u32) -> u64 {
    // SAFETY: the caller's promise; only a sized type is measured, and only a field that the struct has.
    unsafe {
        match ty.shape() {
            Shape::Struct(fields) if ty.is_sized() && (index as usize) < fields.len() => {
                LLVMOffsetOfElement(layout, ty.raw(), index)
            }
            Shape::Array(element, _) | Shape::Vector(element, _) if element.is_sized() => {
                LLVMABISizeOfType(layout, element.raw()) * u64::from(index)
            }
            _ => panic!("{ty} has no element {index}"),
        }
    }
}
