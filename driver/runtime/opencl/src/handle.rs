//! The handles that a program holds, and their reference counts.
//!
//! A handle is looked up, never followed, so a wrong one gets its error code. A loader does follow it, to the
//! table of calls, so it points to a cell that outlives its object.

use std::any::Any;
use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex, Weak};

use opencl_sys::cl_int;

use crate::{Result, c, lock};

/// How many cells wait before the oldest is used again, so that a released handle stays invalid for long.
const QUARANTINE: usize = 1 << 16;

type Anything = dyn Any + Send + Sync;

static KNOWN: Mutex<BTreeMap<Raw, Entry>> = Mutex::new(BTreeMap::new());
static SPARE: Mutex<VecDeque<Raw>> = Mutex::new(VecDeque::new());

/// A handle as it crosses the interface. The default is null.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
#[repr(transparent)]
pub struct Raw(pub usize);

/// An object's own handle, which is valid for as long as the program or another object holds on to it.
pub struct Handle(Raw);

pub trait Object: Any + Send + Sync {
    /// The error for a handle that is not of this type.
    const INVALID: cl_int;

    fn handle(&self) -> &Handle;

    fn raw(&self) -> Raw {
        self.handle().0
    }

    fn reference_count(&self) -> u32 {
        let known = lock(&KNOWN);
        let count = known.get(&self.raw()).map_or(0, |entry| entry.count);
        // Something holds it, or it could not be asked.
        count.max(1)
    }
}

struct Entry {
    object: Weak<Anything>,
    /// The program's references.
    count: u32,
    /// Set while there are any.
    held: Option<Arc<Anything>>,
}

impl Raw {
    pub fn is_null(self) -> bool {
        self.0 == 0
    }

    pub fn get<T: Object>(self) -> Result<Arc<T>> {
        let object = lock(&KNOWN).get(&self).and_then(|it| it.object.upgrade());
        object.and_then(|it| it.downcast().ok()).ok_or(T::INVALID)
    }
}

impl Handle {
    pub fn new() -> Self {
        let mut spare = lock(&SPARE);
        let used = (spare.len() > QUARANTINE).then(|| spare.pop_front());
        Self(used.flatten().unwrap_or_else(|| Raw(c::new_cell())))
    }
}

impl Drop for Handle {
    fn drop(&mut self) {
        lock(&KNOWN).remove(&self.0);
        lock(&SPARE).push_back(self.0);
    }
}

/// Gives the program a reference to an object.
pub fn hand_out<T: Object>(object: impl Into<Arc<T>>) -> Raw {
    let object: Arc<T> = object.into();
    let raw = object.raw();
    let object: Arc<Anything> = object;
    let mut known = lock(&KNOWN);
    let entry = known.entry(raw).or_insert_with(|| Entry {
        object: Arc::downgrade(&object),
        count: 0,
        held: None,
    });
    entry.count = entry.count.saturating_add(1);
    entry.held = Some(object);
    raw
}

pub fn retain<T: Object>(raw: Raw) -> Result<()> {
    hand_out::<T>(raw.get::<T>()?);
    Ok(())
}

pub fn release<T: Object>(raw: Raw) -> Result<()> {
    // This outlives the lock, which the object's end needs.
    let _object = raw.get::<T>()?;
    let mut known = lock(&KNOWN);
    let entry = known.get_mut(&raw).ok_or(T::INVALID)?;
    entry.count = entry.count.checked_sub(1).ok_or(T::INVALID)?;
    if entry.count == 0 {
        entry.held = None;
    }
    Ok(())
}

/// Callbacks for an object's end.
#[derive(Default)]
pub struct Destructors(Mutex<Vec<c::Listener<Raw>>>);

impl Destructors {
    pub fn add(&self, listener: c::Listener<Raw>) {
        lock(&self.0).push(listener);
    }

    /// The last one first.
    pub fn call(&self, object: Raw) {
        for listener in lock(&self.0).iter().rev() {
            listener(object);
        }
    }
}

macro_rules! object {
    ($type:ty, $invalid:expr) => {
        impl $crate::handle::Object for $type {
            const INVALID: opencl_sys::cl_int = $invalid;

            fn handle(&self) -> &$crate::handle::Handle {
                &self.handle
            }
        }
    };
}

pub(crate) use object;
