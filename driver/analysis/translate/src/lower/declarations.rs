//! Declarations of a function's variables.

use super::{Lowered, Lowerer, required};
use crate::c::{Expr, Op, Resource, Stmt, StmtKind, Type};
use crate::source::{NodeKind, TypeId, TypeKind, VariableId};

impl Lowerer<'_> {
    /// Gives a variable or a parameter its local. One that `is_pointer` stands for a reference.
    pub(super) fn bind(&mut self, id: VariableId, ty: Type, is_pointer: bool) -> usize {
        let source = &self.program[id];
        let name = &source.named.name;
        let extents = self.extents(&source.extents, &ty);
        let number = self.add_local(name, ty);
        let local = &mut self.frame.locals[number];
        local.needs_own_name = name.is_empty() || name.starts_with("__");
        (local.extents, local.align, local.at) = (extents, source.align, source.named.at);
        let local = self.local(number);
        let place = if is_pointer { local.deref() } else { local };
        self.frame.places.insert(id, place);
        number
    }

    pub(super) fn declare(&mut self, ids: &[VariableId], out: &mut Vec<Stmt>) -> Lowered<()> {
        let start = out.len();
        for &id in ids {
            let declared = self.declare_one(id, out);
            let declared = declared.map_err(|it| it.or_at(self.program[id].named.at))?;
            match (declared, out[start..].last_mut().map(|it| &mut it.kind)) {
                (Some(one), Some(StmtKind::Declare(earlier))) => earlier.push(one),
                (Some(one), _) => out.push(StmtKind::Declare(vec![one]).into()),
                (None, _) => {}
            }
        }
        Ok(())
    }

    fn declare_one(
        &mut self,
        id: VariableId,
        out: &mut Vec<Stmt>,
    ) -> Lowered<Option<(usize, Option<Expr>)>> {
        let source = &self.program[id];
        // The others are declared when they are first used.
        let is_outermost = self.frame.nesting <= 2;
        if source.shared && source.external && is_outermost && !self.frame.places.contains_key(&id)
        {
            out.push(self.dynamic_view(id)?);
            return Ok(None);
        } else if source.shared && !source.external && is_outermost && self.is_kernel() {
            return Ok(Some((self.resource_local(Resource::Shared(id))?, None)));
        } else if !source.automatic || self.is_known_function(source.ty) {
            return Ok(None);
        }
        self.check_destructor(source.ty)?;
        let mut ty = self.ty(source.ty)?;
        let mut is_reference = self.program.is_reference(source.ty);
        let mut init = source.init.filter(|&init| !self.leaves_undefined(init));
        // The temporary that a reference keeps alive becomes the variable.
        if let Some(node) = init.map(|init| self.unwrapped(init))
            && is_reference
            && node.kind == NodeKind::MaterializeTemporaryExpr
        {
            ty = required(ty.pointee())?.0.clone();
            (is_reference, init) = (false, node.child(0));
        }
        let number = self.bind(id, ty.clone(), is_reference);
        let Some(init) = init else {
            return Ok(Some((number, None)));
        };
        let mut value = self.initial(init, &ty, is_reference)?;
        let mentions_itself = |part: &Expr| part.op == Op::Local(number);
        if value.op == Op::Comma && !value.any(&mentions_itself) {
            let last = required(value.args.pop())?;
            let first = std::mem::replace(&mut value, last).args;
            first.into_iter().for_each(|it| self.discard(it, out));
        }
        if let Some(origin) = self.origin_of_address(&value) {
            self.frame.addresses.insert(number, origin);
        }
        Ok(Some((number, Some(value))))
    }

    /// Calls through a `const` pointer go to the function that clang finds it to be, or are refused.
    fn is_known_function(&self, ty: TypeId) -> bool {
        let ty = &self.program[ty];
        ty.constant
            && ty.kind == TypeKind::Pointer
            && self.program[TypeId(ty.of)].kind == TypeKind::Function
    }
}
