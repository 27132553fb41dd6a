//! NumPy's `.npy` files, as buffers' contents.

use std::io::{self, Write};
use std::path::Path;

use npyz::{DType, Endianness, NpyHeader, Order, TypeChar, TypeStr, WriteOptions, WriterBuilder};

use crate::element::ElementType;

/// npyz allocates as much as a header claims. NumPy itself refuses more than 10,000 bytes.
const HEADER_LIMIT: u32 = 1 << 16;

/// Files of any other name are raw bytes.
pub fn is_npy(path: &Path) -> bool {
    path.extension()
        .is_some_and(|extension| extension.eq_ignore_ascii_case("npy"))
}

#[derive(Debug, thiserror::Error)]
pub(crate) enum NpyError {
    #[error("is not a .npy file that NumPy would write: {0}")]
    Header(String),
    #[error("holds NumPy's type {0}, which no buffer has")]
    UnknownType(String),
    #[error("holds `{found}` elements, not `{wanted}`")]
    OtherType {
        found: ElementType,
        wanted: ElementType,
    },
    #[error("has {bytes} bytes of data, which is wrong for `{element}` in the shape {shape:?}")]
    Length {
        bytes: usize,
        element: ElementType,
        shape: Vec<u64>,
    },
}

pub(crate) struct Array {
    pub element: ElementType,
    pub shape: Vec<u64>,
    /// Little-endian and in row-major order, whatever the file's layout.
    pub bytes: Vec<u8>,
}

/// What a file's header says, checked against the file's size.
pub(crate) struct Layout {
    pub element: ElementType,
    /// Where the elements start.
    pub start: usize,
    is_big_endian: bool,
    header: NpyHeader,
}

impl Layout {
    /// `opening` holds at least the header of a file of `size` bytes.
    pub fn read(
        opening: &[u8],
        size: usize,
        wanted: Option<ElementType>,
    ) -> Result<Self, NpyError> {
        if let [0x93, _, _, _, _, _, 2..=255, _, a, b, c, d, ..] = *opening
            && u32::from_le_bytes([a, b, c, d]) > HEADER_LIMIT
        {
            return Err(NpyError::Header(format!(
                "its header is longer than {HEADER_LIMIT} bytes"
            )));
        }
        let mut rest = opening;
        let header = NpyHeader::from_reader(&mut rest).map_err(|error| {
            NpyError::Header(match error.kind() {
                io::ErrorKind::UnexpectedEof => "its header is cut short".to_owned(),
                _ => error
                    .to_string()
                    .lines()
                    .next()
                    .unwrap_or_default()
                    .to_owned(),
            })
        })?;
        let DType::Plain(dtype) = header.dtype() else {
            return Err(NpyError::UnknownType(header.dtype().descr()));
        };
        let (element, start) = (element_of(&dtype, wanted)?, opening.len() - rest.len());
        let bytes = size - start;
        let claimed = header
            .shape()
            .iter()
            .try_fold(element.size() as u64, |total, &n| total.checked_mul(n));
        if claimed != Some(bytes as u64) {
            return Err(NpyError::Length {
                bytes,
                element,
                shape: header.shape().to_vec(),
            });
        }
        Ok(Self {
            element,
            start,
            is_big_endian: dtype.endianness() == Endianness::Big,
            header,
        })
    }

    /// Whether the file has the elements just as a buffer does.
    pub fn is_plain(&self) -> bool {
        !self.is_big_endian && self.header.order() == Order::C
    }

    pub fn array(&self, mut file: Vec<u8>) -> Array {
        let size = self.element.size();
        file.drain(..self.start);
        if self.is_big_endian {
            file.chunks_exact_mut(size).for_each(<[u8]>::reverse);
        }
        if self.header.order() == Order::Fortran {
            file = to_row_major(&file, &self.header, size);
        }
        Array {
            element: self.element,
            shape: self.header.shape().to_vec(),
            bytes: file,
        }
    }
}

pub(crate) fn decode(file: Vec<u8>, wanted: Option<ElementType>) -> Result<Array, NpyError> {
    Ok(Layout::read(&file, file.len(), wanted)?.array(file))
}

fn element_of(dtype: &TypeStr, wanted: Option<ElementType>) -> Result<ElementType, NpyError> {
    let written = format!("{}{}", dtype.type_char().to_str(), dtype.size_field());
    let found = match (dtype.type_char(), dtype.size_field(), wanted) {
        (TypeChar::Uint | TypeChar::RawData, 2, Some(ElementType::Bf16)) => Some(ElementType::Bf16),
        (TypeChar::RawData, 1, Some(ElementType::U8)) => Some(ElementType::U8),
        (TypeChar::Bool, 1, Some(ElementType::I8)) => Some(ElementType::I8),
        (TypeChar::Bool, 1, _) => Some(ElementType::U8),
        _ => ElementType::ALL
            .into_iter()
            .find(|&element| type_code(element) == written),
    };
    match (found, wanted) {
        (None, _) => Err(NpyError::UnknownType(format!("'{dtype}'"))),
        (Some(found), Some(wanted)) if found != wanted => {
            Err(NpyError::OtherType { found, wanted })
        }
        (Some(found), _) => Ok(found),
    }
}

/// NumPy has no `bf16`, so its bits pass as `u16`.
fn type_code(element: ElementType) -> String {
    let kind = if element == ElementType::Bf16 {
        "u"
    } else {
        &element.name()[..1]
    };
    format!("{kind}{}", element.size())
}

fn to_row_major(data: &[u8], header: &NpyHeader, size: usize) -> Vec<u8> {
    let axes: Vec<_> = header
        .shape()
        .iter()
        .zip(header.strides())
        .filter(|(len, _)| **len > 1)
        .rev()
        .collect();
    let mut rows = Vec::with_capacity(data.len());
    for mut index in 0..(data.len() / size) as u64 {
        let mut stored = 0;
        for (len, stride) in &axes {
            stored += index % *len * *stride;
            index /= *len;
        }
        rows.extend_from_slice(&data[stored as usize * size..][..size]);
    }
    rows
}

/// Writes little-endian elements as an array of one dimension.
pub fn write(out: &mut impl Write, element: ElementType, bytes: &[u8]) -> io::Result<()> {
    write_header(out, element, &[(bytes.len() / element.size()) as u64])?;
    out.write_all(bytes)
}

pub(crate) fn write_header(
    out: &mut impl Write,
    element: ElementType,
    shape: &[u64],
) -> io::Result<()> {
    let order = if element.size() == 1 { '|' } else { '<' };
    let dtype = format!("{order}{}", type_code(element))
        .parse()
        .map_err(io::Error::other)?;
    let header = WriteOptions::new_header_only()
        .dtype(DType::Plain(dtype))
        .shape(shape);
    header.writer(out).write_header_only().map(drop)
}
