//! Turns the messages of passes, LLVM and clang into diagnostics.

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Location, Severity};
use kpipe_llvm::clang::ClangMessage;
use kpipe_llvm::{Level, Message, Place};

/// `fallback` names the file where the place has none.
pub fn location(place: &Place, fallback: &str) -> Location {
    let file = if place.file.is_empty() {
        fallback
    } else {
        place.file.trim_start_matches("./")
    };
    if file.is_empty() {
        Location::default()
    } else {
        Location::new(file, place.line, place.column)
    }
}

/// LLVM's own messages have no code, and get `default_code`.
pub fn convert(message: &Message, default_code: &str, file: &str) -> Diagnostic {
    let severity = if message.level == Level::Error {
        Severity::Error
    } else {
        Severity::Warning
    };
    let code = if message.code.is_empty() {
        default_code
    } else {
        &message.code
    };
    let diagnostic =
        Diagnostic::new(severity, code, message.body.trim()).at(location(&message.place, file));
    if message.help.is_empty() {
        diagnostic
    } else {
        diagnostic.help(&message.help)
    }
}

/// For a note: the message, after its file and line if it has them.
pub fn with_place(message: &Message) -> String {
    let Place { file, line, .. } = &message.place;
    match line {
        0 => message.body.clone(),
        _ => format!("{}:{line}: {}", file.trim_start_matches("./"), message.body),
    }
}

/// clang's notes go with the message before them. `improve` may say more than clang did.
pub fn from_clang(
    messages: &[ClangMessage],
    file: &str,
    improve: fn(&ClangMessage, &mut Diagnostic),
) -> Vec<Diagnostic> {
    const MOST_NOTES: usize = 8;
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for said in messages {
        let Message { body, place, .. } = &said.message;
        let diagnostic = match said.message.level {
            Level::Error => Code::SourceError.error(body.trim()),
            Level::Warning => Code::SourceWarning.warning(body.trim()),
            Level::Note => {
                if let Some(last) = diagnostics.last_mut()
                    && last.notes.len() < MOST_NOTES
                {
                    last.notes.push(with_place(&said.message));
                }
                continue;
            }
        };
        let mut diagnostic = diagnostic.at(location(place, file));
        improve(said, &mut diagnostic);
        diagnostics.push(diagnostic);
    }
    diagnostics
}
