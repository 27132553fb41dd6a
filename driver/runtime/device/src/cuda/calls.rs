//! Opens libcuda, and declares the calls that kpipe makes.
//!
//! Each call is looked up by itself, since a driver exports only those of its own version.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_int, c_void};
use std::sync::LazyLock;
use std::{fmt, ptr};

use cudarc::driver::sys::{
    CUDA_ARRAY3D_DESCRIPTOR, CUDA_MEMCPY3D, CUDA_RESOURCE_DESC, CUDA_TEXTURE_DESC, CUarray,
    CUdevice_attribute, CUfunction_attribute, CUjit_option, CUlaunchConfig, CUlimit, CUresult,
    CUtensorMap,
};
use libloading::Library;

/// The driver itself comes first: `libcuda.so` is for linking, and a toolkit's is a stub.
const FILE_NAMES: [&str; 2] = ["libcuda.so.1", "libcuda.so"];

static LIBRARY: LazyLock<Option<Library>> = LazyLock::new(|| {
    // SAFETY: this runs libcuda's initializers, which ask nothing of the process.
    let open = |name| unsafe { Library::new(name) }.ok();
    FILE_NAMES.into_iter().find_map(open)
});

pub fn is_installed() -> bool {
    LIBRARY.is_some()
}

/// One of the driver's opaque pointers. Any thread may use it.
#[derive(Clone, Copy, Debug, Default)]
#[repr(transparent)]
pub struct Handle(usize);

#[derive(Clone, Copy, Debug)]
pub struct Error {
    call: &'static str,
    /// A number, since a newer driver has values that `CUresult` lacks. `None` if it has no such call.
    status: Option<u32>,
}

impl Error {
    pub fn is(self, status: CUresult) -> bool {
        self.status == Some(status as u32)
    }

    pub fn is_missing_call(self) -> bool {
        self.status.is_none()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let call = self.call;
        let Some(status) = self.status else {
            return write!(f, "the driver is too old to have {call}");
        };
        let (mut name, mut text) = (ptr::null(), ptr::null());
        // SAFETY: both pointers are writable.
        let told =
            unsafe { cuGetErrorName(status, &mut name).and(cuGetErrorString(status, &mut text)) };
        if told.is_err() {
            return write!(f, "{call} gave error {status}");
        }
        // SAFETY: on success the driver has stored the addresses of static C strings.
        let (name, text) = unsafe { (CStr::from_ptr(name), CStr::from_ptr(text)) };
        let (name, text) = (name.to_string_lossy(), text.to_string_lossy());
        write!(f, "{call} gave {name} ({text})")
    }
}

/// Each name is followed by the suffixes of its symbols, the preferred one first.
macro_rules! calls {
    ($($name:ident $suffixes:tt ($($param:ident: $ty:ty),* $(,)?);)*) => {$(
        /// # Safety
        /// As NVIDIA's driver API reference asks for the call of this name.
        #[allow(non_snake_case, clippy::too_many_arguments)]
        pub unsafe fn $name($($param: $ty),*) -> Result<(), Error> {
            type Call = unsafe extern "C" fn($($ty),*) -> u32;
            static FOUND: LazyLock<Option<Call>> = LazyLock::new(|| {
                let library = LIBRARY.as_ref()?;
                $suffixes.into_iter().find_map(|suffix| {
                    let symbol = [stringify!($name), suffix].concat();
                    // SAFETY: `cuda.h` declares it so, and the library is never closed.
                    unsafe { library.get::<Call>(symbol) }.ok().map(|call| *call)
                })
            });
            // SAFETY: the caller keeps the call's rules.
            match FOUND.map(|call| unsafe { call($($param),*) }) {
                Some(0) => Ok(()),
                status => Err(Error { call: stringify!($name), status }),
            }
        }
    )*};
}

