//! An mbarrier: a barrier in eight bytes of shared memory, which counts arrivals and bytes.

use kpipe_ptx::Space;

use super::context::Context;
use super::paths::Wait;
use crate::fault::{Code, Trap, Trapped};
use crate::memory::View;
use crate::observe::{Access, AccessKind};

const COUNT_BITS: u32 = 20;
const MAX_COUNT: u32 = (1 << COUNT_BITS) - 1;

/// The ISA leaves its bits open. A copy of them is the token that an arrival gives.
#[derive(Debug, Clone, Copy)]
pub struct Mbarrier {
    is_valid: bool,
    /// The parity of the phase that is under way.
    pub phase: bool,
    expected: u32,
    pub pending: u32,
    /// Negative while more bytes have come than were announced.
    bytes: i32,
}

/// What one thread or copy does to an mbarrier.
#[derive(Debug, Clone, Copy, Default)]
pub struct Signal {
    /// Positive to announce them, negative when they have come.
    pub bytes: i64,
    pub arrivals: u32,
    /// Whether the arrivals are the last that these threads make.
    pub drops: bool,
}

impl Mbarrier {
    pub fn from_bits(bits: u64) -> Self {
        Self {
            is_valid: bits >> 63 != 0,
            phase: bits >> 62 & 1 != 0,
            expected: bits as u32 & MAX_COUNT,
            pending: (bits >> COUNT_BITS) as u32 & MAX_COUNT,
            bytes: ((bits << 2) as i64 >> (2 + 2 * COUNT_BITS)) as i32,
        }
    }

    pub fn bits(self) -> u64 {
        u64::from(self.is_valid) << 63
            | u64::from(self.phase) << 62
            | (i64::from(self.bytes) as u64) << (2 + 2 * COUNT_BITS) >> 2
            | u64::from(self.pending) << COUNT_BITS
            | u64::from(self.expected)
    }

    pub fn new(count: u32) -> Result<Self, String> {
        if !(1..=MAX_COUNT).contains(&count) {
            return Err(format!(
                "an mbarrier counts from 1 to {MAX_COUNT} arrivals, not {count}"
            ));
        }
        Ok(Self {
            is_valid: true,
            phase: false,
            expected: count,
            pending: count,
            bytes: 0,
        })
    }

    fn after(mut self, signal: Signal) -> Result<Self, String> {
        let bytes = i64::from(self.bytes) + signal.bytes;
        if bytes.unsigned_abs() > MAX_COUNT.into() {
            return Err(format!(
                "an mbarrier's count of bytes reaches {bytes}; the limit is {MAX_COUNT}"
            ));
        }
        if signal.arrivals > self.pending {
            return Err(format!(
                "more threads arrive at an mbarrier than the {} that its phase expects",
                self.expected
            ));
        }
        self.bytes = bytes as i32;
        self.pending -= signal.arrivals;
        if signal.drops {
            self.expected = self.expected.saturating_sub(signal.arrivals);
        }
        if self.pending == 0 && self.bytes == 0 {
            self.phase = !self.phase;
            self.pending = self.expected;
        }
        Ok(self)
    }

    pub fn never_completes(self, lane: usize) -> Box<Trap> {
        let bytes = match self.bytes {
            0 => String::new(),
            ..0 => format!(", and has {} bytes more than it expects", -self.bytes),
            _ => format!(", and {} bytes", self.bytes),
        };
        let message = format!(
            "an mbarrier's phase can't complete: it has parity {}, and lacks {} of its {} arrivals{bytes}",
            u8::from(self.phase),
            self.pending,
            self.expected
        );
        Trap::new(Code::Barrier, lane, message)
            .help("check the parity that is waited for, the count of arrivals, and the bytes that are expected")
    }
}

impl<'a> Context<'a, '_> {
    /// An access to an mbarrier by one of its own instructions.
    pub fn mbarrier_access(kind: AccessKind) -> Access {
        Access {
            kind,
            space: Some(Space::Shared),
            bytes: 8,
            strong: true,
        }
    }

    pub fn read_mbarrier(&self, lane: usize, address: u64) -> Trapped<(View<'a>, Mbarrier)> {
        let view = self
            .memory
            .view(Self::mbarrier_access(AccessKind::Atomic), address, lane)?;
        let mbarrier = Mbarrier::from_bits(view.load(view.offset(address), 0));
        if !mbarrier.is_valid {
            let message = format!(
                "there is no initialized mbarrier at {}",
                view.describe(address)
            );
            return Err(Trap::new(Code::Barrier, lane, message).help(
                "after `mbarrier.init`, meet at a barrier before other threads or blocks use it",
            ));
        }
        Ok((view, mbarrier))
    }

    /// Gives the mbarrier as it was before.
    pub fn signal_mbarrier(
        &mut self,
        lane: usize,
        address: u64,
        signal: Signal,
    ) -> Trapped<Mbarrier> {
        let (view, before) = self.read_mbarrier(lane, address)?;
        let after = before
            .after(signal)
            .map_err(|message| Trap::new(Code::Barrier, lane, message))?;
        view.store(view.offset(address), 0, after.bits());
        self.journal.signals += 1;
        if after.phase != before.phase {
            self.journal
                .check(|checker| checker.complete_phase(address));
        }
        Ok(before)
    }

    /// Whether the latest phase of this parity is complete.
    pub fn test_mbarrier(&mut self, lane: usize, address: u64, parity: bool) -> Trapped<bool> {
        let (_, mbarrier) = self.read_mbarrier(lane, address)?;
        if mbarrier.phase == parity {
            self.polls.wait(Wait {
                pc: self.pc,
                lane,
                mbarrier,
            });
        }
        Ok(mbarrier.phase != parity)
    }
}
