//! Works out, once, what each kernel's launches have in common.

use std::collections::{BTreeSet, HashMap};

use kpipe_ptx::{ClusterDirectives, Module};

use crate::decode::Symbols;
use crate::fault::Failure;
use crate::memory::{Segment, address};
use crate::program::{Function, Kernel};

pub fn describe_all(
    syntax: &Module,
    clusters: &HashMap<String, ClusterDirectives>,
    symbols: &Symbols,
    functions: &[Function],
    address_taken: &BTreeSet<usize>,
) -> HashMap<String, Result<Kernel, Failure>> {
    let indirect: Vec<_> = address_taken
        .iter()
        .copied()
        .filter(|&index| !syntax.functions[index].is_entry)
        .collect();
    let mut kernels = HashMap::new();
    for (index, entry) in syntax.functions.iter().enumerate() {
        if let Some(&clusters) = clusters.get(&entry.name) {
            let reachable = reachable(functions, &indirect, index);
            kernels.insert(
                entry.name.clone(),
                describe(syntax, clusters, symbols, functions, index, reachable),
            );
        }
    }
    kernels
}

fn describe(
    syntax: &Module,
    clusters: ClusterDirectives,
    symbols: &Symbols,
    functions: &[Function],
    index: usize,
    reachable: BTreeSet<usize>,
) -> Result<Kernel, Failure> {
    let entry = &syntax.functions[index];
    let reached = || reachable.iter().map(|&index| &functions[index]);
    if let Some(refusal) = reached().find_map(|function| function.refusal.clone()) {
        return Err(refusal);
    }

    let mut static_shared = Segment::default();
    let used: BTreeSet<_> = reached()
        .flat_map(|function| &function.uses.shared)
        .collect();
    for (start, size, name) in used {
        static_shared.add(
            format!("shared variable `{}`", source_name(name)),
            *start,
            *size,
        );
    }
    let mut params = Segment::default();
    for (number, param) in entry.params.iter().enumerate() {
        params.add(
            format!("parameter `{}`", param.name),
            address::kernel_param(number),
            param.size,
        );
    }
    Ok(Kernel {
        function: index,
        static_shared,
        dynamic_shared: symbols.dynamic_shared[index],
        uses_reserved_shared: reached().any(|function| function.uses.reserved_shared),
        params,
        clusters,
        reachable,
    })
}

/// `indirect` are the functions that a call through a pointer may reach.
fn reachable(functions: &[Function], indirect: &[usize], kernel: usize) -> BTreeSet<usize> {
    let mut found = BTreeSet::new();
    let mut pending = vec![kernel];
    while let Some(index) = pending.pop() {
        if found.insert(index) {
            let uses = &functions[index].uses;
            pending.extend(&uses.callees);
            if uses.calls_indirectly {
                pending.extend(indirect);
            }
        }
    }
    found
}

/// A variable's name without the function that compilers put before it.
fn source_name(symbol: &str) -> String {
    let demangled = cpp_demangle::Symbol::new(symbol)
        .ok()
        .and_then(|symbol| symbol.demangle().ok());
    let name = demangled
        .as_deref()
        .filter(|_| symbol.starts_with("_Z"))
        .unwrap_or(symbol);
    let name = name
        .rsplit_once("::")
        .or_else(|| name.split_once("_$_"))
        .map_or(name, |(_, last)| last);
    name.to_owned()
}
