//! Addresses. C++ has places where C has only values: `c ? a : b`, `++a`, `a = b` and temporaries.

use super::{Lowered, Lowerer, refuse, required};
use crate::c::{Expr, Kind, LANES, Op, StmtKind, Storage};
use crate::spaces::{Space, Var};

impl Lowerer<'_> {
    /// Whether C takes it as a place, and that is the object that CUDA means.
    fn is_object(&self, expr: &Expr) -> bool {
        match expr.root().op {
            Op::Local(number) => self.frame.locals[number].storage != Storage::Enumerator,
            // A copy of a number can be private, and so meets other references more easily.
            Op::Constant(id) => self.module.constants[&id].ty.scalar().is_none(),
            _ => expr.is_place(),
        }
    }

    fn space_of(&self, place: &Expr) -> Lowered<Var> {
        let root = place.root();
        Ok(match root.op {
            Op::Local(number) if self.frame.locals[number].storage == Storage::Shared => {
                Space::Local.into()
            }
            Op::Local(_) => Space::Private.into(),
            Op::Constant(_) | Op::String(_) => Space::Constant.into(),
            _ => required(root.args[0].ty.pointee())?.1,
        })
    }

    pub(super) fn address(&mut self, mut place: Expr) -> Lowered<Expr> {
        match place.op.clone() {
            Op::Paren => self.address(place.args.remove(0)),
            Op::Deref => Ok(place.args.remove(0)),
            Op::Field(name) if matches!(place.args[0].ty.kind, Kind::Vector(..)) => {
                // OpenCL has no address for a lane.
                let vector = self.address(place.args.remove(0))?;
                let ty = place.ty.pointer(required(vector.ty.pointee())?.1);
                let first = vector.cast(ty.clone(), false);
                Ok(match required(LANES.iter().position(|it| *it == name))? {
                    0 => first,
                    lane => Expr::new(Op::Binary("+"), [first, Expr::int(lane as i128)], ty),
                })
            }
            _ if self.is_object(&place) => {
                if let Op::Local(number) = place.root().op {
                    self.frame.locals[number].has_address = true;
                }
                let ty = place.ty.clone().pointer(self.space_of(&place)?);
                Ok(Expr::new(Op::Address, [place], ty))
            }
            Op::Field(_) => {
                let (first, whole) = self.split_place(place.args.remove(0))?;
                place.args.push(whole);
                Ok(self.address(place)?.after(first))
            }
            Op::Conditional => {
                let otherwise = self.address(place.args.remove(2))?;
                let then = self.address(place.args.remove(1))?;
                self.unify(&then.ty, &otherwise.ty)?;
                place.ty = then.ty.clone();
                place.args.extend([then, otherwise]);
                place.expands = None;
                Ok(place)
            }
            Op::Comma => {
                let last = self.address(required(place.args.pop())?)?;
                Ok(last.after(place.args))
            }
            Op::Assign(_) | Op::Step { .. } => {
                let mut first = Vec::new();
                if let [target, value] = &mut place.args[..]
                    && self.has_effects(target)
                {
                    first.push(self.hoist(value));
                }
                // The assignment may change what leads to its target.
                let mut pointer = self.address(place.args[0].clone())?;
                if !matches!(place.args[0].without_parens().op, Op::Local(_)) {
                    first.push(self.hoist(&mut pointer));
                    place.args[0] = pointer.clone().deref();
                }
                first.push(place);
                Ok(pointer.after(first))
            }
            Op::Temporary if place.ty.element().is_some() => {
                let (array, mut steps) = (self.scratch(&place.ty), Vec::new());
                self.store(array.clone(), place.args.remove(0), &mut steps)?;
                let steps = steps.into_iter().map(|step| match step.kind {
                    StmtKind::Expr(step) => Ok(step),
                    _ => refuse("a temporary array of which only a part is listed"),
                });
                let steps = steps.collect::<Lowered<Vec<_>>>()?;
                Ok(self.address(array)?.after(steps))
            }
            _ if place.ty.element().is_some() => refuse("a temporary array"),
            _ => {
                let first = self.hoist(&mut place);
                Ok(self.address(place)?.after([first]))
            }
        }
    }

    /// What must be evaluated first, and then a place of C's.
    pub(super) fn split_place(&mut self, place: Expr) -> Lowered<(Vec<Expr>, Expr)> {
        if self.is_object(&place) {
            return Ok((Vec::new(), place));
        }
        let mut pointer = self.address(place)?;
        if pointer.op != Op::Comma {
            return Ok((Vec::new(), pointer.deref()));
        }
        let last = required(pointer.args.pop())?;
        Ok((pointer.args, last.deref()))
    }

    pub(super) fn assignable(&mut self, place: Expr) -> Lowered<Expr> {
        if self.is_object(&place) {
            Ok(place)
        } else {
            Ok(self.address(place)?.deref())
        }
    }

    /// Makes a place fit to be evaluated twice, and gives what must then come first.
    pub(super) fn pin(&mut self, place: &mut Expr) -> Lowered<Option<Expr>> {
        if !self.has_effects(place) {
            return Ok(None);
        }
        let mut pointer = self.address(place.clone())?;
        let first = self.hoist(&mut pointer);
        *place = pointer.deref();
        Ok(Some(first))
    }

    pub(super) fn decay(&mut self, array: Expr) -> Lowered<Expr> {
        let element = required(array.ty.element())?.0.clone();
        if let (Op::Deref, [pointer]) = (&array.op, &array.args[..])
            && let (Op::Cast { .. }, [first]) = (&pointer.op, &pointer.args[..])
            && first.ty.pointee().is_some_and(|(it, _)| *it == element)
        {
            return Ok(first.clone());
        }
        let (first, array) = self.split_place(array)?;
        let ty = element.pointer(self.space_of(&array)?);
        Ok(Expr::new(Op::Decay, [array], ty).after(first))
    }
}
