//! Classes become structs with the same offsets, size and alignment.

use std::collections::HashSet;
use std::rc::Rc;

use super::{Frame, Lowered, Lowerer, refuse, required};
use crate::c::{Expr, Kind, LANES, Member, Op, Record, Type};
use crate::names::{Names, identifier};
use crate::source::{Named, RecordId, TypeId, TypeKind};
use crate::spaces::{Space, Var};

/// CUDA's classes that the helpers define, since they compute with them.
const HELPERS: [(&str, &str); 4] = [
    ("__half", "cuda_half"),
    ("__half2", "cuda_half2"),
    ("__nv_bfloat16", "cuda_bfloat16"),
    ("__nv_bfloat162", "cuda_bfloat162"),
];

/// Whether it belongs to cooperative groups. No host sees those, so their layout is free.
pub fn is_of_groups(named: &Named) -> bool {
    named.system
        && named
            .scopes
            .last()
            .is_some_and(|it| it == "cooperative_groups")
}

impl Lowerer<'_> {
    pub(super) fn helper_record(&self, id: RecordId) -> Option<&'static str> {
        let named = &self.program[id].named;
        let found = HELPERS.iter().find(|(name, _)| *name == named.name);
        found.filter(|_| named.system).map(|(_, helper)| *helper)
    }

    /// What a block's or a grid's group holds serves only what has no translation, so it becomes an empty struct.
    pub(super) fn is_stateless(&self, id: RecordId) -> bool {
        is_of_groups(&self.program[id].named)
            && matches!(
                self.program[id].named.name.as_str(),
                "thread_block" | "grid_group"
            )
    }

    fn parts(&self, id: RecordId) -> Vec<TypeId> {
        if self.is_stateless(id) {
            return Vec::new();
        }
        let record = &self.program[id];
        let bases = record.bases.iter().filter(|base| !base.empty);
        let fields = record.fields.iter().map(|field| field.ty);
        bases.map(|base| base.ty).chain(fields).collect()
    }

    /// How many pointers a type has, and the record at their end.
    fn chain(&self, id: TypeId) -> (usize, Option<RecordId>) {
        let ty = &self.program[id];
        match ty.kind {
            TypeKind::Pointer | TypeKind::Reference => {
                let (pointers, record) = self.chain(TypeId(ty.of));
                (pointers + 1, record)
            }
            TypeKind::Array => self.chain(TypeId(ty.of)),
            TypeKind::Null => (1, None),
            TypeKind::Record => (0, Some(RecordId(ty.of))),
            _ => (0, None),
        }
    }

    fn leads_to_itself(&self, id: RecordId) -> bool {
        let (mut open, mut seen) = (vec![id], HashSet::new());
        while let Some(record) = open.pop() {
            let next = self.parts(record).into_iter();
            let next = next.filter_map(|part| self.chain(part).1);
            open.extend(next.filter(|&record| seen.insert(record)));
        }
        seen.contains(&id)
    }

    /// How many spaces a record's type has. The pointers of a list or a tree share one, and a union's are global.
    pub(super) fn slots(&mut self, id: RecordId) -> usize {
        if let Some(&known) = self.slots.get(&id) {
            return known;
        }
        let mut slots = 0;
        if !self.program[id].union && self.leads_to_itself(id) {
            slots = 1;
        } else if !self.program[id].union {
            for part in self.parts(id) {
                let (pointers, record) = self.chain(part);
                slots += pointers + record.map_or(0, |record| self.slots(record));
            }
        }
        self.slots.insert(id, slots);
        slots
    }

    pub(super) fn define_record(&mut self, id: RecordId) -> Lowered<()> {
        if let Some(known) = self.records.get(&id) {
            return known.clone();
        }
        self.records.insert(id, Ok(()));
        if self.program[id].size == 0 {
            return Ok(());
        }
        match self.in_frame(Frame::default(), |this| this.lay_out(id)) {
            Ok(record) => {
                self.module.records.insert(id, Rc::new(record));
                Ok(())
            }
            Err(refusal) => {
                self.records.insert(id, Err(refusal.clone()));
                Err(refusal)
            }
        }
    }

    fn lay_out(&mut self, id: RecordId) -> Lowered<Record> {
        let source = &self.program[id];
        if source.dynamic {
            return refuse("a class with virtual functions or bases");
        }
        let mut members = if self.is_stateless(id) {
            Vec::new()
        } else {
            self.members(id)?
        };
        let slots = self.slots(id);
        let mut next = 0;
        for member in members.iter_mut().filter(|_| slots > 0) {
            member.ty = member.ty.map_vars(&mut |_| {
                next += 1;
                Var(Space::ALL.len() + (next - 1) % slots)
            });
        }

        if is_of_groups(&self.program[id].named) {
            return Ok(Record {
                members,
                is_packed: false,
                align: None,
                helper: None,
            });
        }
        let is_packed = members.iter().any(|member| {
            let align = self.layout(&member.ty).1;
            member.offset % align != 0 || align > source.align
        });
        let (mut end, mut widest) = (0u64, 1);
        for member in &mut members {
            let (size, natural) = self.layout(&member.ty);
            let natural = if is_packed { 1 } else { natural };
            let start = if source.union { 0 } else { end };
            let mut aligns = (0..12).map(|power| natural << power);
            let Some(align) = aligns.find(|&align| start.next_multiple_of(align) == member.offset)
            else {
                return refuse("a class whose members overlap");
            };
            member.align = (align != natural).then_some(align);
            (end, widest) = (end.max(member.offset + size), widest.max(align));
        }
        if widest > source.align || end.max(1).next_multiple_of(source.align) != source.size {
            return refuse("a class with this layout");
        }
        Ok(Record {
            members,
            is_packed,
            align: (widest != source.align).then_some(source.align),
            helper: self.helper_record(id),
        })
    }

    fn members(&mut self, id: RecordId) -> Lowered<Vec<Member>> {
        let source = &self.program[id];
        let mut names = Names::default();
        let mut members = Vec::new();
        for (index, field) in source.fields.iter().enumerate() {
            let located = |refusal: super::Refusal| refusal.or_at(field.at);
            let ty = self.shape(field.ty).map_err(located)?.unqualified();
            if field.bits && !is_of_groups(&self.program[id].named) {
                return refuse("a bit-field").map_err(located);
            }
            if ty.element().is_some_and(|(_, len)| len == 0) {
                return refuse("an array without a size").map_err(located);
            }
            let name = match source.captures.get(index).map(|capture| capture.variable) {
                Some(Some(variable)) => &self.program[variable].named.name,
                Some(None) => "outer",
                None => &field.name,
            };
            let mut volatile = Type::from(Kind::Void);
            volatile.is_volatile = self.program[field.ty].volatile;
            members.push(Member {
                name: names.claim(&identifier(name, "part")),
                extents: self.extents(&field.extents, &ty),
                ty: ty.qualified_like(&volatile),
                offset: field.offset,
                align: None,
                at: field.at.filter(|_| !source.lambda),
            });
        }
        let bases = source.bases.iter().filter(|base| !base.empty);
        for (index, base) in bases.enumerate() {
            let member = Member {
                name: names.claim("base"),
                ty: self.shape(base.ty)?,
                offset: base.offset,
                align: None,
                extents: Vec::new(),
                at: None,
            };
            members.insert(index, member);
        }
        Ok(members)
    }

    pub(super) fn record_of(&self, ty: &Type) -> Lowered<(RecordId, Rc<Record>)> {
        match ty.kind {
            Kind::Record(id, _) => Ok((id, required(self.module.records.get(&id))?.clone())),
            _ => required(None),
        }
    }

    /// The names and types of a struct's members, or of a vector's lanes.
    pub(super) fn members_of(&self, ty: &Type) -> Lowered<Vec<(String, Type)>> {
        let members: Vec<_> = match &ty.kind {
            Kind::Vector(lane, lanes) => (LANES.iter().take(*lanes as usize))
                .map(|name| (name.to_string(), Type::from(*lane)))
                .collect(),
            Kind::Record(_, vars) => (self.record_of(ty)?.1.members.iter())
                .map(|member| (member.name.clone(), member.type_in(vars)))
                .collect(),
            _ => return required(None),
        };
        Ok(members)
    }

    pub(super) fn member(&self, whole: Expr, index: usize) -> Lowered<Expr> {
        let (name, ty) = required(self.members_of(&whole.ty)?.into_iter().nth(index))?;
        let ty = ty.qualified_like(&whole.ty);
        Ok(Expr::new(Op::Field(name), [whole], ty))
    }

    /// The place of the source's field. Of a reference, that is the pointer.
    pub(super) fn field(&self, whole: Expr, index: usize) -> Lowered<Expr> {
        let bases = match whole.ty.kind {
            Kind::Record(id, _) if self.is_stateless(id) => {
                return refuse("this use of a cooperative group");
            }
            Kind::Record(id, _) => self.parts(id).len() - self.program[id].fields.len(),
            _ => 0,
        };
        self.member(whole, bases + index)
    }

    pub(super) fn is_reference_field(&self, whole: &Type, index: usize) -> bool {
        let Kind::Record(id, _) = whole.kind else {
            return false;
        };
        let field = self.program[id].fields.get(index);
        field.is_some_and(|field| self.program.is_reference(field.ty))
    }

    /// Which member a direct base is, unless it is empty, and its offset.
    pub(super) fn find_base(&self, whole: &Type, base: TypeId) -> Lowered<(Option<usize>, u64)> {
        let (id, _) = self.record_of(whole)?;
        if self.is_stateless(id) {
            return refuse("this use of a cooperative group");
        }
        let bases = &self.program[id].bases;
        let wanted = self.program.record_in(base);
        let is_it = |base: &crate::source::Base| self.program.record_in(base.ty) == wanted;
        let index = required(bases.iter().position(is_it))?;
        let member = bases[..index].iter().filter(|base| !base.empty).count();
        Ok(((!bases[index].empty).then_some(member), bases[index].offset))
    }

    /// Objects die without a trace in the translation.
    pub(super) fn check_destructor(&self, ty: TypeId) -> Lowered<()> {
        match self.program.record_in(ty) {
            Some(id) if self.program[id].destructs => refuse("a destructor that does something"),
            _ => Ok(()),
        }
    }
}
