//! Which accesses come before which: what barriers, warp syncs, fences and flags tell each thread.

use std::mem::take;
use std::rc::Rc;

use super::clock::{Clock, Place, Time};
use super::record::{ACTOR_BITS, Actor, Record};
use crate::program::Scope;
use crate::registers::{LANES, lanes};
use crate::run::BARRIERS;

const SCOPES: [Scope; 3] = [Scope::Block, Scope::Cluster, Scope::Grid];

/// A clock for each [`Scope`].
type ByScope = [Clock; 3];

fn join_each(ours: &mut ByScope, theirs: &ByScope) {
    ours.iter_mut()
        .zip(theirs)
        .for_each(|(ours, theirs)| ours.join(theirs));
}

#[derive(Clone, Default)]
pub struct Knowledge {
    /// What comes before the thread's next access.
    pub seen: Clock,
    /// What a fence has covered, so that a flag can pass it on.
    fenced: ByScope,
    /// What flags have passed on, but which under strict rules waits for a fence on this side.
    unacquired: ByScope,
    /// What a `fence.proxy.async` has covered.
    proxied: Clock,
}

impl Knowledge {
    pub fn join(&mut self, other: &Self) {
        self.seen.join(&other.seen);
        join_each(&mut self.fenced, &other.fenced);
        join_each(&mut self.unacquired, &other.unacquired);
        self.proxied.join(&other.proxied);
    }
}

/// What the strong writes to one word pass on to whoever reads it. The narrower scopes are those of the
/// block that wrote last.
#[derive(Default)]
pub struct Message {
    pub block: u32,
    fenced: ByScope,
}

/// The order among one block's threads, and what they know of other blocks.
pub struct Order {
    block: u32,
    digits: u32,
    pub now: Time,
    /// Threads that know the same share it.
    threads: Vec<Rc<Knowledge>>,
    arrived: [Knowledge; BARRIERS],
    /// Of the barrier that completed last.
    completed: Rc<Knowledge>,
    /// A barrier of the whole block also waits for the threads that exit instead.
    pub exited: Knowledge,
}

impl Order {
    pub fn new(block: u32, blocks: u64, threads: usize) -> Self {
        let block_bits = (u64::BITS - (blocks - 1).leading_zeros()).min(u32::BITS);
        let nothing = Rc::<Knowledge>::default();
        Self {
            block,
            digits: (block_bits + ACTOR_BITS - LANES.ilog2()).div_ceil(5),
            now: 1,
            threads: vec![Rc::clone(&nothing); threads],
            arrived: Default::default(),
            completed: nothing,
            exited: Knowledge::default(),
        }
    }

    fn place(&self, block: u32, actor: usize) -> Place {
        Place {
            warp: (u64::from(block) << ACTOR_BITS | actor as u64) / LANES as u64,
            digits: self.digits,
        }
    }

    /// Knows only what one actor has done up to `time`.
    pub fn clock_of(&self, block: u32, actor: Actor, time: Time) -> Clock {
        Clock::of(
            self.place(block, actor.number()),
            1 << (actor.number() % LANES),
            time,
        )
    }

    fn covers(&self, clock: &Clock, record: Record) -> bool {
        let actor = record.actor_number();
        record.time <= clock.time(self.place(record.block, actor), actor % LANES)
    }

    /// Whether `record` comes before what `thread` of this block does now.
    #[inline]
    pub fn follows(&self, thread: usize, record: Record) -> bool {
        (record.block, record.actor_number()) == (self.block, thread)
            || self.covers(&self.threads[thread].seen, record)
    }

    /// Whether a proxy fence lies between the two, too.
    pub fn follows_across_proxies(&self, thread: usize, record: Record) -> bool {
        self.covers(&self.threads[thread].proxied, record)
    }

    /// All that these lanes know and have done.
    pub fn gather(&mut self, warp: usize, mask: u32) -> Knowledge {
        let mut all = Knowledge::default();
        let mut previous = None;
        for own in lanes(mask).map(|lane| &self.threads[warp * LANES + lane]) {
            if !previous
                .replace(own)
                .is_some_and(|previous| Rc::ptr_eq(own, previous))
            {
                all.join(own);
            }
        }
        all.seen.join(&Clock::of(
            self.place(self.block, warp * LANES),
            mask,
            self.now,
        ));
        self.now = self.now.saturating_add(1);
        all
    }

