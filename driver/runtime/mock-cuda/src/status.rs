//! The values of `CUresult` that the mock returns.

use std::ffi::CStr;

macro_rules! statuses {
    ($($variant:ident $code:literal $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Status { $($variant = $code,)* }

        pub fn name(code: u32) -> Option<&'static CStr> {
            match code { $($code => Some($name),)* _ => None }
        }
    };
}

statuses! {
    InvalidValue 1 c"CUDA_ERROR_INVALID_VALUE",
    OutOfMemory 2 c"CUDA_ERROR_OUT_OF_MEMORY",
    NotInitialized 3 c"CUDA_ERROR_NOT_INITIALIZED",
    NoDevice 100 c"CUDA_ERROR_NO_DEVICE",
    InvalidDevice 101 c"CUDA_ERROR_INVALID_DEVICE",
    InvalidImage 200 c"CUDA_ERROR_INVALID_IMAGE",
    InvalidContext 201 c"CUDA_ERROR_INVALID_CONTEXT",
    NoBinaryForGpu 209 c"CUDA_ERROR_NO_BINARY_FOR_GPU",
    UnsupportedLimit 215 c"CUDA_ERROR_UNSUPPORTED_LIMIT",
    InvalidPtx 218 c"CUDA_ERROR_INVALID_PTX",
    UnsupportedPtxVersion 222 c"CUDA_ERROR_UNSUPPORTED_PTX_VERSION",
    InvalidHandle 400 c"CUDA_ERROR_INVALID_HANDLE",
    NotFound 500 c"CUDA_ERROR_NOT_FOUND",
    NotReady 600 c"CUDA_ERROR_NOT_READY",
    IllegalAddress 700 c"CUDA_ERROR_ILLEGAL_ADDRESS",
    InvalidClusterSize 912 c"CUDA_ERROR_INVALID_CLUSTER_SIZE",
    Unknown 999 c"CUDA_ERROR_UNKNOWN",
}

pub fn require(condition: bool, otherwise: Status) -> Result<(), Status> {
    if condition { Ok(()) } else { Err(otherwise) }
}
