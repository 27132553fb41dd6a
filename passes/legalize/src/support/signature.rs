//! Changes the types of a function's parameters, and records what a launcher must know about that.

use kpipe_llvm::ir::{Builder, Function, Type, Value};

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
