//! Capturing a stream's work into a graph.

use cudarc::driver::sys::CUstreamCaptureStatus::{self, *};

use super::prelude::*;
use crate::gpu::capture::{RELAXED, THREADS_MODE};
use crate::gpu::stream::NULL_IS_PER_THREAD;

/// `CU_STREAM_SET_CAPTURE_DEPENDENCIES`.
const REPLACES: u32 = 1;

type State = Out<CUstreamCaptureStatus>;

exports!(
    #[also(cudaStreamBeginCapture)]
    fn cuStreamBeginCapture_v2(gpu: Live, stream: Handle, mode: u32) {
        gpu.begin_capture(stream, mode, None, Vec::new())
    }

    #[also(cudaStreamBeginCapture_ptsz)]
    fn cuStreamBeginCapture_v2_ptsz(gpu: Live, stream: Handle, mode: u32) {
        NULL_IS_PER_THREAD.set(true);
        cuStreamBeginCapture_v2(gpu, stream, mode)
    }

    #[also(cudaStreamBeginCaptureToGraph)]
    fn cuStreamBeginCaptureToGraph(
        gpu: Live,
        stream: Handle,
        graph: Handle,
        after: In<Handle>,
        _edges: usize,
        count: usize,
        mode: u32,
    ) {
        gpu.begin_capture(stream, mode, Some(graph), after.slice(count)?.to_vec())
    }

    #[also(cudaStreamEndCapture)]
    fn cuStreamEndCapture(gpu: Live, stream: Handle, out: Out<Handle>) {
        let graph = gpu.end_capture(stream);
        out.offer(graph.unwrap_or(Handle::NULL));
        graph.map(drop)
    }

    #[also(cudaStreamIsCapturing)]
    fn cuStreamIsCapturing(gpu: Healthy, stream: Handle, state: State) {
        cuStreamGetCaptureInfo(gpu, stream, state, Out::NULL)
    }

    fn cuStreamGetCaptureInfo(gpu: Healthy, stream: Handle, state: State, id: Out<Handle>) {
        cuStreamGetCaptureInfo_v2(gpu, stream, state, id, Out::NULL, Out::NULL, Out::NULL)
    }

    fn cuStreamGetCaptureInfo_v2(
        gpu: Healthy,
        stream: Handle,
        state: State,
        id: Out<Handle>,
        graph: Out<Handle>,
        tail: Out<usize>,
        count: Out<usize>,
    ) {
        let Some(place) = gpu.place_mut(stream)? else {
            return state.set(CU_STREAM_CAPTURE_STATUS_NONE);
        };
        let handle = place.capture;
        id.offer(handle);
        tail.offer(place.tail.as_ptr() as usize);
        count.offer(place.tail.len());
        let capture = gpu.capture(handle)?;
        graph.offer(capture.graph);
        state.set(match capture.is_invalid {
            true => CU_STREAM_CAPTURE_STATUS_INVALIDATED,
            false => CU_STREAM_CAPTURE_STATUS_ACTIVE,
        })
    }

    /// Every edge is of the plain kind, for which null stands.
    #[also(cudaStreamGetCaptureInfo)]
    fn cuStreamGetCaptureInfo_v3(
        gpu: Healthy,
        stream: Handle,
        state: State,
        id: Out<Handle>,
        graph: Out<Handle>,
        tail: Out<usize>,
        edges: Out<usize>,
        count: Out<usize>,
    ) {
        edges.offer(0);
        cuStreamGetCaptureInfo_v2(gpu, stream, state, id, graph, tail, count)
    }

    fn cuStreamUpdateCaptureDependencies(
        gpu: Live,
        stream: Handle,
        nodes: In<Handle>,
        count: usize,
        flags: u32,
    ) {
        valid(flags <= REPLACES)?;
        let mut nodes = nodes.slice(count)?.to_vec();
        let place = gpu.place_mut(stream)?.ok_or(Status::ILLEGAL_STATE)?;
        if flags != REPLACES {
            nodes.extend(&place.tail);
        }
        nodes.sort();
        nodes.dedup();
        place.tail = nodes;
        Ok(())
    }

    #[also(cudaStreamUpdateCaptureDependencies)]
    fn cuStreamUpdateCaptureDependencies_v2(
        gpu: Live,
        stream: Handle,
        nodes: In<Handle>,
        _edges: usize,
        count: usize,
        flags: u32,
    ) {
        cuStreamUpdateCaptureDependencies(gpu, stream, nodes, count, flags)
    }

    #[also(cudaThreadExchangeStreamCaptureMode)]
    fn cuThreadExchangeStreamCaptureMode(_api: Api, mode: Out<u32>) {
        let new = *mode.as_in().get()?;
        valid(new <= RELAXED)?;
        mode.set(THREADS_MODE.replace(new))
    }
);
