//! What a unit's passes are told about its build. It travels in the module, so stock `opt` can be told too.
//!
//! ```text
//! !kpipe.settings = !{!0, !1}
//! !0 = !{!"gpu=sm_90"}
//! !1 = !{!"flush-denormals"}
//! ```

use std::ffi::CStr;

use kpipe_llvm::ir::Module;

const METADATA: &CStr = c"kpipe.settings";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UnitSettings {
    /// As in `sm_90`.
    pub gpu: Option<String>,
    /// The kernels that the host can launch.
    pub entries: Vec<String>,
    pub max_registers: Option<u32>,
    /// Whether a launch may set OpenCL's global offset.
    pub global_offset: bool,
    pub flush_denormals: bool,
    pub approximate_division: bool,
    /// Whether an approximate division may also give up the largest divisors.
    pub fast_math: bool,
    pub approximate_sqrt: bool,
    pub relaxed_maths: bool,
}

impl UnitSettings {
    fn switches(&mut self) -> [(&'static str, &mut bool); 6] {
        [
            ("global-offset", &mut self.global_offset),
            ("flush-denormals", &mut self.flush_denormals),
            ("approximate-division", &mut self.approximate_division),
            ("fast-math", &mut self.fast_math),
            ("approximate-sqrt", &mut self.approximate_sqrt),
            ("relaxed-maths", &mut self.relaxed_maths),
        ]
    }

    pub fn write(mut self, module: Module<'_>) {
        Self::remove(module);
        let mut notes: Vec<_> = self
            .entries
            .iter()
            .map(|entry| format!("entry={entry}"))
            .collect();
        notes.extend(self.gpu.as_ref().map(|gpu| format!("gpu={gpu}")));
        notes.extend(
            self.max_registers
                .map(|most| format!("max-registers={most}")),
        );
        notes.extend(
            self.switches()
                .into_iter()
                .filter(|(_, is_on)| **is_on)
                .map(|(name, _)| name.to_owned()),
        );
        for note in notes {
            module.add_named_note(METADATA, &note);
        }
    }

    pub fn remove(module: Module<'_>) {
        module.remove_named_metadata(METADATA);
    }

    pub(crate) fn of(module: Module<'_>) -> Self {
        let mut settings = Self::default();
        for note in module.named_metadata(METADATA).into_iter().flatten() {
            let note = note.metadata_text();
            match note.split_once('=') {
                Some(("entry", entry)) => settings.entries.push(entry.to_owned()),
                Some(("gpu", gpu)) => settings.gpu = Some(gpu.to_owned()),
                Some(("max-registers", most)) => settings.max_registers = most.parse().ok(),
                _ => {
                    for (name, is_on) in settings.switches() {
                        *is_on |= name == note;
                    }
                }
            }
        }
        settings
    }
}
