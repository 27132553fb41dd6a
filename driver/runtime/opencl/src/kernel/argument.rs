//! Sets a kernel's arguments.

use std::sync::{Arc, Weak};

use kpipe_formats::image::{self, Access, ImageKind};
use kpipe_formats::signature::Kind;
use opencl_sys::*;

use super::Kernel;
use crate::c::In;
use crate::handle::Raw;
use crate::memory::Memory;
use crate::sampler::Sampler;
use crate::{Result, lock, require};

#[derive(Clone)]
pub enum Argument {
    Bytes(Vec<u8>),
    Null,
    /// Being an argument does not keep it alive.
    Memory(Weak<Memory>),
    Local(usize),
    Sampler(image::Sampler),
}

pub fn set(kernel: Raw, index: u32, size: usize, value: In<u8>) -> Result<()> {
    let kernel = kernel.get::<Kernel>()?;
    let param = kernel.entry.signature.params.get(index as usize);
    let layout = &param.ok_or(CL_INVALID_ARG_INDEX)?.layout;
    let handle = || {
        require(size == size_of::<Raw>(), CL_INVALID_ARG_SIZE)?;
        Ok::<_, cl_int>(value.cast::<Raw>().get())
    };
    let context = &kernel.program.context;
    let memory = |handle: Raw| {
        let memory = handle.get::<Memory>()?;
        memory
            .context
            .check_same(context)
            .or(Err(CL_INVALID_MEM_OBJECT))?;
        Ok::<_, cl_int>(memory)
    };
    let argument = match layout.kind {
        Kind::Local { .. } => {
            require(value.is_null(), CL_INVALID_ARG_VALUE)?;
            require(size > 0, CL_INVALID_ARG_SIZE)?;
            Argument::Local(size)
        }
        Kind::Pointer => match handle()?.filter(|handle| !handle.is_null()) {
            Some(handle) => {
                let buffer = memory(handle)?;
                require(buffer.picture.is_none(), CL_INVALID_MEM_OBJECT)?;
                Argument::Memory(Arc::downgrade(&buffer))
            }
            None => Argument::Null,
        },
        Kind::Image { image, access } => {
            let memory = memory(handle()?.ok_or(CL_INVALID_ARG_VALUE)?)?;
            check_image(&memory, image, access)?;
            Argument::Memory(Arc::downgrade(&memory))
        }
        Kind::Sampler => {
            let sampler = handle()?.ok_or(CL_INVALID_ARG_VALUE)?.get::<Sampler>()?;
            sampler
                .context
                .check_same(context)
                .or(Err(CL_INVALID_SAMPLER))?;
            Argument::Sampler(sampler.value)
        }
        _ => {
            require(!value.is_null(), CL_INVALID_ARG_VALUE)?;
            require(size == layout.size as usize, CL_INVALID_ARG_SIZE)?;
            Argument::Bytes(value.list(size).unwrap_or_default())
        }
    };
    lock(&kernel.arguments)[index as usize] = Some(argument);
    Ok(())
}

fn check_image(memory: &Memory, kind: ImageKind, access: Access) -> Result<()> {
    let picture = memory.picture.as_ref().ok_or(CL_INVALID_MEM_OBJECT)?;
    require(picture.image.suits(kind), CL_INVALID_MEM_OBJECT)?;
    let may_read = access == Access::WriteOnly || memory.flags.kernels_read();
    let may_write = access == Access::ReadOnly || memory.flags.kernels_write();
    require(may_read && may_write, CL_INVALID_ARG_VALUE)
}
