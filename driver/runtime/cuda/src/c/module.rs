//! Loading and linking code, and finding its kernels and variables.

use std::ffi::CString;

use cudarc::driver::sys::CUjit_option::*;
use cudarc::driver::sys::{CUjit_option, CUjitInputType, CUmoduleLoadingMode};
use kpipe_exec::image::{self, Format};

use super::host::Bytes;
use super::prelude::*;
use crate::gpu::memory::Kind;
use crate::gpu::module::Link;

/// `__fatBinC_Wrapper_t` of `fatbinary_section.h`.
#[repr(C)]
pub struct Wrapper {
    magic: u32,
    version: u32,
    image: In<u8>,
    /// In a program that was linked with `-rdc`, its objects' images, and then null.
    objects: In<In<u8>>,
}

const WRAPPER_MAGIC: u32 = 0x4662_43b1;
const LINKED_WRAPPER: u32 = 2;

/// Copies what a program points to: one image, or one for each object of a linked program.
pub fn images(start: In<u8>) -> Outcome<Vec<Vec<u8>>> {
    start.get()?;
    let byte_at = |at| start.at(at).ok().copied();
    if !(0..4).all(|at| byte_at(at) == Some(WRAPPER_MAGIC.to_le_bytes()[at])) {
        let length = Format::of(byte_at).length(|at| byte_at(at).unwrap_or(0));
        return Ok(vec![start.slice(length)?.to_vec()]);
    }
    let wrapper = In::<Wrapper>::new(start.get()?);
    let wrapper = wrapper.get()?;
    let mut all = Vec::new();
    if wrapper.version == LINKED_WRAPPER {
        let objects =
            (0..).map_while(|index| wrapper.objects.at(index).ok().filter(|it| !it.is_null()));
        for &object in objects {
            all.extend(images(object)?);
        }
    }
    if all.is_empty() {
        images(wrapper.image)
    } else {
        Ok(all)
    }
}

fn read_file(path: Text) -> Outcome<Vec<u8>> {
    std::fs::read(&*path.get()?).or(Err(Status::FILE_NOT_FOUND))
}

/// Empties the logs that a program offers, and gives that for errors. Other options only tune machine code.
fn error_log(count: u32, options: In<u32>, values: Out<usize>) -> Outcome<Option<Bytes<'static>>> {
    let options = options.slice(count as usize)?;
    let place = |option: CUjit_option| options.iter().position(|&it| it == option as u32);
    let value = |option| values.as_in().at(place(option)?).ok().copied();
    let log = |buffer, size| {
        let log = Bytes::of_program(
            value(buffer).filter(|&it| it != 0)? as u64,
            value(size)? as u32 as usize,
        );
        log.write_text("");
        Some(log)
    };
    log(CU_JIT_INFO_LOG_BUFFER, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES);
    Ok(log(
        CU_JIT_ERROR_LOG_BUFFER,
        CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
    ))
}

fn add_to_link(mut gpu: Device, link: Handle, kind: u32, image: &[u8]) -> Outcome {
    if kind > CUjitInputType::CU_JIT_INPUT_FATBINARY as u32 {
        return Err(unsupported(
            "an object, a library or NVVM IR in a link of the driver's",
        ));
    }
    let parts = gpu.ptx_of(image);
    let link = gpu.links.get_mut(link)?;
    let parts = parts.map_err(|refusal| refusal.report_to(link.error_log.as_ref()))?;
    link.parts.extend(parts);
    Ok(())
}

fn give_variable(
    mut gpu: Healthy,
    outs: (Out<u64>, Out<usize>),
    module: Handle,
    name: Text,
    kind: Kind,
) -> Outcome {
    let (address, size) = gpu.variable(module, &name.get()?, kind)?;
    outs.0.offer(address);
    outs.1.offer(size);
    Ok(())
}

