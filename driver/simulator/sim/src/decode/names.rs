//! What the names in a function stand for, and the layout of its frame.

use std::collections::HashMap;

use kpipe_ptx::typed::{Instruction, Opcode};
use kpipe_ptx::{Function, Label, Module, Operand, Scope, Space, Variable};

use super::{Decoded, invalid};
use crate::memory::address;
use crate::program::{FrameVariable, Placed, Span, Target};

/// A module's own names.
#[derive(Default)]
pub struct Symbols {
    pub module: usize,
    pub target: Target,
    pub spans_clusters: bool,
    pub functions: HashMap<String, usize>,
    pub variables: HashMap<String, Placed>,
    pub scoped_variables: HashMap<(usize, usize), Placed>,
    /// For each function, the generic address that its `.extern .shared` arrays have.
    pub dynamic_shared: Vec<u64>,
}

/// For a static variable that a function declares: the function's index, and its place in [`declarations`].
pub type Owner = Option<(usize, usize)>;

impl Symbols {
    pub fn define(&mut self, owner: Owner, variable: &Variable, placed: Placed) {
        match owner {
            None => self.variables.insert(variable.name.clone(), placed),
            Some(owner) => self.scoped_variables.insert(owner, placed),
        };
    }
}

/// A function's results, parameters and variables, each with its scope.
pub fn declarations(function: &Function) -> impl Iterator<Item = (usize, &Variable)> {
    let signature = function
        .returns
        .iter()
        .chain(&function.params)
        .map(|variable| (0, variable));
    let scopes = scopes(function).iter().enumerate();
    signature.chain(scopes.flat_map(|(index, scope)| {
        scope
            .variables
            .iter()
            .map(move |variable| (index, variable))
    }))
}

fn scopes(function: &Function) -> &[Scope] {
    function.body.as_ref().map_or(&[], |body| &body.scopes)
}

#[derive(Debug, Clone, Copy)]
pub enum Binding {
    /// `number` tells `%r1` from `%r2` where one declaration makes both.
    Register {
        declaration: usize,
        number: u32,
    },
    Static(Placed),
    /// Part of the frame's variable number `index`.
    Frame {
        index: usize,
        span: Span,
    },
}

