//! A decoded module.

use std::collections::{BTreeSet, HashMap};
use std::sync::atomic::AtomicU32;

use kpipe_core::arch::Limits;
use kpipe_ptx::typed::Opcode;
use kpipe_ptx::{ClusterDirectives, Space};

use crate::fault::{Code, Failure, Site, Trapped};
use crate::memory::Segment;
use crate::observe::Origin;
use crate::registers::{Bank, LANES, PerBank, Registers, Slot, Source};
use crate::run::{Builtin, Context};

/// An index into [`Program::ops`]. Within a function, lanes at a lower one run first.
pub type Pc = usize;

pub struct Program {
    /// Which of its simulator's modules this is.
    pub id: usize,
    pub target: Target,
    /// Whether its code can reach other blocks of a cluster, or wait for them.
    pub spans_clusters: bool,
    /// The address of what a cooperative launch gives its grid barrier, if its code asks for that.
    pub grid_workspace: Option<u64>,
    pub syntax: kpipe_ptx::Module,

    pub variables: HashMap<String, Placed>,
    /// The addresses of all its `.global` variables, to free them by.
    pub global_variables: Vec<u64>,
    /// By name, each with what its launches need or why there can be none.
    pub kernels: HashMap<String, Result<Kernel, Failure>>,
    pub constants: Segment,
    pub constant_words: Vec<AtomicU32>,
    /// Parallel to the syntax tree's functions.
    pub functions: Vec<Function>,

    pub ops: Vec<Op>,
    /// Parallel to `ops`.
    pub origins: Vec<Origin>,
}

/// The compute capability that a module is for, as major * 10 + minor.
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Target(pub u32);

impl Target {
    pub const HOPPER: Self = Self(90);

    pub fn limits(self) -> Limits {
        Limits::of_capability(self.0)
    }

    pub fn of(syntax: &kpipe_ptx::Module) -> Self {
        let capability = |word: &String| {
            let (_, number) = word.split_once('_')?;
            number.trim_end_matches(['a', 'f']).parse().ok()
        };
        Self(syntax.target.iter().find_map(capability).unwrap_or(0))
    }
}

/// What all launches of one kernel have in common.
pub struct Kernel {
    pub function: usize,
    /// The kernel, and every function that it may call.
    pub reachable: BTreeSet<usize>,
    pub static_shared: Segment,
    /// The generic address of dynamic shared memory.
    pub dynamic_shared: u64,
    pub uses_reserved_shared: bool,
    pub clusters: ClusterDirectives,
    pub params: Segment,
}

impl Program {
    pub fn kernel(&self, entry: &str) -> Result<&Kernel, Failure> {
        match self.kernels.get(entry) {
            Some(kernel) => kernel.as_ref().map_err(Failure::clone),
            None => Err(Failure::new(
                Code::InvalidLaunch,
                format!("kernel `{entry}` is not in this module"),
            )),
        }
    }

    pub fn notes(&self, origin: Origin) -> Option<&Notes> {
        self.functions[origin.function]
            .notes
            .get(origin.instruction)
    }

    pub fn site(&self, origin: Origin) -> Site {
        site(&self.syntax, origin)
    }
}

pub fn site(syntax: &kpipe_ptx::Module, origin: Origin) -> Site {
    let function = &syntax.functions[origin.function];
    let instruction = function.instructions().get(origin.instruction);
    let source = instruction.and_then(|instruction| syntax.source_line(instruction));
    Site {
        function: function.name.clone(),
        instruction: origin.instruction,
        ptx_line: instruction.map_or(function.line, |instruction| instruction.line),
        source: source.map(|at| (at.file.to_owned(), at.line, at.column)),
    }
}

/// A variable with a fixed address.
#[derive(Debug, Clone, Copy)]
pub struct Placed {
    pub space: Space,
    pub generic: u64,
    pub size: u64,
}

#[derive(Default)]
pub struct Function {
    /// Where it starts, if it has a body.
    pub start: Option<Pc>,
    pub builtin: Option<Builtin>,
    /// Why no kernel that reaches it can be launched.
    pub refusal: Option<Failure>,
    pub slots: SlotRange,
    /// What its registers would take on a GPU's stack.
    pub register_bytes: u64,
    /// What a call puts on the stack: first the area for all `.param` variables, then each `.local` one.
    pub frame: Vec<FrameVariable>,
    pub params: Vec<Span>,
    pub returns: Vec<Span>,
    pub uses: Uses,
    /// For each of its instructions.
    pub notes: Vec<Notes>,
}

