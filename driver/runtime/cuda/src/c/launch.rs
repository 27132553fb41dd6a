//! Launches, in each of their spellings.

use std::cell::RefCell;
use std::mem::ManuallyDrop;

use cudarc::driver::sys::CUlaunchAttributeID::*;
use cudarc::driver::sys::{CUlaunchAttribute, CUlaunchAttributeID, CUlaunchConfig};

use super::entry::Enter;
use super::prelude::*;
use super::registration;
use crate::gpu::Gpu;
use crate::gpu::launch::Launch;

/// The keys of the driver's list `extra`.
const END: usize = 0;
const BUFFER: usize = 1;
const BUFFER_SIZE: usize = 2;

/// A pointer to each argument.
pub type Arguments = In<In<u8>>;

#[derive(Clone, Copy)]
#[repr(C)]
struct Dim3([u32; 3]);

/// What stands between `<<<` and `>>>`.
type Chevrons = (Dim3, Dim3, usize, Handle);

thread_local! {
    /// A stack, since a launch's argument may be the result of a function that launches.
    static CHEVRONS: ManuallyDrop<RefCell<Vec<Chevrons>>> = const { ManuallyDrop::new(RefCell::new(Vec::new())) };
}

/// Copies the arguments, which come either one by one or packed into a buffer that `extra` names.
pub fn with_arguments(
    gpu: &Gpu,
    mut launch: Launch,
    each: Arguments,
    extra: In<usize>,
) -> Outcome<Work> {
    let params = &gpu.functions.get(launch.function)?.info.params;
    if extra.is_null() {
        for (pointer, &(_, size)) in each.slice(params.len())?.iter().zip(params) {
            launch.params.push(pointer.slice(size)?.to_vec());
        }
        return Ok(Work::Kernel(launch));
    }
    valid(each.is_null())?;
    let (mut buffer, mut size) = (In::<u8>::NULL, 0);
    for at in (0..).step_by(2) {
        match *extra.at(at)? {
            END => break,
            BUFFER => buffer = In::new(*extra.at(at + 1)? as *const u8),
            BUFFER_SIZE => size = *In::<usize>::new(*extra.at(at + 1)? as *const u8).get()?,
            _ => return Err(Status::INVALID_VALUE),
        }
    }
    for &(offset, bytes) in params {
        valid(offset + bytes <= size)?;
        launch
            .params
            .push(buffer.slice(offset + bytes)?[offset..].to_vec());
    }
    Ok(Work::Kernel(launch))
}

/// The launch, and the events to record after it. The runtime's struct has its fields in the same places.
pub fn configured(function: Handle, config: &CUlaunchConfig) -> Outcome<(Launch, Vec<Handle>)> {
    let grid = [config.gridDimX, config.gridDimY, config.gridDimZ];
    let block = [config.blockDimX, config.blockDimY, config.blockDimZ];
    let mut launch = Launch::new(function, grid, block, config.sharedMemBytes as usize);
    let mut events = Vec::new();
    for attribute in In::<CUlaunchAttribute>::new(config.attrs).slice(config.numAttrs as usize)? {
        let is = |id: CUlaunchAttributeID| number(&attribute.id) == id as u32;
        let value = &raw const attribute.value;
        if is(CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_EVENT)
            || is(CU_LAUNCH_ATTRIBUTE_LAUNCH_COMPLETION_EVENT)
        {
            events.push(*In::new(value).get()?);
        } else {
            apply_attribute(&mut launch, number(&attribute.id), In::new(value))?;
        }
    }
    Ok((launch, events))
}

/// Those that are not named here are hints for scheduling and caches.
pub fn apply_attribute(launch: &mut Launch, id: u32, value: In<u32>) -> Outcome {
    if id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE as u32 {
        launch.is_cooperative = *value.get()? != 0;
    } else if id == CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION as u32 {
        launch.cluster =
            Some([*value.at(0)?, *value.at(1)?, *value.at(2)?]).filter(|&it| it != [0; 3]);
    } else if id == CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE as u32 && *value.get()? != 0 {
        return Err(unsupported("a kernel node that the device updates"));
    }
    Ok(())
}

