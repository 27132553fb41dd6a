//! Translates CUDA kernels to OpenCL C 1.2.
//!
//! ```text
//! source -> lower -> c -> print        pipeline -> proof
//! ```
//!
//! `source` holds what clang reports. `lower` turns it into the tree of `c`, while `spaces` infers each pointer's
//! address space, and `print` writes that with the `helpers` that it calls. [`pipeline`] rewrites a pipeline file for
//! the translated kernels, and [`proof`] runs both.

mod c;
mod helpers;
mod interface;
mod lower;
mod names;
pub mod pipeline;
mod print;
pub mod proof;
mod source;
mod spaces;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure};
use kpipe_formats::translation::{Status, TranslatedKernel};

use self::interface::Parameter;
use self::lower::{Lowerer, Refusal};
pub use self::print::MARK;
use self::source::Program;

/// The translator recurses as deeply as its input nests, up to a limit.
const STACK_BYTES: usize = 256 << 20;

#[non_exhaustive]
pub struct Options<'a> {
    /// The main file, as clang was given it.
    pub source: &'a str,
    /// Chooses kernels by their names.
    pub wants: &'a (dyn Fn(&str) -> bool + Sync),
    /// The variables that a pipeline sets or reads, with their namespaces.
    pub hosts_variables: &'a [String],
    /// Whether a multiplication and an addition may be fused.
    pub fuses: bool,
    pub flushes_subnormals: bool,
}

impl<'a> Options<'a> {
    pub fn new(source: &'a str) -> Self {
        Self {
            source,
            wants: &|_| true,
            hosts_variables: &[],
            fuses: true,
            flushes_subnormals: false,
        }
    }
}

#[non_exhaustive]
pub struct Translation {
    pub text: String,
    /// The flags with which the text means the most nearly the same.
    pub flags: Vec<&'static str>,
    pub kernels: Vec<Kernel>,
    pub diagnostics: Vec<Diagnostic>,
}

#[non_exhaustive]
pub struct Kernel {
    pub report: TranslatedKernel,
    /// Its entry in the source's PTX.
    symbol: String,
    parameters: Vec<Parameter>,
}

/// Translates what the compiler's `describe_device_code` gives. A kernel that is refused costs only itself.
pub fn translate(description: &str, options: &Options<'_>) -> Result<Translation, Failure> {
    let crash = |why: String| {
        Failure::kernel(
            Code::Crash.error(format!("`{}` can't be translated: {why}", options.source)),
        )
    };
    let program = serde_json::from_str(description).map_err(|error| crash(error.to_string()))?;
    std::thread::scope(|scope| {
        let thread = std::thread::Builder::new().stack_size(STACK_BYTES);
        let work = thread.spawn_scoped(scope, || translate_program(&program, options));
        let outcome = work.map_err(|error| crash(error.to_string()))?.join();
        Ok(outcome.unwrap_or_else(|panic| std::panic::resume_unwind(panic)))
    })
}

/// Every helper that a translation can have, as one source.
pub fn all_helpers() -> String {
    let helpers = helpers::all().into_iter();
    helpers.map(|helper| format!("{}\n", helper.text)).collect()
}

fn translate_program(program: &Program, options: &Options<'_>) -> Translation {
    let mut lowerer = Lowerer::new(program, options.hosts_variables);
    let (mut kernels, mut translated) = (Vec::new(), Vec::new());
    let mut refusals: Vec<(Refusal, Vec<&str>)> = Vec::new();
    for &id in program
        .kernels
        .iter()
        .filter(|&&id| (options.wants)(&program[id].title))
    {
        let source = &program[id];
        let mut report = TranslatedKernel::default();
        report.name.clone_from(&source.title);
        match lowerer.kernel(id) {
            Ok(function) => translated.push((kernels.len(), function)),
            Err(refusal) => {
                (report.status, report.reason) = (Status::Refused, Some(refusal.what.clone()));
                match refusals.iter_mut().find(|(known, _)| *known == refusal) {
                    Some((_, names)) => names.push(&source.title),
                    None => refusals.push((refusal, vec![&source.title])),
                }
            }
        }
        kernels.push(Kernel {
            report,
            symbol: source.symbol.clone().unwrap_or_default(),
            parameters: Vec::new(),
        });
    }

    let module = &lowerer.module;
    let functions: Vec<_> = translated.iter().map(|&(_, function)| function).collect();
    let printed = print::print(program, module, &functions, options);
    let mut diagnostics: Vec<_> = refusals
        .iter()
        .map(|(refusal, names)| refused(program, refusal, names))
        .collect();
    let mut flags = Vec::new();
    for ((index, function), (name, needs)) in translated.into_iter().zip(printed.kernels) {
        let (kernel, function) = (&mut kernels[index], &module.functions[function]);
        kernel.parameters.clone_from(&function.origins);
        kernel.report.new_name = Some(name);
        let extensions = needs.iter().filter_map(|need| need.extension());
        kernel.report.extensions = extensions.map(str::to_owned).collect();
        if flags.is_empty() && needs.contains(&print::Need::ExactDivision) {
            flags.push("-cl-fp32-correctly-rounded-divide-sqrt");
        }
        for caveat in &function.caveats {
            let place = caveat.at.map(|at| program.location(at)).unwrap_or_default();
            let warning = Code::TranslationCaveat
                .warning(caveat.message)
                .at(place)
                .help(caveat.help);
            if !diagnostics.contains(&warning) {
                diagnostics.push(warning);
            }
        }
    }
    flags.extend(options.flushes_subnormals.then_some("-cl-denorms-are-zero"));
    Translation {
        text: printed.text,
        flags,
        kernels,
        diagnostics,
    }
}

fn refused(program: &Program, refusal: &Refusal, kernels: &[&str]) -> Diagnostic {
    const MOST_NAMES: usize = 4;
    let mut names: Vec<_> = kernels
        .iter()
        .take(MOST_NAMES)
        .map(|name| format!("`{name}`"))
        .collect();
    if kernels.len() > MOST_NAMES {
        names.push(format!("and {} more", kernels.len() - MOST_NAMES));
    }
    let (noun, verb) = if kernels.len() == 1 {
        ("kernel", "uses")
    } else {
        ("kernels", "use")
    };
    let message = format!(
        "{noun} {} {verb} {}, which has no translation to OpenCL C",
        names.join(", "),
        refusal.what
    );
    let place = refusal
        .at
        .map(|at| program.location(at))
        .unwrap_or_default();
    let mut error = Code::Untranslatable.error(message).at(place);
    error.notes.extend(
        refusal
            .inside
            .as_ref()
            .map(|name| format!("it is inside `{name}`")),
    );
    error
}
