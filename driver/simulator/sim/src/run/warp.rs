//! A warp, and the interpreter's inner loop.

use std::rc::Rc;
use std::sync::atomic::AtomicU32;

use super::context::{Context, Journal, Memory};
use super::launch::{Prepared, coordinates, volume};
use super::paths::{Path, Paths, Polls, State};
use super::sync;
use crate::fault::{Code, Trap, Trapped};
use crate::memory::{Stack, address, zeroed_words};
use crate::observe::Event;
use crate::program::{Action, Control, Pc};
use crate::registers::{
    ALL_LANES, LANES, Registers, Slot, Source, first_lane, fixed, lanes, lanes_where, row,
};

/// How many steps a warp may take before the others get a turn.
const TURN_STEPS: u64 = 1 << 16;

/// The warps of a warpgroup.
pub const WARPGROUP: usize = 4;

pub struct Warp<'l> {
    pub launch: &'l Prepared<'l>,
    pub index: usize,
    /// The lanes that exist: a block's last warp may be partial.
    present: u32,
    /// The lanes that have not exited.
    pub live: u32,
    pub registers: Registers,
    pub local: Vec<AtomicU32>,
    pub paths: Paths<'l>,
    pub polls: Polls,
    /// The lanes that have arrived at the cluster's barrier, while it is incomplete.
    pub in_cluster_barrier: u32,
    /// Where a fault is reported.
    pub pc: Pc,
}

/// Why a path stopped running straight on.
enum Stop<'l> {
    /// It met another path, or the turn is over.
    Pause,
    Spin,
    Diverge {
        taken: u32,
        target: Pc,
    },
    Control(&'l Control, u32),
}

impl<'l> Warp<'l> {
    pub fn new(launch: &'l Prepared<'l>, rank: u64, index: usize) -> Self {
        let shape = launch.shape;
        let mut registers =
            Registers::new(launch.program.functions[launch.kernel.function].slots.end);
        let thread = |lane| (index * LANES + lane) as u64;
        let places = row(|lane| coordinates(thread(lane), shape.block));
        for (axis, slot) in (fixed::TID..).take(3).enumerate() {
            registers.write(slot, ALL_LANES, &row(|lane| places[lane][axis]));
        }
        registers.write(fixed::LANEID, ALL_LANES, &row(|lane| lane as u32));

        let mut fill = |first: Slot, values: &[u32]| {
            for (slot, &value) in (first..).zip(values) {
                registers.write(slot, ALL_LANES, &[value; LANES]);
            }
        };
        let workspace = launch
            .program
            .grid_workspace
            .filter(|_| launch.request.cooperative)
            .unwrap_or(0);
        fill(fixed::NTID, &shape.block);
        fill(fixed::NCTAID, &shape.grid);
        fill(fixed::WARPID, &[index as u32]);
        fill(fixed::DYNAMIC_SHARED, &[shape.dynamic_shared]);
        fill(fixed::TOTAL_SHARED, &[launch.shared.bytes() as u32]);
        fill(fixed::CLUSTER, &launch.cluster.unwrap_or([1; 3]));
        fill(
            fixed::IS_EXPLICIT_CLUSTER,
            &[launch.cluster.is_some().into()],
        );
        fill(fixed::SHARED_BASE, &[(rank * address::RANK_STRIDE) as u32]);
        fill(
            fixed::GRID_WORKSPACE,
            &[(workspace >> 32) as u32, workspace as u32],
        );
        let present = lanes_where(|lane| thread(lane) < volume(shape.block));
        let (paths, polls) = Default::default();
        Self {
            launch,
            index,
            present,
            live: 0,
            registers,
            local: Vec::new(),
            paths,
            polls,
            in_cluster_barrier: 0,
            pc: 0,
        }
    }

