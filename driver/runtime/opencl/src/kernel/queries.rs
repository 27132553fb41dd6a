//! What a kernel tells of itself. On the simulator none of this needs it built.

use std::sync::Arc;

use kpipe_formats::image::Access;
use kpipe_formats::signature::Kind;
use kpipe_protocol::internal::opencl::AddressSpace;
use opencl_sys::*;

use super::Kernel;
use crate::c::{In, Out};
use crate::device::{self, DEVICE, SUB_GROUP_SIZE};
use crate::handle::{Object, Raw};
use crate::info::Info;
use crate::{Result, require};

pub fn info(kernel: Raw, name: cl_kernel_info) -> Result<Info> {
    let kernel = kernel.get::<Kernel>()?;
    let signature = &kernel.entry.signature;
    Ok(match name {
        CL_KERNEL_FUNCTION_NAME => signature.name.as_str().into(),
        CL_KERNEL_NUM_ARGS => (signature.params.len() as u32).into(),
        CL_KERNEL_REFERENCE_COUNT => kernel.reference_count().into(),
        CL_KERNEL_CONTEXT => kernel.program.context.raw().into(),
        CL_KERNEL_PROGRAM => kernel.program.raw().into(),
        CL_KERNEL_ATTRIBUTES => kernel.entry.facts.attributes.as_str().into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn argument_info(kernel: Raw, index: u32, name: cl_kernel_arg_info) -> Result<Info> {
    let Kernel {
        entry, executable, ..
    } = &*kernel.get::<Kernel>()?;
    let mut params = entry.signature.params.iter().zip(&entry.facts.params);
    let (param, facts) = params.nth(index as usize).ok_or(CL_INVALID_ARG_INDEX)?;
    require(
        executable.recipe.has_argument_info(),
        CL_KERNEL_ARG_INFO_NOT_AVAILABLE,
    )?;
    Ok(match name {
        CL_KERNEL_ARG_NAME => param.name.as_str().into(),
        CL_KERNEL_ARG_TYPE_NAME => facts.type_name.as_str().into(),
        CL_KERNEL_ARG_ADDRESS_QUALIFIER => Info::from(match facts.space {
            AddressSpace::Private => CL_KERNEL_ARG_ADDRESS_PRIVATE,
            AddressSpace::Global => CL_KERNEL_ARG_ADDRESS_GLOBAL,
            AddressSpace::Constant => CL_KERNEL_ARG_ADDRESS_CONSTANT,
            AddressSpace::Local => CL_KERNEL_ARG_ADDRESS_LOCAL,
        }),
        CL_KERNEL_ARG_ACCESS_QUALIFIER => Info::from(match param.layout.kind {
            Kind::Image { access, .. } => match access {
                Access::ReadOnly => CL_KERNEL_ARG_ACCESS_READ_ONLY,
                Access::WriteOnly => CL_KERNEL_ARG_ACCESS_WRITE_ONLY,
                Access::ReadWrite => CL_KERNEL_ARG_ACCESS_READ_WRITE,
            },
            _ => CL_KERNEL_ARG_ACCESS_NONE,
        }),
        CL_KERNEL_ARG_TYPE_QUALIFIER => {
            // The answer is a bit-field of 64 bits, though the bindings give the constants 32.
            let bit = |has: bool, bit: u32| u64::from(if has { bit } else { 0 });
            Info::from(
                bit(facts.is_const, CL_KERNEL_ARG_TYPE_CONST)
                    | bit(facts.is_restrict, CL_KERNEL_ARG_TYPE_RESTRICT)
                    | bit(facts.is_volatile, CL_KERNEL_ARG_TYPE_VOLATILE),
            )
        }
        _ => return Err(CL_INVALID_VALUE),
    })
}

/// Null stands for the only device.
fn on_device(kernel: Raw, device: Raw) -> Result<Arc<Kernel>> {
    let kernel = kernel.get()?;
    if !device.is_null() {
        device::check(device)?;
    }
    Ok(kernel)
}

pub fn work_group_info(kernel: Raw, device: Raw, name: cl_kernel_work_group_info) -> Result<Info> {
    let kernel = on_device(kernel, device)?;
    Ok(match name {
        CL_KERNEL_WORK_GROUP_SIZE => kernel.most_items()?.into(),
        CL_KERNEL_COMPILE_WORK_GROUP_SIZE => {
            let required = kernel.entry.signature.required_block.unwrap_or_default();
            Info::list(required.map(|size| size as usize))
        }
        CL_KERNEL_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => SUB_GROUP_SIZE.into(),
        CL_KERNEL_LOCAL_MEM_SIZE => kernel.local_bytes().into(),
        CL_KERNEL_PRIVATE_MEM_SIZE if DEVICE.is_gpu => {
            u64::from(kernel.built()?.resources.unwrap_or_default().stack_bytes).into()
        }
        // The least that it needs, and only ptxas could say more.
        CL_KERNEL_PRIVATE_MEM_SIZE => 0_u64.into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn sub_group_info(
    kernel: Raw,
    device: Raw,
    name: cl_kernel_sub_group_info,
    input_size: usize,
    input: In<usize>,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> Result<()> {
    let kernel = on_device(kernel, device)?;
    let axes = |bytes: usize| {
        let axes = bytes / size_of::<usize>();
        require(
            bytes.is_multiple_of(size_of::<usize>()) && (1..=3).contains(&axes),
            CL_INVALID_VALUE,
        )?;
        Ok::<_, cl_int>(axes)
    };
    let items = || {
        let sizes = input.list(axes(input_size)?).ok_or(CL_INVALID_VALUE)?;
        Ok::<_, cl_int>(sizes.into_iter().fold(1, usize::saturating_mul))
    };
    let answer = match name {
        CL_KERNEL_MAX_SUB_GROUP_SIZE_FOR_NDRANGE => items()?.min(SUB_GROUP_SIZE).into(),
        CL_KERNEL_SUB_GROUP_COUNT_FOR_NDRANGE => items()?.div_ceil(SUB_GROUP_SIZE).into(),
        CL_KERNEL_LOCAL_SIZE_FOR_SUB_GROUP_COUNT => {
            require(input_size == size_of::<usize>(), CL_INVALID_VALUE)?;
            let count = input.get().ok_or(CL_INVALID_VALUE)?;
            let axes = if value.is_null() { 3 } else { axes(room)? };
            Info::list(local_size_for(&kernel, count)?.into_iter().take(axes))
        }
        CL_KERNEL_MAX_NUM_SUB_GROUPS => kernel.most_items()?.div_ceil(SUB_GROUP_SIZE).into(),
        // OpenCL C has no way to require a number.
        CL_KERNEL_COMPILE_NUM_SUB_GROUPS => Info::from(0_usize),
        _ => return Err(CL_INVALID_VALUE),
    };
    answer.deliver(room, value, size)
}

/// Zeros if no work-group has that many sub-groups.
fn local_size_for(kernel: &Kernel, count: usize) -> Result<[usize; 3]> {
    let sizes = match kernel.entry.signature.required_block {
        Some(required) => required.map(|size| size as usize),
        None => [count.saturating_mul(SUB_GROUP_SIZE), 1, 1],
    };
    let items = sizes.into_iter().fold(1, usize::saturating_mul);
    let suits =
        count > 0 && items.div_ceil(SUB_GROUP_SIZE) == count && items <= kernel.most_items()?;
    Ok(if suits { sizes } else { [0; 3] })
}
