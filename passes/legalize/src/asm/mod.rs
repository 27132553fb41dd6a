//! `legalize-asm`: inline PTX that LLVM or ptxas would reject or misread.

pub mod declarations;
pub mod escapes;
pub mod operands;
pub mod registers;
pub mod scopes;
pub mod strings;
pub mod template;
mod usage;
pub mod warp;

use kpipe_llvm::ir::{Attributed, Call, InlineAsm, Instruction, Slot, Value};

/// A call to inline asm.
#[derive(Clone, Copy)]
pub struct Statement<'m> {
    pub call: Call<'m>,
}

impl<'m> Statement<'m> {
    pub fn among(instructions: impl IntoIterator<Item = Instruction<'m>>) -> Vec<Self> {
        let calls = instructions
            .into_iter()
            .filter_map(|instruction| instruction.as_call());
        calls
            .filter(|call| call.callee().as_inline_asm().is_some())
            .map(|call| Self { call })
            .collect()
    }

    fn asm(self) -> InlineAsm<'m> {
        self.call
            .callee()
            .as_inline_asm()
            .expect("only a call to inline asm is made a statement")
    }

    pub fn template(self) -> String {
        self.asm().template()
    }

    /// Whether one of its instructions has this opcode or modifier.
    pub fn has_instruction_with(self, part: &str) -> bool {
        let template = self.template();
        // Most have no such text, and are spared the parsing.
        template.contains(part)
            && template::lines(&template)
                .0
                .iter()
                .any(|line| line.has_part(part))
    }

    /// One for each `$N`, without the clobbers.
    pub fn constraints(self) -> Vec<String> {
        let all = self.asm().constraints();
        all.split(',')
            .filter(|constraint| !constraint.is_empty() && !constraint.starts_with('~'))
            .map(str::to_owned)
            .collect()
    }

    /// Each input's number, constraint and value.
    pub fn inputs(self) -> impl Iterator<Item = (usize, String, Value<'m>)> {
        let inputs = self
            .constraints()
            .into_iter()
            .enumerate()
            .filter(|(_, constraint)| !constraint.starts_with('='));
        inputs
            .zip(self.call.args())
            .map(|((index, constraint), arg)| (index, constraint, arg))
    }

    /// Returns whether that is a change.
    pub fn set_template(self, template: &str) -> bool {
        self.rebuild(template, self.asm().has_side_effects())
    }

    /// Keeps it in its place among other such statements, whether or not its results are used.
    pub fn make_volatile(self) -> bool {
        // With this promise, two equal statements would still be merged.
        self.call.remove_attribute(Slot::Function, "memory");
        self.rebuild(&self.template(), true)
    }

    fn rebuild(self, template: &str, volatile: bool) -> bool {
        let old = self.asm();
        let changed = template != old.template() || volatile != old.has_side_effects();
        if changed {
            self.call.set_callee(
                InlineAsm::new(
                    self.call.function_type(),
                    template,
                    &old.constraints(),
                    volatile,
                )
                .value(),
            );
        }
        changed
    }
}
