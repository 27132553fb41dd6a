//! Statements, with the source's blank lines, braces and shared lines.

use super::expressions::COMMA;
use super::types::joined;
use super::{Printer, WIDTH};
use crate::c::{Expr, Form, Loop, Stmt, StmtKind, Storage};
use crate::source::Span;
use crate::spaces::Space;

fn written(at: Option<Span>) -> Option<Span> {
    at.filter(|at| !at.is_in_macro)
}

/// Whether an `else` after it would join an `if` in it.
fn is_open(stmt: &Stmt) -> bool {
    match &stmt.kind {
        StmtKind::If(_, _, otherwise) => otherwise.as_deref().is_none_or(is_open),
        StmtKind::Loop(repeated) => repeated.form != Form::Do && is_open(&repeated.body),
        StmtKind::Switch(_, body) => is_open(body),
        _ => false,
    }
}

fn is_label(stmt: &Stmt) -> bool {
    matches!(stmt.kind, StmtKind::Case(_) | StmtKind::Label(_))
}

fn has_hint(stmt: &Stmt) -> bool {
    matches!(&stmt.kind, StmtKind::Loop(repeated) if repeated.hint.is_some())
}

impl Printer<'_> {
    fn put(&mut self, text: &str) {
        self.scope.text += text;
    }

    /// After a blank line, if the source has one before `at`.
    pub(super) fn start_line(&mut self, at: Option<Span>, indent: &str) {
        if written(at).is_some_and(|at| self.program[at.file].follows_blank_line(at.start)) {
            self.put("\n");
        }
        self.put(&format!("\n{indent}"));
        self.scope.ends_in_comment = false;
    }

    pub(super) fn set_margins(&mut self, at: Option<Span>, indent: &str) {
        if let Some(at) = at {
            self.scope.line_start = at.start;
            self.scope.margins.0 = self.program[at.file].indentation(at.start).to_owned();
        }
        self.scope.margins.1 = indent.to_owned();
    }

    /// Writes the comments before a statement, and goes to where it starts.
    fn approach(&mut self, stmt: &Stmt, at: Option<Span>, may_share_line: bool, indent: &str) {
        if let Some(at) = at {
            self.comments_before(at.file, at.start, indent);
        }
        let shares_line = at.is_some_and(|at| !self.program[at.file].starts_line(at.start));
        if may_share_line && shares_line && !self.scope.ends_in_comment && !has_hint(stmt) {
            self.put(" ");
        } else {
            self.start_line(at, if has_hint(stmt) { "" } else { indent });
        }
    }

    /// Writes braces and what is in them. It stays on one line if the source has it so.
    pub(super) fn block(&mut self, stmts: &[Stmt], at: Option<Span>, indent: &str) {
        let at = written(at);
        let start = self.scope.text.len();
        self.put("{");
        let inner = format!("{indent}{}", self.scope.unit);
        let label = stmts.iter().find(|it| matches!(it.kind, StmtKind::Case(_)));
        let margin = |at: Span, offset| self.program[at.file].indentation(offset);
        let is_deeper = (label.and_then(|it| written(it.at)).zip(at))
            .is_some_and(|(label, at)| margin(label, label.start) != margin(at, at.end));
        let (outer, inner) = match is_deeper {
            true => (inner.clone(), format!("{inner}{}", self.scope.unit)),
            false => (indent.to_owned(), inner),
        };
        let mut last: Option<Span> = None;
        for (index, stmt) in stmts.iter().enumerate() {
            let own =
                written(stmt.at).filter(|own| last.is_none_or(|last| last.start != own.start));
            if let StmtKind::Dropped = stmt.kind {
                self.drop_comments(stmt.at);
                continue;
            }
            let indent = if is_label(stmt) { &outer } else { &inner };
            let follows_own = last.zip(own).is_some_and(|(last, own)| {
                let gap = self.program[own.file].between(last.end.min(own.start), own.start);
                last.file == own.file && !gap.contains(['\n', ')', '{'])
            });
            self.approach(stmt, own, follows_own, indent);
            self.statement(stmt, indent);
            let next = stmts[index + 1..]
                .iter()
                .find(|it| !matches!(it.kind, StmtKind::Dropped));
            if is_label(stmt) && next.is_none_or(|next| matches!(next.kind, StmtKind::Declare(_))) {
                self.put(";");
            }
            if stmt.parts().1.is_empty()
                && !is_label(stmt)
                && next.is_none_or(|it| it.at.is_some() && it.at != stmt.at)
            {
                self.comments_beside(stmt.at.or(last), indent);
            }
            last = written(stmt.at).or(last);
        }
        if let Some(at) = at {
            self.comments_before(at.file, at.end, &inner);
        }
        self.start_line(None, indent);
        self.put("}");
        let was_one_line = at.is_some_and(|at| {
            let source = self.program[at.file].between(at.start, at.end);
            source.starts_with('{') && !source.contains('\n')
        });
        let lines: Vec<_> = self.scope.text[start..].lines().map(str::trim).collect();
        let line = lines.join(" ");
        if (was_one_line || stmts.is_empty())
            && !line.contains("//")
            && !line.contains('#')
            && line.len() + start - self.scope.text[..start].rfind('\n').unwrap_or(0) <= WIDTH
        {
            self.scope.text.truncate(start);
            self.put(if line == "{ }" { "{}" } else { &line });
        }
    }

    fn drop_comments(&mut self, at: Option<Span>) {
        if let Some(at) = written(at) {
            self.scope.comments.retain(|comment| !comment.is_inside(at));
        }
    }

    /// The body of a function, a branch or a loop. Gives whether it ends with a brace.
    pub(super) fn body(&mut self, stmt: &Stmt, needs_braces: bool, indent: &str) -> bool {
        let at = written(stmt.at);
        if let StmtKind::Block(stmts) = &stmt.kind {
            let has_own_line = at.is_some_and(|at| {
                let file = &self.program[at.file];
                file.starts_line(at.start) && file.between(at.start, at.end).starts_with('{')
            });
            self.put(&if has_own_line {
                format!("\n{indent}")
            } else {
                " ".to_owned()
            });
            self.block(stmts, at, indent);
        } else if needs_braces || is_label(stmt) {
            self.put(" ");
            self.block(std::slice::from_ref(stmt), None, indent);
        } else {
            let inner = format!("{indent}{}", self.scope.unit);
            self.approach(stmt, at, true, &inner);
            self.statement(stmt, &inner);
            if stmt.parts().1.is_empty() {
                self.comments_beside(at, &inner);
            }
            return false;
        }
        true
    }

    /// Goes to an `else`, or to the `while` of a `do`.
    fn after_body(&mut self, body: &Stmt, has_brace: bool, indent: &str) {
        let ends_line = written(body.at).is_some_and(|at| {
            let rest = self.program[at.file].between(at.end, at.end + 1);
            matches!(body.kind, StmtKind::Block(_)) && rest.starts_with(['\r', '\n'])
        });
        if has_brace && !ends_line {
            self.put(" ");
        } else {
            self.start_line(None, indent);
        }
    }

    fn statement(&mut self, stmt: &Stmt, indent: &str) {
        self.set_margins(written(stmt.at).filter(|_| !has_hint(stmt)), indent);
        let text = match &stmt.kind {
            StmtKind::Expr(expr) => self.expr(expr, COMMA) + ";",
            StmtKind::Declare(locals) => {
                self.declarations(locals).join(&format!(";\n{indent}")) + ";"
            }
            StmtKind::Case(value) => format!("case {}:", self.converted(value)),
            StmtKind::Label(name) => format!("{name}:"),
            StmtKind::Jump(jump) => format!("{jump};"),
            StmtKind::Return(None) => "return;".to_owned(),
            StmtKind::Return(Some(value)) => format!("return {};", self.converted(value)),
            StmtKind::Dropped => ";".to_owned(),
            StmtKind::Block(stmts) => return self.block(stmts, stmt.at, indent),
            StmtKind::Loop(repeated) => return self.repeated(repeated, indent),
            StmtKind::Switch(value, body) => {
                self.head("switch", value);
                self.body(body, true, indent);
                return;
            }
            StmtKind::If(condition, then, otherwise) => {
                self.head("if", condition);
                let has_brace = self.body(then, otherwise.is_some() && is_open(then), indent);
                let Some(otherwise) = otherwise else {
                    return;
                };
                self.after_body(then, has_brace, indent);
                self.put("else");
                if let StmtKind::If(..) = otherwise.kind {
                    self.put(" ");
                    self.statement(otherwise, indent);
                } else {
                    self.body(otherwise, false, indent);
                }
                return;
            }
        };
        self.put(&text);
    }

    fn head(&mut self, keyword: &str, condition: &Expr) {
        let condition = self.expr(condition, COMMA);
        self.put(&format!("{keyword} ({condition})"));
    }

    fn repeated(&mut self, repeated: &Loop, indent: &str) {
        if let Some((pragma, count)) = &repeated.hint {
            let count = count.map_or(String::new(), |count| format!(" {count}"));
            self.put(&format!("#pragma {pragma}{count}\n{indent}"));
        }
        let mut clause = |expr: &Option<Expr>| {
            expr.as_ref()
                .map_or(String::new(), |it| format!(" {}", self.expr(it, COMMA)))
        };
        let (condition, step) = (clause(&repeated.condition), clause(&repeated.step));
        let head = match (repeated.form, repeated.init.as_ref().map(|init| &init.kind)) {
            (Form::Do, _) => "do".to_owned(),
            (Form::While, _) => format!("while ({})", condition.trim_start()),
            (_, Some(StmtKind::Declare(locals))) => format!(
                "for ({};{condition};{step})",
                self.declarations(locals).concat()
            ),
            (_, Some(StmtKind::Expr(init))) => {
                format!("for ({};{condition};{step})", self.expr(init, COMMA))
            }
            _ => format!("for (;{condition};{step})"),
        };
        self.put(&head);
        let has_brace = self.body(&repeated.body, false, indent);
        if repeated.form == Form::Do {
            self.after_body(&repeated.body, has_brace, indent);
            self.put(&format!("while ({});", condition.trim_start()));
        }
    }

    pub(super) fn local_declarator(
        &mut self,
        number: usize,
        may_be_bool: bool,
    ) -> (String, String) {
        let (local, name) = (&self.scope.locals[number], self.scope.names[number].clone());
        let (base, mut declarator) = match local.storage {
            Storage::Shared => self.declarator(&local.ty, Space::Local, name, &local.extents),
            _ if may_be_bool && !local.has_address && local.extents.is_empty() => {
                self.value_declarator(&local.ty, name)
            }
            _ => self.declarator(&local.ty, Space::Private, name, &local.extents),
        };
        if local.align > 0 {
            declarator += &format!(" __attribute__((aligned({})))", local.align);
        }
        (base, declarator)
    }

    /// As few as their types allow.
    fn declarations(&mut self, locals: &[(usize, Option<Expr>)]) -> Vec<String> {
        let (mut lines, mut last) = (Vec::<String>::new(), None);
        for (number, init) in locals {
            let (base, mut declarator) = self.local_declarator(*number, true);
            if let Some(init) = init {
                let gap = self
                    .line_break(init.at)
                    .map_or(" ".to_owned(), |(line, _)| line);
                declarator += &format!(" ={gap}{}", self.initializer(init));
            }
            match lines.last_mut() {
                _ if self.scope.locals[*number].storage == Storage::Enumerator => {
                    lines.push(format!("enum {{ {declarator} }}"))
                }
                Some(line) if last.as_ref() == Some(&base) => {
                    let is_full =
                        line.len() - line.rfind('\n').unwrap_or(0) + declarator.len() > WIDTH - 10;
                    let (_, margin) = &self.scope.margins;
                    let gap = if is_full {
                        format!("\n{margin}{}", self.scope.unit)
                    } else {
                        " ".to_owned()
                    };
                    *line += &format!(",{gap}{declarator}");
                }
                _ => lines.push(joined((base.clone(), declarator))),
            }
            last = Some(base);
        }
        lines
    }
}
