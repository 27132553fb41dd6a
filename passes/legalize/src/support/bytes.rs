//! Spells variables and copied arguments out as bytes, so that nothing depends on how their types are laid out.

use kpipe_llvm::ir::{
    Attribute, Attributed, Constant, DataLayout, Module, Shape, Slot, Type, Variable,
};

/// Whether it is an integer that no register or memory access is as wide as.
pub fn is_odd_int(ty: Type<'_>) -> bool {
    ty.int_bits()
        .is_some_and(|bits| bits < 8 || !bits.is_power_of_two())
}

/// Whether it is a vector whose lanes don't each start a byte or a word of their own.
pub fn is_packed_vector(ty: Type<'_>) -> bool {
    matches!(ty.shape(), Shape::Vector(lane, _) if is_odd_int(lane))
}

/// Retypes the `byval` parameters of a function, or arguments of a call, for which `measure` gives a size and an alignment.
pub fn pass_as_bytes<'m>(
    module: Module<'m>,
    side: impl Attributed<'m>,
    count: usize,
    measure: impl Fn(Type<'m>) -> Option<(u64, u32)>,
) -> bool {
    let mut changed = false;
    for slot in (0..count).map(Slot::Param) {
        let Some((size, align)) = side.attribute_type(slot, "byval").and_then(&measure) else {
            continue;
        };
        side.add_attribute(slot, Attribute::byval(module, module.int(8).array(size)));
        if !side.has_attribute(slot, "align") {
            side.add_attribute(slot, Attribute::number(module, "align", align.into()));
        }
        changed = true;
    }
    changed
}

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
