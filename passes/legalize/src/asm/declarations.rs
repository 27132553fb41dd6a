//! Declares once, at the start of the function, each register that asm statements share.
//!
//! Inlining and unrolling copy the statement that declares it, so this runs after them.
//!
//! ```text
//! asm ".reg .pred low;" ... asm ".reg .pred low;"   =>   asm ".reg .pred low;" ...
//! ```

use kpipe_llvm::ir::{Builder, Function, InlineAsm, Module};

use super::Statement;
use super::template::{self, Line};

pub fn run(module: Module<'_>) -> bool {
    module
        .functions()
        .into_iter()
        .fold(false, |changed, function| hoist(function) | changed)
}

fn hoist(function: Function<'_>) -> bool {
    let (mut declarations, mut stripped, mut depth) = (Vec::new(), Vec::new(), 0);
    for statement in Statement::among(function.instructions()) {
        let text = statement.template();
        let (lines, opened) = template::lines(&text);
        let is_fixed = |line: &Line<'_>| {
            line.tokens
                .iter()
                .all(|token| template::operand(token.text).is_none())
        };
        let found: Vec<_> = lines
            .iter()
            .filter(|line| depth + line.depth == 0 && line.is_variable() && is_fixed(line))
            .collect();
        depth += opened;
        for declaration in found.iter().flat_map(|line| one_by_one(&text, line)) {
            if !declarations.contains(&declaration) {
                declarations.push(declaration);
            }
        }
        if !found.is_empty() {
            stripped.push((
                statement,
                template::edit(&text, found.iter().map(|line| (line.span(), String::new()))),
            ));
        }
    }
    let is_first = |statement: &Statement<'_>| {
        Some(statement.call.instruction()) == function.first_instruction()
    };
    let Some(first) = function.first_instruction() else {
        return false;
    };
    if stripped.iter().all(|(statement, _)| is_first(statement)) {
        return false;
    }
    for (statement, rest) in stripped {
        statement.set_template(&rest);
    }
    let ty = function.module().void().function(&[], false);
    Builder::before(first).call_as(
        ty,
        InlineAsm::new(ty, &declarations.join(" "), "", true).value(),
        &[],
    );
    true
}

/// `.reg .b32 a, b;` as two declarations, each with single spaces, so that twins compare equal.
fn one_by_one(text: &str, line: &Line<'_>) -> Vec<String> {
    let first_name = line
        .declared()
        .first()
        .and_then(|name| line.tokens.iter().position(|token| token.text == *name));
    let Some(first_name) = first_name else {
        return vec![text[line.span()].to_owned()];
    };
    let (kind, names) = line.tokens.split_at(first_name);
    let kind = kind
        .iter()
        .map(|token| token.text)
        .collect::<Vec<_>>()
        .join(" ");
    let names = names
        .split(|token| token.text == "," || token.text == ";")
        .filter(|name| !name.is_empty());
    names
        .map(|name| {
            format!(
                "{kind} {};",
                name.iter().map(|token| token.text).collect::<String>()
            )
        })
        .collect()
}
