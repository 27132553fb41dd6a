//! The C functions. Their callers promise valid pointers, as they do to the real driver.

#![allow(unsafe_code)]

use std::ffi::{CStr, c_char, c_void};
use std::fs::OpenOptions;
use std::io::Write;
use std::slice;
use std::sync::{LazyLock, Mutex};

use kpipe_sim::LaunchShape;

use crate::driver::{Attributes, Driver, MAX_DYNAMIC_SHARED_ATTRIBUTE};
use crate::image::{ELF_HEADER_BYTES, ELF_MAGIC, elf_length};
use crate::status::{self, Status, require};
use crate::{CAPABILITY, DEVICE_NAME, FAIL, LOG, VERSION, setting, versions};

const CLOCK_RATE_ATTRIBUTE: u32 = 13;
const MULTIPROCESSORS_ATTRIBUTE: u32 = 16;
const CAPABILITY_MAJOR_ATTRIBUTE: u32 = 75;
const CAPABILITY_MINOR_ATTRIBUTE: u32 = 76;
const COOPERATIVE_ATTRIBUTE: u32 = 2;
const CLUSTER_ATTRIBUTE: u32 = 4;
const MAX_REGISTERS_OPTION: u32 = 0;
const ERROR_LOG_OPTION: u32 = 5;
const ERROR_LOG_SIZE_OPTION: u32 = 6;

static DRIVER: LazyLock<Mutex<Driver>> = LazyLock::new(|| {
    Mutex::new(Driver::new(
        setting(CAPABILITY).unwrap_or(80),
        setting(VERSION).unwrap_or(13000),
    ))
});

/// Logs a call, and makes it unless it is the one to fail.
pub fn call(line: &str, body: impl FnOnce(&mut Driver) -> Result<(), Status>) -> u32 {
    if let Some(path) = setting::<String>(LOG) {
        let mut log = OpenOptions::new()
            .create(true)
            .append(true)
            .open(path)
            .expect("the log opens");
        writeln!(log, "{line}").expect("the log takes a line");
    }
    if setting::<String>(FAIL).as_deref() == line.split(' ').next() {
        return Status::Unknown as u32;
    }
    body(&mut DRIVER.lock().expect("no call has panicked"))
        .map_or_else(|status| status as u32, |()| 0)
}

/// Where the mock was not installed for its version, it still exports the call.
pub fn assert_exported(driver: &Driver, name: &str) {
    assert!(
        versions::has(driver.version, name),
        "a driver this old has no {name}"
    );
}

pub fn store<T>(place: Option<&mut T>, value: T) -> Result<(), Status> {
    *place.ok_or(Status::InvalidValue)? = value;
    Ok(())
}

