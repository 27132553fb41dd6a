//! Turns calls to the runtime's `fp128` functions into the operations that they stand for.
//!
//! Zig calls them by name on a target that has no such arithmetic. C can't define them for a GPU, which has no such type.
//!
//! ```text
//! call fp128 @__addtf3(fp128 %a, fp128 %b)   =>   fadd fp128 %a, %b
//! ```

use kpipe_llvm::ir::{
    Builder, Call, FloatKind, FloatPredicate, Module, Opcode, Shape, Type, Value,
};

#[derive(Clone, Copy)]
enum Meaning {
    Arithmetic(Opcode),
    Resize,
    FromInt(Opcode),
    ToInt(Opcode),
    /// Gives -1, 0 or 1, and this for a NaN.
    Order {
        unordered: i64,
    },
    IsUnordered,
    Intrinsic(&'static str),
}

fn meaning(name: &str) -> Option<Meaning> {
    use Meaning::{Arithmetic, FromInt, Intrinsic, IsUnordered, Order, Resize, ToInt};
    Some(match name {
        "__addtf3" => Arithmetic(Opcode::FAdd),
        "__subtf3" => Arithmetic(Opcode::FSub),
        "__multf3" => Arithmetic(Opcode::FMul),
        "__divtf3" => Arithmetic(Opcode::FDiv),
        "__extendhftf2" | "__extendsftf2" | "__extenddftf2" => Resize,
        "__trunctfhf2" | "__trunctfsf2" | "__trunctfdf2" => Resize,
        "__floatsitf" | "__floatditf" | "__floattitf" => FromInt(Opcode::SIToFP),
        "__floatunsitf" | "__floatunditf" | "__floatuntitf" => FromInt(Opcode::UIToFP),
        "__fixtfsi" | "__fixtfdi" | "__fixtfti" => ToInt(Opcode::FPToSI),
        "__fixunstfsi" | "__fixunstfdi" | "__fixunstfti" => ToInt(Opcode::FPToUI),
        "__eqtf2" | "__netf2" | "__lttf2" | "__letf2" | "__cmptf2" => Order { unordered: 1 },
        "__gttf2" | "__getf2" => Order { unordered: -1 },
        "__unordtf2" => IsUnordered,
        // libquadmath's names, and C23's.
        _ => match name
            .strip_suffix('q')
            .or_else(|| name.strip_suffix("f128"))?
        {
            "fmod" => Arithmetic(Opcode::FRem),
            "fabs" => Intrinsic("llvm.fabs"),
            "copysign" => Intrinsic("llvm.copysign"),
            "sqrt" => Intrinsic("llvm.sqrt"),
            "fma" => Intrinsic("llvm.fma"),
            "fmin" => Intrinsic("llvm.minnum"),
            "fmax" => Intrinsic("llvm.maxnum"),
            "floor" => Intrinsic("llvm.floor"),
            "ceil" => Intrinsic("llvm.ceil"),
            "trunc" => Intrinsic("llvm.trunc"),
            "round" => Intrinsic("llvm.round"),
            "rint" | "nearbyint" | "roundeven" => Intrinsic("llvm.rint"),
            _ => return None,
        },
    })
}

pub fn run(module: Module<'_>) -> bool {
    let quad = module.float(FloatKind::Wide);
    let mut changed = false;
    for function in module
        .functions()
        .into_iter()
        .filter(|function| function.is_declaration())
    {
        let takes_quads = function.function_type().contains(&|ty| ty == quad);
        let Some(meaning) = takes_quads.then(|| meaning(&function.name())).flatten() else {
            continue;
        };
        for call in function.calls() {
            if let Some(value) = operation(meaning, call) {
                call.replace(value);
                changed = true;
            }
        }
    }
    changed
}

/// `None` if the call's types don't fit the name, so that it is refused as undefined.
fn operation<'m>(meaning: Meaning, call: Call<'m>) -> Option<Value<'m>> {
    let (builder, args, ty) = (Builder::before(call.instruction()), call.args(), call.ty());
    let is_float = |ty: Type<'_>| matches!(ty.shape(), Shape::Float(_));
    let is_int = |ty: Type<'_>| ty.int_bits().is_some();
    let are_floats = args
        .iter()
        .all(|arg| is_float(arg.ty()) && arg.ty() == args[0].ty());
    let holds = |predicate| builder.compare_floats(predicate, args[0], args[1]);
    Some(match (meaning, &args[..]) {
        (Meaning::Intrinsic(name), _) => builder.try_intrinsic(name, ty, &args)?,
        (Meaning::FromInt(op), &[value]) if is_int(value.ty()) && is_float(ty) => {
            builder.cast(op, value, ty)
        }
        _ if !are_floats => return None,
        (Meaning::Arithmetic(op), &[left, right]) if left.ty() == ty => {
            builder.binary(op, left, right)
        }
        (Meaning::Resize, &[value]) if is_float(ty) => builder.resize_float(value, ty),
        (Meaning::ToInt(op), &[value]) if is_int(ty) => builder.cast(op, value, ty),
        (Meaning::IsUnordered, [_, _]) if is_int(ty) => {
            builder.resize_int(holds(FloatPredicate::UNO), ty, false)
        }
        (Meaning::Order { unordered }, [_, _]) if is_int(ty) => {
            let outcomes = [
                (FloatPredicate::OLT, -1),
                (FloatPredicate::OEQ, 0),
                (FloatPredicate::OGT, 1),
            ];
            let mut result = ty.splat(unordered);
            for (predicate, outcome) in outcomes {
                result = builder.select(holds(predicate), ty.splat(outcome), result);
            }
            result
        }
        _ => return None,
    })
}
