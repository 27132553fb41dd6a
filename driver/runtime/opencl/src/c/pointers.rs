//! A call's pointers.
//!
//! Only a call from C makes one, and the specification has its caller see to it that each is null or good for
//! as many elements as the call's other arguments say. The functions here are given just those counts.

use std::ffi::{CStr, c_char};

/// What a call reads.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct In<T>(*const T);

/// What a call writes, unless it is null.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Out<T>(*mut T);

#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Text(*const c_char);

impl<T: Copy> In<T> {
    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn get(self) -> Option<T> {
        self.at(0)
    }

    pub fn at(self, index: usize) -> Option<T> {
        // SAFETY: see the module's note. A program may pass a value from any address.
        (!self.is_null()).then(|| unsafe { self.0.add(index).read_unaligned() })
    }

    pub fn list(self, count: usize) -> Option<Vec<T>> {
        let elements = (0..count).filter_map(|index| self.at(index));
        (!self.is_null()).then(|| elements.collect())
    }

    /// For an argument whose type another argument tells.
    pub fn cast<U>(self) -> In<U> {
        In(self.0.cast())
    }
}

impl<T: Copy + Default + PartialEq> In<T> {
    /// Names and values in turn, with the zero that ends them. Empty for null.
    pub fn properties(self) -> Vec<T> {
        let mut words = Vec::new();
        while let Some(name) = self.at(words.len()) {
            words.push(name);
            if name == T::default() {
                break;
            }
            words.extend(self.at(words.len()));
        }
        words
    }
}

impl<T: Copy> Out<T> {
    pub const NULL: Self = Self(std::ptr::null_mut());

    pub fn is_null(self) -> bool {
        self.0.is_null()
    }

    pub fn set(self, value: T) {
        self.fill(&[value]);
    }

    pub fn fill(self, values: &[T]) {
        if !self.is_null() {
            let (from, to) = (values.as_ptr().cast::<u8>(), self.0.cast::<u8>());
            // SAFETY: see the module's note. `values` is the library's own memory.
            unsafe { to.copy_from_nonoverlapping(from, size_of_val(values)) }
        }
    }

    /// For an answer that goes where the program's list of pointers says.
    pub fn as_input<U>(self) -> In<U> {
        In(self.0.cast_const().cast())
    }
}

impl Text {
    /// Up to its NUL.
    pub fn bytes(self) -> Option<Vec<u8>> {
        // SAFETY: see the module's note.
        (!self.0.is_null()).then(|| unsafe { CStr::from_ptr(self.0) }.to_bytes().to_vec())
    }

    pub fn string(self) -> Option<String> {
        Some(String::from_utf8_lossy(&self.bytes()?).into_owned())
    }

    /// For a text that comes with its length.
    pub fn counted(self, length: usize) -> Option<Vec<u8>> {
        In(self.0.cast::<u8>()).list(length)
    }
}
