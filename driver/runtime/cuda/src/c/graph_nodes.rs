//! The nodes of graphs: adding them, and reading and changing their work.

use cudarc::driver::sys::{
    CUDA_HOST_NODE_PARAMS, CUDA_KERNEL_NODE_PARAMS_v1, CUDA_KERNEL_NODE_PARAMS_v2,
    CUDA_MEM_ALLOC_NODE_PARAMS, CUDA_MEMCPY3D, CUDA_MEMSET_NODE_PARAMS, CUgraphNodeType,
};
use cudarc::runtime::sys::{
    cudaExtent, cudaGraphNodeParams, cudaMemcpy3DParms, cudaMemcpyKind, cudaPitchedPtr,
};

use super::copy::{Direction, from_symbol, linear, to_symbol};
use super::copy_boxes::{driver_3d, runtime_3d};
use super::host::Callback;
use super::launch::{apply_attribute, with_arguments};
use super::prelude::*;
use super::{fill, pool, registration, stream};
use crate::gpu::Gpu;
use crate::gpu::copy::Side;
use crate::gpu::graph::Node;
use crate::gpu::launch::Launch;

/// The runtime's struct is the same, and the driver's later ones begin with it.
type KernelParams = CUDA_KERNEL_NODE_PARAMS_v1;

fn kernel_of(gpu: &mut Gpu, params: In<KernelParams>, function: Handle) -> Outcome<Work> {
    let it = params.get()?;
    let function = registration::function(gpu, Api::Runtime, function)?;
    let (grid, block) = (
        [it.gridDimX, it.gridDimY, it.gridDimZ],
        [it.blockDimX, it.blockDimY, it.blockDimZ],
    );
    let launch = Launch::new(function, grid, block, it.sharedMemBytes as usize);
    with_arguments(gpu, launch, In::new(it.kernelParams), In::new(it.extra))
}

fn kernel(gpu: &mut Gpu, params: In<KernelParams>) -> Outcome<Work> {
    kernel_of(gpu, params, params.get()?.func.into())
}

fn kernel_v2(gpu: &mut Gpu, params: In<CUDA_KERNEL_NODE_PARAMS_v2>) -> Outcome<Work> {
    let it = params.get()?;
    let function = if it.func.is_null() {
        it.kern.into()
    } else {
        it.func.into()
    };
    kernel_of(gpu, In::new(it), function)
}

fn host(_gpu: &mut Gpu, params: In<CUDA_HOST_NODE_PARAMS>) -> Outcome<Work> {
    stream::host_work(params.get()?.fn_, params.get()?.userData as usize)
}

fn child(gpu: &mut Gpu, graph: Handle) -> Outcome<Work> {
    Ok(gpu.graphs.get(graph)?.sorted()?.work())
}

fn record(gpu: &mut Gpu, event: Handle) -> Outcome<Work> {
    gpu.events.get(event).and(Ok(Work::Record(event)))
}

fn wait(gpu: &mut Gpu, event: Handle) -> Outcome<Work> {
    gpu.events.get(event).and(Ok(Work::Wait(event)))
}

fn empty(_gpu: &mut Gpu) -> Outcome<Work> {
    Ok(Work::Empty)
}

fn allocate(gpu: &mut Gpu, params: Out<CUDA_MEM_ALLOC_NODE_PARAMS>) -> Outcome<Work> {
    let given = params.as_in();
    pool::check_on_device(&given.get()?.poolProps.location)?;
    let address = gpu.allocate_for_graph(given.get()?.bytesize)?;
    let place = params
        .bytes(1)?
        .part(std::mem::offset_of!(CUDA_MEM_ALLOC_NODE_PARAMS, dptr), 8);
    place.write(&address.to_ne_bytes());
    Ok(Work::Allocate)
}

fn free(gpu: &mut Gpu, address: u64) -> Outcome<Work> {
    valid(gpu.memory.holding(address).is_some())?;
    Ok(Work::Free(address))
}

