//! From Python's values to the library's arguments.

use kpipe_library::image::{Addressing, ChannelOrder, ChannelType, Filter, Image, Sampler};
use kpipe_library::view::View;
use kpipe_library::{self as library, Arg};
use pyo3::exceptions::{PyTypeError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList};

use crate::choice;
use crate::device::Buffer;

/// An argument that no value of Python's own stands for.
#[pyclass(frozen, module = "kpipe._native")]
pub struct Special(Kind);

#[derive(Clone)]
enum Kind {
    Local(u32),
    Sampler(Sampler),
    Image(library::Buffer, Image),
    View(library::Buffer, View),
}

#[pymethods]
impl Special {
    #[staticmethod]
    fn local(bytes: u32) -> Self {
        Self(Kind::Local(bytes))
    }

    #[staticmethod]
    fn sampler(normalized: bool, addressing: &str, filter: &str) -> PyResult<Self> {
        let modes = [
            ("none", Addressing::None),
            ("clamp", Addressing::Clamp),
            ("clamp-to-edge", Addressing::ClampToEdge),
            ("repeat", Addressing::Repeat),
            ("mirrored-repeat", Addressing::MirroredRepeat),
        ];
        let filters = [("nearest", Filter::Nearest), ("linear", Filter::Linear)];
        Ok(Self(Kind::Sampler(Sampler {
            normalized,
            addressing: choice("addressing", addressing, &modes)?,
            filter: choice("filter", filter, &filters)?,
        })))
    }

    #[staticmethod]
    fn image(
        pixels: &Buffer,
        size: Vec<u32>,
        layers: Option<u32>,
        order: &str,
        channel: &str,
    ) -> PyResult<Self> {
        let image = Image {
            size,
            layers,
            order: choice(
                "order",
                order,
                &ChannelOrder::ALL.map(|order| (order.name(), order)),
            )?,
            channel: choice(
                "type",
                channel,
                &ChannelType::ALL.map(|channel| (channel.name(), channel)),
            )?,
        };
        Ok(Self(Kind::Image(pixels.0.clone(), image)))
    }

    /// `json` is a [`View`].
    #[staticmethod]
    fn view(buffer: &Buffer, json: &str) -> PyResult<Self> {
        let view =
            serde_json::from_str(json).map_err(|error| PyValueError::new_err(error.to_string()))?;
        Ok(Self(Kind::View(buffer.0.clone(), view)))
    }
}

pub fn convert(value: &Bound<'_, PyAny>) -> PyResult<Arg<'static>> {
    Ok(if let Ok(buffer) = value.cast::<Buffer>() {
        Arg::Buffer(buffer.get().0.clone())
    } else if value.is_instance_of::<PyBool>() {
        Arg::Bool(value.extract()?)
    } else if value.is_instance_of::<PyInt>() {
        // The upper half of an unsigned 128-bit parameter has the bits of the negative numbers.
        let wrapped = |_| {
            value
                .extract::<u128>()
                .map(|large| Arg::Bytes(large.to_le_bytes().into()))
        };
        value.extract().map(Arg::Int).or_else(wrapped)?
    } else if value.is_instance_of::<PyFloat>() {
        Arg::Float(value.extract()?)
    } else if value.is_none() {
        Arg::Null
    } else if let Ok(bytes) = value.cast::<PyBytes>() {
        Arg::Bytes(bytes.as_bytes().to_vec())
    } else if let Ok(items) = value.cast::<PyList>() {
        Arg::List(
            items
                .iter()
                .map(|item| convert(&item))
                .collect::<PyResult<_>>()?,
        )
    } else if let Ok(special) = value.cast::<Special>() {
        match special.get().0.clone() {
            Kind::Local(bytes) => Arg::Local(bytes),
            Kind::Sampler(sampler) => Arg::Sampler(sampler),
            Kind::Image(pixels, image) => Arg::Image(pixels, image),
            Kind::View(buffer, view) => Arg::View(buffer, view),
        }
    } else {
        return Err(PyTypeError::new_err(format!("no kernel takes {value:?}")));
    })
}
