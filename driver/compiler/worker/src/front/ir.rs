//! LLVM IR, as text or bitcode.

use std::path::Path;

use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_formats::text::decode;
use kpipe_llvm::ir::Module;
use kpipe_llvm::{Context, OwnedModule};
use kpipe_protocol::SourceJob;

use super::{Loaded, nesting, old_ir};
use crate::diagnostics;

const CODE: &str = "invalid-ir";

/// Links the source's files into one module.
pub fn read<'c>(job: &SourceJob, context: &'c Context) -> Loaded<'c> {
    let mut modules = job.source.files.iter().map(|path| read_file(path, context));
    let first = modules.next().transpose();
    let linked = first.and_then(|mut first| {
        for (module, path) in modules.zip(&job.source.files[1..]) {
            first.as_mut().map_or(Ok(()), |first| {
                first
                    .link(module?)
                    .map_err(|reason| invalid(path, "cannot be linked", &reason))
            })?;
        }
        Ok(first)
    });
    let inputs = job.source.files.clone();
    match linked {
        Ok(module) => Loaded {
            module,
            diagnostics: Vec::new(),
            inputs,
            refused: Vec::new(),
            tree: None,
        },
        Err(error) => Loaded {
            module: None,
            diagnostics: vec![error],
            inputs,
            refused: Vec::new(),
            tree: None,
        },
    }
}

fn invalid(path: &Path, what: &str, reason: &str) -> Diagnostic {
    let mut lines = reason.lines().map(str::trim);
    let message = format!(
        "`{}` {what}: {}",
        path.display(),
        lines.next().unwrap_or_default()
    );
    let error = Diagnostic::error(CODE, message).at(Location::new(path.to_string_lossy(), 0, 0));
    lines.take(4).fold(error, Diagnostic::note)
}

fn read_file<'c>(path: &Path, context: &'c Context) -> Result<OwnedModule<'c>, Diagnostic> {
    let name = path.to_string_lossy();
    let bytes =
        std::fs::read(path).map_err(|error| invalid(path, "cannot be read", &error.to_string()))?;
    let is_bitcode = bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b");
    let text = (!is_bitcode).then(|| decode(&bytes));
    let module = match &text {
        None => context.parse_bitcode(&bytes),
        Some(text) => {
            nesting::check_ir(text, &name)?;
            context.parse_ir(text.as_bytes(), &name, true)
        }
    };
    let messages = context.take_messages();
    let module =
        module.or_else(|| context.parse_ir(old_ir::upgrade(&text?).as_bytes(), &name, true));
    context.take_messages();
    let module = module.ok_or_else(|| {
        let first = messages.first();
        let what = if is_bitcode {
            "is not valid bitcode"
        } else {
            "is not valid IR"
        };
        let error = invalid(
            path,
            what,
            first.map_or("it is cut short", |message| &message.body),
        );
        first.map_or(error.clone(), |message| {
            error.at(diagnostics::location(&message.place, &name))
        })
    })?;
    module.verify().map_err(|complaint| {
        let mut error = invalid(path, "is not valid IR", &complaint);
        // The verifier prints the instruction at fault, and nothing else says where it is.
        let is_quoted = |text: String| complaint.lines().any(|line| line.trim() == text);
        let culprit = module
            .ir()
            .instructions()
            .find(|instruction| is_quoted(instruction.to_string()));
        if let Some(place) = culprit.and_then(kpipe_passes::user_place) {
            error = error.at(diagnostics::location(&place, &name));
        }
        error
    })?;
    Ok(module)
}

/// Whether its line tables are those that reading it added.
pub fn has_lines_of_its_text(module: Module<'_>) -> bool {
    module
        .functions()
        .iter()
        .filter_map(|function| function.place())
        .all(|place| place.file.to_lowercase().ends_with(".ll"))
}
