//! Atomic operations, each on a value with neighbours that it must leave alone.

use super::Family;
use super::float::{power, without_zeros};
use super::memory::{MEMORIES, Memory, Pointer, reserve};
use crate::draft::{Draft, Value};
use crate::types::{Scalar, Ty, int};

const ON_INTEGERS: [&str; 15] = [
    "xchg",
    "add",
    "sub",
    "and",
    "nand",
    "or",
    "xor",
    "max",
    "min",
    "umax",
    "umin",
    "uinc_wrap",
    "udec_wrap",
    "usub_cond",
    "usub_sat",
];
const ON_FLOATS: [&str; 7] = [
    "xchg", "fadd", "fsub", "fmax", "fmin", "fmaximum", "fminimum",
];
const ORDERS: [&str; 4] = ["monotonic", "acquire", "release", "seq_cst"];

fn is_word(ty: &Ty) -> bool {
    ty.is_scalar() && ty.lane().is_some_and(Scalar::is_regular) && ty.bits() <= 64
}

pub fn updates(family: &mut Family) {
    let is_integer = |ty: &Ty| is_word(ty) && ty.is_int();
    for memory in MEMORIES {
        for op in ON_INTEGERS {
            family.add(
                format!("atomicrmw {op} in {memory:?}"),
                is_integer,
                move |draft, x| {
                    let y = draft.operand(&x.ty);
                    update(draft, memory, op, x, &y)
                },
            );
        }
        for op in ON_FLOATS {
            let takes = move |ty: &Ty| {
                let is_pair = ty.lanes() == 2 && ty.bits() <= 32 && op != "xchg";
                ty.is_float() && (is_word(ty) || is_pair)
            };
            family.add(
                format!("atomicrmw {op} in {memory:?}"),
                takes,
                move |draft, x| {
                    let y = draft.operand(&x.ty);
                    let [x, y] = [x, &y].map(|value| far_from_zero(draft, value));
                    update(draft, memory, op, &x, &y)
                },
            );
        }
        family.add(
            format!("cmpxchg in {memory:?}"),
            is_integer,
            move |draft, x| {
                let (is_right, other, new) = (
                    draft.operand(&int(1)),
                    draft.operand(&x.ty),
                    draft.operand(&x.ty),
                );
                let expected = draft.select(&is_right, x, &other);
                among_neighbours(draft, memory, x, |draft, place| {
                    let ty = Ty::Struct(vec![x.ty.clone(), int(1)]);
                    draft.emit(
                        &ty,
                        format!("cmpxchg {place}, {expected}, {new} {} monotonic", ORDERS[3]),
                    )
                })
            },
        );
        family.add(
            format!("atomic load and store in {memory:?}"),
            is_word,
            move |draft, x| {
                let (new, align) = (draft.operand(&x.ty), x.ty.room());
                among_neighbours(draft, memory, x, |draft, place| {
                    let old = draft.emit(
                        &x.ty,
                        format!("load atomic {}, {place} acquire, align {align}", x.ty),
                    );
                    draft.line(format!(
                        "store atomic {new}, {place} release, align {align}"
                    ));
                    old
                })
            },
        );
    }
}

/// A GPU's atomic addition flushes a subnormal `float`, and the lesser of two zeros may be either.
fn far_from_zero(draft: &mut Draft, value: &Value) -> Value {
    if value.ty.lane() != Some(Scalar::Float) {
        return without_zeros(draft, value);
    }
    let size = draft.call(&value.ty, "llvm.fabs", &[value]);
    let is_tiny = draft.compare("fcmp olt", &size, &power(&value.ty, -100, false));
    draft.select(&is_tiny, &power(&value.ty, 0, false), value)
}

fn update(draft: &mut Draft, memory: Memory, op: &str, x: &Value, y: &Value) -> Value {
    let order = ORDERS[draft.rng.usize(..ORDERS.len())];
    among_neighbours(draft, memory, x, |draft, place| {
        draft.emit(&x.ty, format!("atomicrmw {op} {place}, {y} {order}"))
    })
}

/// Gives the result of `access` on one of four copies of `x`, and the four afterwards.
fn among_neighbours(
    draft: &mut Draft,
    memory: Memory,
    x: &Value,
    access: impl FnOnce(&mut Draft, &Pointer) -> Value,
) -> Value {
    let row = Ty::Array(Box::new(x.ty.clone()), 4);
    let (start, first) = (
        reserve(draft, memory, 4 * x.ty.room()),
        draft.assemble(&row, |_, _| x.clone()),
    );
    start.store(draft, &first);
    let index = draft.index_below(4);
    let bytes = draft.binary_with("mul", &index, x.ty.room());
    let place = start.offset(draft, bytes);
    let results = [access(draft, &place), start.load(draft, &row)];
    let ty = Ty::Struct(results.iter().map(|result| result.ty.clone()).collect());
    draft.assemble(&ty, |_, index| results[index].clone())
}