/// The runtime's struct for a node of any type. Each member of its union begins as that type's own struct does.
fn any(gpu: &mut Gpu, params: In<cudaGraphNodeParams>) -> Outcome<Work> {
    use CUgraphNodeType::*;
    let it = params.get()?;
    let member = &raw const it.__bindgen_anon_1;
    match number(&it.type_) {
        kind if kind == CU_GRAPH_NODE_TYPE_KERNEL as u32 => kernel(gpu, In::new(member)),
        kind if kind == CU_GRAPH_NODE_TYPE_MEMCPY as u32 => {
            let copy = In::<cudarc::runtime::sys::cudaMemcpyNodeParams>::new(member);
            runtime_3d(gpu, In::new(&copy.get()?.copyParams))
        }
        kind if kind == CU_GRAPH_NODE_TYPE_MEMSET as u32 => fill::of_node(gpu, In::new(member)),
        kind if kind == CU_GRAPH_NODE_TYPE_HOST as u32 => host(gpu, In::new(member)),
        kind if kind == CU_GRAPH_NODE_TYPE_GRAPH as u32 => child(gpu, *In::new(member).get()?),
        kind if kind == CU_GRAPH_NODE_TYPE_EMPTY as u32 => empty(gpu),
        kind if kind == CU_GRAPH_NODE_TYPE_WAIT_EVENT as u32 => wait(gpu, *In::new(member).get()?),
        kind if kind == CU_GRAPH_NODE_TYPE_EVENT_RECORD as u32 => {
            record(gpu, *In::new(member).get()?)
        }
        kind if kind == CU_GRAPH_NODE_TYPE_MEM_ALLOC as u32 => {
            allocate(gpu, Out::new(member.cast_mut()))
        }
        kind if kind == CU_GRAPH_NODE_TYPE_MEM_FREE as u32 => free(gpu, *In::new(member).get()?),
        kind => Err(unsupported(&format!("a graph node of type {kind}"))),
    }
}

/// For one kind of work, exports the calls that add a node, that change it in its graph, and that change it in an
/// instance.
macro_rules! node_calls {
    ($(
        $make:path, $params:tt: add $($add:ident)*
        $(, set $($set:ident)*)?
        $(, in_instance $($in_instance:ident)*)?;
    )*) => {$(
        $(node_calls!(@add $add $params $make);)*
        $($(node_calls!(@set $set $params $make);)*)?
        $($(node_calls!(@in_instance $in_instance $params $make);)*)?
    )*};
    (@add $name:ident ($($arg:ident: $type:ty),*) $make:path) => {
        exports!(fn $name(
            gpu: Healthy, out: Out<Handle>, graph: Handle, after: In<Handle>, count: usize
            $(, $arg: $type)*
        ) {
            let work = $make(&mut gpu $(, $arg)*)?;
            out.set_with(|| gpu.add_node(graph, after.slice(count)?, work))
        });
    };
    (@set $name:ident ($($arg:ident: $type:ty),*) $make:path) => {
        exports!(fn $name(gpu: Healthy, node: Handle $(, $arg: $type)*) {
            let work = $make(&mut gpu $(, $arg)*)?;
            gpu.set_work(None, node, work)
        });
    };
    (@in_instance $name:ident ($($arg:ident: $type:ty),*) $make:path) => {
        exports!(fn $name(gpu: Healthy, executable: Handle, node: Handle $(, $arg: $type)*) {
            let work = $make(&mut gpu $(, $arg)*)?;
            gpu.set_work(Some(executable), node, work)
        });
    };
}

