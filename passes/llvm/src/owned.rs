//! A module that is freed on drop.

use std::mem::ManuallyDrop;

use llvm_sys::linker::LLVMLinkModules2;
use llvm_sys::prelude::LLVMModuleRef;

use crate::ffi;
use crate::ir::{Global, Handle, Module};

pub struct OwnedModule<'c>(pub(crate) inkwell::module::Module<'c>);

impl<'c> OwnedModule<'c> {
    /// # Safety
    /// `raw` is null, or a module that nothing else owns, in a context that outlives `'c`.
    pub(crate) unsafe fn adopt(raw: LLVMModuleRef) -> Option<Self> {
        // SAFETY: the caller's promise.
        (!raw.is_null()).then(|| Self(unsafe { inkwell::module::Module::new(raw) }))
    }

    pub fn ir(&self) -> Module<'_> {
        Module::wrap(self.0.as_mut_ptr())
    }

    /// The verifier's complaints, if it has any.
    pub fn verify(&self) -> Result<(), String> {
        self.0
            .verify()
            .map_err(|complaints| complaints.to_string_lossy().into_owned())
    }

    pub fn to_text(&self) -> String {
        self.0.print_to_string().to_string_lossy().into_owned()
    }

    pub fn to_bitcode(&self) -> Vec<u8> {
        let buffer = self.0.write_bitcode_to_memory();
        // Bitcode is whole words; inkwell's slice ends with the buffer's NUL.
        buffer.as_slice()[..buffer.get_size() / 4 * 4].to_vec()
    }

    pub fn strip_debug_info(&self) {
        self.ir().strip_debug_info();
    }

    /// On failure the reason is among the context's messages.
    pub fn link(&mut self, other: OwnedModule<'c>) -> Result<(), String> {
        // inkwell's own `link_in_module` panics in a context that has a handler of diagnostics.
        let other = ManuallyDrop::new(other);
        // SAFETY: both modules are live and of one context, and the linker frees the second.
        match unsafe { LLVMLinkModules2(self.0.as_mut_ptr(), other.0.as_mut_ptr()) } {
            0 => Ok(()),
            _ => Err("LLVM's linker refused the module".to_owned()),
        }
    }

    /// A new module with copies of `globals`, which must include all that they refer to.
    pub fn extract(&self, globals: &[Global<'_>]) -> OwnedModule<'c> {
        let mut raw: Vec<_> = globals.iter().map(|global| global.raw()).collect();
        // SAFETY: the handles are live globals, and the shim hands over a new module in the same context.
        Self(unsafe {
            inkwell::module::Module::new(ffi::kpipe_extract(
                self.0.as_mut_ptr(),
                raw.as_mut_ptr(),
                raw.len(),
            ))
        })
    }
}
