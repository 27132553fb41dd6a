//! Decides which of LLVM's optional passes run, as `-opt-bisect-limit` does.

use std::ffi::c_void;

use llvm_sys::core::{LLVMDisposeMessage, LLVMGetModuleContext, LLVMPrintModuleToString};
use llvm_sys::prelude::{LLVMContextRef, LLVMModuleRef};

use crate::ffi::Text;
use crate::owned::OwnedModule;

type Ask = unsafe extern "C" fn(*mut c_void, Text<'_>, Text<'_>) -> bool;

unsafe extern "C" {
    fn kpipe_open_gate(context: LLVMContextRef, state: *mut c_void, ask: Ask) -> *mut c_void;
    fn kpipe_close_gate(gate: *mut c_void);
}

pub trait Gate {
    /// `target` is LLVM's description of the function, loop or module. `ir` prints the module as it is now.
    fn may_run(&mut self, pass: String, target: String, ir: &dyn Fn() -> String) -> bool;
}

struct State<'g> {
    gate: &'g mut dyn Gate,
    module: LLVMModuleRef,
}

struct Open(*mut c_void);

impl Drop for Open {
    fn drop(&mut self) {
        // SAFETY: it came from `kpipe_open_gate`, and is closed once, while its context lives.
        unsafe { kpipe_close_gate(self.0) }
    }
}

/// Puts each optional pass that `work` runs on the module before the gate.
pub fn through<'c, T>(
    gate: &mut dyn Gate,
    module: &mut OwnedModule<'c>,
    work: impl FnOnce(&mut OwnedModule<'c>) -> T,
) -> T {
    let mut state = State {
        gate,
        module: module.0.as_mut_ptr(),
    };
    // SAFETY: the gate is closed before `state` goes, and nothing else uses `state` meanwhile.
    let _open = Open(unsafe {
        kpipe_open_gate(
            LLVMGetModuleContext(state.module),
            (&raw mut state).cast(),
            ask,
        )
    });
    work(module)
}

unsafe extern "C" fn ask(state: *mut c_void, pass: Text<'_>, target: Text<'_>) -> bool {
    // SAFETY: this is the state that `through` gave the shim.
    let State { gate, module } = unsafe { &mut *state.cast::<State<'_>>() };
    // SAFETY: LLVM asks between passes, when the module is whole. The text is copied before it is freed.
    let ir = || unsafe {
        let printed = LLVMPrintModuleToString(*module);
        let text = std::ffi::CStr::from_ptr(printed)
            .to_string_lossy()
            .into_owned();
        LLVMDisposeMessage(printed);
        text
    };
    gate.may_run(pass.owned(), target.owned(), &ir)
}
