//! Devices and their memory.

use kpipe_library::{self as library, DeviceKind, ElementType};
use pyo3::prelude::*;
use pyo3::types::PyBytes;

use crate::{choice, detached};

#[pyclass(frozen, eq, module = "kpipe._native")]
#[derive(PartialEq)]
pub struct Device(pub library::Device);

pub fn name_of(kind: DeviceKind) -> &'static str {
    match kind {
        DeviceKind::Cuda => "cuda",
        DeviceKind::Sim => "sim",
    }
}

#[pymethods]
impl Device {
    #[new]
    fn new(py: Python<'_>, name: &str) -> PyResult<Self> {
        type Open = fn() -> Result<library::Device, library::Error>;
        let known: [(_, Open); 3] = [
            ("auto", library::Device::auto),
            ("cuda", library::Device::cuda),
            ("sim", || Ok(library::Device::sim())),
        ];
        detached(py, choice("device", name, &known)?).map(Self)
    }

    #[staticmethod]
    fn new_simulator(threads: usize) -> Self {
        Self(library::Device::new_simulator(threads))
    }

    #[getter]
    fn kind(&self) -> &'static str {
        name_of(self.0.kind())
    }

    #[getter]
    fn arch(&self) -> Option<&'static str> {
        self.0.arch().map(library::Arch::name)
    }

    #[getter]
    fn description(&self) -> String {
        self.0.to_string()
    }

    fn allocate(&self, py: Python<'_>, label: &str, size: usize) -> PyResult<Buffer> {
        detached(py, || self.0.allocate(label, size)).map(Buffer)
    }

    fn borrow_memory(&self, py: Python<'_>, address: u64, size: usize) -> PyResult<Buffer> {
        detached(py, || self.0.borrow(address, size)).map(Buffer)
    }
}

#[pyclass(frozen, module = "kpipe._native")]
pub struct Dtype(library::Dtype);

#[pymethods]
impl Dtype {
    #[new]
    fn new(name: String, size: usize, numbers: Vec<(usize, String)>) -> PyResult<Self> {
        let known = ElementType::ALL.map(|element| (element.name(), element));
        let typed = numbers
            .iter()
            .map(|(offset, word)| Ok((*offset, choice("dtype", word, &known)?)));
        Ok(Self(library::Dtype::record(
            name,
            size,
            typed.collect::<PyResult<_>>()?,
        )))
    }
}

/// Bytes of no type, until `part` gives them one.
#[pyclass(frozen, module = "kpipe._native")]
pub struct Buffer(pub library::Buffer);

#[pymethods]
impl Buffer {
    #[getter]
    fn size(&self) -> usize {
        self.0.size()
    }

    #[getter]
    fn address(&self) -> u64 {
        self.0.address()
    }

    fn part(&self, py: Python<'_>, offset: usize, size: usize, dtype: &Dtype) -> PyResult<Self> {
        let bytes = self.0.with_dtype(ElementType::U8.into());
        let part = bytes.slice(offset..offset.saturating_add(size));
        let part = part.or_else(|error| detached(py, || Err(error)))?;
        Ok(Self(part.with_dtype(dtype.0.clone())))
    }

    fn write(&self, py: Python<'_>, offset: usize, bytes: &[u8]) -> PyResult<()> {
        detached(py, || self.0.write_bytes(offset, bytes))
    }

    fn read<'py>(
        &self,
        py: Python<'py>,
        offset: usize,
        size: usize,
    ) -> PyResult<Bound<'py, PyBytes>> {
        PyBytes::new_with(py, size, |into| {
            detached(py, || self.0.read_bytes(offset, into))
        })
    }

    fn clear(&self, py: Python<'_>) -> PyResult<()> {
        detached(py, || self.0.clear())
    }

    fn free(&self) {
        self.0.free();
    }
}