/// Writes as much of a text as fits, and a NUL.
fn store_text(buffer: &mut [u8], text: &str) {
    let length = text.len().min(buffer.len() - 1);
    buffer[..length].copy_from_slice(&text.as_bytes()[..length]);
    buffer[length] = 0;
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorName(code: u32, name: Option<&mut *const c_char>) -> u32 {
    let stored = status::name(code)
        .ok_or(Status::InvalidValue)
        .and_then(|known| store(name, known.as_ptr()));
    stored.map_or_else(|status| status as u32, |()| 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuGetErrorString(_code: u32, text: Option<&mut *const c_char>) -> u32 {
    store(text, c"says the mock driver".as_ptr()).map_or_else(|status| status as u32, |()| 0)
}

#[unsafe(no_mangle)]
extern "C" fn cuInit(flags: u32) -> u32 {
    call("cuInit", |driver| driver.init(flags))
}

#[unsafe(no_mangle)]
extern "C" fn cuDriverGetVersion(version: Option<&mut u32>) -> u32 {
    call("cuDriverGetVersion", |driver| {
        store(version, driver.version)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetCount(count: Option<&mut i32>) -> u32 {
    call("cuDeviceGetCount", |driver| {
        driver.device(0).and_then(|_| store(count, 1))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGet(device: Option<&mut i32>, ordinal: i32) -> u32 {
    call("cuDeviceGet", |driver| {
        driver.device(ordinal).and_then(|_| store(device, ordinal))
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuDeviceGetName(name: *mut u8, length: i32, device: i32) -> u32 {
    call("cuDeviceGetName", |driver| {
        driver.device(device)?;
        require(!name.is_null() && length > 0, Status::InvalidValue)?;
        // SAFETY: the caller gives a buffer of this length.
        store_text(
            unsafe { slice::from_raw_parts_mut(name, length as usize) },
            DEVICE_NAME,
        );
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceGetAttribute(value: Option<&mut u32>, attribute: u32, device: i32) -> u32 {
    call("cuDeviceGetAttribute", |driver| match attribute {
        CAPABILITY_MAJOR_ATTRIBUTE => store(value, driver.device(device)? / 10),
        CAPABILITY_MINOR_ATTRIBUTE => store(value, driver.device(device)? % 10),
        CLOCK_RATE_ATTRIBUTE => store(value, 1_500_000),
        MULTIPROCESSORS_ATTRIBUTE => store(value, 4),
        _ => Err(Status::InvalidValue),
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDeviceTotalMem_v2(bytes: Option<&mut usize>, device: i32) -> u32 {
    call("cuDeviceTotalMem", |driver| {
        driver.device(device)?;
        store(bytes, crate::driver::MEMORY_BYTES)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRetain(context: Option<&mut usize>, device: i32) -> u32 {
    call("cuDevicePrimaryCtxRetain", |driver| {
        store(context, driver.retain(device)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuDevicePrimaryCtxRelease_v2(device: i32) -> u32 {
    call("cuDevicePrimaryCtxRelease", |driver| driver.release(device))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetCurrent(context: usize) -> u32 {
    call("cuCtxSetCurrent", |driver| driver.set_current(context))
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSetLimit(limit: u32, bytes: usize) -> u32 {
    call(&format!("cuCtxSetLimit {limit} {bytes}"), |driver| {
        driver.current()?.set_limit(limit, bytes)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuCtxSynchronize() -> u32 {
    // A kernel's text goes through C's buffered standard output, and is left there unflushed.
    let print = |text: &str| {
        // SAFETY: the precision keeps `printf` within the text.
        unsafe { libc::printf(c"%.*s".as_ptr(), text.len() as i32, text.as_ptr()) };
    };
    call("cuCtxSynchronize", |driver| {
        while driver.current().is_ok_and(|context| context.hangs) {
            std::thread::park();
        }
        driver.synchronize(print)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuStreamQuery(stream: *const c_void) -> u32 {
    call("cuStreamQuery", |driver| {
        require(stream.is_null(), Status::InvalidHandle)?;
        require(!driver.current()?.hangs, Status::NotReady)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuModuleUnload(module: usize) -> u32 {
    call("cuModuleUnload", |driver| driver.current()?.unload(module))
}

#[unsafe(no_mangle)]
extern "C" fn cuMemFree_v2(address: u64) -> u32 {
    call("cuMemFree", |driver| driver.current()?.free(address))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleLoadDataEx(
    module: Option<&mut usize>,
    image: *const u8,
    count: u32,
    options: *const u32,
    values: *const *mut u8,
) -> u32 {
    // SAFETY: both lists hold `count` entries.
    let option = |wanted| unsafe {
        (0..count as usize)
            .find(|&index| *options.add(index) == wanted)
            .map(|index| *values.add(index))
    };
    let cap = option(MAX_REGISTERS_OPTION).map(|most| format!(" max-registers {}", most.addr()));
    call(
        &format!("cuModuleLoadDataEx{}", cap.unwrap_or_default()),
        |driver| {
            require(!image.is_null(), Status::InvalidValue)?;
            // SAFETY: an image is a C string, or an ELF file, which holds a NUL and as many bytes as it says.
            let image = unsafe {
                match CStr::from_ptr(image.cast()).to_bytes() {
                    text if !text.starts_with(ELF_MAGIC) => text,
                    _ => slice::from_raw_parts(
                        image,
                        elf_length(slice::from_raw_parts(image, ELF_HEADER_BYTES)),
                    ),
                }
            };
            let handle = driver.current()?.load(image).map_err(|(status, text)| {
                if let Some((log, size)) =
                    option(ERROR_LOG_OPTION).zip(option(ERROR_LOG_SIZE_OPTION))
                {
                    // SAFETY: the one option gives the length of the other's buffer.
                    store_text(
                        unsafe { slice::from_raw_parts_mut(log, size.addr()) },
                        &text,
                    );
                }
                status
            })?;
            store(module, handle)
        },
    )
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetFunction(
    function: Option<&mut usize>,
    module: usize,
    name: *const c_char,
) -> u32 {
    // SAFETY: the name is a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    call("cuModuleGetFunction", |driver| {
        store(function, driver.current()?.find_function(module, &name)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuModuleGetGlobal_v2(
    address: Option<&mut u64>,
    size: Option<&mut u64>,
    module: usize,
    name: *const c_char,
) -> u32 {
    // SAFETY: the name is a C string.
    let name = unsafe { CStr::from_ptr(name) }.to_string_lossy();
    call("cuModuleGetGlobal", |driver| {
        let found = driver.current()?.global(module, &name)?;
        // Either may be null, but not both.
        store(address, found.0).or(store(size, found.1))
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuMemAlloc_v2(address: Option<&mut u64>, bytes: usize) -> u32 {
    call("cuMemAlloc", |driver| {
        store(address, driver.current()?.alloc(bytes)?)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyHtoD_v2(to: u64, from: *const u8, bytes: usize) -> u32 {
    // SAFETY: the caller gives this many bytes.
    let from = unsafe { slice::from_raw_parts(from, bytes) };
    call("cuMemcpyHtoD", |driver| driver.current()?.write(to, from))
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuMemcpyDtoH_v2(to: *mut u8, from: u64, bytes: usize) -> u32 {
    // SAFETY: the caller gives room for this many bytes.
    let to = unsafe { slice::from_raw_parts_mut(to, bytes) };
    call("cuMemcpyDtoH", |driver| driver.current()?.read(from, to))
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetAttribute(value: Option<&mut u32>, attribute: u32, function: usize) -> u32 {
    call("cuFuncGetAttribute", |driver| {
        require(
            attribute == MAX_DYNAMIC_SHARED_ATTRIBUTE,
            Status::InvalidValue,
        )?;
        store(
            value,
            driver.current()?.function(function)?.max_dynamic_shared,
        )
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncSetAttribute(function: usize, attribute: u32, value: u32) -> u32 {
    call("cuFuncSetAttribute", |driver| {
        require(
            attribute == MAX_DYNAMIC_SHARED_ATTRIBUTE,
            Status::InvalidValue,
        )?;
        driver.current()?.allow_dynamic_shared(function, value)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuFuncGetParamInfo(
    function: usize,
    index: usize,
    offset: Option<&mut usize>,
    size: Option<&mut usize>,
) -> u32 {
    call("cuFuncGetParamInfo", |driver| {
        assert_exported(driver, "cuFuncGetParamInfo");
        let params = driver.current()?.function(function)?.params();
        let param = params.get(index).ok_or(Status::InvalidValue)?;
        if let Some(size) = size {
            *size = param.len();
        }
        store(offset, param.start)
    })
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernel(
    function: usize,
    grid_x: u32,
    grid_y: u32,
    grid_z: u32,
    block_x: u32,
    block_y: u32,
    block_z: u32,
    dynamic_shared: u32,
    stream: *const c_void,
    pointers: *const *const u8,
    extra: *const c_void,
) -> u32 {
    let config = LaunchConfig {
        grid: [grid_x, grid_y, grid_z],
        block: [block_x, block_y, block_z],
        dynamic_shared,
        stream,
        attributes: std::ptr::null(),
        attribute_count: 0,
    };
    // SAFETY: the caller gives the kernel's parameters.
    call("cuLaunchKernel", |driver| unsafe {
        launch(driver, &config, function, pointers, extra)
    })
}

#[repr(C)]
struct LaunchConfig {
    grid: [u32; 3],
    block: [u32; 3],
    dynamic_shared: u32,
    stream: *const c_void,
    attributes: *const LaunchAttribute,
    attribute_count: u32,
}

#[repr(C, align(8))]
struct LaunchAttribute {
    id: u32,
    padding: u32,
    value: [u32; 16],
}

#[unsafe(no_mangle)]
unsafe extern "C" fn cuLaunchKernelEx(
    config: &LaunchConfig,
    function: usize,
    pointers: *const *const u8,
    extra: *const c_void,
) -> u32 {
    call("cuLaunchKernelEx", |driver| {
        assert_exported(driver, "cuLaunchKernelEx");
        // SAFETY: the caller gives the kernel's parameters, and the attributes that it counts.
        unsafe { launch(driver, config, function, pointers, extra) }
    })
}

unsafe fn launch(
    driver: &mut Driver,
    config: &LaunchConfig,
    function: usize,
    pointers: *const *const u8,
    extra: *const c_void,
) -> Result<(), Status> {
    let context = driver.current()?;
    let layout = context.function(function)?.params();
    require(config.stream.is_null(), Status::InvalidHandle)?;
    require(
        extra.is_null() && (layout.is_empty() || !pointers.is_null()),
        Status::InvalidValue,
    )?;
    let mut params = Vec::new();
    for (index, param) in layout.iter().enumerate() {
        // SAFETY: there is a pointer for each parameter, to as many bytes as the kernel declares.
        params.push(unsafe { slice::from_raw_parts(*pointers.add(index), param.len()) }.to_vec());
    }
    let mut attributes = Attributes::default();
    for index in 0..config.attribute_count as usize {
        // SAFETY: there are as many attributes as the configuration says.
        let LaunchAttribute { id, value, .. } = unsafe { &*config.attributes.add(index) };
        match *id {
            COOPERATIVE_ATTRIBUTE => attributes.cooperative = value[0] != 0,
            CLUSTER_ATTRIBUTE => attributes.cluster = Some([value[0], value[1], value[2]]),
            _ => return Err(Status::InvalidValue),
        }
    }
    let shape = LaunchShape {
        grid: config.grid,
        block: config.block,
        dynamic_shared: config.dynamic_shared,
    };
    context.launch(function, &shape, &params, attributes)
}

#[unsafe(no_mangle)]
extern "C" fn cuEventCreate(event: Option<&mut usize>, flags: u32) -> u32 {
    call("cuEventCreate", |driver| {
        require(flags == 0, Status::InvalidValue)?;
        store(event, driver.current()?.events.create())
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventRecord(event: usize, stream: *const c_void) -> u32 {
    call("cuEventRecord", |driver| {
        require(stream.is_null(), Status::InvalidHandle)?;
        driver.current()?.events.record(event)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventElapsedTime(ms: Option<&mut f32>, start: usize, end: usize) -> u32 {
    call("cuEventElapsedTime", |driver| {
        store(ms, driver.current()?.events.elapsed_ms(start, end)?)
    })
}

#[unsafe(no_mangle)]
extern "C" fn cuEventElapsedTime_v2(ms: Option<&mut f32>, start: usize, end: usize) -> u32 {
    call("cuEventElapsedTime", |driver| {
        assert_exported(driver, "cuEventElapsedTime_v2");
        store(ms, driver.current()?.events.elapsed_ms(start, end)?)
    })
}
