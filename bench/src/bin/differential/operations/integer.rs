//! Operations on integers and vectors of them.

use super::Family;
use crate::draft::{Draft, Value};
use crate::types::{Scalar::Int, Ty, int};

fn at_least(bits: u32) -> impl Fn(&Ty) -> bool {
    move |ty| ty.is_int() && ty.bits() >= bits
}

/// The shift and the extension that suit a signedness, which intrinsics spell `s` or `u`.
const SIGNS: [(&str, &str, &str); 2] = [("s", "ashr", "sext"), ("u", "lshr", "zext")];

fn shift_amount(draft: &mut Draft, ty: &Ty) -> Value {
    let any = draft.operand(ty);
    draft.binary_with("urem", &any, ty.bits())
}

/// Neither 0 nor -1.
fn divisor(draft: &mut Draft, ty: &Ty) -> Value {
    let any = draft.operand(ty);
    let next = draft.binary_with("add", &any, 1);
    let is_unsafe = draft.compare("icmp ule", &next, &Value::splat(ty, 1));
    draft.select(&is_unsafe, &Value::splat(ty, 1), &any)
}

pub fn instructions(family: &mut Family) {
    for op in ["add", "sub", "mul", "and", "or", "xor"] {
        family.add(op, Ty::is_int, move |draft, x| {
            let y = draft.operand(&x.ty);
            draft.binary(op, x, &y)
        });
    }
    for op in ["udiv", "urem", "sdiv", "srem"] {
        family.add(op, at_least(2), move |draft, x| {
            let y = divisor(draft, &x.ty);
            draft.binary(op, x, &y)
        });
        family.add(format!("{op} by 7"), at_least(4), move |draft, x| {
            draft.binary_with(op, x, 7)
        });
    }
    for op in ["shl", "lshr", "ashr"] {
        family.add(op, Ty::is_int, move |draft, x| {
            let amount = shift_amount(draft, &x.ty);
            draft.binary(op, x, &amount)
        });
        family.add(
            format!("{op} by a constant"),
            Ty::is_int,
            move |draft, x| {
                let amount = draft.rng.u32(..x.ty.bits());
                draft.binary_with(op, x, amount)
            },
        );
    }
    for predicate in [
        "eq", "ne", "ugt", "uge", "ult", "ule", "sgt", "sge", "slt", "sle",
    ] {
        family.add(format!("icmp {predicate}"), Ty::is_int, move |draft, x| {
            let y = draft.operand(&x.ty);
            draft.compare(&format!("icmp {predicate}"), x, &y)
        });
    }
}

/// Sequences that the back end turns into one instruction.
pub fn idioms(family: &mut Family) {
    for (sign, shift, extend) in SIGNS {
        let wide = |x: &Value| Int(2 * x.ty.bits());
        let narrow = |ty: &Ty| at_least(4)(ty) && ty.bits() <= 64;
        for op in ["add", "mul"] {
            family.add(
                format!("{extend} of {op} n{sign}w"),
                narrow,
                move |draft, x| {
                    let y = draft.operand(&x.ty);
                    let [x, y] = [x, &y].map(|v| draft.binary_with(shift, v, v.ty.bits() / 2 + 1));
                    let result = draft.binary(&format!("{op} n{sign}w"), &x, &y);
                    draft.cast(extend, &result, wide(&x))
                },
            );
        }
        for kept in [1, 2, 3] {
            let name = format!("{extend} of shl n{sign}w that keeps {kept} bits");
            family.add(name, narrow, move |draft, x| {
                let amount = x.ty.bits() - kept;
                let small = draft.binary_with(shift, x, amount);
                let result = draft.binary_with(&format!("shl n{sign}w"), &small, amount);
                draft.cast(extend, &result, wide(x))
            });
        }
        family.add(format!("shl of {extend}"), narrow, move |draft, x| {
            let amount = x.ty.bits() - draft.rng.u32(..3);
            let extended = draft.cast(extend, x, wide(x));
            draft.binary_with("shl", &extended, amount)
        });
        for (_, _, other) in SIGNS {
            family.add(
                format!("high half of {extend} * {other}"),
                narrow,
                move |draft, x| {
                    let y = draft.operand(&x.ty);
                    let (left, right) = (
                        draft.cast(extend, x, wide(x)),
                        draft.cast(other, &y, wide(x)),
                    );
                    let product = draft.binary("mul", &left, &right);
                    let high = draft.binary_with("lshr", &product, x.ty.bits());
                    draft.cast("trunc", &high, Int(x.ty.bits()))
                },
            );
        }
        family.add(format!("mask of {shift}"), at_least(4), move |draft, x| {
            let start = draft.rng.u32(..x.ty.bits());
            let length = draft.rng.u32(1..x.ty.bits().min(64));
            let shifted = draft.binary_with(shift, x, start);
            draft.binary_with("and", &shifted, (1_u64 << length) - 1)
        });
        family.add(format!("{shift} of shl"), at_least(4), move |draft, x| {
            let (left, right) = (draft.rng.u32(..x.ty.bits()), draft.rng.u32(..x.ty.bits()));
            let shifted = draft.binary_with("shl", x, left);
            draft.binary_with(shift, &shifted, right)
        });
        family.add(
            format!("{shift} that may shift all out"),
            at_least(8),
            move |draft, x| {
                let amount = draft.operand(&x.ty);
                let fits = draft.compare("icmp ult", &amount, &Value::splat(&x.ty, x.ty.bits()));
                let shifted = draft.binary(shift, x, &amount);
                draft.select(&fits, &shifted, &Value::zero(&x.ty))
            },
        );
        family.add(
            format!("{sign}div and {sign}rem"),
            at_least(2),
            move |draft, x| {
                let y = divisor(draft, &x.ty);
                let quotient = draft.binary(&format!("{sign}div"), x, &y);
                let remainder = draft.binary(&format!("{sign}rem"), x, &y);
                draft.binary("xor", &quotient, &remainder)
            },
        );
    }
    family.add("multiply and add", Ty::is_int, |draft, x| {
        let (y, z) = (draft.operand(&x.ty), draft.operand(&x.ty));
        let product = draft.binary("mul", x, &y);
        draft.binary("add", &product, &z)
    });
}

