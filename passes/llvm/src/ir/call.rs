//! Calls, and the inline asm that they may call.

use llvm_sys::LLVMInlineAsmDialect;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use super::handle::counted_string;
use super::{Convention, Function, FunctionType, Handle, Instruction, Value};

handle!(Call(LLVMValueRef): Instruction);
handle!(InlineAsm(LLVMValueRef): Value);

impl<'m> Call<'m> {
    forward! {
        pub fn callee() -> Value<'m> = LLVMGetCalledValue;
        /// The type that the call assumes, which need not be the callee's.
        pub fn function_type() -> FunctionType<'m> = LLVMGetCalledFunctionType;
        pub fn convention() -> Convention = LLVMGetInstructionCallConv;
        pub fn set_convention(convention: Convention) = LLVMSetInstructionCallConv;
        fn arg_count() -> u32 = LLVMGetNumArgOperands;
    }

    pub fn args(self) -> Vec<Value<'m>> {
        self.operands().take(self.arg_count() as usize).collect()
    }

    pub fn called_function(self) -> Option<Function<'m>> {
        self.callee().as_function()
    }

    pub fn set_callee(self, callee: Value<'m>) {
        self.set_operand(self.operands().count() as u32 - 1, callee);
    }
}

impl<'m> InlineAsm<'m> {
    forward! {
        pub fn has_side_effects() -> bool = LLVMGetInlineAsmHasSideEffects;
    }

    /// The constraints must fit the type, or the module will not verify.
    pub fn new(
        ty: FunctionType<'m>,
        template: &str,
        constraints: &str,
        side_effects: bool,
    ) -> Self {
        // SAFETY: each pointer and length come from one string, which LLVM copies.
        Self::wrap(unsafe {
            LLVMGetInlineAsm(
                ty.raw(),
                template.as_ptr().cast(),
                template.len(),
                constraints.as_ptr().cast(),
                constraints.len(),
                side_effects.raw(),
                0,
                LLVMInlineAsmDialect::LLVMInlineAsmDialectATT,
                0,
            )
        })
    }

    pub fn template(self) -> String {
        // SAFETY: the handle is live inline asm, and LLVM gives the length.
        unsafe { counted_string(|size| LLVMGetInlineAsmAsmString(self.raw(), size)) }
    }

    pub fn constraints(self) -> String {
        // SAFETY: the handle is live inline asm, and LLVM gives the length.
        unsafe { counted_string(|size| LLVMGetInlineAsmConstraintString(self.raw(), size)) }
    }
}
