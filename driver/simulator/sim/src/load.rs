//! Loads a module: places its variables, sets their first values and decodes its functions.

use std::collections::{BTreeSet, HashMap};

use kpipe_ptx::{Constant, Linkage, Module, Space, Type, Variable};

use crate::decode::{self, Code, Symbols};
use crate::fault::{Fault, code};
use crate::memory::{Globals, Segment, View, address};
use crate::program::{Function, Placed, Program};
use crate::registers::fixed;
use crate::run::Builtin;

pub fn load(ptx: &str, id: usize, globals: &mut Globals) -> Result<Program, Fault> {
    let syntax = kpipe_ptx::parse(ptx)
        .map_err(|error| Fault::new(code::INVALID_PTX, format!("PTX {error}")))?;
    if syntax.address_size != 64 {
        return Err(Fault::new(
            code::UNSUPPORTED,
            "the simulator runs only PTX that has `.address_size 64`",
        ));
    }
    if id >= address::MAX_MODULES {
        return Err(Fault::new(
            code::OUT_OF_MEMORY,
            format!("the simulator holds at most {id} modules"),
        ));
    }

    let mut placer = Placer::new(id, globals);
    let mut symbols = Symbols {
        module: id,
        functions: function_indices(&syntax),
        ..Symbols::default()
    };
    for (owner, variable) in static_variables(&syntax) {
        let Some(placed) = placer.place(variable)? else {
            continue;
        };
        match owner {
            None => symbols.variables.insert(variable.name.clone(), placed),
            Some(owner) => symbols.scoped_variables.insert(owner, placed),
        };
    }
    let constants = placer.constants;
    let constant_words = constants.new_storage();

    let mut address_taken = BTreeSet::new();
    for (owner, variable) in static_variables(&syntax) {
        let placed = match owner {
            None => symbols.variables.get(&variable.name),
            Some(owner) => symbols.scoped_variables.get(&owner),
        };
        let view = placed.and_then(|placed| match placed.space {
            Space::Const => constants.nearest(placed.generic, &constant_words),
            _ => globals.nearest(placed.generic),
        });
        if let Some(view) = view {
            initialize(variable, &view, &symbols, &mut address_taken)?;
        }
    }

    let (functions, Code { ops, origins }) = decode_functions(&syntax, &symbols);
    address_taken.extend(
        functions
            .iter()
            .flat_map(|function| &function.uses.function_addresses),
    );
    if functions
        .iter()
        .any(|function| matches!(function.builtin, Some(Builtin::Malloc)))
    {
        globals.create_heap()?;
    }
    let variables = symbols.variables;
    Ok(Program {
        id,
        syntax,
        variables,
        constants,
        constant_words,
        functions,
        address_taken,
        ops,
        origins,
    })
}

fn function_indices(syntax: &Module) -> HashMap<String, usize> {
    let mut indices: HashMap<_, _> = syntax
        .functions
        .iter()
        .enumerate()
        .map(|(index, function)| (function.name.clone(), index))
        .collect();
    for alias in &syntax.aliases {
        if let Some(&target) = indices.get(&alias.target) {
            indices.insert(alias.name.clone(), target);
        }
    }
    indices
}

/// The variables that outlive a call. Those declared in a function come with its index and their own.
fn static_variables(syntax: &Module) -> impl Iterator<Item = (Option<(usize, usize)>, &Variable)> {
    let scoped = syntax
        .functions
        .iter()
        .enumerate()
        .flat_map(|(owner, function)| {
            decode::declarations(function)
                .enumerate()
                .map(move |(index, (_, variable))| (Some((owner, index)), variable))
        });
    let all = syntax
        .variables
        .iter()
        .map(|variable| (None, variable))
        .chain(scoped);
    all.filter(|(_, variable)| {
        matches!(variable.space, Space::Global | Space::Const | Space::Shared)
    })
}

struct Placer<'g> {
    globals: &'g mut Globals,
    constants: Segment,
    next_const: u64,
    next_shared: u64,
}

