//! The answer to a query.

use opencl_sys::{CL_INVALID_VALUE, CL_NAME_VERSION_MAX_NAME_SIZE};

use crate::c::Out;
use crate::handle::Raw;
use crate::{Result, require};

/// The bytes of a C value, whose type follows from the Rust one that it is made from.
#[derive(Default)]
pub struct Info(Vec<u8>);

impl Info {
    pub fn list<T: Into<Info>>(elements: impl IntoIterator<Item = T>) -> Self {
        Self(elements.into_iter().flat_map(|it| it.into().0).collect())
    }

    /// A string that need not be UTF-8.
    pub fn text(bytes: &[u8]) -> Self {
        Self([bytes, &[0]].concat())
    }

    /// A `cl_name_version`.
    pub fn versioned(name: &str, major: u32, minor: u32) -> Self {
        let mut name = name.as_bytes().to_vec();
        name.resize(CL_NAME_VERSION_MAX_NAME_SIZE, 0);
        Self::list([version(major, minor).into(), Self(name)])
    }

    pub fn deliver(self, room: usize, value: Out<u8>, size: Out<usize>) -> Result<()> {
        require(value.is_null() || room >= self.0.len(), CL_INVALID_VALUE)?;
        value.fill(&self.0);
        size.set(self.0.len());
        Ok(())
    }
}

/// A `cl_version`.
pub fn version(major: u32, minor: u32) -> u32 {
    major << 22 | minor << 12
}

macro_rules! numbers {
    ($($type:ty)*) => {$(
        impl From<$type> for Info {
            fn from(number: $type) -> Self {
                Self(number.to_ne_bytes().into())
            }
        }
    )*};
}

numbers!(i32 u32 u64 isize usize);

impl From<bool> for Info {
    fn from(holds: bool) -> Self {
        u32::from(holds).into()
    }
}

impl From<Raw> for Info {
    fn from(handle: Raw) -> Self {
        handle.0.into()
    }
}

impl From<&str> for Info {
    fn from(text: &str) -> Self {
        Self::text(text.as_bytes())
    }
}

impl From<String> for Info {
    fn from(text: String) -> Self {
        text.as_str().into()
    }
}
