//! Writes the translation as text, with the source's names, comments and layout.

mod comments;
mod declarations;
mod expressions;
mod functions;
mod instances;
mod macros;
mod naming;
mod needs;
mod statements;
mod types;

use std::collections::{BTreeSet, HashMap, HashSet, VecDeque};

use self::instances::Instance;
use self::macros::{Definition, Invocation};
use self::naming::Naming;
pub use self::needs::Need;
use crate::c::{Local, Module};
use crate::helpers::Helper;
use crate::source::{FileId, Program, RecordId, Span};
use crate::spaces::Space;

/// How every file that is written starts, after its comment sign.
pub const MARK: &str = "Translated by kpipe from";

/// The width of the lines that the source doesn't lay out.
const WIDTH: usize = 120;

pub struct Printed {
    pub text: String,
    /// Each kernel's name, and what it needs.
    pub kernels: Vec<(String, BTreeSet<Need>)>,
}

struct Printer<'p> {
    program: &'p Program,
    module: &'p Module,
    naming: Naming,
    helpers: Vec<&'static Helper>,
    macros: Vec<Definition>,
    /// Types and constants, each after those that it needs.
    declarations: Vec<String>,
    /// Their names.
    declared: HashSet<String>,
    structs: HashMap<(RecordId, Vec<Space>), String>,
    /// Structs that are pointed to, and wait for their definitions.
    deferred: Vec<(RecordId, Vec<Space>)>,
    /// The declaration for which a comment was first written.
    comment_owners: HashMap<(FileId, usize), Option<Span>>,
    needs: BTreeSet<Need>,
    scope: Scope<'p>,
}

/// The function or the declaration that is being written.
#[derive(Default)]
struct Scope<'p> {
    /// For each variable.
    spaces: Vec<Space>,
    locals: &'p [Local],
    names: Vec<String>,
    is_struct: bool,
    /// One level of indentation.
    unit: String,
    /// The current statement's indentation in the source, and here.
    margins: (String, String),
    /// Where in the source the current line starts.
    line_start: usize,
    comments: VecDeque<Span>,
    /// The macro whose body is being written.
    invocation: Option<Invocation>,
    is_in_macro: bool,
    text: String,
    /// Whether the text ends with a comment that would swallow what followed on its line.
    ends_in_comment: bool,
}

pub fn print(
    program: &Program,
    module: &Module,
    kernels: &[usize],
    options: &crate::Options<'_>,
) -> Printed {
    let instances = instances::reached(program, module, kernels, options.source);
    let mut printer = Printer {
        program,
        module,
        naming: Naming::new(program, module, &instances),
        helpers: Vec::new(),
        macros: Vec::new(),
        declarations: Vec::new(),
        declared: HashSet::new(),
        structs: HashMap::new(),
        deferred: Vec::new(),
        comment_owners: HashMap::new(),
        needs: BTreeSet::new(),
        scope: Scope::default(),
    };
    let opening = printer.opening_comment(options.source);
    let mut functions = Vec::new();
    let mut needs: HashMap<Instance, BTreeSet<Need>> = HashMap::new();
    for instance in &instances {
        functions.push(printer.function(instance));
        printer.define_deferred();
        let mut own = std::mem::take(&mut printer.needs);
        for callee in instance.callees(module) {
            own.extend(&needs[&callee]);
        }
        needs.insert(instance.clone(), own);
    }

    let all = needs.values().flatten().copied().collect();
    let mut parts = vec![needs::preamble(options, &all), opening];
    parts.extend(printer.helpers.iter().map(|helper| helper.text.clone()));
    parts.push(printer.macro_definitions());
    parts.extend(declarations::grouped(printer.declarations));
    parts.extend(functions);
    parts.retain(|part| !part.is_empty());
    let kernels = kernels.iter().map(|&kernel| {
        let instance = Instance::of_kernel(module, kernel);
        (
            printer.naming.functions[&instance].clone(),
            needs[&instance].clone(),
        )
    });
    Printed {
        text: parts.join("\n\n") + "\n",
        kernels: kernels.collect(),
    }
}

impl<'p> Printer<'p> {
    fn in_scope<T>(&mut self, scope: Scope<'p>, work: impl FnOnce(&mut Self) -> T) -> T {
        let outer = std::mem::replace(&mut self.scope, scope);
        let result = work(self);
        self.scope = outer;
        result
    }
}
