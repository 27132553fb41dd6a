//! The tensor-core instructions, for `f16` and `bf16`.
//!
//! The ISA leaves the order and precision of their sums open, and the layout of `wmma`'s fragments. Sums
//! are taken in `f64` and rounded once, and `wmma` uses the layout of `mma`.

use kpipe_ptx::Operand;
use kpipe_ptx::Type::{self, *};
use kpipe_ptx::typed::{Modifier, Opcode, Shape};

use super::{Decoded, Decoder, invalid, unsupported, wrong_type};
use crate::fault::{Code, Trap, Trapped};
use crate::float::{Format, Rounding};
use crate::observe::{Access, AccessKind, Event};
use crate::registers::{ALL_LANES, LANES, Registers, Slot, Source, first_lane, row};
use crate::run::Context;

const MMA_SHAPES: [[usize; 3]; 3] = [[8, 8, 4], [16, 8, 8], [16, 8, 16]];
const WMMA_SHAPES: [[usize; 3]; 3] = [[16, 16, 16], [8, 32, 16], [32, 8, 16]];
const TILE_SHAPE: [[usize; 3]; 1] = [[8, 8, 0]];

/// A matrix spread over a warp's registers. It is cut into 8 by 8 tiles, taken column by column, and in
/// each a lane holds two neighbours of one row. B is held transposed. Spare registers repeat the matrix.
#[derive(Debug, Clone, Copy)]
struct Fragment {
    rows: usize,
    columns: usize,
    ty: Type,
    registers: usize,
}

/// The bits of a matrix's elements, row by row.
type Matrix = Vec<u32>;

impl Fragment {
    const TILE: Self = Self {
        rows: 8,
        columns: 8,
        ty: B16,
        registers: 1,
    };

    fn per_register(self) -> usize {
        32 / self.ty.bits() as usize
    }

    /// Where in a [`Matrix`] a lane's element is.
    fn index(self, lane: usize, element: usize) -> usize {
        let (tiles_down, tile) = (self.rows / 8, element / 2 % (self.rows * self.columns / 64));
        (tile % tiles_down * 8 + lane / 4) * self.columns
            + tile / tiles_down * 8
            + lane % 4 * 2
            + element % 2
    }

    fn gather(self, registers: &Registers, sources: &[Source]) -> Matrix {
        let mut matrix = vec![0; self.rows * self.columns];
        for element in 0..matrix.len() / LANES {
            let words = registers.read::<u32>(sources[element / self.per_register()]);
            for (lane, word) in words.into_iter().enumerate() {
                matrix[self.index(lane, element)] = word >> (element % self.per_register() * 16);
            }
        }
        matrix
    }

    fn scatter(self, registers: &mut Registers, results: &[Slot], matrix: &Matrix) {
        for (register, &result) in results.iter().enumerate() {
            let element =
                |lane, part| matrix[self.index(lane, register * self.per_register() + part)];
            let word = |lane| {
                if self.per_register() == 1 {
                    element(lane, 0)
                } else {
                    element(lane, 0) & 0xffff | element(lane, 1) << 16
                }
            };
            registers.write(result, ALL_LANES, &row(word));
        }
    }

    fn format(self) -> Format {
        Format::of(self.ty).map_or(Format::F32, |(format, _)| format)
    }
}

fn transpose_tile(tile: &Matrix) -> Matrix {
    (0..64)
        .map(|index| tile[index % 8 * 8 + index / 8])
        .collect()
}

impl Decoder<'_, '_> {
    /// Emits an effect that all 32 lanes must run together.
    fn emit_whole_warp(
        &mut self,
        effect: impl Fn(&mut Context) -> Trapped + Send + Sync + 'static,
    ) {
        self.ignore(&[Modifier::Sync, Modifier::Aligned]);
        self.emit_meeting(Source::Constant(ALL_LANES.into()));
        let mnemonic = self.mnemonic.clone();
        self.emit_effect(move |context, mask| {
            if mask != ALL_LANES {
                let message = format!(
                    "`{mnemonic}` needs the whole warp, but only lanes {mask:#010x} run it"
                );
                return Err(Trap::new(Code::SyncMask, first_lane(mask), message));
            }
            effect(context)?;
            // The warp acts as one, whichever lane an access is charged to.
            context.observe(Event::WarpSync { lanes: ALL_LANES });
            Ok(())
        });
    }

