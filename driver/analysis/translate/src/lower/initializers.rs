//! Lists, constructors and zeros.

use super::functions::Variant;
use super::{Lowered, Lowerer, refuse, required};
use crate::c::{Expr, Form, Kind, Loop, Op, Scalar, Stmt, StmtKind, Type};
use crate::source::{Cast, Node, NodeId, NodeKind};

/// The most elements that are written out because each needs the same code.
const MOST_REPEATS: u64 = 1024;

fn leaves(expr: &mut Expr) -> Vec<&mut Expr> {
    match expr.op {
        Op::List | Op::Designated(_) => expr.args.iter_mut().flat_map(leaves).collect(),
        _ => vec![expr],
    }
}

fn repeats(count: u64) -> Lowered<usize> {
    if count > MOST_REPEATS {
        return refuse("so large an array whose elements are each constructed or copied");
    }
    Ok(count as usize)
}

impl Lowerer<'_> {
    pub(super) fn zero(&mut self, ty: &Type) -> Lowered<Expr> {
        let ty = ty.unqualified();
        let parts = match &ty.kind {
            Kind::Void => return Ok(Expr::nothing()),
            Kind::Scalar(scalar) if scalar.is_float() => return Ok(Expr::int(0).cast(ty, true)),
            Kind::Scalar(_) | Kind::Pointer(..) => return Ok(Expr::integer(0, ty)),
            Kind::Vector(lane, _) => vec![Type::from(*lane)],
            Kind::Array(element, _) => vec![(**element).clone()],
            Kind::Record(id, _) => {
                let mut members = self.members_of(&ty)?;
                if self.program[*id].union {
                    // The longest member leaves no byte undefined.
                    members.reverse();
                    let longest = members.into_iter().max_by_key(|(_, it)| self.layout(it).0);
                    let (name, part) = required(longest)?;
                    let zero = Expr::new(Op::Designated(name), [self.zero(&part)?], part);
                    return Ok(Expr::new(Op::List, [zero], ty));
                }
                members.into_iter().map(|(_, part)| part).collect()
            }
        };
        let zeros: Lowered<Vec<_>> = parts.iter().map(|part| self.zero(part)).collect();
        Ok(Expr::new(Op::List, zeros?, ty))
    }

    /// Whether it is a default constructor that does nothing.
    pub(super) fn leaves_undefined(&self, init: NodeId) -> bool {
        let node = self.unwrapped(init);
        let is_trivial = node.function.is_some_and(|it| self.program[it].trivial);
        node.kind == NodeKind::CXXConstructExpr
            && is_trivial
            && node.children.is_empty()
            && !node.zeroes
    }

    /// What a variable, a parameter or a member of type `ty` starts as. A reference's is an address.
    pub(super) fn initial(&mut self, init: NodeId, ty: &Type, is_reference: bool) -> Lowered<Expr> {
        let mut value = self.expr(init)?;
        if is_reference {
            value = self.address(value)?;
        }
        self.unify(ty, &value.ty)?;
        Ok(value)
    }

    pub(super) fn list(&mut self, node: &Node) -> Lowered<Expr> {
        let ty = self.type_of(node)?.unqualified();
        if node.elidable || matches!(ty.kind, Kind::Scalar(_) | Kind::Pointer(..)) {
            return match node.child(0) {
                Some(only) => self.expr(only),
                None => self.zero(&ty),
            };
        }
        let mut first = Vec::new();
        let parts = match ty.kind {
            Kind::Array(..) => self.elements(node, &ty)?,
            _ => self.members_in_list(node, &ty)?,
        };
        if parts.is_empty() {
            return self.zero(&ty);
        }
        if let [text] = &parts[..]
            && matches!(text.op, Op::String(_))
            && text.ty.is_like(&ty)
        {
            return Ok(text.clone());
        }
        let mut list = Expr::new(Op::List, parts, ty);
        // C has no comma before a list for an array, so what must come first moves to the front.
        let has_comma = |part: &Expr| part.op == Op::Comma && part.ty.element().is_some();
        if list.args.iter().any(has_comma) {
            self.evaluate_all(&mut list, &mut first);
        }
        first.extend(self.in_order(leaves(&mut list)));
        Ok(list.after(first))
    }

    fn evaluate_all(&mut self, expr: &mut Expr, first: &mut Vec<Expr>) {
        match expr.op {
            Op::Comma => {
                first.append(&mut expr.args);
                *expr = first.pop().unwrap_or_else(Expr::nothing);
                self.evaluate_all(expr, first);
            }
            Op::List | Op::Designated(_) => {
                for part in &mut expr.args {
                    self.evaluate_all(part, first);
                }
            }
            Op::String(_) | Op::Integer(_) | Op::Word(_) => {}
            _ => first.push(self.hoist(expr)),
        }
    }

    fn part(&mut self, init: Option<NodeId>, ty: &Type, is_reference: bool) -> Lowered<Expr> {
        let init = required(init)?;
        // There `this` is the object that the list makes, which has no name in C.
        let is_default = self.node(init).kind == NodeKind::CXXDefaultInitExpr;
        let this = self.frame.this.take_if(|_| is_default);
        let part = self.initial(init, ty, is_reference);
        self.frame.this = self.frame.this.take().or(this);
        part
    }

    fn elements(&mut self, node: &Node, ty: &Type) -> Lowered<Vec<Expr>> {
        let (element, len) = required(ty.element())?;
        let given = node.children.iter();
        let given = given.map(|&child| self.part(child.or(node.filler), element, false));
        let mut parts = given.collect::<Lowered<Vec<_>>>()?;
        if node.filler.is_some() {
            let filler = self.part(node.filler, element, false)?;
            if !filler.is_zero() {
                parts.resize(repeats(len)?, filler);
            }
        }
        Ok(parts)
    }

    fn members_in_list(&mut self, node: &Node, ty: &Type) -> Lowered<Vec<Expr>> {
        let mut members = self.members_of(ty)?.into_iter();
        let mut children = node.children.iter().copied();
        let mut parts = Vec::new();
        if let Kind::Record(id, _) = ty.kind {
            let record = &self.program[id];
            if record.union && node.children.is_empty() {
                return Ok(parts);
            } else if record.union {
                let (name, member) = required(members.nth(required(node.index)?))?;
                let part = self.part(node.child(0), &member, false)?;
                return Ok(vec![Expr::new(Op::Designated(name), [part], member)]);
            }
            for (base, child) in record.bases.iter().zip(&mut children) {
                if !base.empty {
                    parts.push(self.part(child, &required(members.next())?.1, false)?);
                } else if self.effects_only(required(child)?)?.is_some() {
                    return refuse("an empty base whose constructor does something");
                }
            }
        }
        for (index, (_, member)) in members.enumerate() {
            let is_reference = self.is_reference_field(ty, index);
            parts.push(self.part(required(children.next())?, &member, is_reference)?);
        }
        Ok(parts)
    }

    /// `std::initializer_list` holds its array's start and length.
    pub(super) fn initializer_list(&mut self, node: &Node) -> Lowered<Expr> {
        let (ty, array) = (self.type_of(node)?, self.operand(node, 0)?);
        let len = Expr::integer(required(array.ty.element())?.1.into(), Scalar::ULong);
        let start = self.decay(array)?;
        let members = self.members_of(&ty)?;
        required(members.get(1).filter(|(_, it)| it.is_like(&len.ty)))?;
        self.unify(&members[0].1, &start.ty)?;
        Ok(Expr::new(Op::List, [start, len], ty))
    }

    /// An array that a lambda captures or a constructor copies.
    pub(super) fn array_copy(&mut self, node: &Node) -> Lowered<Expr> {
        let mut each = node;
        while each.kind == NodeKind::ArrayInitLoopExpr {
            each = self.unwrapped(required(each.child(1))?);
        }
        let array = self.operand(node, 0)?;
        let is_plain =
            each.cast == Some(Cast::Load) || each.function.is_some_and(|it| self.copies_bytes(it));
        if !is_plain || self.has_effects(&array) {
            return refuse("a copy of this array");
        }
        self.spread(array)
    }

    /// An array as the list of its elements.
    fn spread(&mut self, place: Expr) -> Lowered<Expr> {
        let Some((_, len)) = place.ty.element() else {
            return Ok(place);
        };
        let ty = place.ty.unqualified();
        let first = self.decay(place)?;
        let elements = (0..repeats(len)?).map(|it| first.clone().index(Expr::int(it as i128)));
        let elements: Lowered<Vec<_>> = elements.map(|it| self.spread(it)).collect();
        Ok(Expr::new(Op::List, elements?, ty))
    }

    pub(super) fn construction(&mut self, node: &Node) -> Lowered<Expr> {
        let id = required(node.function)?;
        let ty = self.type_of(node)?;
        if node.elidable || self.copies_bytes(id) {
            return self.loaded(required(node.child(0))?);
        }
        if self.program[id].trivial {
            return self.zero(&ty);
        }
        let variant = if node.zeroes {
            Variant::Zeroed
        } else {
            Variant::Plain
        };
        let object = self.invoke(id, variant, None, &node.children)?;
        self.repeated(object, &ty)
    }

    fn repeated(&mut self, object: Expr, ty: &Type) -> Lowered<Expr> {
        let Some((element, len)) = ty.element() else {
            return self.unify(ty, &object.ty).map(|()| object);
        };
        let elements = vec![self.repeated(object, element)?; repeats(len)?];
        Ok(Expr::new(Op::List, elements, ty.unqualified()))
    }

    /// Assigns, which C can't do to a whole array.
    pub(super) fn store(
        &mut self,
        place: Expr,
        mut value: Expr,
        out: &mut Vec<Stmt>,
    ) -> Lowered<()> {
        let Some((element, len)) = place.ty.element().map(|(it, len)| (it.clone(), len)) else {
            out.push(StmtKind::Expr(place.assign(value)).into());
            return Ok(());
        };
        if value.op == Op::Comma {
            let list = required(value.args.pop())?;
            out.extend(value.args.into_iter().map(|it| StmtKind::Expr(it).into()));
            value = list;
        }
        if value.op != Op::List {
            return refuse("this initializer of an array");
        }
        let first = self.decay(place)?;
        let is_partial = (value.args.len() as u64) < len;
        if is_partial {
            let number = self.add_local("i", Scalar::Int.into());
            let counter = self.local(number);
            let (zero, mut body) = (self.zero(&element)?, Vec::new());
            self.store(first.clone().index(counter.clone()), zero, &mut body)?;
            let bounds = [counter.clone(), Expr::int(len.into())];
            let step = Op::Step {
                operator: "++",
                is_postfix: true,
            };
            let zeroing = Loop {
                form: Form::For,
                hint: None,
                init: Some(StmtKind::Declare(vec![(number, Some(Expr::int(0)))]).into()),
                condition: Some(Expr::new(Op::Binary("<"), bounds, Scalar::Bool)),
                step: Some(Expr::new(step, [counter], Scalar::Int)),
                body: super::statements::single(body),
            };
            out.push(StmtKind::Loop(Box::new(zeroing)).into());
        }
        for (index, part) in (0..).zip(value.args) {
            if !is_partial || !part.is_zero() {
                self.store(first.clone().index(Expr::int(index)), part, out)?;
            }
        }
        Ok(())
    }
}
