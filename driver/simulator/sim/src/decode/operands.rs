//! Operands: registers, special registers, constants, vectors and addresses.

use kpipe_ptx::typed::{Selector, SpecialRegister};
use kpipe_ptx::{Constant, Linkage, Operand, Space, Type, Variable};

use super::emit::extend;
use super::names::Binding;
use super::slots::{Register, Use};
use super::{Decoded, Decoder, invalid, unsupported};
use crate::float::{Format, Rounding};
use crate::memory::address;
use crate::registers::{Bank, LANES, Slot, Source, fixed};
use crate::run::Address;

const COMPONENTS: [&str; 4] = ["x", "y", "z", "w"];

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
            (Some((register, declared)), ..) => (
                Bank::of(declared),
                Source::Slot(self.slots.slot(register, Bank::of(declared), Use::Read)),
            ),
            (.., Operand::Not(name)) => {
                let source = self.read(&Operand::Name(name.clone()), Type::Pred)?;
                (Bank::Predicate, self.inverted(source))
            }
            (_, Some(special), _) => self.special_register(special)?,
            (.., Operand::Name(name)) => (Bank::Wide, self.symbol_address(name, 0)?),
            (.., Operand::Element(name, index)) => {
                let size = self
                    .variable(name)
                    .map_or(0, |(variable, _)| variable.ty.bytes() * variable.vector);
                (
                    Bank::Wide,
                    self.symbol_address(name, index.wrapping_mul(size.into()))?,
                )
            }
            (
                ..,
                Operand::Constant(Constant::Address {
                    symbol,
                    offset,
                    generic: false,
                    mask: None,
                }),
            ) => (Bank::Wide, self.symbol_address(symbol, *offset)?),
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
            return Ok(self.slots.scratch(Bank::of(ty)));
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
        match self.operand(index)? {
            Operand::Vector(elements) if elements.len() == count => Ok(elements.clone()),
            single if count == 1 => Ok(vec![single.clone()]),
            Operand::Name(name) if count <= COMPONENTS.len() => Ok(COMPONENTS[..count]
                .iter()
                .map(|axis| Operand::Component(name.clone(), (*axis).into()))
                .collect()),
            _ => invalid(format!("operand {} must have {count} elements", index + 1)),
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

    /// The address of a function, or of a variable in its own state space.
    fn symbol_address(&mut self, name: &str, offset: i64) -> Decoded<Source> {
        let module = self.names.symbols.module;
        match (self.variable(name), self.names.symbols.functions.get(name)) {
            (Some((variable, Binding::Static(mut placed))), _) => {
                if variable.linkage == Linkage::Extern {
                    placed.generic = self.names.symbols.dynamic_shared[self.names.index];
                } else if placed.space == Space::Shared {
                    self.uses
                        .shared
                        .insert((placed.generic, placed.size, name.to_owned()));
                }
                Ok(Source::Constant(
                    (placed.generic - address::window(placed.space, module))
                        .wrapping_add_signed(offset),
                ))
            }
            (Some((_, Binding::Frame { index, span })), _) => {
                Ok(self.frame_address(index, span.offset.wrapping_add_signed(offset)))
            }
            (Some((_, Binding::Register { .. })), _) => {
                invalid(format!("the register `{name}` does not suit this operand"))
            }
            (None, Some(&function)) => {
                self.uses.function_addresses.insert(function);
                Ok(Source::Constant(address::of_function(module, function)))
            }
            (None, None) if name.starts_with('%') => {
                unsupported(format!("the register `{name}`, which is not declared"))
            }
            (None, None) => invalid(format!("`{name}` is not defined in this module")),
        }
    }

    /// A local address within the current frame's variable number `index`.
    pub(super) fn frame_address(&mut self, index: usize, offset: u64) -> Source {
        let (result, offset) = (
            self.slots.scratch(Bank::Wide),
            offset.wrapping_sub(address::window(Space::Local, 0)),
        );
        self.emit_effect(move |context, mask| {
            context.registers.write(
                result,
                mask,
                &[context.memory.stack.variable(index).wrapping_add(offset); LANES],
            );
            Ok(())
        });
        Source::Slot(result)
    }

    /// The operand `[base+offset]` of an instruction whose state space is `space`.
    pub(super) fn address(&mut self, index: usize, mut space: Option<Space>) -> Decoded<Address> {
        let (base, offset) = match self.operand(index)? {
            Operand::Address {
                base: Some(name),
                offset,
            } => (Operand::Name(name.clone()), *offset),
            Operand::Address { base: None, offset } => {
                (Operand::Constant(Constant::Int(0)), *offset)
            }
            element @ Operand::Element(..) => (element.clone(), 0),
            _ => return invalid(format!("operand {} must be an address", index + 1)),
        };
        // A generic instruction that names a variable means that variable.
        if let (None, Operand::Name(name) | Operand::Element(name, _)) = (space, &base) {
            space = self.variable(name).map(|(variable, _)| variable.space);
        }
        let narrow = self.register(&base).is_some_and(|(_, ty)| ty.bits() <= 32);
        let base = self.read(&base, if narrow { Type::U32 } else { Type::U64 })?;
        let window = space.map_or(0, |space| address::window(space, self.names.symbols.module));
        Ok(Address {
            base,
            narrow,
            offset,
            window,
        })
    }
}
