//! Functions and their blocks.

use std::iter::successors;

use llvm_sys::core::*;
use llvm_sys::debuginfo::{LLVMDISubprogramGetLine, LLVMGetSubprogram};
use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};

use super::instruction::file_of_scope;
use super::{Call, FunctionType, Global, Handle, Instruction, Value, shim};
use crate::{Place, clang, ffi};

/// A calling convention.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Convention {
    C,
    PtxKernel,
    SpirKernel,
    Other(u32),
}

impl Handle for Convention {
    type Raw = u32;

    fn raw(self) -> u32 {
        match self {
            Self::C => 0,
            Self::PtxKernel => 71,
            Self::SpirKernel => 76,
            Self::Other(number) => number,
        }
    }

    fn wrap(number: u32) -> Self {
        let known = [Self::C, Self::PtxKernel, Self::SpirKernel];
        known
            .into_iter()
            .find(|convention| convention.raw() == number)
            .unwrap_or(Self::Other(number))
    }
}

handle!(Function(LLVMValueRef): Global);
handle!(Block(LLVMBasicBlockRef));

impl<'m> Function<'m> {
    forward! {
        pub fn function_type() -> FunctionType<'m> = LLVMGlobalGetValueType;
        pub fn convention() -> Convention = LLVMGetFunctionCallConv;
        pub fn set_convention(convention: Convention) = LLVMSetFunctionCallConv;
        /// A copy in the same module.
        pub fn duplicate() -> Function<'m> = ffi::kpipe_clone_function;
        /// Moves name, body, attributes and metadata to a new function of that type. The caller rewires
        /// the parameters and the uses, and erases this one.
        pub fn move_to_type(ty: FunctionType<'m>) -> Function<'m> = ffi::kpipe_move_to_type;
        pub fn has_personality() -> bool = LLVMHasPersonalityFn;
        /// Makes each `invoke` a call, and drops the landing pads and the personality.
        pub fn remove_unwinding() = shim::kpipe_remove_unwinding;
        pub(super) fn next() -> Option<Function<'m>> = LLVMGetNextFunction;
        fn first_block() -> Option<Block<'m>> = LLVMGetFirstBasicBlock;
        fn param_count() -> u32 = LLVMCountParams;
        fn intrinsic_id() -> u32 = LLVMGetIntrinsicID;
    }

    pub fn is_kernel(self) -> bool {
        self.convention() == Convention::PtxKernel
    }

    /// Whether it is an intrinsic that this LLVM knows, with a type that the intrinsic allows.
    pub fn is_intrinsic(self) -> bool {
        // SAFETY: the handle is a live function.
        self.intrinsic_id() != 0 && unsafe { ffi::kpipe_intrinsic_fits(self.raw()) }
    }

    /// An intrinsic's name without its types, such as `llvm.fma`.
    pub fn intrinsic(self) -> Option<&'static str> {
        // SAFETY: only an intrinsic is asked, and LLVM's table of names is static.
        let name = self
            .is_intrinsic()
            .then(|| unsafe { shim::kpipe_intrinsic_name(self.raw()) })?;
        std::str::from_utf8(name.bytes()).ok()
    }

    pub fn params(self) -> Vec<Value<'m>> {
        // SAFETY: the indices are in range.
        (0..self.param_count())
            .map(|index| Value::wrap(unsafe { LLVMGetParam(self.raw(), index) }))
            .collect()
    }

    pub fn instructions(self) -> Vec<Instruction<'m>> {
        let mut instructions = Vec::new();
        for block in successors(self.first_block(), |block| block.next()) {
            instructions.extend(block.instructions());
        }
        instructions
    }

    /// `None` for a declaration.
    pub fn first_instruction(self) -> Option<Instruction<'m>> {
        self.first_block()?.first()
    }

    pub fn append_block(self) -> Block<'m> {
        // SAFETY: the function is live, in that context.
        Block::wrap(unsafe {
            LLVMAppendBasicBlockInContext(self.module().context(), self.raw(), c"".as_ptr())
        })
    }

    /// The calls that name it as their callee.
    pub fn calls(self) -> Vec<Call<'m>> {
        self.users()
            .into_iter()
            .filter_map(Value::as_call)
            .filter(|call| call.callee() == self.value())
            .collect()
    }

    /// Whether anything but a direct call uses it.
    pub fn has_address_taken(self) -> bool {
        self.drop_dead_users();
        self.users().into_iter().any(|user| {
            user.as_call()
                .is_none_or(|call| call.args().contains(&self.value()))
        })
    }

    /// Where its definition starts.
    pub fn place(self) -> Option<Place> {
        self.place_in_line_table().or_else(|| {
            let note = self.note(clang::PLACE)?;
            let (line, file) = note.split_once(':')?;
            Some(Place {
                file: file.to_owned(),
                line: line.parse().ok()?,
                column: 0,
            })
        })
    }

    fn place_in_line_table(self) -> Option<Place> {
        // SAFETY: a subprogram is a scope, and is read only if there is one.
        unsafe {
            let scope = LLVMGetSubprogram(self.raw());
            (!scope.is_null()).then(|| Place {
                file: file_of_scope(scope),
                line: LLVMDISubprogramGetLine(scope),
                column: 0,
            })
        }
    }
}

impl<'m> Block<'m> {
    forward! {
        pub fn function() -> Function<'m> = LLVMGetBasicBlockParent;
        pub fn as_value() -> Value<'m> = LLVMBasicBlockAsValue;
        pub fn first() -> Option<Instruction<'m>> = LLVMGetFirstInstruction;
        fn next() -> Option<Block<'m>> = LLVMGetNextBasicBlock;
    }

    /// The block must not change while they are read.
    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
        successors(self.first(), |at| at.next())
    }
}
