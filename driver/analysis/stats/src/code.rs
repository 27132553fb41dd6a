//! What a kernel's PTX holds. Only here are a CUDA kernel's address spaces settled.

use kpipe_formats::stats::Accesses;
use kpipe_ptx::typed::Opcode::*;
use kpipe_ptx::{Module, Operand};
use kpipe_sim::observe::AccessKind::{Atomic, Read, Write};

use crate::memory::count_access;

/// The accesses and the number of instructions of `entry`, and once of each function that it names.
pub fn count_code(module: &Module, entry: &str) -> (Accesses, u64) {
    let (mut accesses, mut instructions) = (Accesses::default(), 0);
    let (mut pending, mut others): (Vec<_>, Vec<_>) = module
        .functions
        .iter()
        .partition(|function| function.name == entry);
    while let Some(function) = pending.pop() {
        for instruction in function.instructions() {
            instructions += 1;
            let names = |name: &str| {
                instruction
                    .operands
                    .iter()
                    .any(|operand| matches!(operand, Operand::Name(named) if named == name))
            };
            pending.extend(others.extract_if(.., |other| !other.is_entry && names(&other.name)));

            let typed = instruction.typed();
            let kinds: &[_] = match typed.opcode {
                Ld | Ldu | Ldmatrix | WmmaLoad => &[Read],
                St | StAsync | StBulk | Stmatrix | WmmaStore => &[Write],
                Atom | Red | RedAsync => &[Atomic],
                CpAsync | CpAsyncBulk | CpAsyncBulkTensor => &[Write, Read],
                CpReduceAsyncBulk | CpReduceAsyncBulkTensor => &[Atomic, Read],
                _ => &[],
            };
            let mut spaces = typed.spaces();
            for &kind in kinds {
                count_access(&mut accesses, kind, spaces.next(), 1);
            }
        }
    }
    (accesses, instructions)
}
