//! clang's diagnostics, and which of them don't stop a CUDA source.

use super::ffi::RawDiagnostic;
use crate::message::Inbox;
use crate::{Level, Message};

/// One of clang's errors, warnings or notes.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ClangMessage {
    pub message: Message,
    /// As in clang's sources: `err_pp_file_not_found`. Empty unless it is about the source's text.
    pub id: String,
    /// The names and tokens that it is about. Any other argument is empty.
    pub arguments: Vec<String>,
}

impl ClangMessage {
    pub fn is_error(&self) -> bool {
        self.message.level == Level::Error
    }

    /// After these, what follows a function may have been read as a part of it.
    fn loses_track(&self) -> bool {
        match self.id.as_str() {
            "err_function_definition_not_allowed" => true,
            "err_expected" => self.arguments.first().is_some_and(|token| token == "}"),
            _ => false,
        }
    }
}

/// Sets aside what is an error only to clang, or only in a host function.
#[derive(Default)]
pub struct Sorter {
    pub kept: Vec<ClangMessage>,
    pub host_errors: Vec<ClangMessage>,
    /// A note shares the fate of the message before it.
    last_was_set_aside: bool,
}

impl Sorter {
    /// Returns whether the diagnostic is set aside.
    pub fn sort(&mut self, raw: &RawDiagnostic<'_>) -> bool {
        let message = read(raw);
        if message.message.level != Level::Note {
            let is_hosts = raw.in_host_function
                && !raw.is_fatal
                && !raw.is_preprocessors
                && !message.loses_track();
            self.last_was_set_aside = raw.is_mended || is_hosts;
        }
        if !self.last_was_set_aside {
            self.kept.push(message);
        } else if message.is_error() && !raw.is_mended {
            self.host_errors.push(message);
        }
        self.last_was_set_aside
    }
}

fn read(raw: &RawDiagnostic<'_>) -> ClangMessage {
    let inbox = Inbox::default();
    (inbox.sink().put)(&inbox, &raw.said);
    // SAFETY: the shim passes that many arguments, which outlive the call.
    let argument = |index| unsafe { *raw.arguments.add(index) }.owned();
    ClangMessage {
        message: inbox.take().remove(0),
        id: raw.id.owned(),
        arguments: (0..raw.argument_count).map(argument).collect(),
    }
}
