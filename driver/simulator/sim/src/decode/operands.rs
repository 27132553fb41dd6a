//! Operands: registers, constants and vectors.

use kpipe_ptx::typed::{Selector, SpecialRegister};
use kpipe_ptx::{Constant, Operand, Type, Variable};

use super::emit::extend;
use super::names::Binding;
use super::slots::{Register, Use};
use super::{Decoded, Decoder, invalid, unsupported};
use crate::float::{Format, Rounding};

use crate::registers::{Bank, Slot, Source, fixed};

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

fn components(name: &str, count: usize) -> Vec<Operand> {
    let component = |axis: &&str| Operand::Component(name.to_owned(), (*axis).to_owned());
    COMPONENTS[..count].iter().map(component).collect()
}

/// The bits of a number as an operand of the type `ty`.
pub fn literal_bits(constant: &Constant, ty: Type) -> Option<u64> {
    let format = match Format::of(ty) {
        Some((format, _)) => format,
        None if ty.bits() == 64 => Format::F64,
        None => Format::F32,
    };
    Some(match *constant {
        Constant::Int(value) if matches!(ty, Type::F32 | Type::F64) => {
            format.round_integer(value.into(), Rounding::Nearest)
        }
        Constant::Int(value) => value as u64,
        Constant::F32(bits) if format == Format::F32 => bits.into(),
        Constant::F32(bits) => format.round(f32::from_bits(bits).into(), Rounding::Nearest),
        Constant::F64(value) => format.round(value, Rounding::Nearest),
        Constant::Address { .. } => return None,
    })
}

