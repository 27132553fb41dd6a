//! Keeps the macros that stand for whole expressions.
//!
//! An expansion is translated like any expression. It is written as the macro if that, defined as the first such
//! translation, gives the same text. So a macro can't change a meaning.

use std::collections::BTreeMap;

use super::Printer;
use super::expressions::{COMMA, PRIMARY, Text};
use crate::c::Expr;
use crate::source::{Macro, Span};

/// Stands on both sides of an argument's offset, until the parameter's name is known.
const HOLE: char = '\u{1}';

pub struct Definition {
    name: String,
    /// From any parameters on.
    rest: String,
    at: Option<Span>,
}

pub struct Invocation {
    at: Span,
    /// By where they start in the source.
    arguments: BTreeMap<usize, String>,
    is_consistent: bool,
}

impl Printer<'_> {
    /// A hole, if the expression is an argument of the macro that is being written.
    pub(super) fn argument(&mut self, expr: &Expr) -> Option<Text> {
        let at = expr.at?;
        let mut invocation = self.scope.invocation.take_if(|it| at.is_inside(it.at))?;
        let (text, precedence) = match self.text(expr) {
            (text, COMMA) => (format!("({text})"), PRIMARY),
            other => other,
        };
        // A comma between braces would split the argument.
        invocation.is_consistent &= !text.contains('{');
        let known = invocation.arguments.entry(at.start).or_insert(text.clone());
        invocation.is_consistent &= *known == text;
        self.scope.invocation = Some(invocation);
        Some((format!("{HOLE}{}{HOLE}", at.start), precedence))
    }

    pub(super) fn as_macro(&mut self, expr: &Expr) -> Option<Text> {
        let node = &self.program[expr.expands?];
        let source = node
            .expands
            .as_ref()
            .filter(|it| self.naming.macros.contains(&it.name))?;
        let invocation = match (&source.parameters, node.at) {
            (None, _) => None,
            (Some(_), Some(at)) if !at.is_in_macro && self.scope.invocation.is_none() => {
                Some(Invocation {
                    at,
                    arguments: BTreeMap::new(),
                    is_consistent: true,
                })
            }
            _ => return None,
        };
        let outer = std::mem::replace(&mut self.scope.invocation, invocation);
        let was_in_macro = std::mem::replace(&mut self.scope.is_in_macro, true);
        let (body, precedence) = self.expanded(expr);
        self.scope.is_in_macro = was_in_macro;
        let invocation = std::mem::replace(&mut self.scope.invocation, outer);

        let (rest, usage) = match invocation {
            Some(invocation) => with_arguments(source, body, invocation)?,
            None => (format!(" {body}"), source.name.clone()),
        };
        // A macro doesn't expand within itself, and has one line.
        if has_word(&rest, &source.name) || rest.contains('\n') {
            return None;
        }
        match self.macros.iter().find(|known| known.name == source.name) {
            Some(known) if known.rest != rest => return None,
            Some(_) => {}
            None => self.macros.push(Definition {
                name: source.name.clone(),
                rest,
                at: source.at,
            }),
        }
        Some((usage, precedence))
    }

    pub(super) fn macro_definitions(&mut self) -> String {
        let mut macros = std::mem::take(&mut self.macros);
        macros.sort_by_key(|definition| definition.at);
        let mut lines = Vec::new();
        for Definition { name, rest, at } in macros {
            let (above, after) = (self.comments_above(at, ""), self.comment_after(at));
            lines.push(format!("{above}#define {name}{rest}{after}"));
        }
        lines.join("\n")
    }
}

fn has_word(text: &str, word: &str) -> bool {
    let mut words = text.split(|letter: char| !letter.is_alphanumeric() && letter != '_');
    words.any(|other| other == word)
}

/// The definition after the name, and the use.
fn with_arguments(
    source: &Macro,
    mut body: String,
    invocation: Invocation,
) -> Option<(String, String)> {
    let parameters = source.parameters.as_ref()?;
    let is_whole = invocation.is_consistent && invocation.arguments.len() == parameters.len();
    if !is_whole || parameters.iter().any(|name| has_word(&body, name)) {
        return None;
    }
    for (start, name) in invocation.arguments.keys().zip(parameters) {
        body = body.replace(&format!("{HOLE}{start}{HOLE}"), name);
    }
    let arguments: Vec<_> = invocation.arguments.into_values().collect();
    Some((
        format!("({}) {body}", parameters.join(", ")),
        format!("{}({})", source.name, arguments.join(", ")),
    ))
}
