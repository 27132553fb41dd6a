//! Pastes a constant string operand into the template, as nvcc's "C" constraint does.
//!
//! clang lacks that constraint, so the front end respells it as "X", which takes any operand.
//!
//! ```text
//! asm "$1.s32 $0, 1, 2;", "=r,X"(ptr @"max")   =>   asm "max.s32 $0, 1, 2;", "=r,X"(ptr null)
//! ```

use kpipe_llvm::ir::Module;

use super::Statement;
use super::template::{self, Kind};
use crate::support::finding::{Code, Finding};
use crate::support::origin::constant_string;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for statement in Statement::among(module.instructions()) {
        for (position, (index, constraint, arg)) in (0..).zip(statement.inputs()) {
            if constraint != "X" || arg.ty().space().is_none() || arg.is_zero() {
                continue;
            }
            let Some(string) = constant_string(arg) else {
                let body = format!(
                    "operand {index} of inline asm is to be pasted as text, but is no constant string"
                );
                Finding::refusal(statement.call.instruction(), Code::AsmOperand, body)
                    .report("pass a `constexpr` array of `char`");
                continue;
            };
            let (text, pasted) = (
                statement.template(),
                String::from_utf8_lossy(&string).replace('$', "$$"),
            );
            let uses = template::tokens(&text)
                .into_iter()
                .filter(|token| token.kind == Kind::Operand(index));
            statement.set_template(&template::edit(
                &text,
                uses.map(|token| (token.span, pasted.clone())),
            ));
            statement
                .call
                .set_operand(position, arg.ty().zero().value());
            changed = true;
        }
    }
    changed
}
