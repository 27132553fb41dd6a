//! `suld`, `sust` and `sured`, in the unformatted form that CUDA uses, where x counts bytes.

use kpipe_ptx::Space;
use kpipe_ptx::Type::{S32, U64};
use kpipe_ptx::typed::Modifier;

use super::atomic::change;
use super::emit::copy;
use super::{ALWAYS, Decoded, Decoder};
use crate::fault::{Code, Trap};
use crate::observe::{Access, AccessKind};
use crate::program::Guard;
use crate::registers::{Bank, LANES, Slot, Source, lanes};
use crate::run::{Address, Atomic};

/// Where the lanes of a surface instruction go.
struct Target {
    address: Address,
    /// A predicate for the lanes that make an access at all.
    is_inside: Slot,
}

impl Decoder<'_, '_> {
    /// Works out the addresses of an access of `bytes` at operand `index`.
    fn surface_target(&mut self, index: usize, bytes: u32) -> Decoded<Target> {
        self.require(&[Modifier::B])?;
        self.ignore(&[
            Modifier::Ca,
            Modifier::Cg,
            Modifier::Cs,
            Modifier::Cv,
            Modifier::Wb,
            Modifier::Wt,
        ]);
        let outside = self.require(&[Modifier::Trap, Modifier::Clamp, Modifier::Zero])?;
        let point = self.point(index, S32)?;
        let (base, is_inside) = (
            self.slots.scratch(Bank::of(U64)),
            self.slots.scratch(Bank::Predicate),
        );
        self.emit_effect(move |context, mask| {
            let (mut addresses, mut inside) = ([0; LANES], 0);
            for lane in lanes(mask) {
                let (object, layer) = point.object(context, lane)?;
                let along = |axis: usize| point.axes.get(axis).map_or(0, |&source| i64::from(context.registers.read_lane(source, lane) as i32));
                let place = [along(0), along(1), along(2), layer.into()];
                let row_bytes = object.extent(0) * i64::from(object.texture.texel_bytes());
                let last = [(row_bytes / i64::from(bytes) - 1) * i64::from(bytes), object.extent(1) - 1, object.extent(2) - 1, i64::from(object.layers()) - 1];
                let [x, y, z, layer] = std::array::from_fn(|axis| place[axis].min(last[axis]).max(0));
                if [x, y, z, layer] == place || outside == Modifier::Clamp {
                    addresses[lane] = object.texel(layer as u32, [0, y, z]) + x as u64;
                    inside |= 1 << lane;
                } else if outside == Modifier::Trap {
                    let message = format!(
                        "out-of-bounds access to a surface of {:?} texels, at byte {} of row {}, plane {}, layer {}",
                        object.texture.size, place[0], place[1], place[2], place[3]
                    );
                    return Err(Trap::new(Code::OutOfBounds, lane, message));
                }
            }
            context.registers.write(base, mask, &addresses);
            context.registers.set_predicate(is_inside, u32::MAX, inside);
            Ok(())
        });
        Ok(Target {
            address: Address {
                base: Source::Slot(base),
                narrow: false,
                offset: 0,
                window: 0,
            },
            is_inside,
        })
    }

    /// Emits an access for only the lanes that are inside.
    fn inside(&mut self, target: &Target, emit: impl FnOnce(&mut Self) -> Decoded) -> Decoded {
        let Guard { predicate, invert } = self.guard;
        let both = target.is_inside;
        let own_guard = std::mem::replace(&mut self.guard, ALWAYS);
        self.emit_compute(move |registers, mask| {
            let enabled = registers.predicate(Source::Slot(predicate)) ^ invert;
            registers.set_predicate(
                both,
                mask,
                enabled & registers.predicate(Source::Slot(both)),
            );
        });
        self.guard.predicate = both;
        let emitted = emit(self);
        self.guard = own_guard;
        emitted
    }

    pub(super) fn suld(&mut self) -> Decoded {
        let (ty, count) = self.take_shape()?;
        let access = global(AccessKind::Read, ty.bytes() * count as u32);
        let target = self.surface_target(1, access.bytes)?;
        let results = self.destinations(0, count, ty)?;
        for &result in &results {
            self.emit(copy(Bank::of(ty), result, Source::Constant(0)));
        }
        self.inside(&target, |decoder| {
            decoder.load(ty, access, target.address, results)
        })
    }

    pub(super) fn sust(&mut self) -> Decoded {
        let (ty, count) = self.take_shape()?;
        let access = global(AccessKind::Write, ty.bytes() * count as u32);
        let target = self.surface_target(0, access.bytes)?;
        let values = self.sources(1, count, ty)?;
        self.inside(&target, |decoder| {
            decoder.store(ty, access, target.address, values)
        })
    }

    pub(super) fn sured(&mut self) -> Decoded {
        let (operation, ty) = (self.take_atomic_operation()?, self.take_type()?);
        let target = self.surface_target(0, ty.bytes())?;
        let atomic = Atomic {
            access: global(AccessKind::Atomic, ty.bytes()),
            address: target.address,
            bank: Bank::of(ty),
            operands: [self.sources(1, 1, ty)?, Vec::new()],
            results: Vec::new(),
            polls: false,
            change: change(operation, ty)?,
        };
        self.inside(&target, |decoder| {
            decoder.emit_effect(move |context, mask| atomic.run(context, mask));
            Ok(())
        })
    }
}

fn global(kind: AccessKind, bytes: u32) -> Access {
    Access {
        kind,
        space: Some(Space::Global),
        bytes,
        strong: kind.is_atomic(),
    }
}
