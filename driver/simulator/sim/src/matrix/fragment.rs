//! A matrix spread over a warp's registers.
//!
//! It is cut into tiles of 8 rows, which are taken column by column. In each tile four lanes share a row,
//! and each holds a few neighbours: one register's worth of A or B, or two elements of C. B is held
//! transposed. The ISA leaves `wmma`'s layout open, so it gets this one too.

use super::Element;
use crate::registers::{ALL_LANES, LANES, Lane, Registers, Slot, Source, row};

#[derive(Debug, Clone, Copy)]
pub struct Fragment {
    /// As held: B has a row for each of its columns.
    rows: usize,
    columns: usize,
    bits: usize,
    neighbours: usize,
    is_transposed: bool,
}

impl Fragment {
    pub fn a(m: usize, k: usize, element: Element) -> Self {
        let bits = element.bits();
        Self {
            rows: m,
            columns: k,
            bits,
            neighbours: (32 / bits).max(1),
            is_transposed: false,
        }
    }

    pub fn b(k: usize, n: usize, element: Element) -> Self {
        Self {
            is_transposed: true,
            ..Self::a(n, k, element)
        }
    }

    pub fn sums(m: usize, n: usize, element: Element) -> Self {
        Self {
            neighbours: 2,
            ..Self::a(m, n, element)
        }
    }

    /// How many registers hold it, if it is whole tiles.
    pub fn registers(self) -> Option<usize> {
        let is_whole =
            self.rows.is_multiple_of(8) && self.columns.is_multiple_of(4 * self.neighbours);
        let registers = self.elements_in_a_lane() / self.per_register();
        (is_whole && registers > 0).then_some(registers)
    }

    pub fn elements_in_a_lane(self) -> usize {
        self.rows * self.columns / LANES
    }

    pub fn per_register(self) -> usize {
        (32 / self.bits).max(1)
    }

    /// The row and column in the matrix of a lane's element. Elements past the last repeat the matrix.
    #[inline(always)]
    pub fn place(self, lane: usize, element: usize) -> (usize, usize) {
        let element = element % self.elements_in_a_lane();
        let tile = element / self.neighbours;
        let tiles_down = self.rows / 8;
        let row = tile % tiles_down * 8 + lane / 4;
        let column =
            (tile / tiles_down * 4 + lane % 4) * self.neighbours + element % self.neighbours;
        if self.is_transposed {
            (column, row)
        } else {
            (row, column)
        }
    }

    /// The matrix's rows and columns.
    pub fn extents(self) -> (usize, usize) {
        if self.is_transposed {
            (self.columns, self.rows)
        } else {
            (self.rows, self.columns)
        }
    }

    fn index(self, lane: usize, element: usize) -> usize {
        let (row, column) = self.place(lane, element);
        row * self.extents().1 + column
    }

    /// How far each lane's elements are from lane 0's.
    fn lane_offsets(self) -> [usize; LANES] {
        let (across, down) = (self.index(1, 0), self.index(4, 0));
        row(|lane| lane % 4 * across + lane / 4 * down)
    }

    /// The bits of the matrix's elements, row by row.
    pub fn gather<T: Lane>(self, registers: &Registers, sources: &[Source]) -> Vec<T> {
        let mut matrix = vec![T::default(); self.rows * self.columns];
        let (offsets, field) = (self.lane_offsets(), u64::MAX >> (64 - self.bits));
        for element in 0..self.elements_in_a_lane() {
            let words = registers.read::<T>(sources[element / self.per_register()]);
            let shift = element % self.per_register() * self.bits;
            let rest = &mut matrix[self.index(0, element)..];
            for (word, offset) in words.into_iter().zip(offsets) {
                rest[offset] = T::of_bits(word.bits() >> shift & field);
            }
        }
        matrix
    }

    pub fn scatter<T: Lane>(self, registers: &mut Registers, results: &[Slot], matrix: &[T]) {
        let offsets = self.lane_offsets();
        for (register, &result) in results.iter().enumerate() {
            let mut words = [0; LANES];
            for part in 0..self.per_register() {
                let rest = &matrix[self.index(0, register * self.per_register() + part)..];
                for (word, offset) in words.iter_mut().zip(offsets) {
                    *word |= rest[offset].bits() << (part * self.bits);
                }
            }
            registers.write(result, ALL_LANES, &words.map(T::of_bits));
        }
    }
}
