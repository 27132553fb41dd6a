//! Watches the simulator, and keeps counters for each instruction.

use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use kpipe_device::{Geometry, Watcher};
use kpipe_formats::stats::{Accesses, Traffic};
use kpipe_formats::unit::Unit;
use kpipe_sim::observe::{BlockObserver, Event, Observer, Origin};

use crate::memory;
use crate::profile::Profile;

#[derive(Clone, Copy, Default)]
pub struct Counters {
    /// Threads that reached the instruction, and those of them whose guard held.
    pub active: u64,
    pub enabled: u64,
    /// Times that the guard held for only a part of a warp's active lanes.
    pub splits: u64,
    pub accesses: Accesses,
    pub traffic: Traffic,
}

/// Makes a [`Profile`] of each launch of the simulator that it is given to.
#[derive(Default)]
pub struct Profiler {
    running: Mutex<HashMap<Origin, Counters>>,
    latest: Mutex<Option<Profile>>,
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl Profiler {
    /// Of the latest launch, which comes after its module's initializer.
    pub fn take(&self) -> Option<Profile> {
        lock(&self.latest).take()
    }
}

impl Watcher for Profiler {
    fn launched(&self, unit: &Unit, entry: &str, geometry: Geometry) {
        let counters = std::mem::take(&mut *lock(&self.running));
        *lock(&self.latest) = Profile::new(unit, entry, geometry, counters);
    }
}

impl Observer for Profiler {
    fn block(&self, _: [u32; 3]) -> Box<dyn BlockObserver + '_> {
        Box::new(Block {
            profiler: self,
            counters: Vec::new(),
        })
    }
}

struct Block<'p> {
    profiler: &'p Profiler,
    /// By function, then by instruction.
    counters: Vec<Vec<Counters>>,
}

fn grow_to<T: Default>(list: &mut Vec<T>, index: usize) -> &mut T {
    if list.len() <= index {
        list.resize_with(index + 1, T::default);
    }
    &mut list[index]
}

impl BlockObserver for Block<'_> {
    fn event(&mut self, at: Origin, _: usize, event: Event) {
        let counters = grow_to(grow_to(&mut self.counters, at.function), at.instruction);
        match event {
            Event::Instruction { active, enabled } => {
                counters.traffic.warp_instructions += 1;
                counters.active += u64::from(active.count_ones());
                counters.enabled += u64::from(enabled.count_ones());
                counters.splits += u64::from(enabled != 0 && enabled != active);
            }
            Event::Access {
                access,
                lanes,
                addresses,
                ..
            } => {
                memory::record(
                    access,
                    lanes,
                    addresses,
                    &mut counters.accesses,
                    &mut counters.traffic,
                );
            }
            _ => {}
        }
    }
}

impl Drop for Block<'_> {
    fn drop(&mut self) {
        let mut running = lock(&self.profiler.running);
        for (function, counters) in self.counters.iter().enumerate() {
            for (instruction, own) in counters
                .iter()
                .enumerate()
                .filter(|(_, own)| own.active > 0)
            {
                let total = running
                    .entry(Origin {
                        function,
                        instruction,
                    })
                    .or_default();
                total.active += own.active;
                total.enabled += own.enabled;
                total.splits += own.splits;
                total.accesses.add(&own.accesses);
                total.traffic.add(&own.traffic);
            }
        }
    }
}
