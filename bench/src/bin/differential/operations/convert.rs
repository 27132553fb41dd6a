//! Conversions between types.

use super::Family;
use super::float::{below_power, in_reference, power};
use super::memory::{Memory, reserve};
use crate::draft::{Draft, Value};
use crate::types::{FLOATS, Scalar, Ty, WIDTHS, int};

pub fn numbers(family: &mut Family) {
    for bits in WIDTHS {
        let to = Scalar::Int(bits);
        let is_wider = move |ty: &Ty| ty.is_int() && ty.bits() > bits;
        family.add(format!("trunc to {to}"), is_wider, move |draft, x| {
            draft.cast("trunc", x, to)
        });
        for op in ["zext", "sext"] {
            let is_narrower = move |ty: &Ty| ty.is_int() && ty.bits() < bits;
            family.add(format!("{op} to {to}"), is_narrower, move |draft, x| {
                draft.cast(op, x, to)
            });
        }
        for op in ["fptosi", "fptoui"] {
            family.add(format!("{op} to {to}"), Ty::is_float, move |draft, x| {
                let x = in_range(draft, x, bits, op == "fptosi");
                draft.cast(op, &x, to)
            });
            family.add(
                format!("{op}.sat to {to}"),
                Ty::is_float,
                move |draft, x| {
                    let gpu = |draft: &mut Draft| {
                        draft.call(&x.ty.with_lane(to), &format!("llvm.{op}.sat"), &[x])
                    };
                    if bits <= 128 {
                        return gpu(draft);
                    }
                    draft.spelt_apart(gpu, |draft| saturate_on_host(draft, op, x, bits))
                },
            );
        }
    }
    for to in FLOATS {
        for op in ["sitofp", "uitofp"] {
            family.add(format!("{op} to {to}"), Ty::is_int, move |draft, x| {
                to_float(draft, op, x, to)
            });
        }
        let is_narrower = move |ty: &Ty| ty.is_float() && ty.bits() < to.bits();
        family.add(format!("fpext to {to}"), is_narrower, move |draft, x| {
            draft.cast("fpext", x, to)
        });
        let is_wider = move |ty: &Ty| ty.is_float() && ty.bits() > to.bits();
        family.add(format!("fptrunc to {to}"), is_wider, move |draft, x| {
            draft.cast("fptrunc", x, to)
        });
        for (number, mode) in ["towardzero", "tonearest", "upward", "downward"]
            .into_iter()
            .enumerate()
        {
            let takes = move |ty: &Ty| is_wider(ty) && ty.bits() <= 64;
            family.add(
                format!("fptrunc.round {mode} to {to}"),
                takes,
                move |draft, x| {
                    let ty = x.ty.with_lane(to);
                    let call =
                        format!("call {ty} @llvm.fptrunc.round({x}, metadata !\"round.{mode}\")");
                    draft.spelt_apart(
                        |draft| draft.emit(&ty, call),
                        |draft| round_on_host(draft, x, to, number),
                    )
                },
            );
        }
    }
}

/// Replaces with zero what the integer can't hold.
fn in_range(draft: &mut Draft, x: &Value, bits: u32, signed: bool) -> Value {
    if signed && bits == 1 {
        let size = below_power(draft, x, 1);
        return draft.call(&x.ty, "llvm.copysign", &[&size, &power(&x.ty, 0, true)]);
    }
    let small = below_power(draft, x, bits as i32 - i32::from(signed));
    if signed {
        small
    } else {
        draft.call(&x.ty, "llvm.fabs", &[&small])
    }
}

/// x86 has no saturating conversion to more than 128 bits.
fn saturate_on_host(draft: &mut Draft, op: &str, x: &Value, bits: u32) -> Value {
    let (is_signed, ty) = (op == "fptosi", x.ty.with_lane(Scalar::Int(bits)));
    let most = draft.binary_with("lshr", &Value::splat(&ty, -1), u32::from(is_signed));
    let least = draft.binary_with("xor", &most, -1);
    let wide = match x.ty.lane() {
        Some(Scalar::Quad) => x.clone(),
        _ => draft.cast("fpext", x, Scalar::Double),
    };
    let exponent = bits as i32 - i32::from(is_signed);
    let lowest = if is_signed {
        power(&wide.ty, exponent, true)
    } else {
        Value::zero(&wide.ty)
    };
    let fitting = in_range(draft, &wide, bits, is_signed);
    let mut result = draft.cast(op, &fitting, Scalar::Int(bits));
    for (predicate, limit, outcome) in [
        ("oge", power(&wide.ty, exponent, false), most),
        ("ole", lowest, least),
    ] {
        let is_beyond = draft.compare(&format!("fcmp {predicate}"), &wide, &limit);
        result = draft.select(&is_beyond, &outcome, &result);
    }
    result
}

