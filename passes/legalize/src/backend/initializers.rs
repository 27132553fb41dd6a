//! Spells out as bytes each initializer that the back end prints wrongly.
//!
//! It leaves out the padding of three-lane vectors and odd integers (llvm/llvm-project#201246), gives lanes of
//! less than a byte a whole one (#183628, #59179), aborts on `fp128`, and gives a lone 16-bit float the wrong bits.
//!
//! ```text
//! @steps = global [2 x i24] [i24 1, i24 2]   =>   @steps = global [8 x i8] c"\01\00\00\00\02\00\00\00"
//! ```

use kpipe_llvm::ir::{DataLayout, FloatKind, Module, Shape, Type};

use crate::support::bytes::spell_out;

pub fn run(module: Module<'_>) -> bool {
    let is_misprinted = |ty: Type<'_>| match ty.shape() {
        Shape::Int(_) | Shape::Vector(..) => module.bits_of(ty) != module.size_of(ty) * 8,
        Shape::Float(kind) => kind == FloatKind::Wide,
        _ => false,
    };
    let mut changed = false;
    for variable in module
        .variables()
        .into_iter()
        .filter(|variable| !variable.is_declaration())
    {
        let ty = variable.value_type();
        let is_lone_half = matches!(
            ty.shape(),
            Shape::Float(FloatKind::Half | FloatKind::BFloat)
        );
        if is_lone_half || ty.contains(&is_misprinted) {
            spell_out(variable, &DataLayout::of(module));
            changed = true;
        }
    }
    changed
}
