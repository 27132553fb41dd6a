//! From a source to legalized units.

mod asm_literals;
mod clang;
mod cuda;
mod cuda_headers;
mod cuda_host;
mod cuda_probe;
mod cuda_spellings;
mod embedded;
mod files;
pub(crate) mod ir;
mod link;
mod macro_names;
mod nesting;
mod opencl;
mod opencl_facts;
mod opening_includes;
mod other_clang;
mod precompiled;
mod program;
mod signature;
mod tree;
mod units;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_formats::source::Language;
use kpipe_llvm::clang::{DECLARED_PARAMS, builtin_includes};
use kpipe_llvm::ir::Function;
use kpipe_llvm::{Context, OwnedModule};
use kpipe_passes::run_directly;
use kpipe_protocol::internal::Recorded;
use kpipe_protocol::internal::lookups::{Dependencies, Found, Lookup, SharedLookups};
use kpipe_protocol::options::Extras;
use kpipe_protocol::{Emitted, Phase, Program, Reply, SourceJob};

pub use self::cuda_host::host_object;
use self::files::{Files, Origin};
pub(crate) use self::program::describe;
pub use self::signature::variable_layout;
pub use self::tree::tree;
use crate::diagnostics;
use crate::session::{Session, crash};

/// A source as IR on which no pass has run.
pub struct Loaded<'c> {
    /// `None` after an error.
    pub module: Option<OwnedModule<'c>>,
    diagnostics: Vec<Diagnostic>,
    /// Spellings of kernels that could not be instantiated.
    refused: Vec<String>,
    /// As JSON, if the options ask for it.
    tree: Option<Vec<u8>>,
}

impl Loaded<'_> {
    fn failed(diagnostics: Vec<Diagnostic>) -> Self {
        Self {
            module: None,
            diagnostics,
            refused: Vec::new(),
            tree: None,
        }
    }
}

/// Whether a CUDA source gets line tables. For deep templates they cost as much as the IR itself.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Lines {
    Made,
    Omitted,
}

pub fn load<'c>(session: &Session, job: &SourceJob, context: &'c Context) -> Reply<Loaded<'c>> {
    load_from(
        &files_for(session, job)?,
        session,
        job,
        context,
        Lines::Made,
    )
}

fn files_for(session: &Session, job: &SourceJob) -> Reply<Files> {
    let toolchain = match job.source.language {
        Language::Cuda => cuda::system_folders(session, &[])?,
        _ => vec![builtin_includes()],
    };
    Ok(Files::new(session.memory_files(), toolchain))
}

fn load_from<'c>(
    files: &Files,
    session: &Session,
    job: &SourceJob,
    context: &'c Context,
    lines: Lines,
) -> Reply<Loaded<'c>> {
    let load = |job: &SourceJob| match (job.source.language, clang::check_included_names(job)) {
        (Language::Llvm | Language::Ptx, _) => {
            ir::read(session, job, context, &|path| files.read(path))
        }
        (_, Err(error)) => Ok(Loaded::failed(vec![error])),
        _ if session.setup.clang.is_some() => other_clang::compile(session, job, context),
        (Language::OpenCl, Ok(())) => Ok(opencl::compile(session, job, files, context)),
        (Language::Cuda, Ok(())) => cuda::compile(session, job, files, context, lines),
    };
    let loaded = if Extras::of(&job.source).is_ok_and(|extras| extras.links) {
        link::load_apart(session, job, context, load)
    } else {
        load(job)
    };
    session.inputs.replace(files.inputs());
    loaded
}

/// As [`split_recorded`], with the dependencies as lists of paths.
pub fn split(session: &Session, job: &SourceJob) -> Reply<Program> {
    let Recorded {
        mut program,
        dependencies,
        ..
    } = split_recorded(session, job)?;
    let headers = dependencies.headers.iter();
    let headers = headers.filter_map(SharedLookups::unpack).flatten();
    for Lookup { path, found, .. } in headers.chain(dependencies.lookups) {
        match found {
            Found::Nothing => program.absent_files.push(path),
            Found::Folder => {}
            _ if program.inputs.contains(&path) => {}
            _ => program.system_files.push(path),
        }
    }
    let libraries = dependencies.libraries.unpack().into_iter().flatten();
    program.libraries = libraries.map(|library| library.path).collect();
    Ok(program)
}

