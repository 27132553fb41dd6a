//! How a pass says that it mended something, or that it can't.

use cpp_demangle::{DemangleOptions, Symbol};
pub use kpipe_core::code::Code;
use kpipe_llvm::ir::{Global, Instruction, Module, Value};
use kpipe_llvm::{Level, Message, Place};

/// The front end starts the names of system and toolkit headers with this, in line tables.
pub const SYSTEM_FILE_PREFIX: &str = "<system>";

#[must_use = "a finding does nothing until it is reported"]
pub struct Finding<'m> {
    module: Module<'m>,
    message: Message,
}

/// An instruction, a function or a variable.
pub trait Subject<'m>: Copy {
    fn owner(self) -> Global<'m>;
    fn place(self) -> Option<Place>;
}

impl<'m> Subject<'m> for Instruction<'m> {
    fn owner(self) -> Global<'m> {
        self.function().global()
    }

    fn place(self) -> Option<Place> {
        user_place(self)
    }
}

impl<'m> Subject<'m> for Global<'m> {
    fn owner(self) -> Global<'m> {
        self
    }

    /// Line tables have no entry for a variable or a declaration, so its first use stands in.
    fn place(self) -> Option<Place> {
        let own = self
            .as_function()
            .and_then(|function| function.place())
            .filter(is_users);
        own.or_else(|| user_place(first_use(self.value(), 0)?))
    }
}

impl<'m> Finding<'m> {
    /// The input was undefined, and the pass chose its evident intent.
    pub fn repair(subject: impl Subject<'m>, code: Code, body: String) -> Self {
        Self::new(Level::Warning, subject, code, body)
    }

    /// Fails every kernel that reaches `subject`.
    pub fn refusal(subject: impl Subject<'m>, code: Code, body: String) -> Self {
        Self::new(Level::Error, subject, code, body)
    }

    fn new(level: Level, subject: impl Subject<'m>, code: Code, body: String) -> Self {
        let (owner, place) = (subject.owner(), subject.place().unwrap_or_default());
        let message = Message {
            level,
            code: code.name().to_owned(),
            body,
            help: String::new(),
            symbol: owner.name(),
            place,
        };
        Self {
            module: owner.module(),
            message,
        }
    }

    pub fn report(mut self, help: &str) {
        self.message.help = help.to_owned();
        self.module.report(&self.message);
    }
}

/// How far to follow calls and constants in search of a line that the user wrote.
const SEARCH_DEPTH: u32 = 16;

fn is_users(place: &Place) -> bool {
    place.line > 0 && !place.file.starts_with(SYSTEM_FILE_PREFIX)
}

fn first_use(value: Value<'_>, depth: u32) -> Option<Instruction<'_>> {
    let users = value.users();
    let direct = users.iter().find_map(|user| user.as_instruction());
    direct.or_else(|| first_use(*users.first().filter(|_| depth < SEARCH_DEPTH)?, depth + 1))
}

/// The nearest line of the user's own: the instruction's, or that of the call which leads into the header
/// or library that holds it.
pub fn user_place(instruction: Instruction<'_>) -> Option<Place> {
    let callers = std::iter::successors(Some(instruction), |inner| {
        first_use(inner.function().value(), 0)
    });
    callers.take(SEARCH_DEPTH as usize).find_map(|at| {
        at.places()
            .into_iter()
            .find(is_users)
            .or_else(|| at.function().place().filter(is_users))
    })
}

/// A symbol's name as the source spells it, without parameter types.
fn source_name(symbol: &str) -> String {
    let symbol = symbol
        .strip_prefix("__clang_ocl_kern_imp_")
        .unwrap_or(symbol);
    let options = DemangleOptions::new().no_params().no_return_type();
    // A short name such as `f` is also the mangling of a type.
    let mangled = symbol
        .starts_with("_Z")
        .then(|| Symbol::new(symbol).ok())
        .flatten();
    mangled
        .and_then(|mangled| mangled.demangle_with_options(&options).ok())
        .unwrap_or_else(|| symbol.to_owned())
}

/// For messages: the source's name of a function or variable.
pub fn named(global: Global<'_>) -> String {
    source_name(&crate::module::names::original_name(global))
}
