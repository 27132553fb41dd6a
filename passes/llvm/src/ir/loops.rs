//! A function's loops, and their hints for the unroller.

use std::ffi::c_void;

use llvm_sys::prelude::{LLVMBasicBlockRef, LLVMValueRef};

use super::{Block, Function, Handle, Instruction};
use crate::ffi::Text;

/// The twin of the type in `shim/loops.cpp`.
#[repr(C)]
struct FoundLoop {
    blocks: *const LLVMBasicBlockRef,
    block_count: usize,
    latch: LLVMValueRef,
    rounds: u32,
    most_rounds: u32,
    depth: u32,
}

unsafe extern "C" {
    fn kpipe_find_loops(
        function: LLVMValueRef,
        state: *mut c_void,
        put: unsafe extern "C" fn(*mut c_void, &FoundLoop),
    );
    fn kpipe_unroll_hint(latch: LLVMValueRef) -> Text<'static>;
    fn kpipe_set_unroll_hint(latch: LLVMValueRef, hint: Text<'_>, count: u32);
}

#[non_exhaustive]
pub struct Loop<'m> {
    /// The header comes first. Those of inner loops are among them.
    pub blocks: Vec<Block<'m>>,
    /// How often the header runs, where that is a constant.
    pub rounds: Option<u32>,
    /// A constant bound on that.
    pub most_rounds: Option<u32>,
    /// 1 for an outermost loop.
    pub depth: u32,
    latch: Option<Instruction<'m>>,
}

/// What a loop asks of the unroller.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unrolling {
    Unsaid,
    /// A bare `#pragma unroll`.
    Wanted,
    Whole,
    Never,
    /// Copies of the body, as in `#pragma unroll 4`.
    Counted,
    Other,
}

impl<'m> Function<'m> {
    /// Each comes right before those inside it.
    pub fn loops(self) -> Vec<Loop<'m>> {
        unsafe extern "C" fn put(loops: *mut c_void, found: &FoundLoop) {
            // SAFETY: the shim passes back the vector below, and that many blocks.
            let (loops, blocks) = unsafe {
                (
                    &mut *loops.cast::<Vec<Loop<'_>>>(),
                    std::slice::from_raw_parts(found.blocks, found.block_count),
                )
            };
            loops.push(Loop {
                blocks: blocks.iter().copied().map(Block::wrap).collect(),
                rounds: Some(found.rounds).filter(|&rounds| rounds > 0),
                most_rounds: Some(found.most_rounds).filter(|&rounds| rounds > 0),
                depth: found.depth,
                latch: Option::wrap(found.latch),
            });
        }
        let mut loops = Vec::new();
        if !self.is_declaration() {
            // SAFETY: the function has a body, and the vector outlives the call.
            unsafe { kpipe_find_loops(self.raw(), std::ptr::from_mut(&mut loops).cast(), put) };
        }
        loops
    }
}

impl Loop<'_> {
    pub fn unrolling(&self) -> Unrolling {
        let Some(latch) = self.latch else {
            return Unrolling::Other;
        };
        // SAFETY: the latch is a live instruction, and its context holds the text.
        match unsafe { kpipe_unroll_hint(latch.raw()) }.bytes() {
            b"" => Unrolling::Unsaid,
            b"enable" => Unrolling::Wanted,
            b"full" => Unrolling::Whole,
            b"disable" => Unrolling::Never,
            b"count" => Unrolling::Counted,
            _ => Unrolling::Other,
        }
    }

    /// Returns whether that is a change. [`Unrolling::Other`] makes none, and a count is that of
    /// [`Self::most_rounds`].
    pub fn set_unrolling(&self, unrolling: Unrolling) -> bool {
        let hint = match unrolling {
            Unrolling::Unsaid => "",
            Unrolling::Wanted => "enable",
            Unrolling::Whole => "full",
            Unrolling::Never => "disable",
            Unrolling::Counted if self.most_rounds.is_some() => "count",
            Unrolling::Counted | Unrolling::Other => return false,
        };
        let count = self.most_rounds.filter(|_| unrolling == Unrolling::Counted);
        let Some(latch) = self.latch.filter(|_| self.unrolling() != unrolling) else {
            return false;
        };
        // SAFETY: the latch is a live instruction, and LLVM copies the text.
        unsafe { kpipe_set_unroll_hint(latch.raw(), Text::new(hint), count.unwrap_or(0)) };
        true
    }
}
