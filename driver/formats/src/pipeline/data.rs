//! Elements that are listed in the pipeline file or kept in a data file, and the limit on their size.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io;
use std::path::{Path, PathBuf};

use toml::de::DeValue;

use super::document::{Checked, Node};
use super::foreign;
use super::paths::existing_file;
use super::scalar::Scalar;
use crate::bytes::{Bytes, PIECE};
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Severity};
use crate::element::Number;
use crate::npy::{self, NpyError};
use crate::plan::ElementType;

/// For all buffers and expected values together.
const BYTES_LIMIT: u128 = 32 << 30;

pub(super) struct DataReader<'a> {
    folder: &'a Path,
    /// In a built folder, where the copy of each file lies.
    copies: Option<&'a BTreeMap<String, String>>,
    files: BTreeMap<String, PathBuf>,
    expected: Vec<PathBuf>,
    bytes_taken: u128,
    /// The file that each buffer starts from, by its index.
    pub(super) first_contents: BTreeMap<usize, PathBuf>,
    pub(super) warnings: Vec<Diagnostic>,
}

impl<'a> DataReader<'a> {
    pub(super) fn in_folder(folder: &'a Path) -> Self {
        Self {
            folder,
            copies: None,
            files: BTreeMap::new(),
            expected: Vec::new(),
            bytes_taken: 0,
            first_contents: BTreeMap::new(),
            warnings: Vec::new(),
        }
    }

    pub(super) fn of_copies(folder: &'a Path, copies: &'a BTreeMap<String, String>) -> Self {
        Self {
            copies: Some(copies),
            ..Self::in_folder(folder)
        }
    }

    pub(super) fn expected_files(&self) -> Vec<PathBuf> {
        self.expected.clone()
    }

    pub(super) fn into_files(self) -> BTreeMap<String, PathBuf> {
        self.files
    }

    /// An empty vector with room for `bytes`, which `node` asks for.
    pub(super) fn reserve(&mut self, node: &Node, bytes: u128) -> Checked<Vec<u8>> {
        let refuse = |why: String| {
            node.error(
                Code::OverLimit,
                format!(
                    "{} is {}, which takes {bytes} bytes: {why}",
                    node.label,
                    node.spelling()
                ),
            )
        };
        if self.bytes_taken + bytes > BYTES_LIMIT {
            let limit = BYTES_LIMIT >> 30;
            return Err(refuse(format!(
                "a pipeline's buffers and expected values may take {limit} GiB in all"
            )));
        }
        let mut room = Vec::new();
        room.try_reserve_exact(bytes as usize)
            .map_err(|_| refuse("there is not that much memory".to_owned()))?;
        self.bytes_taken += bytes;
        Ok(room)
    }

    /// Keeps `save` from overwriting the file.
    pub(super) fn mark_expected(&mut self, node: &Node) -> Checked<()> {
        self.expected.push(self.locate(node)?);
        Ok(())
    }

    pub(super) fn mark_first_contents(&mut self, buffer: usize, written: &str) {
        self.first_contents
            .insert(buffer, self.folder.join(written));
    }

    /// Objects to a file that would be read as raw elements of `width` bytes, but has a format.
    pub(super) fn check_raw(&mut self, node: &Node, opening: &[u8], width: usize) -> Checked<()> {
        if opening.starts_with(b"\x93NUMPY") {
            let problem = "is a NumPy file, but would be read as raw bytes";
            let error = file_problem(node, Code::BadDataFile, problem);
            return Err(error.help("give it the extension .npy"));
        }
        let Some(mut objection) = foreign::objection(node, opening, width) else {
            return Ok(());
        };
        // A folder that was built must stay open.
        if objection.is_error() && self.copies.is_none() {
            return Err(objection);
        }
        objection.severity = Severity::Warning;
        self.warnings.push(objection);
        Ok(())
    }

    pub(super) fn expected_file(&mut self, node: &Node, element: ElementType) -> Checked<Bytes> {
        self.mark_expected(node)?;
        Ok(self.file(node, Some(element))?.1)
    }

    /// The file as it is.
    pub(super) fn bytes(&mut self, node: &Node) -> Checked<Vec<u8>> {
        let (path, size) = self.open(node)?;
        Bytes::in_file(path, 0, size)
            .to_vec()
            .map_err(|error| unreadable(node, &error))
    }

    fn open(&mut self, node: &Node) -> Checked<(PathBuf, usize)> {
        let path =
            std::path::absolute(self.locate(node)?).map_err(|error| unreadable(node, &error))?;
        let found = File::open(&path).and_then(|file| file.metadata());
        let size = found.map_err(|error| unreadable(node, &error))?.len();
        self.reserve(node, size.into())?;
        self.files.insert(node.string()?.to_owned(), path.clone());
        Ok((path, size as usize))
    }