/// What the checker needs to know of an instruction.
#[derive(Clone)]
pub struct Notes {
    /// `None` for one that can't be reached.
    pub opcode: Option<Opcode>,
    pub scope: Scope,
    pub is_volatile: bool,
    /// Whether it is strong only in that it goes round a cache.
    pub is_uncached: bool,
    /// Whether it touches anything but its own lane's registers.
    pub has_effects: bool,
    pub result_is_used: bool,
    pub guard: Option<Row>,
    /// Each with its operand's index.
    pub reads: Vec<(usize, Row)>,
    pub writes: Vec<Row>,
}

impl Notes {
    pub const NONE: Self = Self {
        opcode: None,
        scope: Scope::Grid,
        is_volatile: false,
        is_uncached: false,
        has_effects: false,
        result_is_used: false,
        guard: None,
        reads: Vec::new(),
        writes: Vec::new(),
    };
}

pub type Row = (Bank, Slot);

/// The threads for which an access is atomic, or a fence holds.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Scope {
    Block,
    Cluster,
    Grid,
}

/// What a function refers to.
#[derive(Default)]
pub struct Uses {
    pub callees: BTreeSet<usize>,
    pub calls_indirectly: bool,
    pub function_addresses: BTreeSet<usize>,
    /// Each as its generic address, size and name.
    pub shared: BTreeSet<(u64, u64, String)>,
    pub reserved_shared: bool,
    pub grid_workspace: bool,
}

/// A function's registers. Those before `zeroed_end` may be read before they are written.
#[derive(Debug, Clone, Copy, Default)]
pub struct SlotRange {
    pub start: PerBank<Slot>,
    pub zeroed_end: PerBank<Slot>,
    pub end: PerBank<Slot>,
}

impl SlotRange {
    pub fn all(self) -> impl Iterator<Item = (Bank, Slot)> {
        let rows = move |bank| (self.start[bank]..self.end[bank]).map(move |slot| (bank, slot));
        Bank::ALL.into_iter().flat_map(rows)
    }
}

pub struct FrameVariable {
    pub name: String,
    pub size: u64,
    pub align: u32,
}

/// Bytes of a frame's parameter area.
#[derive(Debug, Clone, Copy)]
pub struct Span {
    pub offset: u64,
    pub size: u64,
}

/// One step of a warp. Most instructions are one; operands and modifiers may add more.
pub struct Op {
    pub guard: Guard,
    /// Whether this is the first op of its instruction.
    pub leads: bool,
    pub action: Action,
}

#[derive(Debug, Clone, Copy)]
pub struct Guard {
    pub predicate: Slot,
    /// All ones for `@!p`.
    pub invert: u32,
}

pub type Compute = Box<dyn Fn(&mut Registers, u32) + Send + Sync>;
pub type Effect = Box<dyn Fn(&mut Context, u32) -> Trapped + Send + Sync>;

pub enum Action {
    /// Changes only the registers of the lanes that it is given.
    Compute(Compute),
    /// May also touch memory, and fault.
    Effect(Effect),
    /// Always forwards.
    Branch(Pc),
    /// The one jump back to the head of a loop.
    Repeat(Pc),
    Control(Box<Control>),
}

/// What needs the warp's scheduler or its stack.
pub enum Control {
    Switch {
        index: Source,
        targets: Vec<Pc>,
    },
    Call(Call),
    Return,
    Exit,
    Sync(WarpSync),
    Barrier(Barrier),
    ClusterArrive,
    ClusterWait,
    /// Waits for the other warps of its warpgroup.
    WarpgroupWait,
    Alloca {
        address: Slot,
        size: Source,
        align: u32,
    },
    StackSave(Slot),
    StackRestore(Source),
}

pub struct Call {
    /// The callee's address.
    pub target: Source,
    pub arguments: Vec<Span>,
    pub results: Vec<Span>,
}

pub type Finish = Box<dyn Fn(&mut Registers, u32, &Exchange) + Send + Sync>;

/// An instruction at which lanes wait for the others of their member mask.
pub struct WarpSync {
    /// Lanes meet those at any instruction that has the same mnemonic.
    pub mnemonic: String,
    pub members: Source,
    /// What each lane shows the others.
    pub offer: (Bank, Source),
    /// Writes the results of the given lanes, once all have met.
    pub finish: Finish,
}

pub struct Exchange {
    /// Zero for the lanes that take no part.
    pub offers: [u64; LANES],
    /// Each lane's member mask, less the lanes that have exited.
    pub members: [u32; LANES],
}

pub struct Barrier {
    pub id: Source,
    /// `None` for the whole block.
    pub threads: Option<Source>,
    pub waits: bool,
    /// Whether the threads promise to run this very instruction.
    pub aligned: bool,
    pub reduction: Option<Reduction>,
}

pub struct Reduction {
    pub vote: Source,
    pub result: (Bank, Slot),
    /// The result, from how many threads voted true and how many voted.
    pub tally: fn(u32, u32) -> u32,
}
