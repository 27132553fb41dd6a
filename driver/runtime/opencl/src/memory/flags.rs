//! A memory object's flags.

use opencl_sys::*;

use super::transfer::Direction;
use crate::c::Host;
use crate::{Result, require};

const KERNELS: cl_mem_flags = CL_MEM_READ_WRITE | CL_MEM_WRITE_ONLY | CL_MEM_READ_ONLY;
const HOSTS: cl_mem_flags = CL_MEM_HOST_WRITE_ONLY | CL_MEM_HOST_READ_ONLY | CL_MEM_HOST_NO_ACCESS;
const ORIGINS: cl_mem_flags = CL_MEM_USE_HOST_PTR | CL_MEM_ALLOC_HOST_PTR | CL_MEM_COPY_HOST_PTR;

/// They don't contradict each other.
#[derive(Clone, Copy)]
pub struct Flags(cl_mem_flags);

impl Flags {
    pub fn new(bits: cl_mem_flags) -> Result<Self> {
        let is_sound = bits & !(KERNELS | HOSTS | ORIGINS) == 0
            && (bits & KERNELS).count_ones() <= 1
            && (bits & HOSTS).count_ones() <= 1
            && (bits & CL_MEM_USE_HOST_PTR == 0 || bits & ORIGINS == CL_MEM_USE_HOST_PTR);
        require(is_sound, CL_INVALID_VALUE)?;
        Ok(Self(if bits == 0 { CL_MEM_READ_WRITE } else { bits }))
    }

    /// For an object that lies in one with these flags. It may allow less than its parent, and inherits the rest.
    pub fn narrowed(self, bits: cl_mem_flags) -> Result<Self> {
        Self::new(bits)?;
        let own_or_inherited = |group| match bits & group {
            0 => self.0 & group,
            own => own,
        };
        let child = Self(own_or_inherited(KERNELS) | own_or_inherited(HOSTS) | self.0 & ORIGINS);
        let rights = |flags: Self| {
            let hosts =
                [Direction::ToHost, Direction::ToDevice].map(|it| flags.check_host(it).is_ok());
            [
                flags.kernels_read(),
                flags.kernels_write(),
                hosts[0],
                hosts[1],
            ]
        };
        let mut pairs = rights(child).into_iter().zip(rights(self));
        require(
            bits & ORIGINS == 0 && pairs.all(|(own, parents)| parents || !own),
            CL_INVALID_VALUE,
        )?;
        Ok(child)
    }

    pub fn bits(self) -> cl_mem_flags {
        self.0
    }

    pub fn kernels_read(self) -> bool {
        self.0 & CL_MEM_WRITE_ONLY == 0
    }

    pub fn kernels_write(self) -> bool {
        self.0 & CL_MEM_READ_ONLY == 0
    }

    pub fn uses_host(self) -> bool {
        self.0 & CL_MEM_USE_HOST_PTR != 0
    }

    /// Where the first contents are, if the flags say that there are any.
    pub fn contents(self, host: Host) -> Result<Option<Host>> {
        let is_wanted = self.0 & (CL_MEM_USE_HOST_PTR | CL_MEM_COPY_HOST_PTR) != 0;
        require(host.given().is_some() == is_wanted, CL_INVALID_HOST_PTR)?;
        Ok(host.given())
    }

    pub(super) fn check_host(self, direction: Direction) -> Result<()> {
        let forbidding = match direction {
            Direction::ToHost => CL_MEM_HOST_WRITE_ONLY,
            Direction::ToDevice => CL_MEM_HOST_READ_ONLY,
        };
        require(
            self.0 & (forbidding | CL_MEM_HOST_NO_ACCESS) == 0,
            CL_INVALID_OPERATION,
        )
    }
}
