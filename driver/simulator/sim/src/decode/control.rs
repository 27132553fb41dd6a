//! Branches and barriers.

use kpipe_ptx::Type::*;
use kpipe_ptx::typed::{Modifier, Opcode};

use super::{Decoded, Decoder};
use crate::fault::{Code, Trap};
use crate::program::{Action, Barrier, Control, Reduction};
use crate::registers::{Bank, first_lane};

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

    /// For what kernels often carry and seldom run, such as a call of one of the driver's functions.
    pub(super) fn refuse_when_reached(&mut self, what: &str) {
        self.modifiers.clear();
        self.operands_used = self.operands.len();
        let message = format!("the simulator does not support {what}");
        self.emit_effect(move |_, mask| {
            Err(Trap::new(
                Code::Unsupported,
                first_lane(mask),
                message.as_str(),
            ))
        });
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

    /// Registers never run out here.
    pub(super) fn setmaxnreg(&mut self) -> Decoded {
        self.require(&[Modifier::Inc, Modifier::Dec])?;
        self.ignore(&[Modifier::Sync, Modifier::Aligned, Modifier::Type(U32)]);
        self.immediate(0).map(drop)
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
