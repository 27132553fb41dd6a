//! Calls, returns and the stack. Arguments and results pass through the frames' parameter areas.

use kpipe_ptx::Type::{self, *};
use kpipe_ptx::typed::{Modifier, Opcode};
use kpipe_ptx::{Operand, Space, Variable};

use super::emit::vectorized;
use super::names::Binding;
use super::{Decoded, Decoder, invalid};
use crate::memory::address;
use crate::observe::{Access, AccessKind};
use crate::program::{Call, Control, Span};
use crate::registers::{Bank, Source};
use crate::run::{Address, Builtin};

/// Scalars of one type that lie in a row.
type Parts = (Vec<Operand>, Type);

impl Decoder<'_, '_> {
    pub(super) fn call(&mut self) -> Decoded {
        self.ignore(&[Modifier::Uni]);
        self.operands_used = self.operands.len();
        let (results, rest) = match self.operands {
            [Operand::List(results), rest @ ..] => (results.as_slice(), rest),
            rest => ([].as_slice(), rest),
        };
        let (callee, name, arguments) = match rest {
            [callee @ Operand::Name(name), Operand::List(arguments), ..] => {
                (callee, name, arguments.as_slice())
            }
            [callee @ Operand::Name(name), ..] => (callee, name, [].as_slice()),
            _ => return invalid("the callee is missing"),
        };
        let direct = self
            .names
            .symbols
            .functions
            .get(name)
            .filter(|_| self.register(callee).is_none());
        let (target, formals) = if let Some(&index) = direct {
            let function = &self.names.syntax.functions[index];
            if function.is_entry {
                return invalid(format!("`{name}` is a kernel, not a device function"));
            }
            if function.body.is_none() && Builtin::declared_by(function).is_none() {
                self.refuse_when_reached(&format!(
                    "a call of `{name}`, which this module does not define"
                ));
                return Ok(());
            }
            self.uses.callees.insert(index);
            (
                Source::Constant(address::of_function(self.names.symbols.module, index)),
                function.params.as_slice(),
            )
        } else {
            self.uses.calls_indirectly = true;
            (self.read(callee, U64)?, [].as_slice())
        };

        let mut call = Call {
            target,
            arguments: Vec::new(),
            results: Vec::new(),
        };
        let mut spare = self.names.parameter_bytes;
        for (index, argument) in arguments.iter().enumerate() {
            let (span, staged) = self.passed(argument, formals.get(index), &mut spare)?;
            self.transfer_parts(AccessKind::Write, staged, span)?;
            call.arguments.push(span);
        }
        let mut returned = Vec::new();
        for result in results {
            let (span, staged) = self.passed(result, None, &mut spare)?;
            call.results.push(span);
            returned.push((span, staged));
        }
        self.parameter_bytes = self.parameter_bytes.max(spare);
        self.emit_control(Control::Call(call));
        for (span, staged) in returned {
            self.transfer_parts(AccessKind::Read, staged, span)?;
        }
        Ok(())
    }

    /// Where an argument or result is in the frame. Registers and constants are staged at `spare`, and
    /// come back too.
    fn passed(
        &self,
        operand: &Operand,
        formal: Option<&Variable>,
        spare: &mut u64,
    ) -> Decoded<(Span, Parts)> {
        if let Operand::Name(name) = operand
            && let Some((_, Binding::Frame { index: 0, span })) = self.variable(name)
        {
            return Ok((span, (Vec::new(), B8)));
        }
        let Some((parts, ty)) = self.parts(operand, formal) else {
            return invalid("an argument or result is neither a `.param` variable nor a register");
        };
        let span = Span {
            offset: *spare,
            size: u64::from(ty.bytes()) * parts.len() as u64,
        };
        *spare += span.size.next_multiple_of(8);
        Ok((span, (parts, ty)))
    }

    fn parts(&self, operand: &Operand, formal: Option<&Variable>) -> Option<Parts> {
        let parts = match operand {
            Operand::Vector(parts) => parts.clone(),
            _ => vec![operand.clone()],
        };
        let declared = self.register(parts.first()?).map(|(_, ty)| ty);
        let ty = declared.or(formal.map(|formal| formal.ty));
        self.parts_of_register(operand).or(ty.map(|ty| (parts, ty)))
    }

    fn transfer_parts(&mut self, kind: AccessKind, (parts, ty): Parts, span: Span) -> Decoded {
        for (part, offset) in parts
            .iter()
            .zip((span.offset..).step_by(ty.bytes() as usize))
        {
            self.transfer(kind, part, ty, offset)?;
        }
        Ok(())
    }

    /// Loads a register from the frame's parameter area, or stores a value there. A predicate is a byte.
    fn transfer(&mut self, kind: AccessKind, operand: &Operand, ty: Type, offset: u64) -> Decoded {
        let address = Address {
            base: self.frame_address(0, offset),
            narrow: false,
            offset: 0,
            window: address::window(Space::Local, 0),
        };
        let access = Access {
            kind,
            space: Some(Space::Param),
            bytes: ty.bytes(),
            strong: false,
        };
        match (kind, ty) {
            (AccessKind::Read, Pred) => {
                let (result, byte) = (self.write(operand, ty)?, self.slots.scratch(Bank::Narrow));
                self.load(U8, access, address, vec![byte])?;
                self.emit(vectorized(result, &[Source::Slot(byte)], |a: u32| a != 0));
                Ok(())
            }
            (AccessKind::Read, _) => {
                let result = self.write(operand, ty)?;
                self.load(ty, access, address, vec![result])
            }
            (_, Pred) => {
                let value = self.read(operand, ty)?;
                let byte = self.value(&[value], |a: bool| u32::from(a));
                self.store(U8, access, address, vec![byte])
            }
            _ => {
                let value = self.read(operand, ty)?;
                self.store(ty, access, address, vec![value])
            }
        }
    }

    fn transfer_registers(
        &mut self,
        kind: AccessKind,
        variables: &[Variable],
        spans: &[Span],
    ) -> Decoded {
        for (variable, &span) in variables.iter().zip(spans) {
            if variable.space == Space::Reg
                && let Some(parts) =
                    self.parts(&Operand::Name(variable.name.clone()), Some(variable))
            {
                self.transfer_parts(kind, parts, span)?;
            }
        }
        Ok(())
    }

    pub(super) fn receive_register_params(&mut self) -> Decoded {
        self.transfer_registers(
            AccessKind::Read,
            &self.names.function.params,
            &self.names.params,
        )
    }

    pub(super) fn ret(&mut self) -> Decoded {
        self.ignore(&[Modifier::Uni]);
        self.transfer_registers(
            AccessKind::Write,
            &self.names.function.returns,
            &self.names.returns,
        )?;
        self.emit_control(if self.names.function.is_entry {
            Control::Exit
        } else {
            Control::Return
        });
        Ok(())
    }

    pub(super) fn stack(&mut self, opcode: Opcode) -> Decoded {
        let ty = self.take_type_of(&[U64])?;
        let control = match opcode {
            Opcode::Alloca => {
                let align = if self.operands.len() > 2 {
                    self.immediate(2)?
                } else {
                    8
                };
                if !(1..=1 << 23).contains(&align) || align.count_ones() != 1 {
                    return invalid("the alignment must be a power of two, up to 2^23");
                }
                Control::Alloca {
                    align: align.max(8) as u32,
                    size: self.source(1, ty)?,
                    address: self.destination(0, ty)?,
                }
            }
            Opcode::Stacksave => Control::StackSave(self.destination(0, ty)?),
            _ => Control::StackRestore(self.source(0, ty)?),
        };
        self.emit_control(control);
        Ok(())
    }
}
