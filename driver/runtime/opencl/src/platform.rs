//! The platform.

use std::sync::LazyLock;

use opencl_sys::*;

use crate::c::{self, Out, Text};
use crate::handle::Raw;
use crate::info::{Info, version};
use crate::{Result, require};

pub const NAME: &str = "kpipe";
pub const RELEASE: &str = env!("CARGO_PKG_VERSION");
pub const PROFILE: &str = "FULL_PROFILE";
pub const ICD_EXTENSION: &str = "cl_khr_icd";

pub static HANDLE: LazyLock<Raw> = LazyLock::new(|| Raw(c::new_cell()));

pub fn version_text() -> String {
    format!("OpenCL 3.0 {NAME} {RELEASE}")
}

pub fn check(platform: Raw) -> Result<()> {
    require(platform == *HANDLE, CL_INVALID_PLATFORM)
}

/// Some calls leave it to the platform what null means.
pub fn check_unless_null(platform: Raw) -> Result<()> {
    require(platform.is_null(), CL_INVALID_PLATFORM).or_else(|_| check(platform))
}

/// Checks the arguments of a call that lists handles.
pub fn check_room(room: u32, list: Out<Raw>, count: Out<u32>) -> Result<()> {
    let is_sound = if list.is_null() {
        !count.is_null()
    } else {
        room > 0
    };
    require(is_sound, CL_INVALID_VALUE)
}

pub fn ids(room: u32, list: Out<Raw>, count: Out<u32>) -> Result<()> {
    check_room(room, list, count)?;
    list.set(*HANDLE);
    count.set(1);
    Ok(())
}

pub fn info(platform: Raw, name: cl_platform_info) -> Result<Info> {
    check_unless_null(platform)?;
    Ok(match name {
        CL_PLATFORM_NAME | CL_PLATFORM_VENDOR => NAME.into(),
        CL_PLATFORM_PROFILE => PROFILE.into(),
        CL_PLATFORM_VERSION => version_text().into(),
        CL_PLATFORM_NUMERIC_VERSION => version(3, 0).into(),
        CL_PLATFORM_EXTENSIONS => ICD_EXTENSION.into(),
        CL_PLATFORM_EXTENSIONS_WITH_VERSION => Info::versioned(ICD_EXTENSION, 1, 0),
        CL_PLATFORM_HOST_TIMER_RESOLUTION => 1_u64.into(),
        CL_PLATFORM_ICD_SUFFIX_KHR => "KPIPE".into(),
        _ => return Err(CL_INVALID_VALUE),
    })
}

pub fn function(platform: Raw, name: Text) -> Result<usize> {
    check(platform)?;
    any_function(name)
}

pub fn any_function(name: Text) -> Result<usize> {
    c::extension_function(name).ok_or(CL_INVALID_VALUE)
}

/// Only a hint, and the workers stay for the next build.
pub fn unload_any_compiler() -> Result<()> {
    Ok(())
}
