//! Loads a module: places its variables, sets their first values and decodes its functions.

mod kernel;
mod shared;

use std::collections::{BTreeSet, HashMap};

use kpipe_ptx::typed::{Modifier, Opcode};
use kpipe_ptx::{ClusterDirectives, Constant, Linkage, Module, Space, Type, Variable};

use crate::decode::{self, Ops, Owner, Symbols};
use crate::fault::{Code, Failure};
use crate::memory::{Globals, Segment, View, address};
use crate::program::{Function, Placed, Program, Target};
use crate::registers::fixed;
use crate::run::Builtin;

/// Cooperative groups keep a size and a counter there.
const GRID_WORKSPACE_BYTES: u64 = 8;

pub fn load(
    parts: &[&str],
    built_for: Option<Target>,
    id: usize,
    globals: &mut Globals,
) -> Result<Program, Failure> {
    let (syntax, clusters) = parse(parts)?;
    if syntax.address_size != 64 {
        return Err(Failure::new(
            Code::Unsupported,
            "the simulator runs only PTX that has `.address_size 64`",
        ));
    }
    let mut placer = Placer::new(id, globals);
    let target = Target::of(&syntax).max(built_for.unwrap_or_default());
    let loaded = place_and_decode(syntax, target, &clusters, &mut placer);
    if loaded.is_err() {
        for variable in placer.global_variables {
            placer.globals.release(variable);
        }
    }
    loaded
}

fn parse(parts: &[&str]) -> Result<(Module, HashMap<String, ClusterDirectives>), Failure> {
    let (mut modules, mut all_clusters) = (Vec::new(), HashMap::new());
    for ptx in parts {
        let (module, clusters) = kpipe_ptx::parse_with_clusters(ptx)
            .map_err(|error| Failure::new(Code::InvalidPtx, format!("PTX {error}")))?;
        modules.push(module);
        all_clusters.extend(clusters);
    }
    let linked = match modules.len() {
        1 => modules.remove(0),
        _ => kpipe_ptx::link(modules),
    };
    Ok((linked, all_clusters))
}

fn place_and_decode(
    syntax: Module,
    target: Target,
    clusters: &HashMap<String, ClusterDirectives>,
    placer: &mut Placer,
) -> Result<Program, Failure> {
    let id = placer.module;
    let mut symbols = Symbols {
        module: id,
        target,
        spans_clusters: spans_clusters(&syntax),
        functions: function_indices(&syntax),
        ..Symbols::default()
    };
    for (owner, variable) in static_variables(&syntax) {
        if let Some(placed) = placer.place(variable)? {
            symbols.define(owner, variable, placed);
        }
    }
    shared::place(&syntax, &mut symbols);
    let constants = std::mem::take(&mut placer.constants);
    let constant_words = constants.new_storage();

    let mut address_taken = BTreeSet::new();
    for (owner, variable) in static_variables(&syntax) {
        let placed = match owner {
            None => symbols.variables.get(&variable.name),
            Some(owner) => symbols.scoped_variables.get(&owner),
        };
        let view = placed.and_then(|placed| match placed.space {
            Space::Const => constants.nearest(placed.generic, &constant_words),
            _ => placer.globals.nearest(placed.generic),
        });
        if let Some(view) = view {
            initialize(variable, &view, &symbols, &mut address_taken)?;
        }
    }

    let (functions, Ops { ops, origins }) = decode_functions(&syntax, &symbols);
    address_taken.extend(
        functions
            .iter()
            .flat_map(|function| &function.uses.function_addresses),
    );
    if functions
        .iter()
        .any(|function| matches!(function.builtin, Some(Builtin::Malloc)))
    {
        placer.globals.create_heap()?;
    }
    let mut grid_workspace = None;
    if functions
        .iter()
        .any(|function| function.uses.grid_workspace)
    {
        let name = "the workspace of the grid's barrier".to_owned();
        grid_workspace = Some(
            placer
                .globals
                .allocate_variable(name, 0, GRID_WORKSPACE_BYTES)?,
        );
        placer.global_variables.extend(grid_workspace);
    }
    let kernels = kernel::describe_all(&syntax, clusters, &symbols, &functions, &address_taken);
    Ok(Program {
        id,
        target: symbols.target,
        spans_clusters: symbols.spans_clusters,
        grid_workspace,
        syntax,

        variables: symbols.variables,
        global_variables: std::mem::take(&mut placer.global_variables),
        kernels,
        constants,
        constant_words,
        functions,
        ops,
        origins,
    })
}

fn spans_clusters(syntax: &Module) -> bool {
    let mut instructions = syntax
        .functions
        .iter()
        .flat_map(|function| function.instructions());
    instructions.any(|instruction| {
        let typed = instruction.typed();
        matches!(
            typed.opcode,
            Opcode::Mapa | Opcode::Getctarank | Opcode::BarrierClusterArrive
        ) || typed.has(Modifier::SharedCluster)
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

/// The variables that outlive a call.
fn static_variables(syntax: &Module) -> impl Iterator<Item = (Owner, &Variable)> {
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

/// Places global and constant variables.
struct Placer<'g> {
    module: usize,
    globals: &'g mut Globals,
    global_variables: Vec<u64>,
    /// Where the global variables so far would end if they were packed.
    global_end: u64,
    constants: Segment,
    next_const: u64,
}

impl<'g> Placer<'g> {
    fn new(module: usize, globals: &'g mut Globals) -> Self {
        Self {
            module,
            globals,
            global_variables: Vec::new(),
            global_end: 0,
            constants: Segment::default(),
            next_const: address::window(Space::Const, module),
        }
    }

    /// Gives `None` for what has no storage here. Only a function that uses it is refused.
    fn place(&mut self, variable: &Variable) -> Result<Option<Placed>, Failure> {
        let Variable {
            space, size, align, ..
        } = *variable;
        let is_opaque = matches!(variable.ty, Type::TexRef | Type::SamplerRef | Type::SurfRef);
        if is_opaque || space == Space::Shared || variable.linkage == Linkage::Extern {
            return Ok(None);
        }
        let name = format!("{space} variable `{}`", variable.name);
        let generic = if space == Space::Global {
            let offset = self.global_end.next_multiple_of(align.into());
            let start = self.globals.allocate_variable(name, offset, size)?;
            self.global_end = offset + size;
            self.global_variables.push(start);
            start
        } else {
            let start = self.next_const.next_multiple_of(align.into());
            self.next_const = start + size + address::GAP;
            if size >> 28 != 0 || address::const_module(self.next_const) != Some(self.module) {
                let message = format!("no room for the {size} bytes of {name}");
                return Err(Failure::new(Code::OutOfMemory, message));
            }
            self.constants.add(name, start, size);
            start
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
) -> Result<(), Failure> {
    let width = variable.ty.bytes() as usize;
    let invalid = |problem: String| {
        Failure::new(
            Code::InvalidPtx,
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
        view.write_bytes(
            view.offset(view.start + offset),
            0,
            &u128::from(bits).to_le_bytes()[..width],
        );
    }
    Ok(())
}

/// Device functions get registers of their own. No kernel calls another, so theirs overlap, above those.
fn decode_functions(syntax: &Module, symbols: &Symbols) -> (Vec<Function>, Ops) {
    let mut functions: Vec<_> = syntax
        .functions
        .iter()
        .map(|_| Function::default())
        .collect();
    let (mut code, mut first_free) = (Ops::default(), fixed::END);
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
