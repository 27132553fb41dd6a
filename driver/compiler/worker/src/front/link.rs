//! Joins files that were compiled apart into one module.

use std::path::{Path, PathBuf};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure, Location};
use kpipe_formats::source::{Language, Source};
use kpipe_llvm::{Context, OwnedModule};
use kpipe_protocol::{Options, Reply, SourceJob};

use super::Loaded;
use crate::session::Session;

/// `load` gives the module of a source that has one file.
pub fn load_apart<'c>(
    session: &Session,
    job: &SourceJob,
    context: &Context,
    load: impl Fn(&SourceJob) -> Reply<Loaded<'c>>,
) -> Reply<Loaded<'c>> {
    let (mut whole, mut modules) = (Loaded::failed(Vec::new()), Vec::new());
    for file in &job.source.files {
        let part = job_for(file, job)?;
        if part.source.language == Language::Ptx {
            whole
                .diagnostics
                .push(unlinkable(file, "it is PTX, and kpipe links IR"));
            continue;
        }
        let loaded = load(&part)?;
        whole.diagnostics.extend(loaded.diagnostics);
        whole.refused.extend(loaded.refused);
        modules.extend(loaded.module);
    }
    if modules.len() == job.source.files.len() {
        let linked = link(session, job, context, modules)?;
        whole.module = linked.module;
        whole.diagnostics.extend(linked.diagnostics);
    }
    Ok(whole)
}

fn job_for(file: &Path, whole: &SourceJob) -> Reply<SourceJob> {
    let source = Source {
        name: file.to_string_lossy().into_owned(),
        files: vec![PathBuf::from(file)],
        language: Language::of_path(file).unwrap_or(whole.source.language),
        flags: whole.source.flags.clone(),
    };
    Ok(SourceJob {
        options: Options {
            language: Options::of(&source).map_err(Failure::usage)?.language,
            ..whole.options.clone()
        },
        source,
        ..whole.clone()
    })
}

/// There is one module for each of the source's files.
pub fn link<'c>(
    session: &Session,
    job: &SourceJob,
    context: &Context,
    mut modules: Vec<OwnedModule<'c>>,
) -> Reply<Loaded<'c>> {
    // Linking would give them all the target and the data layout of the first.
    let target = |module: &OwnedModule<'_>| (module.ir().triple(), module.ir().data_layout());
    let differ = |pair: &[OwnedModule<'_>]| target(&pair[0]) != target(&pair[1]);
    if modules.windows(2).any(differ) {
        let machine = session.machine(job.arch, true)?;
        for module in &mut modules {
            session.run_own("retarget", module, &machine)?;
        }
    }
    let mut modules = modules.into_iter().zip(&job.source.files);
    let mut whole = modules.next().map(|(first, _)| first);
    for (module, file) in modules {
        if let Some(Err(reason)) = whole.as_mut().map(|whole| whole.link(module)) {
            let reason = context.take_messages().pop().map_or(reason, |it| it.body);
            return Ok(Loaded::failed(vec![unlinkable(file, reason.trim())]));
        }
    }
    Ok(Loaded {
        module: whole,
        ..Loaded::failed(Vec::new())
    })
}

fn unlinkable(file: &Path, reason: &str) -> Diagnostic {
    let name = file.to_string_lossy();
    let message = format!("`{name}` cannot be linked: {reason}");
    Code::InvalidIr.error(message).at(Location::new(name, 0, 0))
}
