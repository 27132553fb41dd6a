//! Divides a legalized module into units.
//!
//! Separately loaded modules share nothing, so kernels that share a variable which can change, or that
//! may pass each other function pointers, stay in one unit. The work is linear in the units' total size.

use std::collections::{HashMap, HashSet};

use kpipe_formats::unit::{Code, Kernel, Unit};
use kpipe_llvm::ir::{Function, Global, Space};
use kpipe_llvm::{Level, Message, OwnedModule};
use kpipe_passes::{
    INITIALIZER, References, is_for_host, is_for_linker, original_name, run_directly,
};
use kpipe_protocol::names::{KernelFilter, source_name};
use kpipe_protocol::{Program, SourceJob, UnitIr};

use super::{cuda_spellings, signature};
use crate::diagnostics;

/// What ties kernels together.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Bond<'m> {
    Variable(Global<'m>),
    FunctionPointers,
}

fn bond_of(global: Global<'_>) -> Option<Bond<'_>> {
    if let Some(variable) = global.as_variable() {
        let can_change = !variable.is_constant() || variable.is_externally_initialized();
        return (can_change && variable.space() != Space::Shared).then_some(Bond::Variable(global));
    }
    let function = global
        .as_function()
        .filter(|function| !function.is_declaration())?;
    let mut calls = function
        .instructions()
        .into_iter()
        .filter_map(|instruction| instruction.as_call());
    let calls_pointer = calls
        .any(|call| call.called_function().is_none() && call.callee().as_inline_asm().is_none());
    (calls_pointer || (!function.is_kernel() && function.has_address_taken()))
        .then_some(Bond::FunctionPointers)
}

fn is_looked_up(global: Global<'_>) -> bool {
    let is_kernel = global.as_function().is_some_and(Function::is_kernel);
    let is_exported = is_for_linker(global) && !global.is_declaration() && !is_kernel;
    let is_llvms = global.name().starts_with("llvm.");
    is_exported || (!is_llvms && global.as_variable().is_some_and(is_for_host))
}

/// A message counts only if a kernel reaches what it is about, and an error fails only those kernels.
pub fn divide(
    module: &OwnedModule<'_>,
    job: &SourceJob,
    one_module: bool,
    messages: &[Message],
    program: &mut Program,
) {
    let (ir, references) = (module.ir(), References::default());
    let filter = KernelFilter::new(&job.kernel_globs);
    let subject = |message: &Message| ir.global(&message.symbol);
    let errors = messages
        .iter()
        .filter(|message| message.level == Level::Error);
    let refused: HashSet<_> = errors.map(subject).collect();

    let (mut members, mut reached) = (Vec::new(), HashSet::from([None]));
    for kernel in ir.kernels() {
        let name = source_name(&original_name(kernel.global()));
        let spellings = cuda_spellings::of(kernel);
        if kernel.name() != INITIALIZER
            && !spellings
                .iter()
                .chain([&name])
                .any(|name| filter.accepts(name))
        {
            program.left_out.extend([name].into_iter().chain(spellings));
            continue;
        }
        let closure = references.closure(&[kernel.global()]);
        reached.extend(closure.iter().copied().map(Some));
        let is_refused = refused.contains(&None)
            || closure
                .iter()
                .any(|&global| refused.contains(&Some(global)));
        members.push(Member {
            kernel,
            name,
            closure,
            is_refused,
        });
    }
    // A module that stands for its whole file also keeps what only a host or a linker would look up.
    let mut unreached = ir.globals();
    unreached.retain(|&global| one_module && is_looked_up(global));
    reached.extend(references.closure(&unreached).into_iter().map(Some));
    let relevant = messages
        .iter()
        .filter(|message| reached.contains(&subject(message)));
    program
        .diagnostics
        .extend(relevant.map(|message| diagnostics::convert(message, "llvm", &job.source.name)));

    let mut units = Vec::new();
    let groups = if one_module {
        vec![members.iter().collect()]
    } else {
        groups(&members)
    };
    for group in groups {
        let (initializer, kernels): (Vec<&Member<'_>>, Vec<_>) = group
            .iter()
            .partition(|member| member.kernel.name() == INITIALIZER);
        let (bad, good): (Vec<&Member<'_>>, Vec<_>) = kernels.iter().partition(|member| {
            member.is_refused || initializer.iter().any(|first| first.is_refused)
        });
        program
            .refused
            .extend(bad.iter().map(|member| member.name.clone()));
        program.left_out.extend(
            bad.iter()
                .flat_map(|member| cuda_spellings::of(member.kernel)),
        );
        if good.is_empty() && !one_module {
            continue;
        }
        let roots: Vec<_> = good
            .iter()
            .chain(&initializer)
            .map(|member| member.kernel.global())
            .chain(unreached.iter().copied())
            .collect();
        let describe = |member: &&Member<'_>| Kernel {
            signature: signature::describe(member.kernel, &job.source.name),
            resources: None,
        };
        let unit = Unit {
            source: job.source.name.clone(),
            arch: job.arch,
            kernels: good.iter().map(describe).collect(),
            variables: Vec::new(),
            initializer: None,
            code: Code::default(),
            cached: false,
        };
        units.push((unit, roots));
    }
    if !job.options.lines {
        run_directly("forget-lines", ir);
    }
    let extract = |(unit, roots): (Unit, Vec<_>)| {
        let part = module.extract(&references.closure(&roots));
        run_directly("renumber-constants", part.ir());
        UnitIr {
            unit,
            bitcode: part.to_bitcode(),
        }
    };
    program.units = Some(units.into_iter().map(extract).collect());
}

struct Member<'m> {
    kernel: Function<'m>,
    name: String,
    closure: Vec<Global<'m>>,
    is_refused: bool,
}

/// The connected groups, each in the order of the source.
fn groups<'a, 'm>(members: &'a [Member<'m>]) -> Vec<Vec<&'a Member<'m>>> {
    let mut leaders: Vec<_> = (0..members.len()).collect();
    let find = |leaders: &mut [usize], mut index: usize| {
        while leaders[index] != index {
            leaders[index] = leaders[leaders[index]];
            index = leaders[index];
        }
        index
    };
    let (mut bonds, mut first_holder) = (HashMap::new(), HashMap::new());
    for (index, member) in members.iter().enumerate() {
        for &global in &member.closure {
            let Some(bond) = *bonds.entry(global).or_insert_with(|| bond_of(global)) else {
                continue;
            };
            let (ours, theirs) = (
                find(&mut leaders, index),
                find(&mut leaders, *first_holder.entry(bond).or_insert(index)),
            );
            leaders[ours.max(theirs)] = ours.min(theirs);
        }
    }
    let mut groups = vec![Vec::new(); members.len()];
    for (index, member) in members.iter().enumerate() {
        groups[find(&mut leaders, index)].push(member);
    }
    groups.retain(|group| !group.is_empty());
    groups
}
