//! Does a `bitcast` between vectors lane by lane, where neither's lanes are made of whole lanes of the other.
//!
//! The optimizer folds such a cast of a constant as if they were.
//!
//! ```text
//! bitcast <2 x i48> %v to <3 x i32>   =>   shifts, and an `insertelement` for each of the three lanes
//! ```

use kpipe_llvm::ir::{Builder, Module, Opcode, Shape, Type, Value};

use crate::support::lanes::lanes_of;
use crate::support::rewrite::mend_each;

pub fn run(module: Module<'_>) -> bool {
    mend_each(module, |at| {
        if at.op() != Opcode::BitCast {
            return false;
        }
        let (value, to) = (at.operand(0), at.ty());
        let (Shape::Vector(_, lanes), Shape::Vector(new_lane, new_lanes)) =
            (value.ty().shape(), to.shape())
        else {
            return false;
        };
        if lanes.is_multiple_of(new_lanes) || new_lanes.is_multiple_of(lanes) {
            return false;
        }
        let builder = Builder::before(at);
        let bits = module.bits_of(value.ty().scalar());
        let as_integers = value.ty().with_scalar(module.int(bits as u32));
        let old = lanes_of(&builder, builder.cast(Opcode::BitCast, value, as_integers));
        let new_bits = module.bits_of(new_lane);
        at.replace((0..new_lanes).fold(to.poison().value(), |so_far, index| {
            let start = u64::from(index) * new_bits;
            let lane = bits_at(&builder, &old, start, module.int(new_bits as u32));
            let lane = builder.cast(Opcode::BitCast, lane, new_lane);
            builder.insert_element(so_far, lane, builder.i32(index.into()))
        }));
        true
    })
}

/// The integer of type `ty` that starts at bit `start` of the lanes.
fn bits_at<'m>(builder: &Builder<'m>, lanes: &[Value<'m>], start: u64, ty: Type<'m>) -> Value<'m> {
    let width = |ty: Type<'_>| u64::from(ty.int_bits().unwrap_or(1));
    let (lane_type, end) = (lanes[0].ty(), start + width(ty));
    let overlapping = start / width(lane_type)..end.div_ceil(width(lane_type));
    overlapping.fold(ty.zero().value(), |so_far, index| {
        let lane_start = index * width(lane_type);
        let below = lane_type.splat(start.saturating_sub(lane_start) as i64);
        let piece = builder.binary(Opcode::LShr, lanes[index as usize], below);
        let place = ty.splat(lane_start.saturating_sub(start) as i64);
        let piece = builder.binary(Opcode::Shl, builder.resize_int(piece, ty, false), place);
        builder.binary(Opcode::Or, so_far, piece)
    })
}
