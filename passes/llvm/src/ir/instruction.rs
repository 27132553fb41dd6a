//! Instructions, and the atomic ones among them.

use llvm_sys::core::*;
use llvm_sys::debuginfo::*;
use llvm_sys::prelude::{LLVMMetadataRef, LLVMValueRef};

use super::handle::counted_string;
use super::{AtomicOrdering, AtomicRMWBinOp, Block, Function, Handle, Module, Opcode, Type, Value};
use crate::{Place, ffi};

handle!(Instruction(LLVMValueRef): Value);
handle! {
    /// An atomic load, store, update or exchange, or a fence.
    Atomic(LLVMValueRef): Instruction
}

impl<'m> Instruction<'m> {
    forward! {
        pub fn op() -> Opcode = LLVMGetInstructionOpcode;
        pub fn block() -> Block<'m> = LLVMGetInstructionParent;
        pub fn next() -> Option<Instruction<'m>> = LLVMGetNextInstruction;
        pub fn move_before(other: Instruction<'m>) = ffi::kpipe_move_before;
        fn is_atomic() -> bool = LLVMIsAtomic;
    }

    pub fn instruction(self) -> Instruction<'m> {
        self
    }

    pub fn function(self) -> Function<'m> {
        self.block().function()
    }

    pub fn module(self) -> Module<'m> {
        self.function().module()
    }

    /// The name of the function that it calls; empty for anything but a direct call.
    pub fn callee_name(self) -> String {
        self.as_call()
            .and_then(|call| call.called_function())
            .map(|callee| callee.name())
            .unwrap_or_default()
    }

    /// The intrinsic that it calls, as [`Function::intrinsic`] names it.
    pub fn intrinsic(self) -> Option<&'static str> {
        self.as_call()?.called_function()?.intrinsic()
    }

    fn can_wrap(self) -> bool {
        matches!(
            self.op(),
            Opcode::Add | Opcode::Sub | Opcode::Mul | Opcode::Shl
        )
    }

    /// Whether it has the `nsw` flag.
    pub fn excludes_signed_wrap(self) -> bool {
        // SAFETY: only an instruction that can have the flag is asked.
        self.can_wrap() && unsafe { LLVMGetNSW(self.raw()) } != 0
    }

    pub fn allow_signed_wrap(self) {
        assert!(self.can_wrap());
        // SAFETY: the opcode was just checked.
        unsafe { LLVMSetNSW(self.raw(), 0) }
    }

    /// Whether it is a volatile access.
    pub fn is_volatile(self) -> bool {
        // SAFETY: only a memory access is asked.
        self.address_index().is_some() && unsafe { LLVMGetVolatile(self.raw()) } != 0
    }

    pub fn set_volatile(self, volatile: bool) {
        assert!(self.address_index().is_some());
        // SAFETY: it was just found to be a memory access.
        unsafe { LLVMSetVolatile(self.raw(), volatile.raw()) }
    }

    /// The outcomes for which an `fcmp` holds: equal 1, greater 2, less 4, unordered 8.
    pub fn float_predicate(self) -> Option<u32> {
        // SAFETY: only an `fcmp` is asked.
        (self.op() == Opcode::FCmp).then(|| unsafe { LLVMGetFCmpPredicate(self.raw()) } as u32)
    }

    pub fn as_atomic(self) -> Option<Atomic<'m>> {
        self.is_atomic().then(|| Atomic::wrap(self.raw()))
    }

    /// The index of the operand that a load, store or atomic goes through.
    pub fn address_index(self) -> Option<u32> {
        match self.op() {
            Opcode::Load | Opcode::AtomicRMW | Opcode::AtomicCmpXchg => Some(0),
            Opcode::Store => Some(1),
            _ => None,
        }
    }

    pub fn address(self) -> Option<Value<'m>> {
        self.address_index().map(|index| self.operand(index))
    }

    /// The type that an `alloca` holds, or that a `getelementptr` steps through.
    pub fn element_type(self) -> Option<Type<'m>> {
        if self.op() != Opcode::Alloca {
            return self.stepped_type();
        }
        // SAFETY: it was just found to be an `alloca`.
        Some(Type::wrap(unsafe { LLVMGetAllocatedType(self.raw()) }))
    }

    fn has_alignment(self) -> bool {
        self.op() == Opcode::Alloca || self.address_index().is_some()
    }

    /// Of an `alloca` or a memory access; 0 for anything else.
    pub fn alignment(self) -> u32 {
        if !self.has_alignment() {
            return 0;
        }
        // SAFETY: only an instruction that has one is asked.
        unsafe { LLVMGetAlignment(self.raw()) }
    }

    pub fn set_alignment(self, bytes: u32) {
        assert!(self.has_alignment() && bytes.is_power_of_two());
        // SAFETY: both were just checked.
        unsafe { LLVMSetAlignment(self.raw(), bytes) }
    }

    pub fn set_operand(self, index: u32, value: Value<'m>) {
        self.operand(index);
        // SAFETY: `operand` has checked the index.
        unsafe { LLVMSetOperand(self.raw(), index, value.raw()) }
    }

    fn has_fast_math_flag(self, flag: llvm_sys::LLVMFastMathFlags) -> bool {
        // SAFETY: the flags are read only if the instruction has any.
        unsafe {
            LLVMCanValueUseFastMathFlags(self.raw()) != 0
                && LLVMGetFastMathFlags(self.raw()) & flag != 0
        }
    }

    /// Whether it has the `afn` flag, which allows an approximate result.
    pub fn allows_approximation(self) -> bool {
        self.has_fast_math_flag(llvm_sys::LLVMFastMathApproxFunc)
    }

    /// Whether it has the `nsz` flag.
    pub fn ignores_sign_of_zero(self) -> bool {
        self.has_fast_math_flag(llvm_sys::LLVMFastMathNoSignedZeros)
    }

    pub fn allow_approximation(self) {
        // SAFETY: the flags are set only if the instruction can have any.
        unsafe {
            if LLVMCanValueUseFastMathFlags(self.raw()) != 0 {
                LLVMSetFastMathFlags(
                    self.raw(),
                    LLVMGetFastMathFlags(self.raw()) | llvm_sys::LLVMFastMathApproxFunc,
                );
            }
        }
    }

    /// Where it was inlined from files whose names start with `prefix`, gives it the line of the call.
    pub fn blame_caller(self, prefix: &str) {
        let Some(depth) = self
            .places()
            .iter()
            .position(|place| !place.file.starts_with(prefix))
        else {
            return;
        };
        // SAFETY: `places` has just walked that far along the chain of locations.
        unsafe {
            let location = (0..depth).fold(LLVMInstructionGetDebugLoc(self.raw()), |at, _| {
                LLVMDILocationGetInlinedAt(at)
            });
            LLVMInstructionSetDebugLoc(self.raw(), location);
        }
    }

    /// Whether it had metadata of that kind.
    pub fn remove_metadata(self, kind: &str) -> bool {
        let kind = self.module().metadata_kind(kind);
        // SAFETY: the handle is a live instruction, and null clears the attachment.
        unsafe {
            let had = !LLVMGetMetadata(self.raw(), kind).is_null();
            LLVMSetMetadata(self.raw(), kind, std::ptr::null_mut());
            had
        }
    }

    /// Its source line, then the line of each call that it was inlined through.
    pub fn places(self) -> Vec<Place> {
        let mut places = Vec::new();
        // SAFETY: a debug location is null or a `DILocation`, as is what it is inlined at.
        unsafe {
            let mut location = LLVMInstructionGetDebugLoc(self.raw());
            while !location.is_null() {
                let file = file_of_scope(LLVMDILocationGetScope(location));
                places.push(Place {
                    file,
                    line: LLVMDILocationGetLine(location),
                    column: LLVMDILocationGetColumn(location),
                });
                location = LLVMDILocationGetInlinedAt(location);
            }
        }
        places
    }

    /// Splits its block before it, and returns the last instructions of the two new arms.
    pub fn split_if_else(self, condition: Value<'m>) -> (Instruction<'m>, Instruction<'m>) {
        assert!(condition.ty().int_bits() == Some(1) && self.op() != Opcode::Phi);
        let (mut then_end, mut else_end) = (std::ptr::null_mut(), std::ptr::null_mut());
        // SAFETY: the operands were just checked, and the shim sets both results.
        unsafe {
            ffi::kpipe_split_if_else(self.raw(), condition.raw(), &mut then_end, &mut else_end)
        };
        (Instruction::wrap(then_end), Instruction::wrap(else_end))
    }

    /// Gives its uses to `value`, and erases it.
    pub fn replace(self, value: Value<'m>) {
        if !self.ty().is_void() {
            self.replace_uses(value);
        }
        self.erase();
    }

    /// What still uses it gets poison.
    pub fn erase(self) {
        if self.is_used() {
            self.replace_uses(self.ty().poison().value());
        }
        // SAFETY: the instruction is in a block, and nothing uses it any more.
        unsafe { LLVMInstructionEraseFromParent(self.raw()) }
    }
}

