//! The shim's functions for intrinsics, constants, annotations and landing pads.

use std::ffi::c_int;

use llvm_sys::prelude::{LLVMModuleRef, LLVMTypeRef, LLVMValueRef};

use crate::ffi::Text;

unsafe extern "C" {
    pub fn kpipe_intrinsic_name(function: LLVMValueRef) -> Text<'static>;
    pub fn kpipe_declare_intrinsic(
        module: LLVMModuleRef,
        name: Text<'_>,
        ty: LLVMTypeRef,
    ) -> LLVMValueRef;
    pub fn kpipe_constant_bit(constant: LLVMValueRef, index: u32) -> c_int;
    pub fn kpipe_annotate(global: LLVMValueRef, property: Text<'_>);
    pub fn kpipe_remove_unwinding(function: LLVMValueRef);
}
