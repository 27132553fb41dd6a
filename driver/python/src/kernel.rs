//! Kernels and their launches.

use kpipe_library::signature::Kind;
use kpipe_library::{self as library, Check, Launch};
use pyo3::prelude::*;
use pyo3::types::PyList;

use crate::device::{Device, name_of};
use crate::interrupt::interruptible;
use crate::{argument, choice, detached, diagnostics};

#[pyclass(frozen, module = "kpipe._native")]
pub struct Kernel(pub library::Kernel);

/// The name, the type as the source spells it and, for an image, its axes and whether it has layers.
type Parameter = (String, String, Option<(usize, bool)>);

/// `grid`, `block`, `global_size`, `local_size` and `global_offset`.
type Shape = [Option<Vec<usize>>; 5];

#[pymethods]
impl Kernel {
    #[getter]
    fn name(&self) -> &str {
        self.0.name()
    }

    #[getter]
    fn entry(&self) -> &str {
        &self.0.signature().entry
    }

    #[getter]
    fn arch(&self) -> &'static str {
        self.0.arch().name()
    }

    #[getter]
    fn ptx(&self) -> &str {
        self.0.ptx()
    }

    fn cubin(&self, py: Python<'_>) -> PyResult<&[u8]> {
        detached(py, || self.0.cubin())
    }

    /// Registers, and bytes of spills, of static shared memory and of stack.
    fn resources(&self, py: Python<'_>) -> PyResult<(u32, u32, u32, u32)> {
        let used = detached(py, || self.0.resources())?;
        Ok((
            used.registers,
            used.spill_bytes,
            used.shared_bytes,
            used.stack_bytes,
        ))
    }

    fn parameters(&self) -> Vec<Parameter> {
        let params = self.0.signature().params.iter();
        let described = params.map(|param| {
            let image = match param.layout.kind {
                Kind::Image { image, .. } => Some(image.axes_and_layers()),
                _ => None,
            };
            (param.name.clone(), param.spelling.clone(), image)
        });
        described.collect()
    }

    /// Gives the device's name, what the kernel printed, and the warnings.
    #[allow(clippy::too_many_arguments, reason = "they are Python's keywords")]
    fn launch<'py>(
        &self,
        args: &Bound<'py, PyList>,
        device: &Device,
        shape: Shape,
        shared: u32,
        stack: Option<u32>,
        cluster: Option<[u32; 3]>,
        cooperative: bool,
        check: Option<&str>,
        step_limit: Option<u64>,
        capture_output: bool,
    ) -> PyResult<(&'static str, String, Vec<Bound<'py, PyAny>>)> {
        let mut launch = Launch::new()
            .device(&device.0)
            .shared(shared)
            .cooperative(cooperative)
            .capture_output(capture_output);
        let setters = [
            Launch::grid,
            Launch::block,
            Launch::global_size,
            Launch::local_size,
            Launch::global_offset,
        ];
        for (set, sizes) in setters.into_iter().zip(shape) {
            launch = set_if_given(launch, set, sizes);
        }
        launch = set_if_given(launch, Launch::stack, stack);
        launch = set_if_given(launch, Launch::cluster, cluster);
        launch = set_if_given(launch, Launch::step_limit, step_limit);
        if let Some(word) = check {
            launch = launch.check(choice(
                "check",
                word,
                &[("races", Check::Races), ("strict", Check::Strict)],
            )?);
        }
        let py = args.py();
        let args: Vec<_> = args
            .iter()
            .map(|arg| argument::convert(&arg))
            .collect::<PyResult<_>>()?;
        let result = interruptible(py, |cancel| self.0.launch(args, &launch.cancel(cancel)))?;
        Ok((
            name_of(result.device),
            result.stdout,
            diagnostics(py, &result.warnings)?,
        ))
    }
}

fn set_if_given<T>(launch: Launch, set: fn(Launch, T) -> Launch, value: Option<T>) -> Launch {
    match value {
        Some(value) => set(launch, value),
        None => launch,
    }
}
