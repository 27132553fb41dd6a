//! Makes an entry of the table from a safe function, with a macro for each form that OpenCL's calls have.
//!
//! A macro takes the function, and a letter for each argument that goes straight to it. The shims are generic, so
//! Khronos's declaration gives them their types, and a wrong count or size of arguments does not compile.

use std::mem;
use std::panic::{self, AssertUnwindSafe};

use kpipe_formats::code::Code;
use opencl_sys::{CL_OUT_OF_RESOURCES, CL_SUCCESS, cl_int};

use super::Out;
use crate::{Result, report};

/// Gives a value the type that stands for it on the other side of the interface.
///
/// # Safety
///
/// The two must be integers or pointers that mean the same.
pub unsafe fn retype<From: Copy, To>(value: From) -> To {
    const { assert!(size_of::<From>() == size_of::<To>()) };
    // SAFETY: the sizes are equal, and the caller vouches for the rest.
    unsafe { mem::transmute_copy(&value) }
}

/// A panic must not end the program.
fn guarded<T>(call: impl FnOnce() -> Result<T>) -> Result<T> {
    panic::catch_unwind(AssertUnwindSafe(call)).unwrap_or_else(|_| {
        report::tell([Code::Crash.error("kpipe's OpenCL platform panicked")]);
        Err(CL_OUT_OF_RESOURCES)
    })
}

pub fn guarded_status(call: impl FnOnce() -> Result<()>) -> cl_int {
    guarded(call).err().unwrap_or(CL_SUCCESS)
}

/// Null after an error.
pub fn guarded_value<T: Default>(status: Out<cl_int>, call: impl FnOnce() -> Result<T>) -> T {
    let result = guarded(call);
    status.set(*result.as_ref().err().unwrap_or(&CL_SUCCESS));
    result.unwrap_or_default()
}

macro_rules! shim {
    ($($argument:ident)* => $result:ty, $body:expr $(, $more:ident)?) => {{
        #[allow(non_snake_case, unused_unsafe)]
        unsafe extern "C" fn shim<$($argument: Copy,)* $($more)?>($($argument: $argument),*) -> $result {
            // SAFETY: the table gives each call the function that was written for its parameters.
            unsafe { $body }
        }
        Some(shim)
    }};
}

/// Returns a status.
macro_rules! status {
    ($function:expr $(, $($given:ident)*)?) => {
        shim!($($($given)*)? => cl_int, guarded_status(|| $function($($(retype($given)),*)?)))
    };
}

/// Returns a pointer, and ends with a place for the status.
macro_rules! create {
    ($function:expr, $($given:ident)*) => {
        shim!($($given)* Status => Pointer,
            retype(guarded_value(retype(Status), || $function($(retype($given)),*))), Pointer)
    };
}

/// Returns a pointer, and has no status.
macro_rules! pointer {
    ($function:expr, $($given:ident)*) => {
        shim!($($given)* => Pointer,
            retype(guarded_value(Out::NULL, || $function($(retype($given)),*))), Pointer)
    };
}

/// Ends with the room for an answer, its place, and a place for its size.
macro_rules! query {
    ($function:expr, $($given:ident)*) => {
        shim!($($given)* Room Value Size => cl_int, guarded_status(|| {
            $function($(retype($given)),*)?.deliver(retype(Room), retype(Value), retype(Size))
        }))
    };
}

/// Starts with a queue, and ends with a wait list and a place for an event. The function gets those as an `Order`.
macro_rules! command {
    ($function:expr $(, $($given:ident)*)?) => {
        shim!(Queue $($($given)*)? Count Waits Event => cl_int, guarded_status(|| {
            let order = Order::new(retype(Queue), retype(Count), retype(Waits), retype(Event))?;
            $function(order, $($(retype($given)),*)?)
        }))
    };
}

/// A command that returns a pointer.
macro_rules! mapping {
    ($function:expr, $($given:ident)*) => {
        shim!(Queue $($given)* Count Waits Event Status => Pointer, retype(guarded_value(retype(Status), || {
            let order = Order::new(retype(Queue), retype(Count), retype(Waits), retype(Event))?;
            $function(order, $(retype($given)),*)
        })), Pointer)
    };
}

/// Belongs to a feature that the device lacks. One that returns a pointer is marked `create`.
macro_rules! absent {
    (create $error:expr, $($given:ident)*) => {
        shim!($($given)* Status => Pointer, {
            let _ = ($($given,)*);
            retype(guarded_value::<usize>(retype(Status), || Err($error)))
        }, Pointer)
    };
    ($error:expr, $($given:ident)*) => {{
        extern "C" fn refuse<$($given),*>($(_: $given),*) -> cl_int {
            $error
        }
        Some(refuse)
    }};
}

pub(super) use {absent, command, create, mapping, pointer, query, shim, status};