impl<'a> Decoder<'_, 'a> {
    pub(super) fn operand(&mut self, index: usize) -> Decoded<&'a Operand> {
        self.operands_used = self.operands_used.max(index + 1);
        self.operand_in_hand = index;
        self.operands
            .get(index)
            .map_or_else(|| invalid(format!("operand {} is missing", index + 1)), Ok)
    }

    pub(super) fn source(&mut self, index: usize, ty: Type) -> Decoded<Source> {
        let operand = self.operand(index)?;
        self.read(operand, ty)
    }

    pub(super) fn destination(&mut self, index: usize, ty: Type) -> Decoded<Slot> {
        let operand = self.operand(index)?;
        self.write(operand, ty)
    }

    /// Operand 0 in the form `d` or `d|p`.
    pub(super) fn destination_pair(&mut self, ty: Type) -> Decoded<(Slot, Option<Slot>)> {
        Ok(match self.operand(0)? {
            Operand::Pair(value, predicate) => (
                self.write(value, ty)?,
                Some(self.write(predicate, Type::Pred)?),
            ),
            value => (self.write(value, ty)?, None),
        })
    }

    pub(super) fn immediate(&mut self, index: usize) -> Decoded<i64> {
        match self.operand(index)? {
            Operand::Constant(Constant::Int(value)) => Ok(*value),
            _ => invalid(format!("operand {} must be an integer constant", index + 1)),
        }
    }

    pub(super) fn variable(&self, name: &str) -> Option<(&'a Variable, Binding)> {
        self.names.variable(name, self.scope, self.index)
    }

    /// The register that `operand` names, if it names one.
    pub(super) fn register(&self, operand: &Operand) -> Option<(Register, Type)> {
        let (name, component) = match operand {
            Operand::Name(name) => (name, None),
            Operand::Component(name, selector) => match Selector::from_name(selector)? {
                Selector::Element(index) => (name, Some(u32::from(index))),
                _ => return None,
            },
            _ => return None,
        };
        let (
            variable,
            Binding::Register {
                declaration,
                number,
            },
        ) = self.variable(name)?
        else {
            return None;
        };
        let components = if variable.ty == Type::B128 {
            2
        } else {
            variable.vector
        };
        let component = component
            .or((components == 1).then_some(0))
            .filter(|&component| component < components)?;
        Some(((declaration, number, component), variable.ty))
    }

    pub(super) fn read(&mut self, operand: &Operand, ty: Type) -> Decoded<Source> {
        let (bank, source) = match (
            self.register(operand),
            SpecialRegister::of(operand),
            operand,
        ) {
            (Some((register, declared)), ..) => {
                let bank = Bank::of(declared);
                let slot = self.slots.slot(register, bank, Use::Read);
                self.notes.reads.push((self.operand_in_hand, (bank, slot)));
                (bank, Source::Slot(slot))
            }
            (.., Operand::Not(name)) => {
                let source = self.read(&Operand::Name(name.clone()), Type::Pred)?;
                (Bank::Predicate, self.inverted(source))
            }
            (_, Some(special), _) => self.special_register(special)?,
            (.., Operand::Name(name)) => (Bank::Wide, self.symbol_address(name, 0)?),
            (.., Operand::Element(name, index)) => (
                Bank::Wide,
                self.symbol_address(name, index.wrapping_mul(self.element_bytes(name)))?,
            ),
            (.., Operand::List(_)) => (Bank::Wide, self.indexed(operand)?),
            (
                ..,
                Operand::Constant(Constant::Address {
                    symbol,
                    offset,
                    generic,
                    mask: None,
                }),
            ) => self.sum(symbol, *offset, *generic)?,
            (.., Operand::Constant(number)) if literal_bits(number, ty).is_some() => (
                Bank::of(ty),
                Source::Constant(literal_bits(number, ty).unwrap_or_default()),
            ),
            _ => return unsupported("this kind of operand"),
        };
        match (bank, Bank::of(ty)) {
            (have, want) if have == want || matches!(source, Source::Constant(_)) => Ok(source),
            (Bank::Wide, Bank::Narrow) => Ok(self.value(&[source], |a: u64| a as u32)),
            (Bank::Narrow, Bank::Wide) => Ok(self.value(&[source], |a: u32| u64::from(a))),
            _ => invalid(format!("an operand does not suit the type `.{ty}`")),
        }
    }

    /// The row to put a result of the type `ty` in. It is extended afterwards if the register is wider.
    pub(super) fn write(&mut self, operand: &Operand, ty: Type) -> Decoded<Slot> {
        if *operand == Operand::Sink {
            let slot = self.slots.scratch(Bank::of(ty));
            self.notes.writes.push((Bank::of(ty), slot));
            return Ok(slot);
        }
        let Some((register, declared)) = self.register(operand) else {
            return invalid("the result does not go to a declared register");
        };
        let how = if self.guard.predicate == fixed::TRUE {
            Use::Write
        } else {
            Use::GuardedWrite
        };
        let slot = self.slots.slot(register, Bank::of(declared), how);
        self.notes.writes.push((Bank::of(declared), slot));
        self.notes.result_is_used |= self.slots.is_read(register);
        match (Bank::of(declared), Bank::of(ty)) {
            (have, want) if have == want => Ok(slot),
            (Bank::Wide, Bank::Narrow) => {
                let narrow = self.slots.scratch(Bank::Narrow);
                self.epilogue
                    .push(extend(ty, Bank::Wide, slot, Source::Slot(narrow)));
                Ok(narrow)
            }
            _ => invalid(format!(
                "a `.{declared}` register can't take a `.{ty}` result"
            )),
        }
    }

    /// The `count` parts of `{a, b}`, of a vector register or of a 128-bit one.
    pub(super) fn elements(&mut self, index: usize, count: usize) -> Decoded<Vec<Operand>> {
        let operand = self.operand(index)?;
        self.elements_of(operand, count)
    }

    pub(super) fn elements_of(&self, operand: &Operand, count: usize) -> Decoded<Vec<Operand>> {
        match operand {
            Operand::Vector(elements) if elements.len() == count => Ok(elements.clone()),
            single if count == 1 => Ok(vec![single.clone()]),
            Operand::Name(name) if count <= COMPONENTS.len() => Ok(components(name, count)),
            _ => invalid(format!(
                "operand {} must have {count} elements",
                self.operand_in_hand + 1
            )),
        }
    }

    /// The registers that a vector or a 128-bit register is made of, and their type.
    pub(super) fn parts_of_register(&self, operand: &Operand) -> Option<(Vec<Operand>, Type)> {
        let Operand::Name(name) = operand else {
            return None;
        };
        match self.variable(name)? {
            (variable, Binding::Register { .. }) if variable.ty == Type::B128 => {
                Some((components(name, 2), Type::B64))
            }
            (variable, Binding::Register { .. }) if matches!(variable.vector, 2 | 4) => {
                Some((components(name, variable.vector as usize), variable.ty))
            }
            _ => None,
        }
    }

    pub(super) fn sources(&mut self, index: usize, count: usize, ty: Type) -> Decoded<Vec<Source>> {
        self.elements(index, count)?
            .iter()
            .map(|element| self.read(element, ty))
            .collect()
    }

    pub(super) fn destinations(
        &mut self,
        index: usize,
        count: usize,
        ty: Type,
    ) -> Decoded<Vec<Slot>> {
        self.elements(index, count)?
            .iter()
            .map(|element| self.write(element, ty))
            .collect()
    }
}
