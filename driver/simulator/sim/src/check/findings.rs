//! Keeps the first finding of each sort for each buffer, and words them.

use std::collections::HashSet;
use std::sync::atomic::AtomicU32;

use kpipe_ptx::Space;

use super::record::{Actor, Manner};
use super::speculation::{may_be_merged, may_be_speculated};
use crate::fault::{Code, Failure};
use crate::memory::{View, address};
use crate::observe::{AccessKind, Origin, space_of};
use crate::run::{Prepared, Queue};

/// Each buffer or `malloc` allocation could add one.
const MAX_FINDINGS: usize = 8;

/// A thread at an instruction.
#[derive(Clone, Copy)]
pub struct Step {
    pub block: u32,
    pub thread: usize,
    pub origin: Origin,
}

/// The first access of a race.
#[derive(Clone, Copy)]
pub struct Earlier {
    pub block: u32,
    pub actor: Actor,
    pub manner: Manner,
    /// Whether all that is missing is a proxy fence.
    pub is_ordered: bool,
}

#[derive(Clone, Copy)]
pub enum Flaw {
    Race(AccessKind, Earlier),
    Uninitialized(AccessKind),
    /// The access is to the shared memory of the block with this rank.
    BlockHasEnded(u64),
    /// It reads the result of this `wgmma`.
    SumsInFlight(Origin),
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    code: Code,
    /// Where the buffer or variable starts, in the first block if it is shared.
    buffer: u64,
    /// The load or store that is involved, which may yet be excused.
    excusable: Option<Origin>,
    with_atomic: bool,
}

impl Key {
    fn plain(code: Code, buffer: u64) -> Self {
        Self {
            code,
            buffer,
            excusable: None,
            with_atomic: false,
        }
    }
}

pub struct Findings<'l> {
    launch: &'l Prepared<'l>,
    /// Stands in for shared memory, to name its variables.
    shared: Vec<AtomicU32>,
    keys: HashSet<Key>,
    found: Vec<(Key, Failure)>,
    /// Loads that only guess a word's value for an atomic on it, as at the start of a compare-and-swap loop.
    pub guesses: HashSet<Origin>,
}

impl<'l> Findings<'l> {
    pub fn new(launch: &'l Prepared<'l>) -> Self {
        Self {
            launch,
            shared: launch.new_shared_storage(),
            keys: HashSet::new(),
            found: Vec::new(),
            guesses: HashSet::new(),
        }
    }

    /// Out of bounds there is none, and the launch is about to fault.
    fn view(&self, address: u64) -> Option<(View<'_>, u64)> {
        let (view, buffer) = match space_of(address)? {
            Space::Shared => {
                let view = self.launch.nearest_shared(address, &self.shared)?;
                (view, address::in_block(view.start, 0))
            }
            _ => self
                .launch
                .globals
                .nearest(address)
                .map(|view| (view, view.start))?,
        };
        view.holds(address, 1).then_some((view, buffer))
    }

    fn add(&mut self, key: Key, at: Step, other: Option<Origin>, message: &str, help: &str) {
        let failure = Failure {
            help: Some(help.to_owned()),
            other_site: other.map(|other| self.launch.program.site(other)),
            ..self.launch.fault(
                key.code,
                at.block.into(),
                at.thread as u64,
                at.origin,
                message,
            )
        };
        self.keys.insert(key);
        self.found.push((key, failure));
    }

    fn name(&self, block: u32, actor: Actor, beside: Step) -> String {
        let name = match actor {
            Actor::Mbarrier(_) => return "a bulk copy or an asynchronous store".to_owned(),
            Actor::Queue(Queue::Products, group) => format!("the `wgmma` of warpgroup {group}"),
            Actor::Thread(thread) | Actor::Queue(_, thread) => {
                format!("thread {}", self.launch.thread_name(thread as u64))
            }
        };
        if block == beside.block {
            return name;
        }
        format!("{name} of block {}", self.launch.block_name(block.into()))
    }

