//! Recognizes a load that a compiler may have taken out of its condition. The source may not read there at all.
//!
//! `if (c) v = s;` becomes `ld.shared t, [s]; selp v, t, v, c;`.

use kpipe_ptx::typed::Opcode::*;
use kpipe_ptx::{Instruction, Operand};

use crate::observe::Origin;
use crate::program::Program;

/// Compilers take only a few instructions out of a branch.
const MAX_CHAIN: usize = 4;

/// Whether the load is from a fixed address, which can't fault, and its value goes only into selects.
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
    let reads = |user: &&Instruction| {
        user.operands
            .iter()
            .skip(result_of(user).is_some().into())
            .any(|operand| mentions(operand, register))
    };
    let mut users = code.iter().filter(reads).peekable();
    users.peek().is_some()
        && users.all(|user| match (user.typed().opcode, result_of(user)) {
            (Selp, _) => true,
            (Add | Sub | Mul | Mad | Fma | Cvt | And | Or | Xor | Shl | Shr, Some(result)) => {
                chain > 1 && feeds_only_selects(code, result, chain - 1)
            }
            _ => false,
        })
}
