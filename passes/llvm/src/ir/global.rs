//! Module-level symbols: what functions, variables and aliases share, and the latter two.

use std::ffi::CStr;

use llvm_sys::LLVMVisibility;
use llvm_sys::core::*;
use llvm_sys::prelude::LLVMValueRef;

use super::{Constant, Handle, Linkage, Module, Space, Type, Value, shim};
use crate::ffi::{self, Text};

handle!(Global(LLVMValueRef): Constant);
handle!(Variable(LLVMValueRef): Global);
handle!(Alias(LLVMValueRef): Global);

impl<'m> Global<'m> {
    forward! {
        pub fn module() -> Module<'m> = LLVMGetGlobalParent;
        pub fn is_declaration() -> bool = LLVMIsDeclaration;
        pub fn linkage() -> Linkage = LLVMGetLinkage;
        /// The type of what it holds; its own type is a pointer.
        pub fn value_type() -> Type<'m> = LLVMGlobalGetValueType;
        fn as_object() -> Option<Global<'m>> = LLVMIsAGlobalObject;
    }

    pub fn global(self) -> Global<'m> {
        self
    }

    /// Reads the body, in a lazily opened module. False if the bitcode is damaged.
    pub fn materialize(self) -> bool {
        // SAFETY: the handle is a live global.
        unsafe { ffi::kpipe_materialize(self.raw()) }
    }

    pub fn is_local(self) -> bool {
        matches!(self.linkage(), Linkage::Internal | Linkage::Private)
    }

    /// Also drops visibility and comdat, which PTX has no use for and some linkages forbid.
    pub fn set_linkage(self, linkage: Linkage) {
        // SAFETY: the handle is a live global, and only an object is given a comdat.
        unsafe {
            LLVMSetVisibility(self.raw(), LLVMVisibility::LLVMDefaultVisibility);
            LLVMSetLinkage(self.raw(), linkage.raw());
            if self.as_object().is_some() {
                llvm_sys::comdat::LLVMSetComdat(self.raw(), std::ptr::null_mut());
            }
        }
    }

    /// The text that [`Self::set_note`] attached as metadata of this kind.
    pub fn note(self, kind: &str) -> Option<String> {
        self.metadata_strings(kind)?.into_iter().next()
    }

    /// The strings that a metadata node of this kind holds, as `kernel_arg_type` does.
    pub fn metadata_strings(self, kind: &str) -> Option<Vec<String>> {
        Some(
            self.metadata(kind)?
                .into_iter()
                .map(Value::metadata_text)
                .collect(),
        )
    }

    /// The integers that a metadata node of this kind holds, as `reqd_work_group_size` does.
    pub fn metadata_ints(self, kind: &str) -> Option<Vec<i64>> {
        self.metadata(kind)?
            .into_iter()
            .map(Value::as_int)
            .collect()
    }

    /// The operands of a metadata node of this kind.
    pub fn metadata(self, kind: &str) -> Option<Vec<Value<'m>>> {
        let (object, module) = (self.as_object()?, self.module());
        let kind = module.metadata_kind(kind);
        // SAFETY: entries are read within their count and freed once, and each is a node.
        unsafe {
            let mut count = 0;
            let entries = LLVMGlobalCopyAllMetadata(object.raw(), &mut count);
            let found = (0..count as u32)
                .find(|&index| LLVMValueMetadataEntriesGetKind(entries, index) == kind);
            let node = found.map(|index| LLVMValueMetadataEntriesGetMetadata(entries, index));
            LLVMDisposeValueMetadataEntries(entries);
            Some(module.node_operands(LLVMMetadataAsValue(module.context(), node?)))
        }
    }

    /// Attaches text as metadata, or removes it. An alias takes none.
    pub fn set_note(self, kind: &str, text: Option<&str>) {
        let Some(object) = self.as_object() else {
            return;
        };
        let (context, kind) = (self.module().context(), self.module().metadata_kind(kind));
        // SAFETY: the handle is a global object, and pointer and length come from one string.
        unsafe {
            LLVMGlobalEraseMetadata(object.raw(), kind);
            if let Some(text) = text {
                let mut text = LLVMMDStringInContext2(context, text.as_ptr().cast(), text.len());
                LLVMGlobalSetMetadata(
                    object.raw(),
                    kind,
                    LLVMMDNodeInContext2(context, &mut text, 1),
                );
            }
        }
    }

    /// Gives it a property in `nvvm.annotations`, such as `managed`.
    pub fn annotate(self, property: &str) {
        // SAFETY: the handle is a live global, and LLVM copies the text.
        unsafe { shim::kpipe_annotate(self.raw(), Text::new(property)) }
    }

    /// Removes it from its module. What still uses it gets poison.
    pub fn erase(self) {
        self.drop_dead_users();
        self.replace_uses(self.ty().poison().value());
        // SAFETY: the handle is a live global, and nothing uses it any more.
        unsafe { ffi::kpipe_erase_global(self.raw()) }
    }
}

impl<'m> Variable<'m> {
    forward! {
        pub fn initializer() -> Option<Constant<'m>> = LLVMGetInitializer;
        /// Also gives it the type of `value`.
        pub fn replace_initializer(value: Constant<'m>) = ffi::kpipe_replace_initializer;
        pub fn is_constant() -> bool = LLVMIsGlobalConstant;
        pub fn set_constant(constant: bool) = LLVMSetGlobalConstant;
        pub fn is_thread_local() -> bool = LLVMIsThreadLocal;
        /// Whether the host may set it, so that its initializer says nothing about its value.
        pub fn is_externally_initialized() -> bool = LLVMIsExternallyInitialized;
        pub fn set_externally_initialized(external: bool) = LLVMSetExternallyInitialized;
        pub fn set_alignment(bytes: u32) = LLVMSetAlignment;
        pub(super) fn next() -> Option<Variable<'m>> = LLVMGetNextGlobal;
        fn stated_alignment() -> u32 = LLVMGetAlignment;
    }

    /// Empty if it names none.
    pub fn section(self) -> String {
        // SAFETY: the variable is live, and holds null or a C string.
        unsafe {
            let name = LLVMGetSection(self.raw());
            (!name.is_null()).then(|| CStr::from_ptr(name).to_string_lossy().into_owned())
        }
        .unwrap_or_default()
    }

    pub fn leave_section(self) {
        // SAFETY: the variable is live, and LLVM copies the name.
        unsafe { LLVMSetSection(self.raw(), c"".as_ptr()) }
    }

    pub fn space(self) -> Space {
        self.ty().space().unwrap_or(Space::Generic)
    }

    pub fn size(self) -> u64 {
        self.module().size_of(self.value_type())
    }

    pub fn alignment(self) -> u32 {
        self.stated_alignment()
            .max(self.module().align_of(self.value_type()))
    }

    pub fn set_initializer(self, value: Constant<'m>) {
        assert!(
            value.ty() == self.value_type(),
            "{} cannot initialize {}",
            value.ty(),
            self.name()
        );
        // SAFETY: the type was just checked.
        unsafe { LLVMSetInitializer(self.raw(), value.raw()) }
    }
}

impl<'m> Alias<'m> {
    forward! {
        pub fn target() -> Constant<'m> = LLVMAliasGetAliasee;
        pub(super) fn next() -> Option<Alias<'m>> = LLVMGetNextGlobalAlias;
    }
}
