//! Operations on the lanes of vectors and the fields of aggregates.

use super::float::without_zeros;
use super::{Family, any};
use crate::draft::{Draft, Value};
use crate::types::{Scalar, Ty, int};

fn lane_type(vector: &Value) -> Ty {
    vector.ty.parts().swap_remove(0)
}

fn with_lanes(ty: &Ty, lanes: u32) -> Ty {
    Ty::Vector(ty.lane().expect("the type has lanes"), lanes)
}

pub fn mask_for(draft: &mut Draft, ty: &Ty) -> Value {
    draft.operand(&ty.with_lane(Scalar::Int(1)))
}

pub fn parts(family: &mut Family) {
    let has_parts = |ty: &Ty| !ty.parts().is_empty();
    family.add("freeze", any, |draft, x| {
        draft.emit(&x.ty, format!("freeze {x}"))
    });
    family.add("select", any, |draft, x| {
        let (condition, y) = (draft.operand(&int(1)), draft.operand(&x.ty));
        draft.select(&condition, x, &y)
    });
    family.add("select by lane", Ty::is_vector, |draft, x| {
        let (mask, y) = (mask_for(draft, &x.ty), draft.operand(&x.ty));
        draft.select(&mask, x, &y)
    });
    family.add("extract", has_parts, |draft, x| {
        let index = draft.rng.usize(..x.ty.parts().len());
        draft.part(x, index)
    });
    family.add("insert", has_parts, |draft, x| {
        let index = draft.rng.usize(..x.ty.parts().len());
        let part = draft.operand(&x.ty.parts()[index]);
        draft.with_part(x, index, &part)
    });
    family.add("extract at run time", Ty::is_vector, |draft, x| {
        let index = draft.index_below(x.ty.parts().len());
        draft.emit(&lane_type(x), format!("extractelement {x}, {index}"))
    });
    family.add("insert at run time", Ty::is_vector, |draft, x| {
        let (lane, index) = (
            draft.operand(&lane_type(x)),
            draft.index_below(x.ty.parts().len()),
        );
        draft.emit(&x.ty, format!("insertelement {x}, {lane}, {index}"))
    });
    for lanes in [2, 3, 4] {
        family.add(
            format!("build {lanes} lanes"),
            Ty::is_scalar,
            move |draft, x| {
                draft.assemble(&with_lanes(&x.ty, lanes), |draft, index| match index {
                    1 => x.clone(),
                    _ => draft.operand(&x.ty),
                })
            },
        );
        family.add(
            format!("shuffle to {lanes} lanes"),
            Ty::is_vector,
            move |draft, x| shuffle(draft, x, lanes),
        );
    }
    family.add("shuffle", Ty::is_vector, |draft, x| {
        shuffle(draft, x, x.ty.lanes())
    });
}

fn shuffle(draft: &mut Draft, x: &Value, lanes: u32) -> Value {
    let y = draft.operand(&x.ty);
    let picks: Vec<_> = (0..lanes)
        .map(|_| format!("i32 {}", draft.rng.u32(..2 * x.ty.lanes())))
        .collect();
    let picks = picks.join(", ");
    draft.emit(
        &with_lanes(&x.ty, lanes),
        format!("shufflevector {x}, {y}, <{lanes} x i32> <{picks}>"),
    )
}

pub fn intrinsics(family: &mut Family) {
    reductions(family);
    rearrangements(family);
    predicated(family);
}

fn reductions(family: &mut Family) {
    let of_ints = |ty: &Ty| ty.is_vector() && ty.is_int();
    let of_floats = |ty: &Ty| ty.is_vector() && ty.is_float();
    let reduce = |draft: &mut Draft, op: &str, args: &[&Value]| {
        draft.call(
            &lane_type(args[args.len() - 1]),
            &format!("llvm.vector.reduce.{op}"),
            args,
        )
    };
    for op in [
        "add", "mul", "and", "or", "xor", "smin", "smax", "umin", "umax",
    ] {
        family.add(format!("reduce.{op}"), of_ints, move |draft, x| {
            reduce(draft, op, &[x])
        });
    }
    for op in ["fmin", "fmax", "fminimum", "fmaximum"] {
        family.add(format!("reduce.{op}"), of_floats, move |draft, x| {
            let result = reduce(draft, op, &[x]);
            without_zeros(draft, &result)
        });
    }
    for op in ["fadd", "fmul"] {
        family.add(format!("reduce.{op}"), of_floats, move |draft, x| {
            let start = draft.operand(&lane_type(x));
            reduce(draft, op, &[&start, x])
        });
    }
    let is_mask = |ty: &Ty| ty.is_vector() && ty.lane() == Some(Scalar::Int(1));
    family.add("cttz.elts", is_mask, |draft, x| {
        let zero_is_poison = Value::splat(&int(1), false);
        draft.call(
            &int(32),
            "llvm.experimental.cttz.elts",
            &[x, &zero_is_poison],
        )
    });
    family.add("get.active.lane.mask", is_mask, |draft, x| {
        let (base, limit) = (draft.index_below(8), draft.index_below(16));
        draft.call(&x.ty, "llvm.get.active.lane.mask", &[&base, &limit])
    });
    family.add("extract.last.active", Ty::is_vector, |draft, x| {
        let (mask, otherwise) = (mask_for(draft, &x.ty), draft.operand(&lane_type(x)));
        let name = "llvm.experimental.vector.extract.last.active";
        let gpu = |draft: &mut Draft| draft.call(&otherwise.ty, name, &[x, &mask, &otherwise]);
        draft.spelt_apart(gpu, |draft| {
            (0..x.ty.parts().len()).fold(otherwise.clone(), |last, index| {
                let (is_active, lane) = (draft.part(&mask, index), draft.part(x, index));
                draft.select(&is_active, &lane, &last)
            })
        })
    });
}

