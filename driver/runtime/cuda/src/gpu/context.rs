//! Contexts: what they own, their limits, and the error that spoils one.

use cudarc::driver::sys::CUlimit;
use kpipe_core::arch::Limits;

use super::{Gpu, Handle};
use crate::status::{Outcome, Status, require, valid};

/// By `CUlimit`.
const DEFAULT_LIMITS: [usize; 7] = [1 << 10, 1 << 20, 8 << 20, 2, 2048, 64, 0];

pub struct Context {
    /// What every call returns, once a kernel has faulted.
    pub fault: Option<Status>,
    pub flags: u32,
    pub cache_config: u32,
    pub limits: [usize; DEFAULT_LIMITS.len()],
    /// The primary context outlives its count. For any other, this counts `cuCtxAttach`.
    pub retains: u32,
    pub is_active: bool,
}

impl Default for Context {
    fn default() -> Self {
        Self {
            fault: None,
            flags: 0,
            cache_config: 0,
            limits: DEFAULT_LIMITS,
            retains: 0,
            is_active: false,
        }
    }
}

impl Gpu {
    pub fn context(&mut self) -> Outcome<&mut Context> {
        require(self.current != Handle::NULL, Status::INVALID_CONTEXT)?;
        let context = self.contexts.get_mut(self.current).ok();
        context
            .filter(|it| it.is_active)
            .ok_or(Status::CONTEXT_IS_DESTROYED)
    }

    /// Fails unless the current context can take work.
    pub fn check_context(&mut self) -> Outcome {
        self.context()?.fault.map_or(Ok(()), Err)
    }

    pub fn primary_context(&mut self) -> &mut Context {
        self.contexts.0.entry(self.primary).or_default()
    }

    pub fn retain_primary(&mut self) -> Handle {
        let context = self.primary_context();
        context.retains += 1;
        context.is_active = true;
        self.primary
    }

    pub fn primary_for_runtime(&mut self) -> Handle {
        if !self.runtime_has_primary || !self.primary_context().is_active {
            self.runtime_has_primary = true;
            self.retain_primary();
        }
        self.primary
    }

    pub fn release_primary(&mut self) -> Outcome {
        let context = self.primary_context();
        context.retains = context
            .retains
            .checked_sub(1)
            .ok_or(Status::INVALID_CONTEXT)?;
        if context.retains == 0 {
            self.reset_primary();
        }
        Ok(())
    }

    pub fn reset_primary(&mut self) {
        self.clear(self.primary);
        self.reset_libraries();
        let context = self.primary_context();
        *context = Context {
            retains: context.retains,
            is_active: context.retains > 0,
            ..Context::default()
        };
    }

    pub fn create_context(&mut self, flags: u32) -> Handle {
        self.contexts.add(Context {
            flags,
            is_active: true,
            ..Context::default()
        })
    }

    pub fn destroy_context(&mut self, context: Handle) -> Outcome {
        require(context != self.primary, Status::INVALID_CONTEXT)?;
        self.contexts
            .remove(context)
            .or(Err(Status::INVALID_CONTEXT))?;
        self.clear(context);
        Ok(())
    }

    fn clear(&mut self, context: Handle) {
        self.flush_output();
        for view in self.views.handles_where(|view| view.context == context) {
            let _ = self.destroy_view(view.0 as u64);
        }
        for module in self.modules.handles_where(|it| it.context == Some(context)) {
            let _ = self.unload(module);
        }
        self.free_all(context);
        self.arrays.0.retain(|_, array| array.context != context);
        self.streams.0.retain(|_, stream| stream.context != context);
        self.events.0.retain(|_, event| event.context != context);
        let streams = &self.streams;
        self.captures
            .0
            .retain(|_, capture| streams.get(capture.origin).is_ok());
    }

    pub fn set_limit(&mut self, limit: u32, value: usize) -> Outcome {
        if limit == CUlimit::CU_LIMIT_STACK_SIZE as u32 {
            valid(value <= Limits::STACK_BYTES as usize)?;
        }
        if limit == CUlimit::CU_LIMIT_MALLOC_HEAP_SIZE as u32 {
            valid(self.simulator.set_heap_bytes(value as u64))?;
        }
        *self.limit(limit)? = value;
        Ok(())
    }

    pub fn limit(&mut self, limit: u32) -> Outcome<&mut usize> {
        let limits = &mut self.context()?.limits;
        limits
            .get_mut(limit as usize)
            .ok_or(Status::UNSUPPORTED_LIMIT)
    }
}