    /// Forgets the block before, so that what a kernel reads uninitialized is the same on every run.
    pub fn start(&mut self, block: [u32; 3], stack: Rc<Stack<'l>>) {
        let functions = &self.launch.program.functions;
        for slots in self
            .launch
            .kernel
            .reachable
            .iter()
            .map(|&function| functions[function].slots)
        {
            self.registers.clear(slots.start, slots.zeroed_end);
        }
        for (slot, coordinate) in (fixed::CTAID..).zip(block) {
            self.registers.write(slot, !0, &[coordinate; LANES]);
        }
        self.registers.set_predicate(fixed::CARRY, !0, 0);
        self.local.clear();
        self.local.extend(zeroed_words(stack.warp_words()));
        self.live = self.present;
        self.in_cluster_barrier = 0;
        self.polls = Polls::default();
        self.paths.clear();
        let pc = functions[self.launch.kernel.function]
            .start
            .unwrap_or_default();
        self.paths.insert(Path {
            mask: self.live,
            pc,
            state: State::Ready,
            stack,
        });
    }

    /// Points `self.pc` at the path that would run next, or else at one that waits, and names a lane of it.
    pub fn point_at_next(&mut self) -> usize {
        let next = self.paths.iter().min_by_key(|path| {
            (
                !matches!(path.state, State::Ready | State::Yielded),
                path.pc,
            )
        });
        self.pc = next.map_or(self.pc, |path| path.pc);
        next.map_or(0, |path| first_lane(path.mask))
    }

    /// Runs until no lane can go on, or the turn is over.
    pub fn take_turn(&mut self, shared: &[AtomicU32], journal: &mut Journal<'l>) -> Trapped {
        let deadline = self
            .launch
            .request
            .step_limit
            .min(journal.steps + TURN_STEPS);
        while journal.steps < deadline
            && let Some((mut path, meeting)) = self.paths.take_hindmost()
        {
            let live = self.live;
            let mut context = self.context(&path, shared, journal);
            let stop = match context.journal.is_watched {
                true => run_straight::<true>(&mut context, path.mask, live, meeting, deadline),
                false => run_straight::<false>(&mut context, path.mask, live, meeting, deadline),
            };
            let pc = context.pc;
            (path.pc, self.pc) = (pc, pc);
            match stop? {
                Stop::Pause => self.paths.insert(path),
                Stop::Spin => {
                    self.polls.forget();
                    self.paths.insert(Path {
                        state: State::Yielded,
                        ..path
                    });
                }
                Stop::Diverge { taken, target } => {
                    if self.paths.is_empty() {
                        self.polls.forget();
                    }
                    self.paths.insert(path.fork(taken, target));
                    self.paths.insert(Path {
                        mask: path.mask & !taken,
                        pc: pc + 1,
                        ..path
                    });
                }
                Stop::Control(control, enabled) => {
                    if enabled != path.mask {
                        self.paths.insert(path.fork(path.mask & !enabled, pc + 1));
                    }
                    self.control(
                        control,
                        Path {
                            mask: enabled,
                            ..path
                        },
                        shared,
                        journal,
                    )?;
                }
            }
        }
        Ok(())
    }

