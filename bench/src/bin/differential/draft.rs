//! Writes a program's IR, instruction by instruction.

use std::fmt::{self, Write};

use fastrand::Rng;

use crate::number::Number;
use crate::program::{Machine, Program, Record, THREADS};
use crate::types::{Scalar, Ty, int};

/// Displays as an operand does, with its type.
#[derive(Clone, Debug)]
pub struct Value {
    pub ty: Ty,
    pub name: String,
}

impl fmt::Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{} {}", self.ty, self.name)
    }
}

impl Value {
    pub fn named(ty: &Ty, name: impl Into<String>) -> Self {
        Self {
            ty: ty.clone(),
            name: name.into(),
        }
    }

    /// `literal` in every lane.
    pub fn splat(ty: &Ty, literal: impl fmt::Display) -> Self {
        match ty {
            Ty::Vector(lane, _) => Self::named(ty, format!("splat ({lane} {literal})")),
            _ => Self::named(ty, literal.to_string()),
        }
    }

    pub fn zero(ty: &Ty) -> Self {
        Self::named(ty, "zeroinitializer")
    }

    /// The thread's number.
    pub fn thread() -> Self {
        Self::named(&int(32), "%thread")
    }
}

/// A result that later operations may take.
#[derive(Clone)]
pub struct Known {
    /// Stays the same when other steps are left out, and so does the choice of operands.
    pub id: u64,
    pub value: Value,
    pub is_used: bool,
}

#[derive(Clone)]
pub struct Draft {
    name: String,
    pub rng: Rng,
    /// `None` in the table, where every operand is a new input.
    pub known: Option<Vec<Known>>,
    /// The label of the block that is being written.
    pub block: String,
    symbols: String,
    entry: String,
    body: Vec<(Option<Machine>, String)>,
    only_for: Option<Machine>,
    names: usize,
    input_record: Record,
    /// For each slot of the input, each thread's value.
    inputs: Vec<Vec<Number>>,
    output_record: Record,
}

impl Draft {
    pub fn new(name: &str, seed: u64) -> Self {
        Self {
            name: name.to_owned(),
            rng: Rng::with_seed(seed),
            known: None,
            block: "%entry".to_owned(),
            symbols: String::new(),
            entry: String::new(),
            body: Vec::new(),
            only_for: None,
            names: 0,
            input_record: Record::default(),
            inputs: Vec::new(),
            output_record: Record::default(),
        }
    }

    /// For a value or a block.
    pub fn new_name(&mut self) -> String {
        self.names += 1;
        format!("%v{}", self.names)
    }

    pub fn new_symbol(&mut self) -> String {
        self.names += 1;
        format!("@{}_{}", self.name, self.names)
    }

    /// Adds a variable or a function to the module.
    pub fn define(&mut self, text: &str) {
        self.symbols += text;
        self.symbols.push('\n');
    }

    pub fn line(&mut self, text: impl fmt::Display) {
        self.body.push((self.only_for, format!("  {text}\n")));
    }

    pub fn begin_block(&mut self, label: &str) {
        self.body.push((None, format!("{}:\n", &label[1..])));
        self.block = label.to_owned();
    }

    /// Returns the name of the instruction's result.
    pub fn untyped(&mut self, instruction: impl fmt::Display) -> String {
        let name = self.new_name();
        self.line(format!("{name} = {instruction}"));
        name
    }

    pub fn emit(&mut self, ty: &Ty, instruction: impl fmt::Display) -> Value {
        Value::named(ty, self.untyped(instruction))
    }

    /// Runs `write` with the entry block as the place, so that its results are known everywhere.
    pub fn at_entry<T>(&mut self, write: impl FnOnce(&mut Self) -> T) -> T {
        let start = self.body.len();
        let result = write(self);
        self.entry
            .extend(self.body.drain(start..).map(|(_, line)| line));
        result
    }

    /// For an operation that x86's back end lacks or rounds twice: there it is spelt another way.
    pub fn spelt_apart(
        &mut self,
        gpu: impl FnOnce(&mut Self) -> Value,
        host: impl FnOnce(&mut Self) -> Value,
    ) -> Value {
        let name = self.new_name();
        self.only_for = Some(Machine::Gpu);
        let value = gpu(self);
        self.line(format!("{name} = select i1 true, {value}, {value}"));
        self.only_for = Some(Machine::Host);
        let value = host(self);
        self.line(format!("{name} = select i1 true, {value}, {value}"));
        self.only_for = None;
        Value::named(&value.ty, name)
    }

