//! Keeps the first finding of each sort for each buffer, and words them.

use std::collections::HashSet;
use std::sync::atomic::AtomicU32;

use kpipe_ptx::Space;

use super::shadow::{IN_FLIGHT, Record, Thread};
use super::speculation::may_be_speculated;
use crate::fault::{Code, Failure};
use crate::memory::{View, address};
use crate::observe::{AccessKind, Origin, space_of};
use crate::run::Prepared;

/// A thread at an instruction.
#[derive(Clone, Copy)]
pub struct Step {
    pub thread: Thread,
    pub origin: Origin,
}

impl From<&Record> for Step {
    fn from(record: &Record) -> Self {
        Self {
            thread: record.thread,
            origin: record.origin,
        }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
struct Key {
    code: Code,
    /// Where the buffer or variable starts.
    buffer: u64,
    /// The load that is involved, which may yet be excused.
    load: Option<Origin>,
    with_atomic: bool,
}

pub struct Findings<'l> {
    launch: &'l Prepared<'l>,
    /// Stands in for a block's shared memory, to name its variables.
    shared: Vec<AtomicU32>,
    keys: HashSet<Key>,
    found: Vec<(Key, Failure)>,
    /// Loads that only guess a word's value for an atomic on it, as at the start of a compare-and-swap loop.
    pub guesses: HashSet<Origin>,
}

/// Each buffer or `malloc` allocation could add one.
const MAX_FINDINGS: usize = 8;

impl<'l> Findings<'l> {
    pub fn new(launch: &'l Prepared<'l>) -> Self {
        let (keys, found, guesses) = Default::default();
        Self {
            launch,
            shared: launch.shared.new_storage(),
            keys,
            found,
            guesses,
        }
    }

    /// Out of bounds there is none, and the launch is about to fault.
    fn view(&self, address: u64) -> Option<View<'_>> {
        let view = match space_of(address)? {
            Space::Shared => self.launch.shared.nearest(address, &self.shared),
            _ => self.launch.globals.nearest(address),
        };
        view.filter(|view| view.holds(address, 1))
    }

    /// The key and a description of `address`, unless such a finding is known.
    fn first_at(&self, code: Code, address: u64, accesses: &[&Record]) -> Option<(Key, String)> {
        let view = self.view(address)?;
        let load = accesses
            .iter()
            .find(|access| !access.writes())
            .map(|load| load.origin);
        let with_atomic = accesses.iter().any(|access| access.kind.is_atomic());
        let key = Key {
            code,
            buffer: view.start,
            load,
            with_atomic,
        };
        (!self.keys.contains(&key)).then(|| {
            (
                key,
                format!("offset {} of {}", address - view.start, view.name),
            )
        })
    }

    fn add(&mut self, key: Key, at: Step, other: Option<Step>, message: String, help: &str) {
        let fault = Failure {
            help: Some(help.to_owned()),
            other_site: other.map(|other| self.launch.program.site(other.origin)),
            ..self.launch.fault(
                key.code,
                at.thread.block.into(),
                at.thread.index.into(),
                at.origin,
                &message,
            )
        };
        self.keys.insert(key);
        self.found.push((key, fault));
    }

    fn name(&self, thread: Thread, beside: Thread) -> String {
        let name = format!("thread {}", self.launch.thread_name(thread.index.into()));
        if thread.block == beside.block {
            return name;
        }
        format!(
            "{name} of block {}",
            self.launch.block_name(thread.block.into())
        )
    }

    pub fn race(&mut self, word: u64, later: &Record, earlier: &Record) {
        let address = word * 4 + u64::from((later.bits & earlier.bits).trailing_zeros() / 8);
        let Some((key, place)) = self.first_at(Code::Race, address, &[later, earlier]) else {
            return;
        };
        let message = format!(
            "its {} at {place} races with the {} by {}",
            later.kind.noun(),
            earlier.kind.noun(),
            self.name(earlier.thread, later.thread),
        );
        let help = if earlier.time == IN_FLIGHT {
            "wait for the copy with `cp.async.wait_group` or `wait_all`, and then for the thread with a barrier"
        } else if earlier.thread.block != later.thread.block {
            "blocks run in any order: use atomics, another launch, or a device-wide fence and then an atomic flag"
        } else {
            "put a barrier between them or make both atomic; a lock or flag needs a fence before it is released"
        };
        self.add(key, later.into(), Some(earlier.into()), message, help);
    }

    pub fn uninitialized(&mut self, word: u64, read: &Record) {
        let address = word * 4 + u64::from(read.bits.trailing_zeros() / 8);
        let Some((key, place)) = self.first_at(Code::Uninitialized, address, &[read]) else {
            return;
        };
        if key.buffer == address::reserved_shared() {
            return;
        }
        let noun = if read.kind == AccessKind::Read {
            "read"
        } else {
            "atomic update"
        };
        let message = format!("{noun} of uninitialized memory at {place}");
        self.add(
            key,
            read.into(),
            None,
            message,
            "each block's shared memory starts with arbitrary contents",
        );
    }

    pub fn divergence(&mut self, barrier: Step, other: Step, what_other_does: &str) {
        let key = Key {
            code: Code::DivergentBarrier,
            buffer: 0,
            load: None,
            with_atomic: false,
        };
        if !self.keys.contains(&key) {
            let other_name = self.name(other.thread, barrier.thread);
            let message = format!(
                "waits at a barrier of the whole block, but {other_name} {what_other_does}"
            );
            let help = "a condition around a barrier must be the same for all threads of the block";
            self.add(key, barrier, Some(other), message, help);
        }
    }

    pub fn into_faults(mut self) -> Vec<Failure> {
        let excused = |key: &Key, load| {
            key.with_atomic && self.guesses.contains(&load)
                || may_be_speculated(self.launch.program, load)
        };
        self.found
            .retain(|(key, _)| key.load.is_none_or(|load| !excused(key, load)));
        // A read that wins a race also finds the memory uninitialized. The race is the cause.
        let raced: HashSet<u64> = self
            .found
            .iter()
            .filter(|(key, _)| key.code == Code::Race)
            .map(|(key, _)| key.buffer)
            .collect();
        self.found
            .retain(|(key, _)| key.code != Code::Uninitialized || !raced.contains(&key.buffer));
        let mut reported = HashSet::new();
        self.found
            .retain(|(key, _)| reported.insert((key.code, key.buffer)));
        self.found
            .into_iter()
            .map(|(_, fault)| fault)
            .take(MAX_FINDINGS)
            .collect()
    }
}
