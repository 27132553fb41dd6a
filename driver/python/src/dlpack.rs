//! Reads the capsule that another library's `__dlpack__` returns.

#![allow(unsafe_code)]

use std::slice;

use pyo3::prelude::*;

/// DLPack's `DLTensor`, with which its `DLManagedTensor` begins.
#[repr(C)]
struct Tensor {
    data: u64,
    device_type: i32,
    device_id: i32,
    ndim: u32,
    code: u8,
    bits: u8,
    lanes: u16,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

/// The address, the type's code, bits and lanes, the shape, and the strides in elements, if it has them.
type Described = (u64, (u8, u8, u16), Vec<i64>, Option<Vec<i64>>);

/// This doesn't consume the capsule, so the memory lives for as long as the capsule does.
#[pyfunction]
pub fn read_dlpack(capsule: &Bound<'_, PyAny>) -> PyResult<Described> {
    // SAFETY: the call takes any object. By DLPack's rules a capsule of this name holds a tensor.
    let tensor = unsafe {
        let pointer = pyo3::ffi::PyCapsule_GetPointer(capsule.as_ptr(), c"dltensor".as_ptr());
        pointer.cast::<Tensor>().as_ref()
    };
    let tensor = tensor.ok_or_else(|| PyErr::fetch(capsule.py()))?;
    let list = |numbers: *const i64| {
        // SAFETY: a list that is not null has a number for each dimension.
        (!numbers.is_null())
            .then(|| unsafe { slice::from_raw_parts(numbers, tensor.ndim as usize) }.to_vec())
    };
    Ok((
        tensor.data.wrapping_add(tensor.byte_offset),
        (tensor.code, tensor.bits, tensor.lanes),
        list(tensor.shape).unwrap_or_default(),
        list(tensor.strides),
    ))
}
