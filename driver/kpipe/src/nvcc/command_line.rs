//! Reads nvcc's command line.

use std::collections::VecDeque;
use std::path::{Path, PathBuf};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::text::decode;

use super::options::{self, Inquiry, Known, Meaning};
use super::targets::Targets;

/// Files of options may name each other in a circle.
const MOST_OPTION_FILES: usize = 64;

/// The last step.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Phase {
    Rule,
    Ptx,
    Cubin,
    FatBinary,
    Object,
    DeviceLink,
    Archive,
    #[default]
    Program,
}

/// What the Make rule is to be like.
#[derive(Default)]
pub struct Rule {
    pub is_wanted: bool,
    pub with_system: bool,
    pub file: Option<PathBuf>,
    pub target: Option<PathBuf>,
    pub has_phony_headers: bool,
}

#[derive(Default)]
pub struct CommandLine {
    pub inquiry: Option<Inquiry>,
    pub phase: Phase,
    pub inputs: Vec<PathBuf>,
    /// `-x`, which holds for all of them.
    pub language: Option<String>,
    pub output: Option<PathBuf>,
    pub output_folder: PathBuf,
    pub targets: Targets,
    pub relocatable: bool,
    /// Flags and values, each a word, for every compiler.
    pub preprocessor: Vec<String>,
    /// As a source's `flags`.
    pub device: Vec<String>,
    pub host: Vec<String>,
    pub linker: Vec<String>,
    pub host_compiler: Option<PathBuf>,
    pub has_no_runtime: bool,
    pub skips_device_link: bool,
    pub shows_resources: bool,
    pub is_verbose: bool,
    pub rule: Rule,
    pub option_files: Vec<PathBuf>,
    /// They are the host compiler's, if an option says so.
    pub unknown: Vec<String>,
    pub forwards_unknown: bool,
}

fn refuse(argument: &str, problem: &str) -> Diagnostic {
    Code::BadFlag.error(format!("nvcc's option `{argument}` {problem}"))
}

/// Splits a text into words, as a shell would.
pub fn words(text: &str, origin: &str) -> Result<Vec<String>, Diagnostic> {
    shlex::split(&text.replace("\r\n", "\n"))
        .ok_or_else(|| Code::BadFlag.error(format!("{origin} has a quote that is not closed")))
}

/// A comma parts the values, unless a backslash precedes it or it stands in quotes.
fn list(value: &str) -> Vec<String> {
    let (mut all, mut one, mut is_quoted) = (Vec::new(), String::new(), false);
    let mut letters = value.chars().peekable();
    while let Some(letter) = letters.next() {
        is_quoted ^= letter == '"';
        match letter {
            '\\' if letters.peek() == Some(&',') => one.extend(letters.next()),
            ',' if !is_quoted => all.push(std::mem::take(&mut one)),
            _ => one.push(letter),
        }
    }
    all.push(one);
    all.retain(|one| !one.is_empty());
    all
}

/// For another tool's options, which a shell reads once more.
fn words_of_list(value: &str, argument: &str) -> Result<Vec<String>, Diagnostic> {
    let mut all = Vec::new();
    for one in list(value) {
        all.extend(words(&one, &format!("`{argument}`"))?);
    }
    Ok(all)
}

impl CommandLine {
    /// Files of options are found from `folder`.
    pub fn read(arguments: Vec<String>, folder: &Path) -> Result<Self, Diagnostic> {
        let (mut line, mut rest) = (Self::default(), VecDeque::from(arguments));
        while let Some(mut argument) = rest.pop_front() {
            if let Some(file) = argument.strip_prefix('@') {
                argument = format!("-optf={file}");
            }
            if !argument.starts_with('-') {
                line.inputs.push(argument.into());
                continue;
            }
            let Some((known, joined)) = options::find(&argument) else {
                line.unknown.push(argument);
                continue;
            };
            let value = match joined {
                Some(value) => value.to_owned(),
                // Among forwarded flags, a bare one is GCC's.
                None if known.short == "Werror"
                    && rest.front().is_none_or(|next| next.starts_with('-')) =>
                {
                    continue;
                }
                None if known.has_value => {
                    (rest.pop_front()).ok_or_else(|| refuse(&argument, "has no value"))?
                }
                None => String::new(),
            };
            if known.meaning == Meaning::OptionsFile {
                for file in list(&value).into_iter().rev() {
                    let inserted = line.read_options(folder.join(file))?;
                    rest = inserted.into_iter().chain(rest).collect();
                }
            } else {
                line.take(known, &argument, value)?;
            }
        }
        Ok(line)
    }

