//! Compilers and modules.

use std::path::PathBuf;
use std::time::Duration;

use kpipe_library::{self as library, Language, Options, Settings};
use pyo3::exceptions::PyValueError;
use pyo3::prelude::*;

use crate::device::{Buffer, Device};
use crate::interrupt::interruptible;
use crate::kernel::Kernel;
use crate::{choice, detached, diagnostics};

#[pyclass(frozen, module = "kpipe._native")]
pub struct Compiler {
    compiler: library::Compiler,
    #[pyo3(get)]
    has_tools: bool,
}

#[derive(FromPyObject)]
enum Source {
    Bytes(Vec<u8>),
    Path(PathBuf),
}

#[pymethods]
impl Compiler {
    #[new]
    fn new(
        py: Python<'_>,
        worker: Option<PathBuf>,
        cache: bool,
        time_limit: Option<Duration>,
    ) -> PyResult<Self> {
        let mut settings: Settings = detached(py, library::Compiler::settings_from_env)?;
        settings.worker = worker.unwrap_or(settings.worker);
        settings.cache = settings.cache.filter(|_| cache);
        settings.time_limit = time_limit.unwrap_or(settings.time_limit);
        Ok(Self {
            has_tools: settings.toolkit.is_ok(),
            compiler: library::Compiler::new(settings),
        })
    }

    #[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn compile(
        &self,
        py: Python<'_>,
        source: Source,
        language: Option<&str>,
        arch: Option<&str>,
        flags: Vec<String>,
        headers: Vec<(String, String)>,
        name: Option<String>,
        kernels: Vec<String>,
    ) -> PyResult<Module> {
        let mut options = Options::default().flags(flags);
        options.language = language
            .map(|word| choice("language", word, &Language::NAMES))
            .transpose()?;
        let arch = arch.map(str::parse::<library::Arch>).transpose();
        options.arch = arch.map_err(|error| PyValueError::new_err(error.to_string()))?;
        options.headers = headers;
        options.name = name;
        options.kernels = kernels;
        let module = interruptible(py, |cancel| {
            options.cancel = Some(cancel.clone());
            match source {
                Source::Bytes(bytes) => self.compiler.compile(bytes, &options),
                Source::Path(path) => self.compiler.compile_file(path, &options),
            }
        });
        module.map(Module)
    }
}

#[pyclass(frozen, module = "kpipe._native")]
pub struct Module(library::Module);

#[pymethods]
impl Module {
    fn kernel(&self, py: Python<'_>, name: &str) -> PyResult<Kernel> {
        detached(py, || self.0.kernel(name)).map(Kernel)
    }

    fn kernel_names(&self, py: Python<'_>) -> Vec<String> {
        py.detach(|| self.0.kernel_names())
    }

    fn variable(&self, py: Python<'_>, name: &str, device: &Device) -> PyResult<Buffer> {
        detached(py, || self.0.variable(name, &device.0)).map(Buffer)
    }

    fn warnings<'py>(&self, py: Python<'py>) -> PyResult<Vec<Bound<'py, PyAny>>> {
        diagnostics(py, self.0.warnings())
    }
}
