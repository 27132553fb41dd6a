//! Gives each inline-asm statement that declares something a scope of its own.
//!
//! PTX registers and labels are scoped by braces, so a statement that declares one clashes with itself
//! once it is inlined or unrolled. What other statements use stays outside, for `hoist-asm-declarations`.
//!
//! ```text
//! asm ".reg .pred p; ..."   =>   asm "{ .reg .pred p; ... }"
//! ```

use std::collections::HashSet;

use kpipe_llvm::ir::Module;

use super::Statement;
use super::template::{self, Line};

pub fn run(module: Module<'_>) -> bool {
    let statements = Statement::among(module.instructions());
    // With its number cut off too, so that `%x3` finds `%x<4>`.
    let stem = |name: &str| name.trim_end_matches(|c: char| c.is_ascii_digit()).to_owned();
    let borrowed: HashSet<_> = (statements.iter())
        .flat_map(|statement| template::names(&statement.template()))
        .flat_map(|name| [stem(&name), name])
        .collect();
    let (mut changed, mut shared) = (false, HashSet::new());
    for statement in &statements {
        let text = statement.template();
        let (lines, depth) = template::lines(&text);
        let outermost: Vec<_> =
            lines.iter().filter(|line| line.depth <= 0 && !line.declared().is_empty()).collect();
        let is_lent = |line: &Line<'_>| line.declared().iter().any(|&name| borrowed.contains(name));
        let (lent, own): (Vec<_>, Vec<_>) = outermost.into_iter().partition(|line| is_lent(line));
        if !lent.is_empty() {
            shared.extend(lent.iter().flat_map(|line| line.declared()).map(str::to_owned));
            changed |= statement.make_volatile();
        }
        // A statement may also open or close a scope for its neighbours.
        let balanced = depth == 0 && lines.iter().all(|line| line.depth >= 0);
        if own.is_empty() || !balanced || lent.iter().any(|line| line.is_label()) {
            continue;
        }
        let outside: String = lent.iter().flat_map(|line| [&text[line.span()], " "]).collect();
        let inside = template::edit(&text, lent.iter().map(|line| (line.span(), String::new())));
        let gap = if inside.contains("//") { '\n' } else { ' ' };
        changed |= statement.set_template(&format!("{outside}{{ {inside}{gap}}}"));
    }
    // The optimizer can't see what passes from statement to statement in such a register.
    for statement in statements {
        if template::names(&statement.template())
            .iter()
            .any(|name| shared.contains(name) || shared.contains(&stem(name)))
        {
            changed |= statement.make_volatile();
        }
    }
    changed
}
