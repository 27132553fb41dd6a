//! The syntax tree.

use std::collections::BTreeMap;

use crate::{Space, Type};

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Module {
    /// Major and minor number of `.version`.
    pub version: (u32, u32),
    /// The words of `.target`, such as `sm_90` and `debug`.
    pub target: Vec<String>,
    /// `.address_size`, which is 32 where it is not given.
    pub address_size: u32,
    /// `.file` names by their number.
    pub files: BTreeMap<u32, String>,
    /// Every `.loc`; instructions point into this list.
    pub locs: Vec<Loc>,
    /// One for each name: a definition replaces its forward declaration.
    pub variables: Vec<Variable>,
    /// One for each name, likewise.
    pub functions: Vec<Function>,
    pub aliases: Vec<Alias>,
}

impl Module {
    /// The kernels that this module defines.
    pub fn entries(&self) -> impl Iterator<Item = &Function> {
        self.functions
            .iter()
            .filter(|function| function.is_entry && function.body.is_some())
    }

    /// The `.loc` in force at `instruction`, then each call that it was inlined at, outwards.
    pub fn source_stack(&self, instruction: &Instruction) -> impl Iterator<Item = SourceLine<'_>> {
        let loc = |index: Option<usize>| self.locs.get(index?);
        std::iter::successors(loc(instruction.loc), move |inner| loc(inner.inlined_at)).filter_map(
            |loc| {
                Some(SourceLine {
                    file: self.files.get(&loc.file)?,
                    line: loc.line,
                    column: loc.column,
                })
            },
        )
    }

    /// The line to show for `instruction`: the innermost one in the function's own file, so that code
    /// inlined from a header is blamed on its call.
    pub fn source_line(&self, instruction: &Instruction) -> Option<SourceLine<'_>> {
        let own_file = self.source_stack(instruction).last()?.file;
        self.source_stack(instruction)
            .find(|line| line.file == own_file)
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct SourceLine<'a> {
    pub file: &'a str,
    pub line: u32,
    pub column: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Loc {
    pub file: u32,
    pub line: u32,
    pub column: u32,
    /// Index of an earlier entry of [`Module::locs`].
    pub inlined_at: Option<usize>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Alias {
    pub name: String,
    pub target: String,
}

#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
pub enum Linkage {
    #[default]
    Private,
    Visible,
    Extern,
    Weak,
    Common,
}

/// A variable, register or parameter.
#[derive(Debug, Clone, PartialEq)]
pub struct Variable {
    pub name: String,
    pub linkage: Linkage,
    pub space: Space,
    pub ty: Type,
    /// 1, or the N of `.vN`.
    pub vector: u32,
    /// Array extents, outermost first. `[]` takes its extent from the initializer, and is 0 without one.
    pub dimensions: Vec<u64>,
    /// In bytes.
    pub size: u64,
    /// In bytes: as declared, else that of one element.
    pub align: u32,
    /// The N of `%r<N>`, which declares `%r0` to `%r(N-1)`.
    pub count: Option<u32>,
    /// A parameter's `.ptr` attribute.
    pub pointer: Option<Pointer>,
    /// Scalars by their index in the flattened variable. The rest are zero.
    pub initializer: Vec<(u64, Constant)>,
    /// How many instructions of its function come before the declaration.
    pub declared_before: usize,
    pub line: u32,
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub struct Pointer {
    /// `None` for a generic pointer.
    pub space: Option<Space>,
    pub align: u32,
}

/// The value of a constant expression.
#[derive(Debug, Clone, PartialEq)]
pub enum Constant {
    Int(i64),
    /// The bits of a `0f` literal.
    F32(u32),
    F64(f64),
    /// The address of a variable or function: `name`, `generic(name)+4` or `0xFF00(name)`.
    Address {
        symbol: String,
        offset: i64,
        generic: bool,
        mask: Option<u64>,
    },
}

#[derive(Debug, Clone, PartialEq)]
pub struct Function {
    pub name: String,
    pub linkage: Linkage,
    pub is_entry: bool,
    pub returns: Vec<Variable>,
    pub params: Vec<Variable>,
    pub reqntid: Option<[u32; 3]>,
    pub maxntid: Option<[u32; 3]>,
    pub reqnctapercluster: Option<[u32; 3]>,
    /// `None` for a declaration.
    pub body: Option<Body>,
    pub line: u32,
}

/// What a kernel says of clusters, beside [`Function::reqnctapercluster`].
#[derive(Debug, Clone, Copy, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct ClusterDirectives {
    pub explicitcluster: bool,
    pub maxclusterrank: Option<u32>,
    pub blocksareclusters: bool,
}

impl Function {
    /// The instructions in order, whatever their scope.
    pub fn instructions(&self) -> &[Instruction] {
        self.body.as_ref().map_or(&[], |body| &body.instructions)
    }
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Body {
    /// One for each pair of braces; the first is the function's own.
    pub scopes: Vec<Scope>,
    pub instructions: Vec<Instruction>,
}

#[derive(Debug, Clone, Default, PartialEq)]
pub struct Scope {
    pub parent: Option<usize>,
    pub variables: Vec<Variable>,
    pub labels: BTreeMap<String, Label>,
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub enum Label {
    /// The index of the instruction that follows, which may be one past the last.
    Code(usize),
    BranchTargets(Vec<String>),
    CallTargets(Vec<String>),
    CallPrototype,
}

#[derive(Debug, Clone, PartialEq)]
pub struct Instruction {
    pub guard: Option<Guard>,
    pub opcode: String,
    /// Without their dots: `ld.shared::cta.u32` has `shared::cta` and `u32`.
    pub modifiers: Vec<String>,
    pub operands: Vec<Operand>,
    /// Index into [`Body::scopes`].
    pub scope: usize,
    /// Line of the PTX text.
    pub line: u32,
    /// Index into [`Module::locs`].
    pub loc: Option<usize>,
}

impl Instruction {
    /// The opcode with its modifiers, as written.
    pub fn mnemonic(&self) -> String {
        self.modifiers
            .iter()
            .fold(self.opcode.clone(), |text, modifier| text + "." + modifier)
    }
}

#[derive(Debug, Clone, PartialEq, Eq)]
pub struct Guard {
    pub predicate: String,
    pub negated: bool,
}

#[derive(Debug, Clone, PartialEq)]
pub enum Operand {
    /// A register, variable, function or label.
    Name(String),
    /// `%tid.x`, `%v.y` or `%r1.b0`.
    Component(String, String),
    /// `array[3]`: an element's address.
    Element(String, i64),
    /// A number, or `name+4`.
    Constant(Constant),
    /// `[base+offset]` or `[offset]`.
    Address { base: Option<String>, offset: i64 },
    /// `[handle, {x, y}]`, as texture and tensor instructions take.
    Coordinates(Vec<Operand>),
    /// `{a, b}`.
    Vector(Vec<Operand>),
    /// `(a, b)` in a call. Elsewhere, `array[register]`: see [`crate::typed::Indexed`].
    List(Vec<Operand>),
    /// `!p`.
    Not(String),
    /// `-r`.
    Negated(Box<Operand>),
    /// `d|p`.
    Pair(Box<Operand>, Box<Operand>),
    /// `_`.
    Sink,
}
