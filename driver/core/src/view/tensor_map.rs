//! A tiled tensor map, with the fields and limits of `cuTensorMapEncodeTiled`.

use serde::{Deserialize, Serialize};

/// `as u32` gives the driver's `CUtensorMapDataType`. Other elements move as an integer of their size.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum TensorElement {
    U8,
    U16,
    U32,
    I32,
    U64,
    I64,
    F16,
    F32,
    F64,
    Bf16,
}

impl TensorElement {
    pub fn bytes(self) -> u64 {
        match self {
            Self::U8 => 1,
            Self::U16 | Self::F16 | Self::Bf16 => 2,
            Self::U32 | Self::I32 | Self::F32 => 4,
            Self::U64 | Self::I64 | Self::F64 => 8,
        }
    }

    pub fn is_float(self) -> bool {
        matches!(self, Self::F16 | Self::F32 | Self::F64 | Self::Bf16)
    }
}

/// Every list has the innermost dimension first.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct TensorMap {
    pub element: TensorElement,
    /// In elements.
    pub shape: Vec<u64>,
    /// In bytes, for each dimension but the innermost.
    pub strides: Vec<u64>,
    /// What one copy spans, in elements.
    pub tile: Vec<u32>,
    /// A copy takes every Nth element of its tile.
    pub steps: Vec<u32>,
    /// 0, 32, 64 or 128.
    pub swizzle_bytes: u32,
    /// Whether elements outside the tensor read as NaN and not as zero.
    pub fills_with_nan: bool,
}

impl TensorMap {
    /// For a dense tensor, with no swizzle.
    pub fn new(element: TensorElement, shape: Vec<u64>, tile: Vec<u32>) -> Self {
        let mut strides = Vec::new();
        let mut stride = element.bytes();
        for &extent in shape.iter().take(shape.len().saturating_sub(1)) {
            stride = stride.saturating_mul(extent);
            strides.push(stride);
        }
        Self {
            element,
            strides,
            steps: vec![1; shape.len()],
            shape,
            tile,
            swizzle_bytes: 0,
            fills_with_nan: false,
        }
    }

    pub fn check(&self, buffer_bytes: u64) -> Result<(), String> {
        let require = |holds: bool, rule: &str| match holds {
            true => Ok(()),
            false => Err(format!("a tensor map {rule}")),
        };
        let rank = self.shape.len();
        require((1..=5).contains(&rank), "has from 1 to 5 dimensions")?;
        require(
            self.tile.len() == rank && self.steps.len() == rank && self.strides.len() == rank - 1,
            "needs a tile extent and a step for each dimension, and a stride for each but the innermost",
        )?;
        require(
            self.shape
                .iter()
                .all(|extent| (1..=1 << 32).contains(extent)),
            "has extents from 1 to 2^32",
        )?;
        require(
            self.strides
                .iter()
                .all(|stride| stride % 16 == 0 && stride >> 40 == 0),
            "has strides that are multiples of 16 bytes, below 2^40",
        )?;
        require(
            self.tile.iter().all(|extent| (1..=256).contains(extent)),
            "has tile extents from 1 to 256",
        )?;
        require(
            self.steps.iter().all(|step| (1..=8).contains(step)),
            "has steps from 1 to 8",
        )?;
        let row_bytes = u64::from(self.tile[0]) * self.element.bytes();
        require(
            row_bytes.is_multiple_of(16),
            "has a tile whose rows are a multiple of 16 bytes",
        )?;
        require(
            matches!(self.swizzle_bytes, 0 | 32 | 64 | 128),
            "has a swizzle of 0, 32, 64 or 128 bytes",
        )?;
        require(
            self.swizzle_bytes == 0 || row_bytes <= self.swizzle_bytes.into(),
            "has a tile whose rows are no longer than its swizzle",
        )?;
        require(
            !self.fills_with_nan || self.element.is_float(),
            "fills with NaN only if its elements are floats",
        )?;

        let mut end = u128::from(self.shape[0] * self.element.bytes());
        for (&extent, &stride) in self.shape[1..].iter().zip(&self.strides) {
            end += u128::from(extent - 1) * u128::from(stride);
        }
        require(
            end <= buffer_bytes.into(),
            &format!("of this shape spans {end} bytes, but its buffer has {buffer_bytes}"),
        )
    }
}
