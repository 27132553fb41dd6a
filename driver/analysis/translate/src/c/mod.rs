//! The translation as a tree of OpenCL C, in which address spaces are still variables and nothing has its last name.

mod expr;
mod stmt;
mod types;

use std::collections::HashMap;
use std::rc::Rc;

pub use self::expr::{Expr, INDICES, Op};
pub use self::stmt::{Form, Loop, Stmt, StmtKind};
pub use self::types::{Kind, LANES, Scalar, Type};
use crate::interface::Parameter;
use crate::source::{FunctionId, RecordId, Span, VariableId};
use crate::spaces::{Space, Spaces, Var};

#[derive(Default)]
pub struct Module {
    /// Each comes after those that it calls.
    pub functions: Vec<Rc<Function>>,
    /// One that is only pointed to may be missing.
    pub records: HashMap<RecordId, Rc<Record>>,
    pub constants: HashMap<VariableId, Constant>,
}

pub struct Function {
    pub source: FunctionId,
    pub result: Type,
    /// Numbers of locals: any `this`, the source's parameters, and then one for each resource.
    pub parameters: Vec<usize>,
    /// For `this` and each of the source's parameters: whether it takes a value in place of a reference.
    pub by_value: Vec<bool>,
    pub resources: Vec<Resource>,
    pub locals: Vec<Local>,
    pub body: Stmt,
    pub spaces: Spaces,
    /// The spaces that each caller chooses. Every choice makes a copy of the function.
    pub interface: Vec<Var>,
    /// Whether it changes nothing but its own variables, and waits for no other thread.
    pub is_pure: bool,
    pub has_barrier: bool,
    pub caveats: Vec<Caveat>,
    /// For a kernel, where each parameter's argument comes from.
    pub origins: Vec<Parameter>,
}

/// A way in which the translation can behave otherwise than its source.
#[derive(Clone, Debug, PartialEq)]
pub struct Caveat {
    pub message: &'static str,
    pub help: &'static str,
    pub at: Option<Span>,
}

/// Memory that only a kernel can declare or be given, and that it passes on to its functions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resource {
    Shared(VariableId),
    Variable(VariableId),
    DynamicShared,
    /// For `__syncthreads_count` and its kin.
    Votes,
}

#[derive(Clone, Debug)]
pub struct Local {
    pub name: String,
    /// Otherwise it is declared where the source has it, and may hide another of its name.
    pub needs_own_name: bool,
    pub ty: Type,
    pub storage: Storage,
    /// An array's sizes, as far as they have names.
    pub extents: Vec<Expr>,
    pub align: u64,
    pub has_address: bool,
    pub is_assigned: bool,
    pub at: Option<Span>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Storage {
    Private,
    Shared,
    /// A template's parameter.
    Enumerator,
}

pub struct Constant {
    pub ty: Type,
    pub extents: Vec<Expr>,
    pub init: Expr,
}

impl Constant {
    /// Only those can be an array's size in C.
    pub fn is_enumerator(&self) -> bool {
        self.ty.scalar() == Some(Scalar::Int)
    }
}

pub struct Record {
    /// The bases that hold data, then the fields.
    pub members: Vec<Member>,
    pub is_packed: bool,
    /// Where C would choose another.
    pub align: Option<u64>,
    /// The helper that defines it, if one does.
    pub helper: Option<&'static str>,
}

pub struct Member {
    pub name: String,
    /// Its variables beyond [`Space::ALL`] count the record's own.
    pub ty: Type,
    pub offset: u64,
    pub align: Option<u64>,
    pub extents: Vec<Expr>,
    pub at: Option<Span>,
}

impl Member {
    /// In a record whose spaces are `vars`.
    pub fn type_in(&self, vars: &[Var]) -> Type {
        self.ty.map_vars(&mut |var| {
            let slot = var.0.checked_sub(Space::ALL.len());
            slot.map_or(var, |slot| vars[slot])
        })
    }
}
