//! Keeps the meaning of IR whose data layout places things otherwise than NVPTX's does.
//!
//! Such code may mix field numbers with byte offsets, and the host has laid its buffers out to match. So wherever
//! a type's layout would change, the offsets that the module meant are written out.
//!
//! ```text
//! getelementptr {i64, i128}, ptr %p, i32 0, i32 1   =>   getelementptr i8, ptr %p, i64 8   under i128:64
//! ```

use std::cell::RefCell;
use std::collections::{HashMap, HashSet};

use kpipe_llvm::ir::{
    Attributed, Builder, DataLayout, Function, Instruction, Module, Opcode, Shape, Slot, Type,
    Value,
};

use crate::support::bytes::{pass_as_bytes, spell_out};
use crate::support::finding::{Code, Finding, named};

const HELP: &str = "give the module NVPTX's data layout, or write the padding out as fields";

/// `old` is the layout that the module was written for; it has NVPTX's by now.
pub fn keep(module: Module<'_>, old: &DataLayout) {
    let keeper = Keeper {
        module,
        old,
        moved: RefCell::default(),
    };
    keeper.constant_addresses();
    for at in module.instructions() {
        keeper.instruction(at);
    }
    for function in module.functions() {
        keeper.function(function);
    }
    for variable in module.variables() {
        let ty = variable.value_type();
        if keeper.is_moved(ty) {
            spell_out(variable, old);
        } else if old.align_of(ty) > variable.alignment() {
            variable.set_alignment(old.align_of(ty));
        }
    }
}

struct Keeper<'a, 'm> {
    module: Module<'m>,
    old: &'a DataLayout,
    moved: RefCell<HashMap<Type<'m>, bool>>,
}

