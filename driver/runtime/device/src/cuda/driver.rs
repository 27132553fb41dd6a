//! The CUDA driver API behind safe calls.

#![allow(unsafe_code)]

use std::ffi::{CString, c_int, c_void};
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{mem, ptr, thread};

pub use cudarc::driver::sys::{CUdevice_attribute, CUfunction_attribute, CUlimit, CUresult};
use cudarc::driver::sys::{CUjit_option, CUlaunchAttribute, CUlaunchAttributeID, CUlaunchConfig};

pub use super::calls::Error;
use super::calls::{self, Handle};
use crate::device::Geometry;
use crate::dispatch::Dispatch;

const JIT_LOG_BYTES: usize = 16 * 1024;
/// The first driver with `cuFuncGetParamInfo`.
const PARAM_INFO_VERSION: u32 = 12040;
/// A launch that may be cancelled is polled without a pause for this long, and then at this interval.
const POLL: Duration = Duration::from_millis(1);

/// A name with a NUL in it becomes the empty name, which the driver won't find.
fn c_name(name: &str) -> CString {
    CString::new(name).unwrap_or_default()
}

fn text_until_nul(bytes: &[u8]) -> String {
    String::from_utf8_lossy(bytes.split(|&byte| byte == 0).next().unwrap_or_default()).into_owned()
}

/// The initialized driver.
#[derive(Clone, Copy, Debug)]
pub struct Driver {
    /// 1000 * major + 10 * minor.
    version: u32,
}

impl Driver {
    /// `None` where libcuda is not installed.
    pub fn load() -> Result<Option<Self>, Error> {
        if !calls::is_installed() {
            return Ok(None);
        }
        let mut version = 0;
        // SAFETY: 0 is the only value of the flags, and `version` is writable.
        unsafe {
            calls::cuInit(0)?;
            calls::cuDriverGetVersion(&mut version)?;
        }
        let version = version.unsigned_abs();
        Ok(Some(Self { version }))
    }

    /// The major and minor number of the newest CUDA that it supports.
    pub fn release(self) -> (u32, u32) {
        (self.version / 1000, self.version % 1000 / 10)
    }

    pub fn first_device(self) -> Result<Option<Card>, Error> {
        let (mut count, mut device) = (0, 0);
        // SAFETY: `count` is writable.
        unsafe { calls::cuDeviceGetCount(&mut count) }?;
        if count == 0 {
            return Ok(None);
        }
        // SAFETY: `device` is writable.
        unsafe { calls::cuDeviceGet(&mut device, 0) }?;
        Ok(Some(Card {
            driver: self,
            device,
        }))
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Card {
    pub driver: Driver,
    device: c_int,
}

impl Card {
    pub fn name(self) -> Result<String, Error> {
        let mut name = [0_u8; 256];
        // SAFETY: the driver writes no more than the length that it is given.
        unsafe { calls::cuDeviceGetName(name.as_mut_ptr(), name.len() as c_int, self.device) }?;
        Ok(text_until_nul(&name))
    }

    pub fn attribute(self, attribute: CUdevice_attribute) -> Result<u32, Error> {
        let mut value = 0;
        // SAFETY: `value` is writable.
        unsafe { calls::cuDeviceGetAttribute(&mut value, attribute, self.device) }?;
        Ok(value.unsigned_abs())
    }

    pub fn memory_bytes(self) -> Result<usize, Error> {
        let mut bytes = 0;
        // SAFETY: `bytes` is writable.
        unsafe { calls::cuDeviceTotalMem(&mut bytes, self.device) }?;
        Ok(bytes)
    }

    /// Makes the card's primary context current on this thread.
    pub fn enter(self) -> Result<Context, Error> {
        let mut handle = Handle::default();
        // SAFETY: `handle` is writable.
        unsafe { calls::cuDevicePrimaryCtxRetain(&mut handle, self.device) }?;
        let context = Context {
            card: self,
            handle,
            is_abandoned: false,
        };
        context.make_current().map(|()| context)
    }
}

/// Its modules and memory go with its last user.
pub struct Context {
    card: Card,
    handle: Handle,
    /// A cancelled kernel still runs, so a call that waits for the GPU may never return.
    pub is_abandoned: bool,
}

/// Two CUDA events, valid as long as their context.
#[derive(Clone, Copy)]
pub struct Timer([Handle; 2]);

pub struct Module(Handle);

/// Borrows its module, which so can't be unloaded.
#[derive(Clone, Copy)]
pub struct Function<'m>(Handle, std::marker::PhantomData<&'m Module>);

/// How the wait for a launch ended.
pub enum Waited {
    /// With the time on the GPU, if there was a timer.
    Finished(Option<Duration>),
    Cancelled,
}

impl Context {
    pub fn make_current(&self) -> Result<(), Error> {
        // SAFETY: the handle is retained.
        unsafe { calls::cuCtxSetCurrent(self.handle) }
    }

    pub fn set_limit(&self, limit: CUlimit, bytes: usize) -> Result<(), Error> {
        // SAFETY: the call takes no pointers.
        unsafe { calls::cuCtxSetLimit(limit, bytes) }
    }

