//! For tests only: a library with libcuda's symbols, which refuses what NVIDIA documents that its driver
//! refuses, and runs kernels on kpipe's simulator. A run on it is not a run on a GPU.
//!
//! It shares no declarations with the launcher, so that a wrong constant there shows up here.
//! A test sets it up through the environment variables below.

mod driver;
mod events;
mod exports;
mod image;
mod status;
mod versions;
mod views;

pub use versions::install;

pub const DEVICE_NAME: &str = "kpipe's mock driver, NOT A GPU";

/// The compute capability, as in `86`. The default is 80, and 0 means that there is no device.
pub const CAPABILITY: &str = "KPIPE_MOCK_CUDA_CAPABILITY";
/// The driver's version, as in `12020`. The default is 13000.
pub const VERSION: &str = "KPIPE_MOCK_CUDA_VERSION";
/// A folder with PTX beside each cubin. The mock can't run machine code, so it runs that in its place.
pub const BUILT_FOLDER: &str = "KPIPE_MOCK_CUDA_BUILT_FOLDER";
/// A file that gets a line for each call: its name, then any arguments of interest.
pub const LOG: &str = "KPIPE_MOCK_CUDA_LOG";
/// The name of a call that is to fail.
pub const FAIL: &str = "KPIPE_MOCK_CUDA_FAIL";
/// The name of an entry that is never to finish.
pub const HANG: &str = "KPIPE_MOCK_CUDA_HANG";
/// A number to XOR into the first four bytes of the last allocation, after each launch.
pub const PLANT_BITS: &str = "KPIPE_MOCK_CUDA_PLANT_BITS";
/// Text that each launch prints besides its own.
pub const PLANT_TEXT: &str = "KPIPE_MOCK_CUDA_PLANT_TEXT";

fn setting<T: std::str::FromStr>(name: &str) -> Option<T> {
    std::env::var(name).ok()?.parse().ok()
}
