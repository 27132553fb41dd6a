//! The address map.
//!
//! No two state spaces share a number, and none shares one with its own generic window, so an access
//! through the wrong space, or one that lacks its `cvta`, can't succeed by luck. Wide gaps lie between
//! buffers and between variables, so an overrun doesn't land in a neighbour.

use std::ops::Range;

use kpipe_ptx::Space;

const FUNCTIONS: u64 = 1 << 35;
const FUNCTION_STRIDE: u64 = 16;
const FUNCTIONS_PER_MODULE: u64 = 1 << 18;

/// Added to a shared, local or param address to make it generic.
const WINDOW: u64 = 1 << 40;
/// Each module has a constant window of its own, as it has its own constant bank.
const CONST_WINDOWS: u64 = 1 << 41;

pub const GLOBAL_START: u64 = 1 << 46;
/// More than a 32-bit index of 8-byte elements can cross.
pub const GLOBAL_STRIDE: u64 = 1 << 36;

/// Between the variables of a 32-bit space.
pub const GAP: u64 = 1 << 16;

/// The most that any GPU gives a block, beside what it reserves.
pub const MAX_SHARED_BYTES: u64 = 227 << 10;
pub const RESERVED_SHARED_BYTES: u64 = 1 << 10;

pub const MAX_MODULES: usize = ((GLOBAL_START - GLOBAL_STRIDE - CONST_WINDOWS) >> 32) as usize;

const SMALL_SPACES: [Space; 4] = [Space::Shared, Space::Local, Space::Const, Space::Param];

/// The addresses of a space whose pointers fit in 32 bits.
#[inline]
pub fn range(space: Space) -> Range<u64> {
    match space {
        Space::Param => 0x0100_0000..0x1000_0000,
        Space::Const => 0x1000_0000..0x3000_0000,
        Space::Shared => 0x3000_0000..0x5000_0000,
        Space::Local => 0x5000_0000..0x8000_0000,
        Space::Global | Space::Reg => 0..0,
    }
}

/// What `cvta` adds.
#[inline]
pub fn window(space: Space, module: usize) -> u64 {
    match space {
        Space::Shared | Space::Local | Space::Param => WINDOW,
        Space::Const => CONST_WINDOWS + ((module as u64) << 32),
        Space::Global | Space::Reg => 0,
    }
}

/// The generic address of the first variable of a 32-bit space.
pub fn first(space: Space, module: usize) -> u64 {
    window(space, module) + range(space).start + GAP
}

/// Where the variable after one that ends at `end` starts.
pub fn after(end: u64) -> u64 {
    end.next_multiple_of(GAP) + GAP
}

/// The generic address of dynamic shared memory, which every `.extern .shared` array names.
pub fn dynamic_shared() -> u64 {
    first(Space::Shared, 0)
}

/// The generic address of the shared memory that the system keeps for cooperative groups.
pub fn reserved_shared() -> u64 {
    after(dynamic_shared() + MAX_SHARED_BYTES)
}

/// The generic address of a kernel's parameter. All of them together are smaller than the gap.
pub fn kernel_param(index: usize) -> u64 {
    first(Space::Param, 0) + index as u64 * GAP
}

/// The 32-bit space that has this address, before any `cvta`.
#[inline]
pub fn small_space_of(address: u64) -> Option<Space> {
    SMALL_SPACES
        .iter()
        .copied()
        .find(|&space| range(space).contains(&address))
}

#[inline]
pub fn space_of(generic: u64) -> Option<Space> {
    if generic >= GLOBAL_START - GLOBAL_STRIDE / 2 {
        Some(Space::Global)
    } else if generic >= CONST_WINDOWS {
        small_space_of(generic & 0xffff_ffff).filter(|&space| space == Space::Const)
    } else {
        small_space_of(generic.wrapping_sub(WINDOW)).filter(|&space| space != Space::Const)
    }
}

/// The module whose constant window holds `generic`.
pub fn const_module(generic: u64) -> Option<usize> {
    (space_of(generic) == Some(Space::Const)).then(|| ((generic - CONST_WINDOWS) >> 32) as usize)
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