    /// Loads PTX or a whole cubin. A failure comes with the driver's log.
    pub fn load(
        &self,
        image: &[u8],
        max_registers: Option<u32>,
    ) -> Result<Module, (Error, String)> {
        let image = [image, &[0]].concat();
        let (mut errors, mut info) = (vec![0_u8; JIT_LOG_BYTES], vec![0_u8; JIT_LOG_BYTES]);
        // A number is passed in the pointer itself.
        let number = ptr::without_provenance_mut::<c_void>;
        let log_size = number(JIT_LOG_BYTES);
        let logs = [
            (
                CUjit_option::CU_JIT_ERROR_LOG_BUFFER,
                errors.as_mut_ptr().cast(),
            ),
            (CUjit_option::CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES, log_size),
            (
                CUjit_option::CU_JIT_INFO_LOG_BUFFER,
                info.as_mut_ptr().cast(),
            ),
            (CUjit_option::CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES, log_size),
        ];
        let cap =
            max_registers.map(|most| (CUjit_option::CU_JIT_MAX_REGISTERS, number(most as usize)));
        let (mut options, mut values): (Vec<_>, Vec<_>) = logs.into_iter().chain(cap).unzip();
        let mut module = Handle::default();
        // SAFETY: the image ends in the NUL that PTX needs, and each log is as long as its option says.
        let loaded = unsafe {
            calls::cuModuleLoadDataEx(
                &mut module,
                image.as_ptr(),
                options.len() as u32,
                options.as_mut_ptr(),
                values.as_mut_ptr(),
            )
        };
        match loaded {
            Ok(()) => Ok(Module(module)),
            Err(error) => Err((
                error,
                [text_until_nul(&errors), text_until_nul(&info)].join("\n"),
            )),
        }
    }

    pub fn unload(&self, module: Module) -> Result<(), Error> {
        // SAFETY: the module is loaded, and this consumes its only handle.
        unsafe { calls::cuModuleUnload(module.0) }
    }

    pub fn function<'m>(&self, module: &'m Module, name: &str) -> Result<Function<'m>, Error> {
        let (mut function, name) = (Handle::default(), c_name(name));
        // SAFETY: the module is loaded, the name is a C string, and `function` is writable.
        unsafe { calls::cuModuleGetFunction(&mut function, module.0, name.as_ptr()) }?;
        Ok(Function(function, std::marker::PhantomData))
    }

    pub fn global(&self, module: &Module, name: &str) -> Result<(u64, u64), Error> {
        let (mut address, mut size, name) = (0, 0, c_name(name));
        // SAFETY: the module is loaded, the name is a C string, and both results are writable.
        unsafe { calls::cuModuleGetGlobal(&mut address, &mut size, module.0, name.as_ptr()) }?;
        Ok((address, size as u64))
    }

    pub fn alloc(&self, bytes: usize) -> Result<u64, Error> {
        let mut address = 0;
        // SAFETY: `address` is writable. The driver refuses a size of 0.
        unsafe { calls::cuMemAlloc(&mut address, bytes.max(1)) }?;
        Ok(address)
    }

    pub fn free(&self, address: u64) -> Result<(), Error> {
        // SAFETY: the driver checks a device's address itself.
        unsafe { calls::cuMemFree(address) }
    }

    pub fn write(&self, address: u64, bytes: &[u8]) -> Result<(), Error> {
        // SAFETY: the driver has read the slice when it returns, and checks the device's side itself.
        unsafe { calls::cuMemcpyHtoD(address, bytes.as_ptr(), bytes.len()) }
    }

    pub fn read(&self, address: u64, into: &mut [u8]) -> Result<(), Error> {
        // SAFETY: the driver has filled the slice when it returns, and checks the device's side itself.
        unsafe { calls::cuMemcpyDtoH(into.as_mut_ptr(), address, into.len()) }
    }

    pub fn function_attribute(
        &self,
        function: Function,
        attribute: CUfunction_attribute,
    ) -> Result<u32, Error> {
        let mut value = 0;
        // SAFETY: the function's module is loaded, and `value` is writable.
        unsafe { calls::cuFuncGetAttribute(&mut value, attribute, function.0) }?;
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
        unsafe { calls::cuFuncSetAttribute(function.0, attribute, value) }
    }

    /// The size of each parameter, or `None` from a driver too old to tell.
    pub fn param_sizes(&self, function: Function) -> Result<Option<Vec<usize>>, Error> {
        if self.card.driver.version < PARAM_INFO_VERSION {
            return Ok(None);
        }
        let mut sizes = Vec::new();
        loop {
            let (mut offset, mut size) = (0, 0);
            // SAFETY: the function's module is loaded, and both results are writable.
            match unsafe {
                calls::cuFuncGetParamInfo(function.0, sizes.len(), &mut offset, &mut size)
            } {
                Ok(()) => sizes.push(size),
                Err(error) if error.is(CUresult::CUDA_ERROR_INVALID_VALUE) => {
                    return Ok(Some(sizes));
                }
                Err(error) => return Err(error),
            }
        }
    }

    pub fn timer(&self) -> Result<Timer, Error> {
        let mut events = [Handle::default(); 2];
        for event in &mut events {
            // SAFETY: `event` is writable, and flags of 0 allow timing.
            unsafe { calls::cuEventCreate(event, 0) }?;
        }
        Ok(Timer(events))
    }

    /// Launches on the default stream, and waits for the end.
    pub fn launch(
        &self,
        function: Function,
        dispatch: &Dispatch,
        timer: Option<Timer>,
    ) -> Result<Waited, Error> {
        let mark = |index: usize| match timer {
            // SAFETY: the events are of this context.
            Some(Timer(events)) => unsafe {
                calls::cuEventRecord(events[index], Handle::default())
            },
            None => Ok(()),
        };
        mark(0)?;
        start(function, dispatch)?;
        mark(1)?;
        if dispatch
            .controls
            .cancel
            .is_some_and(is_cancelled_before_the_end)
        {
            return Ok(Waited::Cancelled);
        }
        // SAFETY: the call takes no arguments.
        unsafe { calls::cuCtxSynchronize() }?;
        let Some(Timer([start, end])) = timer else {
            return Ok(Waited::Finished(None));
        };
        let mut ms = 0.0;
        // SAFETY: `ms` is writable, and both events are recorded and complete.
        unsafe { calls::cuEventElapsedTime(&mut ms, start, end) }?;
        Ok(Waited::Finished(
            Duration::try_from_secs_f32(ms / 1000.0).ok(),
        ))
    }
}

