//! Lets constant pointers reach global memory, where a module needs that.
//!
//! The CUDA driver binds no buffer to the constant bank, the bank holds only 64 KiB, and its first variable lies
//! at address 0. So where a kernel takes a constant pointer, where one is cast to or from a global one, where one
//! may be told from null, or where the variables don't fit, constant pointers become generic ones. The back end
//! still finds `ld.const` for what stays in the bank.
//!
//! ```text
//! define ptx_kernel void @k(ptr addrspace(4) %table)   =>   define ptx_kernel void @k(ptr %table)
//! ```

use std::collections::HashSet;

use kpipe_llvm::ir::{
    Attribute, Attributed, Function, Instruction, Module, Opcode, Slot, Space, Type, Value,
    Variable,
};

use super::casts::{constant_crossings, crossing};
use crate::support::origin::variable_of;

/// The constant bank, less room for the tables of builtins and of the compiler.
const BANK_BYTES: u64 = 60 * 1024;
const WHOLE_BANK_BYTES: u64 = 64 * 1024;

pub fn run(module: Module<'_>) -> bool {
    let mut evicted = overflow(module);
    let mut needed = !evicted.is_empty()
        || module.kernels().into_iter().any(takes_constant_pointer)
        || module.instructions().any(may_tell_null);
    let in_initializers = constant_crossings(module).into_iter().map(|(_, cast)| cast);
    for cast in module
        .instructions()
        .map(|at| at.value())
        .chain(in_initializers)
    {
        match crossing(cast) {
            Some((Space::Global, Space::Constant)) => needed = true,
            Some((Space::Constant, Space::Global)) => {
                evicted.extend(
                    variable_of(cast).map_or_else(|| in_bank(module), |variable| vec![variable]),
                );
                needed = true;
            }
            _ => {}
        }
    }
    if needed {
        module.kernels().into_iter().for_each(keep_read_only);
        evict(module, &evicted);
    }
    needed
}

/// Makes every constant pointer generic, and moves no variable.
pub fn make_generic(module: Module<'_>) {
    evict(module, &[]);
}

/// Moves `variables` from the constant bank to global memory.
pub fn evict<'m>(module: Module<'m>, variables: &[Variable<'m>]) {
    relocate(module, Space::Constant, variables, Space::Global);
}

/// Moves `variables` out of a space, all of whose pointers therefore become generic. All handles to values
/// are void afterwards.
pub fn relocate<'m>(module: Module<'m>, from: Space, variables: &[Variable<'m>], to: Space) {
    let variables: HashSet<_> = variables.iter().copied().collect();
    module.map_spaces(
        &|space| if space == from { Space::Generic } else { space },
        &|variable| {
            if variables.contains(&variable) {
                to
            } else {
                variable.space()
            }
        },
    );
}

fn in_bank(module: Module<'_>) -> Vec<Variable<'_>> {
    module
        .variables()
        .into_iter()
        .filter(|variable| variable.space() == Space::Constant)
        .collect()
}

/// The largest variables, as many as have to go for the rest to fit.
fn overflow(module: Module<'_>) -> Vec<Variable<'_>> {
    let mut variables = in_bank(module);
    variables.sort_by_key(|variable| variable.size());
    let mut total = 0_u64;
    let ends: Vec<_> = (variables.iter())
        .map(|variable| {
            total = total
                .next_multiple_of(variable.alignment().into())
                .saturating_add(variable.size());
            total
        })
        .collect();
    let fitting = if total <= WHOLE_BANK_BYTES {
        ends.len()
    } else {
        ends.partition_point(|&end| end <= BANK_BYTES)
    };
    variables.split_off(fitting)
}

fn may_tell_null(at: Instruction<'_>) -> bool {
    let shows_address = matches!(at.op(), Opcode::ICmp | Opcode::PtrToInt);
    let is_constant_pointer = |value: &Value<'_>| value.ty().space() == Some(Space::Constant);
    at.operands()
        .filter(is_constant_pointer)
        .any(|pointer| shows_address || pointer.is_zero())
        || at.operands().any(is_address_as_number)
}

/// Whether it is a constant expression for the address of something in the bank.
fn is_address_as_number(value: Value<'_>) -> bool {
    value.as_constant().is_some()
        && value.opcode() == Some(Opcode::PtrToInt)
        && value.operand(0).ty().space() == Some(Space::Constant)
}

fn takes_constant_pointer(kernel: Function<'_>) -> bool {
    let is_constant_pointer = |ty: Type<'_>| ty.space() == Some(Space::Constant);
    kernel.params().iter().enumerate().any(|(index, param)| {
        kernel
            .attribute_type(Slot::Param(index), "byval")
            .unwrap_or(param.ty())
            .contains(&is_constant_pointer)
    })
}

/// Keeps what the space said: nothing writes this memory while the kernel runs.
fn keep_read_only(kernel: Function<'_>) {
    for (index, param) in kernel.params().into_iter().enumerate() {
        if param.ty() == kernel.module().pointer(Space::Constant) {
            kernel.add_attribute(
                Slot::Param(index),
                Attribute::flag(kernel.module(), "noalias"),
            );
        }
    }
}
