//! Leaves to the unit's initializer the parts of a variable's first value that PTX can't express.
//!
//! Those are addresses that form a cycle, and arithmetic on addresses other than a forward offset. The back end
//! aborts on some, prints others as zero, and lets a narrowed one overwrite its neighbour (llvm/llvm-project#201217).
//!
//! ```text
//! @only = global ptr @only   =>   @only = global ptr null; __kpipe_initialize: store ptr @only, ptr @only
//! ```

use std::collections::HashSet;

use kpipe_llvm::ir::{Constant, Module, Opcode, Space, Value, Variable};

use super::constant_pointers;
use crate::support::bytes::is_packed_vector;
use crate::support::initializer;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for variable in module
        .variables()
        .into_iter()
        .filter(|variable| !variable.name().starts_with("llvm."))
    {
        if let Some(old) = variable.initializer() {
            let new = map_leaves(module, old, 0, &mut |leaf, _| {
                fold_offset(leaf).unwrap_or(leaf)
            });
            variable.set_initializer(new);
            changed |= new != old;
        }
    }
    let mut search = Search {
        module,
        open: HashSet::new(),
        done: HashSet::new(),
        stores: Vec::new(),
    };
    module
        .variables()
        .into_iter()
        .for_each(|variable| search.visit(variable));
    if search.stores.is_empty() {
        return changed;
    }
    let builder = initializer::at_start(module);
    for &(variable, offset, value) in &search.stores {
        variable.set_constant(false);
        builder
            .store(
                value.value(),
                builder.offset(variable.value(), builder.i64(offset as i64)),
            )
            .set_alignment(1);
    }
    let in_bank: Vec<_> = search
        .stores
        .iter()
        .map(|store| store.0)
        .filter(|variable| variable.space() == Space::Constant)
        .collect();
    if !in_bank.is_empty() {
        constant_pointers::evict(module, &in_bank);
    }
    true
}

/// A depth-first search through the addresses in initializers, which cuts the edges that lead back.
struct Search<'m> {
    module: Module<'m>,
    open: HashSet<Variable<'m>>,
    done: HashSet<Variable<'m>>,
    stores: Vec<(Variable<'m>, u64, Constant<'m>)>,
}

impl<'m> Search<'m> {
    fn visit(&mut self, variable: Variable<'m>) {
        let is_new = !variable.name().starts_with("llvm.") && self.done.insert(variable);
        let Some(first) = variable.initializer().filter(|_| is_new) else {
            return;
        };
        self.open.insert(variable);
        variable.set_initializer(map_leaves(self.module, first, 0, &mut |leaf, offset| {
            let targets = variables_in(leaf.value());
            if !is_expressible(self.module, leaf.value())
                || targets.iter().any(|target| self.open.contains(target))
            {
                self.stores.push((variable, offset, leaf));
                return leaf.ty().zero();
            }
            targets.into_iter().for_each(|target| self.visit(target));
            leaf
        }));
        self.open.remove(&variable);
    }
}

/// Rebuilds `whole` from what `map` gives for each part and its offset. Plain data is one part.
fn map_leaves<'m>(
    module: Module<'m>,
    whole: Constant<'m>,
    offset: u64,
    map: &mut dyn FnMut(Constant<'m>, u64) -> Constant<'m>,
) -> Constant<'m> {
    let is_list = whole.opcode().is_none()
        && whole.as_global().is_none()
        && whole.operands().next().is_some();
    if !is_list || is_packed_vector(whole.ty()) || whole.element(0).is_none() {
        return map(whole, offset);
    }
    let old = whole.elements();
    let new: Vec<_> = (0..)
        .zip(&old)
        .map(|(index, &part)| {
            map_leaves(
                module,
                part,
                offset + module.offset_of(whole.ty(), index),
                map,
            )
        })
        .collect();
    if new == old {
        whole
    } else {
        Constant::aggregate(whole.ty(), &new)
    }
}

pub fn variables_in(constant: Value<'_>) -> Vec<Variable<'_>> {
    match constant.as_global() {
        Some(global) => global.as_variable().into_iter().collect(),
        None => constant.operands().flat_map(variables_in).collect(),
    }
}

/// `ptrtoint(p) + n` as `ptrtoint(p + n)`, which PTX can express.
fn fold_offset(leaf: Constant<'_>) -> Option<Constant<'_>> {
    (leaf.opcode() == Some(Opcode::Add) && leaf.ty().int_bits() == Some(64)).then_some(())?;
    let (address, bytes) = (leaf.operand(0), leaf.operand(1));
    (address.opcode() == Some(Opcode::PtrToInt) && bytes.as_int().is_some()).then_some(())?;
    Some(
        address
            .operand(0)
            .as_constant()?
            .offset(bytes.as_constant()?)
            .pointer_cast(leaf.ty()),
    )
}

fn is_expressible<'m>(module: Module<'m>, value: Value<'m>) -> bool {
    let inner = || is_expressible(module, value.operand(0));
    match value.opcode() {
        None => {
            !is_packed_vector(value.ty()) || value.operands().all(|lane| lane.opcode().is_none())
        }
        Some(Opcode::GetElementPtr) => {
            inner()
                && value
                    .operands()
                    .skip(1)
                    .all(|index| index.as_int().is_some_and(|index| index >= 0))
        }
        Some(Opcode::AddrSpaceCast) => inner() && value.ty().space() == Some(Space::Generic),
        Some(Opcode::PtrToInt) => inner() && module.bits_of(value.ty()) == 64,
        Some(Opcode::IntToPtr) => value.operand(0).as_int().is_some(),
        Some(_) => false,
    }
}
