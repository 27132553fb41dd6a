//! Special registers.

use kpipe_ptx::Space;
use kpipe_ptx::typed::SpecialRegister::{self, *};

use super::{Decoded, Decoder, unsupported};
use crate::memory::address;
use crate::registers::{Bank, LANES, Slot, Source, fixed};

fn quotient((a, b): (u32, u32)) -> u32 {
    a / b.max(1)
}

fn remainder((a, b): (u32, u32)) -> u32 {
    a % b.max(1)
}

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
            Ctaid(axis) => along(fixed::CTAID, axis),
            Nctaid(axis) => along(fixed::NCTAID, axis),
            ClusterNctaid(axis) => along(fixed::CLUSTER, axis),
            Clusterid(axis) => self.value(
                &[along(fixed::CTAID, axis), along(fixed::CLUSTER, axis)],
                quotient,
            ),
            Nclusterid(axis) => self.value(
                &[along(fixed::NCTAID, axis), along(fixed::CLUSTER, axis)],
                quotient,
            ),
            ClusterCtaid(axis) => self.value(
                &[along(fixed::CTAID, axis), along(fixed::CLUSTER, axis)],
                remainder,
            ),
            ClusterCtarank => {
                let mut rank = Source::Constant(0);
                for axis in (0..3).rev() {
                    let extent = along(fixed::CLUSTER, axis);
                    rank = self.value(
                        &[rank, extent, along(fixed::CTAID, axis)],
                        |(rank, extent, block): (u32, u32, u32)| {
                            rank * extent + remainder((block, extent))
                        },
                    );
                }
                rank
            }
            ClusterNctarank => self.value(
                &[0, 1, 2].map(|axis| along(fixed::CLUSTER, axis)),
                |(x, y, z): (u32, u32, u32)| x * y * z,
            ),
            IsExplicitCluster => {
                let is_explicit =
                    self.value(&[Source::Slot(fixed::IS_EXPLICIT_CLUSTER)], |a: u32| a != 0);
                return Ok((Bank::Predicate, is_explicit));
            }
            // A driver puts the address of the grid's barrier in these two.
            Envreg(number @ (1 | 2)) => {
                self.uses.grid_workspace = true;
                Source::Slot(fixed::GRID_WORKSPACE + Slot::from(number - 1))
            }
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
        let own = self
            .in_own_block(address::reserved_shared() - address::window(Space::Shared, 0) + offset);
        self.value(&[own], |a: u64| a as u32)
    }

    /// Time is the block's count of steps.
    fn clock(&mut self, shift: u32) -> Source {
        let result = self.slots.scratch(Bank::Wide);
        self.emit_effect(move |context, mask| {
            context.polls.watched.clock = true;
            let time = context.journal.steps >> shift;
            context.registers.write(result, mask, &[time; LANES]);
            Ok(())
        });
        Source::Slot(result)
    }
}
