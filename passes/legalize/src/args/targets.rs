//! Which functions a call may reach.

use std::collections::HashSet;

use kpipe_llvm::ir::{Call, Function, Opcode, Value};

use crate::support::branch::is_behind;
use crate::support::origin::{derived, roots};

/// The callee, seen through casts and aliases.
pub fn direct(call: Call<'_>) -> Option<Function<'_>> {
    let inner = |value: &Value<'_>| {
        value.as_alias().is_some() || value.opcode() == Some(Opcode::AddrSpaceCast)
    };
    let mut callee = call.callee();
    while inner(&callee) {
        callee = callee.operand(0);
    }
    callee.as_function()
}

/// The functions that plainly flow into an indirect call: through selects, phis, parameters, results,
/// stack slots and variables. It may miss some, and a table's other entries count too.
pub fn possible(call: Call<'_>) -> Vec<Function<'_>> {
    let (mut found, mut seen, mut pending) = (Vec::new(), HashSet::new(), vec![call.callee()]);
    while let Some(value) = pending.pop() {
        for root in roots(value).into_iter().filter(|&root| seen.insert(root)) {
            if let Some(function) = root.as_function() {
                found.extend((!function.is_kernel()).then_some(function));
            } else if let Some(owner) = root.param_of() {
                let index = owner
                    .params()
                    .iter()
                    .position(|&param| param == root)
                    .unwrap_or_default();
                pending.extend(
                    owner
                        .calls()
                        .into_iter()
                        .filter_map(|call| call.args().get(index).copied()),
                );
            } else if let Some(callee) = root.as_call().and_then(direct) {
                let returns = callee
                    .instructions()
                    .into_iter()
                    .filter(|at| at.op() == Opcode::Return);
                pending.extend(returns.flat_map(|at| at.operands()));
            } else if root.opcode() == Some(Opcode::Load) {
                pending.extend(roots(root.operand(0)).into_iter().flat_map(contents));
            } else if root.as_constant().is_some() && root.as_variable().is_none() {
                pending.extend(root.operands());
            }
        }
    }
    found
}

/// What is stored into a stack slot or a variable.
fn contents(memory: Value<'_>) -> Vec<Value<'_>> {
    if memory.as_variable().is_none() && memory.opcode() != Some(Opcode::Alloca) {
        return Vec::new();
    }
    let stores = derived(memory).into_iter().flat_map(|address| {
        let stores = address
            .users()
            .into_iter()
            .filter(|user| user.opcode() == Some(Opcode::Store));
        stores
            .filter(move |store| store.operand(1) == address)
            .map(|store| store.operand(0))
    });
    stores
        .chain(
            memory
                .as_variable()
                .and_then(|variable| variable.initializer())
                .map(|first| first.value()),
        )
        .collect()
}

/// Whether the call's function already compares the pointer with `callee`, to call that one directly.
pub fn is_ruled_out<'m>(call: Call<'m>, callee: Function<'m>) -> bool {
    let mut tests = call
        .callee()
        .users()
        .into_iter()
        .filter(|user| user.opcode() == Some(Opcode::ICmp));
    tests.any(|test| test.operand(1) == callee.value() && is_behind(call.instruction(), test))
}
