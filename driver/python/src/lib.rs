//! `kpipe._native`: the library as Python objects. The package around it knows NumPy, and has the docs.

mod argument;
mod compiler;
mod device;
mod dlpack;
mod interrupt;
mod kernel;

use kpipe_library::{Diagnostic, Error, Severity};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;
use pyo3::types::PyTuple;

#[pymodule]
#[pyo3(name = "_native")]
fn native(module: &Bound<'_, PyModule>) -> PyResult<()> {
    module.add("__version__", env!("CARGO_PKG_VERSION"))?;
    module.add_class::<argument::Special>()?;
    module.add_class::<compiler::Compiler>()?;
    module.add_class::<compiler::Module>()?;
    module.add_class::<device::Buffer>()?;
    module.add_class::<device::Device>()?;
    module.add_class::<device::Dtype>()?;
    module.add_class::<kernel::Kernel>()?;
    module.add_function(wrap_pyfunction!(dlpack::read_dlpack, module)?)
}

/// Does the library's work without the GIL.
fn detached<T: Send>(
    py: Python<'_>,
    work: impl FnOnce() -> Result<T, Error> + Send,
) -> PyResult<T> {
    py.detach(work).or_else(|error| {
        py.check_signals()?;
        let (kind, stdout) = match &error {
            Error::Launch(error) => ("LaunchError", Some(&error.stdout)),
            _ => ("CompileError", None),
        };
        let class = py.import("kpipe._errors")?.getattr(kind)?;
        let exception = class.call1((error.to_string(), diagnostics(py, error.diagnostics())?))?;
        if let Some(stdout) = stdout {
            exception.setattr("stdout", stdout)?;
        }
        Err(PyErr::from_value(exception))
    })
}

fn diagnostics<'py>(py: Python<'py>, all: &[Diagnostic]) -> PyResult<Vec<Bound<'py, PyAny>>> {
    let convert = |found: &Diagnostic| {
        let severity = match found.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
        };
        py.import("kpipe._errors")?.getattr("Diagnostic")?.call1((
            found.code.name(),
            &found.message,
            &found.file,
            found.line,
            found.column,
            severity,
            PyTuple::new(py, &found.notes)?,
            &found.help,
            found.block.map(<(u32, u32, u32)>::from),
            found.thread.map(<(u32, u32, u32)>::from),
        ))
    };
    all.iter().map(convert).collect()
}

/// The value of an option that takes one of a few words.
fn choice<T: Copy>(option: &str, word: &str, known: &[(&str, T)]) -> PyResult<T> {
    let found = known.iter().find(|(name, _)| *name == word);
    found.map(|(_, value)| *value).ok_or_else(|| {
        let names: Vec<_> = known.iter().map(|(name, _)| *name).collect();
        PyValueError::new_err(format!(
            "`{option}` is `{word}`, not one of {}",
            names.join(", ")
        ))
    })
}
