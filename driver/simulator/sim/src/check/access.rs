//! The rules that an access is held to.

use kpipe_ptx::Space;
use kpipe_ptx::typed::Opcode;

use super::findings::{Earlier, Flaw, Step};
use super::record::{Actor, Manner, Manners, Record, Stamp};
use super::taint::Suspect;
use super::{Checker, GridState};
use crate::memory::address;
use crate::observe::{Access, AccessKind, Origin, Stored, space_of};
use crate::program::{Notes, Scope};
use crate::registers::{LANES, lanes};
use crate::run::{Agent, Queue};

/// How many unordered accesses of one sort a word remembers. One is enough to show a race.
const MAX_ALIKE: usize = 4;

/// One thread's access, of any width.
pub(super) struct Attempt<'a> {
    pub step: Step,
    pub notes: &'a Notes,
    pub access: Access,
    pub address: u64,
    stored: Option<&'a Stored>,
    manner: Manner,
    manner_number: u32,
    stamp: Stamp,
}

/// What was found in one word.
#[derive(Default)]
struct Verdict {
    race: Option<(Earlier, u32)>,
    /// A bit for each byte that had been written.
    written: u32,
}

/// All ones in each byte that `bytes` has a bit for.
fn bits_of(bytes: u32) -> u32 {
    ((bytes * 0x20_4081) & 0x0101_0101) * 0xff
}

fn is_like(manners: &Manners, a: Record, b: Record) -> bool {
    a.bytes() == b.bytes() && manners.of(a).is_like(manners.of(b))
}

fn is_sealed(sealed: &[bool], record: Record) -> bool {
    sealed.get(record.block as usize) == Some(&true)
}

impl GridState<'_> {
    /// A sealed block's access races with all that a like one could, so it stands in for those.
    pub(super) fn compact(&mut self) {
        for word in std::mem::take(&mut self.global.spilled) {
            self.global.update(word, |records, _| {
                records.sort_by_key(|&record| !is_sealed(&self.is_sealed, record));
                for index in (1..records.len()).rev() {
                    let stands_in = |&other: &Record| {
                        is_sealed(&self.is_sealed, other)
                            && is_like(&self.manners, other, records[index])
                    };
                    if records[..index].iter().any(stands_in) {
                        records.remove(index);
                    }
                }
            });
        }
    }
}

