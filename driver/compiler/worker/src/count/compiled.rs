//! Counts operations in optimized IR: those of a kernel, and once those of each function that it reaches.

use std::collections::{HashMap, HashSet};

use kpipe_formats::stats::{Arithmetic, Operations};
use kpipe_formats::tree::Element;
use kpipe_llvm::Context;
use kpipe_llvm::ir::{FloatKind, Function, Instruction, Opcode, Shape, Type, Value};
use kpipe_protocol::Reply;

use crate::session::crash;

/// Intrinsics that only inform the optimizer.
const HINTS: [&str; 5] = [
    "lifetime.",
    "assume",
    "dbg.",
    "experimental.noalias",
    "invariant.",
];
const INTEGER_INTRINSICS: [&str; 7] =
    ["smin.", "smax.", "umin.", "umax.", "abs.", "fshl.", "fshr."];

/// By each kernel's entry.
pub fn compiled(ir: &str) -> Reply<Vec<(String, Operations)>> {
    let context = Context::default();
    let module = (context.parse_ir(ir.as_bytes(), "optimized.ll", false))
        .ok_or_else(|| crash("the optimized IR can't be read back".to_owned()))?;
    Ok(module
        .ir()
        .kernels()
        .into_iter()
        .map(|kernel| (kernel.name(), with_callees(kernel)))
        .collect())
}

fn with_callees(kernel: Function<'_>) -> Operations {
    let (mut counts, mut seen, mut pending) =
        (Operations::default(), HashSet::from([kernel]), vec![kernel]);
    while let Some(function) = pending.pop() {
        let instructions = function.instructions();
        counts.loops += loops(&instructions);
        for instruction in instructions {
            count(instruction, &mut counts);
            let callee = instruction
                .as_call()
                .and_then(|call| call.called_function());
            pending.extend(callee.filter(|callee| seen.insert(*callee)));
        }
    }
    counts
}

fn count(instruction: Instruction<'_>, counts: &mut Operations) {
    use Opcode::*;
    let (element, lanes) = numbers(instruction.ty());
    match instruction.op() {
        FAdd | FSub => counts.count(Arithmetic::Add, element, lanes),
        FMul => counts.count(Arithmetic::Multiply, element, lanes),
        FDiv => counts.count(Arithmetic::Divide, element, lanes),
        // On single bits these are the source's `&&`, `||` and `!`.
        And | Or | Xor if instruction.ty().scalar().int_bits() == Some(1) => {}
        Add | Sub | Mul | UDiv | SDiv | URem | SRem | Shl | LShr | AShr | And | Or | Xor => {
            counts.integer_ops += lanes;
        }
        ICmp | FCmp => counts.comparisons += lanes,
        Br => counts.branches += u64::from(instruction.operands().count() > 1),
        Switch => counts.branches += 1,
        Call => count_call(instruction, element, lanes, counts),
        _ => {}
    }
}

fn count_call(call: Instruction<'_>, element: Element, lanes: u64, counts: &mut Operations) {
    let callee = call.as_call().and_then(|call| call.called_function());
    if callee.is_some_and(|callee| !callee.is_declaration()) {
        return;
    }
    let name = call.callee_name();
    let name = name.trim_start_matches("llvm.").trim_start_matches("nvvm.");
    let starts = |starts: &[&str]| starts.iter().any(|start| name.starts_with(start));
    let arithmetic: &[_] = match name.split('.').next().unwrap_or_default() {
        "fma" | "fmuladd" => &[Arithmetic::Multiply, Arithmetic::Add],
        "add" | "sub" => &[Arithmetic::Add],
        "mul" => &[Arithmetic::Multiply],
        "div" | "rcp" => &[Arithmetic::Divide],
        _ if starts(&HINTS) => &[],
        _ if starts(&INTEGER_INTRINSICS) => &[Arithmetic::Add],
        _ => {
            counts.builtin_calls += 1;
            counts.barriers += u64::from(starts(&["bar.", "barrier"]));
            &[]
        }
    };
    arithmetic
        .iter()
        .for_each(|&what| counts.count(what, element, lanes));
}

fn numbers(ty: Type<'_>) -> (Element, u64) {
    match ty.shape() {
        Shape::Vector(element, lanes) => (numbers(element).0, lanes.into()),
        Shape::Float(FloatKind::Half) => (Element::F16, 1),
        Shape::Float(FloatKind::BFloat) => (Element::Bf16, 1),
        Shape::Float(FloatKind::Single) => (Element::F32, 1),
        Shape::Float(FloatKind::Double | FloatKind::Wide) => (Element::F64, 1),
        _ => (Element::Integer, 1),
    }
}

/// The blocks that a depth-first walk comes back to.
fn loops(instructions: &[Instruction<'_>]) -> u64 {
    // The last instruction of each block wins, and its operands include the blocks that follow.
    let ends: HashMap<Value<'_>, _> = instructions
        .iter()
        .map(|last| (last.block().as_value(), *last))
        .collect();
    let (mut on_path, mut headers) = (HashMap::new(), HashSet::new());
    let mut steps: Vec<_> = instructions
        .first()
        .map(|first| (first.block().as_value(), true))
        .into_iter()
        .collect();
    while let Some((block, enters)) = steps.pop() {
        match on_path.get(&block) {
            _ if !enters => drop(on_path.insert(block, false)),
            Some(true) => drop(headers.insert(block)),
            Some(false) => {}
            None => {
                on_path.insert(block, true);
                steps.push((block, false));
                steps.extend(
                    ends[&block]
                        .operands()
                        .filter(|next| ends.contains_key(next))
                        .map(|next| (next, true)),
                );
            }
        }
    }
    headers.len() as u64
}
