//! Does the matrix intrinsics lane by lane in a function that loads or stores vectors of bits or odd integers.
//!
//! LLVM's lowering also splits the loads and stores around them into columns, as if each lane had whole bytes.
//!
//! ```text
//! call <4 x i33> @llvm.matrix.transpose(%m, i32 2, i32 2)   =>   an `insertelement` for each lane
//! ```

use kpipe_llvm::ir::{Builder, Call, Instruction, Module, Opcode, Value};

use crate::support::bytes::is_packed_vector;
use crate::support::lanes::{lanes_of, with_lanes};
use crate::support::rewrite::replace_intrinsics;

const TRANSPOSE: &str = "llvm.matrix.transpose";
const MULTIPLY: &str = "llvm.matrix.multiply";

pub fn run(module: Module<'_>) -> bool {
    let is_wanted = |name: &str| [TRANSPOSE, MULTIPLY].contains(&name);
    replace_intrinsics(module, is_wanted, |builder, name, call| {
        if !call
            .function()
            .instructions()
            .into_iter()
            .any(moves_packed_lanes)
        {
            return None;
        }
        let lanes = match name {
            TRANSPOSE => transposed(builder, call)?,
            _ => product(builder, call)?,
        };
        Some(with_lanes(builder, call.ty().poison().value(), 0, lanes))
    })
}

fn moves_packed_lanes(at: Instruction<'_>) -> bool {
    match at.op() {
        Opcode::Load => is_packed_vector(at.ty()),
        Opcode::Store => is_packed_vector(at.operand(0).ty()),
        _ => false,
    }
}

fn size(call: Call<'_>, operand: u32) -> Option<usize> {
    call.operand(operand).as_int()?.try_into().ok()
}

/// A matrix lies column by column.
fn transposed<'m>(builder: &Builder<'m>, call: Call<'m>) -> Option<Vec<Value<'m>>> {
    let (lanes, rows) = (lanes_of(builder, call.operand(0)), size(call, 1)?);
    let row = |row| lanes.iter().copied().skip(row).step_by(rows);
    Some((0..rows).flat_map(row).collect())
}

fn product<'m>(builder: &Builder<'m>, call: Call<'m>) -> Option<Vec<Value<'m>>> {
    let [left, right] = [0, 1].map(|operand| lanes_of(builder, call.operand(operand)));
    let (rows, inner) = (size(call, 2)?, size(call, 3)?);
    let (times, plus) = match call.ty().scalar().int_bits() {
        Some(_) => (Opcode::Mul, Opcode::Add),
        None => (Opcode::FMul, Opcode::FAdd),
    };
    let mut lanes = Vec::new();
    for column in right.chunks(inner.max(1)) {
        for row in 0..rows {
            let pairs = left.iter().skip(row).step_by(rows).zip(column);
            let terms = pairs.map(|(&one, &other)| builder.binary(times, one, other));
            lanes.push(terms.reduce(|sum, term| builder.binary(plus, sum, term))?);
        }
    }
    Some(lanes)
}