calls! {
    cuGetErrorName [""] (status: u32, name: *mut *const c_char);
    cuGetErrorString [""] (status: u32, text: *mut *const c_char);
    cuInit [""] (flags: u32);
    cuDriverGetVersion [""] (version: *mut c_int);
    cuDeviceGetCount [""] (count: *mut c_int);
    cuDeviceGet [""] (device: *mut c_int, ordinal: c_int);
    cuDeviceGetName [""] (name: *mut u8, length: c_int, device: c_int);
    cuDeviceGetAttribute [""] (value: *mut c_int, attribute: CUdevice_attribute, device: c_int);
    cuDeviceTotalMem ["_v2"] (bytes: *mut usize, device: c_int);
    cuDevicePrimaryCtxRetain [""] (context: *mut Handle, device: c_int);
    cuDevicePrimaryCtxRelease ["_v2"] (device: c_int);
    cuCtxSetCurrent [""] (context: Handle);
    cuCtxSetLimit [""] (limit: CUlimit, value: usize);
    cuCtxSynchronize [""] ();
    cuStreamQuery [""] (stream: Handle);
    cuModuleLoadDataEx [""] (
        module: *mut Handle, image: *const u8, count: u32, options: *mut CUjit_option, values: *mut *mut c_void,
    );
    cuModuleUnload [""] (module: Handle);
    cuModuleGetFunction [""] (function: *mut Handle, module: Handle, name: *const c_char);
    cuModuleGetGlobal ["_v2"] (address: *mut u64, size: *mut usize, module: Handle, name: *const c_char);
    cuMemAlloc ["_v2"] (address: *mut u64, bytes: usize);
    cuMemFree ["_v2"] (address: u64);
    cuMemcpyHtoD ["_v2"] (to: u64, from: *const u8, bytes: usize);
    cuMemcpyDtoH ["_v2"] (to: *mut u8, from: u64, bytes: usize);
    cuFuncGetAttribute [""] (value: *mut c_int, attribute: CUfunction_attribute, function: Handle);
    cuFuncSetAttribute [""] (function: Handle, attribute: CUfunction_attribute, value: c_int);
    cuFuncGetParamInfo [""] (function: Handle, index: usize, offset: *mut usize, size: *mut usize);
    cuLaunchKernel [""] (
        function: Handle, grid_x: u32, grid_y: u32, grid_z: u32, block_x: u32, block_y: u32, block_z: u32,
        dynamic_shared: u32, stream: Handle, params: *mut *mut c_void, extra: *mut *mut c_void,
    );
    cuLaunchKernelEx [""] (
        config: *const CUlaunchConfig, function: Handle, params: *mut *mut c_void, extra: *mut *mut c_void,
    );
    cuArray3DCreate ["_v2"] (array: *mut CUarray, description: *const CUDA_ARRAY3D_DESCRIPTOR);
    cuArrayDestroy [""] (array: CUarray);
    cuMemcpy3D ["_v2"] (copy: *const CUDA_MEMCPY3D);
    cuTexObjectCreate [""] (
        object: *mut u64, resource: *const CUDA_RESOURCE_DESC, texture: *const CUDA_TEXTURE_DESC, view: *const c_void,
    );
    cuTexObjectDestroy [""] (object: u64);
    cuSurfObjectCreate [""] (object: *mut u64, resource: *const CUDA_RESOURCE_DESC);
    cuSurfObjectDestroy [""] (object: u64);
    cuTensorMapEncodeTiled [""] (
        map: *mut CUtensorMap, element: u32, rank: u32, address: u64, shape: *const u64, strides: *const u64,
        tile: *const u32, steps: *const u32, interleave: u32, swizzle: u32, l2_promotion: u32, fill: u32,
    );
    cuEventCreate [""] (event: *mut Handle, flags: u32);
    cuEventRecord [""] (event: Handle, stream: Handle);
    cuEventElapsedTime ["_v2", ""] (ms: *mut f32, start: Handle, end: Handle);
}
