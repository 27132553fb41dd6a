//! Keeps the optimizer from over-aligning a field of an under-aligned aggregate.
//!
//! It turns `extractvalue` of a load into a load of the field, at the alignment of the field's type and not that of
//! the load. A CPU forgives that, but a GPU faults.
//!
//! ```text
//! load <{i8, i32}>, ptr %p, align 1   =>   the same, frozen
//! ```

use kpipe_llvm::ir::{Builder, Module, Opcode, Shape, Type};

use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |load| {
        let is_at_risk = load.op() == Opcode::Load
            && load.ty().is_aggregate()
            && !is_aligned(module, load.ty(), load.alignment().into())
            && load
                .users()
                .iter()
                .any(|user| user.opcode() != Some(Opcode::Freeze));
        let Some(next) = load.next().filter(|_| is_at_risk) else {
            return false;
        };
        // With it the optimizer would drop the `freeze`.
        load.remove_metadata("noundef");
        let frozen = Builder::before(next).freeze(load.ty().poison().value());
        load.replace_uses(frozen);
        if let Some(frozen) = frozen.as_instruction() {
            frozen.set_operand(0, load.value());
        }
        true
    })
}

/// Whether the value and all its parts have their types' alignments, if its address is a multiple of `align`.
fn is_aligned<'m>(module: Module<'m>, ty: Type<'m>, align: u64) -> bool {
    let at_offset = |offset: u64| 1 << (align | offset).trailing_zeros();
    u64::from(module.align_of(ty)) <= align
        && match ty.shape() {
            Shape::Array(element, _) => {
                is_aligned(module, element, at_offset(module.size_of(element)))
            }
            Shape::Struct(fields) => (0..).zip(fields).all(|(index, field)| {
                is_aligned(module, field, at_offset(module.offset_of(ty, index)))
            }),
            _ => true,
        }
}