    fn take_matrix_shape(&mut self, shapes: &[[usize; 3]]) -> Decoded<[usize; 3]> {
        match self.take_where(Modifier::shape).map(Shape::extents) {
            Some(shape) if shapes.contains(&shape) => Ok(shape),
            _ => unsupported("this shape"),
        }
    }

    fn fragment(
        &mut self,
        index: usize,
        [rows, columns]: [usize; 2],
        ty: Type,
    ) -> Decoded<Fragment> {
        let least = rows * columns * ty.bits() as usize / 32 / LANES;
        match self.operand(index)? {
            Operand::Vector(registers) if registers.len() >= least => Ok(Fragment {
                rows,
                columns,
                ty,
                registers: registers.len(),
            }),
            _ => invalid(format!("operand {} needs {least} registers", index + 1)),
        }
    }

    /// `ldmatrix` or `stmatrix`. Lanes 8N to 8N+7 have the addresses of the rows of tile N.
    pub(super) fn transfer_matrices(&mut self, loads: bool) -> Decoded {
        self.take_matrix_shape(&TILE_SHAPE)?;
        self.take_type_of(&[B16])?;
        let tiles: usize = self
            .take_from(&[(Modifier::X1, 1), (Modifier::X2, 2), (Modifier::X4, 4)])
            .unwrap_or(1);
        let (transposes, space) = (self.take(Modifier::Trans), self.take_space());
        let orient = move |tile: Matrix| {
            if transposes {
                transpose_tile(&tile)
            } else {
                tile
            }
        };
        let (address, rows) = (
            self.address(usize::from(loads), space)?,
            ALL_LANES >> (32 - 8 * tiles),
        );
        let access = Access {
            kind: if loads {
                AccessKind::Read
            } else {
                AccessKind::Write
            },
            space,
            bytes: 16,
            strong: false,
        };
        if loads {
            let results = self.destinations(0, tiles, B32)?;
            self.emit_whole_warp(move |context| {
                let mut data = [[0; 8]; LANES];
                context.access_each(
                    rows,
                    access,
                    &address.resolve(context.registers),
                    |view, offset, lane| {
                        data[lane] = std::array::from_fn(|column| {
                            view.load::<u16>(offset + 2 * column as u64, lane).into()
                        });
                    },
                )?;
                for (&result, tile) in results.iter().zip(data.chunks(8)) {
                    Fragment::TILE.scatter(context.registers, &[result], &orient(tile.concat()));
                }
                Ok(())
            });
        } else {
            let sources = self.sources(1, tiles, B32)?;
            self.emit_whole_warp(move |context| {
                let data: Matrix = sources
                    .iter()
                    .flat_map(|&source| orient(Fragment::TILE.gather(context.registers, &[source])))
                    .collect();
                context.access_each(
                    rows,
                    access,
                    &address.resolve(context.registers),
                    |view, offset, lane| {
                        (0..8).for_each(|column| {
                            view.store(
                                offset + 2 * column as u64,
                                lane,
                                data[lane * 8 + column] as u16,
                            )
                        });
                    },
                )
            });
        }
        Ok(())
    }

    pub(super) fn movmatrix(&mut self) -> Decoded {
        self.take_matrix_shape(&TILE_SHAPE)?;
        self.require(&[Modifier::Trans])?;
        self.take_type_of(&[B16])?;
        let (result, sources) = self.result_and_sources(B32, &[B32])?;
        self.emit_whole_warp(move |context| {
            let tile = transpose_tile(&Fragment::TILE.gather(context.registers, &sources));
            Fragment::TILE.scatter(context.registers, &[result], &tile);
            Ok(())
        });
        Ok(())
    }

