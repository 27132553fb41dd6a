//! A source's flags, in the spellings of clang, OpenCL hosts and nvcc.
//!
//! Only known flags are taken, so a misspelt one is an error and none can make clang run or write anything.

mod extras;
mod known;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::source::{Language, Source};
use kpipe_formats::text::nearest;
use serde::{Deserialize, Serialize};

pub use self::extras::{Extras, LINK, ONE_MODULE};
use self::known::{
    CPP_VERSIONS, HOST_ONLY, LINES, OPENCL, OPENCL_VERSIONS, SETTINGS, WITH_VALUE, WITHOUT_EFFECT,
    is_library, with_one_dash,
};
pub use self::known::{NextArgument, next_argument};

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

/// One flag, and those after it, of which the next may be its value.
struct Flag<'s> {
    text: &'s str,
    /// What precedes any `=`, with one dash.
    name: &'s str,
    joined: Option<&'s str>,
    rest: std::slice::Iter<'s, String>,
    source: &'s Source,
}

/// Whether the flag was of the kind that a function takes.
type Taken = Result<bool, Diagnostic>;

impl<'s> Flag<'s> {
    fn first_of(mut rest: std::slice::Iter<'s, String>, source: &'s Source) -> Option<Self> {
        let text = rest.next()?.as_str();
        let (name, joined) = match text.split_once('=') {
            Some((name, value)) => (name, Some(value)),
            None => (text, None),
        };
        Some(Self {
            text,
            name: with_one_dash(name),
            joined,
            rest,
            source,
        })
    }

