//! Operands that are addresses.

use kpipe_ptx::typed::{Indexed, SpecialRegister};
use kpipe_ptx::{Constant, Linkage, Operand, Space, Type};

use super::names::Binding;
use super::{Decoded, Decoder, invalid, unsupported};
use crate::memory::address;
use crate::registers::{Bank, LANES, Source, fixed};
use crate::run::Address;

impl Decoder<'_, '_> {
    pub(super) fn element_bytes(&self, array: &str) -> i64 {
        let variable = self.variable(array);
        variable
            .map_or(0, |(variable, _)| variable.ty.bytes() * variable.vector)
            .into()
    }

    /// `array[register + offset]`.
    pub(super) fn indexed(&mut self, operand: &Operand) -> Decoded<Source> {
        let Some(Indexed {
            array,
            register,
            offset,
            ..
        }) = Indexed::of(operand)
        else {
            return unsupported("this kind of operand");
        };
        let size = self.element_bytes(array);
        let start = self.symbol_address(array, offset.wrapping_mul(size))?;
        let register = Operand::Name(register.to_owned());
        let ty = self.register(&register).map_or(Type::U32, |(_, ty)| ty);
        let index = self.read(&register, ty)?;
        Ok(self.rare_value(
            Type::U64,
            &[(Type::U64, start), (ty, index)],
            move |[start, index, ..]| start + index * i128::from(size),
        ))
    }

    /// `name + offset`, where the name is a register's or a variable's.
    pub(super) fn sum(
        &mut self,
        name: &str,
        offset: i64,
        is_generic: bool,
    ) -> Decoded<(Bank, Source)> {
        let base = Operand::Name(name.to_owned());
        if self.register(&base).is_some() || SpecialRegister::of(&base).is_some() {
            let base = self.read(&base, Type::U64)?;
            return Ok((
                Bank::Wide,
                self.value(&[base], move |a: u64| a.wrapping_add_signed(offset)),
            ));
        }
        let space = self
            .variable(name)
            .filter(|_| is_generic)
            .map(|(variable, _)| variable.space);
        let window = space.map_or(0, |space| address::window(space, self.names.symbols.module));
        Ok((
            Bank::Wide,
            self.symbol_address(name, offset.wrapping_add_unsigned(window))?,
        ))
    }

    /// A shared address, in the block that runs this.
    pub(super) fn in_own_block(&mut self, address: u64) -> Source {
        if !self.names.symbols.spans_clusters {
            return Source::Constant(address);
        }
        self.value(&[Source::Slot(fixed::SHARED_BASE)], move |base: u32| {
            address.wrapping_add(base.into())
        })
    }

    /// The address of a function, or of a variable in its own state space.
    pub(super) fn symbol_address(&mut self, name: &str, offset: i64) -> Decoded<Source> {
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
                let own = (placed.generic - address::window(placed.space, module))
                    .wrapping_add_signed(offset);
                Ok(if placed.space == Space::Shared {
                    self.in_own_block(own)
                } else {
                    Source::Constant(own)
                })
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
            (None, None)
                if self
                    .names
                    .syntax
                    .variables
                    .iter()
                    .any(|variable| variable.name == name) =>
            {
                unsupported(format!(
                    "`{name}`, which is a texture reference or is defined elsewhere"
                ))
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
    pub(super) fn address(&mut self, index: usize, space: Option<Space>) -> Decoded<Address> {
        let (base, offset) = match self.operand(index)? {
            Operand::Address {
                base: Some(name),
                offset,
            } => (Operand::Name(name.clone()), *offset),
            Operand::Address { base: None, offset } => {
                (Operand::Constant(Constant::Int(0)), *offset)
            }
            element @ (Operand::Element(..) | Operand::List(_)) => (element.clone(), 0),
            _ => return invalid(format!("operand {} must be an address", index + 1)),
        };
        self.address_from(&base, offset, space)
    }

    pub(super) fn address_from(
        &mut self,
        base: &Operand,
        offset: i64,
        mut space: Option<Space>,
    ) -> Decoded<Address> {
        let name = match base {
            Operand::Name(name)
            | Operand::Element(name, _)
            | Operand::Constant(Constant::Address {
                symbol: name,
                generic: false,
                ..
            }) => Some(name.as_str()),
            _ => Indexed::of(base).map(|indexed| indexed.array),
        };
        // A generic instruction that names a variable means that variable.
        if let (None, Some(name)) = (space, name) {
            space = self.variable(name).map(|(variable, _)| variable.space);
        }
        let narrow = self.register(base).is_some_and(|(_, ty)| ty.bits() <= 32);
        let base = self.read(base, if narrow { Type::U32 } else { Type::U64 })?;
        let window = space.map_or(0, |space| address::window(space, self.names.symbols.module));
        Ok(Address {
            base,
            narrow,
            offset,
            window,
        })
    }

    /// The two parts of the operand `[object, {x, y}]`.
    pub(super) fn object_and_coordinates(
        &mut self,
        index: usize,
    ) -> Decoded<(Operand, Vec<Operand>)> {
        match self.operand(index)? {
            Operand::Coordinates(parts) => match &parts[..] {
                [object, Operand::Vector(coordinates)] => Ok((object.clone(), coordinates.clone())),
                [object, single] => {
                    let parts = self.parts_of_register(single).map(|(parts, _)| parts);
                    Ok((
                        object.clone(),
                        parts.unwrap_or_else(|| vec![single.clone()]),
                    ))
                }
                _ => unsupported("a sampler apart from its texture"),
            },
            _ => invalid(format!("operand {} must have coordinates", index + 1)),
        }
    }
}
