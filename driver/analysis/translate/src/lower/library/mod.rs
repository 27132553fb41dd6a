//! The toolkit's functions that have a counterpart in OpenCL, or a helper. Each is known by its name together with
//! its types. All others are translated from their bodies, as the user's are.

mod maths;
mod memory;
mod printf;
mod threads;

use super::{Lowered, Lowerer, required};
use crate::c::{Expr, Kind, Op, Scalar, Type};
use crate::helpers;
use crate::source::{Function, NodeId};

/// A call of one of the toolkit's functions.
struct Call<'c> {
    /// Without any `__builtin_` or `__nv_`, which change nothing of its meaning.
    name: &'c str,
    /// A `const` reference counts as a value.
    parameters: Vec<Type>,
    result: Type,
    given: &'c [NodeId],
}

impl Call<'_> {
    fn scalars(&self) -> Option<Vec<Scalar>> {
        self.parameters.iter().map(Type::scalar).collect()
    }
}

impl Lowerer<'_> {
    pub(super) fn library(
        &mut self,
        source: &Function,
        object: Option<(NodeId, bool)>,
        given: &[NodeId],
    ) -> Lowered<Option<Expr>> {
        if !source.named.system && !source.builtin {
            return Ok(None);
        }
        let name = source.named.name.as_str();
        if source.builtin && matches!(name, "move" | "forward" | "move_if_noexcept" | "as_const") {
            return self.expr(*required(given.first())?).map(Some);
        } else if source.builtin
            && matches!(name, "addressof" | "__addressof" | "__builtin_addressof")
        {
            let place = self.expr(*required(given.first())?)?;
            return self.address(place).map(Some);
        }
        let mut starts = ["__builtin_", "__nv_"].iter();
        let mut call = Call {
            name: starts.find_map(|it| name.strip_prefix(it)).unwrap_or(name),
            parameters: Vec::new(),
            result: Kind::Void.into(),
            given,
        };
        for &parameter in &source.parameters {
            let ty = self.program[parameter].ty;
            let Ok(shape) = self.ty(ty) else {
                return Ok(None);
            };
            call.parameters.push(match shape.pointee() {
                Some((it, _)) if self.program.is_reference(ty) && it.is_const => it.unqualified(),
                _ => shape.unqualified(),
            });
        }
        match self.ty(source.result) {
            Ok(result) => call.result = result.unqualified(),
            Err(_) => return Ok(None),
        }
        if let Some(class) = source.record.and_then(|it| self.helper_record(it)) {
            return self.half_method(source, class, object, &call);
        }
        if super::records::is_of_groups(&source.named) {
            return self.groups(&call);
        }
        if source.named.scopes.iter().any(|scope| scope != "std") {
            return Ok(None);
        }
        let kinds = [
            Self::threads,
            Self::memory,
            Self::output,
            Self::maths,
            Self::helper,
        ];
        for kind in kinds {
            if let Some(found) = kind(self, &call)? {
                return Ok(Some(found));
            }
        }
        Ok(None)
    }

    /// Makes an expression of the arguments, which are evaluated from left to right.
    fn with_arguments(
        &mut self,
        call: &Call<'_>,
        make: impl FnOnce(&mut Self, Vec<Expr>) -> Lowered<Expr>,
    ) -> Lowered<Option<Expr>> {
        let args = call.given.iter().map(|&arg| self.loaded(arg));
        let mut args = args.collect::<Lowered<Vec<_>>>()?;
        let first = self.in_order(args.iter_mut().collect());
        Ok(Some(make(self, args)?.after(first)))
    }

    /// Calls a function of OpenCL's, or a helper, whose result has the type `result`.
    fn call_of(&mut self, call: &Call<'_>, name: &str, result: Type) -> Lowered<Option<Expr>> {
        self.with_arguments(call, |_, args| {
            Ok(Expr::builtin(name, args, result).convert(call.result.clone(), true))
        })
    }

    /// As the helpers spell it.
    fn type_name(&self, ty: &Type) -> Option<String> {
        match ty.kind {
            Kind::Scalar(scalar) => Some(scalar.name().to_owned()),
            Kind::Vector(lane, lanes) => Some(format!("{}{lanes}", lane.name())),
            Kind::Record(id, _) => self.helper_record(id).map(str::to_owned),
            _ => None,
        }
    }

    fn takes_members(&self, call: &Call<'_>, whole: &Type) -> bool {
        let members = self.members_of(whole);
        members.is_ok_and(|members| members.iter().map(|(_, ty)| ty).eq(&call.parameters))
    }

    fn helper(&mut self, call: &Call<'_>) -> Lowered<Option<Expr>> {
        let name = call.name.trim_start_matches('_');
        if name == "internal_halfraw_to_float" {
            // By way of this, the 8-bit floats become `float`.
            return self.with_arguments(call, |this, mut args| {
                let bits = this.member(args.remove(0), 0)?;
                Ok(Expr::builtin(
                    "cuda_half_bits_to_float",
                    [bits],
                    Scalar::Float,
                ))
            });
        }
        let makes_vector = name.starts_with("make_") && name.ends_with(['1', '2', '3', '4']);
        if makes_vector && self.takes_members(call, &call.result) {
            return self.with_arguments(call, |_, args| {
                Ok(Expr::new(Op::List, args, call.result.clone()))
            });
        }
        let types = [&call.result].into_iter().chain(&call.parameters);
        let Some(signature) = types
            .map(|ty| self.type_name(ty))
            .collect::<Option<Vec<_>>>()
        else {
            return Ok(None);
        };
        let suffixes = signature
            .iter()
            .map(|ty| format!("_{}", ty.trim_start_matches("cuda_")));
        let mut names = suffixes
            .chain([String::new()])
            .map(|it| format!("cuda_{name}{it}"));
        match names.find(|name| helpers::find(name).is_some_and(|it| it.signature == signature)) {
            Some(name) => self.call_of(call, &name, call.result.clone()),
            None => Ok(None),
        }
    }

    /// Their bodies would do, but these conversions are too common to read through a function each.
    fn half_method(
        &mut self,
        source: &Function,
        class: &str,
        object: Option<(NodeId, bool)>,
        call: &Call<'_>,
    ) -> Lowered<Option<Expr>> {
        let class = class.trim_start_matches("cuda_");
        let Some(this) = source.this else {
            return Ok(None);
        };
        let this = self.ty(this)?;
        let ty = required(this.pointee())?.0.unqualified();
        let object = match object {
            Some((object, false)) => Some(object),
            _ => None,
        };
        let from = call
            .scalars()
            .filter(|it| it.len() == 1 && it[0].is_float());
        let from = from.map(|from| format!("cuda_{}2{class}", from[0].name()));
        let to = format!("cuda_{class}2float");
        match (from.filter(|name| helpers::find(name).is_some()), object) {
            (Some(name), _) if source.constructs => self.call_of(call, &name, ty),
            (Some(name), Some(object)) if source.operator.as_deref() == Some("=") => {
                let target = self.expr(object)?;
                let value = required(self.call_of(call, &name, ty)?)?;
                self.assignment(target, value).map(Some)
            }
            (_, Some(object)) if source.converts && call.result == Scalar::Float.into() => Ok(
                Some(Expr::builtin(&to, [self.loaded(object)?], Scalar::Float)),
            ),
            _ if source.constructs
                && call.parameters.len() == 2
                && self.takes_members(call, &ty) =>
            {
                self.with_arguments(call, |_, args| Ok(Expr::new(Op::List, args, ty)))
            }
            _ => Ok(None),
        }
    }
}
