//! Loads, stores and atomics across a warp.

use std::cell::Cell;
use std::sync::MutexGuard;

use multiversion::multiversion;

use super::context::{Context, Memory};
use crate::fault::Trapped;
use crate::memory::{Sharing, View, address, lock};
use crate::observe::{Access, Event, Stored};
use crate::registers::{
    Bank, LANES, Lane, Registers, Slot, Source, first_lane, lanes, lanes_where, row,
};

/// An instruction's memory operand.
#[derive(Debug, Clone, Copy)]
pub struct Address {
    pub base: Source,
    /// Whether the base is a 32-bit register, in which case the sum wraps at 32 bits.
    pub narrow: bool,
    pub offset: i64,
    /// What makes an address of the instruction's state space generic.
    pub window: u64,
}

impl Address {
    /// Each lane's generic address.
    #[inline(always)]
    pub fn resolve(&self, registers: &Registers) -> [u64; LANES] {
        if self.narrow {
            let bases = registers.read::<u32>(self.base);
            row(|lane| {
                self.window
                    .wrapping_add(address::widen(bases[lane].wrapping_add(self.offset as u32)))
            })
        } else {
            let (bases, offset) = (
                registers.read::<u64>(self.base),
                self.window.wrapping_add_signed(self.offset),
            );
            row(|lane| bases[lane].wrapping_add(offset))
        }
    }
}

/// The lanes of an access that fall in one buffer or variable. Nearly always that is all of them.
struct Run<'a> {
    view: View<'a>,
    lanes: u32,
    /// Valid in every lane, so that a load need not skip any.
    offsets: [u64; LANES],
    _indivisible: Option<MutexGuard<'a, ()>>,
}

impl<'a> Run<'a> {
    /// The run that the first of the `pending` lanes belongs to.
    #[inline(always)]
    fn first<'l: 'a>(
        memory: &Memory<'a, 'l>,
        access: Access,
        addresses: &[u64; LANES],
        pending: u32,
    ) -> Trapped<Self> {
        let leader = first_lane(pending);
        let view = memory.view(access, addresses[leader], leader)?;
        let last = view.size - u64::from(access.bytes);
        let misalignment = u64::from(access.bytes - 1);
        let mut offsets = row(|lane| addresses[lane].wrapping_sub(view.start));
        // Has its top bit set for an offset that is negative or too large.
        let excess = |offset: u64| offset | last.wrapping_sub(offset);
        let (mut any_offset, mut any_room) = (0, 0);
        for &offset in &offsets {
            any_offset |= offset;
            any_room |= last.wrapping_sub(offset);
        }
        let mut lanes = pending;
        if (any_offset | any_room) >> 63 != 0 || (any_offset | view.start) & misalignment != 0 {
            let is_sound = |lane: usize| {
                (excess(offsets[lane]) >> 63 == 0) & (addresses[lane] & misalignment == 0)
            };
            lanes &= lanes_where(is_sound);
            offsets = row(|lane| if is_sound(lane) { offsets[lane] } else { 0 });
        }
        let first = view.offset(view.start);
        if first != 0 {
            offsets = row(|lane| offsets[lane] + first);
        }
        let needs_lock = access.strong && access.bytes > 4 && view.sharing == Sharing::Grid;
        Ok(Self {
            view,
            lanes,
            offsets,
            _indivisible: needs_lock.then(|| lock(&memory.launch.globals.wide_access)),
        })
    }
}

/// Loads consecutive values of `T` into `results`.
#[multiversion(targets("x86_64+avx2+fma+bmi2"))]
pub fn load<T: Lane>(
    context: &mut Context,
    mask: u32,
    access: Access,
    address: &Address,
    results: &[Slot],
) -> Trapped {
    let (memory, addresses) = (context.memory, address.resolve(context.registers));
    context.observe(Event::Access {
        access,
        lanes: mask,
        addresses: &addresses,
        stored: None,
    });
    let elements = || results.iter().zip((0..).step_by(size_of::<T>()));
    if matches!(address.base, Source::Constant(_)) && !access.strong {
        let view = memory.view(access, addresses[0], first_lane(mask))?;
        if view.sharing != Sharing::Thread {
            for (&slot, skip) in elements() {
                context.registers.write(
                    slot,
                    mask,
                    &[view.load::<T>(view.offset(addresses[0]) + skip, 0); LANES],
                );
            }
            return Ok(());
        }
    }
    let mut pending = mask;
    while pending != 0 {
        let run = Run::first(&memory, access, &addresses, pending)?;
        for (&slot, skip) in elements() {
            let values = run.view.gather::<T>(&run.offsets, skip);
            context.registers.write(slot, run.lanes, &values);
            if access.strong && skip == 0 {
                context
                    .polls
                    .record(context.pc, run.lanes, &addresses, &values.map(T::bits));
            }
        }
        pending &= !run.lanes;
    }
    Ok(())
}

