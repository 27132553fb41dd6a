//! Conversions.

use super::functions::Variant;
use super::{Lowered, Lowerer, refuse, required};
use crate::c::{Expr, Kind, Op, Scalar, Type};
use crate::source::{Cast, Node, TypeId};

impl Lowerer<'_> {
    pub(super) fn cast(&mut self, node: &Node, cast: &Cast, variant: Variant) -> Lowered<Expr> {
        let child = required(node.child(0))?;
        match cast {
            Cast::Load => return self.loaded(child),
            Cast::NoOp if node.implicit => return self.expression(child, variant),
            Cast::ConstructorConversion | Cast::UserDefinedConversion => return self.expr(child),
            Cast::NullToPointer => return Ok(Expr::integer(0, self.type_of(node)?)),
            Cast::ToVoid => {
                let operand = self.effects_only(child)?;
                return Ok(operand.map_or_else(Expr::nothing, |it| it.cast(Kind::Void, false)));
            }
            _ => {}
        }
        let operand = self.expr(child)?;
        if *cast == Cast::ArrayToPointerDecay {
            return self.decay(operand);
        }
        let ty = self.type_of(node)?;
        match cast {
            Cast::NoOp if node.place && operand.ty.is_const && !ty.is_const => {
                self.reinterpret(operand, ty)
            }
            Cast::NoOp if node.place && ty.is_volatile => self.reinterpret(operand, ty),
            Cast::NoOp if node.place || ty.pointee().is_none() => Ok(operand),
            Cast::NoOp | Cast::Pointer => self.cast_pointer(operand, ty),
            Cast::Place => self.reinterpret(operand, ty),
            Cast::LoadBits => self.same_bits(operand, ty),
            Cast::FloatingToIntegral if node.value.is_some() => required(self.folded(node)),
            Cast::Integral
            | Cast::Floating
            | Cast::IntegralToFloating
            | Cast::FloatingToIntegral
            | Cast::IntegralToBoolean
            | Cast::FloatingToBoolean
            | Cast::PointerToBoolean => Ok(operand.convert(ty, node.implicit)),
            Cast::PointerToIntegral => Ok(operand.cast(ty, false)),
            Cast::IntegralToPointer => {
                let Some(origin) = self.origin_of_address(&operand) else {
                    return refuse("a pointer that is made from an integer of unknown origin");
                };
                self.unify_cast(&origin, &ty)?;
                Ok(operand.cast(ty, false))
            }
            Cast::DerivedToBase | Cast::UncheckedDerivedToBase if node.place => {
                self.upcast(operand, &node.types, false)
            }
            Cast::DerivedToBase | Cast::UncheckedDerivedToBase => {
                let may_be_null = *cast == Cast::DerivedToBase;
                let base = self.upcast(operand.deref(), &node.types, may_be_null)?;
                self.address(base)
            }
            Cast::BaseToDerived => self.downcast(node, operand, ty),
            Cast::Other(kind) if kind == "FunctionToPointerDecay" => {
                refuse("a pointer to a function")
            }
            other => refuse(format!("this kind of conversion ({other:?})")),
        }
    }

    pub(super) fn cast_pointer(&mut self, pointer: Expr, ty: Type) -> Lowered<Expr> {
        self.unify_cast(&pointer.ty, &ty)?;
        Ok(pointer.cast(ty.unqualified(), false))
    }

    /// The same memory as a place of another type.
    pub(super) fn reinterpret(&mut self, place: Expr, ty: Type) -> Lowered<Expr> {
        let pointer = self.address(place)?;
        let ty = ty.pointer(required(pointer.ty.pointee())?.1);
        Ok(self.cast_pointer(pointer, ty)?.deref())
    }

    fn same_bits(&mut self, place: Expr, ty: Type) -> Lowered<Expr> {
        let is_wide = |ty: &Type| ty.scalar().filter(|it| it.size() >= 4);
        if let Some((_, to)) = is_wide(&place.ty).zip(is_wide(&ty)) {
            return Ok(Expr::builtin(&format!("as_{}", to.name()), [place], ty));
        }
        let size = Expr::integer(self.layout(&ty).0.into(), Scalar::ULong);
        let result = self.scratch(&ty);
        let (to, from) = (self.address(result.clone())?, self.address(place)?);
        self.make_global(&ty)?;
        self.make_global(required(from.ty.pointee())?.0)?;
        let copy = Expr::builtin("cuda_memcpy_$_$", [to, from, size], Kind::Void);
        Ok(result.after([copy]))
    }

    /// The type of the one pointer from which an integer is computed. A difference of two has none.
    pub(super) fn origin_of_address(&self, integer: &Expr) -> Option<Type> {
        let of = |index: usize| self.origin_of_address(&integer.args[index]);
        match integer.op {
            Op::Cast { .. } if integer.args[0].ty.pointee().is_some() => {
                Some(integer.args[0].ty.clone())
            }
            Op::Cast { .. } | Op::Paren | Op::Binary("/" | ">>" | "<<") => of(0),
            Op::Local(number) => self.frame.addresses.get(&number).cloned(),
            Op::Binary("+" | "&" | "|" | "^" | "*") => of(0).xor(of(1)),
            Op::Binary("-") if of(1).is_none() => of(0),
            _ => None,
        }
    }

    /// An integer variable that starts as an address keeps to that address space.
    pub(super) fn follow_address(&mut self, target: &Expr, value: &Expr) -> Lowered<()> {
        let Some(old) = self.origin_of_address(target) else {
            return Ok(());
        };
        match self.origin_of_address(value) {
            Some(new) => self.unify_cast(&old, &new),
            None if value.value.is_some() => Ok(()),
            None => refuse("an integer that holds first an address, and then something else"),
        }
    }

    pub(super) fn upcast(
        &mut self,
        mut place: Expr,
        bases: &[TypeId],
        may_be_null: bool,
    ) -> Lowered<Expr> {
        for &base in bases {
            place = match self.find_base(&place.ty, base)? {
                (Some(_), 1..) if may_be_null => {
                    return refuse("a pointer's conversion to a base that is not the first");
                }
                (Some(member), _) => self.member(place, member)?,
                (None, 0) => {
                    let ty = self.ty(base)?.qualified_like(&place.ty);
                    self.reinterpret(place, ty)?
                }
                (None, _) => return refuse("a class with this layout"),
            };
        }
        Ok(place)
    }

    fn downcast(&mut self, node: &Node, operand: Expr, ty: Type) -> Lowered<Expr> {
        let mut derived = ty.pointee().map_or(&ty, |(pointee, _)| pointee).clone();
        let has_pointers = !derived.vars().is_empty();
        for &base in &node.types {
            // Only the way to an empty base has made the object's pointers global.
            let (member, offset) = self.find_base(&derived, base)?;
            if offset != 0 || member.is_some() && has_pointers {
                return refuse("this conversion from a base to a derived class");
            }
            derived = self.ty(base)?;
        }
        if node.place {
            self.reinterpret(operand, ty)
        } else {
            self.cast_pointer(operand, ty)
        }
    }
}
