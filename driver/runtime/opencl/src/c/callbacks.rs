//! The program's callbacks. Only a call from C makes one, whose caller promises a function of that type.

use std::ffi::{CString, c_char};

use opencl_sys::{CL_INVALID_VALUE, cl_int};

use crate::handle::Raw;
use crate::{Result, require};

/// A callback with its user's data.
pub type Listener<T> = Box<dyn Fn(T) + Send + Sync>;

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct UserData(usize);

/// Tells of an object that has been built, or is about to be destroyed.
#[repr(transparent)]
pub struct ObjectCallback(Option<unsafe extern "C" fn(Raw, UserData)>);

#[repr(transparent)]
pub struct EventCallback(Option<unsafe extern "C" fn(Raw, cl_int, UserData)>);

/// Gets a message, and details that kpipe has none of.
#[repr(transparent)]
pub struct ErrorCallback(Option<unsafe extern "C" fn(*const c_char, usize, usize, UserData)>);

impl ObjectCallback {
    pub fn required(self, data: UserData) -> Result<Listener<Raw>> {
        let function = self.0.ok_or(CL_INVALID_VALUE)?;
        // SAFETY: see the module's note.
        Ok(Box::new(move |object| unsafe { function(object, data) }))
    }

    pub fn optional(self, data: UserData) -> Result<Listener<Raw>> {
        if self.0.is_some() {
            return self.required(data);
        }
        require(data.0 == 0, CL_INVALID_VALUE)?;
        Ok(Box::new(drop))
    }
}

impl EventCallback {
    pub fn required(self, data: UserData) -> Result<Listener<(Raw, cl_int)>> {
        let function = self.0.ok_or(CL_INVALID_VALUE)?;
        Ok(Box::new(move |(event, status)| {
            // SAFETY: see the module's note.
            unsafe { function(event, status, data) }
        }))
    }
}

impl ErrorCallback {
    pub fn optional(self, data: UserData) -> Result<Listener<String>> {
        let Some(function) = self.0 else {
            require(data.0 == 0, CL_INVALID_VALUE)?;
            return Ok(Box::new(drop));
        };
        Ok(Box::new(move |message| {
            let message = CString::new(message).unwrap_or_default();
            // SAFETY: see the module's note. The message outlives the call.
            unsafe { function(message.as_ptr(), 0, 0, data) }
        }))
    }
}
