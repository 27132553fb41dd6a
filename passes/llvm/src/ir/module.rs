//! A module: its symbols, its target, and the types of its context.

use std::ffi::{CStr, CString, c_void};

use llvm_sys::core::*;
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef, LLVMTypeRef, LLVMValueRef};
use llvm_sys::target::*;

use super::handle::{chain, counted_string, raw_list};
use super::{
    Alias, Constant, FloatKind, Function, FunctionType, Global, Handle, Instruction, Space, Type,
    Value, Variable,
};
use crate::ffi::{self, SpaceRules, Text};
use crate::message::Message;

handle!(Module(LLVMModuleRef));

/// Symbols and the target.
impl<'m> Module<'m> {
    forward! {
        /// Returns whether there was any.
        pub fn strip_debug_info() -> bool = llvm_sys::debuginfo::LLVMStripModuleDebugInfo;
        fn first_function() -> Option<Function<'m>> = LLVMGetFirstFunction;
        fn first_variable() -> Option<Variable<'m>> = LLVMGetFirstGlobal;
        fn first_alias() -> Option<Alias<'m>> = LLVMGetFirstGlobalAlias;
    }

    pub(crate) fn context(self) -> LLVMContextRef {
        // SAFETY: the module is live.
        unsafe { LLVMGetModuleContext(self.raw()) }
    }

