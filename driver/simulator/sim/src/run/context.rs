//! What an instruction can reach while it runs, and the check on every memory access.

use std::sync::atomic::AtomicU32;

use kpipe_ptx::Space;

use super::launch::Prepared;
use super::paths::Polls;
use crate::check::Checker;
use crate::fault::{Code, Trap, Trapped};
use crate::memory::{Stack, View, address};
use crate::observe::{Access, AccessKind, BlockObserver, Event, Origin};
use crate::program::{Pc, Program};
use crate::registers::Registers;

/// What a block has done so far.
#[derive(Default)]
pub struct Journal<'l> {
    pub steps: u64,
    pub output: Vec<u8>,
    /// Counts the writes that another thread might be waiting for.
    pub signals: u64,
    /// Counts the turns that a warp gave up because memory stayed the same.
    pub spins: u64,
    pub observer: Option<Box<dyn BlockObserver + 'l>>,
    pub checker: Option<Box<Checker<'l>>>,
    /// Whether it has either of those.
    pub is_watched: bool,
}

impl<'l> Journal<'l> {
    #[inline(always)]
    pub fn observe(&mut self, program: &Program, pc: Pc, warp: usize, event: Event) {
        if self.is_watched {
            self.tell(program.origins[pc], warp, event);
        }
    }

    #[inline(never)]
    fn tell(&mut self, origin: Origin, warp: usize, event: Event) {
        if let Some(observer) = &mut self.observer {
            observer.event(origin, warp, event);
        }
        self.check(|checker| checker.event(origin, warp, event));
    }

    /// Tells the checker, if there is one, what no [`Event`] can.
    #[inline]
    pub fn check(&mut self, tell: impl FnOnce(&mut Checker<'l>)) {
        if let Some(checker) = &mut self.checker {
            tell(checker);
        }
    }
}

pub struct Context<'a, 'l> {
    pub registers: &'a mut Registers,
    pub memory: Memory<'a, 'l>,
    pub journal: &'a mut Journal<'l>,
    pub polls: &'a mut Polls,
    pub warp: usize,
    pub pc: Pc,
}

impl Context<'_, '_> {
    pub fn origin(&self) -> Origin {
        self.memory.launch.program.origins[self.pc]
    }

    #[inline(always)]
    pub fn observe(&mut self, event: Event) {
        self.journal
            .observe(self.memory.launch.program, self.pc, self.warp, event);
    }
}

/// All the memory that some lanes of one warp can address.
#[derive(Clone, Copy)]
pub struct Memory<'a, 'l> {
    pub launch: &'l Prepared<'l>,
    /// Of all the blocks that run together.
    pub shared: &'a [AtomicU32],
    pub local: &'a [AtomicU32],
    pub stack: &'a Stack<'l>,
}

impl<'a, 'l: 'a> Memory<'a, 'l> {
    #[inline(always)]
    fn nearest(&self, generic: u64) -> Option<(Space, View<'a>)> {
        let (launch, space) = (self.launch, address::space_of(generic)?);
        let view = match space {
            Space::Global => launch.globals.nearest(generic),
            Space::Shared => launch.nearest_shared(generic, self.shared),
            Space::Local => self.stack.nearest(generic, self.local),
            Space::Const => launch
                .program
                .constants
                .nearest(generic, &launch.program.constant_words),
            Space::Param => launch.kernel.params.nearest(generic, &launch.param_words),
            Space::Reg => None,
        };
        Some((space, view?))
    }

