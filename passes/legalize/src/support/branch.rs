//! Gives an instruction a twin that runs in its place when a condition holds.

use kpipe_llvm::ir::{Builder, Instruction, Value};

/// Returns the twin, for the caller to change.
pub fn specialize<'m>(general: Instruction<'m>, condition: Value<'m>) -> Instruction<'m> {
    let (then_end, else_end) = general.split_if_else(condition);
    let twin = Builder::before(then_end).duplicate(general);
    if general.is_used() {
        let arms = [
            (twin.value(), then_end.block()),
            (general.ty().poison().value(), else_end.block()),
        ];
        let result = Builder::before(general).phi(general.ty(), &arms);
        general.replace_uses(result);
        result
            .as_instruction()
            .inspect(|phi| phi.set_operand(1, general.value()));
    }
    general.move_before(else_end);
    twin
}

/// Whether a branch on `condition` leads to the block of `at`, through the tests of later twins at most.
pub fn is_behind<'m>(at: Instruction<'m>, condition: Value<'m>) -> bool {
    let entered_by = |at: &Instruction<'m>| match at.block().as_value().users()[..] {
        [branch] => branch.as_instruction(),
        _ => None,
    };
    // A loop that nothing enters would never end the walk.
    const MOST_TWINS: usize = 256;
    std::iter::successors(entered_by(&at), entered_by)
        .take(MOST_TWINS)
        .any(|branch| branch.operand(0) == condition)
}
