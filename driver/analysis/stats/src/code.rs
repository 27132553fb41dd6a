//! What a kernel's PTX holds. Only here are a CUDA kernel's address spaces settled.

use kpipe_formats::stats::Accesses;
use kpipe_ptx::{Module, Operand, Space};
use kpipe_sim::observe::AccessKind;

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

            let mut spaces = instruction
                .modifiers
                .iter()
                .filter_map(|word| Space::from_name(word.split("::").next()?));
            let mut count = |kind, space| count_access(&mut accesses, kind, space, 1);
            match instruction.opcode.as_str() {
                "ld" | "ldu" | "ldmatrix" => count(AccessKind::Read, spaces.next()),
                "st" | "stmatrix" => count(AccessKind::Write, spaces.next()),
                "atom" | "red" => count(AccessKind::Atomic, spaces.next()),
                "wmma" if instruction.modifiers.iter().any(|word| word == "load") => {
                    count(AccessKind::Read, spaces.next())
                }
                "wmma" if instruction.modifiers.iter().any(|word| word == "store") => {
                    count(AccessKind::Write, spaces.next())
                }
                "cp" => [AccessKind::Write, AccessKind::Read]
                    .into_iter()
                    .zip(spaces)
                    .for_each(|(kind, space)| count(kind, Some(space))),
                _ => {}
            }
        }
    }
    (accesses, instructions)
}
