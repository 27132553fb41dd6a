//! Operations on floats and vectors of them.

use super::Family;
use crate::draft::{Draft, Value};
use crate::number::Number;
use crate::types::{Scalar, Ty, int};

/// The most that libdevice's functions are documented to be off by, with room for the host's own error.
const MATHS_ULPS: u32 = 6;

/// `value` where its size is below `2^exponent`, and zero elsewhere.
pub fn below_power(draft: &mut Draft, value: &Value, exponent: i32) -> Value {
    let limit = power(&value.ty, exponent, false);
    let size = draft.call(&value.ty, "llvm.fabs", &[value]);
    let fits = draft.compare("fcmp olt", &size, &limit);
    draft.select(&fits, value, &Value::zero(&value.ty))
}

pub fn power(ty: &Ty, exponent: i32, negative: bool) -> Value {
    let lane = ty.lane().expect("the type is a float");
    Value::splat(ty, Number::power_of_two(lane, exponent, negative).literal())
}

/// Replaces both zeros with 2, after an operation that may give either.
pub fn without_zeros(draft: &mut Draft, value: &Value) -> Value {
    let is_zero = draft.compare("fcmp oeq", value, &Value::zero(&value.ty));
    draft.select(&is_zero, &power(&value.ty, 1, false), value)
}

/// Calls a function of `reference.c` on each lane, in `double`.
pub fn in_reference(draft: &mut Draft, name: &str, args: &[&Value], rest: &[Value]) -> Value {
    let double = Ty::Scalar(Scalar::Double);
    let wide: Vec<_> = args
        .iter()
        .map(|arg| draft.cast("fpext", arg, Scalar::Double))
        .collect();
    draft.per_lane(
        &wide[0].ty,
        &wide.iter().collect::<Vec<_>>(),
        |draft, lanes| {
            let args: Vec<_> = lanes.iter().copied().chain(rest).collect();
            draft.call(&double, name, &args)
        },
    )
}

pub fn instructions(family: &mut Family) {
    for op in ["fadd", "fsub", "fmul", "fdiv", "frem"] {
        family.add(op, Ty::is_float, move |draft, x| {
            let y = draft.operand(&x.ty);
            draft.binary(op, x, &y)
        });
    }
    family.add("fneg", Ty::is_float, |draft, x| {
        draft.emit(&x.ty, format!("fneg {x}"))
    });
    family.add("fadd of fmul", Ty::is_float, |draft, x| {
        let (y, z) = (draft.operand(&x.ty), draft.operand(&x.ty));
        let product = draft.binary("fmul", x, &y);
        draft.binary("fadd", &product, &z)
    });
    family.add("reciprocal", Ty::is_float, |draft, x| {
        draft.binary("fdiv", &power(&x.ty, 0, false), x)
    });
    let predicates = ["oeq", "ogt", "oge", "olt", "ole", "one", "ord"];
    let unordered = ["ueq", "ugt", "uge", "ult", "ule", "une", "uno"];
    for predicate in predicates.into_iter().chain(unordered) {
        family.add(
            format!("fcmp {predicate}"),
            Ty::is_float,
            move |draft, x| {
                let y = draft.operand(&x.ty);
                draft.compare(&format!("fcmp {predicate}"), x, &y)
            },
        );
    }
    for predicate in ["olt", "ugt"] {
        family.add(
            format!("select by {predicate}"),
            Ty::is_float,
            move |draft, x| {
                let y = draft.operand(&x.ty);
                let holds = draft.compare(&format!("fcmp {predicate}"), x, &y);
                draft.select(&holds, x, &y)
            },
        );
    }
}