    fn read_options(&mut self, file: PathBuf) -> Result<Vec<String>, Diagnostic> {
        let name = format!("`{}`", file.strip_prefix(".").unwrap_or(&file).display());
        if self.option_files.len() == MOST_OPTION_FILES {
            return Err(Code::BadFlag.error(format!("the file of options {name} includes itself")));
        }
        let bytes = std::fs::read(&file).map_err(|error| {
            Code::MissingFile.error(format!("can't read the file of options {name}: {error}"))
        })?;
        self.option_files.push(file);
        words(&decode(&bytes), &name)
    }

    /// Refuses what no option of nvcc's is, unless that is to go to the host's compiler.
    pub fn forward_unknown(&mut self) -> Result<(), Diagnostic> {
        if let Some(first) = self.unknown.first().filter(|_| !self.forwards_unknown) {
            let help = match options::nearest(first) {
                Some(near) => format!("did you mean `-{near}`?"),
                None => format!("for the host's compiler, write `-Xcompiler {first}`"),
            };
            return Err(Code::BadFlag
                .error(format!("nvcc has no option `{first}`"))
                .help(help));
        }
        for flag in std::mem::take(&mut self.unknown) {
            self.take_for_host(flag);
        }
        Ok(())
    }

    fn take(&mut self, known: Known, argument: &str, value: String) -> Result<(), Diagnostic> {
        let short = known.short;
        match known.meaning {
            Meaning::Phase(phase) => self.stop_after(phase, argument)?,
            Meaning::CompileWithRdc(relocatable) => {
                self.relocatable = relocatable;
                self.stop_after(Phase::Object, argument)?;
            }
            Meaning::Rdc => {
                let neither = |_| refuse(argument, "is neither `true` nor `false`");
                self.relocatable = value.parse().map_err(neither)?;
            }
            Meaning::Output => self.output = Some(value.into()),
            Meaning::OutputFolder => self.output_folder = value.into(),
            Meaning::Language => self.language = Some(value),
            Meaning::Arch => self.targets.arch = Some(value),
            Meaning::Code => self.targets.code.extend(list(&value)),
            Meaning::Gencode => self.targets.gencodes.push(value),
            Meaning::Preprocessor(flag) => {
                for one in list(&value) {
                    self.preprocessor.extend([flag.to_owned(), one]);
                }
            }
            Meaning::Device if known.has_value => self.device.push(format!("-{short}={value}")),
            Meaning::Device => self.device.push(format!("-{short}")),
            Meaning::DeviceDebug => self.device.extend(["-G".to_owned(), "-O0".to_owned()]),
            Meaning::Host => self.host.push(format!("-{short}{value}")),
            Meaning::ForHostCompiler => {
                for flag in words_of_list(&value, argument)? {
                    self.take_for_host(flag);
                }
            }
            Meaning::ForLinker => {
                for flag in words_of_list(&value, argument)? {
                    self.linker.extend(["-Xlinker".to_owned(), flag]);
                }
            }
            Meaning::ForPtxas => {
                let flags = words_of_list(&value, argument)?;
                self.shows_resources |=
                    flags.iter().any(|flag| flag == "-v" || flag == "--verbose");
                self.device.push(format!("-Xptxas={}", flags.join(",")));
            }
            Meaning::Linked(flag) => {
                let all = list(&value).into_iter();
                self.linker.extend(all.map(|one| format!("{flag}{one}")));
            }
            Meaning::Shared => self.linker.push("-shared".to_owned()),
            Meaning::HostCompiler => self.host_compiler = Some(value.into()),
            Meaning::Runtime => self.has_no_runtime = value == "none",
            Meaning::DefaultStream if value == "per-thread" => {
                let flag = ["-D", "CUDA_API_PER_THREAD_DEFAULT_STREAM=1"];
                self.preprocessor.extend(flag.map(str::to_owned));
            }
            Meaning::ResourceUsage => self.shows_resources = true,
            Meaning::Rule {
                with_system,
                compiles,
            } => {
                (self.rule.is_wanted, self.rule.with_system) = (true, with_system);
                if !compiles {
                    self.phase = Phase::Rule;
                }
            }
            Meaning::RuleFile => self.rule.file = Some(value.into()),
            Meaning::RuleTarget => self.rule.target = Some(value.into()),
            Meaning::PhonyHeaders => self.rule.has_phony_headers = true,
            Meaning::ForwardUnknown => self.forwards_unknown = true,
            Meaning::NoDeviceLink => self.skips_device_link = true,
            Meaning::Verbose => self.is_verbose = true,
            Meaning::Inquiry(inquiry) => self.inquiry = Some(inquiry),
            Meaning::DefaultStream | Meaning::OptionsFile | Meaning::WithoutEffect => {}
            Meaning::Unsupported => {
                let error = refuse(argument, "is one that kpipe does not support");
                return Err(error.help("docs/nvcc.md lists what it takes"));
            }
        }
        Ok(())
    }