    /// The buffer or variable that wholly holds `lane`'s access at `generic`, if the access is allowed.
    #[inline(always)]
    pub fn view(&self, access: Access, generic: u64, lane: usize) -> Trapped<View<'a>> {
        match self.nearest(generic) {
            Some((space, view))
                if reaches(access, space)
                    && allows(access, space)
                    && view.holds(generic, access.bytes.into())
                    && generic & u64::from(access.bytes - 1) == 0 =>
            {
                Ok(view)
            }
            _ => Err(self.explain(access, generic, lane)),
        }
    }

    #[cold]
    fn explain(&self, access: Access, generic: u64, lane: usize) -> Box<Trap> {
        let verb = access.kind.noun();
        let (bytes, module) = (access.bytes, self.launch.program.id);
        let what = format!(
            "{verb} of {bytes} byte{}",
            if bytes == 1 { "" } else { "s" }
        );
        let rank = address::rank_of(generic);
        if self.launch.program.spans_clusters
            && address::space_of(generic) == Some(Space::Shared)
            && rank >= self.launch.together
        {
            let message = format!(
                "{what} in block {rank} of a cluster of {}",
                self.launch.together
            );
            return Trap::new(Code::OutOfBounds, lane, message);
        }
        if let Some((space, view)) = self
            .nearest(generic)
            .filter(|(space, _)| reaches(access, *space))
        {
            let place = view.describe(generic);
            return if !allows(access, space) {
                Trap::new(
                    Code::WrongSpace,
                    lane,
                    format!("{what} at {place}: {space} memory allows no {verb}"),
                )
            } else if !view.holds(generic, bytes.into()) {
                Trap::new(
                    Code::OutOfBounds,
                    lane,
                    format!("out-of-bounds {what} at {place}"),
                )
            } else {
                Trap::new(
                    Code::Misaligned,
                    lane,
                    format!("misaligned {what} at {place}"),
                )
                .help(format!("the address must be a multiple of {bytes}"))
            };
        }

        // The address may be good in another space, with a `cvta` too many or too few.
        let written = generic.wrapping_sub(
            access
                .space
                .map_or(0, |space| address::window(space, module)),
        );
        let mut candidates = vec![written];
        // A small number is more likely null than the first variable of its space.
        if written >= address::RESERVED_SHARED_BYTES
            || access.space.is_some_and(|space| space != Space::Global)
        {
            let spaces = [Space::Shared, Space::Local, Space::Const];
            candidates
                .extend(spaces.map(|space| written.wrapping_add(address::window(space, module))));
        }
        let meant = candidates
            .into_iter()
            .chain([generic])
            .find_map(|candidate| {
                let (space, view) = self.nearest(candidate)?;
                view.holds(candidate, 1)
                    .then_some((candidate, (space, view)))
            });
        let through = access.space.map_or("generic", Space::name);
        let through_host = access.space.is_none_or(|space| space == Space::Global)
            && address::space_of(written).is_none_or(|space| space == Space::Global);
        match meant {
            Some((candidate, (space, view))) => {
                let form = if candidate != written || space == Space::Global {
                    space.name()
                } else {
                    "generic"
                };
                let message = format!(
                    "{through} {what} through a {form} address, at {}",
                    view.describe(candidate)
                );
                Trap::new(Code::WrongSpace, lane, message)
                    .help("a pointer can be used only in the state space that it points into")
            }
            None if written < address::GAP => Trap::new(
                Code::OutOfBounds,
                lane,
                format!("{what} at offset {written} from a null pointer"),
            ),
            None if through_host && self.launch.globals.is_hosts(written) => {
                let message = format!("{what} through the host pointer {written:#x}");
                Trap::new(Code::WrongSpace, lane, message).help(
                    "copy the data to the device, or use memory that is managed, pinned or registered",
                )
            }
            None => {
                let message = format!(
                    "out-of-bounds {what} at {through} address {written:#x}, in no live buffer or variable"
                );
                Trap::new(Code::OutOfBounds, lane, message)
            }
        }
    }
}

/// Whether the instruction's state space covers `space`. The global window contains the parameters'.
#[inline]
fn reaches(access: Access, space: Space) -> bool {
    match (access.space, space) {
        (None, _) | (Some(Space::Global), Space::Param) | (Some(Space::Param), Space::Local) => {
            true
        }
        (Some(named), _) => named == space,
    }
}

#[inline]
fn allows(access: Access, space: Space) -> bool {
    match access.kind {
        AccessKind::Read => true,
        AccessKind::Write | AccessKind::AsyncCopy => {
            matches!(space, Space::Global | Space::Shared | Space::Local)
        }
        AccessKind::Atomic | AccessKind::Overwrite => {
            matches!(space, Space::Global | Space::Shared)
        }
    }
}
