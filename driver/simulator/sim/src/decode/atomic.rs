//! `atom` and `red`.

use kpipe_ptx::Type::{self, *};
use kpipe_ptx::typed::Modifier;

use super::emit::value_of;
use super::floating::{each_element, extreme};
use super::{Decoded, Decoder, wrong_type};
use crate::float::{Format, Rounding, sum_to_odd};
use crate::observe::{Access, AccessKind};
use crate::registers::Bank;
use crate::run::{Address, Atomic, Change};

impl Decoder<'_, '_> {
    pub(super) fn take_atomic_operation(&mut self) -> Decoded<Modifier> {
        use Modifier::{Add, And, Cas, Dec, Exch, Inc, Max, Min, Or, Xor};
        self.require(&[Add, And, Or, Xor, Exch, Cas, Inc, Dec, Min, Max])
    }

    pub(super) fn atomic(&mut self, has_result: bool) -> Decoded {
        let (space, order) = (self.take_space(), self.take_order());
        let operation = self.take_atomic_operation()?;
        self.ignore(&[Modifier::Noftz]);
        let (ty, vector) = (self.take_type()?, self.take_vector_length());
        let (register_type, halves) = if ty == B128 { (B64, 2) } else { (ty, 1) };
        let (first, count) = (usize::from(has_result), vector * halves);

        let address = self.address(first, space)?;
        let operand = self.sources(first + 1, count, register_type)?;
        let swap = if operation == Modifier::Cas {
            self.sources(first + 2, count, register_type)?
        } else {
            Vec::new()
        };
        let results = if has_result {
            self.destinations(0, count, register_type)?
        } else {
            Vec::new()
        };
        let polls = self.notes.result_is_used;

        let kind = if operation == Modifier::Exch && !polls {
            AccessKind::Overwrite
        } else {
            AccessKind::Atomic
        };
        self.fence_if(order.releases);
        // Each element of a vector is atomic by itself.
        for element in 0..vector {
            let part = element * halves..(element + 1) * halves;
            let atomic = Atomic {
                access: Access {
                    kind,
                    space,
                    bytes: ty.bytes(),
                    strong: true,
                },
                address: Address {
                    offset: address
                        .offset
                        .wrapping_add(element as i64 * i64::from(ty.bytes())),
                    ..address
                },
                bank: Bank::of(ty),
                operands: [&operand, &swap]
                    .map(|sources| sources.get(part.clone()).unwrap_or_default().to_vec()),
                results: results.get(part).unwrap_or_default().to_vec(),
                polls,
                change: change(operation, ty)?,
            };
            self.emit_effect(move |context, mask| atomic.run(context, mask));
        }
        self.fence_if(order.acquires);
        Ok(())
    }
}

pub(super) fn change(operation: Modifier, ty: Type) -> Decoded<Change> {
    let value = move |bits: u128| value_of(bits as u64, ty);
    let is_max = operation == Modifier::Max;
    Ok(match (operation, Format::of(ty)) {
        _ if ty.bits() < 16 => return wrong_type(ty),
        (Modifier::Exch, _) => Box::new(|_, [new, _], _| new),
        (Modifier::Cas, _) => {
            let own_bits = u128::MAX >> (128 - ty.bits());
            Box::new(
                move |old, [expected, new], _| if old == expected & own_bits { new } else { old },
            )
        }
        _ if ty == B128 => return wrong_type(ty),
        // Only in global memory does an `f32` addition flush subnormals.
        (Modifier::Add, Some((Format::F32, _))) => Box::new(|old, [b, _], is_global| {
            let flush = |bits: u64| {
                if is_global {
                    Format::F32.flush(bits)
                } else {
                    bits
                }
            };
            let sum = Format::F32.widen(flush(old as u64)) + Format::F32.widen(flush(b as u64));
            flush(Format::F32.round(sum, Rounding::Nearest)).into()
        }),
        (Modifier::Add, Some(packing @ (Format::F64, _))) => on_floats(packing, |a, b| a + b),
        (Modifier::Add, Some(packing)) => {
            on_floats(packing, |a, b| sum_to_odd(a, b, Rounding::Nearest))
        }
        (Modifier::Min | Modifier::Max, Some(packing)) => {
            on_floats(packing, move |a, b| extreme(is_max, a, b))
        }
        (_, Some(_)) => return wrong_type(ty),
        (Modifier::Add, _) => Box::new(|old, [b, _], _| old + b),
        (Modifier::And, _) => Box::new(|old, [b, _], _| old & b),
        (Modifier::Or, _) => Box::new(|old, [b, _], _| old | b),
        (Modifier::Xor, _) => Box::new(|old, [b, _], _| old ^ b),
        (Modifier::Inc, _) => Box::new(|old, [limit, _], _| if old >= limit { 0 } else { old + 1 }),
        (Modifier::Dec, _) => Box::new(|old, [limit, _], _| {
            if old == 0 || old > limit {
                limit
            } else {
                old - 1
            }
        }),
        _ => Box::new(move |old, [b, _], _| {
            if (value(b) > value(old)) == is_max {
                b
            } else {
                old
            }
        }),
    })
}

fn on_floats(
    (format, count): (Format, u32),
    operation: impl Fn(f64, f64) -> f64 + Send + Sync + 'static,
) -> Change {
    Box::new(move |old, [b, _], _| {
        let element = |shift| {
            operation(
                format.widen((old >> shift) as u64),
                format.widen((b >> shift) as u64),
            )
        };
        each_element(count, |shift| {
            format.round(element(shift), Rounding::Nearest)
        }) as u128
    })
}
