//! `avoid-backend-bugs`: valid IR that LLVM 22's NVPTX back end translates wrongly, or aborts on.
//!
//! These run after the optimizer, which would undo them. Each names the upstream report where there is one, and
//! can go with the LLVM that has the fix.

pub mod bfloat;
pub mod bool_conversions;
pub mod byval_bits;
pub mod call_vectors;
pub mod canonical_floats;
pub mod compared_params;
pub mod denormal_modes;
pub mod half_atomics;
pub mod indices;
pub mod initializers;
pub mod invariant_loads;
pub mod large_copies;
pub mod masked_loads;
pub mod moves;
pub mod odd_loads;
pub mod packed_stores;
pub mod selected_params;
pub mod shifts;
pub mod sign_bits;
pub mod stack_restores;
pub mod vector_atomics;
pub mod zero_signs;
