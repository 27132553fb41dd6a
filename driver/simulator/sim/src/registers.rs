//! A warp's registers: rows of untyped bits, one column a lane.

use std::ops::{Index, IndexMut};

use kpipe_ptx::Type;

pub const LANES: usize = 32;
pub const ALL_LANES: u32 = u32::MAX;

/// The lanes of `mask`, lowest first.
#[inline(always)]
pub fn lanes(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| first_lane(mask));
        mask &= mask.wrapping_sub(1);
        lane
    })
}

#[inline(always)]
pub fn first_lane(mask: u32) -> usize {
    mask.trailing_zeros() as usize % LANES
}

/// The lanes for which `test` holds.
#[inline(always)]
pub fn lanes_where(test: impl Fn(usize) -> bool) -> u32 {
    let mut mask = 0;
    for lane in 0..LANES {
        mask |= u32::from(test(lane)) << lane;
    }
    mask
}

/// Like `array::from_fn`, but certain to be inlined into a caller that is compiled for wider vectors.
#[inline(always)]
pub fn row<T: Copy + Default>(value: impl Fn(usize) -> T) -> [T; LANES] {
    let mut row = [T::default(); LANES];
    for (lane, cell) in row.iter_mut().enumerate() {
        *cell = value(lane);
    }
    row
}

/// Registers are kept apart by width, so that each row is as dense as the host's vectors want it.
#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Bank {
    Predicate,
    /// Up to 32 bits. Bits above a register's own width are ignored.
    Narrow,
    Wide,
}

impl Bank {
    pub const ALL: [Bank; 3] = [Bank::Predicate, Bank::Narrow, Bank::Wide];

    #[inline(always)]
    pub const fn of(ty: Type) -> Self {
        match ty {
            Type::Pred => Bank::Predicate,
            Type::B64 | Type::U64 | Type::S64 | Type::F64 | Type::B128 => Bank::Wide,
            Type::TexRef | Type::SamplerRef | Type::SurfRef => Bank::Wide,
            _ => Bank::Narrow,
        }
    }
}

#[derive(Debug, Clone, Copy, Default)]
pub struct PerBank<T>(pub [T; 3]);

impl<T> Index<Bank> for PerBank<T> {
    type Output = T;

    fn index(&self, bank: Bank) -> &T {
        &self.0[bank as usize]
    }
}

impl<T> IndexMut<Bank> for PerBank<T> {
    fn index_mut(&mut self, bank: Bank) -> &mut T {
        &mut self.0[bank as usize]
    }
}

/// A row of some bank.
pub type Slot = u32;

/// The slots that every warp has, ahead of any function's.
pub mod fixed {
    use super::{PerBank, Slot};

    // Predicates.
    pub const TRUE: Slot = 0;
    pub const CARRY: Slot = 1;

    // Narrow. The first four have a row each for x, y and z.
    pub const TID: Slot = 0;
    pub const NTID: Slot = 3;
    pub const CTAID: Slot = 6;
    pub const NCTAID: Slot = 9;
    pub const LANEID: Slot = 12;
    pub const WARPID: Slot = 13;
    pub const DYNAMIC_SHARED: Slot = 14;
    pub const TOTAL_SHARED: Slot = 15;

    /// Three rows: the blocks along each axis of a cluster.
    pub const CLUSTER: Slot = 16;
    pub const IS_EXPLICIT_CLUSTER: Slot = 19;
    /// What the block's own shared addresses have in their upper bits.
    pub const SHARED_BASE: Slot = 20;
    /// Two rows, upper word first.
    pub const GRID_WORKSPACE: Slot = 21;

    pub const END: PerBank<Slot> = PerBank([2, 23, 0]);
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub enum Source {
    Slot(Slot),
    Constant(u64),
}

/// A Rust type as which a register's bits can be seen.
pub trait Lane: Copy + Default + Send + Sync + 'static {
    const TYPE: Type;
    const BANK: Bank = Bank::of(Self::TYPE);

    fn of_bits(bits: u64) -> Self;
    /// Signed integers are sign-extended.
    fn bits(self) -> u64;
}

macro_rules! lane {
    ($($rust:ty: $ptx:ident, |$bits:ident| $from:expr, |$value:ident| $to:expr;)*) => {$(
        impl Lane for $rust {
            const TYPE: Type = Type::$ptx;

            #[inline(always)]
            fn of_bits($bits: u64) -> Self { $from }

            #[inline(always)]
            fn bits(self) -> u64 { let $value = self; $to }
        }
    )*};
}

lane! {
    bool: Pred, |bits| bits != 0, |value| value.into();
    u8: U8, |bits| bits as u8, |value| value.into();
    u16: U16, |bits| bits as u16, |value| value.into();
    u32: U32, |bits| bits as u32, |value| value.into();
    u64: U64, |bits| bits, |value| value;
    i8: S8, |bits| bits as i8, |value| value as u64;
    i16: S16, |bits| bits as i16, |value| value as u64;
    i32: S32, |bits| bits as i32, |value| value as u64;
    i64: S64, |bits| bits as i64, |value| value as u64;
    f32: F32, |bits| f32::from_bits(bits as u32), |value| value.to_bits().into();
    f64: F64, |bits| f64::from_bits(bits), |value| value.to_bits();
}

#[derive(Clone, Copy, Default)]
#[repr(align(64))]
struct Row<T>([T; LANES]);

