//! The table through which a loader makes every call. Each handle points to a pointer to it.

use std::{mem, ptr};

use opencl_sys::cl_icd::cl_icd_dispatch;
use opencl_sys::*;

use super::Out;
use super::shims::*;
use crate::context::{self, Context};
use crate::event::{self, Event};
use crate::handle::{Raw, release, retain};
use crate::kernel::{self, Kernel, argument, launch, queries};
use crate::memory::{self, Memory, buffer, buffer_commands, format, image, image_commands, map};
use crate::program::{self, Program, building};
use crate::queue::{self, Order, Queue};
use crate::sampler::{self, Sampler};
use crate::{Result, device, platform};

/// The address of a new pointer to the table, which is never freed.
pub fn new_cell() -> usize {
    ptr::from_mut(Box::leak(Box::new(&TABLE))).expose_provenance()
}

fn allocate_shared(_context: Raw, _flags: u64, _size: usize, _alignment: u32) -> Result<usize> {
    Err(CL_INVALID_OPERATION)
}

extern "C" fn free_shared<A, B>(_context: A, _pointer: B) {}

pub(super) static TABLE: cl_icd_dispatch = cl_icd_dispatch {
    // The platform and its device
    clGetPlatformIDs: status!(platform::ids, A B C),
    clGetPlatformInfo: query!(platform::info, A B),
    clGetExtensionFunctionAddress: pointer!(platform::any_function, A),
    clGetExtensionFunctionAddressForPlatform: pointer!(platform::function, A B),
    clUnloadCompiler: status!(platform::unload_any_compiler),
    clUnloadPlatformCompiler: status!(platform::check, A),
    clGetDeviceIDs: status!(device::ids, A B C D E),
    clGetDeviceInfo: query!(device::info, A B),
    clRetainDevice: status!(device::check, A),
    clReleaseDevice: status!(device::check, A),
    clRetainDeviceEXT: status!(device::check, A),
    clReleaseDeviceEXT: status!(device::check, A),
    clGetHostTimer: status!(device::host_timer, A B),
    clGetDeviceAndHostTimer: status!(device::both_timers, A B C),

    // Contexts
    clCreateContext: create!(context::create, A B C D E),
    clCreateContextFromType: create!(context::create_from_type, A B C D),
    clRetainContext: status!(retain::<Context>, A),
    clReleaseContext: status!(release::<Context>, A),
    clGetContextInfo: query!(context::info, A B),
    clSetContextDestructorCallback: status!(context::on_destruction, A B C),

    // Queues
    clCreateCommandQueue: create!(queue::create, A B C),
    clCreateCommandQueueWithProperties: create!(queue::create_with_properties, A B C),
    clRetainCommandQueue: status!(retain::<Queue>, A),
    clReleaseCommandQueue: status!(release::<Queue>, A),
    clGetCommandQueueInfo: query!(queue::info, A B),
    clFlush: status!(queue::flush, A),
    clFinish: status!(queue::finish, A),
    clEnqueueMarkerWithWaitList: command!(queue::marker),
    clEnqueueBarrierWithWaitList: command!(queue::barrier),
    clEnqueueMarker: status!(queue::old_marker, A B),
    clEnqueueBarrier: status!(queue::old_barrier, A),
    clEnqueueWaitForEvents: status!(queue::old_wait, A B C),

    // Events
    clCreateUserEvent: create!(event::create_for_user, A),
    clSetUserEventStatus: status!(event::set_status, A B),
    clRetainEvent: status!(retain::<Event>, A),
    clReleaseEvent: status!(release::<Event>, A),
    clWaitForEvents: status!(event::wait_for_all, A B),
    clSetEventCallback: status!(event::on_status, A B C D),
    clGetEventInfo: query!(event::info, A B),
    clGetEventProfilingInfo: query!(event::profiling_info, A B),

    // Buffers and images
    clCreateBuffer: create!(buffer::create, A B C D),
    clCreateBufferWithProperties: create!(buffer::create_with_properties, A B C D E),
    clCreateSubBuffer: create!(buffer::create_part, A B C D),
    clCreateImage: create!(image::create, A B C D E),
    clCreateImageWithProperties: create!(image::create_with_properties, A B C D E F),
    clCreateImage2D: create!(image::create_2d, A B C D E F G),
    clCreateImage3D: create!(image::create_3d, A B C D E F G H I),
    clRetainMemObject: status!(retain::<Memory>, A),
    clReleaseMemObject: status!(release::<Memory>, A),
    clGetMemObjectInfo: query!(memory::info, A B),
    clGetImageInfo: query!(image::info, A B),
    clGetSupportedImageFormats: status!(format::supported, A B C D E F),
    clSetMemObjectDestructorCallback: status!(memory::on_destruction, A B C),
    clEnqueueReadBuffer: command!(buffer_commands::read, A B C D E),
    clEnqueueWriteBuffer: command!(buffer_commands::write, A B C D E),
    clEnqueueCopyBuffer: command!(buffer_commands::copy, A B C D E),
    clEnqueueReadBufferRect: command!(buffer_commands::read_rectangle, A B C D E F G H I J),
    clEnqueueWriteBufferRect: command!(buffer_commands::write_rectangle, A B C D E F G H I J),
    clEnqueueCopyBufferRect: command!(buffer_commands::copy_rectangle, A B C D E F G H I),
    clEnqueueFillBuffer: command!(buffer_commands::fill, A B C D E),
    clEnqueueReadImage: command!(image_commands::read, A B C D E F G),
    clEnqueueWriteImage: command!(image_commands::write, A B C D E F G),
    clEnqueueCopyImage: command!(image_commands::copy, A B C D E),
    clEnqueueCopyImageToBuffer: command!(image_commands::copy_to_buffer, A B C D E),
    clEnqueueCopyBufferToImage: command!(image_commands::copy_from_buffer, A B C D E),
    clEnqueueFillImage: command!(image_commands::fill, A B C D),
    clEnqueueMapBuffer: mapping!(map::buffer, A B C D E),
    clEnqueueMapImage: mapping!(map::image, A B C D E F G),
    clEnqueueUnmapMemObject: command!(map::unmap, A B),
    clEnqueueMigrateMemObjects: command!(memory::migrate, A B C),

    // Samplers
    clCreateSampler: create!(sampler::create, A B C D),
    clCreateSamplerWithProperties: create!(sampler::create_with_properties, A B),
    clRetainSampler: status!(retain::<Sampler>, A),
    clReleaseSampler: status!(release::<Sampler>, A),
    clGetSamplerInfo: query!(sampler::info, A B),

    // Programs
    clCreateProgramWithSource: create!(program::create_from_source, A B C D),
    clCreateProgramWithBinary: create!(program::create_from_binary, A B C D E F),
    clCreateProgramWithBuiltInKernels: create!(program::create_from_built_ins, A B C D),
    clRetainProgram: status!(retain::<Program>, A),
    clReleaseProgram: status!(release::<Program>, A),
    clBuildProgram: status!(building::build, A B C D E F),
    clCompileProgram: status!(building::compile, A B C D E F G H I),
    clLinkProgram: pointer!(building::link, A B C D E F G H I),
    clGetProgramInfo: status!(program::info, A B C D E),
    clGetProgramBuildInfo: query!(program::build_info, A B C),

    // Kernels
    clCreateKernel: create!(kernel::create, A B),
    clCreateKernelsInProgram: status!(kernel::create_all, A B C D),
    clCloneKernel: create!(kernel::clone, A),
    clRetainKernel: status!(retain::<Kernel>, A),
    clReleaseKernel: status!(release::<Kernel>, A),
    clSetKernelArg: status!(argument::set, A B C D),
    clGetKernelInfo: query!(queries::info, A B),
    clGetKernelArgInfo: query!(queries::argument_info, A B C),
    clGetKernelWorkGroupInfo: query!(queries::work_group_info, A B C),
    clGetKernelSubGroupInfo: status!(queries::sub_group_info, A B C D E F G H),
    clGetKernelSubGroupInfoKHR: status!(queries::sub_group_info, A B C D E F G H),
    clEnqueueNDRangeKernel: command!(launch::range, A B C D E),
    clEnqueueTask: command!(launch::task, A),

    // Optional features, with the errors that the specification gives for their absence
    clCreateSubDevices: absent!(CL_INVALID_VALUE, A B C D E),
    clCreateSubDevicesEXT: absent!(CL_INVALID_VALUE, A B C D E),
    clSetCommandQueueProperty: absent!(CL_INVALID_OPERATION, A B C D),
    clSetDefaultDeviceCommandQueue: absent!(CL_INVALID_OPERATION, A B C),
    clEnqueueNativeKernel: absent!(CL_INVALID_OPERATION, A B C D E F G H I J),
    clCreatePipe: absent!(create CL_INVALID_OPERATION, A B C D E),
    clGetPipeInfo: absent!(CL_INVALID_MEM_OBJECT, A B C D E),
    clCreateProgramWithIL: absent!(create CL_INVALID_OPERATION, A B C),
    clSetProgramSpecializationConstant: absent!(CL_INVALID_OPERATION, A B C D),
    clSetProgramReleaseCallback: absent!(CL_INVALID_OPERATION, A B C),
    clSVMAlloc: pointer!(allocate_shared, A B C D),
    clSVMFree: Some(free_shared),
    clEnqueueSVMFree: absent!(CL_INVALID_OPERATION, A B C D E F G H),
    clEnqueueSVMMemcpy: absent!(CL_INVALID_OPERATION, A B C D E F G H),
    clEnqueueSVMMemFill: absent!(CL_INVALID_OPERATION, A B C D E F G H),
    clEnqueueSVMMap: absent!(CL_INVALID_OPERATION, A B C D E F G H),
    clEnqueueSVMUnmap: absent!(CL_INVALID_OPERATION, A B C D E),
    clEnqueueSVMMigrateMem: absent!(CL_INVALID_OPERATION, A B C D E F G H),
    clSetKernelArgSVMPointer: absent!(CL_INVALID_OPERATION, A B C),
    clSetKernelExecInfo: absent!(CL_INVALID_OPERATION, A B C D),

    // Sharing with OpenGL and EGL, for which no context here is made
    clCreateFromGLBuffer: absent!(create CL_INVALID_CONTEXT, A B C),
    clCreateFromGLTexture: absent!(create CL_INVALID_CONTEXT, A B C D E),
    clCreateFromGLTexture2D: absent!(create CL_INVALID_CONTEXT, A B C D E),
    clCreateFromGLTexture3D: absent!(create CL_INVALID_CONTEXT, A B C D E),
    clCreateFromGLRenderbuffer: absent!(create CL_INVALID_CONTEXT, A B C),
    clCreateEventFromGLsyncKHR: absent!(create CL_INVALID_CONTEXT, A B),
    clCreateFromEGLImageKHR: absent!(create CL_INVALID_CONTEXT, A B C D E),
    clCreateEventFromEGLSyncKHR: absent!(create CL_INVALID_CONTEXT, A B C),
    clGetGLObjectInfo: absent!(CL_INVALID_GL_OBJECT, A B C),
    clGetGLTextureInfo: absent!(CL_INVALID_GL_OBJECT, A B C D E),
    clGetGLContextInfoKHR: absent!(CL_INVALID_OPERATION, A B C D E),
    clEnqueueAcquireGLObjects: absent!(CL_INVALID_CONTEXT, A B C D E F),
    clEnqueueReleaseGLObjects: absent!(CL_INVALID_CONTEXT, A B C D E F),
    clEnqueueAcquireEGLObjectsKHR: absent!(CL_INVALID_CONTEXT, A B C D E F),
    clEnqueueReleaseEGLObjectsKHR: absent!(CL_INVALID_CONTEXT, A B C D E F),

    // The rest is Direct3D's, which only a loader on Windows calls.
    // SAFETY: each field is a number or an optional function, so zeros suit it.
    ..unsafe { mem::zeroed() }
};
