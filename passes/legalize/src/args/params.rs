//! Gives each parameter a type that PTX has.
//!
//! A kernel's integers must be 8, 16, 32, 64 or 128 bits wide, and no parameter or result may be empty.
//!
//! ```text
//! define ptx_kernel void @k(i4 %n, {} %tag)   =>   define ptx_kernel void @k(i8 %n, i8 %tag)
//! ```

use kpipe_llvm::ir::{Attributed, Builder, Call, Function, Module, Slot, Type, Value};

use crate::support::signature::{ParamChange, change_call, change_params, change_signature};

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for call in module
        .instructions()
        .filter_map(|instruction| instruction.as_call())
    {
        changed |= fill_arguments(call);
    }
    for function in module
        .functions()
        .into_iter()
        .filter(|function| !function.is_intrinsic())
    {
        let is_kernel = function.is_kernel();
        let plan = |index, ty| {
            if is_empty(module, function, index, ty) {
                return Some((module.int(8), ParamChange::Filler));
            }
            let bits = ty.scalar().int_bits().filter(|_| is_kernel)?;
            let width = if bits > 128 {
                bits.next_multiple_of(64)
            } else {
                bits.next_power_of_two().max(8)
            };
            (width != bits).then(|| {
                (
                    ty.with_scalar(module.int(width)),
                    ParamChange::Widened { bits },
                )
            })
        };
        changed |= change_params(function, plan, restore);
    }
    let returns_empty =
        |function: &Function<'_>| is_empty_type(module, function.function_type().result());
    for function in module.functions().into_iter().filter(returns_empty) {
        let ty = function.function_type();
        change_signature(
            function,
            module.void().function(&ty.params(), ty.is_variadic()),
            fill,
        );
        changed = true;
    }
    changed
}

/// Nothing can tell one empty value from another.
fn fill<'m>(_: &Builder<'m>, value: Value<'m>, to: Type<'m>) -> Value<'m> {
    if value.ty() == to {
        value
    } else {
        to.zero().value()
    }
}

fn is_empty_type<'m>(module: Module<'m>, ty: Type<'m>) -> bool {
    ty.is_aggregate() && module.size_of(ty) == 0
}

fn is_empty<'m>(module: Module<'m>, side: impl Attributed<'m>, index: usize, ty: Type<'m>) -> bool {
    is_empty_type(
        module,
        side.attribute_type(Slot::Param(index), "byval")
            .unwrap_or(ty),
    )
}

fn restore<'m>(
    builder: &Builder<'m>,
    param: Value<'m>,
    old: Type<'m>,
    change: ParamChange,
) -> Value<'m> {
    match (change, old.space()) {
        (ParamChange::Filler, Some(space)) => builder.to_space(builder.slot(param.ty(), 1), space),
        (ParamChange::Filler, None) => old.zero().value(),
        _ => builder.resize_int(param, old, false),
    }
}

/// Goes by the call's own types, so that it serves indirect calls too.
fn fill_arguments(call: Call<'_>) -> bool {
    let (module, ty) = (call.module(), call.function_type());
    let mut params = ty.params();
    let empty: Vec<_> = (0..params.len())
        .filter(|&index| is_empty(module, call, index, params[index]))
        .collect();
    let result = if is_empty_type(module, ty.result()) {
        module.void()
    } else {
        ty.result()
    };
    if (empty.is_empty() && result == ty.result())
        || call.callee().as_inline_asm().is_some()
        || call.called_function().is_some_and(|f| f.is_intrinsic())
    {
        return false;
    }
    for &index in &empty {
        params[index] = module.int(8);
    }
    change_call(call, result.function(&params, ty.is_variadic()), fill);
    true
}