fn start(
    mut gpu: Live,
    mut launch: Launch,
    stream: Handle,
    arguments: Arguments,
    extra: In<usize>,
) -> Outcome {
    let api = gpu.api;
    launch.function = registration::function(&mut gpu, api, launch.function)?;
    let work = with_arguments(&gpu, launch, arguments, extra)?;
    gpu.enqueue(stream, work)
}

fn cooperative(launch: Launch) -> Launch {
    Launch {
        is_cooperative: true,
        ..launch
    }
}

exports!(
    fn cuLaunchKernel(
        gpu: Live,
        function: Handle,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        x: u32,
        y: u32,
        z: u32,
        shared: u32,
        stream: Handle,
        arguments: Arguments,
        extra: In<usize>,
    ) {
        let launch = Launch::new(
            function,
            [grid_x, grid_y, grid_z],
            [x, y, z],
            shared as usize,
        );
        start(gpu, launch, stream, arguments, extra)
    }

    fn cuLaunchCooperativeKernel(
        gpu: Live,
        function: Handle,
        grid_x: u32,
        grid_y: u32,
        grid_z: u32,
        x: u32,
        y: u32,
        z: u32,
        shared: u32,
        stream: Handle,
        arguments: Arguments,
    ) {
        let launch = Launch::new(
            function,
            [grid_x, grid_y, grid_z],
            [x, y, z],
            shared as usize,
        );
        start(gpu, cooperative(launch), stream, arguments, In::NULL)
    }

    #[also(__cudaLaunchKernel)]
    fn cudaLaunchKernel(
        gpu: Live,
        function: Handle,
        grid: Dim3,
        block: Dim3,
        arguments: Arguments,
        shared: usize,
        stream: Handle,
    ) {
        start(
            gpu,
            Launch::new(function, grid.0, block.0, shared),
            stream,
            arguments,
            In::NULL,
        )
    }

    fn cudaLaunchCooperativeKernel(
        gpu: Live,
        function: Handle,
        grid: Dim3,
        block: Dim3,
        arguments: Arguments,
        shared: usize,
        stream: Handle,
    ) {
        let launch = Launch::new(function, grid.0, block.0, shared);
        start(gpu, cooperative(launch), stream, arguments, In::NULL)
    }

    fn cuLaunchKernelEx(
        gpu: Live,
        config: In<CUlaunchConfig>,
        function: Handle,
        arguments: Arguments,
        extra: In<usize>,
    ) {
        let (api, stream) = (gpu.api, config.get()?.hStream.into());
        let (launch, events) = configured(function, config.get()?)?;
        start(gpu, launch, stream, arguments, extra)?;
        events
            .into_iter()
            .try_for_each(|event| Device::enter(api)?.record(event, stream, false))
    }

    fn cudaLaunchKernelExC(
        gpu: Live,
        config: In<CUlaunchConfig>,
        function: Handle,
        arguments: Arguments,
    ) {
        cuLaunchKernelEx(gpu, config, function, arguments, In::NULL)
    }

    fn __cudaPushCallConfiguration(
        _api: Api,
        grid: Dim3,
        block: Dim3,
        shared: usize,
        stream: Handle,
    ) {
        CHEVRONS.with(|stack| stack.borrow_mut().push((grid, block, shared, stream)));
        Ok(())
    }

    fn __cudaPopCallConfiguration(
        _api: Api,
        grid: Out<Dim3>,
        block: Out<Dim3>,
        shared: Out<usize>,
        stream: Out<Handle>,
    ) {
        let popped = CHEVRONS.with(|stack| stack.borrow_mut().pop());
        let popped = popped.ok_or(Status::MISSING_CONFIGURATION)?;
        grid.set(popped.0)?;
        block.set(popped.1)?;
        shared.set(popped.2)?;
        stream.set(popped.3)
    }
);
