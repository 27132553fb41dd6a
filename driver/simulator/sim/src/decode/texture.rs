//! `tex`, `tld4` and the queries. A texture has one level, so a level of detail changes nothing.

use kpipe_ptx::Operand;
use kpipe_ptx::Space;
use kpipe_ptx::Type::{self, B32, F16, F16x2, F32, Pred, S32, U32, U64};
use kpipe_ptx::typed::Modifier;

use super::{Decoded, Decoder, invalid, unsupported};
use crate::fault::Trapped;
use crate::float::{Format, Rounding};
use crate::observe::{Access, AccessKind};
use crate::registers::{LANES, Registers, Source, lanes};
use crate::run::Context;
use crate::texture::{Between, Object};

/// Each with its number of axes, and whether a layer comes before those.
const GEOMETRIES: [(Modifier, (usize, bool)); 5] = [
    (Modifier::Dim1, (1, false)),
    (Modifier::Dim2, (2, false)),
    (Modifier::Dim3, (3, false)),
    (Modifier::Layers1, (1, true)),
    (Modifier::Layers2, (2, true)),
];

/// The operand `[object, {layer, x, y}]`.
pub(super) struct Point {
    handle: Source,
    layer: Source,
    pub axes: Vec<Source>,
}

impl Point {
    /// A lane's object and layer.
    pub fn object<'l>(&self, context: &Context<'_, 'l>, lane: usize) -> Trapped<(&'l Object, u32)> {
        let handle = context.registers.read::<u64>(self.handle)[lane];
        let object = context.memory.launch.globals.textures.get(handle, lane)?;
        Ok((object, context.registers.read_lane(self.layer, lane)))
    }
}

struct Fetch {
    point: Point,
    coordinate_type: Type,
    /// In texels, for each axis.
    offsets: Vec<Source>,
}

impl Fetch {
    fn locate(
        &self,
        registers: &Registers,
        lane: usize,
        object: &Object,
        interpolates: bool,
    ) -> [Between; 3] {
        let mut place = [Between::default(); 3];
        for (axis, &source) in self.point.axes.iter().enumerate() {
            let bits = registers.read_lane(source, lane);
            place[axis] = match self.coordinate_type {
                F32 => object.locate(axis, f32::from_bits(bits), interpolates),
                _ => Between {
                    first: (bits as i32).into(),
                    weight: 0.0,
                },
            };
            place[axis].first += self.offsets.get(axis).map_or(0, |&offset| {
                i64::from(registers.read_lane(offset, lane) as i32)
            });
        }
        place
    }
}

/// The channels of one of the texels around `place`. Bit N of `corner` picks the second along axis N.
fn read_corner(
    context: &mut Context,
    lane: usize,
    (object, layer): (&Object, u32),
    place: &[Between; 3],
    corner: usize,
) -> Trapped<[u32; 4]> {
    let indices = std::array::from_fn(|axis| place[axis].first + (corner >> axis & 1) as i64);
    let mut texel = 0;
    if let Some(address) = object.addressed(layer, indices) {
        let bytes = object.texture.texel_bytes();
        let access = Access {
            kind: AccessKind::Read,
            space: Some(Space::Global),
            bytes,
            strong: false,
        };
        context.access_each(1 << lane, access, &[address; LANES], |view, offset, _| {
            texel = view.load_wide(offset, bytes)
        })?;
    }
    Ok(object.channels(texel))
}

fn sample(context: &mut Context, lane: usize, fetch: &Fetch) -> Trapped<[u32; 4]> {
    let object = fetch.point.object(context, lane)?;
    let interpolates = object.0.sampling.interpolates;
    let place = fetch.locate(context.registers, lane, object.0, interpolates);
    if !interpolates {
        return read_corner(context, lane, object, &place, 0);
    }
    let mut sums = [0.0; 4];
    for corner in 0..8 {
        let share = |axis: usize| {
            if corner >> axis & 1 == 1 {
                place[axis].weight
            } else {
                1.0 - place[axis].weight
            }
        };
        let weight = share(0) * share(1) * share(2);
        if weight != 0.0 {
            for (sum, bits) in sums
                .iter_mut()
                .zip(read_corner(context, lane, object, &place, corner)?)
            {
                *sum += weight * f64::from(f32::from_bits(bits));
            }
        }
    }
    Ok(sums.map(|sum| (sum as f32).to_bits()))
}

impl Decoder<'_, '_> {
    pub(super) fn point(&mut self, index: usize, ty: Type) -> Decoded<Point> {
        let Some((axes, is_layered)) = self.take_from(&GEOMETRIES) else {
            return unsupported("cube maps or multisampling");
        };
        let (object, coordinates) = self.object_and_coordinates(index)?;
        let Some(along_axes) =
            coordinates.get(usize::from(is_layered)..usize::from(is_layered) + axes)
        else {
            return invalid("a coordinate is missing");
        };
        Ok(Point {
            handle: self.read(&object, U64)?,
            layer: if is_layered {
                self.read(&coordinates[0], U32)?
            } else {
                Source::Constant(0)
            },
            axes: along_axes
                .iter()
                .map(|coordinate| self.read(coordinate, ty))
                .collect::<Decoded<_>>()?,
        })
    }

