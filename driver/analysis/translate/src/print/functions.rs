//! A function's head, and the names of its variables.

use super::instances::Instance;
use super::types::joined;
use super::{Printer, Scope, WIDTH};
use crate::c::{Function, Op, StmtKind};
use crate::interface::Parameter;
use crate::names::{Names, identifier, is_keyword};

impl Printer<'_> {
    pub(super) fn function(&mut self, instance: &Instance) -> String {
        let function = &*self.module.functions[instance.function];
        let source = &self.program[function.source];
        let scope = Scope {
            spaces: instance.spaces(self.module),
            locals: &function.locals,
            names: self.local_names(instance, function),
            unit: self.unit(function),
            ..Scope::default()
        };
        self.in_scope(scope, |this| {
            let is_lambda = source.record.is_some_and(|id| this.program[id].lambda);
            let above = this.comments_above(source.named.at.filter(|_| !is_lambda), "");
            this.scope.text =
                above + &this.new_parameters(function) + &this.head_of(instance, function);
            this.expect_comments(source.named.at.filter(|at| !at.is_in_macro));
            this.body(&function.body, true, "");
            std::mem::take(&mut this.scope.text)
        })
    }

    /// How far the source indents the function's statements.
    fn unit(&self, function: &Function) -> String {
        let StmtKind::Block(body) = &function.body.kind else {
            return String::new();
        };
        let own = body
            .iter()
            .filter_map(|stmt| stmt.at)
            .filter(|at| !at.is_in_macro);
        let units = own
            .zip(std::iter::repeat(function.body.at))
            .filter_map(|(first, body)| {
                let file = &self.program[first.file];
                file.indentation(first.start)
                    .strip_prefix(file.indentation(body?.end))
            });
        let shortest = units
            .filter(|unit| !unit.is_empty())
            .min_by_key(|unit| unit.len());
        shortest
            .filter(|unit| unit.len() <= 8)
            .unwrap_or("    ")
            .to_owned()
    }

    /// The source's variables keep their names unless those mean something else that the function needs.
    fn local_names(&self, instance: &Instance, function: &Function) -> Vec<String> {
        let mut taken = Names(self.naming.not_functions.clone());
        let callees = instance.callees(self.module);
        taken.0.extend(
            callees
                .iter()
                .map(|callee| self.naming.functions[callee].clone()),
        );
        function.body.walk_exprs(&mut |expr| {
            if let Op::Builtin(name) = &expr.op {
                taken.0.insert(name.clone());
            }
        });
        let keeps = |local: &crate::c::Local| {
            !local.needs_own_name && !is_keyword(&local.name) && !taken.0.contains(&local.name)
        };
        let kept: Vec<_> = function
            .locals
            .iter()
            .map(|it| keeps(it).then(|| it.name.clone()))
            .collect();
        taken.0.extend(kept.iter().flatten().cloned());
        let names = kept.into_iter().zip(&function.locals);
        names
            .map(|(kept, local)| {
                kept.unwrap_or_else(|| taken.claim(&identifier(&local.name, "argument")))
            })
            .collect()
    }

    /// Tells a kernel's caller what to pass for the parameters that the source lacks.
    fn new_parameters(&mut self, function: &Function) -> String {
        let mut text = String::new();
        for (origin, &number) in function.origins.iter().zip(&function.parameters) {
            let name = &self.scope.names[number];
            match origin {
                Parameter::Part { .. } => {}
                Parameter::DynamicShared => {
                    text += &format!("// `{name}` takes the launch's dynamic shared memory.\n")
                }
                Parameter::Variable(variable) => {
                    let start = if variable.bytes.is_some() {
                        "as the source initializes it"
                    } else {
                        "as zeros"
                    };
                    let (size, source) = (variable.size, &variable.name);
                    text += &format!(
                        "// `{name}` takes a buffer of {size} bytes for the variable `{source}`, which starts {start}.\n"
                    );
                }
            }
        }
        text
    }

    fn head_of(&mut self, instance: &Instance, function: &Function) -> String {
        let is_kernel = self.program[function.source].symbol.is_some();
        let name = self.naming.functions[instance].clone();
        // The parameters go where the name ends, which for a pointer to an array is inside the result's type.
        let head = joined(self.value_declarator(&function.result, format!("{name}\n")));
        let head = format!("{}{head}", if is_kernel { "kernel " } else { "" });
        let (mut text, end) = head
            .split_once('\n')
            .map_or((head.clone(), ""), |(start, end)| (start.to_owned(), end));
        text.push('(');
        let margin = " ".repeat(if text.len() > WIDTH / 2 {
            4
        } else {
            text.len()
        });
        for (index, &number) in function.parameters.iter().enumerate() {
            let (base, declarator) = self.local_declarator(number, !is_kernel);
            let parameter = joined((base, declarator));
            let at = function.locals[number].at.filter(|at| !at.is_in_macro);
            let is_full = text.len() - text.rfind('\n').unwrap_or(0) + parameter.len() + 5 > WIDTH;
            let gap = match self.line_break(at) {
                Some((line, _)) if index == 0 || text.contains("(\n") => line,
                _ if index == 0 => String::new(),
                _ if !is_full => " ".to_owned(),
                _ if text.contains("(\n") => "\n    ".to_owned(),
                _ => format!("\n{margin}"),
            };
            text += &format!("{}{gap}{parameter}", if index == 0 { "" } else { "," });
        }
        let nothing = if function.parameters.is_empty() {
            "void"
        } else {
            ""
        };
        format!("{text}{nothing}){end}")
    }
}
