//! A precision that is an argument, as in `%.*s`, which a GPU's `printf` lacks.
//!
//! The host reads a format after the kernel has ended, so none can be made on the stack.

use kpipe_llvm::ir::{Builder, IntPredicate, Linkage, Opcode, Space, Value};

/// The greatest precision of a number that has a format of its own.
const MOST_PRECISION: usize = 99;

/// Where in a format a number's precision belongs, and its value.
pub struct Precision<'m> {
    pub position: usize,
    pub value: Value<'m>,
}

/// A constant in global memory, by its generic address.
pub fn literal<'m>(builder: &Builder<'m>, text: &[u8]) -> Value<'m> {
    let bytes = builder.module.string(text);
    let variable = builder
        .module
        .add_variable("format", bytes.ty(), Space::Global);
    variable.set_linkage(Linkage::Private);
    variable.set_constant(true);
    variable.set_initializer(bytes);
    builder.to_space(variable.value(), Space::Generic)
}

/// Picks from a table of the format with each precision, after a first row with none.
pub fn format_with<'m>(builder: &Builder<'m>, text: &[u8], precision: &Precision<'m>) -> Value<'m> {
    let (before, after) = text.split_at(precision.position);
    let row_bytes = text.len() + ".99\0".len();
    let mut table = text.to_vec();
    for digits in 0..=MOST_PRECISION {
        table.resize((digits + 1) * row_bytes, 0);
        table.extend([before, format!(".{digits}").as_bytes(), after].concat());
    }
    let args = [precision.value, builder.i32(MOST_PRECISION as i64)];
    builder.call_named("__kpipe_check_precision", builder.module.void(), &args);
    let is_negative = builder.compare(IntPredicate::SLT, precision.value, builder.i32(0));
    let row = builder.select(
        is_negative,
        builder.i32(0),
        builder.binary(Opcode::Add, precision.value, builder.i32(1)),
    );
    builder.offset(
        literal(builder, &table),
        builder.binary(Opcode::Mul, row, builder.i32(row_bytes as i64)),
    )
}

/// A copy on the heap of at most `length` characters, which [`release`] frees.
pub fn prefix<'m>(builder: &Builder<'m>, text: Value<'m>, length: Value<'m>) -> Value<'m> {
    builder.call_named("__kpipe_prefix", text.ty(), &[text, length])
}

pub fn release<'m>(builder: &Builder<'m>, prefix: Value<'m>) {
    builder.call_named("free", builder.module.void(), &[prefix]);
}
