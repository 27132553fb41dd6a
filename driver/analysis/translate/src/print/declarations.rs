//! Structs, typedefs, enumerations and constants. Each is declared when it is first named.

use super::types::joined;
use super::{Printer, Scope};
use crate::c::{Record, Scalar};
use crate::source::{EnumId, RecordId, TypeId, Value, VariableId};
use crate::spaces::Space;

/// Joins neighbours of one line each into paragraphs.
pub fn grouped(declarations: Vec<String>) -> Vec<String> {
    let mut paragraphs: Vec<String> = Vec::new();
    let mut was_short = false;
    for declaration in declarations {
        let is_short = !declaration.contains('\n');
        match paragraphs.last_mut().filter(|_| is_short && was_short) {
            Some(paragraph) => *paragraph += &format!("\n{declaration}"),
            None => paragraphs.push(declaration),
        }
        was_short = is_short;
    }
    paragraphs
}

fn outermost<'p>(spaces: &[Space]) -> Scope<'p> {
    Scope {
        spaces: [&Space::ALL, spaces].concat(),
        unit: "    ".to_owned(),
        ..Scope::default()
    }
}

impl Printer<'_> {
    /// A struct has a copy for each choice of spaces for its pointers. The first keeps the plain name.
    fn copy_name(&mut self, id: RecordId, spaces: &[Space]) -> String {
        let key = (id, spaces.to_vec());
        if !self.structs.contains_key(&key) {
            let mut name = self.naming.records[&id].clone();
            if self.structs.keys().any(|(other, _)| *other == id) {
                let mut words: Vec<_> = spaces.iter().map(|space| space.name()).collect();
                words.dedup();
                name = self
                    .naming
                    .all
                    .claim_global(&format!("{name}_{}", words.join("_")));
            }
            self.structs.insert(key.clone(), name);
        }
        self.structs[&key].clone()
    }

    fn keyword(&self, id: RecordId) -> &'static str {
        if self.program[id].union {
            "union"
        } else {
            "struct"
        }
    }

    /// Names a struct that need not be defined yet.
    pub(super) fn struct_tag(&mut self, id: RecordId, spaces: Vec<Space>) -> String {
        if self
            .module
            .records
            .get(&id)
            .is_some_and(|it| it.helper.is_some())
        {
            return self.struct_name(id, spaces);
        }
        let tag = format!("{} {}", self.keyword(id), self.copy_name(id, &spaces));
        self.deferred.push((id, spaces));
        tag
    }

    pub(super) fn define_deferred(&mut self) {
        while let Some((id, spaces)) = self.deferred.pop() {
            self.struct_name(id, spaces);
        }
    }

    pub(super) fn struct_name(&mut self, id: RecordId, spaces: Vec<Space>) -> String {
        let record = self.module.records.get(&id);
        if let Some(helper) = record.and_then(|record| record.helper) {
            self.mention(helper);
            return helper.to_owned();
        }
        let name = self.copy_name(id, &spaces);
        if self.declared.insert(name.clone()) {
            let scope = Scope {
                is_struct: true,
                ..outermost(&spaces)
            };
            let definition = match record {
                Some(record) => self.in_scope(scope, |this| this.define_struct(id, record, &name)),
                None => format!("typedef {} {name} {name};", self.keyword(id)),
            };
            self.declarations.push(definition);
        }
        name
    }

    fn define_struct(&mut self, id: RecordId, record: &Record, name: &str) -> String {
        let aligned = |align: Option<u64>| {
            align.map_or(String::new(), |it| {
                format!(" __attribute__((aligned({it})))")
            })
        };
        let packed = if record.is_packed {
            " __attribute__((packed))"
        } else {
            ""
        };
        let at = self.program[id]
            .named
            .at
            .filter(|_| !self.program[id].lambda);
        let mut text = self.comments_above(at, "");
        text += &format!(
            "typedef {}{packed}{} {name} {{",
            self.keyword(id),
            aligned(record.align)
        );
        let mut last = None;
        for member in &record.members {
            let declarator = self.declarator(
                &member.ty,
                Space::Private,
                member.name.clone(),
                &member.extents,
            );
            let declared = member
                .at
                .map(|at| (at.start, at.is_in_macro, declarator.0.clone()));
            if declared.is_some() && declared == last {
                text.pop();
                text += &format!(", {}", declarator.1);
            } else {
                text += &format!(
                    "\n{}    {}",
                    self.comments_above(member.at, "    "),
                    joined(declarator)
                );
            }
            let comment = self.comment_after(member.at);
            text += &format!("{};{comment}", aligned(member.align));
            last = declared.filter(|_| comment.is_empty());
        }
        if record.members.is_empty() {
            text += "\n    char unused;";
        }
        text + &format!("\n}} {name};")
    }

    /// The user's name for a type that OpenCL calls `plain`.
    pub(super) fn alias(&mut self, id: TypeId, plain: &str) -> Option<String> {
        let source = self.program[id].alias.as_ref()?;
        let name = self.naming.aliases.get(&source.qualified())?.clone();
        let line = format!("typedef {plain} {name};");
        if self.declared.insert(name.clone()) {
            self.declared.insert(line.clone());
            let text = self.comments_above(source.at, "") + &line + &self.comment_after(source.at);
            self.declarations.push(text);
        }
        // Enumerations in a template's instances share a name, and may differ in type.
        self.declared.contains(&line).then_some(name)
    }

    pub(super) fn enumerator(&mut self, id: EnumId, index: usize) -> String {
        let name = |this: &Self, index| this.naming.enumerators[&(id, index)].clone();
        if self.declared.insert(name(self, 0)) {
            let source = &self.program[id];
            let mut text = self.comments_above(source.named.at, "") + "enum {";
            for (index, member) in source.members.iter().enumerate() {
                let Some(Value::Int(bits)) = member.value else {
                    continue;
                };
                let (above, after) = (
                    self.comments_above(member.named.at, "    "),
                    self.comment_after(member.named.at),
                );
                text += &format!(
                    "\n{above}    {} = {},{after}",
                    name(self, index),
                    Scalar::Long.wrap(bits)
                );
            }
            self.declarations.push(text + "\n};");
        }
        name(self, index)
    }

    pub(super) fn constant(&mut self, id: VariableId) -> String {
        let name = self.naming.constants[&id].clone();
        if self.declared.insert(name.clone()) {
            let (source, constant) = (&self.program[id], &self.module.constants[&id]);
            let line = self.in_scope(outermost(&[]), |this| {
                this.set_margins(source.named.at, "");
                let init = this.initializer(&constant.init);
                if constant.is_enumerator() {
                    return format!("enum {{ {name} = {init} }};");
                }
                let declared = joined(this.declarator(
                    &constant.ty,
                    Space::Constant,
                    name.clone(),
                    &constant.extents,
                ));
                match source.align {
                    0 => format!("{declared} = {init};"),
                    align => format!("{declared} __attribute__((aligned({align}))) = {init};"),
                }
            });
            let text = self.comments_above(source.named.at, "")
                + &line
                + &self.comment_after(source.named.at);
            self.declarations.push(text);
        }
        name
    }
}
