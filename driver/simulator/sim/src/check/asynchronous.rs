//! How threads learn that asynchronous operations are over: by groups, or by an mbarrier's phases.

use std::collections::VecDeque;

use super::clock::Time;
use super::order::Knowledge;
use super::record::{Actor, Stamp};
use super::{Checker, ClusterState};
use crate::registers::{LANES, lanes};
use crate::run::{Agent, Queue, WARPGROUP};

/// One thread's groups in one queue.
#[derive(Clone, Default)]
pub struct Groups {
    /// How many times its operations have been closed off. Those that it starts now have the next time.
    closed: Time,
    /// The time of each group that it has committed and not waited for.
    committed: VecDeque<Time>,
}

pub struct Phases {
    number: usize,
    /// How many have completed. The copies that report to it now have the next time.
    count: Time,
    arrived: Knowledge,
    completed: Knowledge,
}

impl ClusterState {
    fn phases(&mut self, address: u64) -> &mut Phases {
        let number = self.mbarriers.len();
        self.mbarriers.entry(address).or_insert_with(|| Phases {
            number,
            count: 0,
            arrived: Knowledge::default(),
            completed: Knowledge::default(),
        })
    }
}

/// A warpgroup's products are over for all its warps at once.
fn queue_actor(queue: Queue, thread: usize) -> Actor {
    Actor::Queue(
        queue,
        if queue == Queue::Products {
            thread / LANES / WARPGROUP
        } else {
            thread
        },
    )
}

impl Checker<'_> {
    fn groups(&mut self, queue: Queue, thread: usize) -> &mut Groups {
        let all = &mut self.groups[queue as usize];
        all.resize_with(self.histories.len(), Groups::default);
        &mut all[thread]
    }

    /// All of a cluster's mbarriers count as its first block's.
    fn first_block(&self) -> u32 {
        self.launch.block_number(self.cluster.borrow().index, 0) as u32
    }

    /// For an access that `thread` starts now.
    pub(super) fn stamp(&mut self, thread: usize, agent: Option<Agent>) -> Stamp {
        let (block, actor, time) = match agent {
            None => (self.block, Actor::Thread(thread), self.order.now),
            Some(Agent::Queue(queue)) => (
                self.block,
                queue_actor(queue, thread),
                self.groups(queue, thread).closed + 1,
            ),
            Some(Agent::Mbarrier(address)) => {
                let block = self.first_block();
                let mut cluster = self.cluster.borrow_mut();
                let phases = cluster.phases(address);
                (block, Actor::Mbarrier(phases.number), phases.count + 1)
            }
        };
        Stamp { block, actor, time }
    }

    pub fn commit(&mut self, queue: Queue, warp: usize, mask: u32) {
        for lane in lanes(mask) {
            let groups = self.groups(queue, warp * LANES + lane);
            groups.closed += 1;
            groups.committed.push_back(groups.closed);
        }
    }

    pub fn wait_for_groups(&mut self, queue: Queue, warp: usize, mask: u32, but_groups: u64) {
        let mut over: Option<(Actor, Time, u32)> = None;
        for lane in lanes(mask) {
            let thread = warp * LANES + lane;
            let committed = &mut self.groups(queue, thread).committed;
            let done = committed.len().saturating_sub(but_groups as usize);
            let Some(time) = committed.drain(..done).next_back() else {
                continue;
            };
            // Lanes that learn the same go on sharing what they know.
            match &mut over {
                Some((actor, known, alike))
                    if (*actor, *known) == (queue_actor(queue, thread), time) =>
                {
                    *alike |= 1 << lane
                }
                _ => {
                    let earlier = over.replace((queue_actor(queue, thread), time, 1 << lane));
                    self.learn_of(warp, earlier);
                }
            }
        }
        if let (Queue::Products, Some((_, time, _))) = (queue, over) {
            self.settle_sums(warp, time);
        }
        self.learn_of(warp, over);
    }

    fn learn_of(&mut self, warp: usize, over: Option<(Actor, Time, u32)>) {
        if let Some((actor, time, mask)) = over {
            let clock = self.order.clock_of(self.block, actor, time);
            self.order.learn(warp, mask, |own| own.seen.join(&clock));
        }
    }

    pub fn arrive_at_product_fence(&mut self, warp: usize, mask: u32) {
        if !self.is_strict {
            let own = self.order.gather(warp, mask);
            let all = self.at_product_fences.entry(warp / WARPGROUP).or_default();
            all.join(&own);
        }
    }

    pub fn leave_product_fence(&mut self, warp: usize, mask: u32) {
        if let Some(all) = self.at_product_fences.get(&(warp / WARPGROUP)) {
            self.order.learn(warp, mask, |own| own.join(all));
        }
    }

    pub fn arrive_at_mbarrier(&mut self, warp: usize, lane: usize, address: u64) {
        let own = self.order.gather(warp, 1 << lane);
        self.cluster.borrow_mut().phases(address).arrived.join(&own);
    }

    /// The mbarrier's phase now also stands for the thread's `cp.async` copies so far.
    pub fn hand_copies_to_mbarrier(&mut self, warp: usize, lane: usize, address: u64) {
        let thread = warp * LANES + lane;
        let groups = self.groups(Queue::Copies, thread);
        groups.closed += 1;
        let time = groups.closed;
        let copies = self
            .order
            .clock_of(self.block, queue_actor(Queue::Copies, thread), time);
        self.cluster
            .borrow_mut()
            .phases(address)
            .arrived
            .seen
            .join(&copies);
    }

    pub fn complete_phase(&mut self, address: u64) {
        let block = self.first_block();
        let mut cluster = self.cluster.borrow_mut();
        let phases = cluster.phases(address);
        phases.count += 1;
        phases.completed.join(&std::mem::take(&mut phases.arrived));
        phases.completed.seen.join(&self.order.clock_of(
            block,
            Actor::Mbarrier(phases.number),
            phases.count,
        ));
    }

    /// These lanes have seen that the latest phase is complete.
    pub fn pass_mbarrier(&mut self, warp: usize, mask: u32, address: u64) {
        let mut cluster = self.cluster.borrow_mut();
        let phases = cluster.phases(address);
        self.order
            .learn(warp, mask, |own| own.join(&phases.completed));
    }
}
