//! The 128 bytes of a tensor map. A GPU keeps their layout to itself, so this one is the simulator's own.

use kpipe_core::view::{TensorElement, TensorMap};
use kpipe_ptx::Type;
use kpipe_ptx::typed::Modifier;

pub const BYTES: usize = 128;
const MAX_RANK: usize = 5;
/// What a copy reads outside a tensor that fills with NaN. Repeated, it is a NaN of every width.
const NAN_FILL: u128 = u128::MAX / 0xffff * 0x7ff7;

/// The element type that is an `f32` in the tensor, and is rounded to `tf32` as it is loaded.
const TF32: u64 = 11;

/// By the numbers that `tensormap.replace` gives them. Those that flush are left out.
const ELEMENTS: [(u64, TensorElement, Type); 11] = [
    (0, TensorElement::U8, Type::U8),
    (1, TensorElement::U16, Type::U16),
    (2, TensorElement::U32, Type::U32),
    (3, TensorElement::I32, Type::S32),
    (4, TensorElement::U64, Type::U64),
    (5, TensorElement::I64, Type::S64),
    (6, TensorElement::F16, Type::F16),
    (7, TensorElement::F32, Type::F32),
    (9, TensorElement::F64, Type::F64),
    (10, TensorElement::Bf16, Type::Bf16),
    (TF32, TensorElement::F32, Type::F32),
];

/// Each field: where it starts, the bytes of one value, and how many values it has.
const FIELDS: [(Modifier, usize, usize, usize); 10] = [
    (Modifier::GlobalAddress, 0, 8, 1),
    (Modifier::GlobalStride, 8, 8, MAX_RANK),
    (Modifier::GlobalDim, 48, 4, MAX_RANK),
    (Modifier::BoxDim, 68, 4, MAX_RANK),
    (Modifier::ElementStride, 88, 4, MAX_RANK),
    (Modifier::Rank, 108, 4, 1),
    (Modifier::Elemtype, 112, 4, 1),
    (Modifier::InterleaveLayout, 116, 4, 1),
    (Modifier::SwizzleMode, 120, 4, 1),
    (Modifier::FillMode, 124, 4, 1),
];

/// The bytes that hold value number `index` of a field.
pub fn place(field: Modifier, index: usize) -> Option<std::ops::Range<usize>> {
    let (_, start, bytes, count) = FIELDS.into_iter().find(|&(name, ..)| name == field)?;
    (index < count).then(|| start + index * bytes..start + (index + 1) * bytes)
}

/// `map` has been checked.
pub fn encode(map: &TensorMap, address: u64) -> Vec<u8> {
    let mut bytes = vec![0; BYTES];
    let mut set = |field, values: &mut dyn Iterator<Item = u64>| {
        for (value, range) in values.zip((0..).map_while(|index| place(field, index))) {
            bytes[range.clone()].copy_from_slice(&value.to_le_bytes()[..range.len()]);
        }
    };
    let element = ELEMENTS
        .into_iter()
        .filter(|&(_, element, _)| element == map.element);
    set(Modifier::Elemtype, &mut element.map(|(number, ..)| number));
    set(Modifier::GlobalStride, &mut map.strides.iter().copied());
    set(Modifier::GlobalDim, &mut map.shape.iter().copied());
    set(
        Modifier::BoxDim,
        &mut map.tile.iter().map(|&extent| extent.into()),
    );
    set(
        Modifier::ElementStride,
        &mut map.steps.iter().map(|&step| step.into()),
    );
    for (field, value) in [
        (Modifier::GlobalAddress, address),
        (Modifier::Rank, map.shape.len() as u64 - 1),
        (
            Modifier::SwizzleMode,
            (map.swizzle_bytes / 16).max(1).ilog2().into(),
        ),
        (Modifier::FillMode, map.fills_with_nan.into()),
    ] {
        set(field, &mut std::iter::once(value));
    }
    bytes
}

/// A tensor map as a driver hands it to a program. Only a copy finds out whether its tensor is there.
pub struct TensorMapBytes(pub [u8; BYTES]);

impl TensorMapBytes {
    pub fn new(map: &TensorMap, address: u64) -> Result<Self, String> {
        map.check(u64::MAX)?;
        let mut bytes = [0; BYTES];
        bytes.copy_from_slice(&encode(map, address));
        Ok(Self(bytes))
    }

    pub fn set_address(&mut self, address: u64) {
        self.set(Modifier::GlobalAddress, address);
    }

    /// For a map of `f32` elements.
    pub fn round_to_tf32(&mut self) {
        self.set(Modifier::Elemtype, TF32);
    }

    fn set(&mut self, field: Modifier, value: u64) {
        let range = place(field, 0).unwrap_or_default();
        self.0[range.clone()].copy_from_slice(&value.to_le_bytes()[..range.len()]);
    }
}

/// Rounds each of four floats to the nearest `tf32`, and a tie to the even one.
pub fn round_to_tf32(floats: u128) -> u128 {
    (0..4).fold(0, |rounded, index| {
        let mut bits = (floats >> (32 * index)) as u32;
        if f32::from_bits(bits).is_finite() {
            bits = (bits + 0xfff + (bits >> 13 & 1)) & !0x1fff;
        }
        rounded | u128::from(bits) << (32 * index)
    })
}

/// A tensor map that has been read back and found sound.
pub struct Tensor {
    address: u64,
    map: TensorMap,
    pub element: Type,
    pub rounds_to_tf32: bool,
}

