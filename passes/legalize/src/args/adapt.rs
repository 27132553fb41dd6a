//! Fits one call to one function.

use kpipe_llvm::ir::{Attributed, Builder, Call, Function, Shape, Slot, Space, Type, Value};

use super::convert::{self, Conversion};
use crate::support::origin::{compatible, memory_of};

/// How one side of a call passes a parameter.
#[derive(Clone, Copy, PartialEq)]
struct Passing<'m> {
    ty: Type<'m>,
    /// What a `byval` pointer points to.
    copied: Option<Type<'m>>,
    /// What an `sret` pointer points to.
    returned: Option<Type<'m>>,
    unsigned: bool,
}

impl<'m> Passing<'m> {
    fn of(side: impl Attributed<'m>, slot: Slot, ty: Type<'m>) -> Self {
        let (copied, returned) = (
            side.attribute_type(slot, "byval"),
            side.attribute_type(slot, "sret"),
        );
        Self {
            ty,
            copied,
            returned,
            unsigned: side.has_attribute(slot, "zeroext"),
        }
    }

    fn list(side: impl Attributed<'m>, types: impl IntoIterator<Item = Type<'m>>) -> Vec<Self> {
        types
            .into_iter()
            .enumerate()
            .map(|(index, ty)| Self::of(side, Slot::Param(index), ty))
            .collect()
    }

    /// The type of the value itself, however it travels.
    fn value_type(self) -> Type<'m> {
        self.copied.unwrap_or(self.ty)
    }

    fn is_plain_pointer(self) -> bool {
        self.copied.is_none() && matches!(self.ty.shape(), Shape::Pointer(_))
    }
}

fn given(call: Call<'_>) -> Vec<Passing<'_>> {
    Passing::list(call, call.args().into_iter().map(Value::ty))
}

fn wanted(callee: Function<'_>) -> Vec<Passing<'_>> {
    Passing::list(callee, callee.function_type().params())
}

fn same_passing<'m>(call: Call<'m>, callee: Function<'m>) -> bool {
    let same = |(given, wanted): (Passing<'m>, Passing<'m>)| {
        given.ty == wanted.ty && given.copied == wanted.copied
    };
    given(call).into_iter().zip(wanted(callee)).all(same)
}

pub fn agrees<'m>(call: Call<'m>, callee: Function<'m>) -> bool {
    call.function_type() == callee.function_type() && same_passing(call, callee)
}

/// Whether it is a valid call through a C declaration without parameters, such as `int f();`.
pub fn only_lacks_prototype<'m>(call: Call<'m>, callee: Function<'m>) -> bool {
    call.function_type().is_variadic()
        && call.ty() == callee.function_type().result()
        && call.args().len() == callee.params().len()
        && same_passing(call, callee)
}

pub fn describe_call(call: Call<'_>) -> String {
    describe(call.ty(), &given(call), false)
}

pub fn describe_function(function: Function<'_>) -> String {
    let ty = function.function_type();
    describe(ty.result(), &wanted(function), ty.is_variadic())
}

fn describe(result: Type<'_>, params: &[Passing<'_>], variadic: bool) -> String {
    let params = params
        .iter()
        .map(|param| match (param.copied, param.returned) {
            (Some(copied), _) => format!("byval({copied})"),
            (_, Some(returned)) => format!("sret({returned})"),
            _ => param.ty.to_string(),
        });
    format!(
        "{result} ({})",
        params
            .chain(variadic.then(|| "...".to_owned()))
            .collect::<Vec<_>>()
            .join(", ")
    )
}

/// Both sides of a call, with an `sret` pointer that only one of them has set apart.
struct Sides<'m> {
    args: Vec<(Value<'m>, Passing<'m>)>,
    params: Vec<Passing<'m>>,
    /// Where the caller wants the result that the callee returns as a value.
    caller_slot: Option<(Value<'m>, Type<'m>)>,
    /// The pointer through which the callee returns what the caller wants as a value.
    callee_slot: Option<Passing<'m>>,
    /// The type of what the callee produces, and of what the caller needs, if anything.
    produced: Type<'m>,
    needed: Option<Type<'m>>,
    variadic: bool,
}

