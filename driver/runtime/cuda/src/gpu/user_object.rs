//! Objects of the program's that graphs keep alive.

use std::collections::BTreeMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex, PoisonError};

use super::Handle;
use crate::c::host::Callback;
use crate::status::{Outcome, Status};

/// Destructors wait here until the device's lock is free, since one may need a lock of the program's own.
static DUE: Mutex<Vec<Callback>> = Mutex::new(Vec::new());
static IS_ANY_DUE: AtomicBool = AtomicBool::new(false);

pub struct UserObject(pub Callback);

impl Drop for UserObject {
    fn drop(&mut self) {
        DUE.lock()
            .unwrap_or_else(PoisonError::into_inner)
            .push(self.0);
        IS_ANY_DUE.store(true, Relaxed);
    }
}

pub fn run_due_destructors() {
    if IS_ANY_DUE.load(Relaxed) && IS_ANY_DUE.swap(false, Relaxed) {
        let due = std::mem::take(&mut *DUE.lock().unwrap_or_else(PoisonError::into_inner));
        due.into_iter().for_each(Callback::call);
    }
}

/// How many references the program, or one graph, has to each object.
#[derive(Clone, Default)]
pub struct References(BTreeMap<Handle, (Arc<UserObject>, u64)>);

impl References {
    pub fn get(&self, handle: Handle) -> Outcome<Arc<UserObject>> {
        let (object, _) = self.0.get(&handle).ok_or(Status::INVALID_VALUE)?;
        Ok(Arc::clone(object))
    }

    pub fn retain(&mut self, handle: Handle, object: Arc<UserObject>, count: u32) {
        self.0.entry(handle).or_insert((object, 0)).1 += u64::from(count);
    }

    pub fn release(&mut self, handle: Handle, count: u32) -> Outcome {
        let (_, held) = self.0.get_mut(&handle).ok_or(Status::INVALID_VALUE)?;
        *held = held
            .checked_sub(count.into())
            .ok_or(Status::INVALID_VALUE)?;
        if *held == 0 {
            self.0.remove(&handle);
        }
        Ok(())
    }
}