node_calls! {
    kernel, (params: In<KernelParams>):
        add cudaGraphAddKernelNode cuGraphAddKernelNode,
        set cudaGraphKernelNodeSetParams cuGraphKernelNodeSetParams,
        in_instance cudaGraphExecKernelNodeSetParams cuGraphExecKernelNodeSetParams;
    kernel_v2, (params: In<CUDA_KERNEL_NODE_PARAMS_v2>):
        add cuGraphAddKernelNode_v2,
        set cuGraphKernelNodeSetParams_v2,
        in_instance cuGraphExecKernelNodeSetParams_v2;
    driver_3d, (params: In<CUDA_MEMCPY3D>):
        add cuGraphAddMemcpyNode,
        set cuGraphMemcpyNodeSetParams,
        in_instance cuGraphExecMemcpyNodeSetParams;
    runtime_3d, (params: In<cudaMemcpy3DParms>):
        add cudaGraphAddMemcpyNode,
        set cudaGraphMemcpyNodeSetParams,
        in_instance cudaGraphExecMemcpyNodeSetParams;
    linear, (to: u64, from: u64, bytes: usize, way: Direction):
        add cudaGraphAddMemcpyNode1D,
        set cudaGraphMemcpyNodeSetParams1D,
        in_instance cudaGraphExecMemcpyNodeSetParams1D;
    to_symbol, (symbol: u64, from: u64, bytes: usize, offset: usize, way: Direction):
        add cudaGraphAddMemcpyNodeToSymbol,
        set cudaGraphMemcpyNodeSetParamsToSymbol,
        in_instance cudaGraphExecMemcpyNodeSetParamsToSymbol;
    from_symbol, (to: u64, symbol: u64, bytes: usize, offset: usize, way: Direction):
        add cudaGraphAddMemcpyNodeFromSymbol,
        set cudaGraphMemcpyNodeSetParamsFromSymbol,
        in_instance cudaGraphExecMemcpyNodeSetParamsFromSymbol;
    fill::of_node, (params: In<CUDA_MEMSET_NODE_PARAMS>):
        add cudaGraphAddMemsetNode cuGraphAddMemsetNode,
        set cudaGraphMemsetNodeSetParams cuGraphMemsetNodeSetParams,
        in_instance cudaGraphExecMemsetNodeSetParams cuGraphExecMemsetNodeSetParams;
    host, (params: In<CUDA_HOST_NODE_PARAMS>):
        add cudaGraphAddHostNode cuGraphAddHostNode,
        set cudaGraphHostNodeSetParams cuGraphHostNodeSetParams,
        in_instance cudaGraphExecHostNodeSetParams cuGraphExecHostNodeSetParams;
    child, (inner: Handle):
        add cudaGraphAddChildGraphNode cuGraphAddChildGraphNode,
        in_instance cudaGraphExecChildGraphNodeSetParams cuGraphExecChildGraphNodeSetParams;
    record, (event: Handle):
        add cudaGraphAddEventRecordNode cuGraphAddEventRecordNode,
        set cudaGraphEventRecordNodeSetEvent cuGraphEventRecordNodeSetEvent,
        in_instance cudaGraphExecEventRecordNodeSetEvent cuGraphExecEventRecordNodeSetEvent;
    wait, (event: Handle):
        add cudaGraphAddEventWaitNode cuGraphAddEventWaitNode,
        set cudaGraphEventWaitNodeSetEvent cuGraphEventWaitNodeSetEvent,
        in_instance cudaGraphExecEventWaitNodeSetEvent cuGraphExecEventWaitNodeSetEvent;
    empty, (): add cudaGraphAddEmptyNode cuGraphAddEmptyNode;
    allocate, (params: Out<CUDA_MEM_ALLOC_NODE_PARAMS>): add cudaGraphAddMemAllocNode cuGraphAddMemAllocNode;
    free, (address: u64): add cudaGraphAddMemFreeNode cuGraphAddMemFreeNode;
    any, (params: In<cudaGraphNodeParams>):
        add, set cudaGraphNodeSetParams, in_instance cudaGraphExecNodeSetParams;
}

fn find(gpu: &mut Gpu, node: Handle) -> Outcome<&mut Node> {
    gpu.graph_of(node)?.node_mut(node)
}

fn pitched(side: Side, [width, height, _]: [usize; 3]) -> cudaPitchedPtr {
    cudaPitchedPtr {
        ptr: side.address as _,
        pitch: side.pitch.max(width),
        xsize: width,
        ysize: side.rows.max(height),
    }
}

