//! Where lanes wait for each other: `.sync` instructions within a warp, and a warp's side of barriers.

use super::context::Journal;
use super::paths::{Path, State};
use super::warp::Warp;
use crate::fault::{Code, Trap, Trapped};
use crate::observe::Event;
use crate::program::{Action, Barrier, Control, Exchange, Pc, Program, WarpSync};
use crate::registers::{LANES, Registers, first_lane, lanes, lanes_where, row};

pub const BARRIERS: usize = 16;

/// One warp's arrival at a barrier, or the sum of several.
#[derive(Debug, Clone, Copy)]
pub struct Arrival {
    pub barrier: usize,
    /// How many threads the barrier is for; `None` for the whole block.
    pub threads: Option<u32>,
    pub warps: usize,
    voters: u32,
    ayes: u32,
}

impl Arrival {
    pub fn join(self, next: Arrival, lanes: u32) -> Trapped<Arrival> {
        if let (Some(earlier), Some(later)) = (self.threads, next.threads)
            && earlier != later
        {
            let message = format!(
                "barrier {} is for {later} threads here, but for {earlier} elsewhere",
                self.barrier
            );
            return Err(Trap::new(Code::Barrier, first_lane(lanes), message));
        }
        let (warps, voters, ayes) = (
            self.warps + next.warps,
            self.voters + next.voters,
            self.ayes + next.ayes,
        );
        Ok(Arrival {
            warps,
            voters,
            ayes,
            ..self
        })
    }
}

fn control_at(program: &Program, pc: Pc) -> Option<&Control> {
    if let Action::Control(control) = &program.ops[pc].action {
        Some(control)
    } else {
        None
    }
}

fn sync_at<'p>(program: &'p Program, path: &Path) -> Option<&'p WarpSync> {
    match (path.state, control_at(program, path.pc)?) {
        (State::AtSync, Control::Sync(sync)) => Some(sync),
        _ => None,
    }
}

fn barrier_at<'p>(program: &'p Program, path: &Path) -> Option<&'p Barrier> {
    match (path.state, control_at(program, path.pc)?) {
        (State::AtBarrier | State::Arrived(_), Control::Barrier(barrier)) => Some(barrier),
        _ => None,
    }
}

/// The common case: the lanes that are here are just those that they all name.
pub fn finish_if_converged(
    sync: &WarpSync,
    registers: &mut Registers,
    here: u32,
    live: u32,
) -> bool {
    let converged = registers.read_lane(sync.members, first_lane(here)) & live == here
        && registers.is_uniform(sync.members, here);
    if converged {
        let mut offers = registers.read_bits(sync.offer.0, sync.offer.1);
        lanes(!here).for_each(|lane| offers[lane] = 0);
        (sync.finish)(
            registers,
            here,
            &Exchange {
                offers,
                members: [here; LANES],
            },
        );
    }
    converged
}

impl<'l> Warp<'l> {
    pub fn wait_at_sync(
        &mut self,
        sync: &WarpSync,
        path: Path<'l>,
        journal: &mut Journal,
    ) -> Trapped {
        let members = self.registers.read::<u32>(sync.members);
        if let Some(lane) = lanes(path.mask).find(|&lane| members[lane] & 1 << lane == 0) {
            let message = format!(
                "lane {lane} runs `{}`, but is not in its mask {:#010x}",
                sync.mnemonic, members[lane]
            );
            return Err(Trap::new(Code::SyncMask, lane, message)
                .help("the mask must name every lane that takes part"));
        }
        self.paths.insert(Path {
            state: State::AtSync,
            ..path
        });
        self.release_syncs(journal);
        Ok(())
    }

    /// Lets go each group of waiting lanes that is complete. They may wait at different instructions.
    pub fn release_syncs(&mut self, journal: &mut Journal) {
        let program = self.launch.program;
        if !self.paths.iter().any(|path| path.state == State::AtSync) {
            return;
        }
        let (mut waiting, mut mnemonics, mut masks, mut offers) =
            (0, [""; LANES], [0; LANES], [0; LANES]);
        for (path, sync) in self
            .paths
            .iter()
            .filter_map(|path| Some((path, sync_at(program, path)?)))
        {
            let members = self.registers.read::<u32>(sync.members);
            let offered = self.registers.read_bits(sync.offer.0, sync.offer.1);
            for lane in lanes(path.mask) {
                (mnemonics[lane], masks[lane], offers[lane]) =
                    (&sync.mnemonic, members[lane] & self.live, offered[lane]);
            }
            waiting |= path.mask;
        }
        let mut released = 0;
        while waiting != 0 {
            let leader = first_lane(waiting);
            let group = waiting
                & lanes_where(|lane| {
                    masks[lane] == masks[leader] && mnemonics[lane] == mnemonics[leader]
                });
            waiting &= !group;
            if group == masks[leader] {
                released |= group;
                let pc = self
                    .paths
                    .iter()
                    .find(|path| path.mask & 1 << leader != 0)
                    .map_or(self.pc, |path| path.pc);
                journal.observe(program, pc, self.index, Event::WarpSync { lanes: group });
            }
        }
        let offers = row(|lane| {
            if released & 1 << lane != 0 {
                offers[lane]
            } else {
                0
            }
        });
        let exchange = Exchange {
            offers,
            members: masks,
        };
        while let Some(path) = self
            .paths
            .take(|path| path.state == State::AtSync && path.mask & released != 0)
        {
            if let Some(sync) = sync_at(program, &path) {
                (sync.finish)(&mut self.registers, path.mask & released, &exchange);
            }
            self.paths
                .insert(path.fork(path.mask & released, path.pc + 1));
            self.paths.insert(Path {
                mask: path.mask & !released,
                ..path
            });
        }
    }