    /// Only a .npy file can do without `element`. A large file is left to be read when it is needed.
    pub(super) fn file(
        &mut self,
        node: &Node,
        element: Option<ElementType>,
    ) -> Checked<(ElementType, Bytes)> {
        let (path, size) = self.open(node)?;
        let whole = Bytes::in_file(path.clone(), 0, size);
        let opening = whole.piece(0).map_err(|error| unreadable(node, &error))?;
        let from = |start| match size {
            ..=PIECE => opening[start..].to_vec().into(),
            _ => Bytes::in_file(path, start, size - start),
        };
        if npy::is_npy(node.string()?.as_ref()) {
            let layout = npy::Layout::read(&opening, size, element)
                .map_err(|error| bad_npy(node, &error))?;
            if layout.is_plain() {
                return Ok((layout.element, from(layout.start)));
            }
            let file = whole.to_vec().map_err(|error| unreadable(node, &error))?;
            return Ok((layout.element, layout.array(file).bytes.into()));
        }
        self.check_raw(
            node,
            &opening,
            element.map_or(usize::MAX, ElementType::size),
        )?;
        let Some(element) = element else {
            let problem = "is raw bytes, so the buffer needs a `type`";
            return Err(file_problem(node, Code::MissingKey, problem));
        };
        if size % element.size() != 0 {
            let problem =
                format!("has {size} bytes, which is no whole number of `{element}` elements");
            let error = file_problem(node, Code::WrongLength, problem);
            return Err(error.note("any file but a .npy is read as raw little-endian bytes"));
        }
        Ok((element, from(0)))
    }

    fn locate(&self, node: &Node) -> Checked<PathBuf> {
        let written = node.string()?;
        match self.copies.and_then(|copies| copies.get(written)) {
            Some(copy) => Ok(self.folder.join(copy)),
            None => Ok(self.folder.join(existing_file(node, self.folder)?)),
        }
    }
}

fn bad_npy(node: &Node, error: &NpyError) -> Diagnostic {
    let diagnostic = file_problem(node, Code::BadDataFile, error);
    match error {
        NpyError::OtherType { found, .. } => diagnostic.help(format!(
            "convert the array with NumPy's `astype`, or make the buffer's type `{found}`"
        )),
        _ => diagnostic,
    }
}

fn unreadable(node: &Node, error: &io::Error) -> Diagnostic {
    file_problem(node, Code::MissingFile, format!("can't be read: {error}"))
}

/// An error about the file that `node` names.
pub(super) fn file_problem(node: &Node, code: Code, problem: impl Display) -> Diagnostic {
    node.error(
        code,
        format!(
            "`{}`, the {}, {problem}",
            node.value().as_str().unwrap_or_default(),
            node.label
        ),
    )
}

/// The elements of a list, with nested lists flattened in order.
pub(super) fn listed(list: &Node, element: Scalar) -> Checked<Vec<u8>> {
    let mut bytes = Vec::new();
    let mut open = vec![list.list()?];
    let label = format!("an element of {}", list.label);
    while let Some(innermost) = open.last_mut() {
        match innermost.next() {
            None => drop(open.pop()),
            Some(item) if item.value().is_array() => open.push(item.list()?),
            // Relabelling each element would double the time that a long list takes.
            Some(item) => push(
                &mut bytes,
                element,
                bits(&item, element).or_else(|_| bits(&item.called(&*label), element))?,
            ),
        }
    }
    Ok(bytes)
}

fn push(bytes: &mut Vec<u8>, element: Scalar, bits: u64) {
    bytes.extend_from_slice(&bits.to_le_bytes()[..element.size()]);
}

pub(super) fn bits(node: &Node, element: Scalar) -> Checked<u64> {
    element.encode(number(node)?).ok_or_else(|| {
        let error = node.error(
            Code::BadValue,
            format!(
                "{} is {}, which `{element}` can't hold",
                node.label,
                node.spelling()
            ),
        );
        match element.integer_range() {
            Some(range) => error.note(format!(
                "`{element}` holds whole numbers from {} to {}",
                range.start(),
                range.end()
            )),
            None if element.encode(Number::Float(f64::INFINITY)).is_none() => error,
            None => error.help("write `inf` or `-inf` if infinity is meant"),
        }
    })
}

/// An integer may be in quotes, since many TOML writers stop at 63 bits.
pub(super) fn number(node: &Node) -> Checked<Number> {
    let integer = |text| {
        let value = DeValue::parse(text).ok()?;
        value
            .get_ref()
            .as_integer()
            .and_then(|int| i128::from_str_radix(int.as_str(), int.radix()).ok())
    };
    match node.value() {
        DeValue::Boolean(value) => Ok(Number::Int((*value).into())),
        DeValue::String(text) => integer(text)
            .map(Number::Int)
            .ok_or_else(|| node.must_be("a number")),
        _ => node.number(),
    }
}