impl Checker<'_> {
    /// `is_flag` says that a volatile write comes right after a fence.
    fn manner(
        &self,
        origin: Origin,
        access: Access,
        has_value: bool,
        is_flag: bool,
    ) -> (Manner, u32) {
        let notes = self.notes(origin);
        let writes = access.kind != AccessKind::Read;
        let strong_within = match (access.strong, self.is_strict) {
            (false, _) => None,
            (true, false) => Some(Scope::Grid),
            _ if notes.is_uncached || (notes.is_volatile && writes && !is_flag) => None,
            _ => Some(notes.scope),
        };
        let manner = Manner {
            origin,
            writes,
            is_atomic: access.kind.is_atomic(),
            strong_within,
            has_value: has_value && !self.is_strict,
        };
        (manner, self.grid.borrow_mut().manners.number(manner))
    }

    pub(super) fn warp_access(
        &mut self,
        origin: Origin,
        warp: usize,
        access: Access,
        mask: u32,
        addresses: &[u64; LANES],
        stored: Option<&[Stored; LANES]>,
    ) {
        if matches!(
            access.space,
            Some(Space::Param | Space::Const | Space::Local)
        ) {
            return self.store_suspects(warp, access, mask, addresses);
        }
        let notes = self.notes(origin);
        let agent = (notes.opcode == Some(Opcode::CpAsync)).then_some(Agent::Queue(Queue::Copies));
        let usual = self.manner(origin, access, stored.is_some(), false);
        for lane in lanes(mask) {
            let thread = warp * LANES + lane;
            let is_flag = self.is_strict
                && notes.is_volatile
                && self.order.has_fenced(thread)
                && !self.histories[thread].has_written;
            let (manner, manner_number) = if is_flag {
                self.manner(origin, access, stored.is_some(), true)
            } else {
                usual
            };
            let attempt = Attempt {
                step: self.step(thread, origin),
                notes,
                access,
                address: addresses[lane],
                stored: stored.map(|stored| &stored[lane]),
                manner,
                stamp: self.stamp(thread, agent),
                manner_number,
            };
            self.attempt(&attempt);
        }
        self.store_suspects(warp, access, mask, addresses);
    }

    pub fn asynchronous(
        &mut self,
        origin: Origin,
        thread: usize,
        agent: Agent,
        access: Access,
        addresses: &[u64],
    ) {
        let (manner, manner_number) = self.manner(origin, access, false, false);
        let mut attempt = Attempt {
            step: self.step(thread, origin),
            notes: self.notes(origin),
            access,
            address: 0,
            stored: None,
            manner,
            stamp: self.stamp(thread, Some(agent)),
            manner_number,
        };
        for &address in addresses {
            attempt.address = address;
            self.attempt(&attempt);
        }
    }

    fn attempt(&mut self, attempt: &Attempt) {
        let Attempt {
            step,
            access,
            address,
            ..
        } = *attempt;
        let is_shared = match space_of(address) {
            Some(Space::Shared) => true,
            Some(Space::Global) => false,
            _ => return,
        };
        // The launch is about to fault.
        if !address.is_multiple_of(access.bytes.into()) {
            return;
        }
        let is_own = attempt.stamp.actor == Actor::Thread(step.thread);
        if is_own {
            self.remember(attempt);
        }
        if is_shared && self.launch.together > 1 {
            let rank = address::rank_of(address).min(31);
            if self.cluster.borrow().ended_blocks >> rank & 1 == 1 {
                self.grid
                    .borrow_mut()
                    .findings
                    .report(step, address, &Flaw::BlockHasEnded(rank));
            }
        }
        if is_own && access.strong && attempt.notes.result_is_used {
            self.receive(step.thread, address / 4, is_shared);
        }
        let bytes = 0xf >> (4 - access.bytes.min(4)) << (address % 4);
        for part in 0..access.bytes.div_ceil(4) {
            let word = address / 4 + u64::from(part);
            let value = attempt
                .stored
                .and_then(|stored| Some(stored.get(part as usize)? << (address % 4 * 8)));
            let verdict = self.visit(attempt, word, bytes, value, is_shared);
            self.judge(attempt, word, bytes, is_shared, verdict);
        }
        if is_own && attempt.manner.writes {
            self.send(step.thread, address / 4, is_shared, access);
        }
    }

    /// Keeps the thread's history, and with it looks for guesses and for barriers that it went round.
    fn remember(&mut self, attempt: &Attempt) {
        let Attempt { step, access, .. } = *attempt;
        let word = attempt.address / 4;
        let history = &mut self.histories[step.thread];
        match (access.kind, history.load) {
            (AccessKind::Read, _) if access.strong => {
                history.polled = Some(word).filter(|_| attempt.notes.result_is_used)
            }
            (AccessKind::Read, _) => history.load = Some((word, step.origin)),
            (kind, Some((loaded, load)))
                if kind.is_atomic() && loaded == word && !self.is_strict =>
            {
                self.grid.borrow_mut().findings.guesses.insert(load);
            }
            _ => {}
        }
        if attempt.manner.writes {
            history.has_written = true;
            self.divergence.store(step);
            if let Some((barrier, other)) = self.divergence.skipped_before(step.origin) {
                self.grid
                    .borrow_mut()
                    .findings
                    .skipped_barrier(barrier, other);
            }
        }
    }

    fn receive(&mut self, thread: usize, word: u64, is_shared: bool) {
        let (grid, cluster) = (self.grid.borrow(), self.cluster.borrow());
        let shadow = if is_shared {
            &cluster.shared
        } else {
            &grid.global
        };
        if let Some(message) = shadow.messages.get(&word) {
            let apart = self
                .launch
                .scope_between(message.block.into(), self.block.into());
            self.order.receive(thread, message, apart, self.is_strict);
        }
    }

    fn send(&mut self, thread: usize, word: u64, is_shared: bool, access: Access) {
        let (grid, cluster) = (
            &mut *self.grid.borrow_mut(),
            &mut *self.cluster.borrow_mut(),
        );
        let shadow = if is_shared {
            &mut cluster.shared
        } else {
            &mut grid.global
        };
        // An atomic adds to what earlier writers pass on, but a store takes their place.
        if access.kind == AccessKind::Write && !shadow.messages.is_empty() {
            shadow.messages.remove(&word);
        }
        if access.strong && self.order.has_fenced(thread) {
            let message = shadow.messages.entry(word).or_default();
            let apart = self
                .launch
                .scope_between(message.block.into(), self.block.into());
            self.order.send(thread, message, apart);
            cluster.has_spoken |= !is_shared;
        }
    }

    /// Holds the access against a word's earlier ones, and records it.
    fn visit(
        &self,
        attempt: &Attempt,
        word: u64,
        bytes: u32,
        value: Option<u32>,
        is_shared: bool,
    ) -> Verdict {
        let (grid, cluster) = (
            &mut *self.grid.borrow_mut(),
            &mut *self.cluster.borrow_mut(),
        );
        let shadow = if is_shared {
            &mut cluster.shared
        } else {
            &mut grid.global
        };
        let (manners, manner, thread) = (&grid.manners, &attempt.manner, attempt.step.thread);
        let new = Record::new(attempt.stamp, attempt.manner_number, bytes);
        let mut verdict = Verdict::default();
        shadow.update(word, |records, latest| {
            let same_bits = value.map_or(0, |value| !(value ^ *latest));
            records.retain(|&old| {
                let earlier = manners.of(old);
                let common = bytes & old.bytes();
                if earlier.writes {
                    verdict.written |= old.bytes();
                }
                if common == 0 {
                    return true;
                }
                let is_same_value =
                    manner.has_value && earlier.has_value && bits_of(common) & !same_bits == 0;
                let are_strong = self.are_strong_together(manner, earlier, old.block);
                let has_polled = self.histories[thread].polled == Some(word)
                    && earlier.writes
                    && earlier.strong_within.is_some();
                let conflicts = (manner.writes || earlier.writes)
                    && !(are_strong || is_same_value || has_polled);
                let covers = common == old.bytes() && manner.covers(earlier);
                let is_ordered = (conflicts || covers) && self.order.follows(thread, old);
                if conflicts
                    && (!is_ordered || is_shared && self.lacks_proxy_fence(attempt, old, earlier))
                {
                    let access = Earlier {
                        block: old.block,
                        actor: old.actor(),
                        manner: *earlier,
                        is_ordered,
                    };
                    verdict.race.get_or_insert((access, common));
                }
                // An atomic whose result is used has seen the strong writes before it.
                let has_seen = are_strong
                    && earlier.writes
                    && manner.is_atomic
                    && attempt.notes.result_is_used;
                let reads_again = !manner.writes
                    && (old.block, old.actor_number()) == (new.block, new.actor_number());
                !(covers && (is_ordered || has_seen || reads_again))
            });
            if let Some(value) = value {
                *latest = *latest & !bits_of(bytes) | value & bits_of(bytes);
            }
            add_record(records, new, manners, &grid.is_sealed);
        });
        verdict
    }

    fn are_strong_together(&self, manner: &Manner, earlier: &Manner, its_block: u32) -> bool {
        match manner.strong_within.min(earlier.strong_within) {
            None => false,
            Some(Scope::Grid) => true,
            Some(scope) => {
                scope
                    >= self
                        .launch
                        .scope_between(self.block.into(), its_block.into())
            }
        }
    }

    fn lacks_proxy_fence(&self, attempt: &Attempt, old: Record, earlier: &Manner) -> bool {
        self.is_strict
            && attempt.stamp.actor.uses_async_proxy()
            && attempt.notes.opcode != Some(Opcode::StAsync)
            && earlier.writes
            && !old.actor().uses_async_proxy()
            && !self.order.follows_across_proxies(attempt.step.thread, old)
    }

    /// Reports what was found, or lets it wait until the loaded value is used.
    fn judge(
        &mut self,
        attempt: &Attempt,
        word: u64,
        bytes: u32,
        is_shared: bool,
        verdict: Verdict,
    ) {
        let Attempt { step, access, .. } = *attempt;
        let at = |bytes: u32| word * 4 + u64::from(bytes.trailing_zeros());
        let reads = matches!(access.kind, AccessKind::Read | AccessKind::Atomic);
        let mut suspect = None;
        if let Some((earlier, common)) = verdict.race {
            let flaw = Flaw::Race(attempt.manner.kind(attempt.stamp.actor), earlier);
            // A pipeline's last round may fetch from a stage that is being filled, and drop what it gets.
            if is_shared
                && access.kind == AccessKind::Read
                && !matches!(earlier.actor, Actor::Thread(_))
            {
                suspect = Some((
                    Suspect {
                        step,
                        address: at(common),
                        flaw,
                    },
                    bytes,
                ));
            } else {
                self.grid
                    .borrow_mut()
                    .findings
                    .report(step, at(common), &flaw);
            }
        }
        let unwritten = bytes & !verdict.written;
        if is_shared && reads && unwritten != 0 && suspect.is_none() {
            let flaw = Flaw::Uninitialized(access.kind);
            suspect = Some((
                Suspect {
                    step,
                    address: at(unwritten),
                    flaw,
                },
                unwritten,
            ));
        }
        if is_shared {
            self.follow_load(attempt, word, bytes, suspect);
        }
    }
}

fn add_record(records: &mut Vec<Record>, new: Record, manners: &Manners, sealed: &[bool]) {
    let mut alike = 0;
    for &old in records.iter().filter(|&&old| is_like(manners, old, new)) {
        if is_sealed(sealed, old) {
            return;
        }
        alike += 1;
    }
    if alike < MAX_ALIKE {
        return records.push(new);
    }
    // A record gives way to one from nearby, so that other warps and blocks stay in view.
    let nearness = |old: &&mut Record| {
        let in_block = old.block == new.block;
        (
            in_block,
            in_block && old.actor_number() / LANES == new.actor_number() / LANES,
        )
    };
    if let Some(old) = records
        .iter_mut()
        .filter(|old| is_like(manners, **old, new))
        .max_by_key(nearness)
    {
        *old = new;
    }
}
