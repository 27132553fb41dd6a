//! Renames the registers of inline asm that are named like the compiler's own.
//!
//! Outside braces such a register is declared twice. Inside them it hides the compiler's, so an operand
//! may silently mean the wrong one.
//!
//! ```text
//! asm "{ .reg .b32 %r1; ... }"   =>   asm "{ .reg .b32 %asm_r1; ... }"
//! ```

use kpipe_llvm::ir::Module;

use super::Statement;
use super::template::{self, Line};
use crate::support::finding::{Code, Finding};

/// The back end's register names, with the constraints whose operands get them.
const CLASSES: [(&str, &str); 7] = [
    ("%p", "b"),
    ("%rs", "ch"),
    ("%r", "rf"),
    ("%rd", "ldN"),
    ("%rq", "q"),
    ("%SP", ""),
    ("%SPL", ""),
];

fn constraints_of(name: &str) -> Option<&'static str> {
    let class = name.trim_end_matches(|c: char| c.is_ascii_digit());
    CLASSES
        .iter()
        .find(|(prefix, _)| *prefix == class)
        .map(|(_, constraints)| *constraints)
}

pub fn run(module: Module<'_>) -> bool {
    let statements = Statement::among(module.instructions());
    let mut declared = std::collections::HashSet::new();
    for statement in &statements {
        let text = statement.template();
        let names = template::lines(&text)
            .0
            .iter()
            .flat_map(Line::declared)
            .collect::<Vec<_>>();
        declared.extend(
            names
                .into_iter()
                .filter(|name| constraints_of(name).is_some())
                .map(str::to_owned),
        );
    }
    let mut changed = false;
    for statement in statements {
        let (text, at) = (statement.template(), statement.call.instruction());
        let is_stray = |name: &String| {
            constraints_of(name).is_some()
                && !declared
                    .iter()
                    .any(|own| template::is_covered_by(name, own))
        };
        if let Some(name) = template::names(&text).into_iter().find(is_stray) {
            let body = format!(
                "inline asm uses `{name}`, which it does not declare and which belongs to the compiler"
            );
            Finding::refusal(at, Code::AsmRegister, body)
                .report("declare it with `.reg`, or pass the value as an operand");
            continue;
        }
        let clashes: Vec<_> = template::tokens(&text)
            .into_iter()
            .filter(|token| constraints_of(token.text).is_some())
            .collect();
        let operands = statement.constraints().concat();
        let may_hide = |name: &str| {
            constraints_of(name)
                .is_some_and(|letters| letters.chars().any(|c| operands.contains(c)))
        };
        if let Some(token) = clashes.iter().find(|token| may_hide(token.text)) {
            let body = format!(
                "inline asm names a register `{}`, as the compiler may name an operand; it was renamed",
                token.text
            );
            Finding::repair(at, Code::AsmRegister, body).report("give it a name without `%`");
        }
        let renamed = clashes
            .into_iter()
            .map(|token| (token.span, format!("%asm_{}", &token.text[1..])));
        changed |= statement.set_template(&template::edit(&text, renamed));
    }
    changed
}
