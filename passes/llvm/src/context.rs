//! An LLVM context, and the ways to read a module into it.

use std::rc::Rc;

use llvm_sys::bit_reader::{LLVMGetBitcodeModuleInContext2, LLVMParseBitcodeInContext2};
use llvm_sys::core::{LLVMContextSetDiscardValueNames, LLVMCreateMemoryBufferWithMemoryRange};
use llvm_sys::prelude::{LLVMContextRef, LLVMMemoryBufferRef};

use crate::ffi::{self, Text};
use crate::message::{Inbox, Message};
use crate::owned::OwnedModule;

/// Keeps the messages of everything that runs in it, where LLVM would print them and exit.
pub struct Context {
    inner: inkwell::context::Context,
    /// Dropped after `inner`, whose handler points to it.
    inbox: Rc<Inbox>,
}

impl Default for Context {
    fn default() -> Self {
        let context = Self {
            inner: inkwell::context::Context::create(),
            inbox: Rc::default(),
        };
        // SAFETY: the inbox is on the heap and outlives the LLVM context.
        unsafe { ffi::kpipe_forward_diagnostics(context.raw(), context.inbox.sink()) };
        context
    }
}

impl Context {
    pub(crate) fn raw(&self) -> LLVMContextRef {
        self.inner.raw()
    }

    /// From now on, values inside functions get no names, which spares every pass the work on them.
    pub fn discard_names(&self) {
        // SAFETY: the context is live.
        unsafe { LLVMContextSetDiscardValueNames(self.raw(), 1) }
    }

    pub fn take_messages(&self) -> Vec<Message> {
        self.inbox.take()
    }

    /// With `add_lines`, IR that has no debug info gets line tables that point into its own text.
    /// On failure the reason is among the messages.
    pub fn parse_ir(&self, source: &[u8], name: &str, add_lines: bool) -> Option<OwnedModule<'_>> {
        // SAFETY: the shim copies the text, and hands over a module of this context or null.
        unsafe {
            let sink = self.inbox.sink();
            OwnedModule::adopt(ffi::kpipe_parse_ir(
                self.raw(),
                Text::new(source),
                Text::new(name),
                add_lines,
                sink,
            ))
        }
    }

    /// On failure the reason is among the messages.
    pub fn parse_bitcode(&self, bitcode: &[u8]) -> Option<OwnedModule<'_>> {
        let mut module = std::ptr::null_mut();
        // SAFETY: the buffer only borrows the bytes, and is freed here once the whole module is read.
        unsafe {
            let buffer = inkwell::memory_buffer::MemoryBuffer::new(view(bitcode));
            LLVMParseBitcodeInContext2(self.raw(), buffer.as_mut_ptr(), &mut module);
            OwnedModule::adopt(module)
        }
    }

    /// Reads only the symbols. A body is read by [`crate::ir::Global::materialize`].
    pub fn open_bitcode<'c>(&'c self, bitcode: &'c [u8]) -> Option<OwnedModule<'c>> {
        let mut module = std::ptr::null_mut();
        // SAFETY: the module takes the buffer, and the bytes outlive the module.
        unsafe {
            LLVMGetBitcodeModuleInContext2(self.raw(), view(bitcode), &mut module);
            OwnedModule::adopt(module)
        }
    }
}

fn view(bytes: &[u8]) -> LLVMMemoryBufferRef {
    // SAFETY: pointer and length come from one slice; nothing is read until the caller uses the buffer.
    unsafe {
        LLVMCreateMemoryBufferWithMemoryRange(bytes.as_ptr().cast(), bytes.len(), c"".as_ptr(), 0)
    }
}
