//! Types and declarators.

use super::Printer;
use crate::c::{Expr, Kind, Scalar, Type};
use crate::spaces::Space;

fn qualifiers(ty: &Type, space: Space) -> String {
    let words = [
        (space != Space::Private, space.name()),
        (ty.is_const && space != Space::Constant, "const"),
        (ty.is_volatile, "volatile"),
        (ty.is_restrict, "restrict"),
    ];
    let present = words.iter().filter(|(is_present, _)| *is_present);
    present.map(|(_, word)| format!("{word} ")).collect()
}

pub fn joined((base, declarator): (String, String)) -> String {
    format!("{base} {declarator}").trim_end().to_owned()
}

impl Printer<'_> {
    /// The specifiers, and the declarator around `name`, of an object that lies in `space`.
    pub(super) fn declarator(
        &mut self,
        ty: &Type,
        space: Space,
        name: String,
        extents: &[Expr],
    ) -> (String, String) {
        match &ty.kind {
            Kind::Pointer(pointee, var) => {
                let inner = format!("*{}{name}", qualifiers(ty, space));
                let inner = if pointee.element().is_some() {
                    format!("({})", inner.trim_end())
                } else {
                    inner
                };
                let is_deferred = self.scope.is_struct;
                self.pointee(pointee, self.scope.spaces[var.0], inner, is_deferred)
            }
            Kind::Array(element, len) => {
                let size = match extents.first() {
                    Some(extent) => self.as_index(extent),
                    None => len.to_string(),
                };
                let rest = extents.get(1..).unwrap_or_default();
                self.declarator(element, space, format!("{name}[{size}]"), rest)
            }
            _ => (qualifiers(ty, space) + &self.specifier(ty), name),
        }
    }

    /// Inside a struct, another one that is only pointed to is defined later, since it may hold the first.
    fn pointee(
        &mut self,
        ty: &Type,
        space: Space,
        name: String,
        is_deferred: bool,
    ) -> (String, String) {
        match &ty.kind {
            Kind::Record(id, vars) if is_deferred => {
                let spaces = vars.iter().map(|var| self.scope.spaces[var.0]).collect();
                (qualifiers(ty, space) + &self.struct_tag(*id, spaces), name)
            }
            _ => self.declarator(ty, space, name, &[]),
        }
    }

    /// OpenCL gives `bool` no size, so in memory it is a `uchar`.
    fn specifier(&mut self, ty: &Type) -> String {
        let name = match &ty.kind {
            Kind::Scalar(Scalar::Bool) => "uchar".to_owned(),
            Kind::Scalar(scalar) => scalar.name().to_owned(),
            Kind::Vector(lane, lanes) => format!("{}{lanes}", lane.name()),
            Kind::Record(id, vars) => {
                let spaces = vars.iter().map(|var| self.scope.spaces[var.0]).collect();
                return self.struct_name(*id, spaces);
            }
            _ => "void".to_owned(),
        };
        if let Kind::Scalar(Scalar::Double) | Kind::Vector(Scalar::Double, _) = ty.kind {
            self.mention("double");
        }
        ty.alias
            .and_then(|id| self.alias(id, &name))
            .unwrap_or(name)
    }

    /// As [`Self::declarator`], for what has no address.
    pub(super) fn value_declarator(&mut self, ty: &Type, name: String) -> (String, String) {
        match ty.scalar() {
            Some(Scalar::Bool) => (qualifiers(ty, Space::Private) + "bool", name),
            _ => self.declarator(ty, Space::Private, name, &[]),
        }
    }

    pub(super) fn type_name(&mut self, ty: &Type) -> String {
        joined(self.declarator(&ty.unqualified(), Space::Private, String::new(), &[]))
    }
}
