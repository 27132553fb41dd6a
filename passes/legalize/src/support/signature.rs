//! Changes the types of a function's parameters, and records what a launcher must know about that.

use kpipe_llvm::ir::{
    Attributed, Builder, Call, Function, FunctionType, Opcode, Slot, Type, Value,
};

/// What a pass did to a kernel's parameter. It is kept as metadata, from which the manifest is made.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ParamChange {
    /// A pointer to shared memory became a 32-bit offset into dynamic shared memory.
    LocalOffset { align: u32 },
    /// An integer of that many bits, or a vector of them, was widened.
    Widened { bits: u32 },
    /// A value of no size became a byte that nothing reads.
    Filler,
}

fn note_kind(index: usize) -> String {
    format!("kpipe.param.{index}")
}

impl ParamChange {
    pub fn of(kernel: Function<'_>, index: usize) -> Option<Self> {
        match kernel
            .note(&note_kind(index))?
            .split(' ')
            .collect::<Vec<_>>()[..]
        {
            ["local", align] => Some(Self::LocalOffset {
                align: align.parse().ok()?,
            }),
            ["widened", bits] => Some(Self::Widened {
                bits: bits.parse().ok()?,
            }),
            ["filler"] => Some(Self::Filler),
            _ => None,
        }
    }

    fn record(self, kernel: Function<'_>, index: usize) {
        let text = match self {
            Self::LocalOffset { align } => format!("local {align}"),
            Self::Widened { bits } => format!("widened {bits}"),
            Self::Filler => "filler".to_owned(),
        };
        kernel.set_note(&note_kind(index), Some(&text));
    }
}

/// Gives each parameter for which `plan` says so a new type, and returns whether there was one. `restore`
/// turns the new parameter into a value of the old type, at the start of the body. Calls are left as they are.
pub fn change_params<'m>(
    function: Function<'m>,
    plan: impl Fn(usize, Type<'m>) -> Option<(Type<'m>, ParamChange)>,
    restore: impl Fn(&Builder<'m>, Value<'m>, Type<'m>, ParamChange) -> Value<'m>,
) -> bool {
    let ty = function.function_type();
    let changes: Vec<_> = ty
        .params()
        .into_iter()
        .enumerate()
        .map(|(index, old)| plan(index, old))
        .collect();
    if changes.iter().all(Option::is_none) {
        return false;
    }
    let types: Vec<_> = changes
        .iter()
        .zip(ty.params())
        .map(|(change, old)| change.map_or(old, |new| new.0))
        .collect();
    let changed = function.move_to_type(ty.result().function(&types, ty.is_variadic()));
    for (index, (old, new)) in function
        .params()
        .into_iter()
        .zip(changed.params())
        .enumerate()
    {
        let change = changes[index].map(|(_, change)| change);
        if let Some(change) = change.filter(|_| changed.is_kernel()) {
            change.record(changed, index);
        }
        if old.is_used() {
            old.replace_uses(change.map_or(new, |change| {
                restore(&Builder::at_start(changed), new, old.ty(), change)
            }));
        }
    }
    function.replace_uses(changed.value());
    function.erase();
    true
}

/// Turns a value into one of another type.
pub type Convert = for<'m> fn(&Builder<'m>, Value<'m>, Type<'m>) -> Value<'m>;

/// Gives a function a type with as many parameters, converting those and its result. Calls are left as they are.
pub fn change_signature<'m>(old: Function<'m>, ty: FunctionType<'m>, convert: Convert) {
    let new = old.move_to_type(ty);
    for (old_param, new_param) in old.params().into_iter().zip(new.params()) {
        if old_param.is_used() {
            old_param.replace_uses(convert(&Builder::at_start(new), new_param, old_param.ty()));
        }
    }
    if ty.result() != old.function_type().result() {
        for exit in new
            .instructions()
            .into_iter()
            .filter(|at| at.op() == Opcode::Return)
        {
            let builder = Builder::before(exit);
            let has_result = !ty.result().is_void();
            builder.ret(has_result.then(|| convert(&builder, exit.operand(0), ty.result())));
            exit.erase();
        }
    }
    old.replace_uses(new.value());
    old.erase();
}

/// Makes a call assume a type with as many parameters, converting its arguments and its result.
pub fn change_call<'m>(old: Call<'m>, ty: FunctionType<'m>, convert: Convert) {
    let (builder, old_args) = (Builder::before(old.instruction()), old.args());
    let mut args = old_args.clone();
    for (arg, param) in args.iter_mut().zip(ty.params()) {
        *arg = convert(&builder, *arg, param);
    }
    let new = builder.call_as(ty, old.callee(), &args);
    new.set_convention(old.convention());
    let same_args = (0..args.len())
        .filter(|&index| args[index] == old_args[index])
        .map(Slot::Param);
    let same_result = (new.ty() == old.ty()).then_some(Slot::Result);
    for slot in same_args.chain(same_result).chain([Slot::Function]) {
        for attribute in old.attributes(slot) {
            new.add_attribute(slot, attribute);
        }
    }
    old.replace(convert(&builder, new.value(), old.ty()));
}
