//! The flags that [`Options`] has no field for.

use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::source::Source;

use super::known::PTXAS;
use super::{Flag, Options, Taken};

/// The flag for [`Extras::links`].
pub const LINK: &str = kpipe_formats::source::LINK_FLAG;
/// The flag for [`Extras::one_module`].
pub const ONE_MODULE: &str = "--one-module";

#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Extras {
    /// Whether the source's files are compiled apart, and linked.
    pub links: bool,
    /// Whether the source becomes one unit with all of its variables, under nvcc's symbols.
    pub one_module: bool,
    /// nvcc's `-rdc`.
    pub relocatable: bool,
    /// The macros by which nvcc tells code of its flags.
    pub nvcc_macros: Vec<&'static str>,
    /// As in `800,900`: all the architectures that one program is built for.
    pub arch_list: Option<String>,
    pub ptxas: Vec<String>,
    /// LLVM's own options.
    pub llvm: Vec<String>,
    /// For the compiler of a CUDA file's host code.
    pub host: Vec<String>,
}

impl Extras {
    pub fn of(source: &Source) -> Result<Self, Diagnostic> {
        Ok(Options::with_extras(source)?.1)
    }

    /// Whether NVIDIA's linker will finish the source's unit.
    pub fn is_linked_later(&self) -> bool {
        self.one_module && self.relocatable && !self.links
    }

    /// All that ptxas is told besides what [`Options`] has.
    pub fn ptxas_flags(&self) -> Vec<String> {
        let only_compile = self.is_linked_later().then(|| "--compile-only".to_owned());
        self.ptxas.iter().cloned().chain(only_compile).collect()
    }

    pub(super) fn take(&mut self, flag: &mut Flag<'_>, options: &mut Options) -> Taken {
        match flag.name {
            _ if flag.text == LINK => self.links = true,
            _ if flag.text == ONE_MODULE => self.one_module = true,
            "-arch-list" => self.arch_list = Some(flag.value().to_owned()),
            "-host-flag" => self.host.push(flag.value().to_owned()),
            "-dc" => self.relocatable = true,
            "-rdc" | "-relocatable-device-code" => self.relocatable = flag.value() == "true",
            "-expt-relaxed-constexpr" => self.nvcc_macros.push("__CUDACC_RELAXED_CONSTEXPR__"),
            "-extended-lambda" | "-expt-extended-lambda" => {
                self.nvcc_macros.push("__CUDACC_EXTENDED_LAMBDA__");
            }
            "-mllvm" => match flag.value() {
                "" => return Err(flag.refuse("has no value", "write `-mllvm -print-after-all`")),
                option => self.llvm.push(option.to_owned()),
            },
            "-Xptxas" | "-ptxas-options" => self.take_for_ptxas(flag)?,
            "-Xcompiler" | "-compiler-options" => {
                // Of what nvcc hands to the host's compiler, macros reach device code too.
                for name in list(flag).iter().filter_map(|one| one.strip_prefix("-D")) {
                    options.preprocessor.extend(["-D".into(), name.into()]);
                }
            }
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn take_for_ptxas(&mut self, flag: &mut Flag<'_>) -> Result<(), Diagnostic> {
        for one in list(flag) {
            let name = one.split('=').next().unwrap_or_default();
            let is_value = !self.ptxas.is_empty() && one.chars().all(char::is_alphanumeric);
            if !is_value && !PTXAS.split(' ').any(|known| known == name) {
                let help = "kpipe passes on those that tune its code or its warnings, such as `-O2` and `-dlcm=cg`";
                return Err(flag.refuse(&format!("would give ptxas `{one}`"), help));
            }
            // kpipe asks for that itself.
            if !["-v", "--verbose"].contains(&one) {
                self.ptxas.push(one.to_owned());
            }
        }
        Ok(())
    }
}

fn list<'s>(flag: &mut Flag<'s>) -> Vec<&'s str> {
    let parts = flag.value().split([',', ' ']);
    parts.filter(|part| !part.is_empty()).collect()
}
