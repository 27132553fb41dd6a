//! Turns a function's instructions into ops.
//!
//! Each instruction's decoder takes the modifiers and operands that it understands. Whatever is left
//! over refuses the instruction by name, so nothing is ever passed over by accident.

mod atomic;
mod bits;
mod compare;
mod control;
mod convert;
mod emit;
mod floating;
mod integer;
mod layout;
mod matrix;
mod memory;
mod moves;
mod names;
mod operands;
mod slots;
mod video;
mod warp;

use kpipe_ptx::{Instruction, Module, Operand, Type};

use crate::fault::{Code, Failure};
use crate::observe::Origin;
use crate::program::{self, Action, Control, Function, Guard, Op, Pc, Uses};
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
            Ok((uses, parameter_bytes)) => {
                (function.start, function.uses) = (Some(start), uses);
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
        .map(Instruction::mnemonic);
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

struct Decoder<'d, 'a> {
    names: &'d Names<'a>,
    layout: &'d Layout,
    slots: &'d mut Slots,
    code: &'d mut Ops,
    uses: Uses,
    /// The size of the frame's parameter area, which grows for calls that pass registers.
    parameter_bytes: u64,

    // The instruction in hand.
    piece: usize,
    index: usize,
    scope: usize,
    mnemonic: String,
    modifiers: Vec<&'a str>,
    operands: &'a [Operand],
    operands_used: usize,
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
            parameter_bytes: names.parameter_bytes,
            piece: 0,
            index: 0,
            scope: 0,
            mnemonic: String::new(),
            modifiers: Vec::new(),
            operands: &[],
            operands_used: 0,
            guard: ALWAYS,
            leads: false,
            epilogue: Vec::new(),
        }
    }

    fn run(mut self) -> Result<(Uses, u64), (usize, Refusal)> {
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
        Ok((self.uses, self.parameter_bytes))
    }

    /// Gives the first op of each piece.
    fn pieces(&mut self) -> Decoded<Vec<Pc>> {
        self.slots.begin_instruction(usize::MAX);
        self.receive_register_params()?;
        let (instructions, mut starts) = (self.names.function.instructions(), Vec::new());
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

    fn instruction(&mut self, instruction: &'a Instruction) -> Decoded {
        self.slots.begin_instruction(self.piece);
        (self.scope, self.mnemonic) = (instruction.scope, instruction.mnemonic());
        self.modifiers = instruction.modifiers.iter().map(String::as_str).collect();
        (self.operands, self.operands_used, self.leads) = (&instruction.operands, 0, true);
        if let Some(guard) = &instruction.guard {
            let Source::Slot(predicate) =
                self.read(&Operand::Name(guard.predicate.clone()), Type::Pred)?
            else {
                return invalid(format!("`{}` is not a predicate register", guard.predicate));
            };
            self.guard = Guard {
                predicate,
                invert: if guard.negated { !0 } else { 0 },
            };
        }
        self.opcode(&instruction.opcode)?;
        if let Some(modifier) = self.modifiers.first() {
            return unsupported(format!("the modifier `.{modifier}` here"));
        }
        if self.operands_used < self.operands.len() {
            return unsupported(format!("the form with {} operands", self.operands.len()));
        }
        for action in std::mem::take(&mut self.epilogue) {
            self.emit(action);
        }
        (self.guard, self.leads, self.scope) = (ALWAYS, false, 0);
        Ok(())
    }

    fn opcode(&mut self, opcode: &str) -> Decoded {
        let is_float = self
            .modifiers
            .iter()
            .filter_map(|name| Type::from_name(name))
            .any(Type::is_float);
        match opcode {
            "add" | "sub" | "mul" | "mad" | "fma" | "div" | "rcp" | "sqrt" if is_float => {
                self.rounded(opcode)
            }
            "min" | "max" if is_float => self.float_extreme(opcode == "max"),
            "abs" | "neg" | "copysign" if is_float => self.float_sign(opcode),
            "rsqrt" | "sin" | "cos" | "lg2" | "ex2" | "tanh" => self.approximation(opcode),
            "add" | "sub" | "mad" if self.modifiers.contains(&"cc") => {
                self.with_carry(opcode, false)
            }
            "addc" | "subc" | "madc" => self.with_carry(&opcode[..3], true),
            "add" | "sub" | "neg" | "abs" | "div" | "rem" | "sad" => self.integer(opcode),
            "min" | "max" => self.integer_extreme(opcode == "max"),
            "mul" | "mad" | "mul24" | "mad24" => self.multiply(opcode),
            "dp4a" | "dp2a" => self.dot_product(opcode),
            "and" | "or" | "xor" | "not" => self.logic(opcode),
            "shl" | "shr" => self.shift(opcode),
            "shf" => self.funnel_shift(),
            "prmt" => self.permute(),
            "lop3" => self.lookup_logic(),
            "cnot" | "popc" | "clz" | "brev" | "bfind" | "bfe" | "bfi" | "bmsk" | "szext"
            | "fns" => self.bit_field(opcode),
            "setp" => self.setp(),
            "set" => self.set(),
            "selp" | "slct" => self.select(opcode),
            "testp" => self.testp(),
            "cvt" => self.cvt(),
            "mov" => self.mov(),
            "cvta" => self.cvta(),
            "isspacep" => self.isspacep(),
            "ld" | "ldu" => self.ld(),
            "st" => self.st(),
            "atom" | "red" => self.atomic(opcode == "atom"),
            "fence" | "membar" => self.fence(),
            "cp" if self.take("async") => self.cp_async(),
            "prefetch" | "prefetchu" | "applypriority" | "createpolicy" | "pmevent"
            | "griddepcontrol" => self.hint(opcode),
            "wgmma" | "setmaxnreg" => self.warpgroup_bookkeeping(opcode),
            "bra" => self.bra(),
            "brx" => self.brx(),
            "call" => self.call(),
            "ret" => self.ret(),
            "exit" | "trap" | "brkpt" => self.stop(opcode),
            "alloca" | "stacksave" | "stackrestore" => self.stack(opcode),
            "nanosleep" => self.nanosleep(),
            "bar" | "barrier" => self.barrier(),
            "activemask" => self.activemask(),
            "shfl" => self.shfl(),
            "vote" => self.vote(),
            "match" => self.match_lanes(),
            "redux" => self.redux(),
            "elect" => self.elect(),
            "ldmatrix" | "stmatrix" => self.transfer_matrices(opcode == "ldmatrix"),
            "movmatrix" => self.movmatrix(),
            "mma" => self.mma(),
            "wmma" => self.wmma(),
            _ if opcode.starts_with('v') => self.video(opcode),
            _ => unsupported(format!("the instruction `{opcode}`")),
        }
    }

    fn take(&mut self, modifier: &str) -> bool {
        self.take_one(&[modifier]).is_some()
    }

    /// The first modifier that is one of `choices`.
    fn take_one(&mut self, choices: &[&str]) -> Option<&'a str> {
        let position = self
            .modifiers
            .iter()
            .position(|modifier| choices.contains(modifier))?;
        Some(self.modifiers.remove(position))
    }

    fn require(&mut self, choices: &[&str]) -> Decoded<&'a str> {
        self.take_one(choices).map_or_else(
            || unsupported(format!("a form without `.{}`", choices.join("` or `."))),
            Ok,
        )
    }

    /// Takes modifiers that make no difference here.
    fn ignore(&mut self, choices: &[&str]) {
        self.modifiers
            .retain(|modifier| !choices.contains(modifier));
    }

    /// The first type among the modifiers.
    fn take_type(&mut self) -> Decoded<Type> {
        let found = self
            .modifiers
            .iter()
            .enumerate()
            .find_map(|(at, name)| Some((at, Type::from_name(name)?)));
        match (found, self.modifiers.last()) {
            (Some((position, ty)), _) => {
                self.modifiers.remove(position);
                Ok(ty)
            }
            (None, Some(last)) => unsupported(format!("the type `.{last}`")),
            (None, None) => invalid("a type is missing"),
        }
    }

    fn take_type_of(&mut self, choices: &[Type]) -> Decoded<Type> {
        let ty = self.take_type()?;
        if choices.contains(&ty) {
            Ok(ty)
        } else {
            wrong_type(ty)
        }
    }
}

fn wrong_type<T>(ty: Type) -> Decoded<T> {
    unsupported(format!("the type `.{ty}` here"))
}
