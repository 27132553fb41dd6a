//! Statements.

use super::functions::Variant;
use super::{Lowered, Lowerer, refuse, required};
use crate::c::{Expr, Form, Loop, Op, Scalar, Stmt, StmtKind};
use crate::names::{Names, identifier};
use crate::source::{Node, NodeId, NodeKind, Value};

/// As the body of an `if` or of a loop.
pub fn single(mut stmts: Vec<Stmt>) -> Stmt {
    match &stmts[..] {
        [only] if !matches!(only.kind, StmtKind::Declare(_) | StmtKind::Dropped) => stmts.remove(0),
        _ => StmtKind::Block(stmts).into(),
    }
}

/// Puts `last` in a scope of its own with the statements that prepare it.
fn scoped(mut first: Vec<Stmt>, last: StmtKind) -> StmtKind {
    if first.is_empty() {
        return last;
    }
    first.push(last.into());
    first.iter_mut().for_each(|stmt| stmt.at = None);
    StmtKind::Block(first)
}

fn last_loop(stmts: &mut [Stmt]) -> Option<&mut Loop> {
    match &mut stmts.last_mut()?.kind {
        StmtKind::Loop(found) => Some(found),
        StmtKind::Block(inner) => last_loop(inner),
        _ => None,
    }
}

impl Lowerer<'_> {
    pub(super) fn statement(&mut self, id: Option<NodeId>, out: &mut Vec<Stmt>) -> Lowered<()> {
        let Some(id) = id else {
            return Ok(());
        };
        let (node, start) = (self.node(id), out.len());
        self.frame.nesting += 1;
        let lowered = self.at(node, |this| this.statement_by_kind(id, out));
        self.frame.nesting -= 1;
        if let Some(first) = out.get_mut(start) {
            first.at = first.at.or(node.at);
        }
        lowered
    }

    fn statements(&mut self, ids: &[Option<NodeId>]) -> Lowered<Vec<Stmt>> {
        let mut out = Vec::new();
        for &id in ids {
            self.statement(id, &mut out)?;
        }
        Ok(out)
    }

    fn body(&mut self, id: Option<NodeId>) -> Lowered<Stmt> {
        Ok(single(self.statements(&[id])?))
    }

    /// Does the work, and declares the temporaries that it needs before the statements that it adds.
    pub(super) fn with_temporaries(
        &mut self,
        out: &mut Vec<Stmt>,
        work: impl FnOnce(&mut Self, &mut Vec<Stmt>) -> Lowered<()>,
    ) -> Lowered<()> {
        let outer = std::mem::take(&mut self.frame.temporaries);
        let start = out.len();
        let result = work(self, out);
        let mut own = std::mem::replace(&mut self.frame.temporaries, outer);
        // One that a whole statement fills is declared by that.
        for stmt in &mut out[start..] {
            if let StmtKind::Expr(fill) = &mut stmt.kind
                && let (Op::Assign("="), [target, _]) = (&fill.op, &fill.args[..])
                && let Some(index) = own.iter().position(|&it| target.op == Op::Local(it))
            {
                stmt.kind = StmtKind::Declare(vec![(own.remove(index), fill.args.pop())]);
            }
        }
        if !own.is_empty() && start < out.len() {
            let declared = own.into_iter().map(|number| (number, None)).collect();
            let (kind, at) = (StmtKind::Declare(declared), out[start].at);
            out.insert(start, Stmt { kind, at });
        }
        result
    }

    /// Evaluates an expression for its effects.
    pub(super) fn discard(&mut self, mut expr: Expr, out: &mut Vec<Stmt>) {
        let is_volatile = expr.any(&|part| part.ty.is_volatile);
        let is_written = expr.expands.is_some() || expr.op == Op::Comma && expr.at.is_some();
        let has_temporary = expr.op == Op::Comma
            && expr.args[0].args.first().is_some_and(|target| {
                matches!(target.op, Op::Local(number) if self.frame.locals[number].needs_own_name)
            });
        match expr.op {
            _ if !self.has_effects(&expr)
                && !is_volatile
                && !matches!(expr.op, Op::Call { .. }) => {}
            Op::Comma
                if has_temporary
                    || !is_written
                    || !expr.args.iter().all(|it| self.has_effects(it)) =>
            {
                expr.args.into_iter().for_each(|it| self.discard(it, out));
            }
            Op::Paren | Op::Temporary | Op::Deref | Op::Cast { .. }
                if !is_written && !is_volatile =>
            {
                self.discard(expr.args.remove(0), out);
            }
            Op::Conditional if expr.ty.is_void() => {
                let (mut then, mut otherwise) = (Vec::new(), Vec::new());
                self.discard(expr.args.remove(2), &mut otherwise);
                self.discard(expr.args.remove(1), &mut then);
                let mut condition = expr.args.remove(0);
                if then.is_empty() {
                    condition = Expr::new(Op::Unary("!"), [condition], Scalar::Bool);
                    std::mem::swap(&mut then, &mut otherwise);
                }
                let otherwise = (!otherwise.is_empty()).then(|| Box::new(single(otherwise)));
                out.push(StmtKind::If(condition, Box::new(single(then)), otherwise).into());
            }
            _ => out.push(StmtKind::Expr(expr).into()),
        }
    }

    fn statement_by_kind(&mut self, id: NodeId, out: &mut Vec<Stmt>) -> Lowered<()> {
        use NodeKind::*;
        let node = self.node(id);
        let kind = match &node.kind {
            _ if node.ty.is_some() => {
                let expr = self.unused(id)?;
                self.discard(expr, out);
                return Ok(());
            }
            NullStmt => return Ok(()),
            DeclStmt => return self.declare(&node.declared, out),
            IfStmt => return self.branch(node, out),
            ReturnStmt => return self.leave(node.child(0), out),
            AttributedStmt => return self.hinted(node, out),
            CaseStmt | DefaultStmt | LabelStmt => return self.labelled(node, out),
            CompoundStmt => {
                let mut block = Vec::new();
                for &child in &node.children {
                    self.with_temporaries(&mut block, |this, out| this.statement(child, out))?;
                }
                StmtKind::Block(block)
            }
            SwitchStmt => {
                let first = self.statements(&node.children[..2])?;
                let value = self.operand(node, 2)?;
                scoped(
                    first,
                    StmtKind::Switch(value, Box::new(self.body(node.child(3))?)),
                )
            }
            ForStmt => self.repeat(node, Form::For, &[0], [1, 2, 3], &[4])?,
            CXXForRangeStmt => self.repeat(node, Form::For, &[0, 1, 2, 3], [8, 4, 5], &[6, 7])?,
            WhileStmt => self.repeat(node, Form::While, &[], [0, 1, 8], &[2])?,
            DoStmt => self.repeat(node, Form::Do, &[], [8, 1, 8], &[0])?,
            BreakStmt => StmtKind::Jump("break".to_owned()),
            ContinueStmt => StmtKind::Jump("continue".to_owned()),
            GotoStmt => StmtKind::Jump(format!("goto {}", label(node))),
            GCCAsmStmt => return refuse("inline PTX"),
            Other(kind) => return refuse(format!("this kind of statement ({kind})")),
            _ => return required(None),
        };
        out.push(kind.into());
        Ok(())
    }

    /// Takes the numbers of the loop's children. It may lack any of them.
    fn repeat(
        &mut self,
        node: &Node,
        mut form: Form,
        inits: &[usize],
        [variable, condition, step]: [usize; 3],
        body: &[usize],
    ) -> Lowered<StmtKind> {
        let children =
            |list: &[usize]| -> Vec<_> { list.iter().map(|&it| node.child(it)).collect() };
        let mut first = self.statements(&children(inits))?;
        let mut tested = self.statements(&[node.child(variable)])?;
        let condition = node.child(condition).map(|it| self.condition(it));
        let step = node.child(step).map(|it| self.unused(it));
        let (mut condition, step) = (condition.transpose()?, step.transpose()?);
        let mut body = self.statements(&children(body))?;
        if node.kind == NodeKind::CXXForRangeStmt {
            // The loop's variable joins the body's block.
            body.iter_mut()
                .take(1)
                .for_each(|variable| variable.at = None);
            if let [variable @ .., last] = &mut body[..]
                && let StmtKind::Block(block) = &mut last.kind
            {
                block.splice(0..0, variable.iter().cloned());
                body.drain(..body.len() - 1);
            }
        }
        if let Some(condition) = condition.take_if(|_| !tested.is_empty()) {
            // A variable that the condition declares is made anew for each round.
            let ended = Expr::new(Op::Unary("!"), [condition], Scalar::Bool);
            let leave = StmtKind::Jump("break".to_owned());
            tested[0].at = None;
            tested.push(StmtKind::If(ended, Box::new(leave.into()), None).into());
            (form, body) = (Form::For, [tested, body].concat());
        }
        let fits_in_head = matches!(&first[..], [only] if self.is_one_clause(only));
        let repeated = Loop {
            form,
            hint: None,
            init: first.pop_if(|_| fits_in_head),
            condition,
            step,
            body: single(body),
        };
        Ok(scoped(first, StmtKind::Loop(Box::new(repeated))))
    }

    /// Whether it is sure to be printed as one declaration or expression.
    fn is_one_clause(&self, stmt: &Stmt) -> bool {
        let StmtKind::Declare(locals) = &stmt.kind else {
            return matches!(stmt.kind, StmtKind::Expr(_));
        };
        let ty = |index: usize| &self.frame.locals[locals[index].0].ty;
        let is_number = ty(0).scalar().is_some_and(|ty| ty != Scalar::Bool);
        (1..locals.len()).all(|index| is_number && ty(index) == ty(0))
    }

    fn hinted(&mut self, node: &Node, out: &mut Vec<Stmt>) -> Lowered<()> {
        let start = out.len();
        self.statement(node.child(0), out)?;
        let count = node.filler.and_then(|count| self.folded(self.node(count)));
        if let Some(hinted) = last_loop(&mut out[start..]).filter(|_| !node.text.is_empty()) {
            hinted.hint = Some((node.text.clone(), count.and_then(|it| it.value)));
        }
        Ok(())
    }

    fn labelled(&mut self, node: &Node, out: &mut Vec<Stmt>) -> Lowered<()> {
        let kind = match node.kind {
            NodeKind::CaseStmt if node.child(1).is_some() => return refuse("a range of cases"),
            NodeKind::CaseStmt => StmtKind::Case(self.integer_constant(required(node.child(0))?)?),
            NodeKind::DefaultStmt => StmtKind::Label("default".to_owned()),
            _ => StmtKind::Label(label(node)),
        };
        out.push(kind.into());
        self.statement(node.children.last().copied().flatten(), out)
    }

    fn has_label(&self, id: Option<NodeId>) -> bool {
        id.map(|id| self.node(id))
            .is_some_and(|node| match node.kind {
                NodeKind::CaseStmt | NodeKind::DefaultStmt | NodeKind::LabelStmt => true,
                _ => node.ty.is_none() && node.children.iter().any(|&child| self.has_label(child)),
            })
    }

    fn branch(&mut self, node: &Node, out: &mut Vec<Stmt>) -> Lowered<()> {
        let first = self.statements(&node.children[..2])?;
        let condition = required(node.child(2))?;
        let (then, otherwise) = (node.child(3), node.child(4));
        let known = match self.node(condition).value {
            Some(Value::Int(0)) => Some((otherwise, then)),
            Some(Value::Int(_)) => Some((then, otherwise)),
            _ => None,
        };
        let known =
            known.filter(|&(_, dead)| node.elidable || self.frame.prunes && !self.has_label(dead));
        let Some((live, dead)) = known else {
            let condition = self.condition(condition)?;
            let then = Box::new(self.body(then)?);
            let otherwise = otherwise.map(|it| self.body(Some(it))).transpose()?;
            let branch = StmtKind::If(condition, then, otherwise.map(Box::new));
            out.push(scoped(first, branch).into());
            return Ok(());
        };
        let mut kept = self.statements(&[live])?;
        if let [
            Stmt {
                kind: StmtKind::Block(inner),
                ..
            },
        ] = &mut kept[..]
        {
            kept = std::mem::take(inner);
        }
        let dropped = Stmt {
            kind: StmtKind::Dropped,
            at: dead.and_then(|dead| self.node(dead).at),
        };
        kept.insert(if dead == then { 0 } else { kept.len() }, dropped);
        kept.splice(0..0, first);
        if kept
            .iter()
            .any(|it| matches!(it.kind, StmtKind::Declare(_)))
        {
            kept = vec![StmtKind::Block(kept).into()];
        } else if dead.is_none() {
            kept.pop_if(|it| matches!(it.kind, StmtKind::Dropped));
        }
        out.append(&mut kept);
        Ok(())
    }

    /// The function's own variable that a `return` copies. CUDA's compilers leave that copy out.
    fn returned_variable(&self, value: NodeId) -> Option<NodeId> {
        let copy = self.unwrapped(value);
        let name = copy
            .child(0)
            .filter(|_| copy.kind == NodeKind::CXXConstructExpr)?;
        let id = self.unwrapped(name).variable?;
        let is_own = matches!(self.frame.places.get(&id)?.op, Op::Local(_))
            && !self.program[self.frame.source?].parameters.contains(&id)
            && self.program.record_in(self.program[id].ty) == self.program.record_in(copy.ty?);
        (is_own && self.program[copy.function?].copies).then_some(name)
    }

    fn leave(&mut self, value: Option<NodeId>, out: &mut Vec<Stmt>) -> Lowered<()> {
        let source = &self.program[required(self.frame.source)?];
        let result = required(self.frame.result.clone())?;
        let value = match value {
            Some(value) if result.is_void() || source.constructs => {
                self.statement(Some(value), out)?;
                None
            }
            Some(value) if self.frame.variant == Variant::Loaded => {
                let value = self.loaded(value)?;
                self.unify(&result, &value.ty)?;
                Some(value)
            }
            Some(value) if self.returned_variable(value).is_some() => {
                let value = self.expr(required(self.returned_variable(value))?)?;
                self.unify(&result, &value.ty)?;
                Some(value)
            }
            Some(value) => {
                let temporaries = self.frame.temporaries.len();
                let is_reference = self.program.is_reference(source.result);
                let value = self.initial(value, &result, is_reference)?;
                let own = &self.frame.temporaries[temporaries..];
                if result.pointee().is_some()
                    && own.iter().any(|&it| self.frame.locals[it].has_address)
                {
                    return refuse("a result that may refer to a constant or a temporary");
                }
                Some(value)
            }
            None => None,
        };
        let built = self.frame.this.clone().filter(|_| source.constructs);
        out.push(StmtKind::Return(value.or(built.map(Expr::deref))).into());
        Ok(())
    }
}

fn label(node: &Node) -> String {
    Names::default().claim(&identifier(&node.text, "label"))
}