/// x86 goes to a 16-bit float by way of `float`, and misses a `float`'s overflow from more than 128 bits. The host
/// therefore rounds to odd first, in integers.
fn to_float(draft: &mut Draft, op: &str, x: &Value, to: Scalar) -> Value {
    let rounds_twice = to.bits() == 16 && x.ty.bits() > 24;
    let may_overflow = to == Scalar::Float && x.ty.bits() > 128;
    if op == "uitofp" && to == Scalar::Quad && x.ty.bits() > 128 {
        // x86 takes the top bit for a sign.
        return draft.spelt_apart(
            |draft| draft.cast(op, x, to),
            |draft| {
                let positive = draft.cast("zext", x, Scalar::Int(2 * x.ty.bits()));
                draft.cast("sitofp", &positive, to)
            },
        );
    }
    if !rounds_twice && !may_overflow {
        return draft.cast(op, x, to);
    }
    let on_host = |draft: &mut Draft| {
        let no = Value::splat(&int(1), false);
        let size = if op == "sitofp" {
            draft.call(&x.ty, "llvm.abs", &[x, &no])
        } else {
            x.clone()
        };
        let zeros = draft.call(&x.ty, "llvm.ctlz", &[&size, &no]);
        let cut = draft.call(
            &x.ty,
            "llvm.usub.sat",
            &[&Value::splat(&x.ty, x.ty.bits().saturating_sub(48)), &zeros],
        );
        let kept = draft.binary("lshr", &size, &cut);
        let back = draft.binary("shl", &kept, &cut);
        let is_inexact = draft.compare("icmp ne", &back, &size);
        let sticky = draft.cast("zext", &is_inexact, Scalar::Int(x.ty.bits()));
        let odd = draft.binary("or", &kept, &sticky);
        let odd = draft.binary("shl", &odd, &cut);
        let mut exact = draft.cast("uitofp", &odd, Scalar::Double);
        if op == "sitofp" {
            let is_negative = draft.compare("icmp slt", x, &Value::zero(&x.ty));
            let negated = draft.emit(&exact.ty, format!("fneg {exact}"));
            exact = draft.select(&is_negative, &negated, &exact);
        }
        draft.cast("fptrunc", &exact, to)
    };
    draft.spelt_apart(|draft| draft.cast(op, x, to), on_host)
}

fn round_on_host(draft: &mut Draft, x: &Value, to: Scalar, mode: usize) -> Value {
    let fraction = to.fraction_bits().expect("the type is a float");
    let bias = (1 << (to.bits() - fraction - 2)) - 1;
    let format = [mode as u32, fraction, bias].map(|number| Value::splat(&int(32), number));
    let rounded = in_reference(draft, "round_to_format", &[x], &format);
    draft.cast("fptrunc", &rounded, to)
}

pub fn bits(family: &mut Family) {
    let total = |ty: &Ty| ty.bits() * ty.lanes();
    family.add(
        "bitcast to an integer",
        move |ty| (1..=256).contains(&total(ty)),
        move |draft, x| bitcast(draft, x, &int(total(&x.ty))),
    );
    for lane in [1, 4, 8, 16, 32, 64]
        .map(Scalar::Int)
        .into_iter()
        .chain(FLOATS)
    {
        let divides = move |ty: &Ty| {
            total(ty).is_multiple_of(lane.bits()) && (1..=32).contains(&(total(ty) / lane.bits()))
        };
        family.add(
            format!("bitcast to lanes of {lane}"),
            divides,
            move |draft, x| {
                let to = match total(&x.ty) / lane.bits() {
                    1 => Ty::Scalar(lane),
                    lanes => Ty::Vector(lane, lanes),
                };
                bitcast(draft, x, &to)
            },
        );
    }
}

fn bitcast(draft: &mut Draft, x: &Value, to: &Ty) -> Value {
    let x = draft.without_nans(x);
    let result = draft.spelt_apart(
        |draft| draft.emit(to, format!("bitcast {x} to {to}")),
        |draft| bitcast_by_shifts(draft, &x, to),
    );
    draft.without_nans(&result)
}

/// x86's own `bitcast` misplaces lanes of less than a byte.
fn bitcast_by_shifts(draft: &mut Draft, x: &Value, to: &Ty) -> Value {
    let all = Scalar::Int(x.ty.bits() * x.ty.lanes());
    let lanes = draft.cast("bitcast", x, Scalar::Int(x.ty.bits()));
    let mut whole = Value::zero(&Ty::Scalar(all));
    for index in 0..x.ty.lanes() {
        let lane = if x.ty.is_vector() {
            draft.part(&lanes, index as usize)
        } else {
            lanes.clone()
        };
        let wide = draft.cast("zext", &lane, all);
        let placed = draft.binary_with("shl", &wide, index * x.ty.bits());
        whole = draft.binary("or", &whole, &placed);
    }
    // x86 also gets single bits wrong when it can see that they are a `bfloat`'s.
    let slot = reserve(draft, Memory::Stack, whole.ty.room());
    draft.line(format!("store volatile {whole}, {slot}"));
    let whole = draft.emit(&whole.ty, format!("load volatile {}, {slot}", whole.ty));
    let lane = |draft: &mut Draft, index: usize| {
        let shifted = draft.binary_with("lshr", &whole, index as u32 * to.bits());
        let bits = draft.cast("trunc", &shifted, Scalar::Int(to.bits()));
        draft.cast("bitcast", &bits, to.lane().expect("the type has lanes"))
    };
    if to.is_vector() {
        draft.assemble(to, lane)
    } else {
        lane(draft, 0)
    }
}
