//! How much a GPU has of each thing.

use super::Arch;

const KIB: u32 = 1024;

/// The fields differ from GPU to GPU. The constants hold for all that kpipe builds for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Limits {
    /// Static and dynamic shared memory that one block may opt in to.
    pub block_shared_bytes: u32,
    /// Shared memory that the system takes from each block, beside the block's own.
    pub reserved_shared_bytes: u32,
    /// Blocks in a cluster of portable size; 0 where there are no clusters.
    pub cluster_blocks: u32,
    /// Of the largest GPU of the architecture.
    pub multiprocessors: u32,
    /// Warps on one multiprocessor.
    pub resident_warps: u32,
    /// Blocks on one multiprocessor.
    pub resident_blocks: u32,
    pub multiprocessor_shared_bytes: u32,
    /// A block's shared memory comes in multiples of this many bytes.
    pub shared_granule: u32,
}

impl Limits {
    /// Threads in a block.
    pub const BLOCK_THREADS: u32 = 1024;
    /// Threads along each axis of a block.
    pub const BLOCK: [u32; 3] = [1024, 1024, 64];
    /// Blocks along each axis of a grid.
    pub const GRID: [u32; 3] = [i32::MAX as u32, 65_535, 65_535];
    /// Shared memory that a block has without opting in to more.
    pub const STATIC_SHARED_BYTES: u32 = 48 * KIB;
    /// The largest [`Self::block_shared_bytes`] of any GPU.
    pub const MOST_SHARED_BYTES: u32 = Arch::Sm90.limits().block_shared_bytes;
    /// One thread's stack.
    pub const STACK_BYTES: u32 = 512 * KIB;
    /// A multiprocessor's schedulers, each with registers of its own.
    pub const SCHEDULERS: u32 = 4;
    pub const SCHEDULER_REGISTERS: u32 = 16_384;
    /// A warp's registers come in sets of this many.
    pub const REGISTER_SET: u32 = 256;

    /// `capability` is major * 10 + minor. A GPU that is newer than kpipe counts as the newest known.
    pub const fn of_capability(capability: u32) -> Self {
        let (resident_warps, resident_blocks, shared_kib) = match capability {
            ..=75 => (32, 16, 64),
            80 => (64, 32, 164),
            86 | 88 => (48, 16, 100),
            87 => (48, 16, 164),
            90..=103 => (64, 32, 228),
            110 => (48, 24, 228),
            _ => (48, 24, 100),
        };
        let multiprocessors = match capability {
            ..=75 => 72,
            80 => 108,
            86 | 88 => 84,
            87 => 16,
            89 => 142,
            90 => 132,
            100..=103 => 148,
            110 => 20,
            121 => 48,
            _ => 188,
        };
        let (reserved_shared_bytes, shared_granule) = match capability {
            ..80 => (0, 256),
            _ => (KIB, 128),
        };
        Self {
            block_shared_bytes: shared_kib * KIB - reserved_shared_bytes,
            reserved_shared_bytes,
            cluster_blocks: if capability >= 90 { 8 } else { 0 },
            multiprocessors,
            resident_warps,
            resident_blocks,
            multiprocessor_shared_bytes: shared_kib * KIB,
            shared_granule,
        }
    }
}

impl Arch {
    pub const fn limits(self) -> Limits {
        Limits::of_capability(self.capability())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_block_has_the_shared_memory_that_the_programming_guide_lists() {
        use Arch::*;
        let listed = [
            (Sm75, 64),
            (Sm80, 163),
            (Sm86, 99),
            (Sm89, 99),
            (Sm90a, 227),
            (Sm120, 99),
        ];
        for (arch, kib) in listed {
            assert_eq!(arch.limits().block_shared_bytes, kib * KIB, "{arch}");
        }
        for arch in Arch::ALL {
            assert!(arch.limits().block_shared_bytes <= Limits::MOST_SHARED_BYTES);
        }
    }
}
