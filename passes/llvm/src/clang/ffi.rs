//! The twins of the types in `shim/clang_job.h`, and the functions that take them.

use std::ffi::{c_char, c_void};

use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use crate::ffi::{MessageSink, RawMessage, Text, TextSink};

#[repr(C)]
pub struct FoundFile<'a> {
    pub error: i32,
    pub is_folder: bool,
    pub device: u64,
    pub inode: u64,
    pub size: u64,
    pub modified: i64,
    pub name: Text<'a>,
    pub contents: Text<'a>,
}

#[repr(C)]
pub struct RawDiagnostic<'a> {
    pub said: RawMessage<'a>,
    pub id: Text<'a>,
    pub arguments: *const Text<'a>,
    pub argument_count: usize,
    pub is_fatal: bool,
    pub is_preprocessors: bool,
    pub in_host_function: bool,
    pub is_mended: bool,
}

#[derive(Clone, Copy)]
#[repr(u32)]
#[expect(dead_code, reason = "only the shim makes these")]
pub enum Sighting {
    UserFile,
    SystemFile,
    Listing,
    SearchedHeader,
    Condition,
    BuiltinMacro,
}

#[repr(C)]
pub struct WiderBuiltin<'a> {
    pub name: Text<'a>,
    pub wider: Text<'a>,
}

#[repr(C)]
pub struct UsersMacro<'a> {
    pub name: Text<'a>,
    pub value: Text<'a>,
}

/// `S` is the state that the shim passes back.
#[repr(C)]
pub struct ClangJob<'a, S> {
    pub arguments: *const *const c_char,
    pub argument_count: usize,
    pub epilogue: Text<'a>,
    pub current_folder: Text<'a>,
    pub wider_builtins: *const WiderBuiltin<'a>,
    pub wider_builtin_count: usize,
    pub users_macros: *const UsersMacro<'a>,
    pub users_macro_count: usize,
    pub tree: Option<&'a TextSink<'a>>,
    pub findings: MessageSink<'a>,
    pub state: &'a S,
    pub find_file: extern "C" fn(&S, Text<'_>, bool, &mut FoundFile<'_>),
    pub diagnose: extern "C" fn(&S, &RawDiagnostic<'_>) -> bool,
    pub see: extern "C" fn(&S, Sighting, Text<'_>),
    pub is_users_file: extern "C" fn(&S, Text<'_>, bool) -> bool,
    pub respell_asm: extern "C" fn(&S, bool, Text<'_>, Text<'_>, &TextSink<'_>),
}

// Each `job` points to a `ClangJob`.
unsafe extern "C" {
    pub fn kpipe_clang_generate(context: LLVMContextRef, job: *const c_void) -> LLVMModuleRef;
    pub fn kpipe_clang_make_object(
        context: LLVMContextRef,
        job: *const c_void,
        rewrite: unsafe extern "C" fn(*const c_void, LLVMModuleRef),
        state: *const c_void,
        object: TextSink<'_>,
    );
    pub fn kpipe_clang_translate_flags(job: *const c_void, arguments: TextSink<'_>);
    pub fn kpipe_clang_make_header(job: *const c_void, header: TextSink<'_>);
    pub fn kpipe_clang_ask_driver(job: *const c_void, folders: TextSink<'_>);
}
