//! Passes bits and odd integers in vectors and aggregates to and from functions as whole bytes and words.
//!
//! The back end sizes such a vector by its packed bits, but gives each lane a register's worth of it (noted in
//! llvm/llvm-project#104524). And it may join neighbouring fields into such a vector.
//!
//! ```text
//! call <8 x i1> @flip(<8 x i1> %a)   =>   trunc (call <8 x i8> @flip(<8 x i8> (zext %a)))
//! ```

use kpipe_llvm::ir::{Builder, Call, FunctionType, Module, Shape, Type, Value};

use crate::support::bytes::is_odd_int;
use crate::support::signature::{change_call, change_signature};

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    let calls: Vec<Call<'_>> = module
        .instructions()
        .filter_map(|at| at.as_call())
        .collect();
    for call in calls {
        let is_real = call.callee().as_inline_asm().is_none() && call.intrinsic().is_none();
        if let Some(ty) = passed_signature(module, call.function_type()).filter(|_| is_real) {
            change_call(call, ty, convert);
            changed = true;
        }
    }
    for function in module.functions() {
        let is_real = !function.is_kernel() && !function.is_intrinsic();
        if let Some(ty) = passed_signature(module, function.function_type()).filter(|_| is_real) {
            change_signature(function, ty, convert);
            changed = true;
        }
    }
    changed
}

/// `None` where nothing needs to change.
fn passed_signature<'m>(module: Module<'m>, ty: FunctionType<'m>) -> Option<FunctionType<'m>> {
    if !ty.contains(&is_odd_int) {
        return None;
    }
    // A lone integer is passed rightly.
    let passed = |ty| {
        if is_odd_int(ty) {
            ty
        } else {
            widened(module, ty)
        }
    };
    let params: Vec<_> = ty.params().into_iter().map(passed).collect();
    Some(passed(ty.result()).function(&params, ty.is_variadic())).filter(|&new| new != ty)
}

fn widened<'m>(module: Module<'m>, ty: Type<'m>) -> Type<'m> {
    match ty.shape() {
        _ if !ty.contains(&is_odd_int) => ty,
        Shape::Array(element, len) => widened(module, element).array(len),
        Shape::Struct(fields) => module.structure(
            &fields
                .into_iter()
                .map(|field| widened(module, field))
                .collect::<Vec<_>>(),
        ),
        _ => {
            let bits = ty.scalar().int_bits().unwrap_or_default();
            ty.with_scalar(module.int(bits.next_power_of_two().max(8)))
        }
    }
}

fn convert<'m>(builder: &Builder<'m>, value: Value<'m>, to: Type<'m>) -> Value<'m> {
    if value.ty() == to {
        return value;
    }
    if !to.is_aggregate() {
        return builder.resize_int(value, to, false);
    }
    let mut whole = to.poison().value();
    for (index, ty) in (0..).zip(to.members()) {
        let part = convert(builder, builder.extract_value(value, index), ty);
        whole = builder.insert_value(whole, part, index);
    }
    whole
}
