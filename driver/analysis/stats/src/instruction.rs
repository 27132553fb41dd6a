//! What the runs of one PTX instruction count as.

use kpipe_formats::stats::{Arithmetic, Operations};
use kpipe_formats::tree::Element;
use kpipe_ptx::Type;
use kpipe_ptx::typed::Opcode::*;
use kpipe_ptx::typed::{Instruction, Modifier};

use crate::tally::Counters;

/// Whether the lanes that take it can part from those that don't.
pub fn is_branch(instruction: &Instruction) -> bool {
    instruction.syntax.guard.is_some() && matches!(instruction.opcode, Bra | Ret | Exit)
}

pub fn operations(instruction: &Instruction, runs: &Counters) -> Operations {
    const MULTIPLY_ADD: &[Arithmetic] = &[Arithmetic::Multiply, Arithmetic::Add];
    let mut counts = Operations::default();
    // Of `mma`'s types, the first is that of the sums.
    let (element, lanes) = match instruction.types().next() {
        Some(Type::F16) => (Element::F16, 1),
        Some(Type::F16x2) => (Element::F16, 2),
        Some(Type::Bf16) => (Element::Bf16, 1),
        Some(Type::Bf16x2) => (Element::Bf16, 2),
        Some(Type::F32 | Type::Tf32) => (Element::F32, 1),
        Some(Type::F64) => (Element::F64, 1),
        Some(Type::U16x2 | Type::S16x2) => (Element::Integer, 2),
        Some(Type::Pred) => return counts,
        None if instruction.has(Modifier::F32x2) => (Element::F32, 2),
        _ => (Element::Integer, 1),
    };
    let each = runs.enabled * lanes;
    let is_integer = element == Element::Integer;
    let (arithmetic, times): (&[_], _) = match instruction.opcode {
        Add | Sub => (&[Arithmetic::Add], each),
        Mul => (&[Arithmetic::Multiply], each),
        Div | Rcp => (&[Arithmetic::Divide], each),
        Fma | Mad | Madc | Mad24 => (MULTIPLY_ADD, each),
        Dp4a => (MULTIPLY_ADD, each * 4),
        Dp2a => (MULTIPLY_ADD, each * 2),
        Atom | Red if instruction.has(Modifier::Add) && !is_integer => (&[Arithmetic::Add], each),
        Mma | WmmaMma | WgmmaMmaAsync => (
            MULTIPLY_ADD,
            runs.enabled / 32 * products_in_a_warp(instruction, element),
        ),
        Addc | Subc | Mul24 | Rem | Neg | Abs | Min | Max | And | Or | Xor | Not | Shl | Shr
        | Shf | Bfe | Bfi | Lop3
            if is_integer =>
        {
            (&[Arithmetic::Add], each)
        }
        _ => (&[], 0),
    };
    for &what in arithmetic {
        counts.count(what, element, times);
    }
    match instruction.opcode {
        Setp | Set => counts.comparisons = each,
        Bar | BarWarpSync | Barrier | BarrierClusterWait => counts.barriers = runs.enabled,
        Sqrt | Rsqrt | Sin | Cos | Lg2 | Ex2 | Tanh => counts.builtin_calls = each,
        BrxIdx => counts.branches = runs.active,
        _ if is_branch(instruction) => counts.branches = runs.active,
        _ => {}
    }
    counts
}

fn products_in_a_warp(instruction: &Instruction, element: Element) -> u64 {
    let extents = instruction.shape().map_or([0; 3], |shape| shape.extents());
    let volume = extents.iter().product::<usize>() as u64;
    match instruction.opcode {
        WgmmaMmaAsync => volume / 4,
        // With halves, each quarter of a warp makes a product of this shape.
        _ if extents == [8, 8, 4] && element != Element::F64 => volume * 4,
        _ => volume,
    }
}