/// Equal pieces of a tile, each with its address in shared memory.
#[derive(Default)]
pub struct Pieces {
    pub bytes: u32,
    pub shared: Vec<u64>,
    pub global: Vec<u64>,
    /// The shared addresses of those that lie outside the tensor.
    pub outside: Vec<u64>,
}

impl Tensor {
    pub fn decode(bytes: &[u8; BYTES]) -> Result<Self, String> {
        let get = |field, index| {
            let value = &bytes[place(field, index).unwrap_or_default()];
            value
                .iter()
                .rev()
                .fold(0, |value, &byte| value << 8 | u64::from(byte))
        };
        let rank = (get(Modifier::Rank, 0) as usize).min(MAX_RANK) + 1;
        let list = |field, length| (0..length).map(move |index| get(field, index));
        let number = get(Modifier::Elemtype, 0);
        let Some((_, element, ty)) = ELEMENTS.into_iter().find(|&(known, ..)| known == number)
        else {
            return Err(format!(
                "the simulator has no tensor maps with the element type {number}"
            ));
        };
        if get(Modifier::InterleaveLayout, 0) != 0 {
            return Err("the simulator has no interleaved tensor maps".to_owned());
        }
        let shape = list(Modifier::GlobalDim, rank)
            .map(|extent| if extent == 0 { 1 << 32 } else { extent });
        let tile = list(Modifier::BoxDim, rank).map(|extent| extent as u32);
        let mut map = TensorMap::new(element, shape.collect(), tile.collect());
        map.strides = list(Modifier::GlobalStride, rank - 1).collect();
        map.steps = list(Modifier::ElementStride, rank)
            .map(|step| step as u32)
            .collect();
        map.swizzle_bytes = match get(Modifier::SwizzleMode, 0) {
            0 => 0,
            mode => 16 << mode.min(4),
        };
        map.fills_with_nan = get(Modifier::FillMode, 0) != 0;
        map.check(u64::MAX)?;
        if map.swizzle_bytes > map.tile[0] * ty.bytes() {
            return Err(
                "the simulator has no tensor maps whose rows are shorter than their swizzle"
                    .to_owned(),
            );
        }
        Ok(Self {
            address: get(Modifier::GlobalAddress, 0),
            map,
            element: ty,
            rounds_to_tf32: number == TF32,
        })
    }

    pub fn rank(&self) -> usize {
        self.map.shape.len()
    }

    pub fn fill(&self) -> u128 {
        if self.map.fills_with_nan { NAN_FILL } else { 0 }
    }

    /// How many elements a tile has along an axis. A GPU takes no steps along the innermost.
    fn extent(&self, axis: usize) -> u64 {
        self.map.tile[axis]
            .div_ceil(if axis == 0 { 1 } else { self.map.steps[axis] })
            .into()
    }

    pub fn tile_bytes(&self) -> u64 {
        (0..self.rank())
            .map(|axis| self.extent(axis))
            .product::<u64>()
            * u64::from(self.element.bytes())
    }

    /// The tile at `corner`, in pieces of 16 bytes where those line up, and otherwise of one element.
    pub fn pieces(&self, corner: &[i32], shared: u64, by_element: bool) -> Pieces {
        let element = i64::from(self.element.bytes());
        let (first, width) = (
            i64::from(corner[0]) * element,
            self.map.shape[0] as i64 * element,
        );
        let row_bytes = self.extent(0) as i64 * element;
        let lines_up = first % 16 == 0 && (width % 16 == 0 || first + row_bytes <= width);
        let bytes = if lines_up && !by_element { 16 } else { element };
        let mut pieces = Pieces {
            bytes: bytes as u32,
            ..Pieces::default()
        };
        for row in 0..self.tile_bytes() / row_bytes as u64 {
            let start = self.row_address(corner, row);
            for offset in (0..row_bytes).step_by(bytes as usize) {
                let place = swizzle(
                    shared + row * row_bytes as u64 + offset as u64,
                    self.map.swizzle_bytes,
                    0,
                );
                match start.filter(|_| (0..width).contains(&(first + offset))) {
                    Some(start) => {
                        pieces.shared.push(place);
                        pieces
                            .global
                            .push(start.wrapping_add_signed(first + offset));
                    }
                    None => pieces.outside.push(place),
                }
            }
        }
        pieces
    }

    /// Where the tensor's row starts that is number `row` of a tile, unless it lies outside.
    fn row_address(&self, corner: &[i32], mut row: u64) -> Option<u64> {
        let mut address = self.address;
        for (axis, &first) in corner.iter().enumerate().skip(1) {
            let within = row % self.extent(axis) * u64::from(self.map.steps[axis]);
            row /= self.extent(axis);
            let coordinate = within
                .checked_add_signed(first.into())
                .filter(|&at| at < self.map.shape[axis])?;
            address = address.wrapping_add(coordinate.wrapping_mul(self.map.strides[axis - 1]));
        }
        Some(address)
    }
}

/// Shuffles the 16-byte pieces of each `span` of shared memory by the number of their 128-byte line.
/// The pattern starts at the line `first_line`.
#[inline]
pub fn swizzle(address: u64, span: u32, first_line: u64) -> u64 {
    let pieces = u64::from(span / 16).max(1);
    address ^ (((address >> 7).wrapping_sub(first_line) & (pieces - 1)) << 4)
}