    /// `mma.m8n8k4` makes four products at once, each by lanes 4n to 4n + 3 and the four 16 above those.
    fn four_products(&mut self) -> Decoded {
        let a_spans_k = self.require(&[Modifier::Row, Modifier::Col])? == Modifier::Row;
        let b_spans_k = self.require(&[Modifier::Row, Modifier::Col])? == Modifier::Col;
        let d_type = self.take_type_of(&[F16, F32])?;
        let [a_type, b_type] = [self.take_type_of(&[F16])?, self.take_type_of(&[F16])?];
        let c_type = self.take_type_of(&[F16, F32])?;
        let sum_registers = |ty: Type| ty.bytes() as usize * 2;
        let (a, b) = (self.sources(1, 2, B32)?, self.sources(2, 2, B32)?);
        let inputs = [
            (a_type, a),
            (b_type, b),
            (c_type, self.sources(3, sum_registers(c_type), B32)?),
        ];
        let results = self.destinations(0, sum_registers(d_type), B32)?;

        // Where a lane's element is, in the four matrices laid end to end. B is held transposed.
        let first_row = |lane: usize| lane / 4 % 4 * 8 + lane / 16 * 4;
        let in_factor = move |spans_k, lane: usize, i: usize| {
            first_row(lane) * 4
                + if spans_k {
                    lane % 4 * 4 + i
                } else {
                    i * 4 + lane % 4
                }
        };
        let in_sum = move |ty, lane: usize, i: usize| match ty {
            F16 => (first_row(lane) + lane % 4) * 8 + i,
            _ => (first_row(lane) + (lane & 1) + (i & 2)) * 8 + (i & 5) + (lane & 2),
        };
        let packing = |ty| {
            if ty == F16 {
                (Format::F16, 2)
            } else {
                (Format::F32, 1)
            }
        };
        self.emit_whole_warp(move |context| {
            let mut matrices = [[0.0; 256]; 3];
            for (which, (ty, sources)) in inputs.iter().enumerate() {
                let (format, per_register) = packing(*ty);
                for i in 0..sources.len() * per_register {
                    let words = context.registers.read::<u32>(sources[i / per_register]);
                    for (lane, word) in words.into_iter().enumerate() {
                        let index = match which {
                            0 => in_factor(a_spans_k, lane, i),
                            1 => in_factor(b_spans_k, lane, i),
                            _ => in_sum(c_type, lane, i),
                        };
                        matrices[which][index] =
                            format.widen((word >> (i % per_register * 16)).into());
                    }
                }
            }
            let ([a, b, c], (format, per_register)) = (matrices, packing(d_type));
            let sum = |index: usize| {
                let (row, column) = (index / 8, index / 64 * 8 + index % 8);
                let product: f64 = (0..4).map(|k| a[row * 4 + k] * b[column * 4 + k]).sum();
                format.round(product + c[index], Rounding::Nearest) as u32
            };
            for (register, &result) in results.iter().enumerate() {
                let part = |lane, part| {
                    sum(in_sum(d_type, lane, register * per_register + part)) << (part * 16)
                };
                let word = |lane| (0..per_register).fold(0, |word, index| word | part(lane, index));
                context.registers.write(result, ALL_LANES, &row(word));
            }
            Ok(())
        });
        Ok(())
    }

    pub(super) fn mma(&mut self) -> Decoded {
        let shape = self.take_matrix_shape(&MMA_SHAPES)?;
        if shape == [8, 8, 4] {
            return self.four_products();
        }
        self.require(&[Modifier::Row])?;
        self.require(&[Modifier::Col])?;
        self.multiply_accumulate(shape)
    }

    fn multiply_accumulate(&mut self, [m, n, k]: [usize; 3]) -> Decoded {
        let d_type = self.take_type_of(&[F16, F32])?;
        // `wmma` leaves out the types of A and B when they are `f16`.
        let [a_type, b_type] = match self
            .modifiers
            .iter()
            .filter(|name| ![Modifier::Sync, Modifier::Aligned].contains(name))
            .count()
        {
            1 => [F16, F16],
            _ => [
                self.take_type_of(&[F16, Bf16])?,
                self.take_type_of(&[F16, Bf16])?,
            ],
        };
        let c_type = self.take_type_of(&[F16, F32])?;
        let mut inputs = Vec::new();
        for (index, extents, ty) in [
            (1, [m, k], a_type),
            (2, [n, k], b_type),
            (3, [m, n], c_type),
        ] {
            let fragment = self.fragment(index, extents, ty)?;
            inputs.push((fragment, self.sources(index, fragment.registers, B32)?));
        }
        let d = self.fragment(0, [m, n], d_type)?;
        let results = self.destinations(0, d.registers, B32)?;
        self.emit_whole_warp(move |context| {
            let [a, b, c]: [Vec<f64>; 3] = std::array::from_fn(|index| {
                let (fragment, sources) = &inputs[index];
                fragment
                    .gather(context.registers, sources)
                    .into_iter()
                    .map(|bits| fragment.format().widen(bits.into()))
                    .collect()
            });
            let dot = |a: &[f64], b: &[f64]| a.iter().zip(b).map(|(a, b)| a * b).sum::<f64>();
            let products = a
                .chunks(k)
                .flat_map(|a_row| b.chunks(k).map(move |b_column| dot(a_row, b_column)));
            let sums = products
                .zip(c)
                .map(|(product, c)| d.format().round(product + c, Rounding::Nearest) as u32);
            d.scatter(context.registers, &results, &sums.collect());
            Ok(())
        });
        Ok(())
    }

