//! The pointers that a program passes. Each is null, or is taken to point to what CUDA's headers say.

use std::borrow::Cow;
use std::ffi::{CStr, c_char};
use std::{ptr, slice};

use super::host::Bytes;
use crate::status::{Outcome, Status, valid};

/// To one value or several, which the call reads.
#[repr(transparent)]
pub struct In<T>(*const T);

/// To one value or several, which the call writes.
#[repr(transparent)]
pub struct Out<T>(*mut T);

/// To a string that ends with NUL.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl<T> Clone for In<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for In<T> {}

impl<T> Clone for Out<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Out<T> {}

impl<T> In<T> {
    pub const NULL: Self = Self(ptr::null());

    /// For a pointer that lay in one of the program's structs.
    pub fn new<U>(pointer: *const U) -> Self {
        Self(pointer.cast())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn get(&self) -> Outcome<&T> {
        self.at(0)
    }

    pub fn at(&self, index: usize) -> Outcome<&T> {
        Ok(&self.slice(index + 1)?[index])
    }

    pub fn slice(&self, count: usize) -> Outcome<&[T]> {
        if count == 0 {
            return Ok(&[]);
        }
        valid(
            !self.is_null() && self.0.is_aligned() && count <= isize::MAX as usize / size_of::<T>(),
        )?;
        // SAFETY: the program vouches for so many values, for the length of its call.
        Ok(unsafe { slice::from_raw_parts(self.0, count) })
    }

    /// A copy of one value, padding and all.
    pub fn to_bytes(self) -> Vec<u8> {
        Bytes::of_program(self.0 as u64, size_of::<T>()).to_vec()
    }
}

impl<T> Out<T> {
    pub const NULL: Self = Self(ptr::null_mut());

    /// For a place in one of the program's structs.
    pub fn new<U>(pointer: *mut U) -> Self {
        Self(pointer.cast())
    }

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    /// For a `void *`, whose type another argument decides.
    pub fn cast<U>(self) -> Out<U> {
        Out(self.0.cast())
    }

    pub fn set(self, value: T) -> Outcome {
        self.set_at(0, value)
    }

    /// For a result that is optional.
    pub fn offer(self, value: T) {
        let _ = self.set(value);
    }

    /// Makes the value only if there is a place for it.
    pub fn set_with(self, make: impl FnOnce() -> Outcome<T>) -> Outcome {
        valid(!self.is_null())?;
        self.set(make()?)
    }

    pub fn set_at(self, index: usize, value: T) -> Outcome {
        valid(!self.is_null())?;
        // SAFETY: the program vouches for room for this value.
        unsafe { self.0.add(index).write_unaligned(value) };
        Ok(())
    }

    /// For a parameter that is both read and written.
    pub fn as_in(self) -> In<T> {
        In(self.0)
    }

    pub fn bytes(self, count: usize) -> Outcome<Bytes<'static>> {
        valid(!self.is_null())?;
        Ok(Bytes::of_program(self.0 as u64, count * size_of::<T>()))
    }

    /// Clears a C struct, and gives it to be filled in. Any enum in it must have a 0, or be set before it is read.
    pub fn cleared(&mut self) -> Outcome<&mut T> {
        valid(self.0.is_aligned())?;
        self.bytes(1)?.fill(&[0]);
        // SAFETY: the program vouches for room for the struct, for the length of its call.
        Ok(unsafe { &mut *self.0 })
    }
}

impl Text {
    pub fn as_ptr(self) -> *const c_char {
        self.0
    }

    pub fn get(&self) -> Outcome<Cow<'_, str>> {
        if self.0.is_null() {
            return Err(Status::INVALID_VALUE);
        }
        // SAFETY: the program vouches for the string, for the length of its call.
        Ok(unsafe { CStr::from_ptr(self.0) }.to_string_lossy())
    }
}

/// The value of a C enum in one of the program's structs. It need not be one that Rust's enum lists.
pub fn number<T>(field: &T) -> u32 {
    const { assert!(size_of::<T>() == 4 && align_of::<T>() == 4) };
    // SAFETY: the field has the size and the alignment of a `u32`.
    unsafe { *ptr::from_ref(field).cast() }
}
