//! Makes an array of one out of each variable whose own type the back end prints wrongly.
//!
//! It names odd integers by types that PTX lacks, gives `true` and 16-bit floats the wrong bits, and leaves
//! out the padding of three-wide vectors, which loads then read. Arrays it prints as bytes.
//!
//! ```text
//! @mode = global i2 -1   =>   @mode = global [1 x i2] [i2 -1]
//! ```

use kpipe_llvm::ir::{Constant, FloatKind, Module, Shape};

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for variable in module.variables() {
        let ty = variable.value_type();
        let is_misprinted = match ty.shape() {
            Shape::Int(_) | Shape::Vector(..) => module.bits_of(ty) != module.size_of(ty) * 8,
            Shape::Float(kind) => matches!(kind, FloatKind::Half | FloatKind::BFloat),
            _ => false,
        };
        if let Some(value) = variable.initializer().filter(|_| is_misprinted) {
            variable.replace_initializer(Constant::aggregate(ty.array(1), &[value]));
            changed = true;
        }
    }
    changed
}
