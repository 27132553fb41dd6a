//! Lets clang say which kernel a launch's spelling means, and so instantiates the templates that it names.

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Diagnostic;
use kpipe_llvm::clang::{ClangMessage, Finding, PROBE, Report};
use kpipe_llvm::ir::Function;
use kpipe_llvm::{Message, OwnedModule};
use kpipe_protocol::SourceJob;
use kpipe_protocol::names::{KernelFilter, overload, source_name};

use super::cuda_probe::{Lists, Probe, squeeze};
use crate::diagnostics;

/// The metadata on a kernel that holds its other spellings, one a line.
const SPELLINGS: &str = "kpipe.spellings";

/// How clang says that a probe's kernel is none of the templates of its name, or several.
const UNRESOLVED: [&str; 4] = [
    "err_addr_ovl_ambiguous",
    "err_addr_ovl_no_viable",
    "err_auto_var_deduction_failure",
    "err_ovl_unresolvable",
];

type Compiled<'c> = Report<OwnedModule<'c>>;

/// Compiles the source with this code at its end.
type Compile<'f, 'c> = &'f dyn Fn(String) -> Compiled<'c>;

/// A spelling that is about a template of the source and can't be instantiated.
pub struct Misspelt {
    pub spelling: String,
    pub error: Diagnostic,
}

/// How launches spell the kernel, where that is not its name.
pub fn of(kernel: Function<'_>) -> Vec<String> {
    let note = kernel.note(SPELLINGS).unwrap_or_default();
    note.lines().map(str::to_owned).collect()
}

pub fn instantiate<'c>(job: &SourceJob, compile: Compile<'_, 'c>) -> (Compiled<'c>, Vec<Misspelt>) {
    let probes = probes_of(job);
    // As a rule, this one run is all.
    let mut compiled = compile(code_of(&probes));
    let one_breaks_it = compiled.result.is_none() && !code_of(&probes).is_empty();
    if one_breaks_it {
        compiled = compile(String::new());
    }
    if compiled.result.is_none() {
        return (compiled, Vec::new());
    }

    // A probe that found no kernel is tried alone, so that an error in one instance costs only that.
    let (mut kept, mut misspelt) = (Vec::new(), Vec::new());
    let mut needs_another_run = one_breaks_it;
    for mut probe in probes {
        let templates = if finds_kernel(&probe, &compiled) {
            Vec::new()
        } else {
            templates_meant(&probe, &compiled)
        };
        let error = match templates[..] {
            [] => {
                let code = probe.code();
                if !one_breaks_it || code.is_empty() || compile(code).result.is_some() {
                    kept.push(probe);
                }
                continue;
            }
            [template] => {
                needs_another_run = true;
                probe.aim_at(&template.body);
                let alone = compile(probe.code());
                if alone.result.is_some() && symbol_found(&probe, &alone).is_some() {
                    kept.push(probe);
                    continue;
                }
                bad_instantiation(&probe, &alone)
            }
            _ => ambiguous(&probe, &templates),
        };
        misspelt.push(Misspelt {
            spelling: probe.spelling.to_owned(),
            error: error.at(diagnostics::location(&templates[0].place, &job.source.name)),
        });
    }
    if needs_another_run {
        compiled = compile(code_of(&kept));
    }
    for probe in &kept {
        note_spelling(probe, &compiled);
    }
    (compiled, misspelt)
}

fn probes_of(job: &SourceJob) -> Vec<Probe<'_>> {
    let mut spellings: Vec<_> = job.launched.iter().chain(&job.kernel_globs).collect();
    spellings.sort_unstable();
    spellings.dedup();
    let numbered = spellings.into_iter().enumerate();
    numbered
        .map(|(number, spelling)| Probe::new(number, spelling))
        .collect()
}

fn code_of(probes: &[Probe<'_>]) -> String {
    probes.iter().map(Probe::code).collect()
}

/// Whether `qualified` is `name`, with or without more namespaces before it.
fn ends_with_name(qualified: &str, name: &str) -> bool {
    let namespaces = qualified.strip_suffix(name);
    namespaces.is_some_and(|namespaces| namespaces.is_empty() || namespaces.ends_with("::"))
}

fn error_in<'r>(probe: &Probe<'_>, compiled: &'r Compiled<'_>) -> Option<&'r ClangMessage> {
    let file = probe.function();
    let mut errors = compiled.host_errors.iter();
    errors.find(|error| error.message.place.file == file)
}

