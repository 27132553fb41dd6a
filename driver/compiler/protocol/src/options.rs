//! A source's flags, in the spellings of clang, OpenCL hosts and nvcc.
//!
//! Only known flags are taken, so a misspelt one is an error and none can make clang run or write anything.

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::source::{Language, Source};
use kpipe_formats::text::nearest;
use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Options {
    /// Macros, include folders and warnings, for `clang -cc1`.
    pub preprocessor: Vec<String>,
    /// What changes the meaning of the language, for `clang -cc1`.
    pub language: Vec<String>,
    /// As in `default<O3>`.
    pub opt_level: char,
    /// Whether the PTX and the cubin keep their source lines.
    pub lines: bool,
    pub flush_denormals: bool,
    pub precise_division: bool,
    /// Whether a division that is not precise may also give up the largest divisors.
    pub fast_math: bool,
    pub precise_sqrt: bool,
    /// Whether OpenCL's `sin`, `exp` and the like may be the GPU's approximations.
    pub relaxed_maths: bool,
    pub max_registers: Option<u32>,
    /// Whether the front end also describes the syntax tree. No flag sets it.
    pub tree: bool,
}

const WITH_VALUE: [&str; 5] = ["-D", "-U", "-I", "-isystem", "-include"];
const LINES: [&str; 6] = [
    "-g",
    "-G",
    "-lineinfo",
    "--generate-line-info",
    "-gline-tables-only",
    "--device-debug",
];
const OPENCL: [&str; 11] = [
    "-cl-fast-relaxed-math",
    "-cl-finite-math-only",
    "-cl-fp32-correctly-rounded-divide-sqrt",
    "-cl-kernel-arg-info",
    "-cl-mad-enable",
    "-cl-no-signed-zeros",
    "-cl-single-precision-constant",
    "-cl-unsafe-math-optimizations",
    "-cl-uniform-work-group-size",
    "-cl-denorms-are-zero",
    "-cl-opt-disable",
];
/// They ask for what kpipe does anyway, or only allow what it has no use for.
const WITHOUT_EFFECT: [&str; 23] = [
    "-cl-strict-aliasing",
    "-cl-no-subgroup-ifp",
    "-cl-nv-verbose",
    "--expt-relaxed-constexpr",
    "-expt-relaxed-constexpr",
    "--extended-lambda",
    "-extended-lambda",
    "--expt-extended-lambda",
    "-expt-extended-lambda",
    "-fasm",
    "-c",
    "-dc",
    "-m64",
    "-fPIC",
    "-fopenmp",
    "-pthread",
    "-res-usage",
    "--resource-usage",
    "--restrict",
    "-restrict",
    "--extra-device-vectorization",
    "--forward-unknown-to-host-compiler",
    "-forward-unknown-to-host-compiler",
];
/// nvcc's, for the host's compiler and linker or for its own work. Each has a value.
const HOST_ONLY: [&str; 17] = [
    "-Xcompiler",
    "-compiler-options",
    "-Xlinker",
    "-linker-options",
    "-Xcudafe",
    "-Xfatbin",
    "-ccbin",
    "-compiler-bindir",
    "-cudart",
    "-default-stream",
    "-diag-suppress",
    "-threads",
    "-t",
    "-rdc",
    "-relocatable-device-code",
    "-l",
    "-L",
];
/// They change only what ptxas prints, or ask for what it does anyway.
const PTXAS_WITHOUT_EFFECT: [&str; 7] = [
    "-v",
    "--verbose",
    "-O3",
    "-warn-spills",
    "--warn-on-spills",
    "-warn-lmem-usage",
    "--warn-on-local-memory-usage",
];
const OPENCL_VERSIONS: [&str; 5] = ["CL1.0", "CL1.1", "CL1.2", "CL2.0", "CL3.0"];
const CPP_VERSIONS: [&str; 5] = ["c++11", "c++14", "c++17", "c++20", "c++23"];
const SETTINGS: [&str; 9] = [
    "-cl-std",
    "-std",
    "--use_fast_math",
    "--fmad",
    "--ftz",
    "--prec-div",
    "--prec-sqrt",
    "--maxrregcount",
    "-ffp-contract",
];

/// Their value is for another of nvcc's tools, like those of `HOST_ONLY`.
const FOR_DEVICE_TOOLS: [&str; 4] = ["-Xptxas", "-ptxas-options", "-gencode", "-generate-code"];

/// How a flag that stands alone on a command line takes the argument after it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum NextArgument {
    NotItsValue,
    /// As in `-I include`.
    Operand,
    /// As in `--fmad false`, which means `--fmad=false`.
    Setting,
    /// As in `-Xcompiler -O0`: a setting that may look like a flag.
    OtherToolsFlag,
}