pub fn intrinsics(family: &mut Family) {
    let roundings = [
        "floor",
        "ceil",
        "trunc",
        "rint",
        "nearbyint",
        "round",
        "roundeven",
    ];
    for name in ["fabs", "sqrt", "canonicalize", "arithmetic.fence"]
        .into_iter()
        .chain(roundings)
    {
        family.add(name, Ty::is_float, move |draft, x| {
            let gpu = |draft: &mut Draft| draft.call(&x.ty, &format!("llvm.{name}"), &[x]);
            match name {
                // Both give their operand back, and x86 lacks them for some types.
                "canonicalize" | "arithmetic.fence" => draft.spelt_apart(gpu, |_| x.clone()),
                _ => gpu(draft),
            }
        });
    }
    for name in [
        "minnum",
        "maxnum",
        "minimum",
        "maximum",
        "minimumnum",
        "maximumnum",
    ] {
        family.add(name, Ty::is_float, move |draft, x| {
            let y = draft.operand(&x.ty);
            let result = draft.call(&x.ty, &format!("llvm.{name}"), &[x, &y]);
            match name {
                "minnum" | "maxnum" => without_zeros(draft, &result),
                _ => result,
            }
        });
    }
    family.add("copysign", Ty::is_float, |draft, x| {
        let sign = draft.operand(&x.ty);
        let sign = draft.without_nans(&sign);
        draft.call(&x.ty, "llvm.copysign", &[x, &sign])
    });
    family.add("fma", Ty::is_float, fma);
    // Doubling is exact, so it makes no difference whether the product is rounded.
    family.add("fmuladd", Ty::is_float, |draft, x| {
        let (x, z) = (below_power(draft, x, 14), draft.operand(&x.ty));
        draft.call(&x.ty, "llvm.fmuladd", &[&x, &power(&x.ty, 1, false), &z])
    });
    family.add("is.fpclass", Ty::is_float, |draft, x| {
        let classes = draft.rng.u32(..256) << 2 | if draft.rng.bool() { 3 } else { 0 };
        let classes = Value::splat(&int(32), classes);
        draft.call(
            &x.ty.with_lane(Scalar::Int(1)),
            "llvm.is.fpclass",
            &[x, &classes],
        )
    });
    family.add("ldexp", Ty::is_float, |draft, x| {
        let exponent = draft.operand(&x.ty.with_lane(Scalar::Int(32)));
        let exponent = draft.binary_with("srem", &exponent, 300);
        draft.call(&x.ty, "llvm.ldexp", &[x, &exponent])
    });
    family.add("frexp", Ty::is_float, |draft, x| {
        let finite = below_power(draft, x, 20_000);
        let ty = Ty::Struct(vec![x.ty.clone(), x.ty.with_lane(Scalar::Int(32))]);
        draft.call(&ty, "llvm.frexp", &[&finite])
    });
    family.add("modf", Ty::is_float, |draft, x| {
        let pair = Ty::Struct(vec![x.ty.clone(); 2]);
        draft.spelt_apart(
            |draft| draft.call(&pair, "llvm.modf", &[x]),
            |draft| {
                let whole = draft.call(&x.ty, "llvm.trunc", &[x]);
                let finite = below_power(draft, x, 20_000);
                let rest = draft.binary("frem", &finite, &power(&x.ty, 0, false));
                let signed = draft.call(&x.ty, "llvm.copysign", &[&rest, x]);
                let is_nan = draft.compare("fcmp uno", x, x);
                let parts = [draft.select(&is_nan, x, &signed), whole];
                draft.assemble(&pair, |_, index| parts[index].clone())
            },
        )
    });
    for (name, rounding, bits) in [
        ("lround", "round", 32),
        ("lround", "round", 64),
        ("lrint", "rint", 32),
        ("llrint", "rint", 64),
    ] {
        family.add(
            format!("{name} to i{bits}"),
            Ty::is_float,
            move |draft, x| {
                let x = below_power(draft, x, bits as i32 - 2);
                let gpu = |draft: &mut Draft| {
                    draft.call(
                        &x.ty.with_lane(Scalar::Int(bits)),
                        &format!("llvm.{name}"),
                        &[&x],
                    )
                };
                draft.spelt_apart(gpu, |draft| {
                    let whole = draft.call(&x.ty, &format!("llvm.{rounding}"), &[&x]);
                    draft.cast("fptosi", &whole, Scalar::Int(bits))
                })
            },
        );
    }
}

fn fma(draft: &mut Draft, x: &Value) -> Value {
    let (y, z) = (draft.operand(&x.ty), draft.operand(&x.ty));
    let gpu = |draft: &mut Draft| draft.call(&x.ty, "llvm.fma", &[x, &y, &z]);
    let Some(lane @ (Scalar::Half | Scalar::BFloat)) = x.ty.lane() else {
        return gpu(draft);
    };
    draft.spelt_apart(gpu, |draft| {
        let sum = in_reference(draft, "fma_to_odd", &[x, &y, &z], &[]);
        draft.cast("fptrunc", &sum, lane)
    })
}

/// What the two machines' libraries work out each in its own way.
pub fn approximations(family: &mut Family) {
    let circular = [
        "sin", "cos", "tan", "asin", "acos", "atan", "sinh", "cosh", "tanh",
    ];
    for name in circular
        .into_iter()
        .chain(["exp", "exp2", "exp10", "log", "log2", "log10"])
    {
        let emit =
            move |draft: &mut Draft, x: &Value| draft.call(&x.ty, &format!("llvm.{name}"), &[x]);
        family.add(name, Ty::is_float, emit).ulps = MATHS_ULPS;
    }
    for name in ["pow", "atan2"] {
        let emit = move |draft: &mut Draft, x: &Value| {
            let y = draft.operand(&x.ty);
            draft.call(&x.ty, &format!("llvm.{name}"), &[x, &y])
        };
        family.add(name, Ty::is_float, emit).ulps = MATHS_ULPS;
    }
    let powi = |draft: &mut Draft, x: &Value| {
        let exponent = draft.index_below(4);
        draft.call(&x.ty, "llvm.powi", &[x, &exponent])
    };
    family.add("powi", Ty::is_float, powi).ulps = MATHS_ULPS;
    let sincos = |draft: &mut Draft, x: &Value| {
        draft.call(&Ty::Struct(vec![x.ty.clone(); 2]), "llvm.sincos", &[x])
    };
    family.add("sincos", Ty::is_float, sincos).ulps = MATHS_ULPS;
}
