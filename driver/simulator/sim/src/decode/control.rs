//! Branches, calls and barriers.

use kpipe_ptx::Type::{self, *};
use kpipe_ptx::typed::{Modifier, Opcode};
use kpipe_ptx::{Operand, Space, Variable};

use super::names::Binding;
use super::{Decoded, Decoder, invalid};
use crate::fault::{Code, Trap};
use crate::memory::address;
use crate::observe::{Access, AccessKind};
use crate::program::{Action, Barrier, Call, Control, Reduction, Span};
use crate::registers::{Bank, Source, first_lane};
use crate::run::{Address, Builtin};

impl Decoder<'_, '_> {
    fn jump_targets(&mut self) -> Decoded<Vec<usize>> {
        self.ignore(&[Modifier::Uni]);
        self.operands_used = self.operands.len();
        let targets = self
            .names
            .jump_targets(&self.names.instructions[self.index])?;
        Ok(targets
            .into_iter()
            .map(|target| self.layout.jump(self.piece, target))
            .collect())
    }

    pub(super) fn bra(&mut self) -> Decoded {
        for target in self.jump_targets()? {
            self.emit(Action::Branch(target));
        }
        Ok(())
    }

    pub(super) fn brx(&mut self) -> Decoded {
        let (index, targets) = (self.source(0, U32)?, self.jump_targets()?);
        self.emit_control(Control::Switch { index, targets });
        Ok(())
    }

    pub(super) fn stop(&mut self, opcode: Opcode) -> Decoded {
        if opcode == Opcode::Exit {
            self.emit_control(Control::Exit);
        } else {
            let message = format!("the kernel ran `{opcode}`");
            self.emit_effect(move |_, mask| {
                Err(Trap::new(Code::Trap, first_lane(mask), message.as_str()))
            });
        }
        Ok(())
    }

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
            if function.is_entry
                || (function.body.is_none() && Builtin::declared_by(function).is_none())
            {
                return invalid(format!(
                    "`{name}` is not a device function that this module defines"
                ));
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

        let (mut call, mut spare) = (
            Call {
                target,
                arguments: Vec::new(),
                results: Vec::new(),
            },
            self.names.parameter_bytes,
        );
        for (index, argument) in arguments.iter().enumerate() {
            let (span, staged) = self.passed(argument, formals.get(index), &mut spare)?;
            staged.map_or(Ok(()), |ty| {
                self.transfer(AccessKind::Write, argument, ty, span)
            })?;
            call.arguments.push(span);
        }
        let passed = results
            .iter()
            .map(|result| self.passed(result, None, &mut spare))
            .collect::<Decoded<Vec<_>>>()?;
        call.results = passed.iter().map(|(span, _)| *span).collect();
        self.parameter_bytes = self.parameter_bytes.max(spare);
        self.emit_control(Control::Call(call));
        for (result, (span, staged)) in results.iter().zip(passed) {
            staged.map_or(Ok(()), |ty| {
                self.transfer(AccessKind::Read, result, ty, span)
            })?;
        }
        Ok(())
    }

    /// Where an argument or result is in the frame. A register or constant is staged at `spare`, and its
    /// type comes back too.
    fn passed(
        &self,
        operand: &Operand,
        formal: Option<&Variable>,
        spare: &mut u64,
    ) -> Decoded<(Span, Option<Type>)> {
        if let Operand::Name(name) = operand
            && let Some((_, Binding::Frame { index: 0, span })) = self.variable(name)
        {
            return Ok((span, None));
        }
        let Some(ty) = self
            .register(operand)
            .map(|(_, ty)| ty)
            .or(formal.map(|formal| formal.ty))
        else {
            return invalid("an argument or result is neither a `.param` variable nor a register");
        };
        let offset = std::mem::replace(spare, *spare + 8);
        Ok((
            Span {
                offset,
                size: ty.bytes().into(),
            },
            Some(ty),
        ))
    }

    /// Loads a register from the frame's parameter area, or stores a value there.
    fn transfer(&mut self, kind: AccessKind, operand: &Operand, ty: Type, span: Span) -> Decoded {
        let window = address::window(Space::Local, 0);
        let address = Address {
            base: self.frame_address(0, span.offset),
            narrow: false,
            offset: 0,
            window,
        };
        let access = Access {
            kind,
            space: Some(Space::Param),
            bytes: ty.bytes(),
            strong: false,
        };
        if kind == AccessKind::Read {
            let result = self.write(operand, ty)?;
            self.load(ty, access, address, vec![result])
        } else {
            let value = self.read(operand, ty)?;
            self.store(ty, access, address, vec![value])
        }
    }

    fn transfer_registers(
        &mut self,
        kind: AccessKind,
        variables: &[Variable],
        spans: &[Span],
    ) -> Decoded {
        let mut registers = variables
            .iter()
            .zip(spans)
            .filter(|(variable, _)| variable.space == Space::Reg);
        registers.try_for_each(|(variable, &span)| {
            self.transfer(
                kind,
                &Operand::Name(variable.name.clone()),
                variable.ty,
                span,
            )
        })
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

    pub(super) fn nanosleep(&mut self) -> Decoded {
        self.take_type_of(&[U32])?;
        self.source(0, U32)?;
        self.emit_effect(|context, _| {
            context.polls.sleep();
            Ok(())
        });
        Ok(())
    }

    /// `wgmma.mma_async` is refused, so there is nothing to fence or wait for, and registers never run out.
    pub(super) fn warpgroup_bookkeeping(&mut self, opcode: Opcode) -> Decoded {
        if opcode == Opcode::Setmaxnreg {
            self.require(&[Modifier::Inc, Modifier::Dec])?;
        }
        if matches!(opcode, Opcode::Setmaxnreg | Opcode::WgmmaWaitGroup) {
            self.immediate(0)?;
        }
        self.ignore(&[Modifier::Sync, Modifier::Aligned, Modifier::Type(U32)]);
        self.emit_compute(|_, _| {});
        Ok(())
    }

    pub(super) fn barrier(&mut self, opcode: Opcode) -> Decoded {
        self.ignore(&[Modifier::Cta]);
        let aligned = self.take(Modifier::Aligned) || opcode == Opcode::Bar;
        let kind = self.require(&[Modifier::Sync, Modifier::Arrive, Modifier::Red])?;
        let (mut reduction, mut operands) = (None, 0..self.operands.len());
        if kind == Modifier::Red {
            let tally: fn(u32, u32) -> u32 =
                match self.require(&[Modifier::Popc, Modifier::And, Modifier::Or])? {
                    Modifier::Popc => |ayes, _| ayes,
                    Modifier::And => |ayes, voters| (ayes == voters).into(),
                    _ => |ayes, _| (ayes > 0).into(),
                };
            let ty = self.take_type_of(&[U32, Pred])?;
            operands = 1..operands.end.saturating_sub(1);
            let vote = self.source(operands.end, Pred)?;
            reduction = Some(Reduction {
                vote,
                result: (Bank::of(ty), self.destination(0, ty)?),
                tally,
            });
        }
        let id = self.source(operands.start, U32)?;
        let threads = operands
            .nth(1)
            .map(|index| self.source(index, U32))
            .transpose()?;
        self.emit_control(Control::Barrier(Barrier {
            id,
            threads,
            waits: kind != Modifier::Arrive,
            aligned,
            reduction,
        }));
        Ok(())
    }
}
