//! The address map.
//!
//! Shared and constant addresses start where a GPU's do, and their low bits are a GPU's: variables are
//! packed, with only the alignment that they declare. But each variable also lies a whole [`GAP`] further
//! on than the one before, so that an overrun doesn't land in a neighbour. No space shares a number with
//! its generic window, so an access that lacks its `cvta` can't succeed by luck.

use kpipe_core::arch::Arch;
use kpipe_ptx::Space;

const FUNCTIONS: u64 = 1 << 35;
const FUNCTION_STRIDE: u64 = 16;
const FUNCTIONS_PER_MODULE: u64 = 1 << 18;

/// Each space whose pointers have 32 bits gets a stretch of generic addresses, with its window in the middle.
const STRETCH: u64 = 1 << 32;
const SHARED_WINDOW: u64 = 1 << 40;
/// For the local and parameter spaces.
const THREAD_WINDOW: u64 = SHARED_WINDOW + STRETCH;
/// Each module has a constant window of its own, as it has its own constant bank.
const CONST_WINDOWS: u64 = 1 << 41;

const FIRST_PARAM: u64 = 0x0100_0000;
const FIRST_LOCAL: u64 = 0x5000_0000;

pub const GLOBAL_START: u64 = 1 << 46;
/// More than a 32-bit index of 8-byte elements can cross.
pub const GLOBAL_STRIDE: u64 = 1 << 36;

/// Between the variables of a 32-bit space. A matrix descriptor keeps only the bits below this.
pub const GAP: u64 = 1 << 18;
/// How many of a kernel's shared variables get a gap. Any more touch each other.
const MAX_SHARED_GAPS: u64 = 509;

pub const RESERVED_SHARED_BYTES: u64 = Arch::Sm90.limits().reserved_shared_bytes as u64;

pub const MAX_MODULES: usize = ((GLOBAL_START - GLOBAL_STRIDE - CONST_WINDOWS) >> 32) as usize;

/// What `cvta` adds.
#[inline]
pub fn window(space: Space, module: usize) -> u64 {
    match space {
        Space::Shared => SHARED_WINDOW,
        Space::Local | Space::Param => THREAD_WINDOW,
        Space::Const => CONST_WINDOWS + module as u64 * STRETCH,
        Space::Global | Space::Reg => 0,
    }
}

/// A 32-bit address, widened so that one just below zero stays just below its window.
#[inline(always)]
pub fn widen(address: u32) -> u64 {
    i64::from(address as i32) as u64
}

/// The generic address of the shared variable that a GPU has at `offset`, after `earlier` others.
pub fn shared_variable(earlier: u64, offset: u64) -> u64 {
    SHARED_WINDOW + earlier.min(MAX_SHARED_GAPS) * GAP + offset
}

/// Between the shared addresses of one block of a cluster and the next.
pub const RANK_STRIDE: u64 = (MAX_SHARED_GAPS + 3) * GAP;

/// Which block of its cluster has a generic shared address, or nearly has it.
#[inline]
pub fn rank_of(generic: u64) -> u64 {
    (generic + GAP / 2).saturating_sub(SHARED_WINDOW) / RANK_STRIDE
}

/// The same place in another block, for a generic or a shared address.
#[inline]
pub fn in_block(address: u64, rank: u64) -> u64 {
    address & !(STRETCH - RANK_STRIDE) | (rank * RANK_STRIDE % STRETCH)
}

/// The generic address of the shared memory that the system keeps for cooperative groups.
pub fn reserved_shared() -> u64 {
    SHARED_WINDOW + (MAX_SHARED_GAPS + 2) * GAP
}

/// The generic address of a kernel's parameter. All of them together are smaller than the gap.
pub fn kernel_param(index: usize) -> u64 {
    THREAD_WINDOW + FIRST_PARAM + index as u64 * GAP
}

pub fn first_local() -> u64 {
    THREAD_WINDOW + FIRST_LOCAL
}

#[inline]
pub fn space_of(generic: u64) -> Option<Space> {
    let near = |window: u64| generic.wrapping_sub(window - STRETCH / 2) < STRETCH;
    if generic >= GLOBAL_START - GLOBAL_STRIDE / 2 {
        Some(Space::Global)
    } else if near(SHARED_WINDOW) {
        Some(Space::Shared)
    } else if generic >= CONST_WINDOWS - STRETCH / 2 {
        Some(Space::Const)
    } else if !near(THREAD_WINDOW) || generic < THREAD_WINDOW + FIRST_PARAM - GAP {
        None
    } else if generic < first_local() - GAP {
        Some(Space::Param)
    } else {
        Some(Space::Local)
    }
}

/// The module whose constant window holds `generic`.
pub fn const_module(generic: u64) -> Option<usize> {
    (space_of(generic) == Some(Space::Const))
        .then(|| ((generic + STRETCH / 2 - CONST_WINDOWS) / STRETCH) as usize)
}

pub fn of_function(module: usize, function: usize) -> u64 {
    FUNCTIONS + (module as u64 * FUNCTIONS_PER_MODULE + function as u64) * FUNCTION_STRIDE
}

/// The inverse of [`of_function`]. The caller checks that the module has that many functions.
pub fn function_at(module: usize, address: u64) -> Option<usize> {
    let offset = address.checked_sub(of_function(module, 0))?;
    offset
        .is_multiple_of(FUNCTION_STRIDE)
        .then_some((offset / FUNCTION_STRIDE) as usize)
}