    pub fn binary(&mut self, op: &str, left: &Value, right: &Value) -> Value {
        self.emit(&left.ty, format!("{op} {left}, {}", right.name))
    }

    /// With `right` in every lane.
    pub fn binary_with(&mut self, op: &str, left: &Value, right: impl fmt::Display) -> Value {
        self.binary(op, left, &Value::splat(&left.ty, right))
    }

    /// `op` is as in `icmp eq`.
    pub fn compare(&mut self, op: &str, left: &Value, right: &Value) -> Value {
        let ty = left.ty.with_lane(Scalar::Int(1));
        self.emit(&ty, format!("{op} {left}, {}", right.name))
    }

    pub fn select(&mut self, condition: &Value, yes: &Value, no: &Value) -> Value {
        self.emit(&yes.ty, format!("select {condition}, {yes}, {no}"))
    }

    /// To that lane type. Nothing happens if the value has it.
    pub fn cast(&mut self, op: &str, value: &Value, to: Scalar) -> Value {
        let ty = value.ty.with_lane(to);
        if ty == value.ty {
            return value.clone();
        }
        self.emit(&ty, format!("{op} {value} to {ty}"))
    }

    pub fn call(&mut self, ty: &Ty, callee: &str, args: &[&Value]) -> Value {
        let args: Vec<_> = args.iter().map(ToString::to_string).collect();
        self.emit(ty, format!("call {ty} @{callee}({})", args.join(", ")))
    }

    pub fn part(&mut self, whole: &Value, index: usize) -> Value {
        let ty = &whole.ty.parts()[index];
        if whole.ty.is_vector() {
            self.emit(ty, format!("extractelement {whole}, i32 {index}"))
        } else {
            self.emit(ty, format!("extractvalue {whole}, {index}"))
        }
    }

    pub fn with_part(&mut self, whole: &Value, index: usize, part: &Value) -> Value {
        if whole.ty.is_vector() {
            self.emit(
                &whole.ty,
                format!("insertelement {whole}, {part}, i32 {index}"),
            )
        } else {
            self.emit(&whole.ty, format!("insertvalue {whole}, {part}, {index}"))
        }
    }

    /// A vector or aggregate of what `part` gives for each index.
    pub fn assemble(&mut self, ty: &Ty, mut part: impl FnMut(&mut Self, usize) -> Value) -> Value {
        let mut whole = Value::zero(ty);
        for index in 0..ty.parts().len() {
            let part = part(self, index);
            whole = self.with_part(&whole, index, &part);
        }
        whole
    }

    /// Applies `scalar` to each lane of `args`, which are all vectors or all scalars.
    pub fn per_lane(
        &mut self,
        ty: &Ty,
        args: &[&Value],
        scalar: impl Fn(&mut Self, &[&Value]) -> Value,
    ) -> Value {
        if ty.is_scalar() {
            return scalar(self, args);
        }
        self.assemble(ty, |draft, index| {
            let lanes: Vec<_> = args.iter().map(|arg| draft.part(arg, index)).collect();
            scalar(draft, &lanes.iter().collect::<Vec<_>>())
        })
    }

    /// Replaces NaNs with zero, where their sign or payload would show.
    pub fn without_nans(&mut self, value: &Value) -> Value {
        if !value.ty.is_float() {
            return value.clone();
        }
        let is_nan = self.compare("fcmp uno", value, value);
        self.select(&is_nan, &Value::zero(&value.ty), value)
    }

    /// An `i32` below `limit` that is known only at run time.
    pub fn index_below(&mut self, limit: usize) -> Value {
        let any = self.operand(&int(32));
        self.binary_with("urem", &any, limit)
    }

    pub fn constant(&mut self, ty: &Ty) -> Value {
        match ty {
            Ty::Scalar(scalar) => {
                Value::named(ty, Number::random(*scalar, &mut self.rng).literal())
            }
            _ if ty.parts().is_empty() => Value::zero(ty),
            _ => {
                let parts = ty.parts();
                let parts: Vec<_> = parts
                    .iter()
                    .map(|ty| self.constant(ty).to_string())
                    .collect();
                Value::named(ty, ty.enclose(&parts))
            }
        }
    }

    /// One of the known values that `suits`, if there is any.
    pub fn pick(&mut self, suits: impl Fn(&Ty) -> bool) -> Option<Value> {
        let salt = self.rng.u64(..);
        // Values that nothing has used yet come first half of the time, which makes long chains.
        let rank = |known: &Known| {
            (
                salt & 1 == 1 && !known.is_used,
                Rng::with_seed(known.id ^ salt).u64(..),
            )
        };
        let candidates = self.known.iter_mut().flatten();
        let chosen = candidates
            .filter(|known| suits(&known.value.ty))
            .max_by_key(|known| rank(known))?;
        chosen.is_used = true;
        Some(chosen.value.clone())
    }

