//! Parses PTX into a syntax tree.
//!
//! The tree keeps instructions generic (guard, opcode, modifiers, operands), so any opcode parses. [`typed`]
//! gives their words as enums. Whether an instruction makes sense is for ptxas and the simulator to say.

#![forbid(unsafe_code)]

mod body;
mod cursor;
mod declaration;
mod expression;
mod lexer;
mod link;
mod module;
mod tree;
pub mod typed;
mod types;

use std::collections::HashMap;

pub use link::link;
pub use tree::*;
pub use types::{Space, Type};

/// Why a text is not PTX, and where. Lines and columns count from 1.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
#[error("line {line}, column {column}: {message}")]
pub struct ParseError {
    pub line: u32,
    pub column: u32,
    pub message: String,
}

/// Parses one PTX module.
pub fn parse(text: &str) -> Result<Module, ParseError> {
    parse_with_clusters(text).map(|(module, _)| module)
}

/// [`parse`], and by its name each kernel's cluster directives.
pub fn parse_with_clusters(
    text: &str,
) -> Result<(Module, HashMap<String, ClusterDirectives>), ParseError> {
    let tokens = lexer::tokenize(text.strip_prefix('\u{feff}').unwrap_or(text))?;
    module::parse_module(&mut cursor::Cursor::new(tokens))
}
