//! `ldmatrix`, `stmatrix` and `movmatrix`, which move tiles of 8 by 8 halves. In a register, lane N has
//! word N of its tile.

use kpipe_ptx::Type::{B16, B32};
use kpipe_ptx::typed::Modifier;

use crate::decode::{Decoded, Decoder, unsupported};
use crate::observe::{Access, AccessKind, Stored};
use crate::registers::{ALL_LANES, LANES, row};

type Tile = [u32; LANES];

fn transposed(tile: &Tile) -> Tile {
    let element =
        |row: usize, column: usize| tile[row * 4 + column / 2] >> (column % 2 * 16) & 0xffff;
    row(|word| element(word % 4 * 2, word / 4) | element(word % 4 * 2 + 1, word / 4) << 16)
}

impl Decoder<'_, '_> {
    fn take_tile_shape(&mut self) -> Decoded {
        if self.take_matrix_shape()? != [8, 8, 0] {
            return unsupported("this shape");
        }
        self.take_type_of(&[B16]).map(drop)
    }

    /// `ldmatrix` or `stmatrix`. Lanes 8N to 8N+7 have the addresses of the rows of tile N.
    pub(in crate::decode) fn transfer_tiles(&mut self, kind: AccessKind) -> Decoded {
        self.take_tile_shape()?;
        let tiles = match self.require(&[Modifier::X1, Modifier::X2, Modifier::X4])? {
            Modifier::X1 => 1,
            Modifier::X2 => 2,
            _ => 4,
        };
        let transposes = self.take(Modifier::Trans);
        let orient = move |tile: Tile| if transposes { transposed(&tile) } else { tile };
        let space = self.take_space();
        let rows = ALL_LANES >> (32 - 8 * tiles);
        let access = Access {
            kind,
            space,
            bytes: 16,
            strong: false,
        };
        if kind == AccessKind::Read {
            let address = self.address(1, space)?;
            let results = self.destinations(0, tiles, B32)?;
            self.emit_whole_warp(move |context| {
                let mut data = [Tile::default(); 4];
                let addresses = address.resolve(context.registers);
                context.access_each(rows, access, &addresses, |view, offset, lane| {
                    for word in 0..4 {
                        data[lane / 8][lane % 8 * 4 + word] =
                            view.load(offset + 4 * word as u64, lane);
                    }
                })?;
                for (&result, tile) in results.iter().zip(data) {
                    context.registers.write(result, ALL_LANES, &orient(tile));
                }
                Ok(())
            });
        } else {
            let address = self.address(0, space)?;
            let sources = self.sources(1, tiles, B32)?;
            self.emit_whole_warp(move |context| {
                let mut data = [Stored::default(); LANES];
                for (&source, rows) in sources.iter().zip(data.chunks_mut(8)) {
                    let tile = orient(context.registers.read(source));
                    for (row, words) in rows.iter_mut().zip(tile.chunks(4)) {
                        row[..4].copy_from_slice(words);
                    }
                }
                context.store_words(rows, access, &address.resolve(context.registers), &data)
            });
        }
        Ok(())
    }

    pub(in crate::decode) fn movmatrix(&mut self) -> Decoded {
        self.take_tile_shape()?;
        self.require(&[Modifier::Trans])?;
        let (result, sources) = self.result_and_sources(B32, &[B32])?;
        self.emit_whole_warp(move |context| {
            let tile = transposed(&context.registers.read(sources[0]));
            context.registers.write(result, ALL_LANES, &tile);
            Ok(())
        });
        Ok(())
    }
}
