//! LLVM's NVPTX back end.

use inkwell::OptimizationLevel;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};

use crate::ffi;
use crate::ir::{FloatKind, Handle, Module};
use crate::owned::OwnedModule;

/// The one triple that kpipe builds for, whatever the language.
pub const TRIPLE: &str = "nvptx64-nvidia-cuda";

/// Has its twin in shim/lowering.cpp.
#[repr(u32)]
pub(crate) enum Step {
    FromFirstLane,
    SwapBytes,
}

pub struct Machine(pub(crate) TargetMachine);

impl Machine {
    /// `cpu` is as in `sm_90`, and `features` as in `+ptx87`.
    pub fn new(cpu: &str, features: &str, optimize: bool) -> Result<Self, String> {
        Target::initialize_nvptx(&InitializationConfig::default());
        let triple = TargetTriple::create(TRIPLE);
        let target = Target::from_triple(&triple).map_err(|error| error.to_string())?;
        let level = if optimize {
            // The next level only runs GVN twice more, for a fifth of the time and the same machine code.
            OptimizationLevel::Default
        } else {
            OptimizationLevel::None
        };
        let machine = target
            .create_target_machine(
                &triple,
                cpu,
                features,
                level,
                RelocMode::Default,
                CodeModel::Default,
            )
            .ok_or_else(|| format!("LLVM has no back end for {cpu}"))?;
        Ok(Self(machine))
    }

    /// LLVM 22 claims these steps for these vectors, and then can't select them.
    fn disown_missing_patterns(&self, module: Module<'_>) {
        let Some(function) = module.functions().into_iter().next() else {
            return;
        };
        let floats = [FloatKind::Half, FloatKind::BFloat, FloatKind::Single];
        let pairs = floats.map(|kind| module.float(kind).vector(2));
        let (bytes, words) = (module.int(8).vector(4), module.int(32).vector(2));
        let vectors = pairs.into_iter().chain([bytes, words]);
        let missing = vectors.map(|vector| (Step::FromFirstLane, vector));
        for (step, vector) in missing.chain([(Step::SwapBytes, words)]) {
            // SAFETY: the handles are live, and only this thread has the machine.
            unsafe {
                ffi::kpipe_expand_step(self.0.as_mut_ptr(), function.raw(), step, vector.raw())
            };
        }
    }

    pub fn emit_ptx(&self, module: &OwnedModule<'_>) -> Result<String, String> {
        self.disown_missing_patterns(module.ir());
        let buffer = self
            .0
            .write_to_memory_buffer(&module.0, FileType::Assembly)
            .map_err(|error| error.to_string())?;
        Ok(String::from_utf8_lossy(buffer.as_slice())
            .trim_end_matches('\0')
            .to_owned())
    }
}