exports!(
    fn cuModuleLoadDataEx(
        gpu: Live,
        out: Out<Handle>,
        image: In<u8>,
        count: u32,
        options: In<u32>,
        values: Out<usize>,
    ) {
        let (log, context) = (error_log(count, options, values)?, Some(gpu.current));
        out.set_with(|| {
            gpu.load(images(image)?, context)
                .map_err(|refusal| refusal.report_to(log.as_ref()))
        })
    }

    #[also(cuModuleLoadFatBinary)]
    fn cuModuleLoadData(gpu: Live, out: Out<Handle>, image: In<u8>) {
        cuModuleLoadDataEx(gpu, out, image, 0, In::NULL, Out::NULL)
    }

    fn cuModuleLoad(gpu: Live, out: Out<Handle>, path: Text) {
        let context = Some(gpu.current);
        out.set_with(|| {
            gpu.load(vec![read_file(path)?], context)
                .map_err(|refusal| refusal.report())
        })
    }

    #[also(cudaLibraryLoadData)]
    fn cuLibraryLoadData(
        gpu: Healthy,
        out: Out<Handle>,
        image: In<u8>,
        options: In<u32>,
        values: Out<usize>,
        count: u32,
    ) {
        let log = error_log(count, options, values)?;
        out.set_with(|| {
            gpu.load(images(image)?, None)
                .map_err(|refusal| refusal.report_to(log.as_ref()))
        })
    }

    #[also(cudaLibraryLoadFromFile)]
    fn cuLibraryLoadFromFile(
        gpu: Healthy,
        out: Out<Handle>,
        path: Text,
        options: In<u32>,
        values: Out<usize>,
        count: u32,
    ) {
        let log = error_log(count, options, values)?;
        out.set_with(|| {
            gpu.load(vec![read_file(path)?], None)
                .map_err(|refusal| refusal.report_to(log.as_ref()))
        })
    }

    #[also(cuLibraryUnload, cudaLibraryUnload)]
    fn cuModuleUnload(gpu: Device, module: Handle) {
        gpu.unload(module)
    }

    fn cuLibraryGetModule(gpu: Healthy, out: Out<Handle>, library: Handle) {
        gpu.modules.get(library)?;
        out.set(library)
    }

    fn cuModuleGetLoadingMode(_gpu: Device, out: Out<CUmoduleLoadingMode>) {
        out.set(CUmoduleLoadingMode::CU_MODULE_LAZY_LOADING)
    }

    #[also(cuLibraryGetKernel, cudaLibraryGetKernel)]
    fn cuModuleGetFunction(gpu: Healthy, out: Out<Handle>, module: Handle, name: Text) {
        out.set(gpu.function(module, &name.get()?)?)
    }

    #[also(cuLibraryGetKernelCount, cudaLibraryGetKernelCount)]
    fn cuModuleGetFunctionCount(gpu: Healthy, out: Out<u32>, module: Handle) {
        out.set(gpu.all_functions(module)?.len() as u32)
    }

    #[also(cuLibraryEnumerateKernels, cudaLibraryEnumerateKernels)]
    fn cuModuleEnumerateFunctions(gpu: Healthy, out: Out<Handle>, room: u32, module: Handle) {
        let mut functions = gpu
            .all_functions(module)?
            .into_iter()
            .take(room as usize)
            .enumerate();
        functions.try_for_each(|(index, function)| out.set_at(index, function))
    }

    #[also(cuLibraryGetGlobal, cudaLibraryGetGlobal)]
    fn cuModuleGetGlobal_v2(
        gpu: Healthy,
        address: Out<u64>,
        size: Out<usize>,
        module: Handle,
        name: Text,
    ) {
        give_variable(gpu, (address, size), module, name, Kind::Variable)
    }

    #[also(cudaLibraryGetManaged)]
    fn cuLibraryGetManaged(
        gpu: Healthy,
        address: Out<u64>,
        size: Out<usize>,
        library: Handle,
        name: Text,
    ) {
        give_variable(gpu, (address, size), library, name, Kind::ManagedVariable)
    }

    #[also(cuLinkCreate)]
    fn cuLinkCreate_v2(
        gpu: Live,
        count: u32,
        options: In<u32>,
        values: Out<usize>,
        out: Out<Handle>,
    ) {
        let link = Link {
            error_log: error_log(count, options, values)?,
            ..Link::default()
        };
        out.set_with(|| Ok(gpu.links.add(link)))
    }

    #[also(cuLinkAddData)]
    fn cuLinkAddData_v2(gpu: Device, link: Handle, kind: u32, image: In<u8>, size: usize) {
        add_to_link(gpu, link, kind, image.slice(size)?)
    }

    #[also(cuLinkAddFile)]
    fn cuLinkAddFile_v2(gpu: Device, link: Handle, kind: u32, path: Text) {
        add_to_link(gpu, link, kind, &read_file(path)?)
    }

    /// What it gives for a cubin is the parts' PTX, which only this driver loads.
    fn cuLinkComplete(gpu: Device, link: Handle, image: Out<u64>, size: Out<usize>) {
        let link = gpu.links.get_mut(link)?;
        link.image = CString::new(image::join(&link.parts)).or(Err(Status::INVALID_PTX))?;
        size.offer(link.image.count_bytes() + 1);
        image.set(link.image.as_ptr() as u64)
    }

    fn cuLinkDestroy(gpu: Device, link: Handle) {
        gpu.links.remove(link).map(drop)
    }
);
