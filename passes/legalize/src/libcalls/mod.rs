//! `legalize-libcalls`: operations that a CPU leaves to its C library and compiler runtime.

pub mod directed_rounding;
pub mod fixed_point;
pub mod funnel_shifts;
pub mod maths;
pub mod packed_matrices;
pub mod printf;
mod printf_format;
mod printf_precision;
pub mod quad;
pub mod quad_calls;
pub mod saturation;
pub mod uneven_casts;
pub mod vector_intrinsics;
pub mod wide_conversions;
