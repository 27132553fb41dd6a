//! Gives the driver's functions by name and release.

use std::collections::HashMap;
use std::ffi::{CStr, CString, c_void};
use std::mem::MaybeUninit;
use std::sync::LazyLock;

use cudarc::driver::sys::CUdriverProcAddress_flags::CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM;
use cudarc::driver::sys::CUdriverProcAddressQueryResult::{self, *};
use kpipe_core::code::Code;

use super::prelude::*;
use crate::gpu::attributes::CUDA_VERSION;
use crate::report;

/// What follows each name in `functions.txt`.
static FORMS: LazyLock<HashMap<&str, &str>> = LazyLock::new(|| {
    let lines = include_str!("functions.txt").lines();
    lines.filter_map(|line| line.split_once(' ')).collect()
});

fn symbol(name: &str, release: i32, flags: u64) -> Result<String, CUdriverProcAddressQueryResult> {
    let forms = FORMS
        .get(name)
        .filter(|_| name.len() > 2 && Api::of(name) == Api::Driver);
    let forms = forms
        .ok_or(CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND)?
        .split(' ');
    let is_per_thread = flags == CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM as u64;
    let twin = forms
        .clone()
        .find(|word| is_per_thread && word.starts_with('_'));
    let twin = twin.unwrap_or_default();
    match forms
        .filter(|word| word.parse().is_ok_and(|since: i32| since <= release))
        .count()
    {
        0 => Err(CU_GET_PROC_ADDRESS_VERSION_NOT_SUFFICIENT),
        1 => Ok(format!("{name}{twin}")),
        form => Ok(format!("{name}_v{form}{twin}")),
    }
}

fn own_function(symbol: &CStr) -> *mut c_void {
    let mut library = MaybeUninit::<libc::Dl_info>::zeroed();
    // SAFETY: the address lies in this library, so `dladdr` gives its name, under which it is loaded already.
    unsafe {
        libc::dladdr(own_function as *const c_void, library.as_mut_ptr());
        let handle = libc::dlopen(
            library.assume_init().dli_fname,
            libc::RTLD_LAZY | libc::RTLD_NOLOAD,
        );
        libc::dlsym(handle, symbol.as_ptr())
    }
}

type Query = Out<CUdriverProcAddressQueryResult>;

exports!(
    #[also(cudaGetDriverEntryPointByVersion)]
    fn cuGetProcAddress_v2(
        _api: Api,
        name: Text,
        out: Out<usize>,
        release: i32,
        flags: u64,
        result: Query,
    ) {
        valid(flags <= 2)?;
        let found = symbol(&name.get()?, release, flags);
        result.offer(found.clone().err().unwrap_or(CU_GET_PROC_ADDRESS_SUCCESS));
        let found = found.ok().and_then(|symbol| CString::new(symbol).ok());
        out.set(found.map_or(0, |symbol| own_function(&symbol) as usize))
    }

    fn cuGetProcAddress(api: Api, name: Text, out: Out<usize>, release: i32, flags: u64) {
        cuGetProcAddress_v2(api, name, out, release, flags, Out::NULL)?;
        require(*out.as_in().get()? != 0, Status::NOT_FOUND)
    }

    fn cudaGetDriverEntryPoint(api: Api, name: Text, out: Out<usize>, flags: u64, result: Query) {
        cuGetProcAddress_v2(api, name, out, CUDA_VERSION, flags, result)
    }

    /// Only NVIDIA's own libraries know what these tables hold.
    #[also(cudaGetExportTable)]
    fn cuGetExportTable(_api: Api, out: Out<usize>) {
        out.offer(0);
        require(!super::compilers::is_calling(), Status::NOT_SUPPORTED)?;
        report::tell_once(
            Code::StaticRuntime
                .error("the program holds NVIDIA's own CUDA runtime, which works only with NVIDIA's driver")
                .note("nvcc links it statically by default, and CuPy, cuBLAS and their kin hold it too")
                .help(
                    "link the program again with `-cudart shared`, or with `kpipe nvcc`; in CMake, set \
                     `CMAKE_CUDA_RUNTIME_LIBRARY` to `Shared`",
                ),
        );
        Err(Status::NOT_SUPPORTED)
    }
);
