//! Converts a value to another type, where there is one evident way to.

use kpipe_llvm::ir::{Builder, FloatKind, Module, Opcode, Shape, Space, Type, Value};

use crate::support::origin::compatible;

/// Past this many elements an array is one value, not a list of them.
const MOST_ELEMENTS: u64 = 256;

pub enum Conversion<'m> {
    None,
    Int(Type<'m>),
    Float(Type<'m>),
    Pointer(Space),
    /// Between a pointer and a 64-bit integer.
    Address(Type<'m>),
    /// Element by element.
    Parts(Type<'m>),
    /// The same bytes, as when an ABI passes a small struct in an integer.
    Reinterpret(Type<'m>),
}

impl<'m> Conversion<'m> {
    pub fn find(module: Module<'m>, from: Type<'m>, to: Type<'m>) -> Result<Self, String> {
        let is_scalar = |ty: Type<'m>| parts(ty).is_none() && !ty.is_aggregate();
        match (from.shape(), to.shape()) {
            _ if from == to => return Ok(Self::None),
            (Shape::Int(_), Shape::Int(_)) => return Ok(Self::Int(to)),
            (Shape::Float(_), Shape::Float(_)) => return Ok(Self::Float(to)),
            (Shape::Pointer(memory), Shape::Pointer(space)) if compatible(memory, space) => {
                return Ok(Self::Pointer(space));
            }
            (Shape::Pointer(memory), Shape::Pointer(space)) => {
                return Err(format!(
                    "a pointer into {memory} memory is not one in the {space} address space"
                ));
            }
            (Shape::Pointer(_), Shape::Int(64)) | (Shape::Int(64), Shape::Pointer(_)) => {
                return Ok(Self::Address(to));
            }
            (Shape::Int(_), Shape::Float(_)) | (Shape::Float(_), Shape::Int(_)) => {
                return Err(format!(
                    "`{from}` could become `{to}` by its value or by its bits"
                ));
            }
            _ if is_scalar(from) && is_scalar(to) => {
                return Err(format!("`{from}` does not convert to `{to}`"));
            }
            _ => {}
        }
        let (given, wanted) = (leaves(from), leaves(to));
        let by_parts =
            (given.len() == wanted.len() && (given != [from] || wanted != [to])).then(|| {
                given
                    .iter()
                    .zip(&wanted)
                    .try_for_each(|(&from, &to)| Self::find(module, from, to).map(drop))
            });
        let (from_size, to_size) = (module.size_of(from), module.size_of(to));
        let padded = |size: u64| {
            if size <= 8 {
                size.next_power_of_two()
            } else {
                size.next_multiple_of(8)
            }
        };
        let coerced = [from, to]
            .iter()
            .any(|ty| leaves(*ty).iter().all(|leaf| leaf.int_bits().is_some()));
        match by_parts {
            Some(Ok(())) => Ok(Self::Parts(to)),
            Some(Err(reason)) => Err(reason),
            _ if from_size > 0
                && (from_size == to_size || coerced && padded(from_size) == padded(to_size)) =>
            {
                Ok(Self::Reinterpret(to))
            }
            _ => Err(format!("`{from}` does not convert to `{to}`")),
        }
    }

    /// An integer is extended with its sign, unless it is `unsigned` or a truth value.
    pub fn apply(&self, builder: &Builder<'m>, value: Value<'m>, unsigned: bool) -> Value<'m> {
        let (module, from) = (builder.module, value.ty());
        match *self {
            Self::None => value,
            Self::Int(to) => builder.resize_int(value, to, !unsigned && from.int_bits() != Some(1)),
            // `half` and `bfloat` are as wide as each other.
            Self::Float(to) if module.bits_of(from) == module.bits_of(to) => builder.resize_float(
                builder.resize_float(value, module.float(FloatKind::Double)),
                to,
            ),
            Self::Float(to) => builder.resize_float(value, to),
            Self::Pointer(space) => builder.to_space(value, space),
            Self::Address(to) => builder.cast(
                if to.space().is_some() {
                    Opcode::IntToPtr
                } else {
                    Opcode::PtrToInt
                },
                value,
                to,
            ),
            Self::Parts(to) => join(builder, to, &mut split(builder, value).into_iter()),
            Self::Reinterpret(to) => {
                let size = module.size_of(from).max(module.size_of(to));
                let slot = builder.slot(
                    module.int(8).array(size),
                    module.align_of(from).max(module.align_of(to)),
                );
                builder.store(to.zero().value(), slot);
                builder.store(value, slot);
                builder.load(to, slot).value()
            }
        }
    }
}

/// For types that [`Conversion::find`] accepts.
pub fn convert<'m>(
    builder: &Builder<'m>,
    value: Value<'m>,
    to: Type<'m>,
    unsigned: bool,
) -> Value<'m> {
    match Conversion::find(builder.module, value.ty(), to) {
        Ok(conversion) => conversion.apply(builder, value, unsigned),
        Err(_) => to.poison().value(),
    }
}

fn parts(ty: Type<'_>) -> Option<Vec<Type<'_>>> {
    match ty.shape() {
        Shape::Struct(fields) => Some(fields),
        Shape::Vector(element, lanes) => Some(vec![element; lanes as usize]),
        Shape::Array(element, len) if len <= MOST_ELEMENTS => Some(vec![element; len as usize]),
        _ => None,
    }
}

/// The scalars that `ty` is made of, in order.
pub fn leaves(ty: Type<'_>) -> Vec<Type<'_>> {
    parts(ty).map_or_else(
        || vec![ty],
        |parts| parts.into_iter().flat_map(leaves).collect(),
    )
}

/// The values of [`leaves`].
pub fn split<'m>(builder: &Builder<'m>, value: Value<'m>) -> Vec<Value<'m>> {
    let Some(parts) = parts(value.ty()) else {
        return vec![value];
    };
    let part = |index| match value.ty().is_aggregate() {
        true => builder.extract_value(value, index),
        false => builder.extract_element(value, builder.i32(index.into())),
    };
    (0..parts.len() as u32)
        .flat_map(|index| split(builder, part(index)))
        .collect()
}

/// Builds a `ty` from as many of `leaves` as it takes, converting each.
pub fn join<'m>(
    builder: &Builder<'m>,
    ty: Type<'m>,
    leaves: &mut dyn Iterator<Item = Value<'m>>,
) -> Value<'m> {
    let Some(parts) = parts(ty) else {
        return leaves.next().map_or(ty.poison().value(), |leaf| {
            convert(builder, leaf, ty, false)
        });
    };
    (0..)
        .zip(parts)
        .fold(ty.poison().value(), |whole, (index, part)| {
            match join(builder, part, leaves) {
                part if ty.is_aggregate() => builder.insert_value(whole, part, index),
                part => builder.insert_element(whole, part, builder.i32(index.into())),
            }
        })
}
