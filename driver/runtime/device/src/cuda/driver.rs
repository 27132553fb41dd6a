//! The CUDA driver API behind safe calls. All of this crate's `unsafe` is here.

#![allow(unsafe_code)]

use std::ffi::{CStr, CString, c_int, c_void};
use std::fs::File;
use std::io::{self, Read, Seek, Write};
use std::os::fd::{AsFd, AsRawFd};
use std::time::Duration;
use std::{fmt, ptr};

use cudarc::driver::sys::{self, CUjit_option};
pub use cudarc::driver::sys::{CUdevice_attribute, CUfunction_attribute, CUlimit, CUresult};

use crate::device::Geometry;

const JIT_LOG_BYTES: usize = 16 * 1024;
/// The first driver with `cuFuncGetParamInfo`.
const PARAM_INFO_VERSION: u32 = 12040;

#[derive(Clone, Copy, Debug)]
pub struct Error {
    call: &'static str,
    pub status: CUresult,
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (mut name, mut text) = (ptr::null(), ptr::null());
        // SAFETY: an `Error` comes only from a loaded driver, and both pointers are writable.
        let statuses = unsafe {
            [
                sys::cuGetErrorName(self.status, &mut name),
                sys::cuGetErrorString(self.status, &mut text),
            ]
        };
        if statuses != [CUresult::CUDA_SUCCESS; 2] {
            return write!(f, "{} gave error {}", self.call, self.status as u32);
        }
        // SAFETY: on success the driver has stored the addresses of static C strings.
        let (name, text) = unsafe { (CStr::from_ptr(name), CStr::from_ptr(text)) };
        write!(
            f,
            "{} gave {} ({})",
            self.call,
            name.to_string_lossy(),
            text.to_string_lossy()
        )
    }
}

fn check(call: &'static str, status: CUresult) -> Result<(), Error> {
    if status == CUresult::CUDA_SUCCESS {
        Ok(())
    } else {
        Err(Error { call, status })
    }
}

