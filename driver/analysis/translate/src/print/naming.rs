//! Names at the program's scope. Each keeps the source's, with only as much added as tells it from its namesakes.

use std::collections::{HashMap, HashSet};

use super::instances::Instance;
use crate::c::Module;
use crate::names::{Names, identifier, is_builtin, is_keyword, words};
use crate::source::{EnumId, Function, Named, Program, RecordId, TypeKind, VariableId};

const OPERATORS: &str = "+ add - sub * mul / div % mod ^ xor & and | or ~ complement ! not = assign < lt > gt \
    += add_assign -= sub_assign *= mul_assign /= div_assign %= mod_assign ^= xor_assign &= and_assign |= or_assign \
    << shl >> shr <<= shl_assign >>= shr_assign == eq != ne <= le >= ge && both || either ++ increment \
    -- decrement -> arrow () call [] at";

#[derive(Default)]
pub struct Naming {
    pub all: Names,
    /// Those that no local may hide: all but the functions'.
    pub not_functions: HashSet<String>,
    /// The macros that can be kept, since nothing else has their names.
    pub macros: HashSet<String>,
    pub functions: HashMap<Instance, String>,
    pub records: HashMap<RecordId, String>,
    pub constants: HashMap<VariableId, String>,
    pub enumerators: HashMap<(EnumId, usize), String>,
    /// By their whole names in the source.
    pub aliases: HashMap<String, String>,
}

/// A name, and what can be added to it.
struct Wish {
    name: String,
    scope: String,
    details: Vec<String>,
}

impl Wish {
    fn of(named: &Named, otherwise: &str, details: Vec<String>) -> Self {
        let name = identifier(&named.name, otherwise);
        Self {
            name: if named.system {
                format!("cuda_{name}")
            } else {
                name
            },
            scope: named.scopes.first().map_or(String::new(), |it| words(it)),
            details,
        }
    }
}

fn joined(one: &str, other: &str) -> String {
    let gap = if one.is_empty() || other.is_empty() {
        ""
    } else {
        "_"
    };
    format!("{one}{gap}{other}")
}

impl Naming {
    pub fn new(program: &Program, module: &Module, instances: &[Instance]) -> Self {
        let mut naming = Self::default();
        naming.choose_macros(program);
        let source = |instance: &Instance| &program[module.functions[instance.function].source];
        let (kernels, others): (Vec<_>, _) =
            instances.iter().partition(|it| source(it).symbol.is_some());
        naming.name_functions(program, module, kernels);
        naming.name_types_and_constants(program, module);
        naming.not_functions = naming.all.0.clone();
        for kernel in naming.functions.values() {
            naming.not_functions.remove(kernel);
        }
        naming.name_functions(program, module, others);
        naming
    }

    fn choose_macros(&mut self, program: &Program) {
        let fields = program.records.iter().flat_map(|it| &it.fields);
        let mut used: HashSet<_> = fields.map(|field| field.name.as_str()).collect();
        used.extend(program.functions.iter().map(|it| it.named.name.as_str()));
        used.extend(program.variables.iter().map(|it| it.named.name.as_str()));
        used.extend("x y z w base outer part unused aligned packed unroll nounroll".split(' '));
        for used_macro in program
            .nodes
            .iter()
            .filter_map(|node| node.expands.as_ref())
        {
            let name = used_macro.name.as_str();
            let is_free = || !name.starts_with("__") && !is_keyword(name) && !is_builtin(name);
            if !used_macro.system && used.insert(name) && is_free() {
                self.macros.insert(name.to_owned());
                self.all.0.insert(name.to_owned());
            }
        }
    }