    /// Changes what these lanes know, once for each run of them that knows the same.
    pub fn learn(&mut self, warp: usize, mask: u32, change: impl Fn(&mut Knowledge)) {
        let mut previous: Option<(Rc<Knowledge>, Rc<Knowledge>)> = None;
        for lane in lanes(mask) {
            let own = &mut self.threads[warp * LANES + lane];
            match &previous {
                Some((before, after)) if Rc::ptr_eq(before, own) => *own = Rc::clone(after),
                _ => {
                    let before = Rc::clone(own);
                    change(Rc::make_mut(own));
                    previous = Some((before, Rc::clone(own)));
                }
            }
        }
    }

    fn assign(&mut self, warp: usize, mask: u32, knowledge: &Rc<Knowledge>) {
        lanes(mask).for_each(|lane| self.threads[warp * LANES + lane] = Rc::clone(knowledge));
    }

    pub fn sync_warp(&mut self, warp: usize, mask: u32) {
        let all = Rc::new(self.gather(warp, mask));
        self.assign(warp, mask, &all);
    }

    pub fn arrive(&mut self, barrier: usize, warp: usize, mask: u32) {
        let all = self.gather(warp, mask);
        self.arrived[barrier].join(&all);
    }

    pub fn exit(&mut self, warp: usize, mask: u32) {
        let all = self.gather(warp, mask);
        self.exited.join(&all);
    }

    pub fn complete(&mut self, barrier: usize, whole_block: bool) {
        let mut completed = take(&mut self.arrived[barrier]);
        if whole_block {
            completed.join(&self.exited);
        }
        self.completed = Rc::new(completed);
    }

    pub fn depart(&mut self, warp: usize, mask: u32) {
        self.assign(warp, mask, &Rc::clone(&self.completed));
    }

    /// Lets `cover` put all that each lane has done and seen into its knowledge.
    fn fence_each(&mut self, warp: usize, mask: u32, cover: impl Fn(&mut Knowledge, Clock)) {
        for thread in lanes(mask).map(|lane| warp * LANES + lane) {
            let own = self.clock_of(self.block, Actor::Thread(thread), self.now);
            cover(Rc::make_mut(&mut self.threads[thread]), own);
        }
        self.now = self.now.saturating_add(1);
    }

    pub fn fence(&mut self, warp: usize, mask: u32, scope: Scope) {
        self.fence_each(warp, mask, |knowledge, mut done| {
            for passed in &knowledge.unacquired[..=scope as usize] {
                knowledge.seen.join(passed);
            }
            done.join(&knowledge.seen);
            knowledge.fenced[..=scope as usize].fill(done);
        });
    }

    pub fn fence_proxies(&mut self, warp: usize, mask: u32) {
        self.fence_each(warp, mask, |knowledge, own| {
            knowledge.proxied.join(&knowledge.seen);
            knowledge.proxied.join(&own);
        });
    }

    pub fn has_fenced(&self, thread: usize) -> bool {
        !self.threads[thread].fenced[Scope::Block as usize].is_empty()
    }

    /// `apart` is the scope that holds both this block and the one that wrote before.
    pub fn send(&self, thread: usize, message: &mut Message, apart: Scope) {
        message.fenced[..apart as usize].fill(Clock::default());
        message.block = self.block;
        join_each(&mut message.fenced, &self.threads[thread].fenced);
    }

    /// Unless the rules are strict, this needs no fence on the reader's side: little CUDA code has one there.
    pub fn receive(&mut self, thread: usize, message: &Message, apart: Scope, is_strict: bool) {
        let knowledge = Rc::make_mut(&mut self.threads[thread]);
        let into = if is_strict {
            &mut knowledge.unacquired[apart as usize]
        } else {
            &mut knowledge.seen
        };
        for scope in SCOPES.into_iter().filter(|&scope| scope >= apart) {
            into.join(&message.fenced[scope as usize]);
        }
    }
}
