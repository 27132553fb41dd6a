//! From a source to legalized units.

mod asm_literals;
mod clang;
mod cuda;
mod cuda_atomics;
mod cuda_headers;
mod cuda_spellings;
mod dependencies;
mod ir;
mod nesting;
mod old_ir;
mod opencl;
mod signature;
mod tree;
mod units;

use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_formats::source::Language;
use kpipe_llvm::{Context, OwnedModule};
use kpipe_protocol::{Emitted, Phase, Program, Reply, SourceJob};

pub use self::signature::variable_layout;
pub use self::tree::tree;
use crate::diagnostics;
use crate::session::{Session, crash};

/// A source as IR on which no pass has run.
pub struct Loaded<'c> {
    /// `None` after an error.
    pub module: Option<OwnedModule<'c>>,
    diagnostics: Vec<Diagnostic>,
    inputs: Vec<std::path::PathBuf>,
    /// Spellings of kernels that could not be instantiated.
    refused: Vec<String>,
    /// As JSON, if the options ask for it.
    tree: Option<Vec<u8>>,
}

pub fn load<'c>(session: &Session, job: &SourceJob, context: &'c Context) -> Reply<Loaded<'c>> {
    match job.source.language {
        Language::OpenCl => Ok(opencl::compile(session, job, context)),
        Language::Cuda => cuda::compile(session, job, context),
        Language::Llvm | Language::Ptx => Ok(ir::read(job, context)),
    }
}

pub fn split(session: &Session, job: &SourceJob) -> Reply<Program> {
    session.stopwatch.begin(Phase::FrontEnd);
    let context = Context::default();
    let Loaded {
        module,
        diagnostics,
        inputs,
        refused,
        ..
    } = load(session, job, &context)?;
    let mut program = Program {
        diagnostics,
        inputs,
        refused,
        ..Program::default()
    };
    dependencies::record(session, &mut program);
    let Some(mut module) = module else {
        return Ok(program);
    };

    session.stopwatch.begin(Phase::Legalize);
    session.run_own("legalize", &mut module, &session.machine(job.arch, true)?)?;
    let is_explained = |found: &Diagnostic| found.is_error() || found.code == "no-kernels";
    if module.ir().kernels().is_empty() && !program.diagnostics.iter().any(is_explained) {
        let help = "mark one `kernel` in OpenCL, `__global__` in CUDA or `ptx_kernel` in IR";
        let warning = Diagnostic::warning(
            "no-kernels",
            format!("`{}` defines no kernel", job.source.name),
        );
        program
            .diagnostics
            .push(warning.at(Location::new(&job.source.name, 0, 0)).help(help));
    }
    session.stopwatch.begin(Phase::Split);
    units::divide(&module, job, &context.take_messages(), &mut program);
    Ok(program)
}

/// Runs the user's passes on the source as it is.
pub fn opt(session: &Session, job: &SourceJob) -> Reply<Emitted> {
    let context = Context::default();
    let Loaded {
        module,
        diagnostics,
        ..
    } = load(session, job, &context)?;
    let mut emitted = Emitted {
        diagnostics,
        ..Emitted::default()
    };
    let Some(mut module) = module else {
        return Ok(emitted);
    };

    session.run_users("legalize", &mut module, &session.machine(job.arch, true)?)?;
    module
        .verify()
        .map_err(|complaint| crash(format!("the passes left invalid IR: {complaint}")))?;
    let messages = context.take_messages();
    emitted.diagnostics.extend(
        messages
            .iter()
            .map(|message| diagnostics::convert(message, "llvm", &job.source.name)),
    );
    if !job.options.lines
        && (job.source.language != Language::Llvm || ir::has_lines_of_its_text(module.ir()))
    {
        module.strip_debug_info();
    }
    emitted.text =
        (!emitted.diagnostics.iter().any(Diagnostic::is_error)).then(|| module.to_text());
    Ok(emitted)
}
