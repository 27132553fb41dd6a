//! What the device tells of itself.

use kpipe_formats::arch::Limits;
use kpipe_protocol::internal::opencl::{EXTENSIONS, FEATURES, SUB_GROUP_EXTENSIONS};
use opencl_sys::*;

use super::*;
use crate::info::{Info, version};
use crate::queue;

const NVIDIA_ID: u32 = 0x10de;
const FLOATS: cl_device_fp_config =
    CL_FP_DENORM | CL_FP_INF_NAN | CL_FP_ROUND_TO_NEAREST | CL_FP_FMA;
const DIRECTED_ROUNDING: cl_device_fp_config = CL_FP_ROUND_TO_ZERO | CL_FP_ROUND_TO_INF;
const ATOMICS: cl_device_atomic_capabilities = CL_DEVICE_ATOMIC_ORDER_RELAXED
    | CL_DEVICE_ATOMIC_ORDER_ACQ_REL
    | CL_DEVICE_ATOMIC_ORDER_SEQ_CST
    | CL_DEVICE_ATOMIC_SCOPE_WORK_GROUP
    | CL_DEVICE_ATOMIC_SCOPE_DEVICE
    | CL_DEVICE_ATOMIC_SCOPE_ALL_DEVICES;

pub fn info(device: Raw, name: cl_device_info) -> Result<Info> {
    check(device)?;
    let kinds = [identity, language, execution, memory, images, absent];
    let answer = kinds.iter().find_map(|kind| kind(name));
    answer.ok_or(CL_INVALID_VALUE)
}

fn identity(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_NAME => DEVICE.name.as_str().into(),
        CL_DEVICE_TYPE => CL_DEVICE_TYPE_GPU.into(),
        CL_DEVICE_VENDOR if DEVICE.is_gpu => "NVIDIA Corporation".into(),
        CL_DEVICE_VENDOR => platform::NAME.into(),
        CL_DEVICE_VENDOR_ID if DEVICE.is_gpu => NVIDIA_ID.into(),
        CL_DEVICE_VENDOR_ID => 0_u32.into(),
        CL_DEVICE_PLATFORM => (*platform::HANDLE).into(),
        CL_DEVICE_PROFILE => platform::PROFILE.into(),
        CL_DEVICE_VERSION => platform::version_text().into(),
        CL_DEVICE_NUMERIC_VERSION => version(3, 0).into(),
        CL_DRIVER_VERSION => platform::RELEASE.into(),
        // The form of a version that names no release of the tests.
        CL_DEVICE_LATEST_CONFORMANCE_VERSION_PASSED => "v0000-01-01-00".into(),
        CL_DEVICE_AVAILABLE | CL_DEVICE_ENDIAN_LITTLE => true.into(),
        CL_DEVICE_ADDRESS_BITS => 64_u32.into(),
        CL_DEVICE_REFERENCE_COUNT => 1_u32.into(),
        _ => return None,
    })
}