/// # Safety
/// `scope` is a live `DIScope`.
pub(super) unsafe fn file_of_scope(scope: LLVMMetadataRef) -> String {
    // SAFETY: the caller's promise; the file is read only if there is one.
    unsafe {
        let file = LLVMDIScopeGetFile(scope);
        if file.is_null() {
            String::new()
        } else {
            counted_string(|size| LLVMDIFileGetFilename(file, size))
        }
    }
}

impl Atomic<'_> {
    forward! {
        /// Replaces it with the same work done without atomicity.
        pub fn make_plain() = ffi::kpipe_lower_atomic;
    }

    /// Of an exchange, the ordering on success.
    pub fn ordering(self) -> AtomicOrdering {
        let get = if self.op() == Opcode::AtomicCmpXchg {
            LLVMGetCmpXchgSuccessOrdering
        } else {
            LLVMGetOrdering
        };
        // SAFETY: the function was chosen for this kind of instruction.
        unsafe { get(self.raw()) }.into()
    }

    /// Makes it `monotonic`. A fence can't be.
    pub fn relax(self) {
        let relaxed = AtomicOrdering::Monotonic.raw();
        assert!(self.op() != Opcode::Fence);
        // SAFETY: each function is called for the kind of instruction that it is meant for.
        unsafe {
            if self.op() == Opcode::AtomicCmpXchg {
                LLVMSetCmpXchgSuccessOrdering(self.raw(), relaxed);
                LLVMSetCmpXchgFailureOrdering(self.raw(), relaxed);
            } else {
                LLVMSetOrdering(self.raw(), relaxed);
            }
        }
    }

    /// The operation of an `atomicrmw`.
    pub fn update(self) -> Option<AtomicRMWBinOp> {
        // SAFETY: only an `atomicrmw` is asked.
        (self.op() == Opcode::AtomicRMW)
            .then(|| unsafe { LLVMGetAtomicRMWBinOp(self.raw()) }.into())
    }

    /// As in `syncscope("block")`; empty for the whole system.
    pub fn scope(self) -> String {
        // SAFETY: the instruction is live, and its context holds the name.
        unsafe { ffi::kpipe_sync_scope_name(self.raw()) }.owned()
    }

    pub fn set_scope(self, scope: &str) {
        // SAFETY: the instruction is atomic, and the ID is of its context.
        unsafe { LLVMSetAtomicSyncScopeID(self.raw(), self.module().scope_id(scope)) }
    }
}
