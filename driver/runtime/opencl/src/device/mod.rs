//! The platform's one device: the GPU where there is one, but the simulator under `kpipe exec`.

mod queries;

use std::sync::LazyLock;
use std::time::Instant;
use std::{env, thread};

use kpipe_formats::arch::{Arch, Limits};
use kpipe_formats::code::Code;
use opencl_sys::*;
pub use queries::info;

use crate::c::{self, In, Out};
use crate::handle::Raw;
use crate::report::{self, COMMAND};
use crate::{Result, platform, require};

/// `sim` chooses the simulator even where there is a GPU.
const CHOICE_VARIABLE: &str = "KPIPE_OPENCL_DEVICE";
/// For a program whose kernels overrun their buffers, and get away with it on other platforms.
const PADDING_VARIABLE: &str = "KPIPE_OPENCL_PADDING";
const MOST_SIMULATED_BYTES: u64 = 8 << 30;

pub const SUB_GROUP_SIZE: usize = 32;
pub const LOCAL_BYTES: u64 = Limits::STATIC_SHARED_BYTES as u64;
/// Of a sub-buffer's origin, in bytes: that of `long16`.
pub const BASE_ALIGNMENT: usize = 128;
/// The most pixels along an axis of a 1D or a 2D image.
pub const IMAGE_SIDE: usize = 1 << 15;
/// The same for a 3D image, and the most layers of an array.
pub const IMAGE_DEPTH: usize = 1 << 11;
pub const IMAGE_BUFFER_PIXELS: usize = 1 << 24;

pub static DEVICE: LazyLock<Device> =
    LazyLock::new(|| Device::gpu().unwrap_or_else(Device::simulator));

pub struct Device {
    pub handle: Raw,
    pub is_gpu: bool,
    pub arch: Arch,
    name: String,
    memory_bytes: u64,
    compute_units: u32,
    megahertz: u32,
}

impl Device {
    fn gpu() -> Option<Self> {
        if COMMAND.is_some() || env::var_os(CHOICE_VARIABLE).is_some_and(|choice| choice == "sim") {
            return None;
        }
        let gpu = kpipe_device::probe_gpu().ok()?;
        let capacity = gpu.capacity().ok()?;
        Some(Self {
            handle: Raw(c::new_cell()),
            is_gpu: true,
            arch: gpu.arch,
            name: gpu.name,
            memory_bytes: capacity.memory_bytes,
            compute_units: capacity.multiprocessors,
            megahertz: capacity.megahertz,
        })
    }

    fn simulator() -> Self {
        let arch = COMMAND.as_ref().map_or(Arch::Sm90, |(it, _)| it.arch);
        Self {
            handle: Raw(c::new_cell()),
            is_gpu: false,
            arch,
            name: format!("kpipe simulator ({arch})"),
            memory_bytes: MOST_SIMULATED_BYTES.min(c::process::machine_memory_bytes() / 2),
            compute_units: thread::available_parallelism().map_or(1, |cores| cores.get() as u32),
            // It has no clock, and programs divide by this.
            megahertz: 1000,
        }
    }

    pub fn most_allocation_bytes(&self) -> u64 {
        self.memory_bytes / 4
    }

    /// A GPU is left alone until a program makes a context for it.
    pub fn open(&self) -> Result<kpipe_library::Device> {
        if !self.is_gpu {
            return Ok(kpipe_library::Device::sim());
        }
        kpipe_library::Device::cuda().map_err(|error| {
            let reasons = error.diagnostics().iter();
            report::tell(reasons.map(|reason| Code::NoDevice.error(&reason.message)));
            CL_DEVICE_NOT_AVAILABLE
        })
    }
}

/// How many spare bytes follow each buffer and each `local` argument.
pub fn padding() -> u32 {
    static BYTES: LazyLock<u32> = LazyLock::new(|| {
        let text = env::var(PADDING_VARIABLE).ok().filter(|it| !it.is_empty());
        text.map_or(0, |text| {
            text.parse().unwrap_or_else(|_| {
                let message = format!("{PADDING_VARIABLE} is `{text}`, not a number of bytes");
                report::tell([Code::BadFlag.error(message)]);
                0
            })
        })
    });
    *BYTES
}

/// The device's clock, and the host's too, in nanoseconds.
pub fn now() -> u64 {
    static START: LazyLock<Instant> = LazyLock::new(Instant::now);
    // Programs take zero for a time that was not recorded.
    START.elapsed().as_nanos() as u64 + 1
}

pub fn check(device: Raw) -> Result<()> {
    require(device == DEVICE.handle, CL_INVALID_DEVICE)
}

/// An empty list stands for all devices.
pub fn check_list(count: u32, devices: In<Raw>) -> Result<()> {
    require(devices.is_null() == (count == 0), CL_INVALID_VALUE)?;
    let devices = devices.list(count as usize).unwrap_or_default();
    devices.into_iter().try_for_each(check)
}

/// The simulator counts as a GPU, since programs tune their kernels by the type.
pub fn check_type(wanted: cl_device_type) -> Result<()> {
    const OURS: cl_device_type = CL_DEVICE_TYPE_DEFAULT | CL_DEVICE_TYPE_GPU;
    const KNOWN: cl_device_type =
        OURS | CL_DEVICE_TYPE_CPU | CL_DEVICE_TYPE_ACCELERATOR | CL_DEVICE_TYPE_CUSTOM;
    // Programs also mask bits out of `CL_DEVICE_TYPE_ALL`.
    require(wanted & KNOWN != 0, CL_INVALID_DEVICE_TYPE)?;
    require(wanted & OURS != 0, CL_DEVICE_NOT_FOUND)
}

pub fn ids(
    platform: Raw,
    wanted: cl_device_type,
    room: u32,
    list: Out<Raw>,
    count: Out<u32>,
) -> Result<()> {
    platform::check_unless_null(platform)?;
    platform::check_room(room, list, count)?;
    check_type(wanted).inspect_err(|_| count.set(0))?;
    list.set(DEVICE.handle);
    count.set(1);
    Ok(())
}

pub fn host_timer(device: Raw, host: Out<u64>) -> Result<()> {
    both_timers(device, host, host)
}

pub fn both_timers(device: Raw, own: Out<u64>, host: Out<u64>) -> Result<()> {
    check(device)?;
    require(!own.is_null() && !host.is_null(), CL_INVALID_VALUE)?;
    let time = now();
    own.set(time);
    host.set(time);
    Ok(())
}
