//! LLVM IR, as text or bitcode.

mod newer;
mod older;
pub mod plainest;
mod tokens;

use std::io;
use std::path::{Path, PathBuf};

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_formats::text::decode;
use kpipe_llvm::ir::Module;
use kpipe_llvm::{Context, Message, OwnedModule};
use kpipe_protocol::{Reply, SourceJob};

use super::{Loaded, link, nesting};
use crate::diagnostics;
use crate::session::Session;

/// Links the source's files into one module. `bytes_of` reads a file.
pub fn read<'c>(
    session: &Session,
    job: &SourceJob,
    context: &'c Context,
    bytes_of: &dyn Fn(&Path) -> io::Result<Vec<u8>>,
) -> Reply<Loaded<'c>> {
    let mut modules = Vec::new();
    for path in &job.source.files {
        let bytes =
            bytes_of(path).map_err(|error| invalid(path, "cannot be read", &error.to_string()));
        match bytes.and_then(|bytes| parse(path, &bytes, context)) {
            Ok(module) => modules.push(module),
            Err(error) => return Ok(Loaded::failed(vec![error])),
        }
    }
    link::link(session, job, context, modules)
}

fn invalid(path: &Path, what: &str, reason: &str) -> Diagnostic {
    let mut lines = reason.lines().map(str::trim);
    let message = format!(
        "`{}` {what}: {}",
        path.display(),
        lines.next().unwrap_or_default()
    );
    let error = Code::InvalidIr
        .error(message)
        .at(Location::new(path.to_string_lossy(), 0, 0));
    lines.take(4).fold(error, Diagnostic::note)
}

/// The text in LLVM 22's syntax, if it is in an older or a newer one.
fn in_current_syntax(text: &str) -> String {
    let mut edits = Vec::new();
    for line in tokens::lines(text) {
        edits.extend(older::edits(text, &line));
        edits.extend(newer::edits(&line));
    }
    tokens::apply(text, edits)
}

/// The error is the reader's first message.
fn parse_text<'c>(
    text: &str,
    name: &str,
    context: &'c Context,
) -> Result<OwnedModule<'c>, Option<Box<Message>>> {
    let attempt = |text: &str| {
        let module = context.parse_ir(text.as_bytes(), name, true);
        let messages = context.take_messages();
        module.ok_or(messages.into_iter().next().map(Box::new))
    };
    attempt(text).or_else(|first| {
        // Whichever reading got further is the more likely to have met the real mistake.
        let line =
            |message: &Option<Box<Message>>| message.as_ref().map(|message| message.place.line);
        attempt(&in_current_syntax(text)).map_err(|second| {
            if line(&second) > line(&first) {
                second
            } else {
                first
            }
        })
    })
}

pub fn parse<'c>(
    path: &Path,
    bytes: &[u8],
    context: &'c Context,
) -> Result<OwnedModule<'c>, Diagnostic> {
    let name = path.to_string_lossy();
    let is_bitcode = bytes.starts_with(b"BC\xc0\xde") || bytes.starts_with(b"\xde\xc0\x17\x0b");
    let (parsed, what) = if is_bitcode {
        let module = context.parse_bitcode(bytes);
        (
            module.ok_or(context.take_messages().into_iter().next().map(Box::new)),
            "is not valid bitcode",
        )
    } else {
        let text = decode(bytes);
        nesting::check_ir(&text, &name)?;
        (parse_text(&text, &name, context), "is not valid IR")
    };
    let module = parsed.map_err(|message| match message {
        Some(message) => {
            invalid(path, what, &message.body).at(diagnostics::location(&message.place, &name))
        }
        None => invalid(path, what, "it is cut short"),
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

/// Whether its line tables are those that reading it from `files` added.
pub fn has_lines_of(module: Module<'_>, files: &[PathBuf]) -> bool {
    let functions = module.functions().into_iter();
    let mut places = functions.filter_map(|function| function.place());
    places.all(|place| {
        files
            .iter()
            .any(|file| file.to_string_lossy() == place.file)
    })
}
