//! Asks workers about a source, rather than for its code.

use std::collections::HashMap;
use std::path::Path;

use kpipe_formats::arch::Arch;
use kpipe_formats::diagnostic::{Blame, CRASH, Diagnostic, Failure};
use kpipe_formats::source::{Language, Passes, Source, Stage};
use kpipe_formats::stats::{Operations, Written};
use kpipe_protocol::{Config, Options, Parsed, SourceJob};
use kpipe_tools::Toolkit;
use rayon::prelude::*;
use serde::de::DeserializeOwned;

use crate::workers::{Workers, toolkit_paths};
use crate::{Request, assembler};

/// A source's name and an architecture, and what is known of each kernel by its symbol.
pub type BySource<T> = HashMap<(String, Arch), Vec<(String, T)>>;

#[derive(Default)]
pub struct Counts {
    pub written: BySource<Written>,
    pub compiled: BySource<Operations>,
}

/// Kernel templates are instantiated for those of `kernel_globs` that have template arguments.
pub fn syntax_tree(
    root: &Path,
    source: &Source,
    arch: Arch,
    kernel_globs: &[String],
) -> Result<Parsed, Failure> {
    if !has_tree(source) {
        let message = format!(
            "`{}` is neither OpenCL nor CUDA, so it has no syntax tree",
            source.name
        );
        return Err(Failure::usage(Diagnostic::error(
            "unknown-language",
            message,
        )));
    }
    let options = Options::of(source).map_err(Failure::usage)?;
    // A template that nothing instantiates is shown as it is, so its bare name is no spelling to try.
    let launched = kernel_globs
        .iter()
        .filter(|glob| glob.contains('<'))
        .cloned()
        .collect();
    let job = SourceJob {
        source: source.clone(),
        options,
        arch,
        kernel_globs: Vec::new(),
        launched,
    };
    let workers = start(root, source.language == Language::Cuda)?;
    ask(&workers, &kpipe_protocol::Request::Tree(job), &source.name)
}

/// Counts the operations in the request's sources, and in their optimized IR.
pub fn count_operations(request: &Request) -> Result<Counts, Failure> {
    let sources = request
        .sources
        .iter()
        .filter(|source| source.language != Language::Ptx)
        .cloned()
        .collect();
    let units = crate::build(
        &Request {
            sources,
            stop_after: Stage::Ir,
            ..request.clone()
        },
        &|_| (),
    )?
    .units;
    let workers = start(&request.root, true)?;
    let mut questions = Vec::new();
    for source in request.sources.iter().filter(|source| has_tree(source)) {
        let options = Options::of(source).map_err(Failure::usage)?;
        questions.extend(request.archs.iter().map(|&arch| SourceJob {
            source: source.clone(),
            options: options.clone(),
            arch,
            kernel_globs: request.kernel_globs.clone(),
            launched: request.spellings_for(source),
        }));
    }
    let pool = rayon::ThreadPoolBuilder::new()
        .num_threads(request.jobs)
        .build()
        .map_err(|error| {
            Failure::usage(Diagnostic::error(
                "usage",
                format!("cannot start {} threads: {error}", request.jobs),
            ))
        })?;
    pool.install(|| {
        let written = questions.into_par_iter().map(|job| {
            (
                (job.source.name.clone(), job.arch),
                kpipe_protocol::Request::CountWritten(job),
            )
        });
        let compiled = units.into_par_iter().filter_map(|unit| {
            Some((
                (unit.source, unit.arch),
                kpipe_protocol::Request::CountCompiled(unit.code.ir?),
            ))
        });
        Ok(Counts {
            written: gather(&workers, written)?,
            compiled: gather(&workers, compiled)?,
        })
    })
}

fn gather<T: DeserializeOwned + Send>(
    workers: &Workers,
    questions: impl ParallelIterator<Item = ((String, Arch), kpipe_protocol::Request)>,
) -> Result<BySource<T>, Failure> {
    let answers: Vec<(_, Result<Vec<_>, _>)> = questions
        .map(|(key, question)| {
            let answer = ask(workers, &question, &key.0);
            (key, answer)
        })
        .collect();
    let mut gathered = BySource::new();
    for (key, answer) in answers {
        match answer {
            Ok(kernels) => gathered.entry(key).or_default().extend(kernels),
            // A source that the compiler can't get through has failed its build too, and costs only itself.
            Err(failure)
                if failure.blame == Blame::Kernel
                    && failure.diagnostics.iter().all(|error| error.code != CRASH) => {}
            Err(failure) => return Err(failure),
        }
    }
    Ok(gathered)
}

fn has_tree(source: &Source) -> bool {
    matches!(source.language, Language::OpenCl | Language::Cuda)
}

fn start(root: &Path, with_toolkit: bool) -> Result<Workers, Failure> {
    Workers::new(Config {
        root: root.to_owned(),
        toolkit: with_toolkit
            .then(|| toolkit_paths(&Toolkit::find()?))
            .transpose()?,
        passes: Passes::default(),
        ptx_version: assembler::NEWEST_PTX,
        time_passes: false,
    })
}

fn ask<T: DeserializeOwned>(
    workers: &Workers,
    question: &kpipe_protocol::Request,
    source: &str,
) -> Result<T, Failure> {
    workers
        .ask(question, source)
        .map_err(|stop| stop.into_failure(&format!("`{source}`")))
}
