//! Functions of numbers that OpenCL has too.

use super::super::{Lowered, Lowerer, required};
use super::Call;
use crate::c::{Expr, Kind, Scalar, Type};
use crate::spaces::Space;

/// Those with the same name, whose arguments and result have one type. For `float`, CUDA may add an `f`.
const SAME: &str = "acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc exp exp10 \
    exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot lgamma log log10 log1p log2 logb nextafter pow remainder \
    rint round rsqrt sin sinh sinpi sqrt tan tanh tgamma trunc";

fn of_floats(name: &str) -> Option<&str> {
    SAME.split(' ').find(|same| *same == name).or(match name {
        "abs" => Some("fabs"),
        "max" => Some("fmax"),
        "min" => Some("fmin"),
        "nearbyint" => Some("rint"),
        "__cos" => Some("native_cos"),
        "__exp" => Some("native_exp"),
        "__exp10" => Some("native_exp10"),
        "__fdivide" => Some("native_divide"),
        "__log" => Some("native_log"),
        "__log10" => Some("native_log10"),
        "__log2" => Some("native_log2"),
        "__pow" => Some("native_powr"),
        "__sin" => Some("native_sin"),
        "__tan" => Some("native_tan"),
        "__tanh" => Some("tanh"),
        "__fmaf_rn" | "__fma_rn" | "__fmaf_ieee_rn" => Some("fma"),
        "__fsqrt_rn" | "__dsqrt_rn" => Some("sqrt"),
        "__frsqrt_rn" => Some("rsqrt"),
        _ => None,
    })
}

/// Their results have their arguments' type in OpenCL, but that of `abs` is unsigned.
fn of_integers(name: &str) -> Option<&'static str> {
    Some(match name {
        "abs" | "labs" | "llabs" => "abs",
        "max" | "umax" | "llmax" | "ullmax" => "max",
        "min" | "umin" | "llmin" | "ullmin" => "min",
        "__popc" | "__popcll" | "popcount" | "popcountl" | "popcountll" => "popcount",
        "__clz" | "__clzll" | "clz" | "clzl" | "clzll" => "clz",
        "__mulhi" | "__umulhi" | "__mul64hi" | "__umul64hi" => "mul_hi",
        "__hadd" | "__uhadd" => "hadd",
        "__rhadd" | "__urhadd" => "rhadd",
        _ => return None,
    })
}

/// Their results are `int`s in OpenCL.
fn test_of(name: &str) -> Option<&'static str> {
    Some(match name.trim_start_matches('_') {
        "isnan" | "isnand" => "isnan",
        "isinf" | "isinfd" => "isinf",
        "isfinite" | "finite" | "isfinited" => "isfinite",
        "signbit" | "signbitd" => "signbit",
        "isnormal" => "isnormal",
        "isgreater" => "isgreater",
        "isgreaterequal" => "isgreaterequal",
        "isless" => "isless",
        "islessequal" => "islessequal",
        "islessgreater" => "islessgreater",
        "isunordered" => "isunordered",
        "ilogb" => "ilogb",
        _ => return None,
    })
}

/// For `__float2int_rn`, `__int_as_float` and their kin.
fn conversion(name: &str, from: Scalar, to: Scalar) -> Option<String> {
    let is_type = |word| {
        "float double int uint ll ull longlong"
            .split(' ')
            .any(|it| it == word)
    };
    let name = name.strip_prefix("__")?;
    if let Some((one, other)) = name.split_once("_as_") {
        return (is_type(one) && is_type(other)).then(|| format!("as_{}", to.name()));
    }
    let (types, mode) = name.split_once('_')?;
    types
        .split_once('2')
        .filter(|&(one, other)| is_type(one) && is_type(other))?;
    let modes = [("rn", "rte"), ("rz", "rtz"), ("ru", "rtp"), ("rd", "rtn")];
    let (_, mode) = modes.iter().find(|(cudas, _)| *cudas == mode)?;
    let saturation = if from.is_float() && !to.is_float() {
        "_sat"
    } else {
        ""
    };
    Some(format!("convert_{}{saturation}_{mode}", to.name()))
}

impl Lowerer<'_> {
    pub(super) fn maths(&mut self, call: &Call<'_>) -> Lowered<Option<Expr>> {
        let Some(first) = call.parameters.first().and_then(Type::scalar) else {
            return Ok(None);
        };
        let is_uniform = call.parameters.iter().all(|it| it.scalar() == Some(first));
        let result = call.result.scalar();
        if let Some(name) = result.and_then(|to| conversion(call.name, first, to)) {
            return self.call_of(call, &name, call.result.clone());
        }
        if !first.is_float() {
            let suits = is_uniform && first >= Scalar::Int && result.is_some();
            return match of_integers(call.name).filter(|_| suits) {
                Some("abs") => self.call_of(
                    call,
                    "abs",
                    required(Scalar::integer(first.size(), false))?.into(),
                ),
                Some(name) => self.call_of(call, name, first.into()),
                None => Ok(None),
            };
        }
        // C++ has a `hypot` of three.
        let is_uniform = is_uniform && (call.parameters.len() < 3 || call.name.contains("fma"));
        let bare = call
            .name
            .strip_suffix('f')
            .filter(|_| first == Scalar::Float);
        for name in [call.name].into_iter().chain(bare) {
            if let Some(name) = of_floats(name).filter(|_| is_uniform && result == Some(first)) {
                return self.call_of(call, name, first.into());
            } else if let Some(name) = test_of(name).filter(|_| is_uniform) {
                // A test gives 0 or 1.
                let is_flag = result == Some(Scalar::Bool);
                return self.call_of(
                    call,
                    name,
                    if is_flag { Scalar::Bool } else { Scalar::Int }.into(),
                );
            } else if let Some(found) = self.mixed_maths(call, name, first)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Those that also take an `int`, or store through pointers.
    fn mixed_maths(&mut self, call: &Call<'_>, name: &str, ty: Scalar) -> Lowered<Option<Expr>> {
        let takes_int = call.scalars() == Some(vec![ty, Scalar::Int]) && call.result == ty.into();
        let stores = call.parameters.iter().any(|it| it.pointee().is_some());
        match name {
            "ldexp" | "scalbn" if takes_int => return self.call_of(call, "ldexp", ty.into()),
            "pow" | "powi" if takes_int => return self.call_of(call, "pown", ty.into()),
            "frexp" | "modf" | "remquo" | "sincos" | "__sincos" | "sincospi" if stores => {}
            _ => return Ok(None),
        }
        self.with_arguments(call, |this, mut args| {
            for arg in args.iter().filter(|arg| arg.ty.pointee().is_some()) {
                this.confine(&arg.ty, &[Space::Private, Space::Global, Space::Local])?;
            }
            match name {
                "sincospi" => Ok(Expr::builtin(
                    &format!("cuda_sincospi_{}_$_$", ty.name()),
                    args,
                    Kind::Void,
                )),
                "sincos" | "__sincos" => {
                    let sine = args.remove(1).deref();
                    Ok(sine
                        .assign(Expr::builtin("sincos", args, ty))
                        .cast(Kind::Void, false))
                }
                _ => Ok(Expr::builtin(name, args, ty)),
            }
        })
    }
}
