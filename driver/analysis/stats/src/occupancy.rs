//! How many of a kernel's blocks one multiprocessor holds at once.

use kpipe_device::Geometry;
use kpipe_formats::arch::{Arch, Limits};
use kpipe_formats::signature::Signature;
use kpipe_formats::stats::{Limit, Occupancy};
use kpipe_formats::unit::Resources;

/// For the block of `launch`, else for the block that the kernel requires, else for the smallest of the best.
pub fn occupancy(
    arch: Arch,
    kernel: &Signature,
    used: Resources,
    launch: Option<Geometry>,
) -> Option<Occupancy> {
    let dynamic_shared = launch.map_or(0, |launch| launch.dynamic_shared);
    let with = |threads| {
        with_block(
            arch,
            threads,
            used.registers,
            used.shared_bytes.saturating_add(dynamic_shared),
        )
    };
    if let Some(block) = launch.map(|launch| launch.block).or(kernel.required_block) {
        return Some(with(block.into_iter().fold(1, u32::saturating_mul)));
    }
    let most = kernel
        .max_threads
        .unwrap_or(u32::MAX)
        .clamp(1, Limits::BLOCK_THREADS);
    let sizes = (32..most).step_by(32).chain([most]);
    sizes
        .rev()
        .map(with)
        .max_by(|a, b| a.ratio.total_cmp(&b.ratio))
}

fn with_block(arch: Arch, block_threads: u32, registers: u32, shared_bytes: u32) -> Occupancy {
    let limits = arch.limits();
    let granules = shared_bytes
        .saturating_add(limits.reserved_shared_bytes)
        .div_ceil(limits.shared_granule);
    let by_shared =
        (limits.multiprocessor_shared_bytes / limits.shared_granule).checked_div(granules);
    let warps = block_threads.div_ceil(32).max(1);
    let warp_registers = (registers.max(1) * 32).next_multiple_of(Limits::REGISTER_SET);
    let by_registers = Limits::SCHEDULER_REGISTERS / warp_registers * Limits::SCHEDULERS / warps;

    let (mut blocks, mut limited_by) = (limits.resident_warps / warps, Limit::Warps);
    for (most, limit) in [
        (limits.resident_blocks, Limit::Blocks),
        (by_registers, Limit::Registers),
        (by_shared.unwrap_or(u32::MAX), Limit::SharedMemory),
    ] {
        if most < blocks {
            (blocks, limited_by) = (most, limit);
        }
    }
    Occupancy {
        ratio: f64::from(blocks * warps) / f64::from(limits.resident_warps),
        block_threads,
        blocks,
        limited_by,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_scarcest_resource_sets_the_limit() {
        let limit = |arch, threads, registers, shared| {
            let found = with_block(arch, threads, registers, shared);
            (found.blocks, found.ratio, found.limited_by)
        };
        assert_eq!(limit(Arch::Sm80, 256, 32, 0), (8, 1.0, Limit::Warps));
        // 33 registers take 1280 a warp: 12 warps for each scheduler.
        assert_eq!(limit(Arch::Sm80, 256, 33, 0), (6, 0.75, Limit::Registers));
        assert_eq!(limit(Arch::Sm80, 32, 16, 0), (32, 0.5, Limit::Blocks));
        // With the reserved 1 KiB, three times 49 fit in 164.
        assert_eq!(
            limit(Arch::Sm80, 256, 16, 48 << 10),
            (3, 0.375, Limit::SharedMemory)
        );
        assert_eq!(limit(Arch::Sm75, 1024, 128, 0), (0, 0.0, Limit::Registers));
    }
}
