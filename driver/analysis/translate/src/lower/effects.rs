//! What expressions read and change, and the order that they must therefore keep.
//!
//! C++17 fixes orders that C leaves open, such as the right side of an assignment before the left.

use std::collections::HashSet;

use super::Lowerer;
use crate::c::{Expr, Op, Stmt, Storage};

#[derive(Default)]
pub struct Effects {
    reads: HashSet<usize>,
    writes: HashSet<usize>,
    /// Of whatever a pointer can reach.
    loads: bool,
    stores: bool,
}

impl Effects {
    fn disturbs(&self, other: &Self) -> bool {
        let changes = |number| other.reads.contains(number) || other.writes.contains(number);
        self.writes.iter().any(changes) || self.stores && (other.loads || other.stores)
    }

    pub fn conflicts_with(&self, other: &Self) -> bool {
        self.disturbs(other) || other.disturbs(self)
    }
}

/// The indices and pointers by which a place is found.
fn ways_to(place: &Expr) -> Vec<&Expr> {
    match place.op {
        Op::Paren | Op::Field(_) => ways_to(&place.args[0]),
        Op::Index if place.args[0].op == Op::Decay => {
            let mut ways = ways_to(&place.args[0].args[0]);
            ways.push(&place.args[1]);
            ways
        }
        Op::Local(_) | Op::Deref | Op::Index => place.args.iter().collect(),
        _ => vec![place],
    }
}

impl Lowerer<'_> {
    /// Whether the operation itself, apart from its arguments, changes memory or waits.
    fn is_impure_call(&self, expr: &Expr) -> bool {
        match expr.op {
            Op::Call { function, .. } => !self.module.functions[function].is_pure,
            Op::Builtin(_) => {
                expr.ty.is_void() || expr.args.iter().any(|arg| arg.ty.pointee().is_some())
            }
            _ => false,
        }
    }

    fn is_reachable(&self, number: usize) -> bool {
        let local = &self.frame.locals[number];
        local.has_address || local.storage == Storage::Shared || local.ty.element().is_some()
    }

    fn note(&self, expr: &Expr, effects: &mut Effects) {
        match expr.op {
            Op::Address | Op::Decay => return self.note_ways(&expr.args[0], effects),
            Op::Local(number) => {
                effects.reads.insert(number);
                effects.loads |= self.is_reachable(number);
            }
            Op::Field(_) | Op::Index | Op::Deref => match expr.root().op {
                Op::Local(_) => self.note(expr.root(), effects),
                _ => effects.loads |= expr.is_place(),
            },
            Op::Assign(_) | Op::Step { .. } => match expr.args[0].root().op {
                Op::Local(number) => {
                    effects.writes.insert(number);
                    effects.stores |= self.is_reachable(number);
                }
                _ => effects.stores = true,
            },
            Op::Call { .. } => effects.loads |= expr.args.iter().any(|it| !it.ty.vars().is_empty()),
            _ => {}
        }
        effects.stores |= self.is_impure_call(expr);
        expr.args.iter().for_each(|arg| self.note(arg, effects));
    }

    fn note_ways(&self, place: &Expr, effects: &mut Effects) {
        for way in ways_to(place) {
            self.note(way, effects);
        }
    }

    pub(super) fn effects(&self, expr: &Expr) -> Effects {
        let mut effects = Effects::default();
        self.note(expr, &mut effects);
        effects
    }

    /// Of finding the target of `=`. Its variable counts as read, since the other side must not change it.
    pub(super) fn effects_of_target(&self, place: &Expr) -> Effects {
        let mut effects = Effects::default();
        self.note_ways(place, &mut effects);
        if let Op::Local(number) = place.root().op {
            effects.reads.insert(number);
        }
        effects
    }

    pub(super) fn has_effects(&self, expr: &Expr) -> bool {
        expr.any(&|it| matches!(it.op, Op::Assign(_) | Op::Step { .. }) || self.is_impure_call(it))
    }

    /// Has the operands evaluated from left to right, and gives what must come first for that.
    pub(super) fn in_order(&mut self, mut operands: Vec<&mut Expr>) -> Vec<Expr> {
        if !operands.iter().any(|operand| self.has_effects(operand)) {
            return Vec::new();
        }
        let effects: Vec<_> = operands.iter().map(|it| self.effects(it)).collect();
        let (mut first, mut hoisted) = (Vec::new(), Vec::new());
        for (index, own) in effects.iter().enumerate() {
            let mut later = effects[index + 1..].iter();
            if later.any(|other| own.conflicts_with(other)) {
                hoisted.push(index);
            }
        }
        for index in hoisted {
            first.push(self.hoist(operands[index]));
        }
        first
    }

    /// Notes what a finished body does with each local, and gives whether it is pure.
    pub(super) fn survey(&mut self, body: &Stmt) -> bool {
        for local in &mut self.frame.locals {
            local.has_address = false;
        }
        let mut is_pure = true;
        let mut indexed = HashSet::new();
        body.walk_exprs(&mut |expr| {
            // A loop that reads a volatile waits for another thread.
            is_pure &= !self.is_impure_call(expr) && !expr.ty.is_volatile;
            let local = match expr.args.first().map(|arg| &arg.root().op) {
                Some(&Op::Local(number)) => Some(&mut self.frame.locals[number]),
                _ => None,
            };
            match (&expr.op, local) {
                (Op::Index, _) => drop(indexed.insert(std::ptr::from_ref(&expr.args[0]))),
                (Op::Decay, _) if indexed.contains(&std::ptr::from_ref(expr)) => {}
                (Op::Address | Op::Decay, Some(local)) => local.has_address = true,
                (Op::Assign(_) | Op::Step { .. }, Some(local)) => local.is_assigned = true,
                (Op::Assign(_) | Op::Step { .. }, None) => is_pure = false,
                _ => {}
            }
        });
        is_pure
    }
}
