//! `wmma.load` and `wmma.store`, which move a fragment between memory and registers.

use kpipe_ptx::Type::U32;
use kpipe_ptx::typed::Modifier;

use crate::decode::{Decoded, Decoder, unsupported};
use crate::matrix::{Element, Fragment};
use crate::observe::{Access, AccessKind};
use crate::registers::{ALL_LANES, Bank, LANES, Registers, Source, row};
use crate::run::Address;

/// A matrix in memory.
struct Stored {
    fragment: Fragment,
    address: Address,
    /// In elements.
    stride: Source,
    by_rows: bool,
    element_bits: usize,
    /// What one access moves: an element, or a register's worth of those below a byte.
    piece_bits: usize,
}

impl Stored {
    fn pieces_in_a_register(&self) -> usize {
        (32 / self.piece_bits).max(1)
    }

    /// Where each lane's part of a register is.
    fn addresses(&self, registers: &Registers, register: usize, piece: usize) -> [u64; LANES] {
        let bases = self.address.resolve(registers);
        let strides = registers.read::<u32>(self.stride);
        row(|lane| {
            let (row, column) = self
                .fragment
                .place(lane, register * self.fragment.per_register() + piece);
            let (major, minor) = if self.by_rows {
                (row, column)
            } else {
                (column, row)
            };
            let index = major as u64 * u64::from(strides[lane]) + minor as u64;
            bases[lane].wrapping_add(index * self.element_bits as u64 / 8)
        })
    }
}

impl Decoder<'_, '_> {
    pub(in crate::decode) fn transfer_fragment(&mut self, kind: AccessKind) -> Decoded {
        let [m, n, k] = self.take_matrix_shape()?;
        let Some(element) = self.take_where(Element::of) else {
            return unsupported("this type");
        };
        let fragment = match self.require(&[Modifier::A, Modifier::B, Modifier::C, Modifier::D])? {
            Modifier::A => Fragment::a(m, k, element),
            Modifier::B => Fragment::b(k, n, element),
            _ => Fragment::sums(m, n, element),
        };
        let by_rows = self.require(&[Modifier::Row, Modifier::Col])? == Modifier::Row;
        let space = self.take_space();
        let (rows, columns) = fragment.extents();
        let stored = Stored {
            fragment,
            address: self.address(usize::from(kind == AccessKind::Read), space)?,
            stride: match self.operands.len() {
                3.. => self.source(2, U32)?,
                _ => Source::Constant(if by_rows { columns } else { rows } as u64),
            },
            by_rows,
            element_bits: element.bits(),
            piece_bits: if element.bits() < 8 {
                32
            } else {
                element.bits()
            },
        };
        let access = Access {
            kind,
            space,
            bytes: stored.piece_bits as u32 / 8,
            strong: false,
        };
        let bank = Bank::of(super::register_type(element));
        if kind == AccessKind::Read {
            self.load_fragment(stored, element, access, bank)
        } else {
            self.store_fragment(stored, element, access, bank)
        }
    }

    fn load_fragment(
        &mut self,
        stored: Stored,
        element: Element,
        access: Access,
        bank: Bank,
    ) -> Decoded {
        let own = stored.fragment.registers().unwrap_or(1);
        let results = self.fragment_results(stored.fragment, element)?;
        self.emit_whole_warp(move |context| {
            let mut rows = vec![[0; LANES]; own];
            for (register, words) in rows.iter_mut().enumerate() {
                for piece in 0..stored.pieces_in_a_register() {
                    let addresses = stored.addresses(context.registers, register, piece);
                    context.access_each(ALL_LANES, access, &addresses, |view, offset, lane| {
                        words[lane] |= view.load_bits(offset, lane, access.bytes)
                            << (piece * stored.piece_bits);
                    })?;
                }
            }
            for (&result, words) in results.iter().zip(rows.iter().cycle()) {
                context.registers.write_bits(bank, result, ALL_LANES, words);
            }
            Ok(())
        });
        Ok(())
    }

    fn store_fragment(
        &mut self,
        stored: Stored,
        element: Element,
        access: Access,
        bank: Bank,
    ) -> Decoded {
        let mut sources = self.fragment_sources(1, stored.fragment, element)?;
        sources.truncate(stored.fragment.registers().unwrap_or(0));
        self.emit_whole_warp(move |context| {
            for (register, &source) in sources.iter().enumerate() {
                let words = context.registers.read_bits(bank, source);
                for piece in 0..stored.pieces_in_a_register() {
                    let addresses = stored.addresses(context.registers, register, piece);
                    context.access_each(ALL_LANES, access, &addresses, |view, offset, lane| {
                        view.store_bits(
                            offset,
                            lane,
                            access.bytes,
                            words[lane] >> (piece * stored.piece_bits),
                        );
                    })?;
                }
            }
            Ok(())
        });
        Ok(())
    }
}
