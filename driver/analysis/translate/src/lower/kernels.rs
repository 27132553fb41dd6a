//! A kernel's parameters, and the memory that it declares for its functions.

use super::{Lowered, Lowerer, refuse, required};
use crate::c::{Expr, Kind, Op, Resource, Stmt, StmtKind, Storage, Type};
use crate::interface::{Parameter, Shape, Variable};
use crate::source::VariableId;

impl Lowerer<'_> {
    /// Changes the parameters to those that OpenCL allows, and adds to the prologue. Gives where each comes from.
    pub(super) fn finish_kernel(
        &mut self,
        parameters: &mut Vec<usize>,
        body: &[Stmt],
    ) -> Lowered<Vec<Parameter>> {
        let mut origins = Vec::new();
        for (index, number) in std::mem::take(parameters).into_iter().enumerate() {
            let local = self.frame.locals[number].clone();
            let mut parts = Vec::new();
            let whole = self.split(&local.name, &local.ty, 0, &mut parts);
            let whole = whole.map_err(|refusal| refusal.or_at(local.at))?;
            if whole.op == Op::List {
                let declaration = StmtKind::Declare(vec![(number, Some(whole))]);
                self.frame.prologue.push(declaration.into());
            } else {
                parts[0].0 = number;
                self.frame.locals.pop();
            }
            for (part, offset) in parts {
                let shape = self.shape_of(&self.frame.locals[part].ty)?;
                parameters.push(part);
                origins.push(Parameter::Part {
                    index,
                    offset,
                    shape,
                });
            }
        }

        let is_declared = |number| {
            let declares = |it: &Stmt| matches!(&it.kind, StmtKind::Declare(all) if all.iter().any(|it| it.0 == number));
            body.iter().any(declares)
        };
        let mut resources = self.frame.resources.clone();
        resources.sort_by_key(|&(resource, _)| resource == Resource::DynamicShared);
        for (resource, number) in resources {
            if self.frame.locals[number].storage != Storage::Shared {
                parameters.push(number);
                origins.push(match resource {
                    Resource::Variable(id) => Parameter::Variable(self.host_variable(id)?),
                    _ => Parameter::DynamicShared,
                });
            } else if !is_declared(number) {
                let declaration = StmtKind::Declare(vec![(number, None)]);
                self.frame.prologue.push(declaration.into());
            }
        }
        Ok(origins)
    }

    /// A struct that is passed by value can hold no pointer, so such a one is passed as its parts. Gives the whole,
    /// and lists each part's local and offset.
    fn split(
        &mut self,
        name: &str,
        ty: &Type,
        offset: u64,
        parts: &mut Vec<(usize, u64)>,
    ) -> Lowered<Expr> {
        let mut members = Vec::new();
        match &ty.kind {
            Kind::Pointer(pointee, _) if pointee.pointee().is_some() => {
                return refuse("a kernel's parameter that points to pointers");
            }
            Kind::Array(element, len) => {
                let size = self.layout(element).0;
                let part = |index| (format!("{name}_{index}"), (**element).clone(), index * size);
                members.extend((0..*len).map(part));
            }
            Kind::Record(id, vars) if self.holds_pointer(ty)? => {
                if self.program[*id].union {
                    return refuse("a kernel's parameter that holds a pointer in a union");
                }
                for member in &self.record_of(ty)?.1.members {
                    let name = format!("{name}_{}", member.name);
                    members.push((name, member.type_in(vars), member.offset));
                }
            }
            _ => {
                let number = self.add_local(name, ty.clone());
                parts.push((number, offset));
                return Ok(self.local(number));
            }
        }
        let mut list = Vec::new();
        for (name, part, start) in members {
            list.push(self.split(&name, &part, offset + start, parts)?);
        }
        Ok(Expr::new(Op::List, list, ty.unqualified()))
    }

    fn holds_pointer(&self, ty: &Type) -> Lowered<bool> {
        Ok(match &ty.kind {
            Kind::Pointer(..) => true,
            Kind::Array(element, _) => self.holds_pointer(element)?,
            Kind::Record(..) => {
                let mut found = false;
                for (_, member) in self.members_of(ty)? {
                    found |= self.holds_pointer(&member)?;
                }
                found
            }
            _ => false,
        })
    }

    fn shape_of(&self, ty: &Type) -> Lowered<Shape> {
        let repeated = |element: &Type, len: u64| {
            let (shape, size) = (self.shape_of(element)?, self.layout(element).0);
            Ok(Shape::List(
                (0..len).map(|it| (it * size, shape.clone())).collect(),
            ))
        };
        match &ty.kind {
            Kind::Scalar(scalar) => Ok(Shape::Number(crate::interface::element(*scalar))),
            Kind::Pointer(..) => Ok(Shape::Pointer),
            Kind::Vector(lane, lanes) => repeated(&(*lane).into(), *lanes),
            Kind::Array(element, len) => repeated(element, *len),
            Kind::Record(id, _) => {
                let (_, record) = self.record_of(ty)?;
                let count = if self.program[*id].union {
                    1
                } else {
                    usize::MAX
                };
                let mut parts = Vec::new();
                for member in record.members.iter().take(count) {
                    parts.push((member.offset, self.shape_of(&member.ty)?));
                }
                if parts.is_empty() {
                    parts.push((0, self.shape_of(&crate::c::Scalar::Char.into())?));
                }
                Ok(Shape::List(parts))
            }
            Kind::Void => required(None),
        }
    }

    fn host_variable(&mut self, id: VariableId) -> Lowered<Variable> {
        let source = &self.program[id];
        let located = |refusal: super::Refusal| refusal.or_at(source.named.at);
        let ty = self.shape(source.ty)?;
        let size = self.layout(&ty).0;
        let mut bytes = Vec::new();
        if source.init.is_some_and(|init| !self.leaves_undefined(init)) {
            bytes.resize(size as usize, 0);
            (self.encode(source.value.as_ref(), &ty, &mut bytes)).map_err(located)?;
        }
        let mut leaf = &ty;
        while let Some((element, _)) = leaf.element() {
            leaf = element;
        }
        let scalar = match leaf.kind {
            Kind::Scalar(scalar) | Kind::Vector(scalar, _) => scalar,
            _ => crate::c::Scalar::UChar,
        };
        // A template's instances, and overloads, each have their own variable of one name.
        let mut name = source.named.qualified();
        let is_namesake =
            |other: &&crate::source::Variable| !other.automatic && other.named.qualified() == name;
        let earlier = self.program.variables[..id.0]
            .iter()
            .filter(is_namesake)
            .count();
        if earlier > 0 {
            name += &format!("#{}", earlier + 1);
        }
        Ok(Variable {
            name,
            element: crate::interface::element(scalar),
            size,
            bytes: Some(bytes).filter(|bytes| bytes.iter().any(|&byte| byte != 0)),
        })
    }
}
