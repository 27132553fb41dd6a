//! Tiled tensor maps, in the simulator's own encoding.

use cudarc::driver::sys::CUtensorMapDataType::CU_TENSOR_MAP_DATA_TYPE_TFLOAT32;
use kpipe_core::code::Code;
use kpipe_core::view::{TensorElement, TensorMap};
use kpipe_sim::TensorMapBytes;

use super::prelude::*;
use crate::report;

/// By `CUtensorMapDataType`.
const ELEMENTS: [TensorElement; 10] = {
    use TensorElement::*;
    [U8, U16, U32, I32, U64, I64, F16, F32, F64, Bf16]
};
/// By `CUtensorMapSwizzle`.
const SWIZZLE_BYTES: [u32; 4] = [0, 32, 64, 128];

type Encoded = [u8; 128];

exports!(
    fn cuTensorMapEncodeTiled(
        gpu: Healthy,
        out: Out<Encoded>,
        element: u32,
        rank: u32,
        address: u64,
        shape: In<u64>,
        strides: In<u64>,
        tile: In<u32>,
        steps: In<u32>,
        interleave: u32,
        swizzle: u32,
        _promotion: u32,
        fill: u32,
    ) {
        require(gpu.settings.arch.capability() >= 90, Status::NOT_SUPPORTED)?;
        valid((1..=5).contains(&rank) && address.is_multiple_of(16) && fill <= 1)?;
        if interleave != 0 {
            return Err(unsupported("an interleaved tensor map"));
        }
        let rounds = element == CU_TENSOR_MAP_DATA_TYPE_TFLOAT32 as u32;
        let known = if rounds {
            Some(&TensorElement::F32)
        } else {
            ELEMENTS.get(element as usize)
        };
        let known =
            known.ok_or_else(|| unsupported(&format!("a tensor map of data type {element}")))?;
        let rank = rank as usize;
        let mut map = TensorMap::new(
            *known,
            shape.slice(rank)?.to_vec(),
            tile.slice(rank)?.to_vec(),
        );
        map.strides = strides.slice(rank - 1)?.to_vec();
        map.steps = steps.slice(rank)?.to_vec();
        map.fills_with_nan = fill == 1;
        let swizzle_bytes = SWIZZLE_BYTES.get(swizzle as usize);
        map.swizzle_bytes = *swizzle_bytes
            .ok_or_else(|| unsupported(&format!("a tensor map with swizzle {swizzle}")))?;
        let mut bytes = TensorMapBytes::new(&map, address).map_err(|rule| {
            report::tell_once(Code::BadValue.warning(format!("a tensor map was refused: {rule}")));
            Status::INVALID_VALUE
        })?;
        if rounds {
            bytes.round_to_tf32();
        }
        out.set(bytes.0)
    }

    fn cuTensorMapReplaceAddress(_gpu: Healthy, map: Out<Encoded>, address: u64) {
        valid(address.is_multiple_of(16))?;
        let mut bytes = TensorMapBytes(*map.as_in().get()?);
        bytes.set_address(address);
        map.set(bytes.0)
    }
);
