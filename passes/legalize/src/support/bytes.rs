//! Spells a variable's first value out as bytes, so that nothing depends on how its type is laid out.

use kpipe_llvm::ir::{Constant, DataLayout, Module, Shape, Variable};

/// Gives the variable the bytes that its value has under `layout`. Addresses stay what they are.
pub fn spell_out(variable: Variable<'_>, layout: &DataLayout) {
    let Some(value) = variable.initializer() else {
        return;
    };
    let module = variable.module();
    let size = layout.size_of(value.ty());
    variable.set_alignment(variable.alignment().max(layout.align_of(value.ty())));
    let blank = module.int(8).array(size);
    let spelt = if value.is_undef() {
        blank.undef()
    } else if value.is_zero() {
        blank.zero()
    } else {
        let mut image = Image {
            module,
            layout,
            bytes: vec![0; size as usize],
            addresses: Vec::new(),
        };
        image.write(value, 0);
        image.finish()
    };
    variable.replace_initializer(spelt);
}

struct Image<'a, 'm> {
    module: Module<'m>,
    layout: &'a DataLayout,
    bytes: Vec<u8>,
    /// What only the loader can work out, by rising offset.
    addresses: Vec<(usize, Constant<'m>)>,
}

impl<'m> Image<'_, 'm> {
    /// The place is counted in bits, since a vector's lanes have no padding between them.
    fn write(&mut self, value: Constant<'m>, first_bit: u64) {
        if value.is_zero() || value.is_undef() {
            return;
        }
        if let Some(bits) = value.bits() {
            for (place, _) in (first_bit..).zip(bits).filter(|(_, bit)| *bit) {
                self.bytes[(place / 8) as usize] |= 1 << (place % 8);
            }
            return;
        }
        let (ty, parts) = (value.ty(), value.elements());
        if parts.is_empty() {
            return self
                .addresses
                .push(((first_bit / 8) as usize, self.as_stored(value)));
        }
        for (index, part) in (0..).zip(parts) {
            let offset = match ty.shape() {
                Shape::Vector(lane, _) if lane.space().is_none() => {
                    self.module.bits_of(lane) * u64::from(index)
                }
                _ => 8 * self.layout.offset_of(ty, index),
            };
            self.write(part, first_bit + offset);
        }
    }

    /// A pointer that the layout keeps in fewer bytes than a GPU does becomes an integer.
    fn as_stored(&self, value: Constant<'m>) -> Constant<'m> {
        let size = self.layout.size_of(value.ty());
        match value.ty().shape() {
            Shape::Pointer(_) if size != self.module.size_of(value.ty()) => {
                value.pointer_cast(self.module.int(8 * size as u32))
            }
            _ => value,
        }
    }

    fn finish(self) -> Constant<'m> {
        if self.addresses.is_empty() {
            return self.module.bytes(&self.bytes);
        }
        let (mut fields, mut done) = (Vec::new(), 0);
        for (offset, address) in self.addresses {
            fields.extend([
                self.module.bytes(&self.bytes[done.min(offset)..offset]),
                address,
            ]);
            done = offset + self.module.size_of(address.ty()) as usize;
        }
        fields.push(
            self.module
                .bytes(self.bytes.get(done..).unwrap_or_default()),
        );
        fields.retain(|field| self.module.size_of(field.ty()) > 0);
        self.module.packed(&fields)
    }
}