impl<'g> Placer<'g> {
    fn new(module: usize, globals: &'g mut Globals) -> Self {
        let next_shared =
            address::after(address::reserved_shared() + address::RESERVED_SHARED_BYTES);
        Self {
            globals,
            constants: Segment::default(),
            next_const: address::first(Space::Const, module),
            next_shared,
        }
    }

    /// Gives `None` for what has no storage here. Only a function that uses it is refused.
    fn place(&mut self, variable: &Variable) -> Result<Option<Placed>, Fault> {
        let Variable { space, size, .. } = *variable;
        let name = format!("{space} variable `{}`", variable.name);
        let generic = match (space, variable.linkage) {
            _ if matches!(variable.ty, Type::TexRef | Type::SamplerRef | Type::SurfRef) => {
                return Ok(None);
            }
            (Space::Shared, Linkage::Extern) => address::dynamic_shared(),
            (_, Linkage::Extern) => return Ok(None),
            (Space::Global, _) => self.globals.allocate(name, size)?,
            _ => {
                let next = if space == Space::Const {
                    &mut self.next_const
                } else {
                    &mut self.next_shared
                };
                let start = std::mem::replace(next, address::after(*next + size));
                if size >> 28 != 0 || address::space_of(*next) != Some(space) {
                    return Err(Fault::new(
                        code::OUT_OF_MEMORY,
                        format!("no room for the {size} bytes of {name}"),
                    ));
                }
                if space == Space::Const {
                    self.constants.add(name, start, size);
                }
                start
            }
        };
        Ok(Some(Placed {
            space,
            generic,
            size,
        }))
    }
}

fn initialize(
    variable: &Variable,
    view: &View,
    symbols: &Symbols,
    address_taken: &mut BTreeSet<usize>,
) -> Result<(), Fault> {
    let width = variable.ty.bytes() as usize;
    let invalid = |problem: String| {
        Fault::new(
            code::INVALID_PTX,
            format!("PTX line {}: `{}` {problem}", variable.line, variable.name),
        )
    };
    for (index, constant) in &variable.initializer {
        let bits = match constant {
            Constant::Address {
                symbol,
                offset,
                generic,
                mask,
            } => {
                let address = if let Some(&function) = symbols.functions.get(symbol) {
                    address_taken.insert(function);
                    address::of_function(symbols.module, function)
                } else {
                    let undefined = || {
                        invalid(format!(
                            "holds the address of `{symbol}`, which is not defined"
                        ))
                    };
                    let placed = symbols.variables.get(symbol).ok_or_else(undefined)?;
                    placed.generic
                        - if *generic {
                            0
                        } else {
                            address::window(placed.space, symbols.module)
                        }
                };
                let mask = mask.unwrap_or(u64::MAX);
                (address.wrapping_add_signed(*offset) & mask) >> mask.trailing_zeros()
            }
            number => decode::literal_bits(number, variable.ty).unwrap_or_default(),
        };
        let offset = index.saturating_mul(width as u64);
        if !view.holds(view.start.saturating_add(offset), width as u64) {
            return Err(invalid("has more values than elements".to_owned()));
        }
        view.write_bytes(offset, 0, &u128::from(bits).to_le_bytes()[..width]);
    }
    Ok(())
}

/// Device functions get registers of their own. No kernel calls another, so theirs overlap, above those.
fn decode_functions(syntax: &Module, symbols: &Symbols) -> (Vec<Function>, Code) {
    let mut functions: Vec<_> = syntax
        .functions
        .iter()
        .map(|_| Function::default())
        .collect();
    let (mut code, mut first_free) = (Code::default(), fixed::END);
    for entries in [false, true] {
        for (index, function) in syntax
            .functions
            .iter()
            .enumerate()
            .filter(|(_, f)| f.is_entry == entries)
        {
            functions[index] = decode::function(syntax, symbols, index, first_free, &mut code);
            if !function.is_entry {
                first_free = functions[index].slots.end;
            }
        }
    }
    (functions, code)
}
