//! Places shared variables as a GPU's linker does: each kernel's are packed from the start of the space,
//! and a variable that several kernels use has one address in all of them.

use std::collections::{BTreeSet, HashSet};

use kpipe_ptx::typed::Opcode;
use kpipe_ptx::{Constant, Function, Linkage, Module, Operand, Space, Variable};

use super::static_variables;
use crate::decode::{Owner, Symbols};
use crate::memory::address;
use crate::program::{Placed, Target};

/// Dynamic shared memory has this alignment, even if it declares less.
const DYNAMIC_ALIGN: u64 = 16;

/// How far a kernel's variables go.
#[derive(Clone, Copy, Default)]
struct End {
    variables: u64,
    bytes: u64,
}

struct Kernel {
    function: usize,
    reaches: BTreeSet<usize>,
    end: End,
}

pub fn place(syntax: &Module, symbols: &mut Symbols) {
    let (dynamic, fixed): (Vec<_>, Vec<_>) = static_variables(syntax)
        .filter(|(_, variable)| variable.space == Space::Shared)
        .partition(|(_, variable)| variable.linkage == Linkage::Extern);
    // From sm_90 on, what the system reserves comes first.
    let bytes = if symbols.target >= Target::HOPPER {
        address::RESERVED_SHARED_BYTES
    } else {
        0
    };
    let start = End {
        variables: 0,
        bytes,
    };
    symbols.dynamic_shared = vec![address::shared_variable(0, bytes); syntax.functions.len()];
    if fixed.is_empty() && dynamic.is_empty() {
        return;
    }

    let mentions: Vec<_> = syntax.functions.iter().map(mentioned_names).collect();
    let uses = |function: usize, owner: Owner, variable: &Variable| {
        owner.is_none_or(|(owner, _)| owner == function)
            && mentions[function].contains(variable.name.as_str())
    };
    let entries = (0..syntax.functions.len()).filter(|&index| syntax.functions[index].is_entry);
    let mut kernels: Vec<_> = entries
        .map(|function| Kernel {
            function,
            reaches: reach(syntax, symbols, &mentions, function),
            end: start,
        })
        .collect();

    for (owner, variable) in fixed {
        let is_user = |kernel: &&mut Kernel| {
            kernel
                .reaches
                .iter()
                .any(|&function| uses(function, owner, variable))
        };
        let users: Vec<_> = kernels.iter_mut().filter(is_user).collect();
        let before = users.iter().fold(start, |end, kernel| end.max(kernel.end));
        let offset = before.bytes.next_multiple_of(variable.align.into());
        for kernel in users {
            kernel.end.variables = before.variables + 1;
            kernel.end.bytes = (offset + variable.size).min(address::GAP);
        }
        let generic = address::shared_variable(before.variables, offset);
        symbols.define(
            owner,
            variable,
            Placed {
                space: Space::Shared,
                generic,
                size: variable.size,
            },
        );
    }

    // A device function that names dynamic memory must find it at one address, whoever calls.
    let align_in = |function: usize| {
        let named = dynamic
            .iter()
            .filter(|(owner, variable)| uses(function, *owner, variable));
        named.map(|(_, variable)| u64::from(variable.align)).max()
    };
    let mut functions = 0..syntax.functions.len();
    let is_common =
        functions.any(|index| !syntax.functions[index].is_entry && align_in(index).is_some());
    let after = |end: End, align: Option<u64>| {
        address::shared_variable(
            end.variables,
            end.bytes
                .next_multiple_of(align.unwrap_or(0).max(DYNAMIC_ALIGN)),
        )
    };
    if is_common {
        let end = kernels
            .iter()
            .fold(start, |end, kernel| end.max(kernel.end));
        let align = (0..syntax.functions.len()).filter_map(align_in).max();
        symbols.dynamic_shared.fill(after(end, align));
    } else {
        for kernel in &kernels {
            symbols.dynamic_shared[kernel.function] = after(kernel.end, align_in(kernel.function));
        }
    }
    for (owner, variable) in dynamic {
        // Each function that names it takes its own address from `dynamic_shared`.
        let generic = after(start, None);
        symbols.define(
            owner,
            variable,
            Placed {
                space: Space::Shared,
                generic,
                size: 0,
            },
        );
    }
}

impl End {
    fn max(self, other: Self) -> Self {
        Self {
            variables: self.variables.max(other.variables),
            bytes: self.bytes.max(other.bytes),
        }
    }
}

/// The functions that a kernel may call, and itself.
fn reach(
    syntax: &Module,
    symbols: &Symbols,
    mentions: &[HashSet<&str>],
    kernel: usize,
) -> BTreeSet<usize> {
    let is_function = |operand: &Operand| matches!(operand, Operand::Name(name) if symbols.functions.contains_key(name));
    let mut found = BTreeSet::new();
    let mut pending = vec![kernel];
    while let Some(index) = pending.pop() {
        if !found.insert(index) {
            continue;
        }
        pending.extend(
            mentions[index]
                .iter()
                .filter_map(|&name| symbols.functions.get(name)),
        );
        let mut calls = syntax.functions[index]
            .instructions()
            .iter()
            .filter(|instruction| instruction.typed().opcode == Opcode::Call);
        if calls.any(|call| !call.operands.iter().any(is_function)) {
            pending.extend(
                (0..syntax.functions.len()).filter(|&other| !syntax.functions[other].is_entry),
            );
        }
    }
    found
}

fn mentioned_names(function: &Function) -> HashSet<&str> {
    let mut names = HashSet::new();
    let mut pending: Vec<_> = function
        .instructions()
        .iter()
        .flat_map(|instruction| &instruction.operands)
        .collect();
    while let Some(operand) = pending.pop() {
        match operand {
            Operand::Name(name)
            | Operand::Element(name, _)
            | Operand::Address {
                base: Some(name), ..
            }
            | Operand::Constant(Constant::Address { symbol: name, .. }) => {
                names.insert(name.as_str());
            }
            Operand::Coordinates(parts) | Operand::Vector(parts) | Operand::List(parts) => {
                pending.extend(parts)
            }
            _ => {}
        }
    }
    names
}