    pub fn context<'a>(
        &'a mut self,
        path: &'a Path<'l>,
        shared: &'a [AtomicU32],
        journal: &'a mut Journal<'l>,
    ) -> Context<'a, 'l> {
        let memory = Memory {
            launch: self.launch,
            shared,
            local: &self.local,
            stack: &path.stack,
        };
        Context {
            registers: &mut self.registers,
            memory,
            journal,
            polls: &mut self.polls,
            warp: self.index,
            pc: path.pc,
        }
    }

    fn control(
        &mut self,
        control: &'l Control,
        path: Path<'l>,
        shared: &[AtomicU32],
        journal: &mut Journal<'l>,
    ) -> Trapped {
        match control {
            Control::Switch { index, targets } => {
                let indices = self.registers.read::<u32>(*index);
                for lane in lanes(path.mask) {
                    let (index, count) = (indices[lane], targets.len());
                    let missing = || {
                        Trap::new(
                            Code::BadBranch,
                            lane,
                            format!("`brx.idx` takes target {index} of {count}"),
                        )
                    };
                    self.paths.insert(
                        path.fork(1 << lane, *targets.get(index as usize).ok_or_else(missing)?),
                    );
                }
            }
            Control::Call(call) => self.call(call, path, shared, journal)?,
            Control::Return => self.return_from_call(path),
            Control::Exit => {
                self.live &= !path.mask;
                journal.observe(
                    self.launch.program,
                    path.pc,
                    self.index,
                    Event::Exit { lanes: path.mask },
                );
                self.release_syncs(journal);
            }
            Control::Sync(sync) => self.wait_at_sync(sync, path, journal)?,
            Control::Barrier(_) => self.paths.insert(Path {
                state: State::AtBarrier,
                ..path
            }),
            Control::ClusterArrive => {
                self.in_cluster_barrier |= path.mask;
                journal.check(|checker| checker.arrive_at_cluster_barrier(self.index, path.mask));
                self.paths.insert(path.fork(path.mask, path.pc + 1));
            }
            Control::ClusterWait => {
                let passing = path.mask & !self.in_cluster_barrier;
                journal.check(|checker| checker.leave_cluster_barrier(self.index, passing));
                self.paths.insert(path.fork(passing, path.pc + 1));
                self.paths.insert(Path {
                    mask: path.mask & !passing,
                    state: State::AtCluster,
                    ..path
                });
            }
            Control::WarpgroupWait => self.paths.insert(Path {
                state: State::AtWarpgroup,
                ..path
            }),
            Control::Alloca {
                address,
                size,
                align,
            } => self.alloca(*address, *size, *align, path)?,
            Control::StackSave(slot) => self.save_stack(*slot, path),
            Control::StackRestore(mark) => self.restore_stack(*mark, path)?,
        }
        Ok(())
    }
}

/// Runs the `active` lanes for as long as they stay together and need no scheduler.
fn run_straight<'l, const OBSERVED: bool>(
    context: &mut Context<'_, 'l>,
    active: u32,
    live: u32,
    meeting: Pc,
    deadline: u64,
) -> Trapped<Stop<'l>> {
    let ops = context.memory.launch.program.ops.as_slice();
    let (mut pc, mut steps) = (context.pc, context.journal.steps);
    let stop = loop {
        let op = &ops[pc];
        let enabled = active
            & (context
                .registers
                .predicate(Source::Slot(op.guard.predicate))
                ^ op.guard.invert);
        steps += 1;
        if OBSERVED && op.leads {
            context.pc = pc;
            context.observe(Event::Instruction { active, enabled });
            let (origin, warp) = (context.origin(), context.warp);
            context.journal.check(|checker| {
                checker.instruction(origin, warp, active, enabled, context.registers)
            });
        }
        match &op.action {
            _ if enabled == 0 => pc += 1,
            Action::Compute(compute) => {
                compute(context.registers, enabled);
                pc += 1;
            }
            Action::Effect(effect) => {
                (context.pc, context.journal.steps) = (pc, steps);
                effect(context, enabled)?;
                pc += 1;
            }
            Action::Branch(target) if enabled == active => pc = *target,
            Action::Branch(target) => {
                break Stop::Diverge {
                    taken: enabled,
                    target: *target,
                };
            }
            Action::Repeat(head) => {
                pc = *head;
                if context.polls.spinning() {
                    break Stop::Spin;
                }
                if steps >= deadline {
                    break Stop::Pause;
                }
            }
            Action::Control(control) => match &**control {
                Control::Sync(sync)
                    if !OBSERVED
                        && sync::finish_if_converged(sync, context.registers, enabled, live) =>
                {
                    pc += 1;
                }
                control => break Stop::Control(control, enabled),
            },
        }
        if pc >= meeting {
            break Stop::Pause;
        }
    };
    (context.pc, context.journal.steps) = (pc, steps);
    Ok(stop)
}