impl<'m> Keeper<'_, 'm> {
    /// Whether its size, or the place of any part, differs between the two layouts.
    fn is_moved(&self, ty: Type<'m>) -> bool {
        if let Some(&known) = self.moved.borrow().get(&ty) {
            return known;
        }
        let is_field_moved = |(index, field): (u32, Type<'m>)| {
            self.is_moved(field)
                || self.old.offset_of(ty, index) != self.module.offset_of(ty, index)
        };
        let is_moved = self.old.size_of(ty) != self.module.size_of(ty)
            || match ty.shape() {
                Shape::Array(element, _) => self.is_moved(element),
                Shape::Struct(fields) => ty.is_sized() && (0..).zip(fields).any(is_field_moved),
                _ => false,
            };
        self.moved.borrow_mut().insert(ty, is_moved);
        is_moved
    }

    fn as_bytes(&self, ty: Type<'m>) -> Type<'m> {
        self.module.int(8).array(self.old.size_of(ty))
    }

    /// Each index of a `getelementptr` as a count, and the bytes that one stands for.
    fn steps(&self, address: Value<'m>) -> Option<Vec<(Value<'m>, i64)>> {
        let mut ty = address
            .stepped_type()
            .filter(|&ty| self.is_moved(ty))?
            .array(0);
        let mut steps = Vec::new();
        for index in address.operands().skip(1) {
            match ty.shape() {
                Shape::Struct(fields) => {
                    let lane = index
                        .as_constant()?
                        .element(0)
                        .map_or(index, |lane| lane.value());
                    let field = lane.as_int()? as u32;
                    steps.push((
                        self.module.int(64).splat(1),
                        self.old.offset_of(ty, field) as i64,
                    ));
                    ty = fields[field as usize];
                }
                Shape::Array(element, _) | Shape::Vector(element, _) => {
                    steps.push((index, self.old.size_of(element) as i64));
                    ty = element;
                }
                _ => return None,
            }
        }
        Some(steps)
    }

    fn constant_addresses(&self) {
        let in_code = self.module.instructions().flat_map(|at| at.operands());
        let in_symbols = self
            .module
            .globals()
            .into_iter()
            .flat_map(|global| global.operands());
        let (mut seen, mut inner_first) = (HashSet::new(), Vec::new());
        for value in in_code.chain(in_symbols) {
            list_expressions(value, &mut seen, &mut inner_first);
        }
        // Replacing a constant frees those that are made of it, so they go first.
        for address in inner_first.into_iter().rev() {
            let bytes = self.steps(address).and_then(|steps| {
                let terms = steps
                    .into_iter()
                    .map(|(count, size)| Some(count.as_int()?.wrapping_mul(size)));
                terms
                    .into_iter()
                    .try_fold(0_i64, |sum, term| Some(sum.wrapping_add(term?)))
            });
            let base = address
                .operand(0)
                .as_constant()
                .filter(|base| base.ty() == address.ty());
            if let Some((base, bytes)) = base.zip(bytes) {
                address.replace_uses(base.offset(self.module.int(64).int(bytes)).value());
            }
        }
    }

    fn instruction(&self, at: Instruction<'m>) {
        let accessed = match at.op() {
            Opcode::GetElementPtr => return self.address(at),
            Opcode::Call => {
                return at
                    .as_call()
                    .into_iter()
                    .for_each(|call| self.copies(call, call.args().len()));
            }
            Opcode::Alloca => at.element_type().unwrap_or(at.ty()),
            Opcode::Load => at.ty(),
            Opcode::Store => at.operand(0).ty(),
            Opcode::AtomicRMW | Opcode::AtomicCmpXchg => at.operand(1).ty(),
            _ => return,
        };
        // Padding after a number is never read or written.
        let is_number = !accessed.is_aggregate() && accessed.space().is_none();
        if !self.is_moved(accessed) || (is_number && at.op() != Opcode::Alloca) {
            return;
        }
        let builder = Builder::before(at);
        if at.as_atomic().is_some() {
            let body = format!(
                "an atomic operation on `{accessed}`, which the module's data layout makes shorter"
            );
            Finding::refusal(at, Code::ForeignTarget, body).report(HELP);
        } else if at.op() == Opcode::Alloca {
            let slot = builder.alloca_array(self.as_bytes(accessed), at.operand(0));
            slot.set_alignment(at.alignment());
            let space = at.ty().space().expect("an alloca gives a pointer");
            at.replace(builder.to_space(slot.value(), space));
        } else if at.op() == Opcode::Load {
            at.replace(self.load(&builder, at, accessed, 0));
        } else {
            self.store(&builder, at, at.operand(0), 0);
            at.erase();
        }
    }

    fn address(&self, at: Instruction<'m>) {
        let Some(steps) = self.steps(at.value()) else {
            return;
        };
        let (builder, mut address) = (Builder::before(at), at.operand(0));
        for (count, size) in steps {
            let ty = count.ty().with_scalar(self.module.int(64));
            let bytes = builder.binary(
                Opcode::Mul,
                builder.resize_int(count, ty, true),
                ty.splat(size),
            );
            address = builder.offset(address, bytes);
        }
        at.replace(address);
    }

    /// A pointer that the old layout keeps in fewer bytes is loaded and stored as an integer.
    fn stored_type(&self, ty: Type<'m>) -> Type<'m> {
        match ty.space() {
            Some(_) if self.is_moved(ty) => {
                ty.with_scalar(self.module.int(8 * self.old.size_of(ty.scalar()) as u32))
            }
            _ => ty,
        }
    }

    /// The part of `whole`'s value that has this type and offset.
    fn load(
        &self,
        builder: &Builder<'m>,
        whole: Instruction<'m>,
        ty: Type<'m>,
        offset: u64,
    ) -> Value<'m> {
        if ty.is_aggregate() && self.is_moved(ty) {
            let mut value = ty.poison().value();
            for (index, member) in (0..).zip(ty.members()) {
                let part = self.load(
                    builder,
                    whole,
                    member,
                    offset + self.old.offset_of(ty, index),
                );
                value = builder.insert_value(value, part, index);
            }
            return value;
        }
        let address = builder.offset(whole.operand(0), builder.i64(offset as i64));
        let part = builder.load(self.stored_type(ty), address);
        inherit(part, whole, offset);
        if part.ty() == ty {
            part.value()
        } else {
            builder.cast(Opcode::IntToPtr, part.value(), ty)
        }
    }

    fn store(
        &self,
        builder: &Builder<'m>,
        whole: Instruction<'m>,
        mut value: Value<'m>,
        offset: u64,
    ) {
        let ty = value.ty();
        if ty.is_aggregate() && self.is_moved(ty) {
            for index in 0..ty.members().len() as u32 {
                let part = builder.extract_value(value, index);
                self.store(builder, whole, part, offset + self.old.offset_of(ty, index));
            }
            return;
        }
        if self.stored_type(ty) != ty {
            value = builder.cast(Opcode::PtrToInt, value, self.stored_type(ty));
        }
        let address = builder.offset(whole.operand(1), builder.i64(offset as i64));
        inherit(builder.store(value, address), whole, offset);
    }

    fn function(&self, function: Function<'m>) {
        if !function.is_kernel() {
            return self.copies(function, function.params().len());
        }
        // A launcher fills in a parameter's fields by its type, so the type has to stay.
        for index in 0..function.params().len() {
            if let Some(ty) = function
                .attribute_type(Slot::Param(index), "byval")
                .filter(|&ty| self.is_moved(ty))
            {
                let body = format!(
                    "kernel `{}` takes a `{ty}` by value, whose fields the module's data layout places otherwise than NVPTX's",
                    named(function.global())
                );
                Finding::refusal(function.global(), Code::ForeignTarget, body).report(HELP);
            }
        }
    }

    /// The `byval` parameters of a function, or arguments of a call.
    fn copies(&self, side: impl Attributed<'m>, count: usize) {
        let measure = |ty| {
            self.is_moved(ty)
                .then(|| (self.old.size_of(ty), self.old.align_of(ty)))
        };
        pass_as_bytes(self.module, side, count, measure);
    }
}

fn inherit<'m>(part: Instruction<'m>, whole: Instruction<'m>, offset: u64) {
    part.set_alignment(1 << (u64::from(whole.alignment()) | offset).trailing_zeros());
    part.set_volatile(whole.is_volatile());
}

/// Lists the constant `getelementptr`s in `value`, each after those that it is made of.
fn list_expressions<'m>(
    value: Value<'m>,
    seen: &mut HashSet<Value<'m>>,
    list: &mut Vec<Value<'m>>,
) {
    if value.as_constant().is_none() || value.as_global().is_some() || !seen.insert(value) {
        return;
    }
    for operand in value.operands() {
        list_expressions(operand, seen, list);
    }
    if value.opcode() == Some(Opcode::GetElementPtr) {
        list.push(value);
    }
}