fn start(function: Function, dispatch: &Dispatch) -> Result<(), Error> {
    let Geometry {
        grid: [gx, gy, gz],
        block: [bx, by, bz],
        dynamic_shared,
    } = dispatch.geometry;
    let pointer = |param: &Vec<u8>| param.as_ptr().cast_mut().cast::<c_void>();
    let mut pointers: Vec<_> = dispatch.params.iter().map(pointer).collect();
    let params = if pointers.is_empty() {
        ptr::null_mut()
    } else {
        pointers.as_mut_ptr()
    };
    let extra = ptr::null_mut();
    let mut attributes = launch_attributes(dispatch);
    if attributes.is_empty() {
        let stream = Handle::default();
        // SAFETY: the driver only reads the parameters, before it returns. They were packed from the
        // kernel's signature, and checked against `param_sizes` where the driver has it.
        return unsafe {
            calls::cuLaunchKernel(
                function.0,
                gx,
                gy,
                gz,
                bx,
                by,
                bz,
                dynamic_shared,
                stream,
                params,
                extra,
            )
        };
    }
    let config = CUlaunchConfig {
        gridDimX: gx,
        gridDimY: gy,
        gridDimZ: gz,
        blockDimX: bx,
        blockDimY: by,
        blockDimZ: bz,
        sharedMemBytes: dynamic_shared,
        hStream: ptr::null_mut(),
        attrs: attributes.as_mut_ptr(),
        numAttrs: attributes.len() as u32,
    };
    // SAFETY: likewise, and there are as many attributes as the configuration says.
    unsafe { calls::cuLaunchKernelEx(&config, function.0, params, extra) }
}

fn launch_attributes(dispatch: &Dispatch) -> Vec<CUlaunchAttribute> {
    let blank = |id| CUlaunchAttribute {
        id,
        pad: [0; 4],
        // SAFETY: any bytes are a valid union.
        value: unsafe { mem::zeroed() },
    };
    let mut attributes = Vec::new();
    if dispatch.options.cooperative {
        let mut attribute = blank(CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_COOPERATIVE);
        attribute.value.cooperative = 1;
        attributes.push(attribute);
    }
    if let Some([x, y, z]) = dispatch.options.cluster {
        let mut attribute = blank(CUlaunchAttributeID::CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION);
        attribute.value.clusterDim.x = x;
        attribute.value.clusterDim.y = y;
        attribute.value.clusterDim.z = z;
        attributes.push(attribute);
    }
    attributes
}

/// A kernel's fault ends the wait too. The next call reports it.
fn is_cancelled_before_the_end(cancel: &AtomicBool) -> bool {
    let began = Instant::now();
    // SAFETY: a null handle is the default stream.
    let query = || unsafe { calls::cuStreamQuery(Handle::default()) };
    while query().is_err_and(|error| error.is(CUresult::CUDA_ERROR_NOT_READY)) {
        if cancel.load(Ordering::Relaxed) {
            return true;
        }
        if began.elapsed() > POLL {
            thread::sleep(POLL);
        }
    }
    false
}

impl Drop for Context {
    fn drop(&mut self) {
        if !self.is_abandoned {
            // SAFETY: this undoes the one retain of `Card::enter`. It can only repeat a reported fault.
            let _ = unsafe { calls::cuDevicePrimaryCtxRelease(self.card.device) };
        }
    }
}
