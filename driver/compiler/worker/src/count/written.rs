//! Counts operations in the syntax tree. Each call adds the counts of the user's function that it calls.

use std::collections::HashMap;

use kpipe_formats::stats::{Arithmetic, Written};
use kpipe_formats::tree::{Element, Node, Role, Tree};
use kpipe_protocol::{Reply, SourceJob};

use crate::front;
use crate::session::Session;

/// What is below these never runs where it stands.
const UNEVALUATED: [&str; 7] = [
    "UnaryExprOrTypeTraitExpr",
    "CXXNoexceptExpr",
    "ConstantExpr",
    "ParmVarDecl",
    "EnumDecl",
    "CXXRecordDecl",
    "FunctionTemplateDecl",
];
const CALLS: [&str; 3] = ["CallExpr", "CXXMemberCallExpr", "CXXOperatorCallExpr"];
const CONSTRUCTIONS: [&str; 2] = ["CXXConstructExpr", "CXXTemporaryObjectExpr"];

/// By each kernel's symbol. Empty if the source has errors, which the build reports.
pub fn written(session: &Session, job: &SourceJob) -> Reply<Vec<(String, Written)>> {
    let tree = front::tree(session, job)?.tree;
    let children = tree.children();
    let kernels = tree.kernels().filter_map(|kernel| {
        let mut counter = Counter {
            tree: &tree,
            children: &children,
            functions: HashMap::new(),
        };
        Some((kernel.symbol.clone()?, counter.function(kernel.id)))
    });
    Ok(kernels.collect())
}

struct Counter<'t> {
    tree: &'t Tree,
    children: &'t [Vec<usize>],
    functions: HashMap<usize, Written>,
}

impl Counter<'_> {
    fn function(&mut self, id: usize) -> Written {
        if let Some(known) = self.functions.get(&id) {
            return known.clone();
        }
        // A recursive call finds these empty counts.
        self.functions.insert(id, Written::default());
        let mut counts = Written::default();
        self.below(id, &mut counts);
        self.functions.insert(id, counts.clone());
        counts
    }

    fn below(&mut self, id: usize, counts: &mut Written) {
        let tree = self.tree;
        for node in self.children[id].iter().map(|&child| &tree.nodes[child]) {
            if !node.is_function() && !UNEVALUATED.contains(&node.kind.as_str()) {
                self.node(node, counts);
                self.below(node.id, counts);
            }
        }
    }

    fn node(&mut self, node: &Node, counts: &mut Written) {
        let kind = node.kind.as_str();
        let is_call = CALLS.contains(&kind);
        if let Some(callee) = node
            .declaration
            .filter(|_| is_call || CONSTRUCTIONS.contains(&kind))
        {
            let callee = self.function(callee);
            counts.operations.add(&callee.operations);
            callee
                .builtins
                .into_iter()
                .for_each(|(name, calls)| add_calls(counts, name, calls));
        } else if let Some((operator, element)) = node.operator.as_deref().zip(node.element) {
            let is_unary = self.children[node.id].len() - usize::from(is_call) == 1;
            count_operator(
                operator,
                is_unary,
                element,
                node.lanes.unwrap_or(1).into(),
                counts,
            );
        } else if let Some(name) = node
            .name
            .as_ref()
            .filter(|_| is_call && node.role == Some(Role::Builtin))
        {
            counts.operations.builtin_calls = counts.operations.builtin_calls.saturating_add(1);
            counts.operations.barriers = counts
                .operations
                .barriers
                .saturating_add(is_barrier(name).into());
            add_calls(counts, name.clone(), 1);
        } else {
            let counter = match kind {
                // The operator of an `if` is `constexpr`.
                "IfStmt" if node.operator.is_some() => return,
                "IfStmt" | "SwitchStmt" | "ConditionalOperator" | "BinaryConditionalOperator" => {
                    &mut counts.operations.branches
                }
                "ForStmt" | "WhileStmt" | "DoStmt" | "CXXForRangeStmt" => {
                    &mut counts.operations.loops
                }
                _ => return,
            };
            *counter = counter.saturating_add(1);
        }
    }
}

fn add_calls(counts: &mut Written, name: String, calls: u64) {
    let total = counts.builtins.entry(name).or_default();
    *total = total.saturating_add(calls);
}

fn count_operator(
    operator: &str,
    is_unary: bool,
    element: Element,
    lanes: u64,
    counts: &mut Written,
) {
    let counts = &mut counts.operations;
    if ["==", "!=", "<", ">", "<=", ">="].contains(&operator) {
        counts.comparisons = counts.comparisons.saturating_add(lanes);
        return;
    }
    let is_integer = element == Element::Integer;
    let arithmetic = match (operator.trim_end_matches('='), is_unary) {
        ("++" | "--", _) | ("+" | "-", false) => Arithmetic::Add,
        ("*", false) => Arithmetic::Multiply,
        ("/", false) => Arithmetic::Divide,
        ("-" | "~", true) | ("%" | "&" | "|" | "^" | "<<" | ">>", false) if is_integer => {
            Arithmetic::Add
        }
        _ => return,
    };
    counts.count(arithmetic, element, lanes);
}

fn is_barrier(name: &str) -> bool {
    let last = name.rsplit_once("::sync").map(|(_, arguments)| arguments);
    [
        "barrier",
        "work_group_barrier",
        "sub_group_barrier",
        "__syncwarp",
    ]
    .contains(&name)
        || name.starts_with("__syncthreads")
        || (name.starts_with("cooperative_groups::")
            && last.is_some_and(|rest| rest.is_empty() || rest.starts_with('<')))
}
