//! Finds a barrier of the whole block that its threads don't all pass together.
//!
//! To exit before a barrier is allowed. To go round it is not, and shows in two ways: threads meet at
//! different instructions, or one that missed the barrier made a store that the others make after it.

use super::findings::Step;
use crate::observe::Origin;

#[derive(Default)]
pub struct Divergence {
    /// The first arrival at the barrier that is under way.
    arrival: Option<Step>,
    /// Each thread's latest store since it last came to a barrier.
    stores: Vec<Option<Step>>,
    /// Those of the threads that have exited, each with the first barrier that it missed.
    leavers: Vec<(Step, Option<Step>)>,
}

impl Divergence {
    pub fn new(threads: usize) -> Self {
        Self {
            stores: vec![None; threads],
            ..Self::default()
        }
    }

    /// Gives an earlier arrival at another instruction.
    pub fn arrive(&mut self, step: Step) -> Option<Step> {
        Some(*self.arrival.get_or_insert(step)).filter(|first| first.origin != step.origin)
    }

    pub fn complete(&mut self) {
        let barrier = self.arrival.take();
        self.leavers
            .iter_mut()
            .for_each(|(_, missed)| *missed = missed.or(barrier));
        self.stores.fill(None);
    }

    pub fn store(&mut self, step: Step) {
        self.stores[step.thread] = Some(step);
    }

    pub fn exit(&mut self, thread: usize) {
        if let Some(store) = self.stores[thread]
            && self
                .leavers
                .iter()
                .all(|(known, _)| known.origin != store.origin)
        {
            self.leavers.push((store, None));
        }
    }

    /// A barrier, and the store at `origin` of a thread that got there without passing it.
    pub fn skipped_before(&self, origin: Origin) -> Option<(Step, Step)> {
        let (store, missed) = self
            .leavers
            .iter()
            .find(|(store, _)| store.origin == origin)?;
        Some(((*missed)?, *store))
    }
}