/// `None` for a flag that no list here has. nvcc takes a long name with one dash or two.
pub fn next_argument(flag: &str) -> Option<NextArgument> {
    let is_in = |list: &[&str]| {
        list.iter()
            .any(|known| with_one_dash(known) == with_one_dash(flag))
    };
    if WITH_VALUE.contains(&flag) {
        Some(NextArgument::Operand)
    } else if is_in(&HOST_ONLY) || is_in(&FOR_DEVICE_TOOLS) {
        Some(NextArgument::OtherToolsFlag)
    } else if is_in(&LINES) || is_in(&WITHOUT_EFFECT) || is_in(&["-use_fast_math"]) {
        Some(NextArgument::NotItsValue)
    } else {
        is_in(&SETTINGS).then_some(NextArgument::Setting)
    }
}

fn with_one_dash(flag: &str) -> &str {
    flag.strip_prefix('-')
        .filter(|rest| rest.starts_with('-'))
        .unwrap_or(flag)
}

/// `-lcublas` or `-L/some/folder`, but not a slip in `-lineinfo`.
fn is_library(flag: &str) -> bool {
    flag.starts_with("-L") || (flag.starts_with("-l") && nearest(flag, ["-lineinfo"]).is_none())
}

impl Options {
    pub fn of(source: &Source) -> Result<Self, Diagnostic> {
        let mut options = Self {
            preprocessor: Vec::new(),
            language: Vec::new(),
            opt_level: '3',
            lines: false,
            flush_denormals: false,
            precise_division: true,
            fast_math: false,
            precise_sqrt: true,
            relaxed_maths: false,
            max_registers: None,
            tree: false,
        };
        let mut flags = source.flags.iter().map(String::as_str);
        while let Some(flag) = flags.next() {
            options
                .take(flag, &mut flags, source.language)
                .map_err(|(problem, help)| {
                    let message = format!("flag `{flag}` of `{}` {problem}", source.name);
                    Code::BadFlag.error(message).help(help)
                })?;
        }
        let has = |flag| options.language.iter().any(|given| given == flag);
        options.relaxed_maths =
            has("-cl-fast-relaxed-math") || has("-cl-unsafe-math-optimizations");
        if options.relaxed_maths && !has("-cl-fp32-correctly-rounded-divide-sqrt") {
            options.precise_sqrt = false;
        }
        Ok(options)
    }