fn language(name: cl_device_info) -> Option<Info> {
    let extensions = || [&[platform::ICD_EXTENSION], EXTENSIONS, SUB_GROUP_EXTENSIONS].concat();
    Some(match name {
        CL_DEVICE_COMPILER_AVAILABLE
        | CL_DEVICE_LINKER_AVAILABLE
        | CL_DEVICE_GENERIC_ADDRESS_SPACE_SUPPORT
        | CL_DEVICE_WORK_GROUP_COLLECTIVE_FUNCTIONS_SUPPORT => true.into(),
        // The latest that is whole: 2.0 would need pipes.
        CL_DEVICE_OPENCL_C_VERSION => "OpenCL C 1.2 kpipe".into(),
        CL_DEVICE_OPENCL_C_ALL_VERSIONS => Info::list(
            [(1, 0), (1, 1), (1, 2), (3, 0)]
                .map(|(major, minor)| Info::versioned("OpenCL C", major, minor)),
        ),
        CL_DEVICE_OPENCL_C_FEATURES => {
            Info::list(FEATURES.iter().map(|name| Info::versioned(name, 3, 0)))
        }
        CL_DEVICE_EXTENSIONS => extensions().join(" ").into(),
        CL_DEVICE_EXTENSIONS_WITH_VERSION => {
            Info::list(extensions().iter().map(|name| Info::versioned(name, 1, 0)))
        }
        CL_DEVICE_HALF_FP_CONFIG => FLOATS.into(),
        CL_DEVICE_SINGLE_FP_CONFIG => {
            (FLOATS | DIRECTED_ROUNDING | CL_FP_CORRECTLY_ROUNDED_DIVIDE_SQRT).into()
        }
        CL_DEVICE_DOUBLE_FP_CONFIG => (FLOATS | DIRECTED_ROUNDING).into(),
        CL_DEVICE_ATOMIC_MEMORY_CAPABILITIES => ATOMICS.into(),
        CL_DEVICE_ATOMIC_FENCE_CAPABILITIES => (ATOMICS | CL_DEVICE_ATOMIC_SCOPE_WORK_ITEM).into(),
        CL_DEVICE_PREFERRED_VECTOR_WIDTH_CHAR..=CL_DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE
        | CL_DEVICE_PREFERRED_VECTOR_WIDTH_HALF
        | CL_DEVICE_NATIVE_VECTOR_WIDTH_CHAR..=CL_DEVICE_NATIVE_VECTOR_WIDTH_HALF => 1_u32.into(),
        _ => return None,
    })
}

fn execution(name: cl_device_info) -> Option<Info> {
    let items = Limits::BLOCK_THREADS as usize;
    Some(match name {
        CL_DEVICE_MAX_COMPUTE_UNITS => DEVICE.compute_units.into(),
        CL_DEVICE_MAX_CLOCK_FREQUENCY => DEVICE.megahertz.into(),
        CL_DEVICE_MAX_WORK_ITEM_DIMENSIONS => 3_u32.into(),
        CL_DEVICE_MAX_WORK_ITEM_SIZES => Info::list(Limits::BLOCK.map(|size| size as usize)),
        CL_DEVICE_MAX_WORK_GROUP_SIZE => items.into(),
        CL_DEVICE_PREFERRED_WORK_GROUP_SIZE_MULTIPLE => SUB_GROUP_SIZE.into(),
        CL_DEVICE_MAX_NUM_SUB_GROUPS => ((items / SUB_GROUP_SIZE) as u32).into(),
        CL_DEVICE_SUB_GROUP_INDEPENDENT_FORWARD_PROGRESS
        | CL_DEVICE_NON_UNIFORM_WORK_GROUP_SUPPORT
        | CL_DEVICE_PREFERRED_INTEROP_USER_SYNC => true.into(),
        CL_DEVICE_MAX_PARAMETER_SIZE => 4096_usize.into(),
        CL_DEVICE_EXECUTION_CAPABILITIES => CL_EXEC_KERNEL.into(),
        CL_DEVICE_QUEUE_ON_HOST_PROPERTIES => queue::MODES.into(),
        CL_DEVICE_PROFILING_TIMER_RESOLUTION => 1_usize.into(),
        CL_DEVICE_PRINTF_BUFFER_SIZE => (1_usize << 20).into(),
        _ => return None,
    })
}