impl<'m> Sides<'m> {
    fn new(call: Call<'m>, callee: Function<'m>) -> Self {
        let (mut args, mut params) = (
            call.args().into_iter().zip(given(call)).collect::<Vec<_>>(),
            wanted(callee),
        );
        let result = callee.function_type().result();
        let caller_sret = args
            .first()
            .and_then(|(pointer, passing)| Some((*pointer, passing.returned?)));
        let callee_sret = params
            .first()
            .copied()
            .filter(|param| param.returned.is_some());
        let caller_slot = caller_sret.filter(|_| callee_sret.is_none() && !result.is_void());
        let callee_slot = callee_sret.filter(|_| {
            caller_sret.is_none() && (!call.ty().is_void() || args.len() < params.len())
        });
        args.drain(..usize::from(caller_slot.is_some()));
        params.drain(..usize::from(callee_slot.is_some()));
        Self {
            args,
            params,
            caller_slot,
            callee_slot,
            produced: callee_slot.and_then(|slot| slot.returned).unwrap_or(result),
            needed: caller_slot
                .map(|(_, ty)| ty)
                .or(call.is_used().then(|| call.ty())),
            variadic: callee.function_type().is_variadic(),
        }
    }

    /// Whether one side passes as a struct what the other passes field by field.
    fn needs_regrouping(&self) -> bool {
        let given = self
            .args
            .iter()
            .flat_map(|(_, passing)| convert::leaves(passing.value_type()));
        let wanted = self
            .params
            .iter()
            .flat_map(|param| convert::leaves(param.value_type()));
        !self.variadic && self.args.len() != self.params.len() && given.count() == wanted.count()
    }
}

/// How an argument gets to its parameter.
enum Route<'m> {
    /// A pointer, to memory that the call copies if the parameter is `byval`.
    Pointer,
    /// The parameter points to a copy of the argument.
    ByAddress,
    /// The argument points to the parameter's value.
    Dereference,
    Convert(Conversion<'m>),
}

fn route<'m>(
    call: Call<'m>,
    arg: Value<'m>,
    given: Passing<'m>,
    wanted: Passing<'m>,
) -> Result<Route<'m>, String> {
    let module = call.module();
    if given.is_plain_pointer() && matches!(wanted.ty.shape(), Shape::Pointer(_)) {
        let (memory, space) = (memory_of(arg).or(arg.ty().space()), wanted.ty.space());
        return match memory.zip(space) {
            Some((memory, space)) if !compatible(memory, space) => Err(format!(
                "a pointer into {memory} memory is not one in the {space} address space"
            )),
            _ => Ok(Route::Pointer),
        };
    }
    let converted = Conversion::find(module, given.value_type(), wanted.value_type());
    match converted {
        Err(_)
            if wanted.is_plain_pointer() && (given.copied.is_some() || given.ty.is_aggregate()) =>
        {
            match wanted.ty.space() {
                Some(Space::Generic | Space::Local) => Ok(Route::ByAddress),
                _ => Err(format!(
                    "a copy on the stack is not in the address space of `{}`",
                    wanted.ty
                )),
            }
        }
        Err(_) if given.is_plain_pointer() && wanted.ty.is_aggregate() => Ok(Route::Dereference),
        // A struct of eight bytes is no address, though its bits would fit one.
        Ok(Conversion::Reinterpret(_)) if wanted.is_plain_pointer() => Ok(Route::ByAddress),
        Ok(Conversion::Reinterpret(_)) if given.is_plain_pointer() => Ok(Route::Dereference),
        other => other.map(Route::Convert),
    }
}

/// Why the call has no evident meaning, if it has none.
pub fn check<'m>(call: Call<'m>, callee: Function<'m>) -> Result<(), String> {
    let (module, sides) = (call.module(), Sides::new(call, callee));
    if sides.needs_regrouping() {
        let given = sides
            .args
            .iter()
            .flat_map(|(_, passing)| convert::leaves(passing.value_type()));
        let wanted = sides
            .params
            .iter()
            .flat_map(|param| convert::leaves(param.value_type()));
        given
            .zip(wanted)
            .try_for_each(|(from, to)| Conversion::find(module, from, to).map(drop))?;
    } else if sides.args.len() < sides.params.len() {
        return Err(format!("argument {} is missing", call.args().len() + 1));
    } else {
        for (index, (&(arg, given), &wanted)) in sides.args.iter().zip(&sides.params).enumerate() {
            route(call, arg, given, wanted)
                .map_err(|reason| format!("in argument {}, {reason}", index + 1))?;
        }
    }
    match sides.needed {
        Some(_) if sides.produced.is_void() => Err("it returns no result".to_owned()),
        Some(needed) => Conversion::find(module, sides.produced, needed)
            .map(drop)
            .map_err(|reason| format!("in the result, {reason}")),
        None => Ok(()),
    }
}