    fn grant<K>(&mut self, wishes: Vec<(K, Wish)>) -> Vec<(K, String)> {
        let mut names: Vec<_> = wishes.iter().map(|(_, wish)| wish.name.clone()).collect();
        let rounds = wishes.iter().map(|(_, wish)| wish.details.len()).max();
        for round in 0..=rounds.unwrap_or(0) {
            let addition = |wish: &'_ Wish| match round {
                0 => wish.scope.clone(),
                _ => wish.details.get(round - 1).cloned().unwrap_or_default(),
            };
            let mut additions: HashMap<String, HashSet<String>> = HashMap::new();
            for (name, (_, wish)) in names.iter().zip(&wishes) {
                additions
                    .entry(name.clone())
                    .or_default()
                    .insert(addition(wish));
            }
            for (name, (_, wish)) in names.iter_mut().zip(&wishes) {
                match round {
                    _ if additions[name].len() == 1 => {}
                    0 => *name = joined(&addition(wish), name),
                    _ => *name = joined(name, &addition(wish)),
                }
            }
        }
        let granted = wishes.into_iter().zip(names);
        granted
            .map(|((key, _), name)| (key, self.all.claim_global(&name)))
            .collect()
    }

    fn name_types_and_constants(&mut self, program: &Program, module: &Module) {
        let mut ids: Vec<_> = module.constants.keys().copied().collect();
        ids.sort();
        let wish = |id: VariableId| {
            let mut wish = Wish::of(&program[id].named, "constant", Vec::new());
            // `warpSize` needs no mark.
            wish.name = identifier(&program[id].named.name, "constant");
            (id, wish)
        };
        self.constants = self
            .grant(ids.into_iter().map(wish).collect())
            .into_iter()
            .collect();

        let mut wishes = Vec::new();
        for (id, source) in program
            .enums
            .iter()
            .enumerate()
            .filter(|it| !it.1.named.system)
        {
            for (index, member) in source.members.iter().enumerate() {
                wishes.push((
                    (EnumId(id), index),
                    Wish::of(&member.named, "member", Vec::new()),
                ));
            }
        }
        self.enumerators = self.grant(wishes).into_iter().collect();

        let mut wishes = Vec::new();
        for (id, source) in (0..).map(RecordId).zip(&program.records) {
            let mut wish = Wish::of(&source.named, "unnamed", vec![short(&source.arguments)]);
            if source.lambda {
                wish.name = format!("{}_closure", lambda_name(program, id));
            }
            match module.records.get(&id).map(|record| record.helper) {
                Some(Some(helper)) => drop(self.records.insert(id, helper.to_owned())),
                _ => wishes.push((id, wish)),
            }
        }
        let granted = self.grant(wishes);
        self.records.extend(granted);

        let mut wishes: Vec<(String, Wish)> = Vec::new();
        for alias in program.aliases().filter(|alias| !alias.system) {
            let is_records = program.records.iter().any(|it| it.named.name == alias.name);
            if !is_records && wishes.iter().all(|(known, _)| *known != alias.qualified()) {
                wishes.push((alias.qualified(), Wish::of(alias, "number", Vec::new())));
            }
        }
        // A typedef that only spells one of OpenCL's own names, such as `uint`, isn't needed.
        wishes.retain(|(_, wish)| !is_keyword(&wish.name));
        self.aliases = self.grant(wishes).into_iter().collect();
    }

    fn name_functions(&mut self, program: &Program, module: &Module, instances: Vec<&Instance>) {
        let mut wishes = Vec::new();
        for instance in instances {
            let function = &module.functions[instance.function];
            let source = &program[function.source];
            let types = source
                .parameters
                .iter()
                .map(|&it| short(&program[program[it].ty].spelling));
            let mut details = vec![short(&source.arguments)];
            details.extend(types);
            details.extend(instance.chosen.iter().map(|space| space.name().to_owned()));
            let mut wish = Wish::of(&source.named, "function", details);
            if let Some(name) = self.member_name(program, source) {
                (wish.name, wish.scope) = (name, String::new());
            } else if source.symbol.is_some() {
                wish.name = joined(&wish.name, &std::mem::take(&mut wish.details[0]));
            }
            wishes.push((instance.clone(), wish));
        }
        let granted = self.grant(wishes);
        self.functions.extend(granted);
    }

    /// For a method or an operator: `Vec_length`, `float2_add`.
    fn member_name(&self, program: &Program, source: &Function) -> Option<String> {
        let own = match source.operator.as_deref() {
            Some("-") if source.parameters.len() + usize::from(source.this.is_some()) == 1 => {
                "negate".to_owned()
            }
            Some(operator) => {
                let mut names = OPERATORS.split(' ').skip_while(|word| *word != operator);
                names.nth(1).unwrap_or("operator").to_owned()
            }
            None if source.constructs => "make".to_owned(),
            None if source.converts => format!("to_{}", short(&program[source.result].spelling)),
            None => identifier(&source.named.name, "method"),
        };
        let owner = match source.record {
            Some(id) if program[id].lambda => lambda_name(program, id),
            Some(id) => self.records.get(&id)?.clone(),
            None if source.operator.is_some() => {
                let types = source.parameters.iter().map(|&it| &program[program[it].ty]);
                let is_class = |ty: &&crate::source::Type| {
                    matches!(ty.kind, TypeKind::Record | TypeKind::Reference)
                };
                short(
                    &types
                        .clone()
                        .find(is_class)
                        .or(types.clone().next())?
                        .spelling,
                )
            }
            None => return None,
        };
        Some(joined(&owner, &own))
    }
}

/// A type or a list of them, as a part of a name.
fn short(spelling: &str) -> String {
    let spelling = spelling
        .replace("long long", "long")
        .replace("unsigned ", "u");
    let words = words(&spelling);
    let is_idle = |word: &&str| !matches!(*word, "const" | "restrict" | "struct" | "signed" | "nv");
    let mut short = words
        .split('_')
        .filter(is_idle)
        .collect::<Vec<_>>()
        .join("_");
    while short.len() > 48 {
        short.truncate(short.rfind('_').unwrap_or(0));
    }
    short
}

/// That of the variable that holds it.
fn lambda_name(program: &Program, id: RecordId) -> String {
    let mut holders = program.variables.iter().filter(|it| it.init.is_some());
    let holder = holders.find(|variable| program.record_in(variable.ty) == Some(id));
    identifier(holder.map_or("", |it| &it.named.name), "lambda")
}
