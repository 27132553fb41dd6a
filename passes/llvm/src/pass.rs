//! Rust passes in LLVM's pass manager. One [`Registry`] serves kpipe and `opt` alike.

use std::ffi::{c_char, c_void};
use std::os::unix::ffi::OsStrExt;
use std::panic::{self, AssertUnwindSafe};
use std::path::PathBuf;
use std::sync::OnceLock;

use llvm_sys::prelude::LLVMModuleRef;

use crate::ffi::{self, RawRegistry, Text, TextSink};
use crate::ir::{Handle, Module};
use crate::{Context, Machine, OwnedModule, pass_times};

pub struct Pass {
    pub name: &'static str,
    pub body: Body,
}

pub enum Body {
    /// Returns whether it changed the module.
    Run(fn(Module<'_>) -> bool),
    /// A name for a list of passes, in LLVM's syntax.
    Pipeline(&'static str),
}

impl Pass {
    /// Runs a single pass, and returns whether it changed the module. A panic ends the process, as LLVM's own
    /// faults do, with a message that names the pass.
    pub fn run(&self, module: Module<'_>) -> bool {
        let Body::Run(run) = self.body else {
            return false;
        };
        panic::catch_unwind(AssertUnwindSafe(|| run(module))).unwrap_or_else(|cause| {
            let owned = cause.downcast_ref::<String>().map(String::as_str);
            let text = owned.or(cause.downcast_ref::<&str>().copied());
            let reason = format!(
                "the pass `{}` panicked: {}",
                self.name,
                text.unwrap_or_default()
            );
            // SAFETY: the text outlives the call.
            unsafe { ffi::kpipe_fatal(Text::new(&reason)) }
        })
    }
}

pub struct Registry(pub &'static [Pass]);

impl Registry {
    fn raw(&'static self, verifies: bool) -> RawRegistry {
        unsafe extern "C" fn find(registry: *const c_void, name: Text<'_>) -> *const c_void {
            // SAFETY: the shim passes back the `state` below.
            let registry = unsafe { &*registry.cast::<Registry>() };
            let pass = registry
                .0
                .iter()
                .find(|pass| pass.name.as_bytes() == name.bytes());
            pass.map_or(std::ptr::null(), |pass| std::ptr::from_ref(pass).cast())
        }
        unsafe extern "C" fn members(pass: *const c_void) -> Text<'static> {
            // SAFETY: the shim passes back what `find` gave it.
            match unsafe { &*pass.cast::<Pass>() }.body {
                Body::Pipeline(members) => Text::new(members),
                Body::Run(_) => Text::new(""),
            }
        }
        unsafe extern "C" fn run(pass: *const c_void, module: LLVMModuleRef) -> bool {
            // SAFETY: the shim passes back what `find` gave it.
            unsafe { &*pass.cast::<Pass>() }.run(Module::wrap(module))
        }
        let switch_clock = pass_times::is_enabled().then_some(pass_times::switch as _);
        RawRegistry {
            state: std::ptr::from_ref(self).cast(),
            find,
            members,
            run,
            switch_clock,
            verifies,
        }
    }
}

/// A pipeline in LLVM's syntax, and where its names come from.
#[derive(Clone, Copy)]
pub struct Pipeline<'a> {
    pub text: &'a str,
    pub registry: &'static Registry,
    pub plugins: &'a [PathBuf],
    /// Runs LLVM's verifier after each pass; invalid IR ends the process.
    pub verify_each: bool,
}

impl Pipeline<'_> {
    /// Loads the plugins and parses the pipeline, and runs nothing.
    pub fn check(&self, context: &Context, machine: &Machine) -> Result<(), String> {
        self.execute(context.raw(), std::ptr::null_mut(), machine)
    }

    pub fn run(&self, module: &mut OwnedModule<'_>, machine: &Machine) -> Result<(), String> {
        self.execute(module.ir().context(), module.ir().raw(), machine)
    }

    fn execute(
        &self,
        context: llvm_sys::prelude::LLVMContextRef,
        module: LLVMModuleRef,
        machine: &Machine,
    ) -> Result<(), String> {
        let plugins: Vec<_> = self
            .plugins
            .iter()
            .map(|path| Text::new(path.as_os_str().as_bytes()))
            .collect();
        let mut errors = Vec::new();
        // SAFETY: every argument outlives the call, and the shim accepts a null module.
        let parsed = unsafe {
            ffi::kpipe_run_pipeline(
                context,
                module,
                machine.0.as_mut_ptr(),
                Text::new(self.text),
                self.registry.raw(self.verify_each),
                plugins.as_ptr(),
                plugins.len(),
                self.verify_each,
                TextSink::new(&mut errors),
            )
        };
        if parsed {
            Ok(())
        } else {
            Err(String::from_utf8_lossy(&errors.concat()).into_owned())
        }
    }
}

/// LLVM's `PassPluginLibraryInfo`.
#[repr(C)]
pub struct PluginInfo {
    api_version: u32,
    name: *const c_char,
    version: *const c_char,
    register: unsafe extern "C" fn(*mut c_void),
    before_codegen: *const c_void,
}

impl PluginInfo {
    /// For [`crate::export_plugin`]. A library is one plugin, so its first registry stands.
    pub fn new(name: &'static std::ffi::CStr, registry: &'static Registry) -> Self {
        static REGISTRY: OnceLock<&'static Registry> = OnceLock::new();
        unsafe extern "C" fn register(builder: *mut c_void) {
            if let Some(registry) = REGISTRY.get() {
                // SAFETY: LLVM passes a live `PassBuilder`, and the registry is static.
                unsafe { ffi::kpipe_register_passes(builder, registry.raw(true)) }
            }
        }
        REGISTRY.get_or_init(|| registry);
        let version = concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast();
        Self {
            api_version: 2,
            name: name.as_ptr(),
            version,
            register,
            before_codegen: std::ptr::null(),
        }
    }
}

/// Makes a `cdylib` a plugin for `opt -load-pass-plugin`. A cdylib exports no C++ symbol, so the entry
/// point has to be defined in Rust.
#[macro_export]
macro_rules! export_plugin {
    ($name:literal, $registry:expr) => {
        // SAFETY: LLVM looks the entry point up by this name, and a plugin defines it once.
        #[unsafe(no_mangle)]
        extern "C" fn llvmGetPassPluginInfo() -> $crate::pass::PluginInfo {
            $crate::pass::PluginInfo::new($name, $registry)
        }
    };
}
