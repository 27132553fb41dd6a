//! Instructions in which the lanes of a warp exchange values.

use kpipe_ptx::Type::{self, *};
use kpipe_ptx::typed::Modifier;

use super::emit::value_of;
use super::floating::extreme;
use super::{Decoded, Decoder};
use crate::float::{Format, Rounding};
use crate::program::{Control, Exchange, WarpSync};
use crate::registers::{Bank, LANES, Registers, Slot, Source, first_lane, lanes, lanes_where, row};

const NO_OFFER: (Bank, Source) = (Bank::Wide, Source::Constant(0));

/// Each lane's result, worked out once for each group of members.
fn by_group(mask: u32, exchange: &Exchange, result: impl Fn(u32) -> u64) -> [u64; LANES] {
    let (mut results, mut pending) = ([0; LANES], mask);
    while pending != 0 {
        let members = exchange.members[first_lane(pending)];
        let value = result(members);
        lanes(members).for_each(|lane| results[lane] = value);
        pending &= !members;
    }
    results
}

impl Decoder<'_, '_> {
    pub(super) fn emit_sync(
        &mut self,
        members: Source,
        offer: (Bank, Source),
        finish: impl Fn(&mut Registers, u32, &Exchange) + Send + Sync + 'static,
    ) {
        let mnemonic = self.mnemonic.clone();
        self.emit_control(Control::Sync(WarpSync {
            mnemonic,
            members,
            offer,
            finish: Box::new(finish),
        }));
    }

    /// Waits for all of `members`, and exchanges nothing.
    pub(super) fn emit_meeting(&mut self, members: Source) {
        self.emit_sync(members, NO_OFFER, |_, _, _| {});
    }

    /// The member mask. Without `.sync`, as before sm_70, it is whichever lanes are here.
    fn members(&mut self, index: usize) -> Decoded<Source> {
        if self.take(Modifier::Sync) {
            return self.source(index, B32);
        }
        let active = self.slots.scratch(Bank::Narrow);
        self.emit_active_mask(active);
        Ok(Source::Slot(active))
    }

    fn emit_active_mask(&mut self, result: Slot) {
        self.emit_compute(move |registers, mask| registers.write(result, mask, &[mask; LANES]));
    }

    fn offer(&mut self, ty: Type) -> Decoded<(Bank, Source)> {
        Ok((Bank::of(ty), self.source(1, ty)?))
    }

    pub(super) fn activemask(&mut self) -> Decoded {
        let ty = self.take_type_of(&[B32])?;
        let result = self.destination(0, ty)?;
        self.emit_active_mask(result);
        Ok(())
    }

    pub(super) fn warp_barrier(&mut self) -> Decoded {
        let members = self.source(0, B32)?;
        self.emit_meeting(members);
        Ok(())
    }

    pub(super) fn shfl(&mut self) -> Decoded {
        let ty = self.take_type_of(&[B32])?;
        let mode = self.require(&[Modifier::Up, Modifier::Down, Modifier::Bfly, Modifier::Idx])?;
        let [up, down, butterfly] =
            [Modifier::Up, Modifier::Down, Modifier::Bfly].map(|name| name == mode);
        let (members, offer) = (self.members(4)?, self.offer(ty)?);
        let (selector, control) = (self.source(2, ty)?, self.source(3, ty)?);
        let (result, in_range) = self.destination_pair(ty)?;
        self.emit_sync(members, offer, move |registers, mask, exchange| {
            let (selectors, controls) = (
                registers.read::<i32>(selector),
                registers.read::<i32>(control),
            );
            let source = |own: usize| {
                let (lane, b, clamp, segment) = (
                    own as i32,
                    selectors[own] & 31,
                    controls[own] & 31,
                    controls[own] >> 8 & 31,
                );
                let bound = lane & segment | clamp & !segment;
                let source = match (up, down, butterfly) {
                    (true, ..) => lane - b,
                    (_, true, _) => lane + b,
                    (.., true) => lane ^ b,
                    _ => lane & segment | b & !segment,
                };
                (if up { source >= bound } else { source <= bound })
                    .then_some(source as usize % LANES)
            };
            registers.write(
                result,
                mask,
                &row(|lane| exchange.offers[source(lane).unwrap_or(lane)] as u32),
            );
            if let Some(in_range) = in_range {
                registers.set_predicate(in_range, mask, lanes_where(|lane| source(lane).is_some()));
            }
        });
        Ok(())
    }

