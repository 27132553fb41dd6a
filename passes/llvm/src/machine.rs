//! LLVM's NVPTX back end.

use inkwell::OptimizationLevel;
use inkwell::targets::{
    CodeModel, FileType, InitializationConfig, RelocMode, Target, TargetMachine, TargetTriple,
};

use crate::owned::OwnedModule;

/// The one triple that kpipe builds for, whatever the language.
pub const TRIPLE: &str = "nvptx64-nvidia-cuda";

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

    pub fn emit_ptx(&self, module: &OwnedModule<'_>) -> Result<String, String> {
        let buffer = self
            .0
            .write_to_memory_buffer(&module.0, FileType::Assembly)
            .map_err(|error| error.to_string())?;
        Ok(String::from_utf8_lossy(buffer.as_slice())
            .trim_end_matches('\0')
            .to_owned())
    }
}
