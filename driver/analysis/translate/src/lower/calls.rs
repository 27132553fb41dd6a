//! Calls. Each gets new variables for the callee's address spaces, which is how a function comes to have copies.

use super::functions::Variant;
use super::{Lowered, Lowerer, refuse, required};
use crate::c::{Expr, Function, Op, StmtKind};
use crate::source::{FunctionId, Node, NodeId, NodeKind, TypeId};
use crate::spaces::Var;

impl Lowerer<'_> {
    /// Whether a constructor or an assignment does no more than C's `=`.
    pub(super) fn copies_bytes(&self, id: FunctionId) -> bool {
        let source = &self.program[id];
        let is_helpers = source
            .record
            .and_then(|it| self.helper_record(it))
            .is_some();
        source.copies && (source.trivial || is_helpers)
    }

    pub(super) fn call(&mut self, node: &Node, variant: Variant) -> Lowered<Expr> {
        let Some(id) = node.function else {
            return refuse("a call through a pointer");
        };
        let source = &self.program[id];
        if let Some(value) = self
            .folded(node)
            .filter(|_| source.named.system || source.builtin)
        {
            return Ok(value);
        }
        let mut callee = self.node(required(node.child(0))?);
        while matches!(
            callee.kind,
            NodeKind::ParenExpr | NodeKind::ImplicitCastExpr
        ) {
            callee = self.node(required(callee.child(0))?);
        }
        let mut args = &node.children[1..];
        let mut object = None;
        if callee.kind == NodeKind::MemberExpr {
            object = callee.child(0).map(|it| (it, callee.arrow));
        } else if node.kind == NodeKind::CXXOperatorCallExpr && source.record.is_some() {
            (object, args) = (node.child(1).map(|it| (it, false)), &args[1..]);
        }
        if self.copies_bytes(id) {
            let (target, is_pointer) = required(object)?;
            let target = self.expr(target)?;
            let value = self.loaded(required(args.first().copied().flatten())?)?;
            return self.assignment(if is_pointer { target.deref() } else { target }, value);
        }
        let mut first = None;
        if let Some((unused, _)) = object.take_if(|_| !self.takes_this(source)) {
            first = self.effects_only(unused)?;
        }
        if source.trivial {
            return Ok(Expr::nothing());
        }
        // `max(a, b)` can choose between references to different spaces only as values.
        let references = (source.parameters.iter())
            .filter(|&&it| self.program.is_reference(self.program[it].ty));
        let chooses = references.count() > 1
            && self.program.is_reference(source.result)
            && self.program[TypeId(self.program[source.result].of)].constant;
        let variant = if chooses { variant } else { Variant::Plain };
        Ok(self.invoke(id, variant, object, args)?.after(first))
    }

    /// `object` says also whether it is a pointer.
    pub(super) fn invoke(
        &mut self,
        id: FunctionId,
        variant: Variant,
        object: Option<(NodeId, bool)>,
        given: &[Option<NodeId>],
    ) -> Lowered<Expr> {
        let source = &self.program[id];
        let given: Vec<_> = required(given.iter().copied().collect())?;
        if source.symbol.is_some() {
            return refuse("a call of a kernel");
        }
        if let Some(found) = self.library(source, object, &given)? {
            return Ok(found);
        }
        let number = self.function(id, variant)?;
        let function = self.module.functions[number].clone();
        self.frame.caveats.extend(function.caveats.iter().cloned());

        let mut args = Vec::new();
        let mut by_value = function.by_value.iter().copied();
        if let Some((object, is_pointer)) = object {
            let object = self.expr(object)?;
            args.push(match (required(by_value.next())?, is_pointer) {
                (true, true) => object.deref(),
                (false, false) => self.address(object)?,
                _ => object,
            });
        }
        for ((&arg, &parameter), is_value) in given.iter().zip(&source.parameters).zip(by_value) {
            let is_pointer = self.program.is_reference(self.program[parameter].ty) && !is_value;
            let arg = if is_pointer {
                self.expr(arg)
            } else {
                self.loaded(arg)
            }?;
            args.push(if is_pointer { self.address(arg)? } else { arg });
        }
        for arg in &mut args {
            let is_empty = self
                .record_of(&arg.ty)
                .is_ok_and(|it| it.1.members.is_empty());
            if is_empty && arg.op == Op::Deref && !self.has_effects(arg) {
                *arg = self.zero(&arg.ty)?;
            }
        }
        // An operator that assigns evaluates its right side first, as the built-in ones do.
        let assigns = source.operator.as_deref().is_some_and(|operator| {
            operator.ends_with('=') && !matches!(operator, "==" | "!=" | "<=" | ">=")
        });
        let mut operands: Vec<_> = args.iter_mut().collect();
        if assigns {
            operands.reverse();
        }
        let mut first = self.in_order(operands);
        // What must come before an argument, such as filling a temporary, reads better before the call.
        if args
            .iter()
            .filter(|arg| self.has_effects(arg))
            .all(|arg| self.only_fills(arg))
        {
            for arg in args.iter_mut().filter(|arg| arg.op == Op::Comma) {
                first.append(&mut arg.args);
                *arg = required(first.pop())?;
            }
        }
        for &resource in &function.resources {
            args.push(self.resource_pointer(resource)?);
        }
        let call = match self.forwarded(&function, &args) {
            Some(inner) => inner,
            None => self.instantiate(number, &function, args)?,
        };
        let is_reference = self.program.is_reference(source.result) && variant != Variant::Loaded;
        let call = call.after(first);
        Ok(if is_reference { call.deref() } else { call })
    }

    /// Whether its only effects are to fill temporaries, before it gives its value.
    fn only_fills(&self, arg: &Expr) -> bool {
        let fills = |step: &Expr| {
            step.op == Op::Assign("=")
                && matches!(step.args[0].op, Op::Local(it) if self.frame.temporaries.contains(&it))
                && !self.has_effects(&step.args[1])
        };
        let steps = arg.args.split_last().filter(|_| arg.op == Op::Comma);
        steps.is_some_and(|(last, steps)| steps.iter().all(fills) && !self.has_effects(last))
    }

    fn instantiate(
        &mut self,
        number: usize,
        function: &Function,
        args: Vec<Expr>,
    ) -> Lowered<Expr> {
        let fresh = |&var: &Var| self.frame.spaces.fresh(function.spaces.allowed(var));
        let spaces: Vec<_> = function.interface.iter().map(fresh).collect();
        let mut in_caller = |var| {
            let leader = function.spaces.leader(var);
            let index = function.interface.iter().position(|&it| it == leader);
            index.map_or(var, |index| spaces[index])
        };
        required((args.len() == function.parameters.len()).then_some(()))?;
        for (arg, &parameter) in args.iter().zip(&function.parameters) {
            self.unify(
                &function.locals[parameter].ty.map_vars(&mut in_caller),
                &arg.ty,
            )?;
        }
        let result = function.result.map_vars(&mut in_caller);
        let function = number;
        Ok(Expr::new(Op::Call { function, spaces }, args, result))
    }

    /// The toolkit's functions often only pass their arguments on. This gives what such a one returns.
    fn forwarded(&self, function: &Function, args: &[Expr]) -> Option<Expr> {
        let StmtKind::Block(body) = &function.body.kind else {
            return None;
        };
        let [only] = &body[..] else {
            return None;
        };
        let result = match &only.kind {
            StmtKind::Return(Some(result)) => result,
            StmtKind::Expr(result) if result.ty.is_void() => result,
            _ => return None,
        };
        let mut used = Vec::new();
        let mut is_plain = self.program[function.source].named.system;
        result.walk(&mut |part| {
            is_plain &= part.ty.vars().is_empty();
            match part.op {
                Op::Local(number) => used.push(number),
                Op::Builtin(_) | Op::Call { .. } | Op::Cast { .. } | Op::Paren | Op::Temporary => {}
                Op::Integer(_) | Op::Word(_) | Op::List => {}
                _ => is_plain = false,
            }
        });
        let is_needed =
            |(number, arg): &(&usize, &Expr)| used.contains(number) || self.has_effects(arg);
        let (needed, args): (Vec<usize>, Vec<_>) = function
            .parameters
            .iter()
            .zip(args)
            .filter(is_needed)
            .unzip();
        (is_plain && used == needed).then(|| {
            let mut result = result.clone();
            substitute(&mut result, &mut args.into_iter());
            // It may be no more than an argument, and must not become that place.
            if result.is_place() {
                result.temporary()
            } else {
                result
            }
        })
    }
}

fn substitute<'a>(expr: &mut Expr, args: &mut impl Iterator<Item = &'a Expr>) {
    if let Op::Local(_) = expr.op {
        *expr = args.next().unwrap_or(expr).clone();
    } else {
        expr.args.iter_mut().for_each(|arg| substitute(arg, args));
    }
}