    pub fn functions(self) -> Vec<Function<'m>> {
        chain(self.first_function(), Function::next)
    }

    /// The kernels that it defines.
    pub fn kernels(self) -> Vec<Function<'m>> {
        self.functions()
            .into_iter()
            .filter(|function| function.is_kernel() && !function.is_declaration())
            .collect()
    }

    pub fn variables(self) -> Vec<Variable<'m>> {
        chain(self.first_variable(), Variable::next)
    }

    pub fn aliases(self) -> Vec<Alias<'m>> {
        chain(self.first_alias(), Alias::next)
    }

    pub fn globals(self) -> Vec<Global<'m>> {
        let variables = self
            .variables()
            .into_iter()
            .map(|variable| variable.global());
        let functions = self
            .functions()
            .into_iter()
            .map(|function| function.global());
        variables
            .chain(functions)
            .chain(self.aliases().into_iter().map(|alias| alias.global()))
            .collect()
    }

    pub fn instructions(self) -> impl Iterator<Item = Instruction<'m>> + use<'m> {
        self.functions()
            .into_iter()
            .flat_map(Function::instructions)
    }

    pub fn function(self, name: &str) -> Option<Function<'m>> {
        // SAFETY: pointer and length come from one string.
        Option::wrap(unsafe {
            LLVMGetNamedFunctionWithLength(self.raw(), name.as_ptr().cast(), name.len())
        })
    }

    pub fn variable(self, name: &str) -> Option<Variable<'m>> {
        // SAFETY: pointer and length come from one string.
        Option::wrap(unsafe {
            LLVMGetNamedGlobalWithLength(self.raw(), name.as_ptr().cast(), name.len())
        })
    }

    /// A function or a variable.
    pub fn global(self, name: &str) -> Option<Global<'m>> {
        self.function(name)
            .map(|function| function.global())
            .or_else(|| Some(self.variable(name)?.global()))
    }

    pub fn add_function(self, name: &str, ty: FunctionType<'m>) -> Function<'m> {
        // SAFETY: module and type are live, in one context.
        let function =
            Function::wrap(unsafe { LLVMAddFunction(self.raw(), c"".as_ptr(), ty.raw()) });
        function.set_name(name);
        function
    }

    /// The function of that name, declared with `ty` if there is none. An intrinsic's name must be whole.
    pub fn declare(self, name: &str, ty: FunctionType<'m>) -> Function<'m> {
        let name_for_c = CString::new(name).unwrap_or_default();
        self.function(name).unwrap_or_else(|| {
            // SAFETY: the name is a C string. An intrinsic gets its attributes only if it is created by name.
            Function::wrap(unsafe { LLVMAddFunction(self.raw(), name_for_c.as_ptr(), ty.raw()) })
        })
    }

    pub fn add_variable(self, name: &str, ty: Type<'m>, space: Space) -> Variable<'m> {
        // SAFETY: module and type are live, in one context.
        let variable = Variable::wrap(unsafe {
            LLVMAddGlobalInAddressSpace(self.raw(), ty.raw(), c"".as_ptr(), space.raw())
        });
        variable.set_name(name);
        variable
    }

    pub fn source_file(self) -> String {
        // SAFETY: the module is live, and LLVM gives the length.
        unsafe { counted_string(|size| LLVMGetSourceFileName(self.raw(), size)) }
    }

    /// The module-level asm.
    pub fn asm(self) -> String {
        // SAFETY: the module is live, and LLVM gives the length.
        unsafe { counted_string(|size| LLVMGetModuleInlineAsm(self.raw(), size)) }
    }

    pub fn triple(self) -> String {
        // SAFETY: the module holds a C string.
        unsafe { CStr::from_ptr(LLVMGetTarget(self.raw())) }
            .to_string_lossy()
            .into_owned()
    }

    pub fn data_layout(self) -> String {
        // SAFETY: the module holds a C string.
        unsafe { CStr::from_ptr(LLVMGetDataLayoutStr(self.raw())) }
            .to_string_lossy()
            .into_owned()
    }

    /// A malformed layout ends the process.
    pub fn set_target(self, triple: &str, data_layout: &str) {
        let [triple, data_layout] =
            [triple, data_layout].map(|text| CString::new(text).unwrap_or_default());
        // SAFETY: both are C strings, which LLVM copies.
        unsafe {
            LLVMSetTarget(self.raw(), triple.as_ptr());
            LLVMSetDataLayout(self.raw(), data_layout.as_ptr());
        }
    }

    /// Gives every pointer type and every variable a new space. All handles to values are void afterwards.
    pub fn map_spaces(
        self,
        of_pointer: &dyn Fn(Space) -> Space,
        of_variable: &dyn Fn(Variable<'m>) -> Space,
    ) {
        type Rules<'a, 'm> = (
            &'a dyn Fn(Space) -> Space,
            &'a dyn Fn(Variable<'m>) -> Space,
        );
        unsafe extern "C" fn pointer(rules: *const c_void, space: u32) -> u32 {
            // SAFETY: the shim passes back the `state` below.
            unsafe { &*rules.cast::<Rules<'_, '_>>() }.0(Space::wrap(space)).raw()
        }
        unsafe extern "C" fn variable(rules: *const c_void, variable: LLVMValueRef) -> u32 {
            // SAFETY: the shim passes back the `state` below, and a variable.
            unsafe { &*rules.cast::<Rules<'_, '_>>() }.1(Variable::wrap(variable)).raw()
        }
        let rules: Rules<'_, 'm> = (of_pointer, of_variable);
        let state = std::ptr::from_ref(&rules).cast();
        // SAFETY: the rules outlive the call.
        unsafe {
            ffi::kpipe_map_address_spaces(
                self.raw(),
                SpaceRules {
                    state,
                    of_pointer: pointer,
                    of_variable: variable,
                },
            )
        }
    }

    /// Sends a message to the context's handler: kpipe collects it, and `opt` prints it.
    pub fn report(self, message: &Message) {
        // SAFETY: the message outlives the call.
        unsafe { ffi::kpipe_diagnose(self.context(), &message.raw()) }
    }
}

/// Metadata.
impl<'m> Module<'m> {
    pub(super) fn metadata_kind(self, name: &str) -> u32 {
        // SAFETY: pointer and length come from one string.
        unsafe { LLVMGetMDKindIDInContext(self.context(), name.as_ptr().cast(), name.len() as u32) }
    }

    pub(super) fn scope_id(self, name: &str) -> u32 {
        // SAFETY: pointer and length come from one string.
        unsafe { LLVMGetSyncScopeID(self.context(), name.as_ptr().cast(), name.len()) }
    }

    /// # Safety
    /// `node` is a metadata node, wrapped as a value.
    pub(super) unsafe fn node_operands(self, node: LLVMValueRef) -> Vec<Value<'m>> {
        // SAFETY: the caller's promise, and the vector has room for every operand.
        unsafe {
            let mut operands = vec![std::ptr::null_mut(); LLVMGetMDNodeNumOperands(node) as usize];
            LLVMGetMDNodeOperands(node, operands.as_mut_ptr());
            operands.into_iter().filter_map(Option::wrap).collect()
        }
    }

    /// The operands of each node of a named metadata list.
    pub fn named_metadata(self, name: &CStr) -> Vec<Vec<Value<'m>>> {
        // SAFETY: the vector has room for every node, and a named list holds only nodes.
        unsafe {
            let mut nodes = vec![
                std::ptr::null_mut();
                LLVMGetNamedMetadataNumOperands(self.raw(), name.as_ptr()) as usize
            ];
            LLVMGetNamedMetadataOperands(self.raw(), name.as_ptr(), nodes.as_mut_ptr());
            nodes
                .into_iter()
                .map(|node| self.node_operands(node))
                .collect()
        }
    }

    /// Adds a node with one string to a named metadata list.
    pub fn add_named_note(self, name: &CStr, text: &str) {
        // SAFETY: pointer and length come from one string, and the node is of this context.
        unsafe {
            let mut text = LLVMMDStringInContext2(self.context(), text.as_ptr().cast(), text.len());
            let node = LLVMMDNodeInContext2(self.context(), &mut text, 1);
            LLVMAddNamedMetadataOperand(
                self.raw(),
                name.as_ptr(),
                LLVMMetadataAsValue(self.context(), node),
            );
        }
    }

    pub fn remove_named_metadata(self, name: &CStr) {
        // SAFETY: the module is live, and the name outlives the call.
        unsafe { ffi::kpipe_remove_named_metadata(self.raw(), Text::new(name.to_bytes())) }
    }
}

