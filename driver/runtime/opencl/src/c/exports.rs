//! The three symbols that a loader looks for. It reaches all else through the table.

use opencl_sys::cl_int;

use super::shims::guarded_status;
use super::table::TABLE;
use super::{Out, Text};
use crate::handle::Raw;
use crate::platform;

#[unsafe(no_mangle)]
extern "C" fn clIcdGetPlatformIDsKHR(room: u32, list: Out<Raw>, count: Out<u32>) -> cl_int {
    guarded_status(|| platform::ids(room, list, count))
}

#[unsafe(no_mangle)]
extern "C" fn clGetPlatformInfo(
    platform: Raw,
    name: u32,
    room: usize,
    value: Out<u8>,
    size: Out<usize>,
) -> cl_int {
    guarded_status(|| platform::info(platform, name)?.deliver(room, value, size))
}

#[unsafe(no_mangle)]
extern "C" fn clGetExtensionFunctionAddress(name: Text) -> usize {
    extension_function(name).unwrap_or(0)
}

/// Its address.
pub fn extension_function(name: Text) -> Option<usize> {
    let function = match &name.bytes()?[..] {
        b"clIcdGetPlatformIDsKHR" => TABLE.clGetPlatformIDs? as *const (),
        b"clGetPlatformInfo" => TABLE.clGetPlatformInfo? as *const (),
        b"clGetKernelSubGroupInfoKHR" => TABLE.clGetKernelSubGroupInfo? as *const (),
        _ => return None,
    };
    Some(function.expose_provenance())
}
