//! What the device says of itself: the largest GPU of the chosen architecture, less what the simulator lacks.

use cudarc::driver::sys::CUdevice_attribute::{self, *};
use kpipe_core::arch::Limits;

use super::Gpu;
use super::texture::{PITCH_ALIGNMENT, TEXTURE_ALIGNMENT};
use crate::status::{Outcome, valid};

/// As 1000 * major + 10 * minor.
pub const CUDA_VERSION: i32 = 13_000;
pub const UUID: [u8; 16] = *b"kpipe simulator\0";
pub const PCI_BUS_ID: &str = "0000:00:00.0";
/// The lowest priority of a stream, and the highest.
pub const PRIORITIES: (i32, i32) = (0, -5);

const REGISTERS: u32 = Limits::SCHEDULERS * Limits::SCHEDULER_REGISTERS;

const FIXED: &[(CUdevice_attribute, u32)] = &[
    (
        CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
        Limits::BLOCK_THREADS,
    ),
    (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_X, Limits::BLOCK[0]),
    (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Y, Limits::BLOCK[1]),
    (CU_DEVICE_ATTRIBUTE_MAX_BLOCK_DIM_Z, Limits::BLOCK[2]),
    (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_X, Limits::GRID[0]),
    (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Y, Limits::GRID[1]),
    (CU_DEVICE_ATTRIBUTE_MAX_GRID_DIM_Z, Limits::GRID[2]),
    (
        CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK,
        Limits::STATIC_SHARED_BYTES,
    ),
    (CU_DEVICE_ATTRIBUTE_TOTAL_CONSTANT_MEMORY, 64 << 10),
    (CU_DEVICE_ATTRIBUTE_WARP_SIZE, 32),
    (CU_DEVICE_ATTRIBUTE_MAX_PITCH, i32::MAX as u32),
    (CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_BLOCK, REGISTERS),
    (
        CU_DEVICE_ATTRIBUTE_MAX_REGISTERS_PER_MULTIPROCESSOR,
        REGISTERS,
    ),
    (
        CU_DEVICE_ATTRIBUTE_TEXTURE_ALIGNMENT,
        TEXTURE_ALIGNMENT as u32,
    ),
    (
        CU_DEVICE_ATTRIBUTE_SURFACE_ALIGNMENT,
        TEXTURE_ALIGNMENT as u32,
    ),
    (
        CU_DEVICE_ATTRIBUTE_TEXTURE_PITCH_ALIGNMENT,
        PITCH_ALIGNMENT as u32,
    ),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_WIDTH, 1 << 17),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LINEAR_WIDTH, 1 << 28),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_WIDTH, 1 << 15),
    (
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE1D_LAYERED_LAYERS,
        1 << 11,
    ),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_WIDTH, 1 << 17),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_HEIGHT, 1 << 16),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_WIDTH, 1 << 17),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_HEIGHT, 65_000),
    (
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LINEAR_PITCH,
        (1 << 21) - 32,
    ),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_WIDTH, 1 << 15),
    (
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_HEIGHT,
        1 << 15,
    ),
    (
        CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_LAYERED_LAYERS,
        1 << 11,
    ),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_WIDTH, 1 << 15),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE2D_GATHER_HEIGHT, 1 << 15),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_WIDTH, 1 << 14),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_HEIGHT, 1 << 14),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_TEXTURE3D_DEPTH, 1 << 14),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_WIDTH, 1 << 15),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_WIDTH, 1 << 15),
    (
        CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE1D_LAYERED_LAYERS,
        1 << 11,
    ),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_WIDTH, 1 << 17),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_HEIGHT, 1 << 16),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_WIDTH, 1 << 15),
    (
        CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_HEIGHT,
        1 << 15,
    ),
    (
        CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE2D_LAYERED_LAYERS,
        1 << 11,
    ),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_WIDTH, 1 << 14),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_HEIGHT, 1 << 14),
    (CU_DEVICE_ATTRIBUTE_MAXIMUM_SURFACE3D_DEPTH, 1 << 14),
    // The simulator models no time and no cache. Programs divide by these, so they are round and not zero.
    (CU_DEVICE_ATTRIBUTE_CLOCK_RATE, 1_000_000),
    (CU_DEVICE_ATTRIBUTE_MEMORY_CLOCK_RATE, 1_000_000),
    (CU_DEVICE_ATTRIBUTE_GLOBAL_MEMORY_BUS_WIDTH, 1024),
    (CU_DEVICE_ATTRIBUTE_L2_CACHE_SIZE, 4 << 20),
    (CU_DEVICE_ATTRIBUTE_SINGLE_TO_DOUBLE_PRECISION_PERF_RATIO, 2),
];

/// What is not here, nor above, is 0.
const PRESENT: &[CUdevice_attribute] = &[
    CU_DEVICE_ATTRIBUTE_CAN_MAP_HOST_MEMORY,
    CU_DEVICE_ATTRIBUTE_CAN_TEX2D_GATHER,
    CU_DEVICE_ATTRIBUTE_CONCURRENT_MANAGED_ACCESS,
    CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH,
    CU_DEVICE_ATTRIBUTE_GLOBAL_L1_CACHE_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_HOST_REGISTER_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_LOCAL_L1_CACHE_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_MANAGED_MEMORY,
    CU_DEVICE_ATTRIBUTE_MEMORY_POOLS_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_STREAM_PRIORITIES_SUPPORTED,
    CU_DEVICE_ATTRIBUTE_UNIFIED_ADDRESSING,
];

impl Gpu {
    pub fn name(&self) -> String {
        format!("kpipe simulator ({})", self.settings.arch)
    }

    pub fn attribute(&self, attribute: u32) -> Outcome<i32> {
        valid((1..CU_DEVICE_ATTRIBUTE_MAX as u32).contains(&attribute))?;
        let (capability, limits) = (self.settings.arch.capability(), self.settings.arch.limits());
        let has_clusters = u32::from(limits.cluster_blocks > 0);
        let by_arch = [
            (
                CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR,
                capability / 10,
            ),
            (
                CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR,
                capability % 10,
            ),
            (
                CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                limits.multiprocessors,
            ),
            (
                CU_DEVICE_ATTRIBUTE_MAX_THREADS_PER_MULTIPROCESSOR,
                limits.resident_warps * 32,
            ),
            (
                CU_DEVICE_ATTRIBUTE_MAX_BLOCKS_PER_MULTIPROCESSOR,
                limits.resident_blocks,
            ),
            (
                CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR,
                limits.multiprocessor_shared_bytes,
            ),
            (
                CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN,
                limits.block_shared_bytes,
            ),
            (
                CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK,
                limits.reserved_shared_bytes,
            ),
            (CU_DEVICE_ATTRIBUTE_CLUSTER_LAUNCH, has_clusters),
            (
                CU_DEVICE_ATTRIBUTE_TENSOR_MAP_ACCESS_SUPPORTED,
                has_clusters,
            ),
        ];
        let present = PRESENT.iter().map(|&known| (known, 1));
        let mut all = FIXED.iter().copied().chain(by_arch).chain(present);
        let found = all.find(|&(known, _)| known as u32 == attribute);
        Ok(found.map_or(0, |(_, value)| value as i32))
    }
}
