//! Joins modules that were compiled apart.

use std::collections::{HashMap, HashSet};

use crate::module::merge_declarations;
use crate::{Constant, Function, Label, Linkage, Module, Operand, Variable};

/// One module in which each declaration is its definition, if any part has one. A private name that another part
/// uses too gets its part's number as a suffix.
pub fn link(mut parts: Vec<Module>) -> Module {
    let names: Vec<HashSet<String>> = parts
        .iter()
        .map(|part| symbols(part).map(|(name, _)| name.clone()).collect())
        .collect();
    for (number, part) in parts.iter_mut().enumerate() {
        let is_shared = |name: &String| names.iter().filter(|set| set.contains(name)).count() > 1;
        let clashing = symbols(part)
            .filter(|(name, linkage)| *linkage == Linkage::Private && is_shared(name))
            .map(|(name, _)| (name.clone(), format!("{name}${number}")));
        Renames(clashing.collect()).module(part);
    }
    let mut parts = parts.into_iter();
    let mut linked = parts.next().unwrap_or_default();
    for part in parts {
        append(&mut linked, part);
    }
    linked.functions = merge_declarations(linked.functions, |f| (&f.name, f.body.is_some()));
    linked.variables = merge_declarations(linked.variables, |v| {
        (&v.name, v.linkage != Linkage::Extern)
    });
    linked
}

fn symbols(module: &Module) -> impl Iterator<Item = (&String, Linkage)> {
    let functions = module.functions.iter().map(|f| (&f.name, f.linkage));
    functions.chain(module.variables.iter().map(|v| (&v.name, v.linkage)))
}

fn append(linked: &mut Module, mut part: Module) {
    let first_file = linked
        .files
        .keys()
        .next_back()
        .map_or(0, |last| last.saturating_add(1));
    let first_loc = linked.locs.len();
    for (number, name) in part.files {
        linked.files.insert(number.saturating_add(first_file), name);
    }
    for mut loc in part.locs {
        loc.file = loc.file.saturating_add(first_file);
        loc.inlined_at = loc.inlined_at.map(|index| index + first_loc);
        linked.locs.push(loc);
    }
    for body in part.functions.iter_mut().flat_map(|f| &mut f.body) {
        for instruction in &mut body.instructions {
            instruction.loc = instruction.loc.map(|index| index + first_loc);
        }
    }
    linked.version = linked.version.max(part.version);
    linked.functions.append(&mut part.functions);
    linked.variables.append(&mut part.variables);
    linked.aliases.append(&mut part.aliases);
}

/// New names by old ones. A local that hides one is renamed alike, so that it still hides it.
struct Renames(HashMap<String, String>);

impl Renames {
    fn name(&self, name: &mut String) {
        if let Some(new) = self.0.get(name) {
            name.clone_from(new);
        }
    }

    fn module(&self, module: &mut Module) {
        module.variables.iter_mut().for_each(|v| self.variable(v));
        module.functions.iter_mut().for_each(|f| self.function(f));
        for alias in &mut module.aliases {
            self.name(&mut alias.name);
            self.name(&mut alias.target);
        }
    }

    fn variable(&self, variable: &mut Variable) {
        self.name(&mut variable.name);
        for (_, constant) in &mut variable.initializer {
            if let Constant::Address { symbol, .. } = constant {
                self.name(symbol);
            }
        }
    }

    fn function(&self, function: &mut Function) {
        self.name(&mut function.name);
        for param in function.params.iter_mut().chain(&mut function.returns) {
            self.variable(param);
        }
        let Some(body) = &mut function.body else {
            return;
        };
        for scope in &mut body.scopes {
            scope.variables.iter_mut().for_each(|v| self.variable(v));
            for label in scope.labels.values_mut() {
                if let Label::CallTargets(targets) = label {
                    targets.iter_mut().for_each(|target| self.name(target));
                }
            }
        }
        for instruction in &mut body.instructions {
            instruction
                .operands
                .iter_mut()
                .for_each(|o| self.operand(o));
        }
    }

    fn operand(&self, operand: &mut Operand) {
        match operand {
            Operand::Name(name)
            | Operand::Component(name, _)
            | Operand::Element(name, _)
            | Operand::Constant(Constant::Address { symbol: name, .. })
            | Operand::Address {
                base: Some(name), ..
            } => self.name(name),
            Operand::Coordinates(inner) | Operand::Vector(inner) | Operand::List(inner) => {
                inner.iter_mut().for_each(|operand| self.operand(operand));
            }
            _ => {}
        }
    }
}
