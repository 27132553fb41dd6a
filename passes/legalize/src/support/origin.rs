//! Where a pointer comes from.

use std::collections::HashSet;

use kpipe_llvm::ir::{Attributed, Opcode, Slot, Space, Value, Variable};

/// The objects that `pointer` may point into: its [`origins`] but for null.
pub fn roots(pointer: Value<'_>) -> Vec<Value<'_>> {
    let mut roots = origins(pointer);
    roots.retain(|root| !root.is_zero());
    roots
}

/// The values that `pointer` may be derived from, through offsets, casts, selects and phis.
pub fn origins(pointer: Value<'_>) -> Vec<Value<'_>> {
    let (mut roots, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![pointer]);
    while let Some(value) = pending.pop() {
        if !seen.insert(value) {
            continue;
        }
        match value.opcode() {
            Some(
                Opcode::GetElementPtr | Opcode::AddrSpaceCast | Opcode::BitCast | Opcode::Freeze,
            ) => {
                pending.push(value.operand(0));
            }
            Some(Opcode::Select) => pending.extend(value.operands().skip(1)),
            Some(Opcode::Phi) => pending.extend(value.operands()),
            _ if value.is_undef() => {}
            _ => roots.push(value),
        }
    }
    roots
}

/// The memory that one of [`roots`] points into, if that is known.
pub fn memory_of_root(root: Value<'_>) -> Option<Space> {
    let space = root.ty().space()?;
    if space != Space::Generic {
        return Some(space);
    }
    if root.opcode() == Some(Opcode::Alloca) {
        return Some(Space::Local);
    }
    if let Some(variable) = root.as_variable() {
        return (!variable.is_thread_local()).then_some(Space::Global);
    }
    let function = root.param_of()?;
    let index = function.params().iter().position(|&param| param == root)?;
    if function.has_attribute(Slot::Param(index), "byval") {
        return Some(Space::Local);
    }
    function.is_kernel().then_some(Space::Global)
}

/// The one memory that `pointer` can point into, if that is known.
pub fn memory_of(pointer: Value<'_>) -> Option<Space> {
    let mut memories = roots(pointer).into_iter().map(memory_of_root);
    let first = memories.next()??;
    memories
        .all(|memory| memory == Some(first))
        .then_some(first)
}

/// The one variable that `pointer` points into, if that is known.
pub fn variable_of(pointer: Value<'_>) -> Option<Variable<'_>> {
    match roots(pointer)[..] {
        [root] => root.as_variable(),
        _ => None,
    }
}

/// `pointer`, and the instructions and constants that offset it or choose it, in its own address space.
pub fn derived(pointer: Value<'_>) -> Vec<Value<'_>> {
    let (mut found, mut seen, mut next) = (vec![pointer], HashSet::from([pointer]), 0);
    while let Some(&value) = found.get(next) {
        let passes_on = |user: &Value<'_>| {
            matches!(
                user.opcode(),
                Some(Opcode::GetElementPtr | Opcode::BitCast | Opcode::Select | Opcode::Phi)
            )
        };
        found.extend(
            value
                .users()
                .into_iter()
                .filter(passes_on)
                .filter(|&user| seen.insert(user)),
        );
        next += 1;
    }
    found
}

/// Whether a pointer into one memory can stand for a pointer into the other. Constant data can live in
/// global memory, so those two can.
pub fn compatible(memory: Space, space: Space) -> bool {
    use Space::{Constant, Generic, Global, Other};
    memory == space
        || matches!(
            (memory, space),
            (Generic | Other(_), _)
                | (_, Generic | Other(_))
                | (Global, Constant)
                | (Constant, Global)
        )
}

/// The C string that `pointer` points to, if it is the start of a constant.
pub fn constant_string(mut pointer: Value<'_>) -> Option<Vec<u8>> {
    loop {
        pointer = match pointer.opcode() {
            Some(Opcode::AddrSpaceCast) => pointer.operand(0),
            Some(Opcode::GetElementPtr) if pointer.operands().skip(1).all(Value::is_zero) => {
                pointer.operand(0)
            }
            _ => break,
        };
    }
    let variable = pointer
        .as_variable()
        .filter(|variable| variable.is_constant())?;
    let mut bytes = variable.initializer()?.bytes()?;
    bytes.truncate(bytes.iter().position(|&byte| byte == 0)?);
    Some(bytes)
}
