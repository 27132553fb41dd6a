//! What a call returns. The driver and the runtime give their statuses the same numbers.

use cudarc::driver::sys::CUresult;
use cudarc::runtime::sys::cudaError;
use kpipe_core::code::Code;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(transparent)]
pub struct Status(pub u32);

pub type Outcome<T = ()> = Result<T, Status>;

macro_rules! statuses {
    ($($name:ident = $value:expr,)*) => {
        impl Status { $(pub const $name: Self = Self($value as u32);)* }
    };
}

statuses! {
    SUCCESS = CUresult::CUDA_SUCCESS,
    INVALID_VALUE = CUresult::CUDA_ERROR_INVALID_VALUE,
    OUT_OF_MEMORY = CUresult::CUDA_ERROR_OUT_OF_MEMORY,
    NOT_INITIALIZED = CUresult::CUDA_ERROR_NOT_INITIALIZED,
    NO_DEVICE = CUresult::CUDA_ERROR_NO_DEVICE,
    INVALID_DEVICE = CUresult::CUDA_ERROR_INVALID_DEVICE,
    INVALID_CONTEXT = CUresult::CUDA_ERROR_INVALID_CONTEXT,
    NO_BINARY_FOR_GPU = CUresult::CUDA_ERROR_NO_BINARY_FOR_GPU,
    UNSUPPORTED_LIMIT = CUresult::CUDA_ERROR_UNSUPPORTED_LIMIT,
    INVALID_PTX = CUresult::CUDA_ERROR_INVALID_PTX,
    FILE_NOT_FOUND = CUresult::CUDA_ERROR_FILE_NOT_FOUND,
    INVALID_HANDLE = CUresult::CUDA_ERROR_INVALID_HANDLE,
    ILLEGAL_STATE = CUresult::CUDA_ERROR_ILLEGAL_STATE,
    NOT_FOUND = CUresult::CUDA_ERROR_NOT_FOUND,
    ILLEGAL_ADDRESS = CUresult::CUDA_ERROR_ILLEGAL_ADDRESS,
    LAUNCH_TIMEOUT = CUresult::CUDA_ERROR_LAUNCH_TIMEOUT,
    CONTEXT_IS_DESTROYED = CUresult::CUDA_ERROR_CONTEXT_IS_DESTROYED,
    ASSERT = CUresult::CUDA_ERROR_ASSERT,
    ALREADY_REGISTERED = CUresult::CUDA_ERROR_HOST_MEMORY_ALREADY_REGISTERED,
    NOT_REGISTERED = CUresult::CUDA_ERROR_HOST_MEMORY_NOT_REGISTERED,
    STACK_ERROR = CUresult::CUDA_ERROR_HARDWARE_STACK_ERROR,
    MISALIGNED_ADDRESS = CUresult::CUDA_ERROR_MISALIGNED_ADDRESS,
    INVALID_PC = CUresult::CUDA_ERROR_INVALID_PC,
    LAUNCH_FAILED = CUresult::CUDA_ERROR_LAUNCH_FAILED,
    COOPERATIVE_TOO_LARGE = CUresult::CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE,
    NOT_PERMITTED = CUresult::CUDA_ERROR_NOT_PERMITTED,
    NOT_SUPPORTED = CUresult::CUDA_ERROR_NOT_SUPPORTED,
    CAPTURE_UNSUPPORTED = CUresult::CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED,
    CAPTURE_INVALIDATED = CUresult::CUDA_ERROR_STREAM_CAPTURE_INVALIDATED,
    CAPTURE_MERGE = CUresult::CUDA_ERROR_STREAM_CAPTURE_MERGE,
    CAPTURE_UNMATCHED = CUresult::CUDA_ERROR_STREAM_CAPTURE_UNMATCHED,
    CAPTURE_UNJOINED = CUresult::CUDA_ERROR_STREAM_CAPTURE_UNJOINED,
    CAPTURE_ISOLATION = CUresult::CUDA_ERROR_STREAM_CAPTURE_ISOLATION,
    CAPTURE_IMPLICIT = CUresult::CUDA_ERROR_STREAM_CAPTURE_IMPLICIT,
    CAPTURED_EVENT = CUresult::CUDA_ERROR_CAPTURED_EVENT,
    UPDATE_FAILURE = CUresult::CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE,
    INVALID_CLUSTER_SIZE = CUresult::CUDA_ERROR_INVALID_CLUSTER_SIZE,
    UNKNOWN = CUresult::CUDA_ERROR_UNKNOWN,
    INVALID_CONFIGURATION = cudaError::cudaErrorInvalidConfiguration,
    INVALID_PITCH = cudaError::cudaErrorInvalidPitchValue,
    INVALID_SYMBOL = cudaError::cudaErrorInvalidSymbol,
    INVALID_CHANNELS = cudaError::cudaErrorInvalidChannelDescriptor,
    INVALID_DIRECTION = cudaError::cudaErrorInvalidMemcpyDirection,
    MISSING_CONFIGURATION = cudaError::cudaErrorMissingConfiguration,
    INVALID_FUNCTION = cudaError::cudaErrorInvalidDeviceFunction,
}

impl Status {
    /// What a GPU reports after such a fault. It goes on after what only the checker sees.
    pub fn of_fault(code: Code) -> Option<Self> {
        Some(match code {
            Code::Race | Code::Uninitialized | Code::DivergentBarrier => return None,
            Code::OutOfBounds | Code::WrongSpace => Self::ILLEGAL_ADDRESS,
            Code::Misaligned => Self::MISALIGNED_ADDRESS,
            Code::Assert => Self::ASSERT,
            Code::StepLimit => Self::LAUNCH_TIMEOUT,
            Code::StackOverflow => Self::STACK_ERROR,
            Code::BadCall | Code::BadBranch => Self::INVALID_PC,
            _ => Self::LAUNCH_FAILED,
        })
    }

    /// Whether it spoils its context for good.
    pub fn is_sticky(self) -> bool {
        Code::ALL
            .iter()
            .any(|&code| Self::of_fault(code) == Some(self))
    }

    /// The driver has one status where the runtime has several.
    pub fn for_driver(self) -> Self {
        match self {
            Self::INVALID_CONFIGURATION | Self::INVALID_PITCH | Self::INVALID_CHANNELS => {
                Self::INVALID_VALUE
            }
            other => other,
        }
    }

    pub fn outcome(self) -> Outcome {
        require(self == Self::SUCCESS, self)
    }
}

pub fn require(holds: bool, otherwise: Status) -> Outcome {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub fn valid(holds: bool) -> Outcome {
    require(holds, Status::INVALID_VALUE)
}