pub struct Names<'a> {
    pub syntax: &'a Module,
    pub symbols: &'a Symbols,
    pub index: usize,
    pub function: &'a Function,
    pub instructions: Vec<Instruction<'a>>,
    pub params: Vec<Span>,
    pub returns: Vec<Span>,
    /// The size of the frame's parameter area. Scopes that are not nested share their part of it.
    pub parameter_bytes: u64,
    locals: Vec<FrameVariable>,
    declared: Vec<(&'a Variable, Option<Binding>)>,
    by_name: HashMap<(usize, &'a str), Vec<usize>>,
    module_variables: HashMap<&'a str, &'a Variable>,
}

impl<'a> Names<'a> {
    pub fn new(syntax: &'a Module, symbols: &'a Symbols, index: usize) -> Self {
        let function = &syntax.functions[index];
        let (params, returns, locals, declared, by_name) = Default::default();
        let module_variables = syntax
            .variables
            .iter()
            .map(|variable| (variable.name.as_str(), variable))
            .collect();
        let mut names = Self {
            syntax,
            symbols,
            index,
            function,
            instructions: function
                .instructions()
                .iter()
                .map(kpipe_ptx::Instruction::typed)
                .collect(),
            params,
            returns,
            parameter_bytes: 0,
            locals,
            declared,
            by_name,
            module_variables,
        };
        let mut area_ends = HashMap::new();
        for (declaration, (scope, variable)) in declarations(function).enumerate() {
            let in_signature = declaration < function.returns.len() + function.params.len();
            let mut span = Span {
                offset: 0,
                size: variable.size,
            };
            if !(in_signature && function.is_entry)
                && (in_signature || variable.space == Space::Param)
            {
                let end = names
                    .outwards(scope)
                    .find_map(|scope| area_ends.get(&scope))
                    .copied()
                    .unwrap_or(0u64);
                span.offset = end.next_multiple_of(u64::from(variable.align).max(16));
                let end = span
                    .offset
                    .saturating_add(span.size)
                    .min(1 << 48)
                    .next_multiple_of(16);
                area_ends.insert(scope, end);
                names.parameter_bytes = names.parameter_bytes.max(end);
            }
            if in_signature {
                if declaration < function.returns.len() {
                    &mut names.returns
                } else {
                    &mut names.params
                }
                .push(span);
            }
            let binding = names.bind(
                declaration,
                variable,
                span,
                in_signature && function.is_entry,
            );
            names.declared.push((variable, binding));
            names
                .by_name
                .entry((scope, &variable.name))
                .or_default()
                .push(declaration);
        }
        names
    }

    fn bind(
        &mut self,
        declaration: usize,
        variable: &Variable,
        span: Span,
        is_kernel_param: bool,
    ) -> Option<Binding> {
        let Variable { space, size, .. } = *variable;
        Some(match space {
            _ if is_kernel_param => Binding::Static(Placed {
                space: Space::Param,
                generic: address::kernel_param(declaration),
                size,
            }),
            Space::Reg => Binding::Register {
                declaration,
                number: 0,
            },
            Space::Param => Binding::Frame { index: 0, span },
            Space::Local => {
                let name = format!(
                    "local variable `{}` of `{}`",
                    variable.name, self.function.name
                );
                self.locals.push(FrameVariable {
                    name,
                    size,
                    align: variable.align,
                });
                Binding::Frame {
                    index: self.locals.len(),
                    span,
                }
            }
            _ => Binding::Static(
                *self
                    .symbols
                    .scoped_variables
                    .get(&(self.index, declaration))?,
            ),
        })
    }

    pub fn into_frame(mut self, parameter_bytes: u64) -> Vec<FrameVariable> {
        let name = format!("the parameters of `{}`", self.function.name);
        self.locals.insert(
            0,
            FrameVariable {
                name,
                size: parameter_bytes,
                align: 16,
            },
        );
        self.locals
    }

    fn outwards(&self, scope: usize) -> impl Iterator<Item = usize> {
        std::iter::successors(Some(scope), |&scope| {
            scopes(self.function).get(scope)?.parent
        })
    }

    /// The variable or register that `name` means at an instruction.
    pub fn variable(
        &self,
        name: &'_ str,
        scope: usize,
        instruction: usize,
    ) -> Option<(&'a Variable, Binding)> {
        // `%r12` may be number 12 of `%r<N>`, or number 2 of `%r1<N>`.
        let stem = name.trim_end_matches(|c: char| c.is_ascii_digit()).len();
        let readings = || {
            (stem..=name.len())
                .rev()
                .map(|split| (&name[..split], name[split..].parse::<u32>().ok()))
        };
        for (scope, (base, number)) in self
            .outwards(scope)
            .flat_map(|scope| readings().map(move |reading| (scope, reading)))
        {
            for &declaration in self.by_name.get(&(scope, base)).into_iter().flatten().rev() {
                let (variable, binding) = self.declared[declaration];
                match (variable.count, number, binding) {
                    _ if variable.declared_before > instruction => {}
                    (None, _, _) if base == name => return Some((variable, binding?)),
                    (Some(count), Some(number), Some(Binding::Register { .. }))
                        if number < count =>
                    {
                        return Some((
                            variable,
                            Binding::Register {
                                declaration,
                                number,
                            },
                        ));
                    }
                    _ => {}
                }
            }
        }
        Some((
            self.module_variables.get(name)?,
            Binding::Static(*self.symbols.variables.get(name)?),
        ))
    }

    fn label(&self, name: &str, scope: usize) -> Option<&'a Label> {
        self.outwards(scope)
            .find_map(|scope| scopes(self.function).get(scope)?.labels.get(name))
    }

    /// The instructions that a `bra` or `brx` may go to.
    pub fn jump_targets(&self, instruction: &Instruction) -> Decoded<Vec<usize>> {
        let code = |name: &String| match self.label(name, instruction.syntax.scope) {
            Some(Label::Code(target)) => Ok(*target),
            _ => invalid(format!("there is no label `{name}`")),
        };
        match (instruction.opcode, instruction.syntax.operands.as_slice()) {
            (Opcode::Bra, [Operand::Name(name)]) => Ok(vec![code(name)?]),
            (Opcode::BrxIdx, [_, Operand::Name(name)]) => {
                match self.label(name, instruction.syntax.scope) {
                    Some(Label::BranchTargets(names)) => names.iter().map(code).collect(),
                    _ => invalid(format!("`{name}` is not a `.branchtargets` list")),
                }
            }
            (Opcode::Bra | Opcode::BrxIdx, _) => invalid("the target is not a label"),
            _ => Ok(Vec::new()),
        }
    }
}
