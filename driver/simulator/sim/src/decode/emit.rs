//! Makes ops out of what one lane does.
//!
//! Common instructions are compiled into a loop of their own over all 32 lanes, which vectorizes. Their
//! closures must be total, since they also see the lanes that are switched off. Rare instructions share
//! one loop that calls a closure for each active lane, which keeps this crate quick to build.

use kpipe_ptx::Type;
use multiversion::multiversion;

use super::{Decoded, Decoder};
use crate::fault::Trapped;
use crate::observe::Origin;
use crate::program::{Action, Control, Op};
use crate::registers::{Bank, LANES, Lane, Registers, Slot, Source, lanes, row};
use crate::run::Context;

const MAX_INPUTS: usize = 4;

/// The inputs of one lane: a value, or a tuple of them.
pub trait Inputs: Copy + 'static {
    const TYPES: &[Type];
    type Rows;

    fn read(registers: &Registers, sources: &[Source; MAX_INPUTS]) -> Self::Rows;
    fn at(rows: &Self::Rows, lane: usize) -> Self;
}

impl<T: Lane> Inputs for T {
    const TYPES: &[Type] = &[T::TYPE];
    type Rows = [T; LANES];

    #[inline(always)]
    fn read(registers: &Registers, sources: &[Source; MAX_INPUTS]) -> Self::Rows {
        registers.read(sources[0])
    }

    #[inline(always)]
    fn at(rows: &Self::Rows, lane: usize) -> Self {
        rows[lane]
    }
}

macro_rules! tuple_inputs {
    ($($name:ident $index:tt),*) => {
        impl<$($name: Lane),*> Inputs for ($($name,)*) {
            const TYPES: &[Type] = &[$($name::TYPE),*];
            type Rows = ($([$name; LANES],)*);

            #[inline(always)]
            fn read(registers: &Registers, sources: &[Source; MAX_INPUTS]) -> Self::Rows {
                ($(registers.read::<$name>(sources[$index]),)*)
            }

            #[inline(always)]
            fn at(rows: &Self::Rows, lane: usize) -> Self {
                ($(rows.$index[lane],)*)
            }
        }
    };
}

tuple_inputs!(A 0, B 1);
tuple_inputs!(A 0, B 1, C 2);

#[multiversion(targets("x86_64+avx2+fma+bmi2"))]
fn across_lanes<I: Inputs, R: Lane, F: Fn(I) -> R>(
    registers: &mut Registers,
    mask: u32,
    result: Slot,
    sources: &[Source; MAX_INPUTS],
    lane_function: &F,
) {
    let rows = I::read(registers, sources);
    let mut values = [R::default(); LANES];
    for (lane, value) in values.iter_mut().enumerate() {
        *value = lane_function(I::at(&rows, lane));
    }
    registers.write(result, mask, &values);
}

fn padded(sources: &[Source]) -> [Source; MAX_INPUTS] {
    std::array::from_fn(|index| sources.get(index).copied().unwrap_or(Source::Constant(0)))
}

pub fn vectorized<I: Inputs, R: Lane>(
    result: Slot,
    sources: &[Source],
    lane_function: impl Fn(I) -> R + Send + Sync + 'static,
) -> Action {
    let sources = padded(sources);
    Action::Compute(Box::new(move |registers, mask| {
        across_lanes(registers, mask, result, &sources, &lane_function)
    }))
}

/// The number that the low bits of `bits` are in the type `ty`. A float's is its bits.
pub fn value_of(bits: u64, ty: Type) -> i128 {
    let unused = 64 - ty.bits().min(64);
    if ty.is_signed() {
        ((bits << unused) as i64 >> unused).into()
    } else {
        (bits << unused >> unused).into()
    }
}

/// The nearest number that the integer type `ty` holds.
pub fn clamp_to(ty: Type, value: i128) -> i128 {
    let count = 1i128 << ty.bits();
    if ty.is_signed() {
        value.clamp(-count / 2, count / 2 - 1)
    } else {
        value.clamp(0, count - 1)
    }
}

type Rare = Box<dyn Fn([i128; MAX_INPUTS]) -> i128 + Send + Sync>;

fn lane_by_lane(
    (result_type, result): (Type, Slot),
    sources: Vec<(Type, Source)>,
    lane_function: Rare,
) -> Action {
    Action::Compute(Box::new(move |registers, mask| {
        let mut inputs = [[0; MAX_INPUTS]; LANES];
        for (index, &(ty, source)) in sources.iter().enumerate() {
            let bits = registers.read_bits(Bank::of(ty), source);
            lanes(mask).for_each(|lane| inputs[lane][index] = value_of(bits[lane], ty));
        }
        let value = |lane: usize| value_of(lane_function(inputs[lane]) as u64, result_type) as u64;
        let values = row(|lane| {
            if mask & 1 << lane != 0 {
                value(lane)
            } else {
                0
            }
        });
        registers.write_bits(Bank::of(result_type), result, mask, &values);
    }))
}

