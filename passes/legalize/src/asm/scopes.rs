//! Gives each inline-asm statement that declares something a scope of its own.
//!
//! PTX registers and labels are scoped by braces, so a statement that declares one clashes with itself
//! once it is inlined or unrolled. What other statements use stays outside, for `hoist-asm-declarations`,
//! and is renamed where several functions each have their own of that name.
//!
//! ```text
//! asm ".reg .pred p; ..."   =>   asm "{ .reg .pred p; ... }"
//! ```

use std::collections::{HashMap, HashSet};

use kpipe_llvm::ir::{Function, Module};

use super::Statement;
use super::template::{self, Line, is_covered_by};

/// The names that pass between one function's statements.
struct Sharing<'m> {
    statements: Vec<Statement<'m>>,
    /// Declared outside all braces.
    declared: HashSet<String>,
    /// Used by a statement that doesn't declare them.
    borrowed: HashSet<String>,
}

impl<'m> Sharing<'m> {
    fn of(function: Function<'m>) -> Self {
        let statements = Statement::among(function.instructions());
        let (mut declared, mut borrowed) = (HashSet::new(), HashSet::new());
        for text in statements.iter().map(|statement| statement.template()) {
            let (lines, _) = template::lines(&text);
            declared.extend(
                lines
                    .iter()
                    .filter(|line| line.depth <= 0)
                    .flat_map(Line::declared)
                    .map(str::to_owned),
            );
            borrowed.extend(
                template::names(&text)
                    .iter()
                    .flat_map(|name| spellings(name)),
            );
        }
        Self {
            statements,
            declared,
            borrowed,
        }
    }
}

/// With its number cut off too, so that `x3` finds `x<4>`.
fn spellings(name: &str) -> [String; 2] {
    [name, name.trim_end_matches(|c: char| c.is_ascii_digit())].map(str::to_owned)
}

pub fn run(module: Module<'_>) -> bool {
    let functions: Vec<_> = module.functions().into_iter().map(Sharing::of).collect();
    let mut owners = HashMap::<&String, usize>::new();
    functions
        .iter()
        .flat_map(|function| &function.declared)
        .for_each(|name| *owners.entry(name).or_default() += 1);
    // These work only once the function that declares them is inlined beside the one that uses them.
    let travelling: HashSet<_> = functions
        .iter()
        .flat_map(|function| function.borrowed.difference(&function.declared))
        .collect();

    let mut changed = false;
    for (number, function) in functions.iter().enumerate() {
        let is_shared = |name: &String| {
            owners.contains_key(name)
                && (function.borrowed.contains(name) || travelling.contains(name))
        };
        let is_namesake =
            |name: &&String| is_shared(name) && owners[name] > 1 && !travelling.contains(name);
        let namesakes: Vec<_> = function.declared.iter().filter(is_namesake).collect();
        for &statement in &function.statements {
            // The optimizer can't see what passes from statement to statement.
            if template::names(&statement.template())
                .iter()
                .flat_map(|name| spellings(name))
                .any(|name| is_shared(&name))
            {
                changed |= statement.make_volatile();
            }
            changed |= enclose(statement, &|name| is_shared(&name.to_owned()));
            let text = statement.template();
            let tokens = template::tokens(&text)
                .into_iter()
                .filter(|token| namesakes.iter().any(|name| is_covered_by(token.text, name)));
            let renamed = tokens.map(|token| {
                (
                    token.span,
                    format!("%in{number}_{}", token.text.trim_start_matches('%')),
                )
            });
            changed |= statement.set_template(&template::edit(&text, renamed));
        }
    }
    changed
}

fn enclose(statement: Statement<'_>, is_shared: &dyn Fn(&str) -> bool) -> bool {
    let text = statement.template();
    let (lines, depth) = template::lines(&text);
    let outermost = lines
        .iter()
        .filter(|line| line.depth <= 0 && !line.declared().is_empty());
    let (lent, own): (Vec<_>, Vec<_>) =
        outermost.partition(|line| line.declared().into_iter().any(is_shared));
    let pinned = !lent.is_empty() && statement.make_volatile();
    // A statement may also open or close a scope for its neighbours.
    let balanced = depth == 0 && lines.iter().all(|line| line.depth >= 0);
    if own.is_empty()
        || lines.iter().all(Line::is_variable)
        || !balanced
        || lent.iter().any(|line| line.is_label())
    {
        return pinned;
    }
    let outside: String = lent
        .iter()
        .flat_map(|line| [&text[line.span()], " "])
        .collect();
    let inside = template::edit(&text, lent.iter().map(|line| (line.span(), String::new())));
    let gap = if inside.contains("//") { '\n' } else { ' ' };
    statement.set_template(&format!("{outside}{{ {inside}{gap}}}"))
}
