//! `kpipe nvcc`: takes nvcc's command line, so that a project's own build can use kpipe.

pub mod command_line;
mod device;
mod inquiry;
mod link;
mod options;
mod targets;
mod tools;
pub mod wheels;

use std::io::Write;
use std::path::{Path, PathBuf};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::guard::Role;
use kpipe_formats::source::{Language, Source};

use self::command_line::{CommandLine, Phase, words};
use self::device::DeviceCode;
use self::targets::Target;
use self::tools::Tools;
use crate::building::{self, current_folder};
use crate::depfile::Rule;
use crate::flags::LanguageFlag;
use crate::output::Console;

#[derive(clap::Args)]
#[command(disable_help_flag = true)]
pub struct Args {
    /// As for nvcc; `kpipe nvcc --help` has the main ones
    #[arg(
        trailing_var_arg = true,
        allow_hyphen_values = true,
        value_name = "ARGS"
    )]
    arguments: Vec<String>,
}

/// What is done with a file, by its extension or by `-x`.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Kind {
    Device(Language),
    /// The host's compiler calls its language so.
    HostSource(&'static str),
    Linked,
}

pub fn run(args: &Args, console: &mut Console) -> Result<(), Failure> {
    let line = read(&args.arguments).map_err(Failure::usage)?;
    if let Some(inquiry) = line.inquiry {
        console.result(inquiry::answer(inquiry)?);
        return Ok(());
    }
    console
        .guard
        .protect(Role::Input, line.inputs.iter().chain(&line.option_files));
    let targets = line.targets.resolve().map_err(Failure::usage)?;
    let build = Build {
        line: &line,
        targets: for_phase(targets, line.phase).map_err(Failure::usage)?,
        tools: Tools::new(&line)?,
    };
    if line.is_verbose {
        console.aside(&inquiry::settings(&build.tools));
    }
    match line.phase {
        Phase::DeviceLink | Phase::Archive | Phase::Program => build.link(console),
        _ if line.output.is_some() && line.inputs.len() > 1 => Err(Failure::usage(
            (Code::Usage.error("`-o` names one output, and each input has its own"))
                .help("leave it out, or name a folder with `-odir`"),
        )),
        _ => (line.inputs.iter()).try_for_each(|input| build.compile(input, console)),
    }
}

fn read(arguments: &[String]) -> Result<CommandLine, Diagnostic> {
    let from = |variable: &str| words(&std::env::var(variable).unwrap_or_default(), variable);
    let (first, last) = (from("NVCC_PREPEND_FLAGS")?, from("NVCC_APPEND_FLAGS")?);
    let mut line = CommandLine::read([&first, arguments, &last].concat(), Path::new(""))?;
    line.forward_unknown()?;
    if line.inputs.is_empty() && line.inquiry.is_none() {
        let error = Code::Usage.error("there is no input file");
        return Err(error.help("`kpipe nvcc --help` shows the options"));
    }
    Ok(line)
}

/// Keeps what the phase writes.
fn for_phase(mut targets: Vec<Target>, phase: Phase) -> Result<Vec<Target>, Diagnostic> {
    let count = match phase {
        Phase::Ptx | Phase::Rule => {
            for target in &mut targets {
                (target.keeps_ptx, target.gpus) = (true, Vec::new());
            }
            if phase == Phase::Rule {
                1
            } else {
                targets.len()
            }
        }
        Phase::Cubin => {
            targets.retain(|target| !target.gpus.is_empty());
            targets.iter().map(|target| target.gpus.len()).sum()
        }
        _ => 1,
    };
    if count == 1 {
        return Ok(targets);
    }
    let message =
        format!("`-ptx` and `-cubin` write code for one architecture, and {count} are asked for");
    Err(Code::BadFlag
        .error(message)
        .help("name one, as in `-arch=sm_90`, or use `-fatbin`"))
}

struct Build<'l> {
    line: &'l CommandLine,
    targets: Vec<Target>,
    tools: Tools<'l>,
}

