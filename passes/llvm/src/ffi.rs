//! The C++ shim's functions, and the twins of the types in `shim/shim.h`.

use std::ffi::{c_char, c_void};
use std::marker::PhantomData;

use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef, LLVMTypeRef, LLVMValueRef};
use llvm_sys::target_machine::LLVMTargetMachineRef;

use crate::message::Level;

/// Borrowed bytes. Only the shim and [`Text::new`] make one, so the pointer is null or valid.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Text<'a> {
    data: *const u8,
    size: usize,
    borrow: PhantomData<&'a [u8]>,
}

impl<'a> Text<'a> {
    pub fn new(bytes: &'a (impl AsRef<[u8]> + ?Sized)) -> Self {
        let bytes = bytes.as_ref();
        Self {
            data: bytes.as_ptr(),
            size: bytes.len(),
            borrow: PhantomData,
        }
    }

    pub fn bytes(self) -> &'a [u8] {
        // SAFETY: see the type's comment.
        unsafe { borrow(self.data.cast(), self.size) }
    }

    pub fn owned(self) -> String {
        String::from_utf8_lossy(self.bytes()).into_owned()
    }
}

/// # Safety
/// `data` is null, or points to `size` bytes that stay as they are for `'a`.
pub unsafe fn borrow<'a>(data: *const c_char, size: usize) -> &'a [u8] {
    if data.is_null() {
        return &[];
    }
    // SAFETY: the caller's promise.
    unsafe { std::slice::from_raw_parts(data.cast(), size) }
}

#[repr(C)]
pub struct RawMessage<'a> {
    pub level: Level,
    pub code: Text<'a>,
    pub body: Text<'a>,
    pub help: Text<'a>,
    pub symbol: Text<'a>,
    pub file: Text<'a>,
    pub line: u32,
    pub column: u32,
}

#[repr(C)]
pub struct MessageSink<'a> {
    pub state: &'a crate::message::Inbox,
    pub put: extern "C" fn(&crate::message::Inbox, &RawMessage<'_>),
}

#[repr(C)]
pub struct TextSink<'a> {
    state: *mut c_void,
    put: unsafe extern "C" fn(*mut c_void, Text<'_>),
    borrow: PhantomData<&'a mut ()>,
}

impl<'a> TextSink<'a> {
    pub fn new(texts: &'a mut Vec<Vec<u8>>) -> Self {
        unsafe extern "C" fn put(state: *mut c_void, text: Text<'_>) {
            // SAFETY: `state` is the vector that the sink borrows.
            unsafe { &mut *state.cast::<Vec<Vec<u8>>>() }.push(text.bytes().to_vec());
        }
        Self {
            state: std::ptr::from_mut(texts).cast(),
            put,
            borrow: PhantomData,
        }
    }

    pub fn put(&self, text: &[u8]) {
        // SAFETY: whoever made the sink paired the function with its state.
        unsafe { (self.put)(self.state, Text::new(text)) }
    }
}

#[repr(C)]
pub struct SpaceRules {
    pub state: *const c_void,
    pub of_pointer: unsafe extern "C" fn(*const c_void, u32) -> u32,
    pub of_variable: unsafe extern "C" fn(*const c_void, LLVMValueRef) -> u32,
}

#[repr(C)]
pub struct RawRegistry {
    pub state: *const c_void,
    pub find: unsafe extern "C" fn(*const c_void, Text<'_>) -> *const c_void,
    pub members: unsafe extern "C" fn(*const c_void) -> Text<'static>,
    pub run: unsafe extern "C" fn(*const c_void, LLVMModuleRef) -> bool,
    pub switch_clock: Option<extern "C" fn(Text<'_>)>,
    pub verifies: bool,
}

// The shim treats the Rust types behind these pointers as opaque.
#[allow(improper_ctypes)]
unsafe extern "C" {
    pub fn kpipe_parse_ir(
        context: LLVMContextRef,
        source: Text<'_>,
        name: Text<'_>,
        add_lines: bool,
        errors: MessageSink<'_>,
    ) -> LLVMModuleRef;
    pub fn kpipe_materialize(global: LLVMValueRef) -> bool;
    pub fn kpipe_extract(
        from: LLVMModuleRef,
        globals: *mut LLVMValueRef,
        count: usize,
    ) -> LLVMModuleRef;

    pub fn kpipe_clone_function(function: LLVMValueRef) -> LLVMValueRef;
    pub fn kpipe_move_to_type(function: LLVMValueRef, ty: LLVMTypeRef) -> LLVMValueRef;
    pub fn kpipe_erase_global(global: LLVMValueRef);
    pub fn kpipe_replace_initializer(variable: LLVMValueRef, value: LLVMValueRef);
    pub fn kpipe_drop_dead_constant_users(constant: LLVMValueRef);
    pub fn kpipe_expand_constant_users(constant: LLVMValueRef);
    pub fn kpipe_split_if_else(
        before: LLVMValueRef,
        condition: LLVMValueRef,
        then_end: &mut LLVMValueRef,
        else_end: &mut LLVMValueRef,
    );
    pub fn kpipe_move_before(instruction: LLVMValueRef, other: LLVMValueRef);
    pub fn kpipe_lower_atomic(atomic: LLVMValueRef);
    pub fn kpipe_sync_scope_name(atomic: LLVMValueRef) -> Text<'static>;
    pub fn kpipe_remove_named_metadata(module: LLVMModuleRef, name: Text<'_>);
    pub fn kpipe_intrinsic_fits(function: LLVMValueRef) -> bool;
    pub fn kpipe_map_address_spaces(module: LLVMModuleRef, rules: SpaceRules);

    pub fn kpipe_expand_step(
        machine: LLVMTargetMachineRef,
        any_function: LLVMValueRef,
        step: crate::machine::Step,
        vector: LLVMTypeRef,
    );

    pub fn kpipe_diagnose(context: LLVMContextRef, message: &RawMessage<'_>);
    pub fn kpipe_forward_diagnostics(context: LLVMContextRef, sink: MessageSink<'_>);
    pub fn kpipe_fatal(reason: Text<'_>) -> !;
    pub fn kpipe_parse_options(
        arguments: *const *const c_char,
        count: usize,
        error: TextSink<'_>,
    ) -> bool;
    pub fn kpipe_register_passes(builder: *mut c_void, registry: RawRegistry);
    pub fn kpipe_run_pipeline(
        context: LLVMContextRef,
        module: LLVMModuleRef,
        machine: LLVMTargetMachineRef,
        pipeline: Text<'_>,
        registry: RawRegistry,
        plugins: *const Text<'_>,
        plugin_count: usize,
        verify_each: bool,
        error: TextSink<'_>,
    ) -> bool;
}