/// Stores `values` as consecutive values of `T`.
#[multiversion(targets("x86_64+avx2+fma+bmi2"))]
pub fn store<T: Lane>(
    context: &mut Context,
    mask: u32,
    access: Access,
    address: &Address,
    values: &[Source],
) -> Trapped {
    let (memory, addresses) = (context.memory, address.resolve(context.registers));
    context.journal.signals += u64::from(access.strong);
    if context.journal.is_watched {
        let stored = stored_words::<T>(context.registers, values);
        context.observe(Event::Access {
            access,
            lanes: mask,
            addresses: &addresses,
            stored: Some(&stored),
        });
    }
    let mut pending = mask;
    while pending != 0 {
        let run = Run::first(&memory, access, &addresses, pending)?;
        for (&source, skip) in values.iter().zip((0..).step_by(size_of::<T>())) {
            run.view.scatter(
                &run.offsets,
                skip,
                run.lanes,
                &context.registers.read::<T>(source),
            );
        }
        pending &= !run.lanes;
    }
    Ok(())
}

#[inline(never)]
fn stored_words<T: Lane>(registers: &Registers, values: &[Source]) -> [Stored; LANES] {
    let mut stored = [Stored::default(); LANES];
    for (&source, skip) in values
        .iter()
        .zip((0..size_of::<Stored>()).step_by(size_of::<T>()))
    {
        for (words, value) in stored.iter_mut().zip(registers.read::<T>(source).iter()) {
            words[skip / 4] |= (value.bits() as u32) << (skip % 4 * 8);
            if size_of::<T>() == 8 {
                words[skip / 4 + 1] = (value.bits() >> 32) as u32;
            }
        }
    }
    stored
}

/// An atomic's new value, from the old one, the operands, and whether the memory is global.
pub type Change = Box<dyn Fn(u128, [u128; 2], bool) -> u128 + Send + Sync>;

/// An `atom` or `red`. A 128-bit value is two registers, low half first; any other is one.
pub struct Atomic {
    pub access: Access,
    pub address: Address,
    pub bank: Bank,
    pub operands: [Vec<Source>; 2],
    pub results: Vec<Slot>,
    /// Whether the kernel looks at the result, and so might be waiting for it to change.
    pub polls: bool,
    pub change: Change,
}

impl Atomic {
    pub fn run(&self, context: &mut Context, mask: u32) -> Trapped {
        let addresses = self.address.resolve(context.registers);
        let mut operands = [[0u128; 2]; LANES];
        for (index, halves) in self.operands.iter().enumerate() {
            for (&half, shift) in halves.iter().zip([0, 64]) {
                let bits = context.registers.read_bits(self.bank, half);
                lanes(mask)
                    .for_each(|lane| operands[lane][index] |= u128::from(bits[lane]) << shift);
            }
        }
        let mut old = [[0u64; LANES]; 2];
        let mut has_changed = false;
        context.access_each(mask, self.access, &addresses, |view, offset, lane| {
            let (value, is_changed) = update(
                view,
                offset,
                self.access.bytes,
                &self.change,
                operands[lane],
            );
            has_changed |= is_changed;
            (old[0][lane], old[1][lane]) = (value as u64, (value >> 64) as u64);
        })?;
        context.journal.signals += u64::from(has_changed);
        for (&slot, half) in self.results.iter().zip(&old) {
            context.registers.write_bits(self.bank, slot, mask, half);
        }
        if self.polls {
            context.polls.record(context.pc, mask, &addresses, &old[0]);
        }
        Ok(())
    }
}

/// Changes `bytes` as one. Gives the old value, and whether the new one differs.
#[inline(always)]
pub fn update(
    view: &View,
    offset: u64,
    bytes: u32,
    change: &Change,
    operands: [u128; 2],
) -> (u128, bool) {
    let differs = Cell::new(false);
    let change = |old: u128| {
        let new = change(old, operands, view.sharing == Sharing::Grid);
        differs.set(new != old);
        new
    };
    if bytes <= 4 {
        let old = view.update(offset, 0, bytes, |old| change(old.into()) as u32);
        return (old.into(), differs.get());
    }
    let old = view.load_wide(offset, bytes);
    let new = change(old);
    if differs.get() {
        view.store_wide(offset, bytes, new);
    }
    (old, differs.get())
}

impl Context<'_, '_> {
    /// Stores whole words, as many for each lane as `access` has.
    pub fn store_words(
        &mut self,
        mask: u32,
        access: Access,
        addresses: &[u64; LANES],
        stored: &[Stored; LANES],
    ) -> Trapped {
        self.observe(Event::Access {
            access,
            lanes: mask,
            addresses,
            stored: Some(stored),
        });
        self.visit_each(mask, access, addresses, |view, offset, lane| {
            for (skip, &word) in (0..access.bytes).step_by(4).zip(&stored[lane]) {
                view.store(offset + u64::from(skip), lane, word);
            }
        })
    }

    /// Checks each lane's access, and calls `visit` with its buffer, its offset in there and the lane.
    pub fn access_each(
        &mut self,
        mask: u32,
        access: Access,
        addresses: &[u64; LANES],
        visit: impl FnMut(&View, u64, usize),
    ) -> Trapped {
        self.observe(Event::Access {
            access,
            lanes: mask,
            addresses,
            stored: None,
        });
        self.visit_each(mask, access, addresses, visit)
    }

    fn visit_each(
        &self,
        mask: u32,
        access: Access,
        addresses: &[u64; LANES],
        mut visit: impl FnMut(&View, u64, usize),
    ) -> Trapped {
        let mut pending = mask;
        while pending != 0 {
            let run = Run::first(&self.memory, access, addresses, pending)?;
            lanes(run.lanes).for_each(|lane| visit(&run.view, run.offsets[lane], lane));
            pending &= !run.lanes;
        }
        Ok(())
    }
}
