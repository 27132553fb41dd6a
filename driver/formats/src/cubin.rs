//! Reads a cubin's machine code, as far as counting it.

use object::read::elf::ElfFile64;
use object::{Endianness, Object, ObjectSection};

/// From Volta on, every instruction has 16 bytes, and its opcode in the low 12 bits.
const INSTRUCTION_BYTES: usize = 16;
const NOP: u16 = 0x918;

/// Each function's name and SASS, without the `NOP`s that pad it. An entry's includes the functions that it calls.
pub fn functions(cubin: &[u8]) -> Vec<(&str, &[u8])> {
    let Ok(file) = ElfFile64::<Endianness>::parse(cubin) else {
        return Vec::new();
    };
    let sections = file.sections().filter_map(|section| {
        Some((
            section.name().ok()?.strip_prefix(".text.")?,
            section.data().ok()?,
        ))
    });
    let unpadded = |code: &[u8]| {
        let mut instructions = code.as_chunks::<INSTRUCTION_BYTES>().0.iter();
        instructions
            .rposition(|bytes| u16::from_le_bytes([bytes[0], bytes[1]]) & 0xfff != NOP)
            .map_or(0, |last| last + 1)
    };
    sections
        .map(|(name, code)| (name, &code[..unpadded(code) * INSTRUCTION_BYTES]))
        .collect()
}

pub fn instruction_count(cubin: &[u8], entry: &str) -> Option<usize> {
    functions(cubin)
        .into_iter()
        .find(|(name, _)| *name == entry)
        .map(|(_, code)| code.len() / INSTRUCTION_BYTES)
}
