//! Gives `vote` and `shfl` the `.sync` and member mask that GPUs have needed since Volta.
//!
//! The old forms worked on the lanes that were active, so that is the mask they get, in inline asm and
//! as intrinsics alike.
//!
//! ```text
//! vote.any.pred p, q;   =>   activemask.b32 m; vote.sync.any.pred p, q, m;
//! ```

use kpipe_llvm::ir::{Attribute, Attributed, Builder, Function, Instruction, Module, Slot};

use super::Statement;
use super::template::{self, Line};
use crate::support::finding::{Code, Finding};

const MASK: &str = "%asm_active_lanes";

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for statement in Statement::among(module.instructions()) {
        let text = statement.template();
        let (lines, _) = template::lines(&text);
        let old: Vec<_> = lines.iter().filter(|line| lacks_sync(line)).collect();
        let Some(first) = old.first() else { continue };
        warn(statement.call.instruction(), first.mnemonic()[0].text);
        statement.set_template(&template::edit(
            &text,
            old.iter().map(|line| (line.span(), with_sync(&text, line))),
        ));
        statement.make_volatile();
        statement
            .call
            .add_attribute(Slot::Function, Attribute::flag(module, "convergent"));
        changed = true;
    }
    module
        .functions()
        .into_iter()
        .fold(changed, |changed, function| {
            sync_intrinsic(function) | changed
        })
}

fn warn(at: Instruction<'_>, opcode: &str) {
    Finding::repair(
        at,
        Code::WarpSync,
        format!("`{opcode}` without `.sync` ended with Volta; it now works on the active lanes"),
    )
    .report(&format!(
        "use `{opcode}.sync`, or the function that ends in `_sync`, with the mask of the lanes that take part"
    ));
}

fn lacks_sync(line: &Line<'_>) -> bool {
    let mnemonic = line.mnemonic();
    mnemonic
        .first()
        .is_some_and(|opcode| matches!(opcode.text, "vote" | "shfl"))
        && mnemonic.iter().all(|part| part.text != ".sync")
}

fn with_sync(text: &str, line: &Line<'_>) -> String {
    let (span, opcode) = (line.span(), &line.mnemonic()[0]);
    let guard = &text[span.start..opcode.span.start];
    // A lane whose guard is false skips the instruction, so it must not be in the mask.
    let narrowed = match guard.strip_prefix('@') {
        Some(predicate) => format!(
            "vote.sync.ballot.b32 {MASK}, {}, {MASK}; ",
            predicate.trim()
        ),
        None => String::new(),
    };
    let (opcode, rest) = (
        opcode.text,
        text[opcode.span.end..span.end].trim_end_matches(';'),
    );
    format!(
        "{{ .reg .b32 {MASK}; activemask.b32 {MASK}; {narrowed}{guard}{opcode}.sync{rest}, {MASK}; }}"
    )
}

fn sync_intrinsic(old: Function<'_>) -> bool {
    let name = old.name();
    let Some((opcode, rest)) = name
        .strip_prefix("llvm.nvvm.")
        .and_then(|name| name.split_once('.'))
    else {
        return false;
    };
    let synced = match opcode {
        _ if rest.contains("sync") || !old.is_intrinsic() => return false,
        "shfl" => format!("llvm.nvvm.shfl.sync.{rest}"),
        "vote" => format!("{name}.sync"),
        _ => return false,
    };
    for call in old.calls() {
        warn(call.instruction(), opcode);
        let builder = Builder::before(call.instruction());
        let mask = builder.call_named("llvm.nvvm.activemask", old.module().int(32), &[]);
        call.replace(builder.call_named(&synced, call.ty(), &[&[mask], &call.args()[..]].concat()));
    }
    old.erase();
    true
}
