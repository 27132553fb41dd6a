//! OpenCL C's statements.

use super::Expr;
use crate::source::Span;

#[derive(Clone, Debug)]
pub struct Stmt {
    pub kind: StmtKind,
    /// The source's statement, whose layout it takes.
    pub at: Option<Span>,
}

#[derive(Clone, Debug)]
pub enum StmtKind {
    Expr(Expr),
    /// Locals, by their numbers.
    Declare(Vec<(usize, Option<Expr>)>),
    Block(Vec<Stmt>),
    If(Expr, Box<Stmt>, Option<Box<Stmt>>),
    Loop(Box<Loop>),
    Switch(Expr, Box<Stmt>),
    Case(Expr),
    /// `default`, or one for `goto`. Like a case, it belongs to the statement that follows.
    Label(String),
    /// `break`, `continue` or `goto somewhere`.
    Jump(String),
    Return(Option<Expr>),
    /// Stands for code that never runs, so that its comments go with it.
    Dropped,
}

#[derive(Clone, Debug)]
pub struct Loop {
    pub form: Form,
    /// A pragma, and its count.
    pub hint: Option<(String, Option<i128>)>,
    pub init: Option<Stmt>,
    pub condition: Option<Expr>,
    pub step: Option<Expr>,
    pub body: Stmt,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Form {
    For,
    While,
    Do,
}

impl From<StmtKind> for Stmt {
    fn from(kind: StmtKind) -> Self {
        Self { kind, at: None }
    }
}

macro_rules! parts {
    ($stmt:expr, $iter:ident $(, $mut:tt)?) => {{
        let (mut exprs, mut stmts) = (Vec::new(), Vec::new());
        match & $($mut)? $stmt.kind {
            StmtKind::Expr(expr) | StmtKind::Case(expr) => exprs.push(expr),
            StmtKind::Return(expr) => exprs.extend(expr),
            StmtKind::Declare(locals) => exprs.extend(locals.$iter().flat_map(|(_, init)| init)),
            StmtKind::Block(block) => stmts.extend(block),
            StmtKind::If(condition, then, otherwise) => {
                exprs.push(condition);
                stmts.push(& $($mut)? **then);
                stmts.extend(otherwise.$iter().map(|it| & $($mut)? **it));
            }
            StmtKind::Switch(value, body) => {
                exprs.push(value);
                stmts.push(& $($mut)? **body);
            }
            StmtKind::Loop(parts) => {
                let Loop { init, condition, step, body, .. } = & $($mut)? **parts;
                exprs.extend(condition.$iter().chain(step));
                stmts.extend(init.$iter().chain([body]));
            }
            StmtKind::Label(_) | StmtKind::Jump(_) | StmtKind::Dropped => {}
        }
        (exprs, stmts)
    }};
}

impl Stmt {
    /// Its own expressions, and the statements directly in it.
    pub fn parts(&self) -> (Vec<&Expr>, Vec<&Stmt>) {
        parts!(self, iter)
    }

    pub fn parts_mut(&mut self) -> (Vec<&mut Expr>, Vec<&mut Stmt>) {
        parts!(self, iter_mut, mut)
    }

    /// Calls `visit` for itself and each statement in it, in the order of the text.
    pub fn walk<'s>(&'s self, visit: &mut dyn FnMut(&'s Stmt)) {
        visit(self);
        self.parts().1.iter().for_each(|stmt| stmt.walk(visit));
    }

    /// Calls `visit` for every expression in it, at any depth.
    pub fn walk_exprs<'s>(&'s self, visit: &mut dyn FnMut(&'s Expr)) {
        self.walk(&mut |stmt| stmt.parts().0.iter().for_each(|expr| expr.walk(visit)));
    }
}
