//! The `mbarrier` instructions.

use kpipe_ptx::Type::{B64, Pred, U32};
use kpipe_ptx::typed::{Modifier, Opcode};

use super::{Decoded, Decoder};
use crate::fault::{Code, Trap};
use crate::observe::{Access, AccessKind, Event};
use crate::program::Scope;
use crate::registers::{LANES, Source, first_lane, lanes, lanes_where};
use crate::run::{Address, Context, Mbarrier, Signal};

/// Each lane's generic address, which an observer hears of.
fn observed(
    context: &mut Context,
    lanes: u32,
    kind: AccessKind,
    address: &Address,
) -> [u64; LANES] {
    let addresses = address.resolve(context.registers);
    let access = Context::mbarrier_access(kind);
    context.observe(Event::Access {
        access,
        lanes,
        addresses: &addresses,
        stored: None,
    });
    addresses
}

impl Decoder<'_, '_> {
    /// Takes the modifiers that all these instructions have, and the mbarrier at operand `index`.
    fn mbarrier(&mut self, index: usize) -> Decoded<Address> {
        let space = self.take_space();
        self.take_order();
        // Libraries arrive at other blocks' mbarriers with the default scope, and GPUs let them.
        self.notes.scope = Scope::Grid;
        self.take_type_of(&[B64])?;
        self.address(index, space)
    }

    /// `mbarrier.init`, or else `mbarrier.inval`.
    pub(super) fn set_mbarrier(&mut self, initializes: bool) -> Decoded {
        let address = self.mbarrier(0)?;
        let count = if initializes {
            Some(self.source(1, U32)?)
        } else {
            None
        };
        let access = Access {
            strong: false,
            ..Context::mbarrier_access(AccessKind::Write)
        };
        self.emit_effect(move |context, mask| {
            let mut stored = [Default::default(); LANES];
            if let Some(count) = count {
                for lane in lanes(mask) {
                    let mbarrier = Mbarrier::new(context.registers.read_lane(count, lane));
                    let bits = mbarrier
                        .map_err(|message| Trap::new(Code::Barrier, lane, message))?
                        .bits();
                    stored[lane] = [bits as u32, (bits >> 32) as u32, 0, 0, 0, 0, 0, 0];
                }
            }
            context.store_words(mask, access, &address.resolve(context.registers), &stored)
        });
        Ok(())
    }

    /// `mbarrier.arrive`, `arrive_drop`, `expect_tx` or `complete_tx`.
    pub(super) fn signal_mbarrier(&mut self, opcode: Opcode) -> Decoded {
        let arrives = matches!(opcode, Opcode::MbarrierArrive | Opcode::MbarrierArriveDrop);
        let counts_bytes = !arrives || self.take(Modifier::ExpectTx);
        let sign = if opcode == Opcode::MbarrierCompleteTx {
            -1
        } else {
            1
        };
        self.ignore(&[Modifier::NoComplete]);
        let first = usize::from(arrives);
        let address = self.mbarrier(first)?;
        let count = if self.operands.len() > first + 1 {
            self.source(first + 1, U32)?
        } else {
            Source::Constant(1)
        };
        let token = if arrives {
            Some(self.destination(0, B64)?)
        } else {
            None
        };
        self.emit_effect(move |context, mask| {
            let addresses = observed(context, mask, AccessKind::Atomic, &address);
            let mut tokens = [0; LANES];
            for lane in lanes(mask) {
                let count = context.registers.read_lane(count, lane);
                let signal = Signal {
                    bytes: if counts_bytes {
                        sign * i64::from(count)
                    } else {
                        0
                    },
                    arrivals: if counts_bytes { arrives.into() } else { count },
                    drops: opcode == Opcode::MbarrierArriveDrop,
                };
                if arrives {
                    context.journal.check(|checker| {
                        checker.arrive_at_mbarrier(context.warp, lane, addresses[lane])
                    });
                }
                tokens[lane] = context
                    .signal_mbarrier(lane, addresses[lane], signal)?
                    .bits();
            }
            if let Some(token) = token {
                context.registers.write(token, mask, &tokens);
            }
            Ok(())
        });
        Ok(())
    }

    /// `cp.async.mbarrier.arrive`. Without `.noinc` it adds the arrival that it makes.
    pub(super) fn arrive_after_copies(&mut self) -> Decoded {
        let signal = Signal {
            arrivals: self.take(Modifier::Noinc).into(),
            ..Signal::default()
        };
        let address = self.mbarrier(0)?;
        self.emit_effect(move |context, mask| {
            let addresses = observed(context, mask, AccessKind::Atomic, &address);
            for lane in lanes(mask) {
                context.journal.check(|checker| {
                    checker.hand_copies_to_mbarrier(context.warp, lane, addresses[lane])
                });
                context.signal_mbarrier(lane, addresses[lane], signal)?;
            }
            Ok(())
        });
        Ok(())
    }

    /// `mbarrier.test_wait` or `try_wait`, whose time limit is zero here.
    pub(super) fn wait_for_mbarrier(&mut self) -> Decoded {
        let parity = if self.take(Modifier::Parity) {
            let number = self.source(2, U32)?;
            self.value(&[number], |number: u32| number % 2 == 1)
        } else {
            let token = self.source(2, B64)?;
            self.value(&[token], |token: u64| Mbarrier::from_bits(token).phase)
        };
        let address = self.mbarrier(1)?;
        if self.operands.len() > 3 {
            self.source(3, U32)?;
        }
        let result = self.destination(0, Pred)?;
        self.emit_effect(move |context, mask| {
            let addresses = observed(context, mask, AccessKind::Read, &address);
            let odd = context.registers.predicate(parity);
            let mut pending = mask;
            while pending != 0 {
                let lane = first_lane(pending);
                let is_odd = odd >> lane & 1 == 1;
                let alike = pending
                    & if is_odd { odd } else { !odd }
                    & lanes_where(|other| addresses[other] == addresses[lane]);
                let is_complete = context.test_mbarrier(lane, addresses[lane], is_odd)?;
                context
                    .registers
                    .set_predicate(result, alike, if is_complete { alike } else { 0 });
                if is_complete {
                    context.journal.check(|checker| {
                        checker.pass_mbarrier(context.warp, alike, addresses[lane])
                    });
                }
                pending &= !alike;
            }
            Ok(())
        });
        Ok(())
    }

    pub(super) fn pending_count(&mut self) -> Decoded {
        self.take_type_of(&[B64])?;
        self.map(|token: u64| Mbarrier::from_bits(token).pending)
    }
}
