//! The built-in operators.

use super::{Lowered, Lowerer, barriers, refuse, required};
use crate::c::{Expr, Op, Scalar, Type};
use crate::source::{Node, NodeId, TypeKind};

/// Each with its form that assigns, if it has one.
const BINARY: [(&str, &str); 18] = [
    ("*", "*="),
    ("/", "/="),
    ("%", "%="),
    ("+", "+="),
    ("-", "-="),
    ("<<", "<<="),
    (">>", ">>="),
    ("&", "&="),
    ("^", "^="),
    ("|", "|="),
    ("<", ""),
    (">", ""),
    ("<=", ""),
    (">=", ""),
    ("==", ""),
    ("!=", ""),
    ("&&", ""),
    ("||", ""),
];

/// Whether an operator means the same in both languages, with this right side.
fn is_same(operator: &str, right: &Expr, ty: &Type) -> bool {
    let width = ty.scalar().map_or(0, |ty| 8 * i128::from(ty.size()));
    !matches!(operator, "<<" | ">>") || right.value.is_some_and(|it| (0..width).contains(&it))
}

fn apply(operator: &'static str, left: Expr, right: Expr, ty: Type) -> Expr {
    if is_same(operator, &right, &ty) {
        Expr::new(Op::Binary(operator), [left, right], ty)
    } else {
        Expr::new(Op::Shift(operator), [left, right], ty)
    }
}

impl Lowerer<'_> {
    pub(super) fn unary(&mut self, node: &Node) -> Lowered<Expr> {
        if node.text == "!" {
            let operand = self.condition(required(node.child(0))?)?;
            return Ok(Expr::new(Op::Unary("!"), [operand], Scalar::Bool));
        }
        let operand = self.operand(node, 0)?;
        let ty = operand.ty.unqualified();
        match node.text.as_str() {
            "*" => Ok(operand.deref()),
            "&" => self.address(operand),
            "+" | "__extension__" => Ok(operand),
            "-" => Ok(Expr::new(Op::Unary("-"), [operand], ty)),
            "~" => Ok(Expr::new(Op::Unary("~"), [operand], ty)),
            "++" => self.step(operand, "++", node.postfix),
            "--" => self.step(operand, "--", node.postfix),
            other => refuse(format!("the operator `{other}`")),
        }
    }

    /// For an expression whose value is not wanted, so that `x++` need not keep the old one.
    pub(super) fn unused(&mut self, id: NodeId) -> Lowered<Expr> {
        let node = self.node(id);
        if !node.postfix
            || node
                .ty
                .is_none_or(|ty| self.program[ty].kind != TypeKind::Float)
        {
            return self.expr(id);
        }
        let place = self.operand(node, 0)?;
        self.step(place, if node.text == "++" { "++" } else { "--" }, false)
    }

    fn step(&mut self, place: Expr, operator: &'static str, is_postfix: bool) -> Lowered<Expr> {
        let mut place = self.assignable(place)?;
        let ty = place.ty.clone();
        if !ty.scalar().is_some_and(Scalar::is_float) {
            let op = Op::Step {
                operator,
                is_postfix,
            };
            return Ok(Expr::new(op, [place], ty));
        }
        // OpenCL steps only integers.
        let op = Op::Assign(if operator == "++" { "+=" } else { "-=" });
        let one = Expr::int(1).convert(ty.clone(), true);
        if !is_postfix {
            return Ok(Expr::new(op, [place, one], ty));
        }
        let mut first: Vec<_> = self.pin(&mut place)?.into_iter().collect();
        let mut old = place.clone();
        first.push(self.hoist(&mut old));
        first.push(Expr::new(op, [place, one], ty));
        Ok(old.after(first))
    }

    pub(super) fn binary(&mut self, node: &Node) -> Lowered<Expr> {
        let text = node.text.as_str();
        let found = BINARY.iter().find(|it| it.0 == text || it.1 == text);
        if let Some(&(operator @ ("&&" | "||"), _)) = found {
            let left = self.condition(required(node.child(0))?)?;
            let right = self.condition(required(node.child(1))?)?;
            return Ok(Expr::new(Op::Binary(operator), [left, right], Scalar::Bool));
        }
        let (mut left, mut right) = (self.operand(node, 0)?, self.operand(node, 1)?);
        if text == "=" || found.is_some_and(|it| it.1 == text) {
            self.frame.caveats.extend(barriers::lockstep(&left, &right));
        }
        match found {
            None if text == "," => Ok(right.after([left])),
            None if text == "=" => self.assignment(left, right),
            None => refuse(format!("the operator `{text}`")),
            Some(&(operator, assigns)) if text == assigns => {
                let computed = self.ty(*required(node.types.first())?)?;
                self.compound(left, (operator, assigns), right, computed)
            }
            Some(&(operator, _)) => {
                let ty = self.type_of(node)?;
                let ty = match (left.ty.pointee(), right.ty.pointee()) {
                    (Some(_), Some(_)) => self.unify(&left.ty, &right.ty).map(|()| ty)?,
                    (Some(_), None) => left.ty.unqualified(),
                    (None, Some(_)) => right.ty.unqualified(),
                    (None, None) => ty,
                };
                let first = match operator {
                    "<<" | ">>" => self.in_order(vec![&mut left, &mut right]),
                    _ => Vec::new(),
                };
                Ok(apply(operator, left, right, ty).after(first))
            }
        }
    }

    pub(super) fn assignment(&mut self, target: Expr, mut value: Expr) -> Lowered<Expr> {
        self.unify(&target.ty, &value.ty)?;
        self.follow_address(&target, &value)?;
        let target = self.assignable(target)?;
        let is_ordered = (self.effects_of_target(&target)).conflicts_with(&self.effects(&value));
        let first = is_ordered.then(|| self.hoist(&mut value));
        Ok(target.assign(value).after(first))
    }

    fn compound(
        &mut self,
        target: Expr,
        (operator, assigns): (&'static str, &'static str),
        mut value: Expr,
        computed: Type,
    ) -> Lowered<Expr> {
        let mut target = self.assignable(target)?;
        let is_ordered = self.effects(&target).conflicts_with(&self.effects(&value));
        let mut first: Vec<_> = is_ordered
            .then(|| self.hoist(&mut value))
            .into_iter()
            .collect();
        let ty = target.ty.clone();
        let converts_as_in_c = match ty.scalar().zip(computed.scalar()) {
            Some((Scalar::Bool, _)) => {
                let is_flag = value.is_implicit_cast() && value.args[0].ty.is_like(&ty);
                is_flag && matches!(operator, "&" | "|" | "^")
            }
            Some((own, computed)) => own.is_float() || !computed.is_float(),
            None => true,
        };
        if converts_as_in_c && is_same(operator, &value, &computed) {
            return Ok(Expr::new(Op::Assign(assigns), [target, value], ty).after(first));
        }
        first.extend(self.pin(&mut target)?);
        let old = target.clone().convert(computed.clone(), true);
        let new = apply(operator, old, value, computed).convert(ty, true);
        Ok(target.assign(new).after(first))
    }
}
