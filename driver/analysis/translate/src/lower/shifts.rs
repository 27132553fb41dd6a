//! Keeps the meaning of shifts. OpenCL takes the count modulo the width, where a GPU under CUDA shifts all bits out.
//!
//! ```text
//! x << (n & 31)   =>   x << (n & 31)
//! x << n          =>   cuda_shl_uint(x, n)
//! ```

use std::collections::HashMap;

use crate::c::{Expr, Local, Op, Scalar, Stmt, StmtKind};

/// The most that locals can be, for those that never change and are never negative.
type Bounds = HashMap<usize, i128>;

pub fn choose(body: &mut Stmt, locals: &[Local]) {
    let mut bounds = Bounds::new();
    body.walk(&mut |stmt| {
        let StmtKind::Declare(declared) = &stmt.kind else {
            return;
        };
        for (number, init) in declared {
            let is_fixed = !locals[*number].is_assigned && !locals[*number].has_address;
            let most = init.as_ref().and_then(|init| bound(init, &bounds));
            bounds.extend(most.filter(|_| is_fixed).map(|most| (*number, most)));
        }
    });
    in_statement(body, &bounds);
}

fn in_statement(stmt: &mut Stmt, bounds: &Bounds) {
    let (exprs, stmts) = stmt.parts_mut();
    exprs.into_iter().for_each(|it| in_expression(it, bounds));
    stmts.into_iter().for_each(|it| in_statement(it, bounds));
}

fn in_expression(expr: &mut Expr, bounds: &Bounds) {
    for arg in &mut expr.args {
        in_expression(arg, bounds);
    }
    let (Op::Shift(operator), Some(ty)) = (&expr.op, expr.ty.scalar()) else {
        return;
    };
    if bound(&expr.args[1], bounds).is_some_and(|most| most < 8 * i128::from(ty.size())) {
        expr.op = Op::Binary(operator);
    } else {
        let direction = if *operator == "<<" { "shl" } else { "shr" };
        expr.op = Op::Builtin(format!("cuda_{direction}_{}", ty.name()));
        let count = expr.args.remove(1);
        expr.args.push(count.convert(Scalar::UInt, true));
    }
}

/// The most that an integer can be. `None` if it can be negative.
fn bound(expr: &Expr, bounds: &Bounds) -> Option<i128> {
    let ty = expr.ty.scalar().filter(|ty| !ty.is_float())?;
    if let Some(value) = expr.value {
        return (value >= 0).then_some(value);
    }
    let of = |index: usize| bound(&expr.args[index], bounds);
    let both = || of(0).zip(of(1));
    let most = match expr.op {
        _ if ty == Scalar::Bool => Some(1),
        Op::Local(number) => bounds.get(&number).copied(),
        Op::Paren | Op::Temporary | Op::Cast { .. } | Op::Binary(">>") => of(0),
        Op::Binary("&") => of(0).into_iter().chain(of(1)).min(),
        Op::Binary("%") => both().map(|(_, divisor)| (divisor - 1).max(0)),
        Op::Binary("/") => both().map(|(most, _)| most / expr.args[1].value.unwrap_or(1).max(1)),
        Op::Binary("+") => both().map(|(one, other)| one + other),
        Op::Binary("*") => both().and_then(|(one, other)| one.checked_mul(other)),
        Op::Conditional => of(1).zip(of(2)).map(|(one, other)| one.max(other)),
        _ => None,
    };
    let of_type = (!ty.is_signed()).then(|| ty.wrap(u64::MAX));
    most.filter(|&most| ty.holds(most)).or(of_type)
}
