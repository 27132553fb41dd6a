//! `cvt` to and from pairs of the floats of eight bits or fewer.

use kpipe_ptx::Type::*;
use kpipe_ptx::typed::{Modifier, Narrow};

use super::floating::each_element;
use super::{Decoded, Decoder, unsupported};
use crate::float::{Format, Rounding, rectify};
use crate::minifloat::{Encoding, scale};

impl Decoder<'_, '_> {
    /// `narrows` says whether `ty` is the result's type.
    pub(super) fn cvt_narrow(&mut self, ty: Narrow, narrows: bool) -> Decoded {
        let encoding = Encoding::of(ty);
        if encoding.is_none() && ty != Narrow::Ue8m0 {
            return unsupported(format!("the type `.{}` here", ty.name()));
        }
        let (pair, spacing) = if ty == Narrow::E2m1 {
            (B8, 4)
        } else {
            (B16, 8)
        };
        let wide = self.take_type_of(if narrows {
            &[F32, F16x2, Bf16x2]
        } else {
            &[F16x2, Bf16x2]
        })?;
        let format = Format::of(wide).map_or(Format::F32, |(format, _)| format);
        let rounding = match self.require(if encoding.is_none() && narrows {
            &[Modifier::Rz, Modifier::Rp]
        } else {
            &[Modifier::Rn]
        })? {
            Modifier::Rp => Rounding::Up,
            _ => Rounding::TowardZero,
        };
        let stays_finite = narrows && self.take(Modifier::Satfinite);
        let rectifies = self.take(Modifier::Relu);
        let finish = move |value: f64| if rectifies { rectify(value) } else { value };

        if !narrows {
            return self.map_rare(wide, &[pair], move |[a, ..]| {
                each_element(2, |shift| {
                    let bits = (a >> (shift / 16 * spacing)) as u32 & 0xff;
                    let value = encoding
                        .map_or_else(|| scale::widen(bits), |encoding| encoding.widen(bits));
                    format.round(finish(value), Rounding::Nearest)
                })
            });
        }
        let narrow = move |bits: i128| {
            let value = finish(format.widen(bits as u64));
            i128::from(match encoding {
                Some(encoding) => encoding.round_finite(value),
                None => scale::round(value, rounding, stays_finite),
            })
        };
        // The first of two sources goes in the upper half.
        match wide {
            F32 => self.map_rare(pair, &[F32, F32], move |[a, b, ..]| {
                narrow(a) << spacing | narrow(b)
            }),
            _ => self.map_rare(pair, &[wide], move |[a, ..]| {
                narrow(a >> 16) << spacing | narrow(a)
            }),
        }
    }
}
