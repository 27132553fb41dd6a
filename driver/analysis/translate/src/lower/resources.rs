//! Variables that are not a thread's own. In OpenCL 1.2 only a kernel can have shared or global ones, so it passes
//! them to the functions that use them.

use super::{Frame, Lowered, Lowerer, refuse, required};
use crate::c::{Expr, Kind, Resource, Scalar, Stmt, StmtKind, Storage, Type};
use crate::source::{TypeId, VariableId};
use crate::spaces::Space;

impl Lowerer<'_> {
    /// The place that a name stands for.
    pub(super) fn variable(&mut self, id: VariableId) -> Lowered<Expr> {
        if let Some(place) = self.frame.places.get(&id) {
            return Ok(place.clone());
        }
        let source = &self.program[id];
        if source.shared && source.external {
            let declaration = self.dynamic_view(id)?;
            self.frame.prologue.push(declaration);
            return self.variable(id);
        }
        if source.shared {
            return self.resource(Resource::Shared(id));
        }
        let ty = self.ty(source.ty)?;
        if self.record_of(&ty).is_ok_and(|it| it.1.members.is_empty()) {
            return Ok(self.zero(&ty)?.temporary());
        }
        let is_hosts = source.host_uses || self.hosts_variables.contains(&source.named.qualified());
        let is_const = self.program[source.ty].constant;
        let has_init = source.init.is_some_and(|init| !self.leaves_undefined(init));
        let is_fixed = if source.constant {
            has_init && !is_hosts
        } else {
            is_const
        };
        if is_fixed && source.value.is_some() {
            self.constant(id)
        } else if source.automatic || self.program.is_reference(source.ty) {
            refuse("this use of a variable from outside the function")
        } else if source.external {
            refuse("a variable that the source doesn't define")
        } else if !ty.vars().is_empty() {
            refuse("a `__device__` or `__constant__` variable that holds a pointer")
        } else {
            self.resource(Resource::Variable(id))
        }
    }

    pub(super) fn is_kernel(&self) -> bool {
        (self.frame.source).is_some_and(|id| self.program[id].symbol.is_some())
    }

    fn describe(&mut self, resource: Resource) -> Lowered<(String, Type, Space)> {
        Ok(match resource {
            Resource::Shared(id) | Resource::Variable(id) => {
                let source = &self.program[id];
                let space = match (source.shared, source.constant) {
                    (true, _) => Space::Local,
                    (_, true) => Space::Constant,
                    _ => Space::Global,
                };
                (source.named.name.clone(), self.ty(source.ty)?, space)
            }
            // OpenCL aligns the memory for the parameter's type, and CUDA for any of its vectors.
            Resource::DynamicShared => {
                let ty = Kind::Array(Box::new(Kind::Vector(Scalar::UInt, 4).into()), 0);
                ("dynamic_shared".to_owned(), ty.into(), Space::Local)
            }
            Resource::Votes => ("votes".to_owned(), Scalar::Int.into(), Space::Local),
        })
    }

    /// The local that holds a resource, or points to it.
    pub(super) fn resource_local(&mut self, resource: Resource) -> Lowered<usize> {
        if let Some(known) = self.frame.resources.iter().find(|it| it.0 == resource) {
            return Ok(known.1);
        }
        let (name, ty, space) = self.describe(resource)?;
        let is_declared = matches!(resource, Resource::Shared(_) | Resource::Votes);
        let number = if is_declared && self.is_kernel() {
            let number = self.add_local(&name, ty.clone());
            self.frame.locals[number].storage = Storage::Shared;
            if let Resource::Shared(id) = resource {
                let source = &self.program[id];
                let sizes = |this: &mut Self| this.extents(&source.extents, &ty);
                let is_own = (self.frame.source.and_then(|it| self.program[it].named.at))
                    .zip(source.named.at)
                    .is_some_and(|(kernel, at)| at.is_inside(kernel));
                self.frame.locals[number].extents = if is_own {
                    sizes(self)
                } else {
                    self.in_frame(Frame::default(), sizes)
                };
                self.frame.locals[number].align = source.align;
            }
            number
        } else {
            let first = ty.element().map_or(&ty, |(element, _)| element);
            self.add_local(&name, first.clone().pointer(space))
        };
        self.frame.resources.push((resource, number));
        Ok(number)
    }

    fn resource(&mut self, resource: Resource) -> Lowered<Expr> {
        let number = self.resource_local(resource)?;
        let local = self.local(number);
        match resource {
            _ if self.frame.locals[number].storage == Storage::Shared => Ok(local),
            Resource::Shared(id) | Resource::Variable(id) => self.view(local, self.program[id].ty),
            _ => Ok(local.deref()),
        }
    }

    /// A variable of type `ty`, given a pointer to it or to its first element.
    fn view(&mut self, pointer: Expr, ty: TypeId) -> Lowered<Expr> {
        let Some((_, len)) = self.shape(ty)?.element() else {
            return Ok(pointer.deref());
        };
        let (element, space) = required(pointer.ty.pointee())?;
        let array = Type::from(Kind::Array(Box::new(element.clone()), len));
        Ok(pointer.cast(array.pointer(space), false).deref())
    }

    /// What a function that uses the resource is given.
    pub(super) fn resource_pointer(&mut self, resource: Resource) -> Lowered<Expr> {
        let number = self.resource_local(resource)?;
        let local = self.local(number);
        match (self.frame.locals[number].storage, local.ty.element()) {
            (Storage::Shared, Some(_)) => self.decay(local),
            (Storage::Shared, None) => self.address(local),
            _ => Ok(local),
        }
    }

    /// Declares an `extern __shared__` variable as a pointer to the start of dynamic shared memory.
    pub(super) fn dynamic_view(&mut self, id: VariableId) -> Lowered<Stmt> {
        let source = &self.program[id];
        let ty = self.ty(source.ty)?;
        if self.layout(&ty).1 > 16 {
            return refuse("dynamic shared memory that is aligned to more than 16 bytes");
        }
        let first = ty.element().map_or(&ty, |(element, _)| element);
        let pointer = first.clone().pointer(Space::Local);
        let memory = self.resource_pointer(Resource::DynamicShared)?;
        let init = self.cast_pointer(memory, pointer.clone())?;
        let number = self.add_local(&source.named.name, pointer);
        let place = self.view(self.local(number), source.ty)?;
        self.frame.places.insert(id, place);
        Ok(StmtKind::Declare(vec![(number, Some(init))]).into())
    }
}
