//! Sends `fp128` arithmetic, comparisons and conversions to the device library, which does them in integers.
//!
//! ```text
//! fadd fp128 %a, %b   =>   call i128 @__kpipe_quad_add(i128 %a.bits, i128 %b.bits)
//! ```

use kpipe_llvm::ir::{Builder, FloatKind, Instruction, IntPredicate, Module, Opcode, Type, Value};

use crate::support::lanes::per_lane;

pub fn run<'m>(module: Module<'m>) -> bool {
    let quad = module.float(FloatKind::Wide);
    let mut changed = false;
    for at in module.instructions() {
        let Some(first) = at
            .operands()
            .next()
            .filter(|first| [first.ty(), at.ty()].iter().any(|ty| ty.scalar() == quad))
        else {
            continue;
        };
        let Some(operation) = Operation::of(at, first.ty().scalar()) else {
            continue;
        };
        let (builder, operands) = (
            Builder::before(at),
            at.as_call()
                .map_or_else(|| at.operands().collect(), |call| call.args()),
        );
        at.replace(per_lane(&builder, at.ty(), &operands, |lane| {
            let bits = |&value: &Value<'m>| {
                if value.ty() == quad {
                    builder.cast(Opcode::BitCast, value, module.int(128))
                } else {
                    value
                }
            };
            let result = operation.emit(
                &builder,
                &lane.iter().map(bits).collect::<Vec<_>>(),
                at.ty().scalar(),
            );
            if at.ty().scalar() == quad {
                builder.cast(Opcode::BitCast, result, quad)
            } else {
                result
            }
        }));
        changed = true;
    }
    changed
}

#[derive(Clone, Copy)]
enum Operation {
    Arithmetic(&'static str),
    MultiplyAdd,
    Unchanged,
    /// The outcomes for which it holds: equal 1, greater 2, less 4, unordered 8.
    Compare(u32),
    FromFloat,
    ToFloat,
    FromInt {
        signed: bool,
    },
    ToInt,
}

impl Operation {
    fn of(at: Instruction<'_>, from: Type<'_>) -> Option<Self> {
        let int_fits = [from, at.ty().scalar()]
            .iter()
            .all(|ty| ty.int_bits().is_none_or(|bits| bits <= 128));
        Some(match at.op() {
            Opcode::FAdd => Self::Arithmetic("add"),
            Opcode::FSub => Self::Arithmetic("subtract"),
            Opcode::FMul => Self::Arithmetic("multiply"),
            Opcode::FDiv => Self::Arithmetic("divide"),
            Opcode::FRem => Self::Arithmetic("remainder"),
            Opcode::Call => Self::of_intrinsic(at.intrinsic()?)?,
            Opcode::FCmp => Self::Compare(at.float_predicate()?),
            Opcode::FPExt if at.module().size_of(from) <= 8 => Self::FromFloat,
            Opcode::FPTrunc if at.module().size_of(at.ty().scalar()) <= 8 => Self::ToFloat,
            Opcode::SIToFP | Opcode::UIToFP if int_fits => Self::FromInt {
                signed: at.op() == Opcode::SIToFP,
            },
            Opcode::FPToSI | Opcode::FPToUI if int_fits => Self::ToInt,
            _ => return None,
        })
    }

    fn of_intrinsic(name: &str) -> Option<Self> {
        Some(match name {
            "llvm.fmuladd" => Self::MultiplyAdd,
            "llvm.canonicalize" | "llvm.arithmetic.fence" => Self::Unchanged,
            "llvm.fma" => Self::Arithmetic("fma"),
            "llvm.sqrt" => Self::Arithmetic("sqrt"),
            "llvm.floor" => Self::Arithmetic("floor"),
            "llvm.ceil" => Self::Arithmetic("ceil"),
            "llvm.trunc" => Self::Arithmetic("trunc"),
            "llvm.round" => Self::Arithmetic("round"),
            "llvm.rint" | "llvm.nearbyint" | "llvm.roundeven" => Self::Arithmetic("rint"),
            "llvm.minimum" => Self::Arithmetic("minimum"),
            "llvm.maximum" => Self::Arithmetic("maximum"),
            "llvm.minnum" | "llvm.minimumnum" => Self::Arithmetic("least_number"),
            "llvm.maxnum" | "llvm.maximumnum" => Self::Arithmetic("greatest_number"),
            _ => return None,
        })
    }

    fn emit<'m>(self, builder: &Builder<'m>, args: &[Value<'m>], to: Type<'m>) -> Value<'m> {
        let module = builder.module;
        let (bits, double) = (module.int(128), module.float(FloatKind::Double));
        let call = |name: &str, result, args: &[Value<'m>]| {
            builder.call_named(&format!("__kpipe_quad_{name}"), result, args)
        };
        match self {
            Self::Arithmetic(name) => call(name, bits, args),
            Self::MultiplyAdd => call("add", bits, &[call("multiply", bits, &args[..2]), args[2]]),
            Self::Unchanged => args[0],
            Self::Compare(outcomes) => {
                let wanted = builder.binary(
                    Opcode::And,
                    call("compare", module.int(32), args),
                    builder.i32(outcomes.into()),
                );
                builder.compare(IntPredicate::NE, wanted, builder.i32(0))
            }
            Self::FromFloat => call(
                "from_double",
                bits,
                &[builder.resize_float(args[0], double)],
            ),
            // Rounding to odd first keeps the second rounding right.
            Self::ToFloat => builder.resize_float(
                call(
                    "to_double",
                    double,
                    &[args[0], builder.i32((to != double).into())],
                ),
                to,
            ),
            Self::FromInt { signed } => call(
                "from_int",
                bits,
                &[
                    builder.resize_int(args[0], bits, signed),
                    builder.i32(signed.into()),
                ],
            ),
            Self::ToInt => builder.resize_int(call("to_int", bits, args), to, false),
        }
    }
}