pub fn intrinsics(family: &mut Family) {
    let no = || Value::splat(&int(1), false);
    for name in ["ctpop", "bitreverse"] {
        family.add(name, Ty::is_int, move |draft, x| {
            draft.call(&x.ty, &format!("llvm.{name}"), &[x])
        });
    }
    let has_even_bytes = |ty: &Ty| ty.is_int() && ty.bits().is_multiple_of(16);
    family.add("bswap", has_even_bytes, |draft, x| {
        draft.call(&x.ty, "llvm.bswap", &[x])
    });
    for name in ["abs", "ctlz", "cttz"] {
        family.add(name, Ty::is_int, move |draft, x| {
            draft.call(&x.ty, &format!("llvm.{name}"), &[x, &no()])
        });
    }
    for name in ["fshl", "fshr"] {
        family.add(name, Ty::is_int, move |draft, x| {
            let (y, amount) = (draft.operand(&x.ty), draft.operand(&x.ty));
            funnel_shift(draft, name, [x, &y, &amount])
        });
        family.add(
            format!("{name} as a rotation"),
            Ty::is_int,
            move |draft, x| {
                let amount = draft.constant(&x.ty);
                funnel_shift(draft, name, [x, x, &amount])
            },
        );
    }
    binary_intrinsic(family, "clmul".to_owned(), Ty::clone);
    for (sign, shift, _) in SIGNS {
        for op in ["min", "max", "add.sat", "sub.sat"] {
            binary_intrinsic(family, format!("{sign}{op}"), Ty::clone);
        }
        for op in ["add", "sub", "mul"] {
            binary_intrinsic(family, format!("{sign}{op}.with.overflow"), |ty| {
                Ty::Struct(vec![ty.clone(), ty.with_lane(Int(1))])
            });
        }
        binary_intrinsic(family, format!("{sign}cmp"), |ty| ty.with_lane(Int(8)));
        family.add(format!("{sign}shl.sat"), Ty::is_int, move |draft, x| {
            let amount = shift_amount(draft, &x.ty);
            draft.call(&x.ty, &format!("llvm.{sign}shl.sat"), &[x, &amount])
        });
        for op in ["mul.fix", "mul.fix.sat", "div.fix", "div.fix.sat"] {
            family.add(format!("{sign}{op}"), at_least(7), move |draft, x| {
                let mut y = divisor(draft, &x.ty);
                let mut x = x.clone();
                // Without saturation an overflow is undefined.
                if !op.ends_with(".sat") {
                    x = draft.binary_with(shift, &x, x.ty.bits() / 2 + 1);
                }
                if op == "mul.fix" {
                    y = draft.binary_with(shift, &y, x.ty.bits() / 2);
                }
                let scale = Value::splat(&int(32), 2);
                let call = |draft: &mut Draft, args: &[&Value]| {
                    draft.call(
                        &args[0].ty,
                        &format!("llvm.{sign}{op}"),
                        &[args[0], args[1], &scale],
                    )
                };
                draft.spelt_apart(
                    |draft| call(draft, &[&x, &y]),
                    |draft| draft.per_lane(&x.ty, &[&x, &y], call),
                )
            });
        }
    }
}

fn binary_intrinsic(family: &mut Family, name: String, result: fn(&Ty) -> Ty) {
    family.add(name.clone(), Ty::is_int, move |draft, x| {
        let y = draft.operand(&x.ty);
        draft.call(&result(&x.ty), &format!("llvm.{name}"), &[x, &y])
    });
}

/// The host shifts both halves as one integer of twice the width, since x86 lacks the widest odd funnel shifts.
fn funnel_shift(draft: &mut Draft, name: &str, args: [&Value; 3]) -> Value {
    let (ty, bits) = (&args[0].ty, args[0].ty.bits());
    let gpu = |draft: &mut Draft| draft.call(ty, &format!("llvm.{name}"), &args);
    draft.spelt_apart(gpu, |draft| {
        let count = draft.binary_with("urem", args[2], bits);
        let [high, low, mut count] =
            [args[0], args[1], &count].map(|arg| draft.cast("zext", arg, Int(2 * bits)));
        if name == "fshl" {
            count = draft.binary("sub", &Value::splat(&count.ty, bits), &count);
        }
        let high = draft.binary_with("shl", &high, bits);
        let both = draft.binary("or", &high, &low);
        let shifted = draft.binary("lshr", &both, &count);
        draft.cast("trunc", &shifted, Int(bits))
    })
}