    /// A warp arrives at a barrier as one, once all its live lanes are there.
    pub fn arrive(&mut self, journal: &mut Journal) -> Trapped<Option<Arrival>> {
        let program = self.launch.program;
        let mut arrival: Option<Arrival> = None;
        for path in self.paths.iter() {
            let Some(barrier) = barrier_at(program, path) else {
                return Ok(None);
            };
            let lane = first_lane(path.mask);
            self.pc = path.pc;
            let id = self.registers.read_lane(barrier.id, lane) as usize;
            if arrival.is_some_and(|others| others.barrier != id)
                || !self.registers.is_uniform(barrier.id, path.mask)
            {
                return Ok(None);
            }
            if id >= BARRIERS {
                return Err(Trap::new(
                    Code::Barrier,
                    lane,
                    format!("there is no barrier {id}; a block has {BARRIERS}"),
                ));
            }
            let threads = barrier
                .threads
                .map(|threads| self.registers.read_lane(threads, lane));
            if let Some(count) =
                threads.filter(|&count| count == 0 || !count.is_multiple_of(LANES as u32))
            {
                let message = format!(
                    "barrier {id} is for {count} threads, which is not a positive multiple of 32"
                );
                return Err(Trap::new(Code::Barrier, lane, message));
            }
            let votes = barrier
                .reduction
                .as_ref()
                .map_or(0, |reduction| self.registers.predicate(reduction.vote));
            let voters = self.live.count_ones();
            arrival
                .get_or_insert(Arrival {
                    barrier: id,
                    threads,
                    warps: 1,
                    voters,
                    ayes: 0,
                })
                .ayes += (votes & path.mask).count_ones();
        }
        let Some(Arrival { barrier: id, .. }) = arrival else {
            return Ok(None);
        };
        while let Some(path) = self.paths.take(|path| path.state == State::AtBarrier) {
            let barrier = barrier_at(program, &path);
            let uniform = id == 0
                && barrier.is_some_and(|barrier| barrier.aligned && barrier.threads.is_none());
            journal.observe(
                program,
                path.pc,
                self.index,
                Event::Arrive {
                    barrier: id,
                    lanes: path.mask,
                    uniform,
                },
            );
            self.paths.insert(match barrier {
                Some(Barrier { waits: true, .. }) => Path {
                    state: State::Arrived(id),
                    ..path
                },
                _ => path.fork(path.mask, path.pc + 1),
            });
        }
        Ok(arrival)
    }

    /// Lets go the lanes that wait at a barrier that is now complete.
    pub fn depart(&mut self, sum: &Arrival, journal: &mut Journal) {
        let program = self.launch.program;
        while let Some(path) = self
            .paths
            .take(|path| path.state == State::Arrived(sum.barrier))
        {
            if let Some(Barrier {
                reduction: Some(reduction),
                ..
            }) = barrier_at(program, &path)
            {
                let ((bank, slot), result) =
                    (reduction.result, (reduction.tally)(sum.ayes, sum.voters));
                self.registers
                    .write_bits(bank, slot, path.mask, &[result.into(); LANES]);
            }
            journal.observe(
                program,
                path.pc,
                self.index,
                Event::Depart {
                    barrier: sum.barrier,
                    lanes: path.mask,
                },
            );
            self.paths.insert(Path {
                pc: path.pc + 1,
                state: State::Ready,
                ..path
            });
        }
    }

    /// Says why a warp that can't go on has not even arrived at a barrier, if so.
    pub fn stuck(&mut self) -> Option<Box<Trap>> {
        let program = self.launch.program;
        if let Some((path, sync)) = self
            .paths
            .iter()
            .find_map(|path| Some((path, sync_at(program, path)?)))
        {
            let (lane, members) = (
                first_lane(path.mask),
                self.registers.read::<u32>(sync.members),
            );
            let mask = members[lane];
            let missing =
                mask & self.live & !(path.mask & lanes_where(|other| members[other] == mask));
            let message = format!(
                "`{}` has the mask {mask:#010x}, but lanes {missing:#010x} never reach it with that mask",
                sync.mnemonic
            );
            self.pc = path.pc;
            let trap = Trap::new(Code::SyncMask, lane, message);
            return Some(trap.help("name in the mask only the lanes that run this instruction"));
        }
        let path = self
            .paths
            .iter()
            .find(|path| path.state == State::AtBarrier)?;
        self.pc = path.pc;
        let message = "a barrier can't complete: the threads of this warp wait at barriers of different numbers";
        Some(Trap::new(Code::Barrier, first_lane(path.mask), message))
    }
}
