//! Makes each call agree with its callee: in types, in `byval` and `sret`, and in calling convention.
//!
//! LLVM takes a call that disagrees as undefined, so the optimizer may drop the code around it, and the
//! back end passes bits that the callee doesn't read.
//!
//! ```text
//! call void @put(ptr %p, i32 %i)   =>   call void @put(ptr addrspace(1) %global, i64 %wide)
//! ```

use kpipe_llvm::ir::{Builder, Call, Convention, Function, IntPredicate, Module};

use super::{adapt, targets};
use crate::support::branch::specialize;
use crate::support::finding::{Code, Finding, named};

pub fn run(module: Module<'_>) -> bool {
    let calls = || {
        module
            .instructions()
            .filter_map(|instruction| instruction.as_call())
    };
    let mut changed = unify_conventions(module, calls());
    for call in calls() {
        changed |= match targets::direct(call) {
            Some(callee) => !adapt::agrees(call, callee) && mend(call, callee, true),
            None => mend_indirect(call),
        };
    }
    changed
}

/// PTX has one convention for all that is not a kernel, so the default serves for indirect calls too.
fn unify_conventions<'m>(module: Module<'m>, calls: impl Iterator<Item = Call<'m>>) -> bool {
    let mut needed = false;
    let calls: Vec<_> = calls.collect();
    for &call in &calls {
        match targets::direct(call) {
            Some(callee) if callee.convention() != call.convention() && !callee.is_kernel() => {
                let body = format!(
                    "the call to `{}` has another calling convention than the function",
                    named(callee.global())
                );
                Finding::repair(call.instruction(), Code::CallMismatch, body)
                    .report("give both the same convention");
                needed = true;
            }
            Some(_) => {}
            None => needed |= call.callee().as_inline_asm().is_none(),
        }
    }
    let mut changed = false;
    if needed {
        for function in module.functions() {
            if !matches!(
                function.convention(),
                Convention::C | Convention::PtxKernel | Convention::SpirKernel
            ) {
                function.set_convention(Convention::C);
                changed = true;
            }
        }
        for call in calls
            .into_iter()
            .filter(|call| call.convention() != Convention::C)
        {
            call.set_convention(Convention::C);
            changed = true;
        }
    }
    changed
}

fn mend<'m>(call: Call<'m>, callee: Function<'m>, warn: bool) -> bool {
    let name = named(callee.global());
    let (given, wanted) = (adapt::describe_call(call), adapt::describe_function(callee));
    let at = call.instruction();
    if let Err(reason) = adapt::check(call, callee) {
        Finding::refusal(
            at,
            Code::CallMismatch,
            format!("`{name}` is called as `{given}` but is `{wanted}`: {reason}"),
        )
        .report("make the call and the function agree");
        return false;
    }
    if warn && !adapt::only_lacks_prototype(call, callee) {
        let body = format!(
            "`{name}` is called as `{given}` but is `{wanted}`; the call was converted to fit"
        );
        Finding::repair(at, Code::CallMismatch, body)
            .report("make the call and the function agree");
    }
    adapt::rewrite(call, callee);
    true
}

/// Gives each function that the pointer may hold, and that doesn't fit the call, a direct call of its own.
fn mend_indirect(call: Call<'_>) -> bool {
    let possible = targets::possible(call);
    // Beside a function that fits, the others may be neighbours in a table that this call never reaches.
    let certain = !possible.iter().any(|&callee| adapt::agrees(call, callee));
    let mut changed = false;
    for callee in possible {
        if adapt::agrees(call, callee) || targets::is_ruled_out(call, callee) {
            continue;
        }
        if adapt::check(call, callee).is_err() {
            changed |= certain && mend(call, callee, true);
            continue;
        }
        let matches = Builder::before(call.instruction()).compare(
            IntPredicate::EQ,
            call.callee(),
            callee.value(),
        );
        let direct = specialize(call.instruction(), matches);
        changed |= direct
            .as_call()
            .is_some_and(|direct| mend(direct, callee, certain));
    }
    changed
}
