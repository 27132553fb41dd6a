//! Types, and the constraints between their address spaces.

use super::{Lowered, Lowerer, refuse, required};
use crate::c::{Kind, LANES, Scalar, Type};
use crate::source::{Node, RecordId, TypeId, TypeKind};
use crate::spaces::{Space, Var};

impl Lowerer<'_> {
    /// With a new variable for each pointer. A reference becomes a pointer.
    pub(super) fn ty(&mut self, id: TypeId) -> Lowered<Type> {
        let ty = self.shape(id)?;
        Ok(ty.map_vars(&mut |_| self.frame.spaces.fresh(&Space::ALL)))
    }

    pub(super) fn type_of(&mut self, node: &Node) -> Lowered<Type> {
        self.ty(required(node.ty)?)
    }

    /// With every pointer to global memory.
    pub(super) fn shape(&mut self, id: TypeId) -> Lowered<Type> {
        let source = &self.program[id];
        let global = Var::from(Space::Global);
        let unknown = || refuse(format!("the type `{}`", source.spelling));
        let mut is_const = source.constant;
        let kind = match source.kind {
            TypeKind::Void => Kind::Void,
            TypeKind::Bool => Kind::Scalar(Scalar::Bool),
            TypeKind::Float if source.size == 4 => Kind::Scalar(Scalar::Float),
            TypeKind::Float => Kind::Scalar(Scalar::Double),
            TypeKind::Signed | TypeKind::Unsigned => {
                match Scalar::integer(source.size, source.kind == TypeKind::Signed) {
                    Some(scalar) => Kind::Scalar(scalar),
                    None => return unknown(),
                }
            }
            TypeKind::Null => Kind::Pointer(Box::new(Kind::Void.into()), global),
            TypeKind::Pointer | TypeKind::Reference => {
                Kind::Pointer(Box::new(self.shape(TypeId(source.of))?), global)
            }
            TypeKind::Array => Kind::Array(Box::new(self.shape(TypeId(source.of))?), source.size),
            TypeKind::Record => {
                let id = RecordId(source.of);
                is_const &= !self.program[id].mutable;
                match self.vector(id) {
                    Some(vector) => vector,
                    None => {
                        self.define_record(id)?;
                        Kind::Record(id, vec![global; self.slots(id)])
                    }
                }
            }
            TypeKind::Function => return refuse("a pointer to a function"),
            TypeKind::Other => return unknown(),
        };
        let is_named = |alias: &crate::source::Named| !alias.system && !alias.name.is_empty();
        let keeps_name = matches!(kind, Kind::Scalar(_) | Kind::Vector(..))
            && kind != Kind::Scalar(Scalar::Bool)
            && source.alias.as_ref().is_some_and(is_named);
        Ok(Type {
            kind,
            is_const,
            is_volatile: source.volatile,
            is_restrict: source.restrict && source.kind == TypeKind::Pointer,
            alias: keeps_name.then_some(id),
        })
    }

    /// OpenCL's vector for one of CUDA's, if both are laid out alike. Those of three are not, nor is `double4`.
    fn vector(&mut self, id: RecordId) -> Option<Kind> {
        let record = &self.program[id];
        let lanes = record.fields.len();
        let names = record.fields.iter().map(|field| field.name.as_str());
        let is_vector = record.named.system
            && record.named.scopes.is_empty()
            && matches!(lanes, 2 | 4)
            && names.eq(LANES.into_iter().take(lanes))
            && record.align == record.size
            && !record.named.name.starts_with('_');
        if !is_vector {
            return None;
        }
        let lane = self.shape(record.fields[0].ty).ok()?.scalar()?;
        (lane.size() * lanes as u64 == record.size).then_some(Kind::Vector(lane, lanes as u64))
    }

    /// The size and the alignment.
    pub(super) fn layout(&self, ty: &Type) -> (u64, u64) {
        match &ty.kind {
            Kind::Void => (1, 1),
            Kind::Scalar(scalar) => (scalar.size(), scalar.size()),
            Kind::Vector(lane, lanes) => (lane.size() * lanes, lane.size() * lanes),
            Kind::Pointer(..) => (8, 8),
            Kind::Array(element, len) => {
                let (size, align) = self.layout(element);
                (size * len, align)
            }
            Kind::Record(id, _) => (self.program[*id].size, self.program[*id].align),
        }
    }

    /// For types that C needs to be the same.
    pub(super) fn unify(&mut self, one: &Type, other: &Type) -> Lowered<()> {
        for (one, other) in one.vars().into_iter().zip(other.vars()) {
            self.frame.spaces.unify(one, other)?;
        }
        Ok(())
    }

    /// For pointers of which one is cast to the other. Pointers that are stored as one type and loaded as another
    /// can't be followed, so all those must be global.
    pub(super) fn unify_cast(&mut self, from: &Type, to: &Type) -> Lowered<()> {
        let ((one, space), (other, new_space)) = required(from.pointee().zip(to.pointee()))?;
        if one.is_like(other) {
            return self.unify(from, to);
        }
        self.frame.spaces.unify(space, new_space)?;
        self.make_global(one)?;
        self.make_global(other)
    }

    pub(super) fn make_global(&mut self, ty: &Type) -> Lowered<()> {
        for var in ty.vars() {
            self.frame.spaces.unify(var, Space::Global.into())?;
        }
        Ok(())
    }

    pub(super) fn confine(&mut self, pointer: &Type, allowed: &[Space]) -> Lowered<()> {
        let (_, space) = required(pointer.pointee())?;
        let allowed = self.frame.spaces.fresh(allowed);
        Ok(self.frame.spaces.unify(space, allowed)?)
    }
}
