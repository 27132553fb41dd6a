//! Functions, methods, constructors and lambdas all become plain functions.

use std::collections::HashSet;
use std::rc::Rc;

use super::{Frame, Lowered, Lowerer, Refusal, barriers, refuse, required, shifts};
use crate::c::{Expr, Function, Kind, Op, Stmt, StmtKind, Storage, Type};
use crate::source::{self, FunctionId, TypeId};
use crate::spaces::Space;

/// The most bytes that are passed in place of a `const` reference.
const LARGEST_VALUE: u64 = 16;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Variant {
    #[default]
    Plain,
    /// Returns the value in place of the reference.
    Loaded,
    /// A constructor that starts from zeros.
    Zeroed,
}

impl Lowerer<'_> {
    pub(super) fn function(&mut self, id: FunctionId, variant: Variant) -> Lowered<usize> {
        match self.functions.get(&(id, variant)) {
            Some(Some(known)) => return known.clone(),
            Some(None) => return refuse("recursion"),
            None => self.functions.insert((id, variant), None),
        };
        let source = &self.program[id];
        // A template's instance keeps only what it runs, and so does a function that has no translation otherwise.
        let mut lowered = self.with_most_values(id, variant, source.instance);
        if lowered.is_err() && !source.instance {
            lowered = self.with_most_values(id, variant, true);
        }
        let lowered = lowered.map(|function| {
            self.module.functions.push(Rc::new(function));
            self.module.functions.len() - 1
        });
        let lowered = lowered.map_err(|refusal| match source.body {
            Some(_) if source.named.system && refusal.at.is_none() => Refusal {
                inside: Some(source.title.clone()),
                ..refusal
            },
            Some(_) => refusal.or_at(source.named.at),
            None => refusal,
        });
        self.functions.insert((id, variant), Some(lowered.clone()));
        lowered
    }

    /// The types of any `this` and of the parameters.
    fn taken(&self, source: &source::Function) -> Vec<TypeId> {
        let parameters = source.parameters.iter().map(|&it| self.program[it].ty);
        let this = source.this.filter(|_| self.takes_this(source));
        this.into_iter().chain(parameters).collect()
    }

    pub(super) fn takes_this(&self, source: &source::Function) -> bool {
        let record = source.record.map(|id| &self.program[id]);
        let has_no_captures = record.is_some_and(|it| it.lambda && it.fields.is_empty());
        source.this.is_some() && !source.constructs && !has_no_captures
    }

    /// A small `const` reference becomes a value where nothing can tell the difference: the function changes no
    /// memory, and doesn't use the address. That reads better, and needs no copy for each address space.
    fn with_most_values(
        &mut self,
        id: FunctionId,
        variant: Variant,
        prunes: bool,
    ) -> Lowered<Function> {
        let source = &self.program[id];
        if source.dispatched {
            return refuse("a virtual function");
        } else if source.body.is_none() || source.variadic {
            return refuse(format!("the function `{}`", source.title));
        }
        let mut by_value = Vec::new();
        for (index, ty) in self.taken(source).into_iter().enumerate() {
            let refers = self.program.is_reference(ty) || index == 0 && self.takes_this(source);
            let ty = self.shape(ty)?;
            let suits = |(it, _): (&Type, _)| {
                let is_small = (1..=LARGEST_VALUE).contains(&self.layout(it).0);
                it.is_const && !it.is_volatile && it.element().is_none() && is_small
            };
            by_value.push(refers && source.symbol.is_none() && ty.pointee().is_some_and(suits));
        }
        loop {
            let frame = Frame {
                source: Some(id),
                variant,
                prunes,
                ..Frame::default()
            };
            let attempt = self.in_frame(frame, |this| this.define(id, by_value.clone()));
            let before = by_value.clone();
            match &attempt {
                Ok(function) if function.is_pure => {
                    for (is_value, &number) in by_value.iter_mut().zip(&function.parameters) {
                        let local = &function.locals[number];
                        *is_value &= !local.has_address && !local.is_assigned;
                    }
                }
                _ => by_value.fill(false),
            }
            if by_value == before {
                return attempt;
            }
        }
    }

    fn define(&mut self, id: FunctionId, by_value: Vec<bool>) -> Lowered<Function> {
        let source = &self.program[id];
        let mut parameters = self.parameters(source, &by_value)?;
        let mut result = self.ty(source.result)?;
        if self.frame.variant == Variant::Loaded {
            result = required(result.pointee())?.0.clone();
        }
        let mut block = Vec::new();
        if source.constructs {
            result = self.start_object(source, &mut block)?;
        }
        self.frame.result = Some(result.unqualified());
        let mut body = Vec::new();
        self.statement(source.body, &mut body)?;
        let mut body = required(body.pop())?;
        let StmtKind::Block(statements) = &mut body.kind else {
            return required(None);
        };
        block.append(statements);
        if let Some(this) = self.frame.this.clone().filter(|_| source.constructs) {
            block.push(StmtKind::Return(Some(this.deref())).into());
        }

        let mut origins = Vec::new();
        if self.is_kernel() {
            origins = self.finish_kernel(&mut parameters, &block)?;
        } else {
            parameters.extend(self.frame.resources.iter().map(|&(_, number)| number));
        }
        statements.append(&mut self.frame.prologue);
        statements.append(&mut block);
        let is_pure = self.survey(&body);
        shifts::choose(&mut body, &self.frame.locals);
        if source.constructs {
            self.check_object_can_move(&parameters, &result)?;
        }
        if self.is_kernel() {
            let caveat = barriers::early_return(&body, &self.module);
            self.frame.caveats.extend(caveat);
        }
        let mut has_barrier = false;
        body.walk_exprs(&mut |expr| has_barrier |= barriers::is_barrier(expr, &self.module));

        let frame = std::mem::take(&mut self.frame);
        let types = parameters.iter().map(|&number| &frame.locals[number].ty);
        let mut interface = Vec::new();
        for var in types.chain([&result]).flat_map(Type::vars) {
            let leader = frame.spaces.leader(var);
            if !interface.contains(&leader) {
                interface.push(leader);
            }
        }
        Ok(Function {
            source: id,
            result: result.unqualified(),
            parameters,
            by_value,
            resources: frame.resources.iter().map(|&(it, _)| it).collect(),
            locals: frame.locals,
            body,
            spaces: frame.spaces,
            interface,
            is_pure,
            has_barrier,
            caveats: frame.caveats,
            origins,
        })
    }

    fn parameters(&mut self, source: &source::Function, by_value: &[bool]) -> Lowered<Vec<usize>> {
        let (mut numbers, mut names) = (Vec::new(), HashSet::new());
        let skipped = usize::from(self.takes_this(source));
        for (index, (ty, &is_value)) in self.taken(source).into_iter().zip(by_value).enumerate() {
            if !self.is_kernel() {
                self.check_destructor(ty)?;
            }
            let is_pointer = self.program.is_reference(ty) && !is_value;
            let mut ty = self.ty(ty)?;
            if self.is_kernel() {
                self.make_global(&ty)?;
            } else if is_value {
                ty = required(ty.pointee())?.0.unqualified();
            }
            let Some(index) = index.checked_sub(skipped) else {
                numbers.push(self.add_local("self", ty));
                self.bind_this(source, numbers[0], is_value)?;
                continue;
            };
            let number = self.bind(source.parameters[index], ty, is_pointer);
            // The parameters of a pack share a name.
            let local = &mut self.frame.locals[number];
            local.needs_own_name |= !names.insert(local.name.clone());
            numbers.push(number);
        }
        Ok(numbers)
    }

    fn bind_this(
        &mut self,
        source: &source::Function,
        number: usize,
        is_value: bool,
    ) -> Lowered<()> {
        let mut this = self.local(number);
        if is_value {
            let ty = this.ty.clone().pointer(Space::Private);
            this = Expr::new(Op::Address, [this], ty);
        }
        let record = &self.program[required(source.record)?];
        self.frame.this = (!record.lambda).then(|| this.clone());
        for (index, capture) in record.captures.iter().enumerate() {
            let closure = this.clone().deref();
            let is_reference = self.is_reference_field(&closure.ty, index);
            let field = self.field(closure, index)?;
            if let Some(variable) = capture.variable {
                let place = if is_reference { field.deref() } else { field };
                self.frame.places.insert(variable, place);
            } else if capture.this && field.ty.pointee().is_some() {
                self.frame.this = Some(field);
            } else if capture.this {
                self.frame.this = Some(self.address(field)?);
            }
        }
        Ok(())
    }

    /// A constructor builds its object in a variable, and returns that. Gives its type.
    fn start_object(&mut self, source: &source::Function, out: &mut Vec<Stmt>) -> Lowered<Type> {
        let this = self.ty(required(source.this)?)?;
        let ty = required(this.pointee())?.0.unqualified();
        let number = self.add_local("self", ty.clone());
        self.bind_this(source, number, true)?;
        let is_empty = self.members_of(&ty)?.is_empty();
        let zero = (is_empty || self.frame.variant == Variant::Zeroed).then(|| self.zero(&ty));
        out.push(StmtKind::Declare(vec![(number, zero.transpose()?)]).into());
        for initializer in &source.initializers {
            if !self.leaves_undefined(initializer.init) {
                self.with_temporaries(out, |this, out| this.initialize(number, initializer, out))?;
            }
        }
        Ok(ty)
    }

    fn initialize(
        &mut self,
        object: usize,
        initializer: &source::Initializer,
        out: &mut Vec<Stmt>,
    ) -> Lowered<()> {
        let (mut place, mut is_reference) = (self.local(object), false);
        for &index in &initializer.fields {
            is_reference = self.is_reference_field(&place.ty, index);
            place = self.field(place, index)?;
        }
        if let Some(base) = initializer.base {
            let Some(member) = self.find_base(&place.ty, base)?.0 else {
                return self.statement(Some(initializer.init), out);
            };
            place = self.member(place, member)?;
        }
        let value = self.initial(initializer.init, &place.ty, is_reference)?;
        self.store(place, value, out)
    }

    /// The finished object is copied to its place, so no pointer to it may outlive the constructor.
    fn check_object_can_move(&self, parameters: &[usize], object: &Type) -> Lowered<()> {
        let is_object = |local: &&crate::c::Local| {
            local.name == "self" && local.storage == Storage::Private && local.ty == *object
        };
        if !self
            .frame
            .locals
            .iter()
            .filter(is_object)
            .any(|it| it.has_address)
        {
            return Ok(());
        }
        let taken = parameters.iter().map(|&it| &self.frame.locals[it].ty);
        let stored = taken.filter_map(|ty| match &ty.kind {
            Kind::Pointer(pointee, _) => Some(&**pointee),
            _ => None,
        });
        let mut vars = stored.chain([object]).flat_map(Type::vars);
        if vars.any(|var| self.frame.spaces.allowed(var) == [Space::Private]) {
            return refuse("a constructor that may keep a pointer to its own object");
        }
        Ok(())
    }
}
