//! A [`Device`] by its addresses and modules, for kpipe's OpenCL platform. It may change in any release.

use kpipe_device::ModuleId;
use kpipe_formats::diagnostic::Finding;

use crate::device::Garbage;
use crate::{Device, Diagnostic, Error};

/// Has the device alone for the length of `work`, with the simulator's threads if `is_parallel`.
pub fn with<T: Send>(
    device: &Device,
    is_parallel: bool,
    work: impl FnOnce(&mut dyn kpipe_device::Device) -> T + Send,
) -> Result<T, Error> {
    device.with(|state| state.run(is_parallel, work))
}

/// Waits for no launch.
pub fn free(device: &Device, address: u64) {
    device.discard(Garbage::Memory(address));
}

/// Waits for no launch.
pub fn unload(device: &Device, module: ModuleId) {
    device.discard(Garbage::Module(module));
}

pub fn typed(findings: impl IntoIterator<Item: Into<Finding>>) -> Vec<Diagnostic> {
    crate::error::typed(findings)
}
