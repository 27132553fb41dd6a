//! `mma` and `wmma.mma`: a warp's product of matrices in registers.

use kpipe_ptx::Type::B32;
use kpipe_ptx::typed::Modifier::{self, Col, Row};

use crate::decode::{Decoded, Decoder, unsupported};
use crate::float::Rounding;
use crate::matrix::{Element, Fragment, Product, Sparsity, multiply_doubles};
use crate::registers::{ALL_LANES, LANES, Registers, Source, row};

/// The operands that say where a sparse A's elements belong.
#[derive(Clone, Copy)]
pub(super) struct Metadata {
    source: Source,
    selector: usize,
}

/// Runs `product` on A as its instruction holds it.
pub(super) fn multiply(
    product: &Product,
    metadata: Option<Metadata>,
    registers: &Registers,
    a: &[u32],
    b: &[u32],
    c: &mut [u32],
) {
    let Some(Metadata { source, selector }) = metadata else {
        return product.apply(a, None, b, c);
    };
    let sparsity = Sparsity {
        metadata: registers.read(source),
        selector,
    };
    let (whole, present) = sparsity.expand(a, product.a, product.shape[2]);
    product.apply(&whole, Some(&present), b, c);
}

impl Decoder<'_, '_> {
    pub(in crate::decode) fn mma(&mut self) -> Decoded {
        let shape = self.take_matrix_shape()?;
        let Ok(elements) = self.take_elements().try_into() else {
            return unsupported("these types together");
        };
        let product = self.product(shape, elements, false)?;
        if shape == [8, 8, 4] && product.a == Element::F16 {
            return self.four_products(product);
        }
        self.require(&[Row])?;
        self.require(&[Col])?;
        self.multiply_fragments(product)
    }

    pub(in crate::decode) fn wmma_mma(&mut self) -> Decoded {
        let shape = self.take_matrix_shape()?;
        // A fragment is the same whichever way its matrix lay in memory.
        self.ignore(&[Row, Col]);
        let elements = match self.take_elements()[..] {
            [d, c] => [d, Element::F16, Element::F16, c],
            [d, a, b, c] => [d, a, b, c],
            _ => return unsupported("these types together"),
        };
        let mut product = self.product(shape, elements, false)?;
        if product.a == Element::TF32 {
            // The assembler makes two instructions of k4 out of it, on every GPU.
            product.unit.products = 4;
        }
        self.multiply_fragments(product)
    }

    /// Operands `first` and the next, if the product is sparse.
    pub(super) fn metadata(
        &mut self,
        product: &Product,
        first: usize,
    ) -> Decoded<Option<Metadata>> {
        if !product.is_sparse {
            return Ok(None);
        }
        if product.shape[0] != 16 {
            return unsupported("this sparse shape");
        }
        Ok(Some(Metadata {
            source: self.source(first, B32)?,
            selector: self.immediate(first + 1)? as usize % 4,
        }))
    }

    fn multiply_fragments(&mut self, product: Product) -> Decoded {
        let [m, n, k] = product.shape;
        let a = Fragment::a(m, k >> u32::from(product.is_sparse), product.a);
        let b = Fragment::b(k, n, product.b);
        let c = Fragment::sums(m, n, product.c);
        let d = Fragment::sums(m, n, product.d);
        let a_sources = self.fragment_sources(1, a, product.a)?;
        let b_sources = self.fragment_sources(2, b, product.b)?;
        let c_sources = self.fragment_sources(3, c, product.c)?;
        let metadata = self.metadata(&product, 4)?;
        let results = self.fragment_results(d, product.d)?;
        if product.d == Element::F64 {
            let rounding = self
                .take_rounding([Modifier::Rn, Modifier::Rz, Modifier::Rm, Modifier::Rp])
                .unwrap_or(Rounding::Nearest);
            self.emit_whole_warp(move |context| {
                let registers = &mut *context.registers;
                let mut sums = c.gather(registers, &c_sources);
                let (a, b) = (
                    a.gather(registers, &a_sources),
                    b.gather(registers, &b_sources),
                );
                multiply_doubles(product.shape, rounding, &a, &b, &mut sums);
                d.scatter(registers, &results, &sums);
                Ok(())
            });
        } else {
            self.emit_whole_warp(move |context| {
                let registers = &mut *context.registers;
                let mut sums = c.gather(registers, &c_sources);
                let (a, b) = (
                    a.gather(registers, &a_sources),
                    b.gather(registers, &b_sources),
                );
                multiply(&product, metadata, registers, &a, &b, &mut sums);
                d.scatter(registers, &results, &sums);
                Ok(())
            });
        }
        Ok(())
    }

    /// `mma.m8n8k4` on halves makes four products at once, each by lanes 4n to 4n + 3 and the four 16 above.
    fn four_products(&mut self, product: Product) -> Decoded {
        let a_spans_k = self.require(&[Row, Col])? == Row;
        let b_spans_k = self.require(&[Row, Col])? == Col;
        let a_sources = self.sources(1, 2, B32)?;
        let b_sources = self.sources(2, 2, B32)?;
        let c_sources = self.sources(3, product.c.bits() / 4, B32)?;
        let results = self.destinations(0, product.d.bits() / 4, B32)?;

        // Where a lane's element is in its product's A, or in its B transposed.
        let in_factor = |spans_k, lane: usize, i: usize| match spans_k {
            true => (lane / 16 * 4 + lane % 4, i),
            false => (lane / 16 * 4 + i, lane % 4),
        };
        let in_sums = |element, lane: usize, i: usize| match element {
            Element::F16 => (lane / 16 * 4 + lane % 4) * 8 + i,
            _ => (lane / 16 * 4 + (lane & 1) + (i & 2)) * 8 + (i & 5) + (lane & 2),
        };
        self.emit_whole_warp(move |context| {
            let registers = &mut *context.registers;
            let a = by_product(registers, &a_sources, Element::F16, |lane, i| {
                let (row, k) = in_factor(a_spans_k, lane, i);
                row * 4 + k
            });
            let b = by_product(registers, &b_sources, Element::F16, |lane, i| {
                let (column, k) = in_factor(b_spans_k, lane, i);
                k * 8 + column
            });
            let mut sums = by_product(registers, &c_sources, product.c, |lane, i| {
                in_sums(product.c, lane, i)
            });
            for (which, sums) in sums.iter_mut().enumerate() {
                product.apply(&a[which][..32], None, &b[which][..32], sums);
            }
            let per_register = 32 / product.d.bits();
            for (register, &result) in results.iter().enumerate() {
                let part = |lane: usize, part: usize| {
                    sums[lane / 4 % 4][in_sums(product.d, lane, register * per_register + part)]
                        << (part * 16)
                };
                let word = |lane| (0..per_register).fold(0, |word, index| word | part(lane, index));
                registers.write(result, ALL_LANES, &row(word));
            }
            Ok(())
        });
        Ok(())
    }
}

/// One operand of each of four products. `place` says where a lane's element goes.
fn by_product(
    registers: &Registers,
    sources: &[Source],
    element: Element,
    place: impl Fn(usize, usize) -> usize,
) -> [[u32; 64]; 4] {
    let mut matrices = [[0; 64]; 4];
    let per_register = 32 / element.bits();
    for i in 0..sources.len() * per_register {
        let words = registers.read::<u32>(sources[i / per_register]);
        for lane in 0..LANES {
            let bits = words[lane] >> (i % per_register * 16) & u32::MAX >> (32 - element.bits());
            matrices[lane / 4 % 4][place(lane, i)] = bits;
        }
    }
    matrices
}
