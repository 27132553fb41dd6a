//! Sends to libdevice the maths that the back end can't lower, or lowers inexactly.
//!
//! That is most transcendental intrinsics, `frem`, and calls to libm by name. Vectors go lane by lane, and
//! 16-bit floats through `float`.
//!
//! ```text
//! call float @llvm.sin.f32(float %x)   =>   call float @__nv_sinf(float %x)
//! ```

use kpipe_llvm::ir::{
    Builder, FloatKind, Function, Instruction, Module, Opcode, Shape, Type, Value,
};

use crate::support::lanes::per_lane;

/// Intrinsics that libdevice has under the same name.
const INTRINSICS: &[&str] = &[
    "sin", "cos", "tan", "asin", "acos", "atan", "atan2", "sinh", "cosh", "tanh", "exp", "exp2",
    "exp10", "log", "log2", "log10", "pow", "powi", "ldexp", "lround", "llround", "lrint",
    "llrint",
];
/// Those with a fast `float` version, for calls that allow an approximation.
const FAST: &[&str] = &[
    "sin", "cos", "tan", "exp", "exp10", "log", "log2", "log10", "pow",
];
/// The rest of libm that libdevice has, as the `double` versions are named.
const LIBM: &[&str] = &[
    "acosh",
    "asinh",
    "atanh",
    "cbrt",
    "ceil",
    "copysign",
    "cospi",
    "erf",
    "erfc",
    "erfcinv",
    "erfcx",
    "erfinv",
    "expm1",
    "fabs",
    "fdim",
    "floor",
    "fma",
    "fmax",
    "fmin",
    "fmod",
    "frexp",
    "hypot",
    "ilogb",
    "j0",
    "j1",
    "jn",
    "lgamma",
    "log1p",
    "logb",
    "modf",
    "nan",
    "nearbyint",
    "nextafter",
    "normcdf",
    "normcdfinv",
    "rcbrt",
    "remainder",
    "remquo",
    "rint",
    "round",
    "rsqrt",
    "scalbn",
    "sincos",
    "sincospi",
    "sinpi",
    "sqrt",
    "tgamma",
    "trunc",
    "y0",
    "y1",
    "yn",
];

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for function in module
        .functions()
        .into_iter()
        .filter(|function| function.is_declaration() && function.is_used())
    {
        let name = function.name();
        changed |= match name
            .strip_prefix("llvm.")
            .and_then(|rest| rest.split('.').next())
        {
            Some(operation) => function.is_intrinsic() && lower_intrinsic(function, operation),
            None => rename_libm(function, &name),
        };
    }
    for remainder in module
        .instructions()
        .filter(|at| at.op() == Opcode::FRem && is_lowered(at.ty()))
        .collect::<Vec<_>>()
    {
        replace(remainder, "fmod", &remainder.operands().collect::<Vec<_>>());
        changed = true;
    }
    changed
}

fn is_lowered(ty: Type<'_>) -> bool {
    matches!(ty.scalar().shape(), Shape::Float(kind) if kind != FloatKind::Wide)
}

fn rename_libm(function: Function<'_>, name: &str) -> bool {
    // Old glibc headers call `__expf_finite` under fast maths.
    let name = name
        .strip_prefix("__")
        .and_then(|name| name.strip_suffix("_finite"))
        .unwrap_or(name);
    let is_known =
        |name: &str| (INTRINSICS.contains(&name) && name != "powi") || LIBM.contains(&name);
    if !is_known(name) && !name.strip_suffix('f').is_some_and(is_known) {
        return false;
    }
    function.replace_uses(
        function
            .module()
            .declare(&libdevice_name(name), function.function_type())
            .value(),
    );
    function.erase();
    true
}

/// `long` has 64 bits here, and libdevice has only the `long long` versions.
fn libdevice_name(name: &str) -> String {
    format!(
        "__nv_{}{name}",
        if name.starts_with("lround") || name.starts_with("lrint") {
            "l"
        } else {
            ""
        }
    )
}