    pub(super) fn vote(&mut self) -> Decoded {
        let tally: fn(u32, u32) -> u32 = match self.require(&[
            Modifier::All,
            Modifier::Any,
            Modifier::Uni,
            Modifier::Ballot,
        ])? {
            Modifier::All => |ayes, members| (ayes == members).into(),
            Modifier::Any => |ayes, _| (ayes != 0).into(),
            Modifier::Uni => |ayes, members| (ayes == 0 || ayes == members).into(),
            _ => |ayes, _| ayes,
        };
        let ty = self.take_type_of(&[Pred, B32])?;
        let (members, offer, result) = (
            self.members(2)?,
            self.offer(Pred)?,
            self.destination(0, ty)?,
        );
        self.emit_sync(members, offer, move |registers, mask, exchange| {
            let ayes = lanes_where(|lane| exchange.offers[lane] != 0);
            let results = by_group(mask, exchange, |members| {
                tally(ayes & members, members).into()
            });
            registers.write_bits(Bank::of(ty), result, mask, &results);
        });
        Ok(())
    }

    pub(super) fn match_lanes(&mut self) -> Decoded {
        let (needs_all, ty) = (
            self.require(&[Modifier::Any, Modifier::All])? == Modifier::All,
            self.take_type_of(&[B32, B64])?,
        );
        let (members, offer) = (self.members(2)?, self.offer(ty)?);
        let (result, all_match) = self.destination_pair(B32)?;
        self.emit_sync(
            members,
            offer,
            move |registers, mask, Exchange { offers, members }| {
                let peers =
                    row(|lane| members[lane] & lanes_where(|other| offers[other] == offers[lane]));
                let peers = row(|lane| {
                    if needs_all && peers[lane] != members[lane] {
                        0
                    } else {
                        peers[lane]
                    }
                });
                registers.write(result, mask, &peers);
                if let Some(all_match) = all_match {
                    registers.set_predicate(all_match, mask, lanes_where(|lane| peers[lane] != 0));
                }
            },
        );
        Ok(())
    }

    /// `redux` on `f32`.
    pub(super) fn float_redux(&mut self) -> Decoded {
        let is_max = self.require(&[Modifier::Min, Modifier::Max])? == Modifier::Max;
        let (of_magnitudes, keeps_nan) = (self.take(Modifier::Abs), self.take(Modifier::KeepNan));
        let ty = self.take_type_of(&[F32])?;
        let (members, offer, result) =
            (self.members(2)?, self.offer(ty)?, self.destination(0, ty)?);
        self.emit_sync(members, offer, move |registers, mask, exchange| {
            let value = |lane: usize| Format::F32.widen(exchange.offers[lane]);
            let results = by_group(mask, exchange, |members| {
                let values = lanes(members).map(|lane| {
                    if of_magnitudes {
                        value(lane).abs()
                    } else {
                        value(lane)
                    }
                });
                let best = values.reduce(|a, b| {
                    if keeps_nan && (a.is_nan() || b.is_nan()) {
                        f64::NAN
                    } else {
                        extreme(is_max, a, b)
                    }
                });
                Format::F32.round(best.unwrap_or_default(), Rounding::Nearest)
            });
            registers.write_bits(Bank::Narrow, result, mask, &results);
        });
        Ok(())
    }

    pub(super) fn redux(&mut self) -> Decoded {
        let combine: fn(i128, i128) -> i128 = match self.require(&[
            Modifier::Add,
            Modifier::Min,
            Modifier::Max,
            Modifier::And,
            Modifier::Or,
            Modifier::Xor,
        ])? {
            Modifier::Add => |a, b| a + b,
            Modifier::Min => i128::min,
            Modifier::Max => i128::max,
            Modifier::And => |a, b| a & b,
            Modifier::Or => |a, b| a | b,
            _ => |a, b| a ^ b,
        };
        let ty = self.take_type_of(&[U32, S32, B32])?;
        let (members, offer, result) =
            (self.members(2)?, self.offer(ty)?, self.destination(0, ty)?);
        self.emit_sync(members, offer, move |registers, mask, exchange| {
            let total = |members| {
                lanes(members)
                    .map(|lane| value_of(exchange.offers[lane], ty))
                    .reduce(combine)
            };
            let results = by_group(mask, exchange, |members| total(members).unwrap_or(0) as u64);
            registers.write_bits(Bank::Narrow, result, mask, &results);
        });
        Ok(())
    }

    pub(super) fn elect(&mut self) -> Decoded {
        let members = self.members(1)?;
        let (result, elected) = self.destination_pair(B32)?;
        self.emit_sync(members, NO_OFFER, move |registers, mask, exchange| {
            let leaders = by_group(mask, exchange, |members| first_lane(members) as u64);
            registers.write_bits(Bank::Narrow, result, mask, &leaders);
            if let Some(elected) = elected {
                registers.set_predicate(
                    elected,
                    mask,
                    lanes_where(|lane| leaders[lane] == lane as u64),
                );
            }
        });
        Ok(())
    }
}