    /// Decodes a fetch whose offsets, if it has any, are operand `next`. `channels` gives a lane's result.
    fn fetch(
        &mut self,
        next: usize,
        channels: impl Fn(&mut Context, usize, &Fetch) -> Trapped<[u32; 4]> + Send + Sync + 'static,
    ) -> Decoded {
        self.require(&[Modifier::V4, Modifier::V2])?;
        let ty = self.take_type_of(&[U32, S32, F32, F16, F16x2])?;
        let coordinate_type = self.take_type_of(&[S32, F32])?;
        let point = self.point(1, coordinate_type)?;
        let offsets = match self.operands.get(next) {
            Some(Operand::Vector(offsets)) => self.sources(next, offsets.len(), S32)?,
            _ => Vec::new(),
        };
        let fetch = Fetch {
            point,
            coordinate_type,
            offsets,
        };
        let (values, is_resident) = match self.operand(0)? {
            Operand::Pair(values, predicate) => (&**values, Some(self.write(predicate, Pred)?)),
            values => (values, None),
        };
        let results = self.elements_of(values, if ty == F16x2 { 2 } else { 4 })?;
        let results = results
            .iter()
            .map(|result| self.write(result, B32))
            .collect::<Decoded<Vec<_>>>()?;
        self.emit_effect(move |context, mask| {
            let half = |bits: u32| {
                Format::F16.round(f32::from_bits(bits).into(), Rounding::Nearest) as u32
            };
            let mut rows = [[0; LANES]; 4];
            for lane in lanes(mask) {
                let values = match (ty, channels(context, lane, &fetch)?) {
                    (F16, values) => values.map(half),
                    (F16x2, [x, y, z, w]) => {
                        [half(y) << 16 | half(x), half(w) << 16 | half(z), 0, 0]
                    }
                    (_, values) => values,
                };
                rows.iter_mut()
                    .zip(values)
                    .for_each(|(row, value)| row[lane] = value);
            }
            for (&result, row) in results.iter().zip(&rows) {
                context.registers.write(result, mask, row);
            }
            if let Some(is_resident) = is_resident {
                context.registers.set_predicate(is_resident, mask, mask);
            }
            Ok(())
        });
        Ok(())
    }

    pub(super) fn tex(&mut self) -> Decoded {
        let detail = self.take_from(&[
            (Modifier::Base, 0),
            (Modifier::Level, 1),
            (Modifier::Grad, 2),
        ]);
        self.operands_used = 2 + detail.unwrap_or(0);
        self.fetch(self.operands_used, sample)
    }

    /// One channel of the four texels that a linear filter would mix, anticlockwise from the lower left.
    pub(super) fn tld4(&mut self) -> Decoded {
        let Some(channel) = self.take_from(&[
            (Modifier::R, 0),
            (Modifier::G, 1),
            (Modifier::B, 2),
            (Modifier::A, 3),
        ]) else {
            return invalid("the channel is missing");
        };
        self.fetch(2, move |context, lane, fetch| {
            let object = fetch.point.object(context, lane)?;
            let place = fetch.locate(context.registers, lane, object.0, true);
            let mut values = [0; 4];
            for (value, corner) in values.iter_mut().zip([0b10, 0b11, 0b01, 0b00]) {
                *value = read_corner(context, lane, object, &place, corner)?[channel];
            }
            Ok(values)
        })
    }

    /// `txq` or `suq`.
    pub(super) fn query_texture(&mut self) -> Decoded {
        let Some(query) = self.take_from::<fn(&Object) -> i64>(&[
            (Modifier::Width, |object| object.extent(0)),
            (Modifier::Height, |object| object.extent(1)),
            (Modifier::Depth, |object| object.extent(2)),
            (Modifier::ArraySize, |object| object.layers().into()),
            (Modifier::NormalizedCoords, |object| {
                object.sampling.normalized_coordinates.into()
            }),
            (Modifier::NumMipmapLevels, |_| 1),
        ]) else {
            return unsupported("this query");
        };
        self.take_type_of(&[B32])?;
        let (handle, result) = (self.address(1, None)?, self.destination(0, B32)?);
        self.emit_effect(move |context, mask| {
            let (handles, mut values) = (handle.resolve(context.registers), [0; LANES]);
            for lane in lanes(mask) {
                values[lane] = query(
                    context
                        .memory
                        .launch
                        .globals
                        .textures
                        .get(handles[lane], lane)?,
                ) as u32;
            }
            context.registers.write(result, mask, &values);
            Ok(())
        });
        Ok(())
    }
}
