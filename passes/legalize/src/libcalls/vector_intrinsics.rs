//! Does lane by lane the vector intrinsics that LLVM can't take apart, or does wrongly.
//!
//! ```text
//! call i32 @llvm.experimental.vector.extract.last.active(%v, %mask, %else)   =>   a `select` for each lane
//! ```

use kpipe_llvm::ir::{Builder, Call, FloatKind, Module, Opcode, Shape, Value};

use crate::support::bytes::is_packed_vector;
use crate::support::lanes::{lanes_of, per_lane, with_lanes};
use crate::support::rewrite::replace_intrinsics;

const LAST_ACTIVE: &str = "llvm.experimental.vector.extract.last.active";
const COMPRESS: &str = "llvm.experimental.vector.compress";
const CARRYLESS: &str = "llvm.clmul";
/// The optimizer loses the sign of a product of an odd number of lanes that are 0 or -1.
const PRODUCT: &str = "llvm.vector.reduce.mul";
/// The back end does these two through the stack, as if each lane had whole bytes.
const INSERT: &str = "llvm.vector.insert";
const EXTRACT: &str = "llvm.vector.extract";
const REDUCE: &str = "llvm.vector.reduce.";

pub fn run(module: Module<'_>) -> bool {
    let is_wanted = |name: &str| {
        [LAST_ACTIVE, COMPRESS, CARRYLESS, INSERT, EXTRACT].contains(&name)
            || name.starts_with(REDUCE)
    };
    replace_intrinsics(module, is_wanted, |builder, name, call| {
        let is_fixed = |arg: Value<'_>| matches!(arg.ty().shape(), Shape::Vector(..));
        if !call.args().into_iter().any(is_fixed) {
            return None;
        }
        match name {
            LAST_ACTIVE => Some(last_active(builder, call)),
            CARRYLESS => Some(per_lane(builder, call.ty(), &call.args(), |lane| {
                builder.intrinsic(name, lane[0].ty(), lane)
            })),
            COMPRESS => Some(compress(builder, call)),
            PRODUCT => (lanes_of(builder, call.operand(0)).into_iter())
                .reduce(|product, lane| builder.binary(Opcode::Mul, product, lane)),
            INSERT if is_packed_vector(call.ty()) => {
                let (part, start) = (
                    lanes_of(builder, call.operand(1)),
                    call.operand(2).as_int()?,
                );
                Some(with_lanes(builder, call.operand(0), start, part))
            }
            EXTRACT if is_packed_vector(call.ty()) => {
                let Shape::Vector(_, count) = call.ty().shape() else {
                    return None;
                };
                let start = call.operand(1).as_int()? as usize;
                let part = lanes_of(builder, call.operand(0)).into_iter().skip(start);
                Some(with_lanes(
                    builder,
                    call.ty().poison().value(),
                    0,
                    part.take(count as usize),
                ))
            }
            _ if call.ty() == module.float(FloatKind::Wide) => {
                reduce_quads(builder, &name[REDUCE.len()..], call)
            }
            _ => None,
        }
    })
}

/// Each lane of the first operand, and whether the mask after it has that lane on.
fn masked_lanes<'m>(
    builder: &Builder<'m>,
    call: Call<'m>,
) -> impl Iterator<Item = (Value<'m>, Value<'m>)> + use<'m> {
    lanes_of(builder, call.operand(0))
        .into_iter()
        .zip(lanes_of(builder, call.operand(1)))
}

fn last_active<'m>(builder: &Builder<'m>, call: Call<'m>) -> Value<'m> {
    masked_lanes(builder, call).fold(call.operand(2), |last, (lane, is_on)| {
        builder.select(is_on, lane, last)
    })
}

fn compress<'m>(builder: &Builder<'m>, call: Call<'m>) -> Value<'m> {
    let (mut result, mut count) = (call.operand(2), builder.i32(0));
    for (lane, is_on) in masked_lanes(builder, call) {
        result = builder.select(is_on, builder.insert_element(result, lane, count), result);
        count = builder.binary(
            Opcode::Add,
            count,
            builder.resize_int(is_on, count.ty(), false),
        );
    }
    result
}

/// In order, so that `lower-quad` finds single operations.
fn reduce_quads<'m>(builder: &Builder<'m>, operation: &str, call: Call<'m>) -> Option<Value<'m>> {
    let combine = |left, right| match operation {
        "fadd" => builder.binary(Opcode::FAdd, left, right),
        "fmul" => builder.binary(Opcode::FMul, left, right),
        "fmin" => builder.intrinsic("llvm.minnum", call.ty(), &[left, right]),
        "fmax" => builder.intrinsic("llvm.maxnum", call.ty(), &[left, right]),
        "fminimum" => builder.intrinsic("llvm.minimum", call.ty(), &[left, right]),
        _ => builder.intrinsic("llvm.maximum", call.ty(), &[left, right]),
    };
    call.args()
        .into_iter()
        .flat_map(|arg| lanes_of(builder, arg))
        .reduce(combine)
}
