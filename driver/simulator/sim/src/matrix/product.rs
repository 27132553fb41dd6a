//! D = A * B + C, on the bits of matrices that lie row by row.

use super::Element;
use super::truncating::{self, Unit};
use crate::float::{Rounding, double};
use crate::registers::LANES;

#[derive(Debug, Clone, Copy)]
pub struct Product {
    /// `k` counts the elements that a sparse A leaves out, too.
    pub shape: [usize; 3],
    pub a: Element,
    pub b: Element,
    pub c: Element,
    pub d: Element,
    pub unit: Unit,
    pub is_sparse: bool,
    /// For integers: whether a sum that is too large clamps, and does not wrap.
    pub saturates: bool,
    /// For single bits: whether they are combined by `xor`, and not by `and`.
    pub differences: bool,
}

impl Product {
    /// `c` becomes D. `present` marks the elements that a sparse A has.
    pub fn apply(&self, a: &[u32], present: Option<&[bool]>, b: &[u32], c: &mut [u32]) {
        match self.d {
            Element::Integer { .. } => self.on_integers(a, b, c),
            _ if self.unit.widens => truncating::multiply_widened(self, a, present, b, c),
            _ => truncating::multiply(self, a, present, b, c),
        }
    }

    fn on_integers(&self, a: &[u32], b: &[u32], c: &mut [u32]) {
        let [_, n, k] = self.shape;
        let (a, b) = (integers(a, self.a), integers(b, self.b));
        let mut sums = vec![0; n];
        for (a_row, c_row) in a.chunks(k).zip(c.chunks_mut(n)) {
            sums.fill(0);
            for (&left, b_row) in a_row.iter().zip(b.chunks(n)) {
                for (sum, &right) in sums.iter_mut().zip(b_row) {
                    *sum += if self.differences {
                        left ^ right
                    } else {
                        left * right
                    };
                }
            }
            for (cell, &sum) in c_row.iter_mut().zip(&sums) {
                let old = *cell as i32;
                *cell = if self.saturates {
                    old.saturating_add(sum)
                } else {
                    old.wrapping_add(sum)
                } as u32;
            }
        }
    }
}

fn integers(matrix: &[u32], element: Element) -> Vec<i32> {
    let unused = match element {
        Element::Integer {
            bits,
            is_signed: true,
        } => 32 - bits,
        _ => 0,
    };
    matrix
        .iter()
        .map(|&bits| (bits << unused) as i32 >> unused)
        .collect()
}

/// Doubles take one fused multiply-add after another.
pub fn multiply_doubles(
    [_, n, k]: [usize; 3],
    rounding: Rounding,
    a: &[f64],
    b: &[f64],
    c: &mut [f64],
) {
    for (a_row, c_row) in a.chunks(k).zip(c.chunks_mut(n)) {
        for (&left, b_row) in a_row.iter().zip(b.chunks(n)) {
            for (sum, &right) in c_row.iter_mut().zip(b_row) {
                *sum = match rounding {
                    Rounding::Nearest => left.mul_add(right, *sum),
                    _ => double::fma(left, right, *sum, rounding),
                };
            }
        }
    }
}

/// Says where the elements of a sparse A of 16 rows belong.
///
/// A row is cut into chunks of four places, two of which are filled. Four bits number those two. A place
/// is an element, but two 4-bit elements or half of a `tf32`.
pub struct Sparsity {
    pub metadata: [u32; LANES],
    /// Which lanes of each four hold the metadata, where not all do.
    pub selector: usize,
}

impl Sparsity {
    /// The whole of A, and which of its elements are there.
    pub fn expand(&self, packed: &[u32], element: Element, k: usize) -> (Vec<u32>, Vec<bool>) {
        let mut whole = vec![0; 16 * k];
        let mut present = vec![false; 16 * k];
        let chunk_length = match element.bits() {
            32 => 2,
            4 => 8,
            _ => 4,
        };
        let chunks = k / chunk_length;
        for (index, &bits) in packed.iter().enumerate() {
            let (row, column) = (index / (k / 2), index % (k / 2));
            let (chunk, within) = (column / (chunk_length / 2), column % (chunk_length / 2));
            let places = self.places(element, row, chunk, chunks);
            let offset = match chunk_length {
                2 => places[0] / 2,
                4 => places[within],
                _ => places[within / 2] * 2 + within % 2,
            };
            let at = row * k + chunk * chunk_length + offset;
            whole[at] = bits;
            present[at] = true;
        }
        (whole, present)
    }

    fn places(&self, element: Element, row: usize, chunk: usize, chunks: usize) -> [usize; 2] {
        let lower_half = row / 8;
        // A lane has four chunks each of two rows, or for the narrowest types eight chunks of one.
        let (lane, nibble) = match element.bits() {
            16.. => (chunk / 4, lower_half * 4 + chunk % 4),
            _ => (chunk / 8 * 2 + lower_half, chunk % 8),
        };
        let lanes_used = chunks / 4;
        let word = self.metadata[row % 8 * 4 + (self.selector * lanes_used + lane) % 4];
        let bits = (word >> (4 * nibble)) as usize;
        [bits & 3, bits >> 2 & 3]
    }
}