pub(crate) fn split_recorded(session: &Session, job: &SourceJob) -> Reply<Recorded> {
    if job.source.language == Language::Cuda && !job.options.lines {
        // Only a pass's message needs a line, and most sources get none.
        let (recorded, has_messages) = split_with(session, job, Lines::Omitted)?;
        if !has_messages {
            return Ok(recorded);
        }
    }
    Ok(split_with(session, job, Lines::Made)?.0)
}

/// Also says whether a pass had a message about a kernel.
fn split_with(session: &Session, job: &SourceJob, lines: Lines) -> Reply<(Recorded, bool)> {
    session.stopwatch.begin(Phase::FrontEnd);
    let (context, files) = (Context::default(), files_for(session, job)?);
    let loaded = load_from(&files, session, job, &context, lines)?;
    let mut recorded = record(files, session, job);
    recorded.program.diagnostics = loaded.diagnostics;
    recorded.program.refused = loaded.refused;
    let has_messages = match loaded.module {
        Some(module) => divide(module, &context, session, job, &mut recorded)?,
        None => false,
    };
    Ok((recorded, has_messages))
}

/// An empty program that depends on what was looked up in `files`.
fn record(files: Files, session: &Session, job: &SourceJob) -> Recorded {
    let mut lookups = files.lookups(Origin::User);
    lookups.extend(files.lookups(Origin::Toolchain));
    if job.source.language == Language::Cuda {
        lookups.extend_from_slice(session.host_compilers());
    }
    Recorded {
        program: Program {
            inputs: files.inputs(),
            ..Program::default()
        },
        dependencies: Dependencies {
            lookups,
            libraries: session.libraries.clone(),
            headers: files.shared.into_inner(),
            is_repeatable: files.is_repeatable.get(),
        },
        declared: Vec::new(),
    }
}

/// Returns whether a pass had a message about a kernel.
fn divide(
    mut module: OwnedModule<'_>,
    context: &Context,
    session: &Session,
    job: &SourceJob,
    recorded: &mut Recorded,
) -> Reply<bool> {
    let program = &mut recorded.program;
    session.stopwatch.begin(Phase::Legalize);
    if session.is_watched() {
        session.run_own("legalize", &mut module, &session.machine(job.arch, true)?)?;
    } else {
        run_directly("legalize", module.ir());
    }
    let one_module = Extras::of(&job.source).is_ok_and(|extras| extras.one_module);
    let is_explained = |found: &Diagnostic| found.is_error() || found.is(Code::NoKernels);
    if !one_module
        && module.ir().kernels().is_empty()
        && !program.diagnostics.iter().any(is_explained)
    {
        let help = "mark one `kernel` in OpenCL, `__global__` in CUDA or `ptx_kernel` in IR";
        let warning = Code::NoKernels.warning(format!("`{}` defines no kernel", job.source.name));
        program
            .diagnostics
            .push(warning.at(Location::new(&job.source.name, 0, 0)).help(help));
    }
    session.stopwatch.begin(Phase::Split);
    let declared = |kernel: &Function<'_>| Some((kernel.name(), kernel.note(DECLARED_PARAMS)?));
    recorded.declared = module.ir().kernels().iter().filter_map(declared).collect();
    let facts = opencl_facts::describe(module.ir());
    recorded.declared.extend(facts);
    let said_before = program.diagnostics.len();
    units::divide(&module, job, one_module, &context.take_messages(), program);
    Ok(program.diagnostics.len() > said_before)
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
        && (job.source.language != Language::Llvm
            || ir::has_lines_of(module.ir(), &job.source.files))
    {
        module.strip_debug_info();
    }
    emitted.text =
        (!emitted.diagnostics.iter().any(Diagnostic::is_error)).then(|| module.to_text());
    Ok(emitted)
}