impl Build<'_> {
    fn kind(&self, input: &Path) -> Result<Kind, Failure> {
        let extension = input.extension().unwrap_or_default().to_string_lossy();
        let is_linked = ["o", "a", "so"].contains(&&*extension);
        let language = self.line.language.as_deref().filter(|_| !is_linked);
        Ok(match language.unwrap_or(&extension) {
            "cu" => Kind::Device(Language::Cuda),
            "ptx" => Kind::Device(Language::Ptx),
            "c" => Kind::HostSource("c"),
            "c++" | "cc" | "cpp" | "cxx" => Kind::HostSource("c++"),
            other if language.is_some() => {
                let error = Code::UnknownLanguage.error(format!("`-x {other}` names no language"));
                return Err(Failure::usage(
                    error.help("the languages are cu, c and c++"),
                ));
            }
            _ => Kind::Linked,
        })
    }

    /// Takes one file to the phase's output.
    fn compile(&self, input: &Path, console: &mut Console) -> Result<(), Failure> {
        let extension = match self.line.phase {
            Phase::Ptx => ".ptx",
            Phase::Cubin => ".cubin",
            Phase::FatBinary => ".fatbin",
            _ => ".o",
        };
        let mut name = input.file_stem().unwrap_or_default().to_owned();
        name.push(extension);
        let named = self
            .line
            .output
            .clone()
            .filter(|_| self.line.phase != Phase::Rule);
        let output = self.line.output_folder.join(named.unwrap_or(name.into()));
        self.compile_to(input, &output, self.line.phase, console)
    }

    fn compile_to(
        &self,
        input: &Path,
        output: &Path,
        phase: Phase,
        console: &mut Console,
    ) -> Result<(), Failure> {
        let language = match (self.kind(input)?, phase) {
            (Kind::HostSource(language), Phase::Object | Phase::Rule) => {
                return self.compile_host_source(input, language, output, console);
            }
            (Kind::Device(Language::Ptx), Phase::Cubin | Phase::FatBinary) => Language::Ptx,
            (Kind::Device(Language::Cuda), _) => Language::Cuda,
            _ => {
                let message = format!("`{}` is no source of that kind of output", input.display());
                let help = "a CUDA source ends in `.cu`, or needs `-x cu`";
                return Err(Failure::usage(
                    Code::UnknownLanguage.error(message).help(help),
                ));
            }
        };
        let mut flags = device::flags(self.line, &self.targets);
        // A linked cubin holds its PTX only then, and the simulator needs that.
        if self.line.relocatable && phase == Phase::Object {
            flags.push("-Xptxas=-lineinfo".to_owned());
        }
        let language = LanguageFlag {
            language: Some(language),
        };
        let source = building::source(input, &language, &flags, console)?;
        let mut code = device::build(&source, &self.targets, self.line, console)?;
        let bytes = match phase {
            Phase::Rule => None,
            Phase::Ptx => code.ptx.pop().map(|(_, ptx)| ptx.into_bytes()),
            Phase::Cubin => code.cubins.pop().map(|(_, cubin)| cubin),
            Phase::FatBinary => Some(self.tools.fat_binary(&code, console)?),
            _ => Some(self.object(source, &mut code, console)?),
        };
        if let Some(bytes) = bytes {
            write(output, &bytes, console)?;
        }
        self.write_rule(&code, output, console)
    }

    fn object(
        &self,
        mut source: Source,
        code: &mut DeviceCode,
        console: &mut Console,
    ) -> Result<Vec<u8>, Failure> {
        let fat_binary = self.tools.fat_binary(code, console)?;
        let for_host = self.line.host.iter();
        source
            .flags
            .extend(for_host.map(|flag| format!("--host-flag={flag}")));
        let newest = self.targets.iter().map(|target| target.arch).max();
        let (root, arch) = (
            current_folder()?,
            newest.unwrap_or_else(building::native_arch),
        );
        let mut object =
            console.compile(|compiler| compiler.host_object(&root, &source, arch, fat_binary))?;
        code.inputs.append(&mut object.inputs);
        // Both sides read the whole file, and would warn of the same.
        let said = &console.report.diagnostics;
        object
            .diagnostics
            .retain(|new| said.iter().all(|old| old.diagnostic != *new));
        console.diagnose(Blame::Kernel, object.diagnostics);
        object.bytes.ok_or_else(device::failed)
    }

    fn compile_host_source(
        &self,
        input: &Path,
        language: &str,
        output: &Path,
        console: &mut Console,
    ) -> Result<(), Failure> {
        check_output(output, console)?;
        let (line, mut command) = (self.line, self.tools.host_compiler());
        command
            .args(&line.preprocessor)
            .args(self.tools.include_flags())
            .args(&line.host);
        let is_standard = |flag: &&String| flag.starts_with("-std=") && language == "c++";
        command.args(line.device.iter().filter(is_standard));
        let flag = match (line.phase, line.rule.with_system) {
            (Phase::Rule, true) => "-M",
            (Phase::Rule, false) => "-MM",
            (_, true) => "-MD",
            (_, false) => "-MMD",
        };
        if line.rule.is_wanted {
            let file = self.rule_file(output).unwrap_or("/dev/stdout".into());
            command.args([flag, "-MF"]).arg(file).arg("-MT");
            command.arg(line.rule.target.as_deref().unwrap_or(output));
            command.args(line.rule.has_phony_headers.then_some("-MP"));
        }
        if line.phase != Phase::Rule {
            command.args(["-c", "-o"]).arg(output);
        }
        self.tools
            .run(command.args(["-x", language]).arg(input), console)
    }

    /// `None` stands for standard output.
    fn rule_file(&self, output: &Path) -> Option<PathBuf> {
        let default = match self.line.phase {
            Phase::Rule => self.line.output.clone(),
            _ => Some(output.with_extension("d")),
        };
        self.line.rule.file.clone().or(default)
    }

    fn write_rule(
        &self,
        code: &DeviceCode,
        output: &Path,
        console: &mut Console,
    ) -> Result<(), Failure> {
        let asked = &self.line.rule;
        if !asked.is_wanted {
            return Ok(());
        }
        let system = code.toolchain_files.iter().filter(|_| asked.with_system);
        let inputs = code.inputs.iter().chain(system).map(PathBuf::as_path);
        let mut rule = Rule::new(asked.target.as_deref().unwrap_or(output), inputs);
        if asked.has_phony_headers {
            rule.forgive_all_but(&self.line.inputs);
        }
        let text = rule.text().map_err(Failure::usage)?;
        match self.rule_file(output) {
            Some(file) => write(&file, &text, console)?,
            None => console.result(String::from_utf8_lossy(&text).into_owned()),
        }
        Ok(())
    }

    fn link(&self, console: &mut Console) -> Result<(), Failure> {
        let mut objects = Vec::new();
        for input in &self.line.inputs {
            if self.kind(input)? == Kind::Linked {
                objects.push(input.clone());
                continue;
            }
            let stem = input.file_stem().unwrap_or_default().to_string_lossy();
            let object = self.tools.scratch_file(&format!("{stem}.o"));
            self.compile_to(input, &object, Phase::Object, console)?;
            objects.push(object);
        }
        let output = |default: &str| {
            let name = self.line.output.as_deref().unwrap_or(Path::new(default));
            self.line.output_folder.join(name)
        };
        let (tools, targets) = (&self.tools, &self.targets);
        match self.line.phase {
            Phase::DeviceLink => {
                tools.link_device_code(&objects, targets, &output("a_dlink.o"), console)
            }
            Phase::Archive => tools.archive(&objects, &output("a.a"), console),
            _ => tools.link_program(&objects, targets, &output("a.out"), console),
        }
    }
}

/// For an output that another program writes.
fn check_output(output: &Path, console: &mut Console) -> Result<(), Failure> {
    let checked = console.guard.check(Role::Code, output);
    checked.map_err(Failure::usage)
}

fn write(output: &Path, bytes: &[u8], console: &mut Console) -> Result<(), Failure> {
    let path = if output == Path::new("-") {
        Path::new("/dev/stdout")
    } else {
        output
    };
    let written = console
        .guard
        .write(Role::Code, path, |file| file.write_all(bytes));
    written.map_err(|mut error| {
        if error.is(Code::OverwritesInput) {
            error.help = Some("name another file with `-o`".to_owned());
        }
        Failure::usage(error)
    })
}
