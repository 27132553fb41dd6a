//! Gathers what sources and units give, in an order that doesn't depend on the number of jobs.

use std::collections::{BTreeMap, HashSet};
use std::sync::Mutex;

use kpipe_formats::diagnostic::Failure;

use crate::{Compiled, Progress, lock};

/// The number of a source's job, and that of a unit within it.
pub type Position = (usize, Option<usize>);

pub struct Results<'p> {
    state: Mutex<State>,
    progress: &'p (dyn Fn(Progress) + Sync),
}

struct State {
    parts: BTreeMap<Position, Result<Compiled, Failure>>,
    total: usize,
}

impl<'p> Results<'p> {
    pub fn new(sources: usize, progress: &'p (dyn Fn(Progress) + Sync)) -> Self {
        let state = State {
            parts: BTreeMap::new(),
            total: sources,
        };
        Self {
            state: Mutex::new(state),
            progress,
        }
    }

    /// `new_units` are those that a source was split into.
    pub fn record(&self, position: Position, part: Result<Compiled, Failure>, new_units: usize) {
        let mut state = lock(&self.state);
        state.parts.insert(position, part);
        state.total += new_units;
        (self.progress)(Progress {
            done: state.parts.len(),
            total: state.total,
        });
    }

    /// What several architectures or units have in common is said once.
    pub fn merge(self) -> Result<Compiled, Failure> {
        let mut all = Compiled::default();
        for part in std::mem::take(&mut lock(&self.state).parts).into_values() {
            let part = part?;
            all.output.units.extend(part.output.units);
            all.output.failed.extend(part.output.failed);
            all.output.left_out.extend(part.output.left_out);
            all.output.diagnostics.extend(part.output.diagnostics);
            all.output.inputs.extend(part.output.inputs);
            all.declared.extend(part.declared);
            all.lookups.extend(part.lookups);
            all.shared.extend(part.shared);
            for (diagnostic, subject) in part.subjects {
                all.subjects.entry(diagnostic).or_insert(subject);
            }
        }
        distinct(&mut all.output.left_out);
        distinct(&mut all.output.diagnostics);
        distinct(&mut all.output.inputs);
        all.shared.sort_by_key(|list| list.hash);
        all.shared.dedup_by_key(|list| list.hash);
        Ok(all)
    }
}

fn distinct<T: Clone + Eq + std::hash::Hash>(items: &mut Vec<T>) {
    let mut seen = HashSet::new();
    items.retain(|item| seen.insert(item.clone()));
}