pub struct Registers {
    predicates: Vec<u32>,
    narrow: Vec<Row<u32>>,
    wide: Vec<Row<u64>>,
}

impl Registers {
    pub fn new(slots: PerBank<Slot>) -> Self {
        let mut predicates = vec![0; slots[Bank::Predicate] as usize];
        predicates[fixed::TRUE as usize] = ALL_LANES;
        Self {
            predicates,
            narrow: vec![Row::default(); slots[Bank::Narrow] as usize],
            wide: vec![Row::default(); slots[Bank::Wide] as usize],
        }
    }

    pub fn clear(&mut self, from: PerBank<Slot>, to: PerBank<Slot>) {
        let range = |bank: Bank| from[bank] as usize..to[bank] as usize;
        self.predicates[range(Bank::Predicate)].fill(0);
        self.narrow[range(Bank::Narrow)].fill(Row::default());
        self.wide[range(Bank::Wide)].fill(Row::default());
    }

    /// The lanes in which a predicate is true.
    #[inline(always)]
    pub fn predicate(&self, source: Source) -> u32 {
        match source {
            Source::Slot(slot) => self.predicates[slot as usize],
            Source::Constant(0) => 0,
            Source::Constant(_) => ALL_LANES,
        }
    }

    #[inline(always)]
    pub fn set_predicate(&mut self, slot: Slot, mask: u32, value: u32) {
        let predicate = &mut self.predicates[slot as usize];
        *predicate = *predicate & !mask | value & mask;
    }

    #[inline(always)]
    pub fn read_lane(&self, source: Source, lane: usize) -> u32 {
        match source {
            Source::Slot(slot) => self.narrow[slot as usize].0[lane],
            Source::Constant(bits) => bits as u32,
        }
    }

    /// Whether all the lanes of `mask` have one 32-bit value.
    #[inline]
    pub fn is_uniform(&self, source: Source, mask: u32) -> bool {
        let Source::Slot(slot) = source else {
            return true;
        };
        let values = &self.narrow[slot as usize].0;
        lanes_where(|lane| values[lane] != values[first_lane(mask)]) & mask == 0
    }

    #[inline(always)]
    pub fn read<T: Lane>(&self, source: Source) -> [T; LANES] {
        let slot = match source {
            Source::Constant(bits) => return [T::of_bits(bits); LANES],
            Source::Slot(slot) => slot as usize,
        };
        match T::BANK {
            Bank::Predicate => {
                let spread = spread(self.predicates[slot]);
                row(|lane| T::of_bits(u64::from(spread[lane] != 0)))
            }
            Bank::Narrow => {
                let bits = &self.narrow[slot].0;
                row(|lane| T::of_bits(bits[lane].into()))
            }
            Bank::Wide => {
                let bits = &self.wide[slot].0;
                row(|lane| T::of_bits(bits[lane]))
            }
        }
    }

    #[inline(always)]
    pub fn write<T: Lane>(&mut self, slot: Slot, mask: u32, values: &[T; LANES]) {
        match T::BANK {
            Bank::Predicate => {
                self.set_predicate(slot, mask, lanes_where(|lane| values[lane].bits() != 0))
            }
            Bank::Narrow => blend(
                &mut self.narrow[slot as usize].0,
                mask,
                row(|lane| values[lane].bits() as u32),
            ),
            Bank::Wide => blend(
                &mut self.wide[slot as usize].0,
                mask,
                row(|lane| values[lane].bits()),
            ),
        }
    }

    /// [`Self::read`] for a bank that is known only at run time.
    #[inline]
    pub fn read_bits(&self, bank: Bank, source: Source) -> [u64; LANES] {
        match bank {
            Bank::Predicate => self.read::<bool>(source).map(u64::from),
            Bank::Narrow => self.read::<u32>(source).map(u64::from),
            Bank::Wide => self.read(source),
        }
    }

    pub fn write_bits(&mut self, bank: Bank, slot: Slot, mask: u32, bits: &[u64; LANES]) {
        match bank {
            Bank::Predicate => self.write(slot, mask, &bits.map(bool::of_bits)),
            Bank::Narrow => self.write(slot, mask, &bits.map(u32::of_bits)),
            Bank::Wide => self.write(slot, mask, bits),
        }
    }
}

/// For each lane, all ones if it is in `mask`. A table gives vector code, where testing bits does not.
#[inline(always)]
fn spread(mask: u32) -> [i32; LANES] {
    static BY_BYTE: [[i32; 8]; 256] = {
        let (mut table, mut bit) = ([[0; 8]; 256], 0);
        while bit < 256 * 8 {
            table[bit / 8][bit % 8] = -(((bit / 8) >> (bit % 8) & 1) as i32);
            bit += 1;
        }
        table
    };
    let mut spread = [0; LANES];
    for (eight, byte) in spread.as_chunks_mut().0.iter_mut().zip(mask.to_le_bytes()) {
        *eight = BY_BYTE[usize::from(byte)];
    }
    spread
}

#[inline(always)]
fn blend<T: Lane>(old: &mut [T; LANES], mask: u32, new: [T; LANES]) {
    if mask == ALL_LANES {
        *old = new;
    } else {
        let spread = spread(mask);
        *old = row(|lane| {
            T::of_bits(
                new[lane].bits() & spread[lane] as u64 | old[lane].bits() & !spread[lane] as u64,
            )
        });
    }
}