/// Types and their layout.
impl<'m> Module<'m> {
    pub fn void(self) -> Type<'m> {
        // SAFETY: the context is live.
        Type::wrap(unsafe { LLVMVoidTypeInContext(self.context()) })
    }

    pub fn int(self, bits: u32) -> Type<'m> {
        assert!((1..=1 << 23).contains(&bits));
        // SAFETY: the width was just checked.
        Type::wrap(unsafe { LLVMIntTypeInContext(self.context(), bits) })
    }

    pub fn float(self, kind: FloatKind) -> Type<'m> {
        let get = match kind {
            FloatKind::Half => LLVMHalfTypeInContext,
            FloatKind::BFloat => LLVMBFloatTypeInContext,
            FloatKind::Single => LLVMFloatTypeInContext,
            FloatKind::Double => LLVMDoubleTypeInContext,
            FloatKind::Wide => LLVMFP128TypeInContext,
        };
        // SAFETY: the context is live.
        Type::wrap(unsafe { get(self.context()) })
    }

    pub fn pointer(self, space: Space) -> Type<'m> {
        // SAFETY: the context is live.
        Type::wrap(unsafe { LLVMPointerTypeInContext(self.context(), space.raw()) })
    }

    pub fn structure(self, fields: &[Type<'m>]) -> Type<'m> {
        let mut fields = raw_list(fields);
        // SAFETY: pointer and length come from one vector of live types.
        Type::wrap(unsafe {
            LLVMStructTypeInContext(self.context(), fields.as_mut_ptr(), fields.len() as u32, 0)
        })
    }

    /// A struct of these values, with no padding between them.
    pub fn packed(self, fields: &[Constant<'m>]) -> Constant<'m> {
        let mut fields = raw_list(fields);
        // SAFETY: pointer and length come from one vector of live constants.
        Constant::wrap(unsafe {
            LLVMConstStructInContext(self.context(), fields.as_mut_ptr(), fields.len() as u32, 1)
        })
    }

    /// An array of `i8`.
    pub fn bytes(self, bytes: &[u8]) -> Constant<'m> {
        // SAFETY: pointer and length come from one slice, which LLVM copies.
        Constant::wrap(unsafe {
            LLVMConstStringInContext2(self.context(), bytes.as_ptr().cast(), bytes.len(), 1)
        })
    }

    /// The bytes, with a NUL after them.
    pub fn string(self, bytes: &[u8]) -> Constant<'m> {
        self.bytes(&[bytes, &[0]].concat())
    }

    fn measure<N>(
        self,
        ty: Type<'m>,
        get: unsafe extern "C" fn(LLVMTargetDataRef, LLVMTypeRef) -> N,
    ) -> Option<N> {
        // SAFETY: only a type of a fixed size is measured.
        (ty.is_sized() && !ty.is_scalable())
            .then(|| unsafe { get(LLVMGetModuleDataLayout(self.raw()), ty.raw()) })
    }

    /// In bytes, padding included; 0 for a type without a size.
    pub fn size_of(self, ty: Type<'m>) -> u64 {
        self.measure(ty, LLVMABISizeOfType).unwrap_or(0)
    }

    /// Without padding; 0 for a type without a size.
    pub fn bits_of(self, ty: Type<'m>) -> u64 {
        self.measure(ty, LLVMSizeOfTypeInBits).unwrap_or(0)
    }

    pub fn align_of(self, ty: Type<'m>) -> u32 {
        self.measure(ty, LLVMABIAlignmentOfType).unwrap_or(1)
    }

    /// The byte offset of an element of a struct, an array or a vector.
    pub fn offset_of(self, ty: Type<'m>, index: u32) -> u64 {
        // SAFETY: the module owns its layout.
        unsafe { super::layout::offset_of(LLVMGetModuleDataLayout(self.raw()), ty, index) }
    }
}
