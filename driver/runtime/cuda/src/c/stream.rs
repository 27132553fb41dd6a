//! Streams, events and callbacks.

use super::host::{Callback, HostFunction, StreamFunction};
use super::prelude::*;
use crate::gpu::Gpu;
use crate::gpu::stream::Stream;

/// `CU_EVENT_RECORD_EXTERNAL` and `CU_EVENT_WAIT_EXTERNAL`.
const EXTERNAL: u32 = 1;

/// `None` for the legacy stream.
fn find(gpu: &mut Gpu, stream: Handle) -> Outcome<Option<&Stream>> {
    gpu.own_stream(stream)?
        .map(|own| gpu.streams.get(own))
        .transpose()
}

pub fn host_work(function: Option<HostFunction>, data: usize) -> Outcome<Work> {
    Ok(Work::Host(Callback::Host(
        function.ok_or(Status::INVALID_VALUE)?,
        data,
    )))
}

exports!(
    fn cudaStreamCreate(gpu: Live, out: Out<Handle>) {
        cuStreamCreate(gpu, out, 0)
    }

    #[also(cudaStreamCreateWithFlags)]
    fn cuStreamCreate(gpu: Live, out: Out<Handle>, flags: u32) {
        cuStreamCreateWithPriority(gpu, out, flags, 0)
    }

    #[also(cudaStreamCreateWithPriority)]
    fn cuStreamCreateWithPriority(gpu: Live, out: Out<Handle>, flags: u32, priority: i32) {
        out.set_with(|| gpu.create_stream(flags, priority))
    }

    #[also(cuStreamDestroy, cudaStreamDestroy)]
    fn cuStreamDestroy_v2(gpu: Healthy, stream: Handle) {
        gpu.destroy_stream(stream)
    }

    #[also(cuStreamQuery, cudaStreamSynchronize, cudaStreamQuery)]
    fn cuStreamSynchronize(gpu: Healthy, stream: Handle) {
        if find(&mut gpu, stream)?.is_none() {
            gpu.context()?;
        }
        gpu.synchronize(stream)
    }

    #[also(cudaStreamGetFlags)]
    fn cuStreamGetFlags(gpu: Healthy, stream: Handle, out: Out<u32>) {
        out.set(find(&mut gpu, stream)?.map_or(0, |it| it.flags))
    }

    #[also(cudaStreamGetPriority)]
    fn cuStreamGetPriority(gpu: Healthy, stream: Handle, out: Out<i32>) {
        out.set(find(&mut gpu, stream)?.map_or(0, |it| it.priority))
    }

    #[also(cudaStreamGetId)]
    fn cuStreamGetId(gpu: Healthy, stream: Handle, out: Out<Handle>) {
        out.set(gpu.own_stream(stream)?.unwrap_or(LEGACY))
    }

    #[also(cudaStreamGetDevice)]
    fn cuStreamGetDevice(gpu: Healthy, stream: Handle, out: Out<i32>) {
        gpu.own_stream(stream)?;
        out.set(0)
    }

    fn cuStreamGetCtx(gpu: Device, stream: Handle, out: Out<Handle>) {
        let context = find(&mut gpu, stream)?
            .map(|it| it.context)
            .unwrap_or(gpu.current);
        require(context != Handle::NULL, Status::INVALID_CONTEXT)?;
        out.set(context)
    }

    fn cuStreamGetCtx_v2(gpu: Device, stream: Handle, out: Out<Handle>, green: Out<Handle>) {
        green.offer(Handle::NULL);
        cuStreamGetCtx(gpu, stream, out)
    }

    fn cuStreamGetGreenCtx(gpu: Device, stream: Handle, out: Out<Handle>) {
        gpu.own_stream(stream)?;
        out.set(Handle::NULL)
    }

    #[also(cudaLaunchHostFunc)]
    fn cuLaunchHostFunc(gpu: Live, stream: Handle, function: Option<HostFunction>, data: usize) {
        gpu.enqueue(stream, host_work(function, data)?)
    }

    /// Unlike a host function, it is called after a fault too, and is told of that.
    #[also(cudaStreamAddCallback)]
    fn cuStreamAddCallback(
        gpu: Device,
        stream: Handle,
        function: Option<StreamFunction>,
        data: usize,
        flags: u32,
    ) {
        valid(flags == 0)?;
        let function = function.ok_or(Status::INVALID_VALUE)?;
        gpu.synchronize(stream)?;
        gpu.flush_output();
        let fault = gpu.context().ok().and_then(|context| context.fault);
        drop(gpu);
        Callback::Stream(function, stream, fault.unwrap_or(Status::SUCCESS), data).call();
        Ok(())
    }

    fn cudaEventCreate(gpu: Live, out: Out<Handle>) {
        cuEventCreate(gpu, out, 0)
    }

    #[also(cudaEventCreateWithFlags)]
    fn cuEventCreate(gpu: Live, out: Out<Handle>, flags: u32) {
        out.set_with(|| gpu.create_event(flags))
    }

    #[also(cuEventDestroy, cudaEventDestroy)]
    fn cuEventDestroy_v2(gpu: Healthy, event: Handle) {
        gpu.events.remove(event).map(drop)
    }

    /// A program that times a kernel learns of its fault when it waits, as on a GPU, and not here.
    #[also(cudaEventRecord)]
    fn cuEventRecord(gpu: Device, event: Handle, stream: Handle) {
        gpu.record(event, stream, false)
    }

    #[also(cudaEventRecordWithFlags)]
    fn cuEventRecordWithFlags(gpu: Device, event: Handle, stream: Handle, flags: u32) {
        valid(flags <= EXTERNAL)?;
        gpu.record(event, stream, flags == EXTERNAL)
    }

    #[also(cudaStreamWaitEvent)]
    fn cuStreamWaitEvent(gpu: Healthy, stream: Handle, event: Handle, flags: u32) {
        valid(flags <= EXTERNAL)?;
        gpu.wait(stream, event, flags == EXTERNAL)
    }

    #[also(cuEventQuery, cudaEventSynchronize, cudaEventQuery)]
    fn cuEventSynchronize(gpu: Healthy, event: Handle) {
        gpu.event_time(event).map(drop)
    }

    #[also(cuEventElapsedTime, cudaEventElapsedTime)]
    fn cuEventElapsedTime_v2(gpu: Healthy, out: Out<f32>, start: Handle, end: Handle) {
        out.set(gpu.elapsed(start, end)?)
    }
);
