//! Graphs as wholes: their edges, instances and launches.
//!
//! Nodes run one at a time, so an edge of any kind is kept as a plain one.

use cudarc::driver::sys::CUgraphExecUpdateResult::{self, CU_GRAPH_EXEC_UPDATE_SUCCESS};
use cudarc::driver::sys::{
    CUDA_GRAPH_INSTANTIATE_PARAMS, CUgraphExecUpdateResultInfo, CUgraphInstantiate_flags,
    CUgraphInstantiateResult,
};

use super::prelude::*;
use crate::gpu::Gpu;
use crate::gpu::graph::Graph;

/// To a `CUgraphEdgeData` for each edge. A plain one is all zeroes.
type Edges = Out<u64>;

/// With no place for the list, `count` gets its length. Otherwise it says how much room there is, and gets how much
/// was used.
fn give_list(list: &[Handle], out: Out<Handle>, edges: Edges, count: Out<usize>) -> Outcome {
    if out.is_null() {
        return count.set(list.len());
    }
    let room = *count.as_in().get()?;
    for index in 0..room {
        out.set_at(index, list.get(index).copied().unwrap_or(Handle::NULL))?;
        if !edges.is_null() {
            edges.set_at(index, 0)?;
        }
    }
    count.set(room.min(list.len()))
}

fn graph(gpu: &mut Gpu, handle: Handle) -> Outcome<&mut Graph> {
    gpu.graphs.get_mut(handle).or(Err(Status::INVALID_VALUE))
}

fn instance(gpu: &mut Gpu, handle: Handle) -> Outcome<&mut Graph> {
    gpu.executables
        .get_mut(handle)
        .or(Err(Status::INVALID_VALUE))
}

fn update(gpu: &mut Gpu, executable: Handle, newer: Handle) -> Outcome<CUgraphExecUpdateResult> {
    let newer = graph(gpu, newer)?.clone();
    instance(gpu, executable)?.update(&newer)
}