/// A name with a NUL in it becomes the empty name, which the driver won't find.
fn c_name(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

/// The initialized driver.
#[derive(Clone, Copy, Debug)]
pub struct Driver {
    /// 1000 * major + 10 * minor.
    pub version: u32,
}

impl Driver {
    /// `None` where libcuda is not installed.
    pub fn load() -> Result<Option<Self>, Error> {
        // SAFETY: this runs libcuda's initializers, which ask nothing of the process.
        if !unsafe { sys::is_culib_present() } {
            return Ok(None);
        }
        // SAFETY: the library is there, and 0 is the only value of the flags.
        check("cuInit", unsafe { sys::cuInit(0) })?;
        let mut version = 0;
        // SAFETY: `version` is writable.
        check("cuDriverGetVersion", unsafe {
            sys::cuDriverGetVersion(&mut version)
        })?;
        Ok(Some(Self {
            version: version.unsigned_abs(),
        }))
    }

    pub fn first_device(self) -> Result<Option<Card>, Error> {
        let (mut count, mut device) = (0, 0);
        // SAFETY: `count` is writable.
        check("cuDeviceGetCount", unsafe {
            sys::cuDeviceGetCount(&mut count)
        })?;
        if count == 0 {
            return Ok(None);
        }
        // SAFETY: `device` is writable.
        check("cuDeviceGet", unsafe { sys::cuDeviceGet(&mut device, 0) })?;
        Ok(Some(Card {
            driver: self,
            device,
        }))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Card {
    driver: Driver,
    device: sys::CUdevice,
}

impl Card {
    pub fn name(self) -> Result<String, Error> {
        let mut name = [0_u8; 256];
        // SAFETY: the driver writes no more than the length that it is given.
        check("cuDeviceGetName", unsafe {
            sys::cuDeviceGetName(name.as_mut_ptr().cast(), name.len() as c_int, self.device)
        })?;
        Ok(text_until_nul(&name))
    }

    pub fn attribute(self, attribute: CUdevice_attribute) -> Result<u32, Error> {
        let mut value = 0;
        // SAFETY: `value` is writable.
        check("cuDeviceGetAttribute", unsafe {
            sys::cuDeviceGetAttribute(&mut value, attribute, self.device)
        })?;
        Ok(value.unsigned_abs())
    }

    /// Makes the card's primary context current on this thread.
    pub fn enter(self) -> Result<Context, Error> {
        let mut handle = ptr::null_mut();
        // SAFETY: `handle` is writable.
        check("cuDevicePrimaryCtxRetain", unsafe {
            sys::cuDevicePrimaryCtxRetain(&mut handle, self.device)
        })?;
        let context = Context { card: self, handle };
        // SAFETY: the handle was just retained.
        check("cuCtxSetCurrent", unsafe {
            sys::cuCtxSetCurrent(context.handle)
        })?;
        Ok(context)
    }
}

fn text_until_nul(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

/// The raw handle keeps it on the thread where it is current. Its modules and memory go with it.
pub struct Context {
    card: Card,
    handle: sys::CUcontext,
}

/// Two CUDA events, valid as long as their context.
#[derive(Clone, Copy)]
pub struct Timer([sys::CUevent; 2]);

/// Valid as long as its context, since no module is ever unloaded.
#[derive(Clone, Copy)]
pub struct Module(sys::CUmodule);

#[derive(Clone, Copy)]
pub struct Function(sys::CUfunction);

impl Context {
    pub fn set_limit(&self, limit: CUlimit, bytes: usize) -> Result<(), Error> {
        // SAFETY: the call takes no pointers.
        check("cuCtxSetLimit", unsafe { sys::cuCtxSetLimit(limit, bytes) })
    }

    /// Loads PTX or a whole cubin. A failure comes with the driver's log.
    pub fn load(&self, image: &[u8]) -> Result<Module, (Error, String)> {
        let image = [image, &[0]].concat();
        let (mut errors, mut info) = (vec![0_u8; JIT_LOG_BYTES], vec![0_u8; JIT_LOG_BYTES]);
        let mut options = [
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
            CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES,
            CUjit_option::CU_JIT_INFO_LOG_BUFFER,
            CUjit_option::CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES,
        ];
        // A size is passed in the pointer itself.
        let size = ptr::without_provenance_mut::<c_void>(JIT_LOG_BYTES);
        let mut values = [
            errors.as_mut_ptr().cast(),
            size,
            info.as_mut_ptr().cast(),
            size,
        ];
        let mut module = ptr::null_mut();
        // SAFETY: the image ends in the NUL that PTX needs, and each log is as long as its option says.
        let status = unsafe {
            let count = options.len() as u32;
            sys::cuModuleLoadDataEx(
                &mut module,
                image.as_ptr().cast(),
                count,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        match check("cuModuleLoadDataEx", status) {
            Ok(()) => Ok(Module(module)),
            Err(error) => Err((
                error,
                [text_until_nul(&errors), text_until_nul(&info)].join("\n"),
            )),
        }
    }

    pub fn function(&self, module: Module, name: &str) -> Result<Function, Error> {
        let (mut function, name) = (ptr::null_mut(), c_name(name));
        // SAFETY: the module is loaded, the name is a C string, and `function` is writable.
        check("cuModuleGetFunction", unsafe {
            sys::cuModuleGetFunction(&mut function, module.0, name.as_ptr())
        })?;
        Ok(Function(function))
    }

    pub fn global(&self, module: Module, name: &str) -> Result<(u64, u64), Error> {
        let (mut address, mut size, name) = (0, 0, c_name(name));
        // SAFETY: the module is loaded, the name is a C string, and both results are writable.
        check("cuModuleGetGlobal", unsafe {
            sys::cuModuleGetGlobal_v2(&mut address, &mut size, module.0, name.as_ptr())
        })?;
        Ok((address, size as u64))
    }

    pub fn alloc(&self, bytes: usize) -> Result<u64, Error> {
        let mut address = 0;
        // SAFETY: `address` is writable. The driver refuses a size of 0.
        check("cuMemAlloc", unsafe {
            sys::cuMemAlloc_v2(&mut address, bytes.max(1))
        })?;
        Ok(address)
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        // SAFETY: the driver has read the slice when it returns, and checks the device's side itself.
        check("cuMemcpyHtoD", unsafe {
            sys::cuMemcpyHtoD_v2(address, bytes.as_ptr().cast(), bytes.len())
        })
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Error> {
        // SAFETY: the driver has filled the slice when it returns, and checks the device's side itself.
        check("cuMemcpyDtoH", unsafe {
            sys::cuMemcpyDtoH_v2(into.as_mut_ptr().cast(), address, into.len())
        })
    }

    pub fn function_attribute(
        &self,
        function: Function,
        attribute: CUfunction_attribute,
    ) -> Result<u32, Error> {
        let mut value = 0;
        // SAFETY: the function's module is loaded, and `value` is writable.
        check("cuFuncGetAttribute", unsafe {
            sys::cuFuncGetAttribute(&mut value, attribute, function.0)
        })?;
        Ok(value.unsigned_abs())
    }

    pub fn set_function_attribute(
        &self,
        function: Function,
        attribute: CUfunction_attribute,
        value: u32,
    ) -> Result<(), Error> {
        let value = c_int::try_from(value).unwrap_or(c_int::MAX);
        // SAFETY: the function's module is loaded.
        check("cuFuncSetAttribute", unsafe {
            sys::cuFuncSetAttribute(function.0, attribute, value)
        })
    }

    /// The size of each parameter, or `None` from a driver too old to tell.
    pub fn param_sizes(&self, function: Function) -> Result<Option<Vec<usize>>, Error> {
        if self.card.driver.version < PARAM_INFO_VERSION {
            return Ok(None);
        }
        let mut sizes = Vec::new();
        loop {
            let (mut offset, mut size) = (0, 0);
            // SAFETY: this driver has the call, the function's module is loaded, and both results are writable.
            match unsafe {
                sys::cuFuncGetParamInfo(function.0, sizes.len(), &mut offset, &mut size)
            } {
                CUresult::CUDA_ERROR_INVALID_VALUE => return Ok(Some(sizes)),
                status => check("cuFuncGetParamInfo", status)?,
            }
            sizes.push(size);
        }
    }

    pub fn timer(&self) -> Result<Timer, Error> {
        let mut events = [ptr::null_mut(); 2];
        for event in &mut events {
            // SAFETY: `event` is writable, and flags of 0 allow timing.
            check("cuEventCreate", unsafe { sys::cuEventCreate(event, 0) })?;
        }
        Ok(Timer(events))
    }

    /// Launches on the default stream, and waits for the end. With a timer, gives the time on the GPU.
    pub fn launch(
        &self,
        function: Function,
        geometry: &Geometry,
        params: &[Vec<u8>],
        timer: Option<Timer>,
    ) -> Result<Option<Duration>, Error> {
        let mark = |index: usize| {
            let Some(Timer(events)) = timer else {
                return Ok(());
            };
            // SAFETY: the events are of this context.
            check("cuEventRecord", unsafe {
                sys::cuEventRecord(events[index], ptr::null_mut())
            })
        };
        let Geometry {
            grid: [gx, gy, gz],
            block: [bx, by, bz],
            dynamic_shared,
        } = *geometry;
        let mut pointers: Vec<*mut c_void> = params
            .iter()
            .map(|param| param.as_ptr().cast_mut().cast())
            .collect();
        let pointers = if pointers.is_empty() {
            ptr::null_mut()
        } else {
            pointers.as_mut_ptr()
        };
        let (stream, extra) = (ptr::null_mut(), ptr::null_mut());
        mark(0)?;
        // SAFETY: the driver only reads the parameters, before it returns. They were packed from the
        // kernel's signature, and checked against `param_sizes` where the driver has it.
        check("cuLaunchKernel", unsafe {
            sys::cuLaunchKernel(
                function.0,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                dynamic_shared,
                stream,
                pointers,
                extra,
            )
        })?;
        mark(1)?;
        // SAFETY: the call takes no arguments.
        check("cuCtxSynchronize", unsafe { sys::cuCtxSynchronize() })?;
        let Some(Timer([start, end])) = timer else {
            return Ok(None);
        };
        let mut ms = 0.0;
        // SAFETY: `ms` is writable, and both events are recorded and complete.
        check("cuEventElapsedTime", unsafe {
            sys::cuEventElapsedTime_v2(&mut ms, start, end)
        })?;
        Ok(Duration::try_from_secs_f32(ms / 1000.0).ok())
    }
}

impl Drop for Context {
    fn drop(&mut self) {
        // SAFETY: this undoes the one retain of `Card::enter`. It can only repeat a reported fault.
        let _ = unsafe { sys::cuDevicePrimaryCtxRelease_v2(self.card.device) };
    }
}

/// Returns what the process wrote to its standard output during `work`, where the driver puts a
/// kernel's `printf` text. The lock keeps this program's own threads out meanwhile.
pub fn capture_stdout<T>(work: impl FnOnce() -> T) -> io::Result<(T, String)> {
    let mut stdout = io::stdout().lock();
    stdout.flush()?;
    let original = File::from(stdout.as_fd().try_clone_to_owned()?);
    let mut capture = tempfile::tempfile()?;
    redirect_stdout(&capture)?;
    let result = work();
    redirect_stdout(&original)?;

    let mut printed = Vec::new();
    capture.rewind()?;
    capture.read_to_end(&mut printed)?;
    Ok((result, String::from_utf8_lossy(&printed).into_owned()))
}

fn redirect_stdout(to: &File) -> io::Result<()> {
    // SAFETY: a null stream flushes all of C's buffers, and `dup2` leaves both descriptors open.
    let [flushed, moved] = unsafe {
        [
            libc::fflush(ptr::null_mut()),
            libc::dup2(to.as_raw_fd(), libc::STDOUT_FILENO),
        ]
    };
    if flushed < 0 || moved < 0 {
        Err(io::Error::last_os_error())
    } else {
        Ok(())
    }
}