/// Replaces a call that has passed [`check`].
pub fn rewrite<'m>(call: Call<'m>, callee: Function<'m>) {
    let (builder, sides) = (
        Builder::before(call.instruction()),
        Sides::new(call, callee),
    );
    let result_slot = sides
        .callee_slot
        .map(|slot| (builder.slot(sides.produced, 16), slot.ty));
    let mut args: Vec<_> = result_slot
        .iter()
        .map(|&(slot, ty)| pointer_as(&builder, slot, ty))
        .collect();
    if sides.needs_regrouping() {
        let values = sides
            .args
            .iter()
            .map(|&(arg, given)| value_of(&builder, arg, given));
        let mut leaves = values
            .flat_map(|value| convert::split(&builder, value))
            .collect::<Vec<_>>()
            .into_iter();
        for &param in &sides.params {
            args.push(pass_value(
                &builder,
                convert::join(&builder, param.value_type(), &mut leaves),
                param,
            ));
        }
    } else {
        args.extend(
            sides
                .args
                .iter()
                .zip(&sides.params)
                .map(|(&(arg, given), &wanted)| pass(&builder, call, arg, given, wanted)),
        );
    }
    let fixed = args.len();
    let extra = if sides.variadic {
        &sides.args[sides.params.len()..]
    } else {
        &[]
    };
    args.extend(
        extra
            .iter()
            .map(|&(arg, given)| value_of(&builder, arg, given)),
    );

    let new = builder.call(callee, &args);
    for slot in (0..fixed).map(Slot::Param).chain([Slot::Result]) {
        let kept = ["byval", "sret", "align", "signext", "zeroext"]
            .map(|name| callee.attribute(slot, name));
        kept.into_iter()
            .flatten()
            .for_each(|attribute| new.add_attribute(slot, attribute));
    }
    if let Some(needed) = sides.needed {
        let produced = result_slot.map_or(new.value(), |(slot, _)| {
            builder.load(sides.produced, slot).value()
        });
        let unsigned = callee.has_attribute(Slot::Result, "zeroext")
            || call.has_attribute(Slot::Result, "zeroext");
        let result = convert::convert(&builder, produced, needed, unsigned);
        match sides.caller_slot {
            Some((slot, _)) => builder.store(result, slot).set_alignment(1),
            None => call.replace_uses(result),
        }
    }
    call.erase();
}

fn pass<'m>(
    builder: &Builder<'m>,
    call: Call<'m>,
    arg: Value<'m>,
    given: Passing<'m>,
    wanted: Passing<'m>,
) -> Value<'m> {
    match route(call, arg, given, wanted) {
        Ok(Route::Pointer) | Err(_) => pointer_as(builder, arg, wanted.ty),
        Ok(Route::ByAddress) => spill(builder, value_of(builder, arg, given), wanted.ty),
        Ok(Route::Dereference) => builder.load(wanted.ty, arg).value(),
        Ok(Route::Convert(conversion)) => {
            let value = conversion.apply(
                builder,
                value_of(builder, arg, given),
                given.unsigned || wanted.unsigned,
            );
            pass_value(builder, value, wanted)
        }
    }
}

fn value_of<'m>(builder: &Builder<'m>, arg: Value<'m>, given: Passing<'m>) -> Value<'m> {
    given.copied.map_or(arg, |ty| {
        let load = builder.load(ty, arg);
        load.set_alignment(1);
        load.value()
    })
}

fn pass_value<'m>(builder: &Builder<'m>, value: Value<'m>, wanted: Passing<'m>) -> Value<'m> {
    if wanted.copied.is_some() {
        spill(builder, value, wanted.ty)
    } else {
        value
    }
}

fn spill<'m>(builder: &Builder<'m>, value: Value<'m>, pointer: Type<'m>) -> Value<'m> {
    let slot = builder.slot(value.ty(), 16);
    builder.store(value, slot);
    pointer_as(builder, slot, pointer)
}

fn pointer_as<'m>(builder: &Builder<'m>, pointer: Value<'m>, ty: Type<'m>) -> Value<'m> {
    builder.to_space(pointer, ty.space().unwrap_or(Space::Generic))
}
