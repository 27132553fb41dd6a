//! Starting CUDA, and what the one device says of itself.

use cudarc::driver::sys::CUdevice_attribute::*;
use cudarc::runtime::sys::cudaDeviceProp;

use super::entry::{self, CURRENT};
use super::prelude::*;
use super::{host, properties};
use crate::gpu::attributes::{CUDA_VERSION, PCI_BUS_ID, UUID};

fn give_text(out: Out<u8>, room: i32, text: &str) -> Outcome {
    valid(room > 0)?;
    out.bytes(room as usize)?.write_text(text);
    Ok(())
}

exports!(
    fn cuInit(_api: Api, flags: u32) {
        valid(flags == 0)?;
        entry::start()
    }

    #[also(cudaDriverGetVersion, cudaRuntimeGetVersion)]
    fn cuDriverGetVersion(_api: Api, out: Out<i32>) {
        out.set(CUDA_VERSION)
    }

    fn cuDeviceGetCount(_gpu: Device, out: Out<i32>) {
        out.set(1)
    }

    fn cudaGetDeviceCount(_api: Api, out: Out<i32>) {
        let started = entry::start();
        out.set(started.is_ok().into())?;
        started
    }

    fn cuDeviceGet(_gpu: Device, out: Out<i32>, ordinal: i32) {
        only_device(ordinal)?;
        out.set(0)
    }

    #[also(cudaChooseDevice)]
    fn cudaGetDevice(_gpu: Device, out: Out<i32>) {
        out.set(0)
    }

    fn cudaSetDevice(gpu: Device, device: i32) {
        only_device(device)?;
        CURRENT.set(gpu.primary_for_runtime());
        Ok(())
    }

    fn cudaInitDevice(gpu: Device, device: i32) {
        only_device(device)?;
        gpu.primary_for_runtime();
        Ok(())
    }

    fn cudaSetValidDevices(_gpu: Device, devices: In<i32>, count: u32) {
        devices
            .slice(count as usize)?
            .iter()
            .copied()
            .try_for_each(only_device)
    }

    fn cuDeviceGetName(gpu: Device, out: Out<u8>, room: i32, device: i32) {
        only_device(device)?;
        give_text(out, room, &gpu.name())
    }

    #[also(cuDeviceGetUuid_v2)]
    fn cuDeviceGetUuid(_gpu: Device, out: Out<[u8; 16]>, device: i32) {
        only_device(device)?;
        out.set(UUID)
    }

    #[also(cudaDeviceGetPCIBusId)]
    fn cuDeviceGetPCIBusId(_gpu: Device, out: Out<u8>, room: i32, device: i32) {
        only_device(device)?;
        give_text(out, room, PCI_BUS_ID)
    }

    #[also(cudaDeviceGetByPCIBusId)]
    fn cuDeviceGetByPCIBusId(_gpu: Device, out: Out<i32>, id: Text) {
        require(id.get()? == PCI_BUS_ID, Status::INVALID_DEVICE)?;
        out.set(0)
    }

    fn cuDeviceTotalMem_v2(_gpu: Device, out: Out<usize>, device: i32) {
        only_device(device)?;
        out.set(host::physical_bytes())
    }

    #[also(cudaDeviceGetAttribute)]
    fn cuDeviceGetAttribute(gpu: Device, out: Out<i32>, attribute: u32, device: i32) {
        only_device(device)?;
        out.set(gpu.attribute(attribute)?)
    }

    fn cuDeviceComputeCapability(gpu: Device, major: Out<i32>, minor: Out<i32>, device: i32) {
        only_device(device)?;
        major.set(gpu.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR as u32)?)?;
        minor.set(gpu.attribute(CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR as u32)?)
    }

    fn cudaGetDeviceProperties(gpu: Device, out: Out<cudaDeviceProp>, device: i32) {
        only_device(device)?;
        properties::describe(&gpu, { out }.cleared()?);
        Ok(())
    }

    /// No device is its own peer.
    #[also(cudaDeviceCanAccessPeer)]
    fn cuDeviceCanAccessPeer(_gpu: Device, out: Out<i32>, device: i32, peer: i32) {
        only_device(device)?;
        only_device(peer)?;
        out.set(0)
    }

    #[also(
        cudaDeviceDisablePeerAccess,
        cuCtxEnablePeerAccess,
        cudaDeviceGetP2PAttribute,
        cuDeviceGetP2PAttribute
    )]
    fn cudaDeviceEnablePeerAccess(_gpu: Device) {
        Err(Status::INVALID_DEVICE)
    }

    /// These do nothing where no profiler is attached.
    #[also(cuProfilerStop, cudaProfilerStart, cudaProfilerStop)]
    fn cuProfilerStart(_gpu: Live) {
        Ok(())
    }
);
