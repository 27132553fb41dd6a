//! Special registers.

use kpipe_ptx::Space;
use kpipe_ptx::typed::SpecialRegister::{self, *};

use super::{Decoded, Decoder, unsupported};
use crate::memory::address;
use crate::registers::{Bank, LANES, Slot, Source, fixed};

impl Decoder<'_, '_> {
    pub(super) fn special_register(
        &mut self,
        register: SpecialRegister,
    ) -> Decoded<(Bank, Source)> {
        let along = |first: Slot, axis: u8| match axis {
            0..3 => Source::Slot(first + Slot::from(axis)),
            _ => Source::Constant(0),
        };
        let narrow = match register {
            Tid(axis) => along(fixed::TID, axis),
            Ntid(axis) => along(fixed::NTID, axis),
            Ctaid(axis) | Clusterid(axis) => along(fixed::CTAID, axis),
            Nctaid(axis) | Nclusterid(axis) => along(fixed::NCTAID, axis),
            ClusterCtaid(_) | ClusterCtarank | IsExplicitCluster => Source::Constant(0),
            ClusterNctaid(_) | ClusterNctarank => Source::Constant(1),
            Laneid => Source::Slot(fixed::LANEID),
            Warpid => Source::Slot(fixed::WARPID),
            Nwarpid => Source::Constant(self.names.symbols.target.limits().resident_warps.into()),
            Nsmid | Gridid => Source::Constant(1),
            Smid | Envreg(_) | PerformanceCounter | CurrentGraphExec => Source::Constant(0),
            LanemaskEq | LanemaskLt | LanemaskLe | LanemaskGt | LanemaskGe => {
                self.lane_mask(register)
            }
            DynamicSmemSize => Source::Slot(fixed::DYNAMIC_SHARED),
            TotalSmemSize | AggrSmemSize => Source::Slot(fixed::TOTAL_SHARED),
            ReservedSmemOffsetBegin | ReservedSmemOffset0 | ReservedSmemOffset1 => {
                self.reserved_shared(0)
            }
            ReservedSmemOffsetEnd => self.reserved_shared(address::RESERVED_SHARED_BYTES),
            ReservedSmemOffsetCap => Source::Constant(address::RESERVED_SHARED_BYTES),
            Clock | Clock64 | Globaltimer | GlobaltimerLo => {
                return Ok((Bank::Wide, self.clock(0)));
            }
            ClockHi | GlobaltimerHi => return Ok((Bank::Wide, self.clock(32))),
            _ => return unsupported("this special register"),
        };
        Ok((Bank::Narrow, narrow))
    }

    fn lane_mask(&mut self, register: SpecialRegister) -> Source {
        let all_if = |holds: bool| if holds { u32::MAX } else { 0 };
        let below = all_if(matches!(register, LanemaskLt | LanemaskLe));
        let own = all_if(matches!(register, LanemaskEq | LanemaskLe | LanemaskGe));
        let above = all_if(matches!(register, LanemaskGt | LanemaskGe));
        self.value(&[Source::Slot(fixed::LANEID)], move |lane: u32| {
            let bit = 1u32.wrapping_shl(lane);
            (bit - 1) & below | bit & own | !(bit | (bit - 1)) & above
        })
    }

    fn reserved_shared(&mut self, offset: u64) -> Source {
        self.uses.reserved_shared = true;
        Source::Constant(address::reserved_shared() - address::window(Space::Shared, 0) + offset)
    }

    /// Time is the block's count of steps.
    fn clock(&mut self, shift: u32) -> Source {
        let result = self.slots.scratch(Bank::Wide);
        self.emit_effect(move |context, mask| {
            let time = context.journal.steps >> shift;
            context.registers.write(result, mask, &[time; LANES]);
            Ok(())
        });
        Source::Slot(result)
    }
}