    pub(super) fn wmma(&mut self, opcode: Opcode) -> Decoded {
        let [m, n, k] = self.take_matrix_shape(&WMMA_SHAPES)?;
        if opcode == Opcode::WmmaMma {
            // A fragment is the same whichever way its matrix lay in memory.
            self.ignore(&[Modifier::Row, Modifier::Col]);
            return self.multiply_accumulate([m, n, k]);
        }
        let (which, loads) = (
            self.require(&[Modifier::A, Modifier::B, Modifier::C, Modifier::D])?,
            opcode == Opcode::WmmaLoad,
        );
        let by_rows = (self.require(&[Modifier::Row, Modifier::Col])? == Modifier::Row)
            != (which == Modifier::B);
        let (extents, ty) = match (which, self.take_type()?) {
            (Modifier::A, ty @ (F16 | Bf16)) => ([m, k], ty),
            (Modifier::B, ty @ (F16 | Bf16)) => ([n, k], ty),
            (Modifier::C | Modifier::D, ty @ (F16 | F32)) => ([m, n], ty),
            (_, ty) => return wrong_type(ty),
        };
        let (space, fragment) = (
            self.take_space(),
            self.fragment(usize::from(!loads), extents, ty)?,
        );
        let address = self.address(usize::from(loads), space)?;
        let packed = Source::Constant(extents[usize::from(by_rows)] as u64);
        let stride = if self.operands.len() > 2 {
            self.source(2, U32)?
        } else {
            packed
        };
        let (results, sources) = match loads {
            true => (self.destinations(0, fragment.registers, B32)?, Vec::new()),
            false => (Vec::new(), self.sources(1, fragment.registers, B32)?),
        };
        let access = Access {
            kind: if loads {
                AccessKind::Read
            } else {
                AccessKind::Write
            },
            space,
            bytes: ty.bytes(),
            strong: false,
        };
        self.emit_whole_warp(move |context| {
            let (bases, strides) = (
                address.resolve(context.registers),
                context.registers.read::<u32>(stride),
            );
            let mut matrix = if loads {
                vec![0; extents[0] * extents[1]]
            } else {
                fragment.gather(context.registers, &sources)
            };
            for element in 0..matrix.len() / LANES {
                let addresses = row(|lane| {
                    let index = fragment.index(lane, element);
                    let (row, column) = (
                        (index / fragment.columns) as u64,
                        (index % fragment.columns) as u64,
                    );
                    let (major, minor) = if by_rows {
                        (row, column)
                    } else {
                        (column, row)
                    };
                    bases[lane].wrapping_add(
                        (major * u64::from(strides[lane]) + minor) * u64::from(access.bytes),
                    )
                });
                context.access_each(ALL_LANES, access, &addresses, |view, offset, lane| {
                    let cell = &mut matrix[fragment.index(lane, element)];
                    match (loads, ty) {
                        (true, F32) => *cell = view.load(offset, lane),
                        (true, _) => *cell = view.load::<u16>(offset, lane).into(),
                        (false, F32) => view.store(offset, lane, *cell),
                        (false, _) => view.store(offset, lane, *cell as u16),
                    }
                })?;
            }
            fragment.scatter(context.registers, &results, &matrix);
            Ok(())
        });
        Ok(())
    }
}
