//! Makes instructions. An operation on constants folds, so most methods return a plain value.

use llvm_sys::core::*;
use llvm_sys::debuginfo::{
    LLVMDIBuilderCreateDebugLocation, LLVMGetSubprogram, LLVMInstructionGetDebugLoc,
};
use llvm_sys::prelude::LLVMBuilderRef;

use super::handle::raw_list;
use super::{
    Atomic, AtomicOrdering, AtomicRMWBinOp, Block, Call, FloatPredicate, Function, FunctionType,
    Handle, Instruction, IntPredicate, Module, Opcode, Space, Type, Value, shim,
};
use crate::ffi::Text;

const UNNAMED: *const std::ffi::c_char = c"".as_ptr();

pub struct Builder<'m> {
    raw: LLVMBuilderRef,
    pub module: Module<'m>,
}

impl Drop for Builder<'_> {
    fn drop(&mut self) {
        // SAFETY: the builder is ours alone.
        unsafe { LLVMDisposeBuilder(self.raw) }
    }
}

macro_rules! instructions {
    ($($(#[$doc:meta])* fn $name:ident($($arg:ident: $ty:ty),*) -> $ret:ident = $c:ident $(, $unnamed:ident)?;)*) => {$(
        $(#[$doc])*
        pub fn $name(&self, $($arg: $ty),*) -> $ret<'m> {
            // SAFETY: the builder has a position, and the operands are live; the verifier checks their types.
            $ret::wrap(unsafe { $c(self.raw, $($arg.raw(),)* $($unnamed)?) })
        }
    )*};
}

impl<'m> Builder<'m> {
    fn new(function: Function<'m>) -> Self {
        let module = function.module();
        // SAFETY: the context is live, and a location is made only in an existing scope.
        unsafe {
            let raw = LLVMCreateBuilderInContext(module.context());
            // A call that can be inlined must have a location where its function has debug info.
            let scope = LLVMGetSubprogram(function.raw());
            if !scope.is_null() {
                let start = LLVMDIBuilderCreateDebugLocation(
                    module.context(),
                    llvm_sys::debuginfo::LLVMDISubprogramGetLine(scope),
                    0,
                    scope,
                    std::ptr::null_mut(),
                );
                LLVMSetCurrentDebugLocation2(raw, start);
            }
            Self { raw, module }
        }
    }

    /// New instructions go before this one, and take its source line.
    pub fn before(instruction: Instruction<'m>) -> Self {
        let builder = Self::new(instruction.function());
        // SAFETY: the instruction is in a block. Positioning takes over its location, even a null one.
        unsafe {
            let fallback = LLVMGetCurrentDebugLocation2(builder.raw);
            LLVMPositionBuilderBefore(builder.raw, instruction.raw());
            if LLVMInstructionGetDebugLoc(instruction.raw()).is_null() {
                LLVMSetCurrentDebugLocation2(builder.raw, fallback);
            }
        }
        builder
    }

    /// After the allocas that open a function, which must have a body.
    pub fn at_start(function: Function<'m>) -> Self {
        let mut entry = std::iter::successors(function.first_instruction(), |instruction| {
            instruction.next()
        });
        let is_fixed_alloca =
            |at: &Instruction<'m>| at.op() == Opcode::Alloca && at.operand(0).as_int().is_some();
        Self::before(
            entry
                .find(|at| !is_fixed_alloca(at))
                .expect("a block ends with a terminator"),
        )
    }

    pub fn at_end(block: Block<'m>) -> Self {
        let builder = Self::new(block.function());
        // SAFETY: the block is live.
        unsafe { LLVMPositionBuilderAtEnd(builder.raw, block.raw()) };
        builder
    }

    instructions! {
        fn binary(op: Opcode, left: Value<'m>, right: Value<'m>) -> Value = LLVMBuildBinOp, UNNAMED;
        fn cast(op: Opcode, value: Value<'m>, to: Type<'m>) -> Value = LLVMBuildCast, UNNAMED;
        fn resize_int(value: Value<'m>, to: Type<'m>, signed: bool) -> Value = LLVMBuildIntCast2, UNNAMED;
        fn resize_float(value: Value<'m>, to: Type<'m>) -> Value = LLVMBuildFPCast, UNNAMED;
        fn negate_float(value: Value<'m>) -> Value = LLVMBuildFNeg, UNNAMED;
        fn compare(predicate: IntPredicate, left: Value<'m>, right: Value<'m>) -> Value = LLVMBuildICmp, UNNAMED;
        fn compare_floats(predicate: FloatPredicate, left: Value<'m>, right: Value<'m>) -> Value = LLVMBuildFCmp, UNNAMED;
        fn freeze(value: Value<'m>) -> Value = LLVMBuildFreeze, UNNAMED;
        fn select(condition: Value<'m>, yes: Value<'m>, no: Value<'m>) -> Value = LLVMBuildSelect, UNNAMED;
        fn load(ty: Type<'m>, address: Value<'m>) -> Instruction = LLVMBuildLoad2, UNNAMED;
        fn store(value: Value<'m>, address: Value<'m>) -> Instruction = LLVMBuildStore;
        fn alloca_array(ty: Type<'m>, count: Value<'m>) -> Instruction = LLVMBuildArrayAlloca, UNNAMED;
        fn extract_value(aggregate: Value<'m>, index: u32) -> Value = LLVMBuildExtractValue, UNNAMED;
        fn insert_value(aggregate: Value<'m>, value: Value<'m>, index: u32) -> Value = LLVMBuildInsertValue, UNNAMED;
        fn extract_element(vector: Value<'m>, index: Value<'m>) -> Value = LLVMBuildExtractElement, UNNAMED;
        fn insert_element(vector: Value<'m>, value: Value<'m>, index: Value<'m>) -> Value = LLVMBuildInsertElement, UNNAMED;
        fn copy(to: Value<'m>, to_align: u32, from: Value<'m>, from_align: u32, size: Value<'m>) -> Value = LLVMBuildMemCpy;
        /// `None` returns nothing.
        fn ret(value: Option<Value<'m>>) -> Instruction = LLVMBuildRet;
        fn branch(to: Block<'m>) -> Instruction = LLVMBuildBr;
        fn branch_if(condition: Value<'m>, yes: Block<'m>, no: Block<'m>) -> Instruction = LLVMBuildCondBr;
        fn unreachable() -> Instruction = LLVMBuildUnreachable;
    }

    pub fn i32(&self, value: i64) -> Value<'m> {
        self.module.int(32).int(value).value()
    }

    pub fn i64(&self, value: i64) -> Value<'m> {
        self.module.int(64).int(value).value()
    }

    /// A stack slot, made once for the function and not once for each pass through here.
    pub fn slot(&self, ty: Type<'m>, align: u32) -> Value<'m> {
        // SAFETY: the builder has a position.
        let function = Block::wrap(unsafe { LLVMGetInsertBlock(self.raw) }).function();
        let slot = match function.first_instruction() {
            Some(first) => Self::before(first).alloca_array(ty, self.i32(1)),
            None => self.alloca_array(ty, self.i32(1)),
        };
        slot.set_alignment(align.max(self.module.align_of(ty)));
        slot.value()
    }

    /// The pointer, or vector of pointers, in `space`. PTX converts only to and from generic addresses.
    pub fn to_space(&self, pointer: Value<'m>, space: Space) -> Value<'m> {
        let from = pointer.ty().space();
        if from == Some(space) {
            return pointer;
        }
        let through_generic = if space == Space::Generic {
            pointer
        } else {
            self.to_space(pointer, Space::Generic)
        };
        self.cast(
            Opcode::AddrSpaceCast,
            through_generic,
            pointer.ty().with_scalar(self.module.pointer(space)),
        )
    }

    pub fn element_address(
        &self,
        ty: Type<'m>,
        base: Value<'m>,
        indices: &[Value<'m>],
    ) -> Value<'m> {
        let mut indices = raw_list(indices);
        // SAFETY: pointer and length come from one vector of live values.
        Value::wrap(unsafe {
            LLVMBuildGEP2(
                self.raw,
                ty.raw(),
                base.raw(),
                indices.as_mut_ptr(),
                indices.len() as u32,
                UNNAMED,
            )
        })
    }

    pub fn offset(&self, base: Value<'m>, bytes: Value<'m>) -> Value<'m> {
        self.element_address(self.module.int(8), base, &[bytes])
    }

    pub fn call_as(&self, ty: FunctionType<'m>, callee: Value<'m>, args: &[Value<'m>]) -> Call<'m> {
        let mut args = raw_list(args);
        // SAFETY: pointer and length come from one vector of live values; a call never folds.
        Call::wrap(unsafe {
            LLVMBuildCall2(
                self.raw,
                ty.raw(),
                callee.raw(),
                args.as_mut_ptr(),
                args.len() as u32,
                UNNAMED,
            )
        })
    }

    pub fn call(&self, callee: Function<'m>, args: &[Value<'m>]) -> Call<'m> {
        let call = self.call_as(callee.function_type(), callee.value(), args);
        call.set_convention(callee.convention());
        call
    }

    /// Calls the function or intrinsic of that name, and declares it to fit if need be.
    pub fn call_named(&self, name: &str, result: Type<'m>, args: &[Value<'m>]) -> Value<'m> {
        let ty = result.function(&args.iter().map(|arg| arg.ty()).collect::<Vec<_>>(), false);
        self.call_as(ty, self.module.declare(name, ty).value(), args)
            .value()
    }

    /// Calls an intrinsic by its name without types. `None` if it can't have these.
    pub fn try_intrinsic(
        &self,
        name: &str,
        result: Type<'m>,
        args: &[Value<'m>],
    ) -> Option<Value<'m>> {
        let ty = result.function(&args.iter().map(|arg| arg.ty()).collect::<Vec<_>>(), false);
        // SAFETY: module and type are live, and the name outlives the call.
        let callee =
            unsafe { shim::kpipe_declare_intrinsic(self.module.raw(), Text::new(name), ty.raw()) };
        Some(self.call(Option::wrap(callee)?, args).value())
    }

    /// [`Self::try_intrinsic`], for types that are known to fit.
    pub fn intrinsic(&self, name: &str, result: Type<'m>, args: &[Value<'m>]) -> Value<'m> {
        self.try_intrinsic(name, result, args)
            .unwrap_or_else(|| panic!("these types don't fit {name}"))
    }

    pub fn phi(&self, ty: Type<'m>, incoming: &[(Value<'m>, Block<'m>)]) -> Value<'m> {
        // SAFETY: each pair is added to the new phi as lists of one.
        unsafe {
            let phi = LLVMBuildPhi(self.raw, ty.raw(), UNNAMED);
            for (value, block) in incoming {
                LLVMAddIncoming(phi, &mut value.raw(), &mut block.raw(), 1);
            }
            Value::wrap(phi)
        }
    }

    /// A copy of `instruction`, here.
    pub fn duplicate(&self, instruction: Instruction<'m>) -> Instruction<'m> {
        // SAFETY: the clone has no block until the builder inserts it.
        unsafe {
            let copy = LLVMInstructionClone(instruction.raw());
            LLVMInsertIntoBuilder(self.raw, copy);
            Instruction::wrap(copy)
        }
    }

    /// The atomic load `model`, for another type.
    pub fn load_like(&self, model: Atomic<'m>, ty: Type<'m>) -> Atomic<'m> {
        assert!(model.op() == Opcode::Load);
        let load = self.load(ty, model.operand(0));
        load.set_alignment(model.alignment());
        load.set_volatile(model.is_volatile());
        // SAFETY: the instruction is a load, and the ordering is that of another.
        unsafe { LLVMSetOrdering(load.raw(), model.ordering().raw()) };
        let load = Atomic::wrap(load.raw());
        load.set_scope(&model.scope());
        load
    }

    pub fn fence(&self, ordering: AtomicOrdering, scope: &str) -> Atomic<'m> {
        // SAFETY: the scope's ID is of this context.
        Atomic::wrap(unsafe {
            LLVMBuildFenceSyncScope(
                self.raw,
                ordering.raw(),
                self.module.scope_id(scope),
                UNNAMED,
            )
        })
    }

    /// A `monotonic` `atomicrmw`.
    pub fn update(
        &self,
        op: AtomicRMWBinOp,
        address: Value<'m>,
        value: Value<'m>,
        scope: &str,
    ) -> Atomic<'m> {
        let (relaxed, scope) = (AtomicOrdering::Monotonic.raw(), self.module.scope_id(scope));
        // SAFETY: the operands are live, and the scope's ID is of this context.
        Atomic::wrap(unsafe {
            LLVMBuildAtomicRMWSyncScope(
                self.raw,
                op.raw(),
                address.raw(),
                value.raw(),
                relaxed,
                scope,
            )
        })
    }
}
