//! Follows values that are not to be trusted, and reports one only when it is used.
//!
//! Code often loads past what it wrote and drops the value by a select. So such a value marks the registers
//! and shared words that it reaches. It is used when it decides a branch or an address, leaves shared
//! memory, or goes to another lane. The sums of a `wgmma` that nobody has waited for are marked likewise.

use kpipe_ptx::typed::Opcode;
use kpipe_ptx::{Operand, Space};

use super::Checker;
use super::access::Attempt;
use super::clock::Time;
use super::findings::{Flaw, Step};
use crate::observe::{Access, AccessKind, Origin, space_of};
use crate::program::{Notes, Row};
use crate::registers::{ALL_LANES, Bank, LANES, PerBank, Registers, Source, first_lane, lanes};
use crate::run::{Agent, Queue};

/// Past this many in one cluster, new suspects are taken for the last one.
const MAX_SUSPECTS: usize = 1 << 18;

/// What is wrong with a value, should it be used.
#[derive(Clone, Copy)]
pub struct Suspect {
    pub step: Step,
    pub address: u64,
    pub flaw: Flaw,
}

/// The lanes of a row that are marked, and the number of each one's suspect.
#[derive(Clone, Copy, Default)]
struct Marks {
    lanes: u32,
    suspects: [u32; LANES],
}

impl Marks {
    fn add(&mut self, other: &Marks, mask: u32) {
        lanes(other.lanes & mask).for_each(|lane| self.suspects[lane] = other.suspects[lane]);
        self.lanes |= other.lanes & mask;
    }
}

/// One warp's marked registers.
#[derive(Default)]
pub struct Taint {
    rows: PerBank<Vec<Marks>>,
    /// How many rows have a mark.
    marked: usize,
    /// Those of the values that the instruction in hand stores.
    storing: Marks,
    /// Each row that holds sums in flight, with their instruction and their group's time.
    sums: Vec<(Row, Origin, Time)>,
}

impl Taint {
    fn marks(&self, (bank, slot): Row) -> Option<&Marks> {
        self.rows[bank]
            .get(slot as usize)
            .filter(|marks| marks.lanes != 0)
    }

    /// Gives `mask`'s lanes of a row the marks that `new` has for them.
    fn set(&mut self, row @ (bank, slot): Row, mask: u32, new: &Marks) {
        let was_marked = self.marks(row).is_some();
        if was_marked || new.lanes & mask != 0 {
            let rows = &mut self.rows[bank];
            rows.resize(rows.len().max(slot as usize + 1), Marks::default());
            let marks = &mut rows[slot as usize];
            marks.lanes &= !mask;
            marks.add(new, mask);
            self.marked = self.marked + usize::from(marks.lanes != 0) - usize::from(was_marked);
        }
    }

    /// The lanes in which operand `index` has a say in the result.
    fn relevance(&self, notes: &Notes, index: usize, registers: &Registers) -> u32 {
        // The lanes in which another operand, a predicate, is surely true, and those in which it is surely false.
        let known = |other: usize| match notes.reads.iter().find(|(read, _)| *read == other) {
            Some(&(_, row @ (Bank::Predicate, slot))) => {
                let (value, sure) = (
                    registers.predicate(Source::Slot(slot)),
                    !self.marks(row).map_or(0, |marks| marks.lanes),
                );
                (value & sure, !value & sure)
            }
            _ => (0, 0),
        };
        match (notes.opcode, index) {
            (Some(Opcode::Selp), 1) => !known(3).1,
            (Some(Opcode::Selp), 2) => !known(3).0,
            (Some(Opcode::And), 1 | 2) => !known(3 - index).1,
            (Some(Opcode::Or), 1 | 2) => !known(3 - index).0,
            _ => ALL_LANES,
        }
    }
}

