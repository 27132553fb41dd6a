//! From clang's tree to OpenCL C's. What is not known to keep its meaning is refused.

mod barriers;
mod calls;
mod casts;
mod constants;
mod declarations;
mod effects;
mod expressions;
mod functions;
mod initializers;
mod kernels;
mod library;
mod operators;
mod places;
mod records;
mod resources;
mod shifts;
mod statements;
mod types;

use std::collections::HashMap;

use self::functions::Variant;
use crate::c::{Caveat, Expr, Local, Module, Op, Resource, Stmt, Storage, Type};
use crate::source::{FunctionId, Node, NodeId, Program, RecordId, Span, VariableId};
use crate::spaces::Spaces;

/// How deeply statements, expressions and calls may nest, all together.
const DEEPEST: usize = 3000;

#[derive(Clone, Debug, PartialEq)]
pub struct Refusal {
    /// What has no translation, as a noun.
    pub what: String,
    /// The innermost of the user's code that has to do with it.
    pub at: Option<Span>,
    /// The toolkit's function that the user's code calls there, if the cause lies in it.
    pub inside: Option<String>,
}

impl Refusal {
    fn or_at(mut self, at: Option<Span>) -> Self {
        self.at = self.at.or(at);
        self
    }
}

impl From<String> for Refusal {
    fn from(what: String) -> Self {
        Self {
            what,
            at: None,
            inside: None,
        }
    }
}

type Lowered<T> = Result<T, Refusal>;

fn refuse<T>(what: impl Into<String>) -> Lowered<T> {
    Err(what.into().into())
}

/// For a part that clang's tree always has.
fn required<T>(part: Option<T>) -> Lowered<T> {
    part.map_or_else(|| refuse("this form of expression"), Ok)
}

pub struct Lowerer<'p> {
    program: &'p Program,
    /// The names of the variables that a pipeline sets or reads.
    hosts_variables: &'p [String],
    pub module: Module,
    /// `None` while it is under way.
    functions: HashMap<(FunctionId, Variant), Option<Lowered<usize>>>,
    /// Also `Ok` while it is under way.
    records: HashMap<RecordId, Lowered<()>>,
    slots: HashMap<RecordId, usize>,
    frame: Frame,
    depth: usize,
}

/// The function that is being lowered. Outside functions it is empty.
#[derive(Default)]
struct Frame {
    source: Option<FunctionId>,
    variant: Variant,
    /// Whether branches that never run are left out.
    prunes: bool,
    result: Option<Type>,
    this: Option<Expr>,
    spaces: Spaces,
    locals: Vec<Local>,
    /// What each of the source's variables stands for.
    places: HashMap<VariableId, Expr>,
    /// For locals that were made from a pointer, its type.
    addresses: HashMap<usize, Type>,
    resources: Vec<(Resource, usize)>,
    /// Locals that are still to be declared, before the current statement.
    temporaries: Vec<usize>,
    /// Goes before the body's first statement.
    prologue: Vec<Stmt>,
    /// How many statements enclose the current one.
    nesting: usize,
    caveats: Vec<Caveat>,
}

impl<'p> Lowerer<'p> {
    pub fn new(program: &'p Program, hosts_variables: &'p [String]) -> Self {
        Self {
            program,
            hosts_variables,
            module: Module::default(),
            functions: HashMap::new(),
            records: HashMap::new(),
            slots: HashMap::new(),
            frame: Frame::default(),
            depth: 0,
        }
    }

    /// Gives its number among the module's functions.
    pub fn kernel(&mut self, id: FunctionId) -> Lowered<usize> {
        self.function(id, Variant::Plain)
    }

    fn node(&self, id: NodeId) -> &'p Node {
        &self.program[id]
    }

    fn in_frame<T>(&mut self, frame: Frame, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.frame, frame);
        let result = work(self);
        self.frame = outer;
        result
    }

    /// Does the work for a node, whose place any refusal or caveat gets if it has none.
    fn at<T>(&mut self, node: &Node, work: impl FnOnce(&mut Self) -> Lowered<T>) -> Lowered<T> {
        let caveats = self.frame.caveats.len();
        self.depth += 1;
        let result = if self.depth > DEEPEST {
            refuse("code that nests this deeply")
        } else {
            work(self)
        };
        self.depth -= 1;
        for caveat in &mut self.frame.caveats[caveats..] {
            caveat.at = caveat.at.or(node.at);
        }
        result.map_err(|refusal| refusal.or_at(node.at))
    }

    /// Adds a private local that the source lacks.
    fn add_local(&mut self, name: &str, ty: Type) -> usize {
        self.frame.locals.push(Local {
            name: name.to_owned(),
            needs_own_name: true,
            ty,
            storage: Storage::Private,
            extents: Vec::new(),
            align: 0,
            has_address: false,
            is_assigned: false,
            at: None,
        });
        self.frame.locals.len() - 1
    }

    fn local(&self, number: usize) -> Expr {
        Expr::new(Op::Local(number), [], self.frame.locals[number].ty.clone())
    }

    /// A new variable, which is declared before the current statement.
    fn scratch(&mut self, ty: &Type) -> Expr {
        let number = self.add_local("tmp", ty.unqualified());
        self.frame.temporaries.push(number);
        self.local(number)
    }

    /// Leaves a new variable in place of `value`, and gives the assignment that must come first.
    fn hoist(&mut self, value: &mut Expr) -> Expr {
        let variable = self.scratch(&value.ty);
        variable.clone().assign(std::mem::replace(value, variable))
    }
}
