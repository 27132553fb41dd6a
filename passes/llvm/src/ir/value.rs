//! What all values have: a type, a name, operands and users.

use std::fmt;

use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMUseRef, LLVMValueRef};

use super::handle::{chain, counted_string, take_message};
use super::{
    Alias, Call, Constant, Function, Global, Handle, InlineAsm, Instruction, Opcode, Type, Variable,
};

handle!(Value(LLVMValueRef));
handle!(Use(LLVMUseRef));

impl<'m> Use<'m> {
    forward! {
        fn next() -> Option<Use<'m>> = LLVMGetNextUse;
        fn user() -> Value<'m> = LLVMGetUser;
    }
}

impl<'m> Value<'m> {
    forward! {
        pub fn ty() -> Type<'m> = LLVMTypeOf;
        pub fn as_instruction() -> Option<Instruction<'m>> = LLVMIsAInstruction;
        pub fn as_call() -> Option<Call<'m>> = LLVMIsACallInst;
        pub fn as_constant() -> Option<Constant<'m>> = LLVMIsAConstant;
        pub fn as_global() -> Option<Global<'m>> = LLVMIsAGlobalValue;
        pub fn as_function() -> Option<Function<'m>> = LLVMIsAFunction;
        pub fn as_variable() -> Option<Variable<'m>> = LLVMIsAGlobalVariable;
        pub fn as_alias() -> Option<Alias<'m>> = LLVMIsAGlobalAlias;
        pub fn as_inline_asm() -> Option<InlineAsm<'m>> = LLVMIsAInlineAsm;
        /// Poison counts too.
        pub fn is_undef() -> bool = LLVMIsUndef;
        pub fn is_zero() -> bool = LLVMIsNull;
        fn as_user() -> Option<Value<'m>> = LLVMIsAUser;
        fn as_param() -> Option<Value<'m>> = LLVMIsAArgument;
        fn as_expression() -> Option<Value<'m>> = LLVMIsAConstantExpr;
        fn as_integer() -> Option<Value<'m>> = LLVMIsAConstantInt;
        fn first_use() -> Option<Use<'m>> = LLVMGetFirstUse;
    }

    /// Any handle, as a plain value.
    pub fn value(self) -> Value<'m> {
        self
    }

    pub fn name(self) -> String {
        // SAFETY: the value is live, and LLVM gives the name's length.
        unsafe { counted_string(|size| LLVMGetValueName2(self.raw(), size)) }
    }

    /// LLVM adds a suffix if the name is taken.
    pub fn set_name(self, name: &str) {
        // SAFETY: pointer and length come from one string, which LLVM copies.
        unsafe { LLVMSetValueName2(self.raw(), name.as_ptr().cast(), name.len()) }
    }

    /// The opcode of an instruction or a constant expression.
    pub fn opcode(self) -> Option<Opcode> {
        match self.as_instruction() {
            Some(instruction) => Some(instruction.op()),
            // SAFETY: the value was just found to be a constant expression.
            None => self
                .as_expression()
                .map(|_| unsafe { LLVMGetConstOpcode(self.raw()) }.into()),
        }
    }

    /// The function whose parameter this is.
    pub fn param_of(self) -> Option<Function<'m>> {
        // SAFETY: the value was just found to be a parameter.
        self.as_param()
            .map(|_| Function::wrap(unsafe { LLVMGetParamParent(self.raw()) }))
    }

    /// The value of an integer constant of up to 64 bits, sign-extended.
    pub fn as_int(self) -> Option<i64> {
        let fits =
            self.as_integer().is_some() && self.ty().int_bits().is_some_and(|bits| bits <= 64);
        // SAFETY: the value was just found to be such a constant.
        fits.then(|| unsafe { LLVMConstIntGetSExtValue(self.raw()) })
    }

    /// The string that a metadata operand holds; empty for anything else.
    pub fn metadata_text(self) -> String {
        // SAFETY: LLVM gives the length, or null for what is not a string.
        unsafe { counted_string(|size| LLVMGetMDString(self.raw(), size)) }
    }

    /// The type that a `getelementptr` instruction or expression steps through.
    pub fn stepped_type(self) -> Option<Type<'m>> {
        // SAFETY: only a `getelementptr` is asked.
        (self.opcode() == Some(Opcode::GetElementPtr))
            .then(|| Type::wrap(unsafe { LLVMGetGEPSourceElementType(self.raw()) }))
    }

    fn operand_count(self) -> u32 {
        // SAFETY: only a user is asked.
        self.as_user()
            .map_or(0, |_| unsafe { LLVMGetNumOperands(self.raw()) } as u32)
    }

    pub fn operand(self, index: u32) -> Value<'m> {
        assert!(index < self.operand_count(), "no operand {index} in {self}");
        // SAFETY: the index was just checked.
        Value::wrap(unsafe { LLVMGetOperand(self.raw(), index) })
    }

    pub fn operands(self) -> impl Iterator<Item = Value<'m>> + use<'m> {
        // SAFETY: the indices are in range; a function's unset operands are null.
        (0..self.operand_count())
            .filter_map(move |index| Option::wrap(unsafe { LLVMGetOperand(self.raw(), index) }))
    }

    /// Each user once, oldest use first.
    pub fn users(self) -> Vec<Value<'m>> {
        let mut seen = std::collections::HashSet::new();
        let uses = chain(self.first_use(), Use::next);
        uses.into_iter()
            .rev()
            .map(Use::user)
            .filter(|&user| seen.insert(user))
            .collect()
    }

    pub fn is_used(self) -> bool {
        self.first_use().is_some()
    }

    pub fn replace_uses(self, with: Value<'m>) {
        assert!(
            self.ty() == with.ty() && self != with,
            "{with} cannot replace {self}"
        );
        // SAFETY: the values differ and have the same type.
        unsafe { LLVMReplaceAllUsesWith(self.raw(), with.raw()) }
    }
}

impl fmt::Display for Value<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // SAFETY: the value is live, and the string is ours to free.
        f.write_str(unsafe { take_message(LLVMPrintValueToString(self.raw())) }.trim())
    }
}
