//! Turns the messages of passes, LLVM and clang into diagnostics.

use kpipe_formats::diagnostic::{Diagnostic, Location, Severity};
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

/// clang's notes go with the message before them.
pub fn from_clang(messages: &[Message], file: &str) -> Vec<Diagnostic> {
    const MOST_NOTES: usize = 8;
    let mut diagnostics: Vec<Diagnostic> = Vec::new();
    for message in messages {
        let code = match message.level {
            Level::Error => "source-error",
            Level::Warning => "source-warning",
            Level::Note => {
                let Place { file, line, .. } = &message.place;
                let place = if *line > 0 {
                    format!("{}:{line}: ", file.trim_start_matches("./"))
                } else {
                    String::new()
                };
                let open = diagnostics
                    .last_mut()
                    .filter(|last| last.notes.len() < MOST_NOTES);
                open.into_iter()
                    .for_each(|last| last.notes.push(format!("{place}{}", message.body)));
                continue;
            }
        };
        diagnostics.push(convert(
            &Message {
                code: String::new(),
                ..message.clone()
            },
            code,
            file,
        ));
    }
    diagnostics
}