exports!(
    fn cudaGraphAddNode(
        gpu: Healthy,
        out: Out<Handle>,
        graph: Handle,
        after: In<Handle>,
        _edges: usize,
        count: usize,
        params: In<cudaGraphNodeParams>,
    ) {
        let work = any(&mut gpu, params)?;
        out.set_with(|| gpu.add_node(graph, after.slice(count)?, work))
    }

    #[also(cudaGraphDestroyNode)]
    fn cuGraphDestroyNode(gpu: Healthy, node: Handle) {
        gpu.destroy_node(node)
    }

    #[also(cudaGraphNodeGetType)]
    fn cuGraphNodeGetType(gpu: Healthy, node: Handle, out: Out<CUgraphNodeType>) {
        out.set(find(&mut gpu, node)?.work.node_type())
    }

    #[also(cudaGraphNodeSetEnabled)]
    fn cuGraphNodeSetEnabled(gpu: Healthy, executable: Handle, node: Handle, is_enabled: u32) {
        gpu.executables
            .get_mut(executable)?
            .node_mut(node)?
            .is_enabled = is_enabled != 0;
        Ok(())
    }

    #[also(cudaGraphNodeGetEnabled)]
    fn cuGraphNodeGetEnabled(gpu: Healthy, executable: Handle, node: Handle, out: Out<u32>) {
        out.set(
            gpu.executables
                .get_mut(executable)?
                .node_mut(node)?
                .is_enabled
                .into(),
        )
    }

    #[also(cudaGraphKernelNodeSetAttribute)]
    fn cuGraphKernelNodeSetAttribute(gpu: Healthy, node: Handle, id: u32, value: In<u32>) {
        match &mut find(&mut gpu, node)?.work {
            Work::Kernel(launch) => apply_attribute(launch, id, value),
            _ => Err(Status::INVALID_VALUE),
        }
    }

    /// The arguments stay the node's own.
    #[also(cudaGraphKernelNodeGetParams)]
    fn cuGraphKernelNodeGetParams(gpu: Healthy, node: Handle, out: Out<KernelParams>) {
        let Node {
            work: Work::Kernel(launch),
            argument_table,
            ..
        } = find(&mut gpu, node)?
        else {
            return Err(Status::INVALID_VALUE);
        };
        *argument_table = launch
            .params
            .iter_mut()
            .map(|bytes| bytes.as_mut_ptr() as u64)
            .collect();
        let mut out = out;
        let (out, function) = (out.cleared()?, launch.function);
        [out.gridDimX, out.gridDimY, out.gridDimZ] = launch.shape.grid;
        [out.blockDimX, out.blockDimY, out.blockDimZ] = launch.shape.block;
        out.sharedMemBytes = launch.shape.dynamic_shared;
        out.kernelParams = argument_table.as_mut_ptr().cast();
        out.func = match gpu.functions.get(function)?.stub {
            stub if stub != 0 && gpu.api == Api::Runtime => stub as _,
            _ => function.0 as _,
        };
        Ok(())
    }

    fn cuGraphKernelNodeGetParams_v2(
        gpu: Healthy,
        node: Handle,
        out: Out<CUDA_KERNEL_NODE_PARAMS_v2>,
    ) {
        { out }.cleared()?;
        cuGraphKernelNodeGetParams(gpu, node, out.cast())
    }

    /// Positions and arrays come back as the addresses that they stand for.
    fn cudaGraphMemcpyNodeGetParams(gpu: Healthy, node: Handle, out: Out<cudaMemcpy3DParms>) {
        let Work::Copy(copy) = &find(&mut gpu, node)?.work else {
            return Err(Status::INVALID_VALUE);
        };
        let mut out = out;
        let (out, [width, height, depth]) = (out.cleared()?, copy.extent);
        (out.dstPtr, out.srcPtr) = (
            pitched(copy.to, copy.extent),
            pitched(copy.from, copy.extent),
        );
        out.extent = cudaExtent {
            width,
            height,
            depth,
        };
        out.kind = match (copy.from.is_device, copy.to.is_device) {
            (false, false) => cudaMemcpyKind::cudaMemcpyDefault,
            (false, true) => cudaMemcpyKind::cudaMemcpyHostToDevice,
            (true, false) => cudaMemcpyKind::cudaMemcpyDeviceToHost,
            (true, true) => cudaMemcpyKind::cudaMemcpyDeviceToDevice,
        };
        Ok(())
    }

    #[also(cudaGraphMemsetNodeGetParams)]
    fn cuGraphMemsetNodeGetParams(gpu: Healthy, node: Handle, out: Out<CUDA_MEMSET_NODE_PARAMS>) {
        let Work::Fill(fill) = &find(&mut gpu, node)?.work else {
            return Err(Status::INVALID_VALUE);
        };
        out.set(CUDA_MEMSET_NODE_PARAMS {
            dst: fill.to.address,
            pitch: fill.to.pitch,
            value: fill
                .pattern
                .iter()
                .rfold(0, |value, &byte| value << 8 | u32::from(byte)),
            elementSize: fill.pattern.len() as u32,
            width: fill.extent[0] / fill.pattern.len(),
            height: fill.extent[1],
        })
    }

    #[also(cudaGraphHostNodeGetParams)]
    fn cuGraphHostNodeGetParams(gpu: Healthy, node: Handle, out: Out<CUDA_HOST_NODE_PARAMS>) {
        let Work::Host(Callback::Host(function, data)) = find(&mut gpu, node)?.work else {
            return Err(Status::INVALID_VALUE);
        };
        out.set(CUDA_HOST_NODE_PARAMS {
            fn_: Some(function),
            userData: data as _,
        })
    }

    #[also(
        cuGraphEventWaitNodeGetEvent,
        cudaGraphEventRecordNodeGetEvent,
        cudaGraphEventWaitNodeGetEvent
    )]
    fn cuGraphEventRecordNodeGetEvent(gpu: Healthy, node: Handle, out: Out<Handle>) {
        match find(&mut gpu, node)?.work {
            Work::Record(event) | Work::Wait(event) => out.set(event),
            _ => Err(Status::INVALID_VALUE),
        }
    }
);