    fn take<'a>(
        &mut self,
        flag: &str,
        rest: &mut impl Iterator<Item = &'a str>,
        language: Language,
    ) -> Result<(), (String, String)> {
        if flag.contains('\0') {
            return Err(("holds a NUL".to_owned(), "remove it".to_owned()));
        }
        if let Some((name, joined)) = WITH_VALUE
            .iter()
            .find_map(|name| Some((*name, flag.strip_prefix(name)?)))
        {
            let value = Some(joined.trim_start())
                .filter(|value| !value.is_empty())
                .or_else(|| rest.next());
            let value =
                value.ok_or_else(|| ("has no value".to_owned(), format!("write `{name}VALUE`")))?;
            self.preprocessor
                .extend([name.to_owned(), value.to_owned()]);
            return Ok(());
        }
        let (name, joined) = flag
            .split_once('=')
            .map_or((flag, None), |(name, value)| (name, Some(value)));
        let mut one_of = |known: &[&str]| {
            let value = joined
                .map(str::to_owned)
                .or_else(|| rest.next().map(str::to_owned))
                .unwrap_or_default();
            let found = known
                .iter()
                .find(|known| known.eq_ignore_ascii_case(&value))
                .map(|known| (*known).to_owned());
            found.ok_or_else(|| {
                (
                    "has no value that kpipe knows".to_owned(),
                    format!("the values are {}", known.join(", ")),
                )
            })
        };
        let mut is_true = || one_of(&["true", "false"]).map(|value| value == "true");
        // One list of flags may serve files of both languages, so each takes only its own.
        let (opencl, cuda) = (language == Language::OpenCl, language == Language::Cuda);
        match with_one_dash(name) {
            "-O0" | "-O1" | "-O2" | "-O3" | "-Os" | "-Oz" => {
                self.opt_level = name.chars().last().unwrap_or('3')
            }
            "-O" => self.opt_level = '2',
            "-cl-opt-disable" => self.opt_level = '0',
            "-cl-nv-opt-level" => {
                self.opt_level = one_of(&["0", "1", "2", "3"])?.chars().next().unwrap_or('3')
            }
            // The specification has both spellings.
            "-cl-no-signed-zeroes" => self.pass_if(opencl, "-cl-no-signed-zeros"),
            "-cl-denorms-are-zero" => self.flush_denormals = true,
            "-cl-std" => self.pass_if(opencl, &format!("-cl-std={}", one_of(&OPENCL_VERSIONS)?)),
            "-std" if joined.is_some_and(|value| value.to_lowercase().starts_with("cl")) => {
                self.pass_if(opencl, &format!("-cl-std={}", one_of(&OPENCL_VERSIONS)?));
            }
            "-std" => self.pass_if(cuda, &format!("-std={}", one_of(&CPP_VERSIONS)?)),
            "-use_fast_math" | "-ffast-math" => {
                (
                    self.flush_denormals,
                    self.precise_division,
                    self.precise_sqrt,
                ) = (true, false, false);
                self.fast_math = true;
                self.pass_if(cuda, "-fgpu-approx-transcendentals");
                self.pass_if(opencl, "-cl-fast-relaxed-math");
            }
            "-fmad" => self.pass_if(
                true,
                if is_true()? {
                    "-ffp-contract=fast"
                } else {
                    "-ffp-contract=off"
                },
            ),
            "-ffp-contract" => self.pass_if(
                true,
                &format!("-ffp-contract={}", one_of(&["on", "off", "fast"])?),
            ),
            "-ftz" => self.flush_denormals = is_true()?,
            "-prec-div" => self.precise_division = is_true()?,
            "-prec-sqrt" => self.precise_sqrt = is_true()?,
            "-maxrregcount" | "-cl-nv-maxrregcount" => {
                let count = joined
                    .or_else(|| rest.next())
                    .and_then(|count| count.parse().ok())
                    .filter(|count| (1..=255).contains(count));
                self.max_registers = Some(count.ok_or((
                    "has no number from 1 to 255".to_owned(),
                    format!("write `{name}=64`"),
                ))?);
            }
            "-Xptxas" | "-ptxas-options" => {
                let list = joined.or_else(|| rest.next()).unwrap_or_default();
                if let Some(other) = list
                    .split([',', ' '])
                    .find(|flag| !PTXAS_WITHOUT_EFFECT.contains(flag))
                {
                    let help = format!("kpipe takes only {}", PTXAS_WITHOUT_EFFECT.join(", "));
                    return Err((format!("would give ptxas `{other}`"), help));
                }
            }
            "-arch" | "-gpu-architecture" | "-gencode" | "-generate-code" | "-code" => {
                let help = "name architectures with `arch` under `[target]`, or with `--arch`";
                return Err(("names an architecture".to_owned(), help.to_owned()));
            }
            host if HOST_ONLY.contains(&host) => {
                // Of what nvcc hands to the host's compiler, macros reach device code too.
                let value = joined.or_else(|| rest.next()).unwrap_or_default();
                let is_compilers = matches!(host, "-Xcompiler" | "-compiler-options");
                for name in value
                    .split([',', ' '])
                    .filter_map(|flag| flag.strip_prefix("-D"))
                    .filter(|_| is_compilers)
                {
                    self.preprocessor.extend(["-D".to_owned(), name.to_owned()]);
                }
            }
            "-fwrapv" => self.pass_if(true, flag),
            "-fno-strict-aliasing" => self.pass_if(true, "-relaxed-aliasing"),
            _ if flag == "-Wno-deprecated-gpu-targets" => {}
            "-Werror" if joined.is_none_or(|kind| kind == "all-warnings") && flag != "-Werror" => {
                joined.or_else(|| rest.next());
                self.preprocessor.push("-Werror".to_owned());
            }
            _ if flag == "-w" || flag.starts_with("-W") => self.preprocessor.push(flag.to_owned()),
            _ if LINES.contains(&flag) => self.lines = true,
            _ if OPENCL.contains(&flag) => self.pass_if(opencl, flag),
            _ if WITHOUT_EFFECT.contains(&flag) => {}
            _ if cuda && is_library(flag) => {}
            _ => {
                let known = [&LINES[..], &OPENCL, &WITHOUT_EFFECT, &SETTINGS].concat();
                let help = match nearest(name, known) {
                    _ if flag.trim().contains(' ') => {
                        "give each flag a string of its own".to_owned()
                    }
                    Some(near) => format!("did you mean `{near}`?"),
                    None => {
                        "docs/cuda.md lists the flags for CUDA, and docs/commands.md the others"
                            .to_owned()
                    }
                };
                return Err(("is not one that kpipe knows".to_owned(), help));
            }
        }
        Ok(())
    }

    fn pass_if(&mut self, applies: bool, flag: &str) {
        self.language.extend(applies.then(|| flag.to_owned()));
    }
}