    fn written_name(&self) -> &'s str {
        self.text.split('=').next().unwrap_or_default()
    }

    fn refuse(&self, problem: &str, help: impl Into<String>) -> Diagnostic {
        let message = format!("flag `{}` of `{}` {problem}", self.text, self.source.name);
        Code::BadFlag.error(message).help(help)
    }

    /// Empty if there is none.
    fn value(&mut self) -> &'s str {
        let next = || self.rest.next().map(String::as_str);
        self.joined.or_else(next).unwrap_or_default()
    }

    fn one_of(&mut self, known: &[&'static str]) -> Result<&'static str, Diagnostic> {
        let value = self.value();
        let found = known.iter().find(|known| known.eq_ignore_ascii_case(value));
        found.copied().ok_or_else(|| {
            let help = format!("the values are {}", known.join(", "));
            self.refuse("has no value that kpipe knows", help)
        })
    }

    fn is_true(&mut self) -> Result<bool, Diagnostic> {
        Ok(self.one_of(&["true", "false"])? == "true")
    }

    fn unknown(&self) -> Diagnostic {
        let known = [&LINES[..], &OPENCL, &WITHOUT_EFFECT, &SETTINGS].concat();
        let help = if self.text.trim().contains(' ') {
            "give each flag a string of its own".to_owned()
        } else if let Some(near) = nearest(self.written_name(), known) {
            format!("did you mean `{near}`?")
        } else {
            "docs/cuda.md lists the flags for CUDA, and docs/commands.md the others".to_owned()
        };
        self.refuse("is not one that kpipe knows", help)
    }
}

impl Options {
    pub fn of(source: &Source) -> Result<Self, Diagnostic> {
        Ok(Self::with_extras(source)?.0)
    }

    fn with_extras(source: &Source) -> Result<(Self, Extras), Diagnostic> {
        let mut extras = Extras::default();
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
        let mut rest = source.flags.iter();
        while let Some(mut flag) = Flag::first_of(rest, source) {
            if flag.text.contains('\0') {
                return Err(flag.refuse("holds a NUL", "remove it"));
            }
            let is_known = extras.take(&mut flag, &mut options)?
                || options.take_for_preprocessor(&mut flag)?
                || options.take_for_code(&mut flag)?
                || options.take_for_maths(&mut flag)?
                || options.take_for_language(&mut flag)?
                || options.take_for_other_tool(&mut flag)?;
            if !is_known {
                return Err(flag.unknown());
            }
            rest = flag.rest;
        }
        let has = |flag| options.language.iter().any(|given| given == flag);
        options.relaxed_maths =
            has("-cl-fast-relaxed-math") || has("-cl-unsafe-math-optimizations");
        if options.relaxed_maths && !has("-cl-fp32-correctly-rounded-divide-sqrt") {
            options.precise_sqrt = false;
        }
        Ok((options, extras))
    }

    fn take_for_preprocessor(&mut self, flag: &mut Flag<'_>) -> Taken {
        if let Some(name) = WITH_VALUE.iter().find(|name| flag.text.starts_with(*name)) {
            let value = match flag.text[name.len()..].trim_start() {
                "" => flag.rest.next().map(String::as_str),
                joined => Some(joined),
            };
            let Some(value) = value else {
                return Err(flag.refuse("has no value", format!("write `{name}VALUE`")));
            };
            self.preprocessor.extend([name.to_string(), value.into()]);
            return Ok(true);
        }
        // nvcc's has a value.
        let is_nvccs_error = flag.name == "-Werror"
            && flag.text != "-Werror"
            && flag.joined.is_none_or(|kind| kind == "all-warnings");
        if is_nvccs_error {
            flag.value();
            self.preprocessor.push("-Werror".to_owned());
        } else if flag.text != "-w" && !flag.text.starts_with("-W") {
            return Ok(false);
        } else if flag.text != "-Wno-deprecated-gpu-targets" {
            self.preprocessor.push(flag.text.to_owned());
        }
        Ok(true)
    }

    fn take_for_code(&mut self, flag: &mut Flag<'_>) -> Taken {
        let last = |text: &str| text.chars().last().unwrap_or('3');
        match flag.name {
            "-O0" | "-O1" | "-O2" | "-O3" | "-Os" | "-Oz" => self.opt_level = last(flag.name),
            "-O" => self.opt_level = '2',
            "-cl-opt-disable" => self.opt_level = '0',
            "-cl-nv-opt-level" => self.opt_level = last(flag.one_of(&["0", "1", "2", "3"])?),
            "-maxrregcount" | "-cl-nv-maxrregcount" => match flag.value().parse() {
                Ok(count @ 1..=255) => self.max_registers = Some(count),
                _ => {
                    let help = format!("write `{}=64`", flag.written_name());
                    return Err(flag.refuse("has no number from 1 to 255", help));
                }
            },
            "-arch" | "-gpu-architecture" | "-gencode" | "-generate-code" | "-code" => {
                let help = "name architectures with `arch` under `[target]`, or with `--arch`";
                return Err(flag.refuse("names an architecture", help));
            }
            _ if LINES.contains(&flag.text) => self.lines = true,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn take_for_maths(&mut self, flag: &mut Flag<'_>) -> Taken {
        match flag.name {
            "-use_fast_math" | "-ffast-math" => {
                self.flush_denormals = true;
                self.precise_division = false;
                self.precise_sqrt = false;
                self.fast_math = true;
                self.pass_to(Language::Cuda, flag, "-fgpu-approx-transcendentals");
                self.pass_to(Language::OpenCl, flag, "-cl-fast-relaxed-math");
            }
            "-fmad" => {
                let mode = if flag.is_true()? { "fast" } else { "off" };
                self.language.push(format!("-ffp-contract={mode}"));
            }
            "-ffp-contract" => {
                let mode = flag.one_of(&["on", "off", "fast"])?;
                self.language.push(format!("-ffp-contract={mode}"));
            }
            "-cl-denorms-are-zero" => self.flush_denormals = true,
            "-ftz" => self.flush_denormals = flag.is_true()?,
            "-prec-div" => self.precise_division = flag.is_true()?,
            "-prec-sqrt" => self.precise_sqrt = flag.is_true()?,
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn take_for_language(&mut self, flag: &mut Flag<'_>) -> Taken {
        let value = flag.joined.unwrap_or_default().to_lowercase();
        match flag.name {
            "-std" if !value.starts_with("cl") => {
                let version = flag.one_of(&CPP_VERSIONS)?;
                self.pass_to(Language::Cuda, flag, &format!("-std={version}"));
            }
            "-std" | "-cl-std" => {
                let version = flag.one_of(&OPENCL_VERSIONS)?;
                self.pass_to(Language::OpenCl, flag, &format!("-cl-std={version}"));
            }
            // The specification has both spellings.
            "-cl-no-signed-zeroes" => self.pass_to(Language::OpenCl, flag, "-cl-no-signed-zeros"),
            "-fwrapv" => self.language.push(flag.text.to_owned()),
            "-fno-strict-aliasing" => self.language.push("-relaxed-aliasing".to_owned()),
            _ if OPENCL.contains(&flag.text) => self.pass_to(Language::OpenCl, flag, flag.text),
            _ => return Ok(false),
        }
        Ok(true)
    }

    fn take_for_other_tool(&mut self, flag: &mut Flag<'_>) -> Taken {
        match flag.name {
            name if HOST_ONLY.contains(&name) => {
                flag.value();
            }
            _ if WITHOUT_EFFECT.contains(&flag.text) => {}
            _ => return Ok(flag.source.language == Language::Cuda && is_library(flag.text)),
        }
        Ok(true)
    }

    /// One list of flags may serve files of both languages, so each takes only its own.
    fn pass_to(&mut self, language: Language, flag: &Flag<'_>, argument: &str) {
        if flag.source.language == language {
            self.language.push(argument.to_owned());
        }
    }
}
