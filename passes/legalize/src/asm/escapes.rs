//! Spells `$`, `%` and braces in an asm template as today's LLVM reads them.
//!
//! Old front ends wrote braces as `$(` and `$)`, which LLVM now drops. A `$` that starts no operand aborts
//! it, and `%%` reaches ptxas as it stands.
//!
//! ```text
//! asm "$( bra $done; $done: $)"   =>   asm "{ bra $$done; $$done: }"
//! ```

use kpipe_llvm::ir::Module;

use super::{Statement, template};
use crate::support::finding::{Code, Finding};

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for statement in Statement::among(module.instructions()) {
        let at = statement.call.instruction();
        match respell(&statement.template(), statement.constraints().len()) {
            Ok((template, guess)) => {
                if let Some(guess) = guess {
                    Finding::repair(at, Code::AsmEscape, guess)
                        .report("write `{`, `}` and `|` as they are, and `$` as `$$`");
                }
                changed |= statement.set_template(&template);
            }
            Err(body) => Finding::refusal(at, Code::AsmOperand, body)
                .report("operands count from 0, outputs first"),
        }
    }
    changed
}

/// The new template, and the first thing in it whose meaning was guessed.
fn respell(template: &str, operand_count: usize) -> Result<(String, Option<String>), String> {
    const KEPT: [&str; 4] = ["$$", "${:uid}", "${:comment}", "${:private}"];
    const OLD: [(&str, &str); 3] = [("$(", "{"), ("$)", "}"), ("$|", "|")];
    let (mut mended, mut guess, mut rest) = (String::new(), None, template);
    while let Some(start) = rest.find(['$', '%']) {
        mended.push_str(&rest[..start]);
        rest = &rest[start..];
        let (len, new) = if rest.starts_with('%') {
            (
                rest.len() - rest.trim_start_matches('%').len(),
                "%".to_owned(),
            )
        } else if let Some(kept) = KEPT.iter().find(|kept| rest.starts_with(**kept)) {
            (kept.len(), (*kept).to_owned())
        } else if let Some((old, new)) = OLD.iter().find(|(old, _)| rest.starts_with(old)) {
            guess.get_or_insert_with(|| {
                format!("inline asm has the old escape `{old}`; it is read as `{new}`")
            });
            (old.len(), (*new).to_owned())
        } else if let Some((index, len)) = template::operand(rest) {
            if index >= operand_count {
                return Err(format!(
                    "inline asm refers to operand {index}, but has {operand_count} operands"
                ));
            }
            // PTX's one operand modifier is `n`, which negates a constant.
            (
                len,
                if rest[..len].contains(':') && !rest[..len].ends_with(":n}") {
                    format!("${{{index}}}")
                } else {
                    rest[..len].to_owned()
                },
            )
        } else {
            let name: String = rest[1..]
                .chars()
                .take_while(|c| c.is_alphanumeric() || *c == '_')
                .collect();
            guess.get_or_insert_with(|| {
                format!("`${name}` in inline asm is no operand; it is read as a name")
            });
            (1, "$$".to_owned())
        };
        mended.push_str(&new);
        rest = &rest[len..];
    }
    Ok((mended + rest, guess))
}