    /// Some value of that type.
    pub fn operand(&mut self, ty: &Ty) -> Value {
        if self.known.is_none() {
            return self.input(ty);
        }
        let known = match self.rng.u32(..8) {
            0 | 1 => Some(self.constant(ty)),
            2 => ty
                .lane()
                .map(|lane| Value::splat(ty, Number::random(lane, &mut self.rng).literal())),
            3 => None,
            _ => self.pick(|other| other == ty),
        };
        known.unwrap_or_else(|| self.input(ty))
    }

    pub fn input(&mut self, ty: &Ty) -> Value {
        self.at_entry(|draft| draft.load_input(ty))
    }

    fn load_input(&mut self, ty: &Ty) -> Value {
        let Some(lane) = ty.lane().filter(|lane| ty.is_scalar() || lane.is_regular()) else {
            return self.assemble(ty, |draft, index| draft.load_input(&ty.parts()[index]));
        };
        let (offset, align) = self.input_record.add(lane, ty.lanes() as usize);
        for _ in 0..ty.lanes() {
            let numbers = (0..THREADS).map(|_| Number::random(lane, &mut self.rng));
            self.inputs.push(numbers.collect());
        }
        let stored = ty.with_lane(slot_type(lane));
        let address = self.untyped(format!(
            "getelementptr i8, ptr addrspace(1) %in, i64 {offset}"
        ));
        let load = format!("load {stored}, ptr addrspace(1) {address}, align {align}");
        let loaded = self.emit(&stored, load);
        self.cast("trunc", &loaded, lane)
    }

    pub fn output(&mut self, value: &Value) {
        let ty = &value.ty;
        let Some(lane) = ty.lane().filter(|lane| ty.is_scalar() || lane.is_regular()) else {
            for index in 0..ty.parts().len() {
                let part = self.part(value, index);
                self.output(&part);
            }
            return;
        };
        let (offset, align) = self.output_record.add(slot_type(lane), ty.lanes() as usize);
        let stored = self.cast("zext", value, slot_type(lane));
        let address = self.untyped(format!(
            "getelementptr i8, ptr addrspace(1) %out, i64 {offset}"
        ));
        self.line(format!(
            "store {stored}, ptr addrspace(1) {address}, align {align}"
        ));
    }

    pub fn finish(self, title: String, ulps: u32) -> Program {
        let size = self.input_record.size();
        let mut input = vec![0; THREADS * size];
        for (slot, numbers) in self.input_record.slots.iter().zip(&self.inputs) {
            for (thread, number) in numbers.iter().enumerate() {
                let start = thread * size + slot.offset;
                input[start..start + number.bytes.len()].copy_from_slice(&number.bytes);
            }
        }
        Program {
            gpu_text: self.text(Machine::Gpu),
            host_text: self.text(Machine::Host),
            name: self.name,
            title,
            input,
            input_record: self.input_record,
            output_record: self.output_record,
            ulps,
        }
    }

    /// `%zero` is an `i64` parameter, which hides addresses from the optimizer.
    fn text(&self, machine: Machine) -> String {
        let name = &self.name;
        let params = "ptr addrspace(1) %inputs, ptr addrspace(1) %outputs, i64 %zero";
        let mut text = self.symbols.clone();
        text += &match machine {
            Machine::Host => format!("define void @{name}({params}, i32 %thread) {{\nentry:\n"),
            Machine::Gpu => format!(
                "define ptx_kernel void @{name}({params}) {{\nentry:\n  \
                 %thread = call i32 @llvm.nvvm.read.ptx.sreg.tid.x()\n"
            ),
        };
        for (side, record) in [("in", &self.input_record), ("out", &self.output_record)] {
            let size = record.size();
            let _ = writeln!(
                text,
                "  %{side} = getelementptr [{size} x i8], ptr addrspace(1) %{side}puts, i32 %thread"
            );
        }
        text += &self.entry;
        for (only_for, line) in &self.body {
            if only_for.is_none_or(|only| only == machine) {
                text += line;
            }
        }
        text + "  ret void\n}\n"
    }
}

fn slot_type(lane: Scalar) -> Scalar {
    match lane {
        Scalar::Int(_) => Scalar::Int(lane.slot_bytes() as u32 * 8),
        float => float,
    }
}
