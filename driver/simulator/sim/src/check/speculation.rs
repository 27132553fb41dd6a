//! Recognizes code that a compiler may have moved, so that the source does not do what the PTX does.

use std::collections::HashSet;

use kpipe_ptx::typed::Opcode::*;
use kpipe_ptx::{Instruction, Operand};

use crate::observe::Origin;
use crate::program::Program;

/// Compilers take only a few instructions out of a branch.
const MAX_CHAIN: usize = 4;

/// `if (c) v = s;` becomes `ld.shared t, [s]; selp v, t, v, c;`, though the source may not read there at all.
/// This says whether the load is from a fixed address, which can't fault, and its value goes only into selects.
pub fn may_be_speculated(program: &Program, load: Origin) -> bool {
    let code = program.syntax.functions[load.function].instructions();
    let [
        Operand::Name(result),
        Operand::Address {
            base: Some(base), ..
        },
    ] = &code[load.instruction].operands[..]
    else {
        return false;
    };
    let is_register = code.iter().any(|other| result_of(other) == Some(base));
    !is_register && feeds_only_selects(code, result, MAX_CHAIN)
}

/// `if (c) { *p = a; return; } barrier(); *p = b;` gets one store, which the first branch then reaches
/// round the barrier. This says whether the store's operands are set in several places, as such a one's are.
pub fn may_be_merged(program: &Program, store: Origin) -> bool {
    let code = program.syntax.functions[store.function].instructions();
    let mut readers = vec![store.instruction];
    for _ in 0..MAX_CHAIN {
        let mut setters = Vec::new();
        let mut set = HashSet::new();
        for (index, setter) in code.iter().enumerate() {
            let Some(register) = result_of(setter) else {
                continue;
            };
            // A loop's counter is set twice too, but once from itself.
            if readers.iter().any(|&reader| reads(&code[reader], register))
                && !reads(setter, register)
            {
                if !set.insert(register) {
                    return true;
                }
                setters.push(index);
            }
        }
        readers = setters;
    }
    false
}

fn reads(instruction: &Instruction, register: &str) -> bool {
    let mut inputs = instruction
        .operands
        .iter()
        .skip(result_of(instruction).is_some().into());
    inputs.any(|operand| mentions(operand, register))
}

fn result_of(instruction: &Instruction) -> Option<&String> {
    if let Some(Operand::Name(name)) = instruction.operands.first() {
        Some(name)
    } else {
        None
    }
}

fn mentions(operand: &Operand, register: &str) -> bool {
    match operand {
        Operand::Name(name)
        | Operand::Address {
            base: Some(name), ..
        } => name == register,
        Operand::Vector(parts) | Operand::List(parts) => {
            parts.iter().any(|part| mentions(part, register))
        }
        _ => false,
    }
}

fn feeds_only_selects(code: &[Instruction], register: &str, chain: usize) -> bool {
    let mut users = code.iter().filter(|user| reads(user, register)).peekable();
    users.peek().is_some()
        && users.all(|user| match (user.typed().opcode, result_of(user)) {
            (Selp, _) => true,
            (Add | Sub | Mul | Mad | Fma | Cvt | And | Or | Xor | Shl | Shr, Some(result)) => {
                chain > 1 && feeds_only_selects(code, result, chain - 1)
            }
            _ => false,
        })
}
