//! Turns a function's instructions into ops.
//!
//! Each instruction's decoder takes the modifiers and operands that it understands. Whatever is left
//! over refuses the instruction by name, so nothing is ever passed over by accident.

mod addresses;
mod atomic;
mod bits;
mod bulk;
mod call;
mod cluster;
mod compare;
mod control;
mod convert;
mod dispatch;
mod emit;
mod floating;
mod integer;
mod layout;
mod matrix;
mod mbarrier;
mod memory;
mod modifiers;
mod moves;
mod names;
mod narrow;
mod operands;
mod slots;
mod special;
mod surface;
mod texture;
mod video;
mod warp;

use kpipe_ptx::typed::{Instruction, Modifier, Opcode};
use kpipe_ptx::{Module, Operand, Type};

use crate::fault::{Code, Failure};
use crate::observe::Origin;
use crate::program::{self, Action, Control, Function, Guard, Notes, Op, Pc, Uses};
use crate::registers::{PerBank, Slot, Source, fixed};
use crate::run::Builtin;
use layout::{Layout, Piece};
use names::Names;
pub use names::{Owner, Symbols, declarations};
pub use operands::literal_bits;
use slots::Slots;

#[derive(Default)]
pub struct Ops {
    pub ops: Vec<Op>,
    pub origins: Vec<Origin>,
}

/// Why an instruction can't be run.
enum Refusal {
    /// Names a feature that the simulator lacks.
    Unsupported(String),
    Invalid(String),
}

type Decoded<T = ()> = Result<T, Refusal>;

fn unsupported<T>(what: impl Into<String>) -> Decoded<T> {
    Err(Refusal::Unsupported(what.into()))
}

fn invalid<T>(why: impl Into<String>) -> Decoded<T> {
    Err(Refusal::Invalid(why.into()))
}

/// Decodes function number `index` onto the end of `code`, with registers from `first_slots` on.
pub fn function(
    syntax: &Module,
    symbols: &Symbols,
    index: usize,
    first_slots: PerBank<Slot>,
    code: &mut Ops,
) -> Function {
    let names = Names::new(syntax, symbols, index);
    let mut function = Function {
        params: names.params.clone(),
        returns: names.returns.clone(),
        ..Function::default()
    };
    let mut slots = Slots::new(first_slots);
    if syntax.functions[index].body.is_none() {
        function.builtin = Builtin::declared_by(&syntax.functions[index]);
    } else {
        let start = code.ops.len();
        let decoded = Layout::new(&names).and_then(|layout| {
            // The first pass only learns where each register is used.
            Decoder::new(&names, &layout, &mut slots, &mut Ops::default()).run()?;
            slots.assign();
            Decoder::new(&names, &layout, &mut slots, code).run()
        });
        match decoded {
            Ok(Summary {
                uses,
                notes,
                parameter_bytes,
            }) => {
                function.start = Some(start);
                function.uses = uses;
                function.notes = notes;
                function.frame = names.into_frame(parameter_bytes);
            }
            Err((instruction, refusal)) => {
                function.refusal = Some(explain(
                    syntax,
                    Origin {
                        function: index,
                        instruction,
                    },
                    refusal,
                ));
            }
        }
    }
    Function {
        slots: slots.range(),
        register_bytes: slots.register_bytes(),
        ..function
    }
}

fn explain(syntax: &Module, origin: Origin, refusal: Refusal) -> Failure {
    let function = &syntax.functions[origin.function];
    let mnemonic = function
        .instructions()
        .get(origin.instruction)
        .map(kpipe_ptx::Instruction::mnemonic);
    let place = format!("`{}` in `{}`", mnemonic.unwrap_or_default(), function.name);
    let fault = match refusal {
        Refusal::Unsupported(what) => Failure {
            help: Some("run this kernel on a GPU".to_owned()),
            ..Failure::new(
                Code::Unsupported,
                format!("{place}: the simulator does not support {what}"),
            )
        },
        Refusal::Invalid(why) => Failure::new(Code::InvalidPtx, format!("{place}: {why}")),
    };
    Failure {
        site: Some(program::site(syntax, origin)),
        ..fault
    }
}

const ALWAYS: Guard = Guard {
    predicate: fixed::TRUE,
    invert: 0,
};

/// What decoding a function learns of it.
struct Summary {
    uses: Uses,
    notes: Vec<Notes>,
    parameter_bytes: u64,
}

struct Decoder<'d, 'a> {
    names: &'d Names<'a>,
    layout: &'d Layout,
    slots: &'d mut Slots,
    code: &'d mut Ops,
    uses: Uses,
    all_notes: Vec<Notes>,
    /// The size of the frame's parameter area, which grows for calls that pass registers.
    parameter_bytes: u64,

    // The instruction in hand.
    piece: usize,
    index: usize,
    scope: usize,
    mnemonic: String,
    /// Those not yet taken.
    modifiers: Vec<Modifier>,
    operands: &'a [Operand],
    operands_used: usize,
    /// The index of the operand that was last asked for.
    operand_in_hand: usize,
    notes: Notes,
    guard: Guard,
    leads: bool,
    /// What must follow the instruction's own ops.
    epilogue: Vec<Action>,
}