    /// The host's compiler preprocesses device code too.
    fn take_for_host(&mut self, flag: String) {
        match flag.split_at_checked(2) {
            Some((name @ ("-D" | "-U" | "-I"), value)) if !value.is_empty() => {
                self.preprocessor.extend([name, value].map(str::to_owned));
            }
            Some(("-l" | "-L", _)) => self.linker.push(flag),
            _ if flag.starts_with("-Wl,") => self.linker.push(flag),
            _ => self.host.push(flag),
        }
    }

    fn stop_after(&mut self, phase: Phase, argument: &str) -> Result<(), Diagnostic> {
        match self.phase {
            Phase::Rule => {}
            Phase::Program => self.phase = phase,
            earlier if earlier == phase => {}
            // `-dc -ptx` asks for relocatable PTX, and `-c -ptx` is common in build files.
            Phase::Object if phase != Phase::Program => self.phase = phase,
            _ if phase == Phase::Object => {}
            _ => return Err(refuse(argument, "asks for a second kind of output")),
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(line: &str) -> CommandLine {
        CommandLine::read(words(line, "").unwrap(), Path::new("")).unwrap()
    }

    #[test]
    fn a_value_may_be_joined_or_apart() {
        let line = read("-DA=1,B -D C --define-macro=D -Ia -isystem b --std c++20 -O3 -o x a.cu");
        let expected = "-D A=1 -D B -D C -D D -I a -isystem b";
        assert_eq!(line.preprocessor.join(" "), expected);
        assert_eq!(line.device, ["-std=c++20"]);
        assert_eq!(line.host, ["-O3"]);
        assert_eq!(line.inputs, [Path::new("a.cu")]);
    }

    #[test]
    fn a_comma_can_be_kept() {
        let line = read(r#"'-DPAIR=1\,2' '-DTEXT="a,b"' '-Xcompiler=-Wl\,-z,-fPIC -DX'"#);
        assert_eq!(
            line.preprocessor.join(" "),
            r#"-D PAIR=1,2 -D TEXT="a,b" -D X"#
        );
        assert_eq!(
            (line.linker, line.host),
            (vec!["-Wl,-z".into()], vec!["-fPIC".into()])
        );
    }
}