fn memory(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_GLOBAL_MEM_SIZE => DEVICE.memory_bytes.into(),
        CL_DEVICE_MAX_MEM_ALLOC_SIZE => DEVICE.most_allocation_bytes().into(),
        CL_DEVICE_GLOBAL_MEM_CACHE_TYPE => CL_READ_WRITE_CACHE.into(),
        CL_DEVICE_GLOBAL_MEM_CACHELINE_SIZE => 128_u32.into(),
        // The first level, which shares each multiprocessor's memory with `local`.
        CL_DEVICE_GLOBAL_MEM_CACHE_SIZE => {
            let each = DEVICE.arch.limits().multiprocessor_shared_bytes;
            (u64::from(each) * u64::from(DEVICE.compute_units)).into()
        }
        CL_DEVICE_LOCAL_MEM_TYPE => CL_LOCAL.into(),
        CL_DEVICE_LOCAL_MEM_SIZE => LOCAL_BYTES.into(),
        // Larger ones work too, but programs size their tables by this.
        CL_DEVICE_MAX_CONSTANT_BUFFER_SIZE => (64_u64 << 10).into(),
        CL_DEVICE_MAX_CONSTANT_ARGS => 64_u32.into(),
        CL_DEVICE_MAX_GLOBAL_VARIABLE_SIZE | CL_DEVICE_GLOBAL_VARIABLE_PREFERRED_TOTAL_SIZE => {
            (16_usize << 20).into()
        }
        CL_DEVICE_MEM_BASE_ADDR_ALIGN => (BASE_ALIGNMENT as u32 * 8).into(),
        CL_DEVICE_MIN_DATA_TYPE_ALIGN_SIZE => (BASE_ALIGNMENT as u32).into(),
        // Zero stands for each type's own alignment.
        CL_DEVICE_PREFERRED_PLATFORM_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_GLOBAL_ATOMIC_ALIGNMENT
        | CL_DEVICE_PREFERRED_LOCAL_ATOMIC_ALIGNMENT => 0_u32.into(),
        CL_DEVICE_ERROR_CORRECTION_SUPPORT | CL_DEVICE_HOST_UNIFIED_MEMORY => false.into(),
        _ => return None,
    })
}

fn images(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_IMAGE_SUPPORT => true.into(),
        CL_DEVICE_IMAGE2D_MAX_WIDTH | CL_DEVICE_IMAGE2D_MAX_HEIGHT => IMAGE_SIDE.into(),
        CL_DEVICE_IMAGE3D_MAX_WIDTH
        | CL_DEVICE_IMAGE3D_MAX_HEIGHT
        | CL_DEVICE_IMAGE3D_MAX_DEPTH
        | CL_DEVICE_IMAGE_MAX_ARRAY_SIZE => IMAGE_DEPTH.into(),
        CL_DEVICE_IMAGE_MAX_BUFFER_SIZE => IMAGE_BUFFER_PIXELS.into(),
        CL_DEVICE_MAX_READ_IMAGE_ARGS
        | CL_DEVICE_MAX_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_READ_WRITE_IMAGE_ARGS
        | CL_DEVICE_MAX_SAMPLERS => 128_u32.into(),
        _ => return None,
    })
}

/// What the specification has a device answer that lacks an optional feature.
fn absent(name: cl_device_info) -> Option<Info> {
    Some(match name {
        CL_DEVICE_BUILT_IN_KERNELS | CL_DEVICE_IL_VERSION => "".into(),
        CL_DEVICE_BUILT_IN_KERNELS_WITH_VERSION
        | CL_DEVICE_ILS_WITH_VERSION
        | CL_DEVICE_PARTITION_TYPE => Info::default(),
        CL_DEVICE_PARENT_DEVICE | CL_DEVICE_PARTITION_PROPERTIES => 0_usize.into(),
        CL_DEVICE_PARTITION_AFFINITY_DOMAIN
        | CL_DEVICE_SVM_CAPABILITIES
        | CL_DEVICE_DEVICE_ENQUEUE_CAPABILITIES
        | CL_DEVICE_QUEUE_ON_DEVICE_PROPERTIES => 0_u64.into(),
        CL_DEVICE_PARTITION_MAX_SUB_DEVICES
        | CL_DEVICE_QUEUE_ON_DEVICE_PREFERRED_SIZE
        | CL_DEVICE_QUEUE_ON_DEVICE_MAX_SIZE
        | CL_DEVICE_MAX_ON_DEVICE_QUEUES
        | CL_DEVICE_MAX_ON_DEVICE_EVENTS
        | CL_DEVICE_PIPE_SUPPORT
        | CL_DEVICE_MAX_PIPE_ARGS
        | CL_DEVICE_PIPE_MAX_ACTIVE_RESERVATIONS
        | CL_DEVICE_PIPE_MAX_PACKET_SIZE
        | CL_DEVICE_IMAGE_PITCH_ALIGNMENT
        | CL_DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT => 0_u32.into(),
        _ => return None,
    })
}