fn lower_intrinsic(intrinsic: Function<'_>, operation: &str) -> bool {
    let has_two_results = ["sincos", "sincospi", "frexp", "modf"].contains(&operation);
    if !(INTRINSICS.contains(&operation) || has_two_results)
        || !is_lowered(intrinsic.params()[0].ty())
    {
        return false;
    }
    for call in intrinsic.calls() {
        if has_two_results {
            replace_pair(call.instruction(), operation, call.args()[0]);
        } else {
            replace(call.instruction(), operation, &call.args());
        }
    }
    intrinsic.erase();
    true
}

/// The type that libdevice works in for `ty`, and the suffix of its functions' names.
fn working_type<'m>(module: Module<'m>, ty: Type<'m>) -> (Type<'m>, &'static str) {
    if ty.scalar().shape() == Shape::Float(FloatKind::Double) {
        (ty.scalar(), "")
    } else {
        (module.float(FloatKind::Single), "f")
    }
}

fn replace<'m>(at: Instruction<'m>, operation: &str, operands: &[Value<'m>]) {
    let (builder, module, result) = (Builder::before(at), at.module(), at.ty().scalar());
    let (working, suffix) = working_type(module, operands[0].ty());
    let fast = if at.allows_approximation() && suffix == "f" && FAST.contains(&operation) {
        "fast_"
    } else {
        ""
    };
    let name = libdevice_name(&format!("{fast}{operation}{suffix}"));
    at.replace(per_lane(&builder, at.ty(), operands, |lane| {
        let widen = |&operand: &Value<'m>| match operand.ty().int_bits() {
            Some(_) => saturate(&builder, operand),
            None => builder.resize_float(operand, working),
        };
        let args: Vec<_> = lane.iter().map(widen).collect();
        match result.int_bits() {
            Some(_) => builder.resize_int(
                builder.call_named(&name, module.int(64), &args),
                result,
                true,
            ),
            None => builder.resize_float(builder.call_named(&name, working, &args), result),
        }
    }));
}

/// An exponent as an `i32`.
fn saturate<'m>(builder: &Builder<'m>, exponent: Value<'m>) -> Value<'m> {
    let (ty, bits) = (exponent.ty(), exponent.ty().int_bits().unwrap_or(32));
    let bound = |value, (intrinsic, limit): (&str, i32)| {
        builder.call_named(
            &format!("llvm.{intrinsic}.i{bits}"),
            ty,
            &[value, ty.int(limit.into()).value()],
        )
    };
    let bounded = if bits > 32 {
        [("smin", i32::MAX), ("smax", i32::MIN)]
            .into_iter()
            .fold(exponent, bound)
    } else {
        exponent
    };
    builder.resize_int(bounded, builder.module.int(32), true)
}

/// libdevice returns the second result through a pointer, and for `sincos` the first too.
fn replace_pair<'m>(at: Instruction<'m>, operation: &str, operand: Value<'m>) {
    let (builder, module) = (Builder::before(at), at.module());
    let Shape::Struct(results) = at.ty().shape() else {
        return;
    };
    let (working, suffix) = working_type(module, operand.ty());
    let name = libdevice_name(&format!("{operation}{suffix}"));
    let second = if operation == "frexp" {
        module.int(32)
    } else {
        working
    };
    let slots = [builder.slot(working, 1), builder.slot(second, 1)];
    let both = |x: Value<'m>| {
        let x = builder.resize_float(x, working);
        let first = if operation.starts_with("sincos") {
            builder.call_named(&name, module.void(), &[x, slots[0], slots[1]]);
            builder.load(working, slots[0]).value()
        } else {
            builder.call_named(&name, working, &[x, slots[1]])
        };
        [first, builder.load(second, slots[1]).value()]
    };
    at.replace(
        (0..)
            .zip(results)
            .fold(at.ty().poison().value(), |pair, (index, ty)| {
                let part = per_lane(&builder, ty, &[operand], |lane| {
                    match both(lane[0])[index as usize] {
                        exponent if exponent.ty().int_bits().is_some() => {
                            builder.resize_int(exponent, ty.scalar(), true)
                        }
                        float => builder.resize_float(float, ty.scalar()),
                    }
                });
                builder.insert_value(pair, part, index)
            }),
    );
}
