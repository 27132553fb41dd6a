//! What the runs of one PTX instruction count as.

use kpipe_formats::stats::{Arithmetic, Operations};
use kpipe_formats::tree::Element;
use kpipe_ptx::{Instruction, Type};

use crate::tally::Counters;

const INTEGER_OPERATIONS: [&str; 18] = [
    "addc", "subc", "mul24", "rem", "neg", "abs", "min", "max", "and", "or", "xor", "not", "shl",
    "shr", "shf", "bfe", "bfi", "lop3",
];

/// Whether the lanes that take it can part from those that don't.
pub fn is_branch(instruction: &Instruction) -> bool {
    instruction.guard.is_some() && matches!(instruction.opcode.as_str(), "bra" | "ret" | "exit")
}

pub fn operations(instruction: &Instruction, runs: &Counters) -> Operations {
    use Arithmetic::*;
    let mut counts = Operations::default();
    let has = |word| {
        instruction
            .modifiers
            .iter()
            .any(|modifier| modifier == word)
    };
    let types = || {
        instruction
            .modifiers
            .iter()
            .filter_map(|word| Type::from_name(word))
    };
    // Of `mma`'s types, the first is that of the sums.
    let (element, lanes) = match types().next() {
        Some(Type::F16) => (Element::F16, 1),
        Some(Type::F16x2) => (Element::F16, 2),
        Some(Type::Bf16) => (Element::Bf16, 1),
        Some(Type::Bf16x2) => (Element::Bf16, 2),
        Some(Type::F32 | Type::Tf32) => (Element::F32, 1),
        Some(Type::F64) => (Element::F64, 1),
        Some(Type::U16x2 | Type::S16x2) => (Element::Integer, 2),
        Some(Type::Pred) => return counts,
        _ => (Element::Integer, 1),
    };
    let each = runs.enabled * lanes;
    let (arithmetic, times): (&[_], _) = match instruction.opcode.as_str() {
        "add" | "sub" => (&[Add], each),
        "mul" => (&[Multiply], each),
        "div" | "rcp" => (&[Divide], each),
        "fma" | "mad" | "madc" | "mad24" => (&[Multiply, Add], each),
        "dp4a" => (&[Multiply, Add], each * 4),
        "dp2a" => (&[Multiply, Add], each * 2),
        "atom" | "red" if has("add") && element != Element::Integer => (&[Add], each),
        "mma" | "wmma" if instruction.opcode == "mma" || has("mma") => {
            // With halves, each quarter of a warp makes a product of this shape.
            let products = if has("m8n8k4") && element != Element::F64 {
                4
            } else {
                1
            };
            (
                &[Multiply, Add],
                runs.enabled / 32 * products * matrix_volume(instruction),
            )
        }
        opcode if element == Element::Integer && INTEGER_OPERATIONS.contains(&opcode) => {
            (&[Add], each)
        }
        _ => (&[], 0),
    };
    arithmetic
        .iter()
        .for_each(|&what| counts.count(what, element, times));
    match instruction.opcode.as_str() {
        "setp" | "set" => counts.comparisons = each,
        "bar" | "barrier" => counts.barriers = runs.enabled,
        "sqrt" | "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => counts.builtin_calls = each,
        _ if is_branch(instruction) || instruction.opcode == "brx" => counts.branches = runs.active,
        _ => {}
    }
    counts
}

/// M times N times K, from a shape such as `m16n8k16`.
fn matrix_volume(instruction: &Instruction) -> u64 {
    let volume = |word: &String| {
        word.strip_prefix('m')?
            .split(['n', 'k'])
            .map(|side| side.parse::<u64>().ok())
            .product()
    };
    instruction.modifiers.iter().find_map(volume).unwrap_or(0)
}
