//! What passes, LLVM and clang have to say.

use std::cell::RefCell;

use crate::ffi::{MessageSink, RawMessage, Text};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Level {
    /// Belongs to the message before it.
    Note,
    Warning,
    Error,
}

/// A place in a source file. An empty name or a 0 means unknown.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Place {
    pub file: String,
    pub line: u32,
    pub column: u32,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Message {
    pub level: Level,
    /// A pass's diagnostic code, or clang's category. Empty for LLVM's own messages.
    pub code: String,
    pub body: String,
    pub help: String,
    /// The function or variable that the message is about.
    pub symbol: String,
    pub place: Place,
}

impl Message {
    pub(crate) fn raw(&self) -> RawMessage<'_> {
        RawMessage {
            level: self.level,
            code: Text::new(&self.code),
            body: Text::new(&self.body),
            help: Text::new(&self.help),
            symbol: Text::new(&self.symbol),
            file: Text::new(&self.place.file),
            line: self.place.line,
            column: self.place.column,
        }
    }
}

/// Collects the messages that the shim sends.
#[derive(Default)]
pub struct Inbox(RefCell<Vec<Message>>);

impl Inbox {
    pub fn sink(&self) -> MessageSink<'_> {
        extern "C" fn put(inbox: &Inbox, raw: &RawMessage<'_>) {
            inbox.0.borrow_mut().push(Message {
                level: raw.level,
                code: raw.code.owned(),
                body: raw.body.owned(),
                help: raw.help.owned(),
                symbol: raw.symbol.owned(),
                place: Place {
                    file: raw.file.owned(),
                    line: raw.line,
                    column: raw.column,
                },
            });
        }
        MessageSink { state: self, put }
    }

    pub fn take(&self) -> Vec<Message> {
        self.0.take()
    }
}
