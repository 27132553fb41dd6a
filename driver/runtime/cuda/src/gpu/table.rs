//! Objects by their handles. A handle is a number that is never used again, so a stale one is always noticed.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use crate::status::{Outcome, Status};

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[repr(transparent)]
pub struct Handle(pub usize);

impl Handle {
    pub const NULL: Self = Self(0);

    /// It is aligned like a pointer, and clear of both the default streams and a program's own addresses.
    pub fn fresh() -> Self {
        static NEXT: AtomicUsize = AtomicUsize::new(1 << 44);
        Self(NEXT.fetch_add(16, Relaxed))
    }
}

impl<T> From<*mut T> for Handle {
    fn from(pointer: *mut T) -> Self {
        Self(pointer as usize)
    }
}

pub struct Table<T>(pub BTreeMap<Handle, T>);

impl<T> Default for Table<T> {
    fn default() -> Self {
        Self(BTreeMap::new())
    }
}

impl<T> Table<T> {
    pub fn add(&mut self, object: T) -> Handle {
        let handle = Handle::fresh();
        self.0.insert(handle, object);
        handle
    }

    pub fn get(&self, handle: Handle) -> Outcome<&T> {
        self.0.get(&handle).ok_or(Status::INVALID_HANDLE)
    }

    pub fn get_mut(&mut self, handle: Handle) -> Outcome<&mut T> {
        self.0.get_mut(&handle).ok_or(Status::INVALID_HANDLE)
    }

    pub fn remove(&mut self, handle: Handle) -> Outcome<T> {
        self.0.remove(&handle).ok_or(Status::INVALID_HANDLE)
    }

    pub fn handles_where(&self, is_wanted: impl Fn(&T) -> bool) -> Vec<Handle> {
        let wanted = self.0.iter().filter(|(_, object)| is_wanted(object));
        wanted.map(|(&handle, _)| handle).collect()
    }
}