impl<'d, 'a> Decoder<'d, 'a> {
    fn new(
        names: &'d Names<'a>,
        layout: &'d Layout,
        slots: &'d mut Slots,
        code: &'d mut Ops,
    ) -> Self {
        Self {
            names,
            layout,
            slots,
            code,
            uses: Uses::default(),
            all_notes: vec![Notes::NONE; names.instructions.len()],
            parameter_bytes: names.parameter_bytes,
            piece: 0,
            index: 0,
            scope: 0,
            mnemonic: String::new(),
            modifiers: Vec::new(),
            operands: &[],
            operands_used: 0,
            operand_in_hand: 0,
            notes: Notes::NONE,
            guard: ALWAYS,
            leads: false,
            epilogue: Vec::new(),
        }
    }

    fn run(mut self) -> Result<Summary, (usize, Refusal)> {
        let first_op = self.code.ops.len();
        let starts = self.pieces().map_err(|refusal| (self.index, refusal))?;
        // Jumps were emitted with the number of their target's piece.
        for op in &mut self.code.ops[first_op..] {
            match &mut op.action {
                Action::Branch(target) | Action::Repeat(target) => *target = starts[*target],
                Action::Control(control) => {
                    if let Control::Switch { targets, .. } = &mut **control {
                        targets
                            .iter_mut()
                            .for_each(|target| *target = starts[*target]);
                    }
                }
                Action::Compute(_) | Action::Effect(_) => {}
            }
        }
        Ok(Summary {
            uses: self.uses,
            notes: self.all_notes,
            parameter_bytes: self.parameter_bytes,
        })
    }

    /// Gives the first op of each piece.
    fn pieces(&mut self) -> Decoded<Vec<Pc>> {
        self.slots.begin_instruction(usize::MAX);
        self.receive_register_params()?;
        let instructions = &self.names.instructions;
        let mut starts = Vec::new();
        for (number, piece) in self.layout.pieces.iter().enumerate() {
            starts.push(self.code.ops.len());
            self.piece = number;
            match piece {
                Piece::Latch { head } => self.emit(Action::Repeat(*head)),
                Piece::Block { range, .. } if range.is_empty() => {
                    self.slots.begin_instruction(number);
                    self.ret()?;
                }
                Piece::Block {
                    range,
                    falls_through,
                } => {
                    for index in range.clone() {
                        self.index = index;
                        self.instruction(&instructions[index])?;
                    }
                    let next = falls_through.then(|| self.layout.jump(number, range.end));
                    if let Some(next) = next.filter(|&next| next != number + 1) {
                        self.emit(Action::Branch(next));
                    }
                }
            }
        }
        Ok(starts)
    }

    fn instruction(&mut self, typed: &Instruction<'a>) -> Decoded {
        use Opcode::{Suld, Suq, Sured, Sust, Tex, Tld4, Txq};
        let instruction = typed.syntax;
        self.slots.begin_instruction(self.piece);
        self.scope = instruction.scope;
        self.mnemonic = instruction.mnemonic();
        self.modifiers.clone_from(&typed.modifiers);
        self.operands = &instruction.operands;
        self.operands_used = 0;
        self.leads = true;
        self.notes = Notes {
            opcode: Some(typed.opcode),
            ..Notes::NONE
        };
        if let Some(guard) = &instruction.guard {
            let Source::Slot(predicate) =
                self.read(&Operand::Name(guard.predicate.clone()), Type::Pred)?
            else {
                return invalid(format!("`{}` is not a predicate register", guard.predicate));
            };
            self.notes.guard = self.notes.reads.pop().map(|(_, row)| row);
            self.guard = Guard {
                predicate,
                invert: if guard.negated { !0 } else { 0 },
            };
        }
        let first_op = self.code.ops.len();
        match self.whole_instruction(typed) {
            Err(Refusal::Unsupported(what))
                if matches!(typed.opcode, Tex | Tld4 | Txq | Suld | Sust | Sured | Suq) =>
            {
                self.code.ops.truncate(first_op);
                self.code.origins.truncate(first_op);
                self.epilogue.clear();
                self.leads = true;
                self.refuse_when_reached(&format!("{what} (`{}`)", self.mnemonic));
            }
            decoded => decoded?,
        }
        for action in std::mem::take(&mut self.epilogue) {
            self.emit(action);
        }
        // An observer hears of an instruction by its first op.
        if self.leads {
            self.emit_compute(|_, _| {});
        }
        self.all_notes[self.index] = std::mem::replace(&mut self.notes, Notes::NONE);
        (self.guard, self.scope) = (ALWAYS, 0);
        Ok(())
    }

    fn whole_instruction(&mut self, typed: &Instruction<'a>) -> Decoded {
        match self.dispatch(typed) {
            // Whatever else looks wrong may be right in a form that this modifier selects.
            Err(Refusal::Invalid(_)) if self.modifiers.contains(&Modifier::Unknown) => {
                return self.refuse(Modifier::Unknown);
            }
            decoded => decoded?,
        }
        if let Some(&modifier) = self.modifiers.first() {
            return self.refuse(modifier);
        }
        if self.operands_used < self.operands.len() {
            return unsupported(format!("the form with {} operands", self.operands.len()));
        }
        Ok(())
    }
}

fn wrong_type<T>(ty: Type) -> Decoded<T> {
    unsupported(format!("the type `.{ty}` here"))
}