impl Checker<'_> {
    /// Called before an instruction runs.
    #[inline]
    pub fn instruction(
        &mut self,
        origin: Origin,
        warp: usize,
        active: u32,
        enabled: u32,
        registers: &Registers,
    ) {
        let notes = self.notes(origin);
        if enabled != 0
            && (!self.taints[warp].sums.is_empty() || notes.opcode == Some(Opcode::WgmmaMmaAsync))
        {
            self.follow_sums(origin, warp, enabled, notes);
        }
        self.taints[warp].storing.lanes = 0;
        if self.taints[warp].marked != 0 {
            self.follow_marks(origin, warp, active, enabled, registers);
        }
    }

    fn follow_marks(
        &mut self,
        origin: Origin,
        warp: usize,
        active: u32,
        enabled: u32,
        registers: &Registers,
    ) {
        let (notes, taint) = (self.notes(origin), &self.taints[warp]);
        let operands = &self.launch.program.syntax.functions[origin.function].instructions()
            [origin.instruction]
            .operands;
        let has_negation = operands
            .iter()
            .any(|operand| matches!(operand, Operand::Not(_)));
        let (mut inputs, mut stored) = (Marks::default(), Marks::default());
        for &(index, row) in &notes.reads {
            if let Some(marks) = taint.marks(row) {
                let relevant = if has_negation {
                    ALL_LANES
                } else {
                    taint.relevance(notes, index, registers)
                };
                let is_stored = notes.opcode == Some(Opcode::St) && index == 1;
                if is_stored { &mut stored } else { &mut inputs }.add(marks, enabled & relevant);
            }
        }
        if let Some(marks) = notes.guard.and_then(|row| taint.marks(row)) {
            inputs.add(marks, active);
        }
        if notes.has_effects {
            self.report_used(&inputs, ALL_LANES);
            inputs.lanes = 0;
        }
        let taint = &mut self.taints[warp];
        taint.storing = stored;
        for &row in &notes.writes {
            taint.set(row, enabled | inputs.lanes, &inputs);
        }
    }

    fn report_used(&self, marks: &Marks, mask: u32) {
        if marks.lanes & mask != 0 {
            let number = marks.suspects[first_lane(marks.lanes & mask)];
            let Suspect {
                step,
                address,
                flaw,
            } = self.cluster.borrow().suspects[number as usize];
            self.grid.borrow_mut().findings.report(step, address, &flaw);
        }
    }

    /// `found` is what is wrong with some of the `bytes` of one shared word that an access has touched.
    pub(super) fn follow_load(
        &mut self,
        attempt: &Attempt,
        word: u64,
        bytes: u32,
        found: Option<(Suspect, u32)>,
    ) {
        let cluster = &mut *self.cluster.borrow_mut();
        if attempt.access.kind != AccessKind::Read
            && !cluster.suspect_words.is_empty()
            && bytes == 0xf
        {
            cluster.suspect_words.remove(&word);
        }
        let (number, flawed) = match found {
            Some((suspect, flawed)) => {
                cluster.suspects.truncate(MAX_SUSPECTS);
                cluster.suspects.push(suspect);
                (cluster.suspects.len() as u32 - 1, flawed)
            }
            None if attempt.access.kind != AccessKind::Read || cluster.suspect_words.is_empty() => {
                return;
            }
            None => match cluster.suspect_words.get(&word) {
                Some(&number) => (number, bytes),
                None => return,
            },
        };

        let (warp, lane) = (attempt.step.thread / LANES, attempt.step.thread % LANES);
        let results = &attempt.notes.writes;
        let marks = Marks {
            lanes: ALL_LANES,
            suspects: [number; LANES],
        };
        match attempt.notes.opcode {
            Some(Opcode::Ld) if !self.is_strict => {
                let size = u64::from(attempt.access.bytes) / results.len() as u64;
                for (index, &row) in (0..).zip(results) {
                    // An element is suspect if all that it has of this word is.
                    let start = attempt.address + index * size;
                    let within =
                        (0..4).filter(|byte| (start..start + size).contains(&(word * 4 + byte)));
                    let own = within.fold(0, |own, byte| own | 1 << byte);
                    if own != 0 && own & !flawed == 0 {
                        self.taints[warp].set(row, 1 << lane, &marks);
                    }
                }
            }
            Some(Opcode::Ldmatrix) if !self.is_strict && flawed == bytes => {
                self.taints[warp].set(results[lane / 8], ALL_LANES, &marks)
            }
            _ if flawed == bytes => {
                let Suspect {
                    step,
                    address,
                    flaw,
                } = cluster.suspects[number as usize];
                self.grid.borrow_mut().findings.report(step, address, &flaw);
            }
            _ => {}
        }
    }

    /// A marked value marks the shared words that it is stored in. To store it elsewhere is to use it.
    pub(super) fn store_suspects(
        &mut self,
        warp: usize,
        access: Access,
        mask: u32,
        addresses: &[u64; LANES],
    ) {
        let marks = &self.taints[warp].storing;
        for lane in lanes(marks.lanes & mask) {
            if space_of(addresses[lane]) == Some(Space::Shared) {
                let words = (addresses[lane] / 4..).take(access.bytes.div_ceil(4) as usize);
                self.cluster
                    .borrow_mut()
                    .suspect_words
                    .extend(words.map(|word| (word, marks.suspects[lane])));
            } else {
                self.report_used(marks, 1 << lane);
            }
        }
    }

    /// Sums in flight may be moved, as compilers do at a loop's head, and added to by another `wgmma`.
    fn follow_sums(&mut self, origin: Origin, warp: usize, enabled: u32, notes: &Notes) {
        let is_product = notes.opcode == Some(Opcode::WgmmaMmaAsync);
        let thread = warp * LANES + first_lane(enabled);
        let sums = &self.taints[warp].sums;
        let mut inputs = notes
            .reads
            .iter()
            .filter(|(index, _)| !(is_product && *index == 0));
        let mut read = inputs
            .find_map(|(_, row)| sums.iter().find(|(held, ..)| held == row))
            .map(|&(_, product, time)| (product, time));
        if notes.opcode != Some(Opcode::Mov)
            && let Some((product, _)) = read.take()
        {
            self.grid.borrow_mut().findings.report(
                self.step(thread, origin),
                0,
                &Flaw::SumsInFlight(product),
            );
        }
        if is_product {
            read = Some((
                origin,
                self.stamp(thread, Some(Agent::Queue(Queue::Products))).time,
            ));
        }
        let sums = &mut self.taints[warp].sums;
        sums.retain(|(row, ..)| !notes.writes.contains(row));
        if let Some((product, time)) = read {
            sums.extend(notes.writes.iter().map(|&row| (row, product, time)));
        }
    }

    /// The warp has waited for its products up to `time`.
    pub(super) fn settle_sums(&mut self, warp: usize, time: Time) {
        self.taints[warp].sums.retain(|&(.., group)| group > time);
    }
}