fn rearrangements(family: &mut Family) {
    let is_even = |ty: &Ty| ty.is_vector() && ty.lanes().is_multiple_of(2);
    let half = |x: &Value| with_lanes(&x.ty, x.ty.lanes() / 2);
    let i32 = |number: u32| Value::splat(&int(32), number);
    family.add("reverse", Ty::is_vector, |draft, x| {
        draft.call(&x.ty, "llvm.vector.reverse", &[x])
    });
    for side in ["left", "right"] {
        family.add(format!("splice.{side}"), is_even, move |draft, x| {
            let y = draft.operand(&x.ty);
            draft.call(
                &x.ty,
                &format!("llvm.vector.splice.{side}"),
                &[x, &y, &i32(1)],
            )
        });
    }
    family.add(
        "interleave2",
        |ty| ty.is_vector() && ty.lanes() <= 8,
        |draft, x| {
            let y = draft.operand(&x.ty);
            draft.call(
                &with_lanes(&x.ty, 2 * x.ty.lanes()),
                "llvm.vector.interleave2",
                &[x, &y],
            )
        },
    );
    family.add("deinterleave2", is_even, move |draft, x| {
        draft.call(
            &Ty::Struct(vec![half(x); 2]),
            "llvm.vector.deinterleave2",
            &[x],
        )
    });
    family.add("vector.extract", is_even, move |draft, x| {
        let start = Value::splat(&int(64), half(x).lanes());
        draft.call(&half(x), "llvm.vector.extract", &[x, &start])
    });
    family.add("vector.insert", is_even, move |draft, x| {
        let (part, start) = (
            draft.operand(&half(x)),
            Value::splat(&int(64), half(x).lanes()),
        );
        draft.call(&x.ty, "llvm.vector.insert", &[x, &part, &start])
    });
    family.add(
        "stepvector",
        |ty| ty.is_vector() && ty.is_int() && ty.bits() >= 8,
        |draft, x| {
            let steps = draft.call(&x.ty, "llvm.stepvector", &[]);
            draft.binary("add", x, &steps)
        },
    );
    family.add("compress", Ty::is_vector, move |draft, x| {
        let (mask, rest) = (mask_for(draft, &x.ty), draft.operand(&x.ty));
        let gpu = |draft: &mut Draft| {
            draft.call(
                &x.ty,
                "llvm.experimental.vector.compress",
                &[x, &mask, &rest],
            )
        };
        draft.spelt_apart(gpu, |draft| {
            let (mut result, mut count) = (rest.clone(), i32(0));
            for index in 0..x.ty.parts().len() {
                let (is_active, lane) = (draft.part(&mask, index), draft.part(x, index));
                let with_lane =
                    draft.emit(&x.ty, format!("insertelement {result}, {lane}, {count}"));
                result = draft.select(&is_active, &with_lane, &result);
                let step = draft.cast("zext", &is_active, Scalar::Int(32));
                count = draft.binary("add", &count, &step);
            }
            result
        })
    });
    let is_square = |ty: &Ty| ty.is_vector() && ty.lanes() == 4;
    // The host would share LLVM's lowering, which misplaces the columns of odd integers.
    family.add("matrix.transpose", is_square, move |draft, x| {
        draft.spelt_apart(
            |gpu| gpu.call(&x.ty, "llvm.matrix.transpose", &[x, &i32(2), &i32(2)]),
            |host| host.assemble(&x.ty, |host, at| host.part(x, at % 2 * 2 + at / 2)),
        )
    });
    let is_int_square = move |ty: &Ty| is_square(ty) && ty.is_int();
    family.add("matrix.multiply", is_int_square, move |draft, x| {
        let (y, two) = (draft.operand(&x.ty), i32(2));
        let sum = |host: &mut Draft, at: usize| {
            let [first, second] = [0, 1].map(|step| {
                let left = host.part(x, 2 * step + at % 2);
                let right = host.part(&y, at / 2 * 2 + step);
                host.binary("mul", &left, &right)
            });
            host.binary("add", &first, &second)
        };
        draft.spelt_apart(
            |gpu| gpu.call(&x.ty, "llvm.matrix.multiply", &[x, &y, &two, &two, &two]),
            |host| host.assemble(&x.ty, sum),
        )
    });
}

/// The `llvm.vp` intrinsics, with every lane switched on.
fn predicated(family: &mut Family) {
    for (op, is_float) in [("add", false), ("mul", false), ("fadd", true)] {
        let takes = move |ty: &Ty| ty.is_vector() && ty.is_float() == is_float;
        family.add(format!("vp.{op}"), takes, move |draft, x| {
            let y = draft.operand(&x.ty);
            let mask = Value::splat(&x.ty.with_lane(Scalar::Int(1)), true);
            let length = Value::splat(&int(32), x.ty.lanes());
            let gpu = |draft: &mut Draft| {
                draft.call(&x.ty, &format!("llvm.vp.{op}"), &[x, &y, &mask, &length])
            };
            draft.spelt_apart(gpu, |draft| draft.binary(op, x, &y))
        });
    }
}