    pub fn report(&mut self, at: Step, address: u64, flaw: &Flaw) {
        if let Flaw::SumsInFlight(product) = *flaw {
            let key = Key::plain(Code::Race, 0);
            if !self.keys.contains(&key) {
                let message = "it reads the result of a `wgmma` that may still be writing it";
                self.add(
                    key,
                    at,
                    Some(product),
                    message,
                    "first wait for the product with `wgmma.commit_group` and `wgmma.wait_group`",
                );
            }
            return;
        }
        let Some((view, buffer)) = self.view(address) else {
            return;
        };
        let load = |kind| (kind == AccessKind::Read).then_some(at.origin);
        let key = match *flaw {
            Flaw::Race(kind, Earlier { manner, .. }) => Key {
                excusable: load(kind).or((!manner.writes).then_some(manner.origin)),
                with_atomic: kind.is_atomic() || manner.is_atomic,
                ..Key::plain(Code::Race, buffer)
            },
            Flaw::Uninitialized(_) if buffer == address::reserved_shared() => return,
            Flaw::Uninitialized(kind) => Key {
                excusable: load(kind),
                ..Key::plain(Code::Uninitialized, buffer)
            },
            _ => Key::plain(Code::Race, buffer),
        };
        if self.keys.contains(&key) {
            return;
        }
        let place = format!("offset {} of {}", address - view.start, view.name);
        match *flaw {
            Flaw::Race(kind, earlier) => {
                let message = format!(
                    "its {} at {place} races with the {} by {}",
                    kind.noun(),
                    earlier.manner.kind(earlier.actor).noun(),
                    self.name(earlier.block, earlier.actor, at),
                );
                self.add(
                    key,
                    at,
                    Some(earlier.manner.origin),
                    &message,
                    remedy(at, &earlier),
                );
            }
            Flaw::Uninitialized(kind) => {
                let noun = if kind == AccessKind::Read {
                    "read"
                } else {
                    "atomic update"
                };
                let message = format!("{noun} of uninitialized memory at {place}");
                self.add(
                    key,
                    at,
                    None,
                    &message,
                    "each block's shared memory starts with arbitrary contents",
                );
            }
            Flaw::BlockHasEnded(rank) => {
                let message = format!(
                    "its access at {place} is to block {rank} of its cluster, which has exited"
                );
                self.add(key, at, None, &message, "keep each block alive with the cluster's barrier while others use its shared memory");
            }
            Flaw::SumsInFlight(_) => {}
        }
    }

    pub fn different_barriers(&mut self, barrier: Step, other: Step) {
        self.divergence(barrier, other, None, "waits at another");
    }

    pub fn skipped_barrier(&mut self, barrier: Step, store: Step) {
        self.divergence(barrier, store, Some(store.origin), "goes on without it");
    }

    fn divergence(
        &mut self,
        barrier: Step,
        other: Step,
        excusable: Option<Origin>,
        what_other_does: &str,
    ) {
        let key = Key {
            excusable,
            ..Key::plain(Code::DivergentBarrier, 0)
        };
        if !self.keys.contains(&key) {
            let other_name = self.name(other.block, Actor::Thread(other.thread), barrier);
            let message = format!(
                "waits at a barrier of the whole block, but {other_name} {what_other_does}"
            );
            let help = "a condition around a barrier must be the same for all threads of the block";
            self.add(key, barrier, Some(other.origin), &message, help);
        }
    }

    pub fn take_failures(&mut self) -> Vec<Failure> {
        let program = self.launch.program;
        let mut found = std::mem::take(&mut self.found);
        found.retain(|(key, _)| match key.excusable {
            Some(store) if key.code == Code::DivergentBarrier => !may_be_merged(program, store),
            Some(load) => {
                !(key.with_atomic && self.guesses.contains(&load)
                    || may_be_speculated(program, load))
            }
            None => true,
        });
        // A read that wins a race also finds the memory uninitialized. The race is the cause.
        let races = found.iter().filter(|(key, _)| key.code == Code::Race);
        let raced: HashSet<u64> = races.map(|(key, _)| key.buffer).collect();
        found.retain(|(key, _)| key.code != Code::Uninitialized || !raced.contains(&key.buffer));
        let mut reported = HashSet::new();
        found.retain(|(key, _)| reported.insert((key.code, key.buffer)));
        found
            .into_iter()
            .map(|(_, failure)| failure)
            .take(MAX_FINDINGS)
            .collect()
    }
}

fn remedy(at: Step, earlier: &Earlier) -> &'static str {
    match earlier.actor {
        _ if earlier.is_ordered => {
            "put `fence.proxy.async` after the write, before the threads meet"
        }
        Actor::Mbarrier(_) => {
            "wait for the phase of the mbarrier that the copy reports to, with that phase's parity"
        }
        Actor::Queue(Queue::Copies, _) => {
            "wait for the copy with `cp.async.wait_group` or `wait_all`, and then for the thread with a barrier"
        }
        Actor::Queue(Queue::Products, _) => {
            "wait for the product with `wgmma.wait_group`, and then for its warpgroup with a barrier"
        }
        Actor::Queue(..) => {
            "wait for the copy with `cp.async.bulk.wait_group`, and then for the thread with a barrier"
        }
        _ if earlier.block != at.block => {
            "blocks run in any order: use atomics, another launch, or a device-wide fence and then an atomic flag"
        }
        _ => {
            "put a barrier between them or make both atomic; a lock or flag needs a fence before it is released"
        }
    }
}
