//! Counting references to the program's objects.

use std::sync::Arc;

use super::host::{Callback, HostFunction};
use super::prelude::*;
use crate::gpu::user_object::UserObject;

/// `CU_USER_OBJECT_NO_DESTRUCTOR_SYNC`, which is required.
const NO_SYNC: u32 = 1;
/// `CU_GRAPH_USER_OBJECT_MOVE`.
const MOVES: u32 = 1;

exports!(
    #[also(cudaUserObjectCreate)]
    fn cuUserObjectCreate(
        gpu: Device,
        out: Out<Handle>,
        data: usize,
        destroy: Option<HostFunction>,
        count: u32,
        flags: u32,
    ) {
        valid(count > 0 && flags == NO_SYNC && !out.is_null())?;
        let destructor = Callback::Host(destroy.ok_or(Status::INVALID_VALUE)?, data);
        let handle = Handle::fresh();
        gpu.user_objects
            .retain(handle, Arc::new(UserObject(destructor)), count);
        out.set(handle)
    }

    #[also(cudaUserObjectRetain)]
    fn cuUserObjectRetain(gpu: Device, handle: Handle, count: u32) {
        let object = gpu.user_objects.get(handle)?;
        gpu.user_objects.retain(handle, object, count);
        Ok(())
    }

    #[also(cudaUserObjectRelease)]
    fn cuUserObjectRelease(gpu: Device, handle: Handle, count: u32) {
        gpu.user_objects.release(handle, count)
    }

    #[also(cudaGraphRetainUserObject)]
    fn cuGraphRetainUserObject(gpu: Device, graph: Handle, handle: Handle, count: u32, flags: u32) {
        valid(count > 0 && flags <= MOVES)?;
        let own = gpu.graphs.get(graph)?.references.get(handle);
        let object = own.or_else(|_| gpu.user_objects.get(handle))?;
        if flags == MOVES {
            gpu.user_objects.release(handle, count)?;
        }
        gpu.graphs
            .get_mut(graph)?
            .references
            .retain(handle, object, count);
        Ok(())
    }

    #[also(cudaGraphReleaseUserObject)]
    fn cuGraphReleaseUserObject(gpu: Device, graph: Handle, handle: Handle, count: u32) {
        gpu.graphs.get_mut(graph)?.references.release(handle, count)
    }
);