exports!(
    #[also(cudaGraphCreate)]
    fn cuGraphCreate(gpu: Healthy, out: Out<Handle>, flags: u32) {
        valid(flags == 0)?;
        out.set_with(|| Ok(gpu.graphs.add(Graph::default())))
    }

    #[also(cudaGraphDestroy)]
    fn cuGraphDestroy(gpu: Healthy, handle: Handle) {
        valid(gpu.graphs.remove(handle).is_ok())
    }

    #[also(cudaGraphClone)]
    fn cuGraphClone(gpu: Healthy, out: Out<Handle>, original: Handle) {
        let clone = graph(&mut gpu, original)?.duplicate();
        out.set_with(|| Ok(gpu.graphs.add(clone)))
    }

    #[also(cudaGraphNodeFindInClone)]
    fn cuGraphNodeFindInClone(gpu: Healthy, out: Out<Handle>, original: Handle, clone: Handle) {
        let found = graph(&mut gpu, clone)?
            .nodes
            .iter()
            .find(|node| node.original == original);
        out.set(found.ok_or(Status::INVALID_VALUE)?.handle)
    }

    #[also(cudaGraphGetNodes)]
    fn cuGraphGetNodes(gpu: Healthy, handle: Handle, out: Out<Handle>, count: Out<usize>) {
        let nodes: Vec<_> = graph(&mut gpu, handle)?
            .nodes
            .iter()
            .map(|node| node.handle)
            .collect();
        give_list(&nodes, out, Out::NULL, count)
    }

    #[also(cudaGraphGetRootNodes)]
    fn cuGraphGetRootNodes(gpu: Healthy, handle: Handle, out: Out<Handle>, count: Out<usize>) {
        let roots = graph(&mut gpu, handle)?
            .nodes
            .iter()
            .filter(|node| node.dependencies.is_empty());
        let roots: Vec<_> = roots.map(|node| node.handle).collect();
        give_list(&roots, out, Out::NULL, count)
    }

    #[also(cudaGraphGetEdges)]
    fn cuGraphGetEdges_v2(
        gpu: Healthy,
        handle: Handle,
        from: Out<Handle>,
        to: Out<Handle>,
        edges: Edges,
        count: Out<usize>,
    ) {
        valid(from.is_null() == to.is_null())?;
        let (sources, targets): (Vec<_>, Vec<_>) = graph(&mut gpu, handle)?.edges().unzip();
        give_list(&sources, from, edges, count)?;
        give_list(&targets, to, edges, count)
    }

    fn cuGraphGetEdges(
        gpu: Healthy,
        handle: Handle,
        from: Out<Handle>,
        to: Out<Handle>,
        count: Out<usize>,
    ) {
        cuGraphGetEdges_v2(gpu, handle, from, to, Out::NULL, count)
    }

    #[also(cudaGraphNodeGetDependencies)]
    fn cuGraphNodeGetDependencies_v2(
        gpu: Healthy,
        node: Handle,
        out: Out<Handle>,
        edges: Edges,
        count: Out<usize>,
    ) {
        give_list(
            &gpu.graph_of(node)?.node_mut(node)?.dependencies,
            out,
            edges,
            count,
        )
    }

    fn cuGraphNodeGetDependencies(gpu: Healthy, node: Handle, out: Out<Handle>, count: Out<usize>) {
        cuGraphNodeGetDependencies_v2(gpu, node, out, Out::NULL, count)
    }

    #[also(cudaGraphNodeGetDependentNodes)]
    fn cuGraphNodeGetDependentNodes_v2(
        gpu: Healthy,
        node: Handle,
        out: Out<Handle>,
        edges: Edges,
        count: Out<usize>,
    ) {
        let leaving = gpu
            .graph_of(node)?
            .edges()
            .filter(|&(from, _)| from == node);
        let dependents: Vec<_> = leaving.map(|(_, to)| to).collect();
        give_list(&dependents, out, edges, count)
    }

    fn cuGraphNodeGetDependentNodes(
        gpu: Healthy,
        node: Handle,
        out: Out<Handle>,
        count: Out<usize>,
    ) {
        cuGraphNodeGetDependentNodes_v2(gpu, node, out, Out::NULL, count)
    }

    fn cuGraphAddDependencies(
        gpu: Healthy,
        handle: Handle,
        from: In<Handle>,
        to: In<Handle>,
        count: usize,
    ) {
        let graph = graph(&mut gpu, handle)?;
        let mut pairs = from.slice(count)?.iter().zip(to.slice(count)?);
        pairs.try_for_each(|(&from, &to)| graph.add_edge(from, to))
    }

    #[also(cudaGraphAddDependencies)]
    fn cuGraphAddDependencies_v2(
        gpu: Healthy,
        handle: Handle,
        from: In<Handle>,
        to: In<Handle>,
        _edges: Edges,
        count: usize,
    ) {
        cuGraphAddDependencies(gpu, handle, from, to, count)
    }

    fn cuGraphRemoveDependencies(
        gpu: Healthy,
        handle: Handle,
        from: In<Handle>,
        to: In<Handle>,
        count: usize,
    ) {
        let graph = graph(&mut gpu, handle)?;
        let mut pairs = from.slice(count)?.iter().zip(to.slice(count)?);
        pairs.try_for_each(|(&from, &to)| graph.remove_edge(from, to))
    }

    #[also(cudaGraphRemoveDependencies)]
    fn cuGraphRemoveDependencies_v2(
        gpu: Healthy,
        handle: Handle,
        from: In<Handle>,
        to: In<Handle>,
        _edges: Edges,
        count: usize,
    ) {
        cuGraphRemoveDependencies(gpu, handle, from, to, count)
    }

    #[also(cudaGraphInstantiate, cudaGraphInstantiateWithFlags)]
    fn cuGraphInstantiateWithFlags(gpu: Live, out: Out<Handle>, handle: Handle, flags: u64) {
        if flags & CUgraphInstantiate_flags::CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH.0 as u64 != 0
        {
            return Err(unsupported("a graph that the device launches"));
        }
        let instance = Graph {
            flags,
            ..graph(&mut gpu, handle)?.sorted()?
        };
        out.set_with(|| Ok(gpu.executables.add(instance)))
    }

    #[also(cuGraphInstantiate_v2)]
    fn cuGraphInstantiate(gpu: Live, out: Out<Handle>, handle: Handle) {
        cuGraphInstantiateWithFlags(gpu, out, handle, 0)
    }

    #[also(cudaGraphInstantiateWithParams)]
    fn cuGraphInstantiateWithParams(
        gpu: Live,
        out: Out<Handle>,
        handle: Handle,
        params: Out<CUDA_GRAPH_INSTANTIATE_PARAMS>,
    ) {
        let given = params.as_in();
        let (flags, hUploadStream) = (given.get()?.flags, given.get()?.hUploadStream);
        let outcome = cuGraphInstantiateWithFlags(gpu, out, handle, flags);
        let result_out = match outcome {
            Ok(()) => CUgraphInstantiateResult::CUDA_GRAPH_INSTANTIATE_SUCCESS,
            Err(_) => CUgraphInstantiateResult::CUDA_GRAPH_INSTANTIATE_ERROR,
        };
        params.set(CUDA_GRAPH_INSTANTIATE_PARAMS {
            flags,
            hUploadStream,
            hErrNode_out: std::ptr::null_mut(),
            result_out,
        })?;
        outcome
    }

    #[also(cudaGraphExecGetFlags)]
    fn cuGraphExecGetFlags(gpu: Healthy, executable: Handle, out: Out<u64>) {
        out.set(instance(&mut gpu, executable)?.flags)
    }

    #[also(cudaGraphExecDestroy)]
    fn cuGraphExecDestroy(gpu: Healthy, executable: Handle) {
        valid(gpu.executables.remove(executable).is_ok())
    }

    #[also(cudaGraphLaunch)]
    fn cuGraphLaunch(gpu: Live, executable: Handle, stream: Handle) {
        let work = instance(&mut gpu, executable)?.work();
        gpu.enqueue(stream, work)
    }

    /// An instance is ready as it is.
    #[also(cudaGraphUpload)]
    fn cuGraphUpload(gpu: Live, executable: Handle, stream: Handle) {
        gpu.own_stream(stream)?;
        instance(&mut gpu, executable).map(drop)
    }

    #[also(cudaGraphExecUpdate)]
    fn cuGraphExecUpdate_v2(
        gpu: Live,
        executable: Handle,
        newer: Handle,
        out: Out<CUgraphExecUpdateResultInfo>,
    ) {
        let result = update(&mut gpu, executable, newer)?;
        if let Ok(info) = { out }.cleared() {
            info.result = result;
        }
        require(
            result == CU_GRAPH_EXEC_UPDATE_SUCCESS,
            Status::UPDATE_FAILURE,
        )
    }
);