impl Decoder<'_, '_> {
    pub(super) fn emit(&mut self, action: Action) {
        self.notes.has_effects |= !matches!(action, Action::Compute(_));
        self.code.ops.push(Op {
            guard: self.guard,
            leads: std::mem::take(&mut self.leads),
            action,
        });
        self.code.origins.push(Origin {
            function: self.names.index,
            instruction: self.index,
        });
    }

    pub(super) fn emit_compute(
        &mut self,
        compute: impl Fn(&mut Registers, u32) + Send + Sync + 'static,
    ) {
        self.emit(Action::Compute(Box::new(compute)));
    }

    pub(super) fn emit_effect(
        &mut self,
        effect: impl Fn(&mut Context, u32) -> Trapped + Send + Sync + 'static,
    ) {
        self.emit(Action::Effect(Box::new(effect)));
    }

    pub(super) fn emit_control(&mut self, control: Control) {
        self.emit(Action::Control(Box::new(control)));
    }

    /// Reads operands 1, 2, ... as `types`, and gives them with the row of operand 0.
    pub(super) fn result_and_sources(
        &mut self,
        result: Type,
        types: &[Type],
    ) -> Decoded<(Slot, Vec<Source>)> {
        let sources = (1..)
            .zip(types)
            .map(|(index, &ty)| self.source(index, ty))
            .collect::<Decoded<_>>()?;
        Ok((self.destination(0, result)?, sources))
    }

    /// A whole common instruction: operand 0 is `lane_function` of those after it.
    pub(super) fn map<I: Inputs, R: Lane>(
        &mut self,
        lane_function: impl Fn(I) -> R + Send + Sync + 'static,
    ) -> Decoded {
        let (result, sources) = self.result_and_sources(R::TYPE, I::TYPES)?;
        self.emit(vectorized(result, &sources, lane_function));
        Ok(())
    }

    /// An intermediate value of a common instruction.
    pub(super) fn value<I: Inputs, R: Lane>(
        &mut self,
        sources: &[Source],
        lane_function: impl Fn(I) -> R + Send + Sync + 'static,
    ) -> Source {
        let result = self.slots.scratch(R::BANK);
        self.emit(vectorized(result, sources, lane_function));
        Source::Slot(result)
    }

    /// A whole rare instruction, in exact integers. The result wraps to its type.
    pub(super) fn map_rare(
        &mut self,
        result_type: Type,
        types: &[Type],
        lane_function: impl Fn([i128; MAX_INPUTS]) -> i128 + Send + Sync + 'static,
    ) -> Decoded {
        let (result, sources) = self.result_and_sources(result_type, types)?;
        let sources: Vec<_> = types.iter().copied().zip(sources).collect();
        self.emit_rare((result_type, result), &sources, lane_function);
        Ok(())
    }

    pub(super) fn emit_rare(
        &mut self,
        result: (Type, Slot),
        sources: &[(Type, Source)],
        lane_function: impl Fn([i128; MAX_INPUTS]) -> i128 + Send + Sync + 'static,
    ) {
        self.emit(lane_by_lane(
            result,
            sources.to_vec(),
            Box::new(lane_function),
        ));
    }

    /// An intermediate value of a rare instruction.
    pub(super) fn rare_value(
        &mut self,
        result_type: Type,
        sources: &[(Type, Source)],
        lane_function: impl Fn([i128; MAX_INPUTS]) -> i128 + Send + Sync + 'static,
    ) -> Source {
        let result = self.slots.scratch(Bank::of(result_type));
        self.emit_rare((result_type, result), sources, lane_function);
        Source::Slot(result)
    }
}

/// Copies a row.
pub fn copy(bank: Bank, result: Slot, source: Source) -> Action {
    match bank {
        Bank::Predicate => Action::Compute(Box::new(move |registers, mask| {
            registers.set_predicate(result, mask, registers.predicate(source));
        })),
        Bank::Narrow => vectorized(result, &[source], |a: u32| a),
        Bank::Wide => vectorized(result, &[source], |a: u64| a),
    }
}

/// Extends an integer of the type `from`, by its sign if it has one, to fill a row of `to`.
pub fn extend(from: Type, to: Bank, result: Slot, source: Source) -> Action {
    fn from_type<T: Lane>(to: Bank, result: Slot, source: Source) -> Action {
        match to {
            Bank::Wide => vectorized(result, &[source], T::bits),
            _ => vectorized(result, &[source], |a: T| a.bits() as u32),
        }
    }
    let emit = match (from.bits(), from.is_signed()) {
        (8, false) => from_type::<u8>,
        (8, true) => from_type::<i8>,
        (16, false) => from_type::<u16>,
        (16, true) => from_type::<i16>,
        (32, false) => from_type::<u32>,
        (32, true) => from_type::<i32>,
        _ => from_type::<u64>,
    };
    emit(to, result, source)
}
