//! The tensor-core instructions.

mod mma;
mod tiles;
mod wgmma;
mod wmma;

use kpipe_ptx::Operand;
use kpipe_ptx::Type::{self, B32, F64};
use kpipe_ptx::typed::{Modifier, Shape};

use super::{Decoded, Decoder, invalid, unsupported};
use crate::fault::{Code, Trap, Trapped};
use crate::matrix::{Element, Fragment, Product, Unit};
use crate::observe::Event;
use crate::registers::{ALL_LANES, Slot, Source, first_lane};
use crate::run::Context;

fn register_type(element: Element) -> Type {
    if element == Element::F64 { F64 } else { B32 }
}

impl Decoder<'_, '_> {
    /// Emits an effect that all 32 lanes must run together.
    pub(super) fn emit_whole_warp(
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

    fn take_matrix_shape(&mut self) -> Decoded<[usize; 3]> {
        match self.take_where(Modifier::shape).map(Shape::extents) {
            Some(shape) if shape.iter().all(|&extent| extent <= 512) => Ok(shape),
            _ => unsupported("this shape"),
        }
    }

    fn take_elements(&mut self) -> Vec<Element> {
        std::iter::from_fn(|| self.take_where(Element::of)).collect()
    }

    /// `elements` are those of D, A, B and C.
    fn product(
        &mut self,
        shape: [usize; 3],
        elements: [Element; 4],
        is_warpgroup: bool,
    ) -> Decoded<Product> {
        let [d, a, b, c] = elements;
        let suits = |sum: Element, factor: Element| match (sum, factor) {
            (Element::F16 | Element::F32, Element::Float { .. }) => factor != Element::F32,
            (Element::S32, Element::Integer { bits, .. }) => bits <= 8,
            _ => sum == Element::F64 && factor == sum,
        };
        if !suits(d, a) || !suits(c, b) || !suits(d, b) || a.bits() != b.bits() {
            return unsupported("these types together");
        }
        let is_sparse = self
            .take_one(&[Modifier::Sp, Modifier::SpOrderedMetadata])
            .is_some();
        if is_sparse && (!matches!(shape[2] * a.bits(), 256 | 512) || !(4..=32).contains(&a.bits()))
        {
            return unsupported("this sparse shape");
        }
        let differences =
            a.bits() == 1 && self.require(&[Modifier::And, Modifier::Xor])? == Modifier::Xor;
        self.ignore(&[Modifier::Popc, Modifier::KindF8f6f4]);
        Ok(Product {
            shape,
            a,
            b,
            c,
            d,
            unit: Unit::new(self.names.symbols.target, a, is_warpgroup),
            is_sparse,
            saturates: d == Element::S32 && self.take(Modifier::Satfinite),
            differences,
        })
    }

    /// How many registers operand `index` has. Those beyond the fragment's own repeat it.
    fn fragment_registers(&mut self, index: usize, fragment: Fragment) -> Decoded<usize> {
        let Some(least) = fragment.registers() else {
            return unsupported("this shape");
        };
        match self.operand(index)? {
            Operand::Vector(registers) if registers.len() >= least => Ok(registers.len()),
            Operand::Name(_) => Ok(least),
            _ => invalid(format!("operand {} needs {least} registers", index + 1)),
        }
    }

    fn fragment_sources(
        &mut self,
        index: usize,
        fragment: Fragment,
        element: Element,
    ) -> Decoded<Vec<Source>> {
        let count = self.fragment_registers(index, fragment)?;
        self.sources(index, count, register_type(element))
    }

    fn fragment_results(&mut self, fragment: Fragment, element: Element) -> Decoded<Vec<Slot>> {
        let count = self.fragment_registers(0, fragment)?;
        self.destinations(0, count, register_type(element))
    }
}