fn symbol_found<'r>(probe: &Probe<'_>, compiled: &'r Compiled<'_>) -> Option<&'r str> {
    // After a slip, clang carries on with what it takes to be meant.
    if error_in(probe, compiled).is_some() {
        return None;
    }
    let function = probe.function();
    compiled.findings.iter().find_map(|finding| match finding {
        Finding::Probe(found) if found.body == function => Some(found.symbol.as_str()),
        _ => None,
    })
}

/// Whether clang resolved the probe, or the spelling fits a kernel that the module has anyway.
fn finds_kernel(probe: &Probe<'_>, compiled: &Compiled<'_>) -> bool {
    let wanted = squeeze(probe.spelling);
    let globs = [probe.spelling.to_owned()];
    let filter = KernelFilter::new(&globs);
    let fits = |kernel: &Function<'_>| {
        let name = source_name(&kernel.name());
        let without_arguments = name.split('<').next().unwrap_or_default();
        let with_parameters = overload(&kernel.name()).unwrap_or_default();
        filter.accepts(&name)
            || [&name, without_arguments, &with_parameters]
                .iter()
                .any(|spelling| ends_with_name(&squeeze(spelling), &wanted))
    };
    let has_it = |module: &OwnedModule<'_>| module.ir().kernels().iter().any(fits);
    symbol_found(probe, compiled).is_some() || compiled.result.as_ref().is_some_and(has_it)
}

/// The kernel templates that the probe may be about, one for each name. A whole name rules out the others.
fn templates_meant<'r>(probe: &Probe<'_>, compiled: &'r Compiled<'_>) -> Vec<&'r Message> {
    let name = probe.name.trim_start_matches("::");
    let mut templates = Vec::new();
    for finding in &compiled.findings {
        match finding {
            Finding::KernelTemplate(template) if template.body == name => return vec![template],
            Finding::KernelTemplate(template) if ends_with_name(&template.body, name) => {
                templates.push(template);
            }
            _ => {}
        }
    }
    templates.sort_by_key(|template| &template.body);
    templates.dedup_by_key(|template| &template.body);
    templates
}

/// `alone` is the run that had only this probe.
fn bad_instantiation(probe: &Probe<'_>, alone: &Compiled<'_>) -> Diagnostic {
    let cause = error_in(probe, alone).or(alone.messages.iter().find(|said| said.is_error()));
    let reason = match (probe.lists, cause) {
        (None, _) => "it is not of the form `name<arguments>`".to_owned(),
        (Some(lists), _) if lists.arguments == Lists::DEFAULTS.arguments => {
            "it lacks the template arguments".to_owned()
        }
        (_, None) => "it names no kernel".to_owned(),
        (_, Some(cause)) if !cause.message.place.file.starts_with(PROBE) => {
            diagnostics::with_place(&cause.message)
        }
        (_, Some(cause)) if UNRESOLVED.contains(&cause.id.as_str()) => {
            "these arguments suit no template of that name, or several".to_owned()
        }
        (_, Some(cause)) => cause.message.body.clone(),
    };
    let message = format!("cannot instantiate `{}`: {reason}", probe.spelling);
    Code::BadInstantiation.error(message).help(
        "spell it as code at the end of the file would; parameter types may follow, to tell overloads apart",
    )
}

fn ambiguous(probe: &Probe<'_>, templates: &[&Message]) -> Diagnostic {
    let names: Vec<_> = templates
        .iter()
        .map(|template| format!("`{}`", template.body))
        .collect();
    let message = format!(
        "the kernel name `{}` is ambiguous: it may be {}",
        probe.spelling,
        names.join(" or ")
    );
    Code::AmbiguousKernel
        .error(message)
        .help("write its namespace too")
}

fn note_spelling(probe: &Probe<'_>, compiled: &Compiled<'_>) {
    if let Some(module) = &compiled.result
        && let Some(symbol) = symbol_found(probe, compiled)
        && let Some(kernel) = module.ir().function(symbol)
        && source_name(symbol) != probe.spelling
    {
        let mut spellings = of(kernel);
        spellings.push(probe.spelling.to_owned());
        kernel.set_note(SPELLINGS, Some(&spellings.join("\n")));
    }
}
