//! A comparison as a comment for a pull request.

use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::regression::{KernelChange, KernelDiff};

use crate::diff;

/// Kernels that are the same are only counted.
pub fn table(kernels: &[KernelDiff], errors: &[Diagnostic]) -> String {
    let mut lines = vec![format!("Kernels: {}.", diff::totals(kernels))];
    let row = |cells: &[String]| format!("| {} |", cells.join(" | "));
    let mut changed = kernels
        .iter()
        .filter(|kernel| kernel.change != KernelChange::Same)
        .peekable();
    if changed.peek().is_some() {
        let rule = "|---|---|---|---|--:|--:|--:|--:|".to_owned();
        lines.extend([String::new(), row(&diff::COLUMNS.map(str::to_owned)), rule]);
    }
    for kernel in changed {
        let mut cells = diff::cells(kernel);
        cells[..2]
            .iter_mut()
            .for_each(|name| *name = code(name).replace('|', "\\|"));
        lines.push(row(&cells));
    }
    lines.extend(errors.first().map(|_| String::new()));
    lines.extend(
        errors
            .iter()
            .map(|error| format!("- {}", code(&error.message.replace('`', "")))),
    );
    lines.join("\n") + "\n"
}

/// A code span, in which no name is markup, a link or a mention.
fn code(text: &str) -> String {
    let longest = text
        .split(|letter| letter != '`')
        .map(str::len)
        .max()
        .unwrap_or(0);
    let (fence, pad) = ("`".repeat(longest + 1), if longest > 0 { " " } else { "" });
    format!(
        "{fence}{pad}{}{pad}{fence}",
        text.replace(char::is_control, " ")
    )
}
