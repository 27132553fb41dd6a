//! Tells a file in some other format from the raw bytes that it would be taken for.

use std::path::Path;

use super::data::file_problem;
use super::document::Node;
use crate::code::Code;
use crate::diagnostic::{Diagnostic, Severity};
use crate::text;

const TO_NPY: &str = "convert it to a .npy file, as `numpy.save` writes";
const FROM_TEXT: &str =
    "list the numbers as `data = [...]`, or convert them with `numpy.loadtxt` and `numpy.save`";
/// A signature this long is no accident, whatever the file is called.
const SURE_SIGNATURE: usize = 6;
/// How much of a file tells whether it is text.
const TEXT_SAMPLE: usize = 4096;

/// Each format's name, extensions and first bytes.
const FORMATS: &[(&str, &[&str], &[u8])] = &[
    ("a NumPy .npz archive", &["npz"], b"PK"),
    ("a PyTorch file", &["pt", "pth"], b"PK"),
    ("a spreadsheet", &["xlsx", "ods"], b"PK"),
    (
        "a ZIP archive, such as NumPy's .npz",
        &["zip"],
        b"PK\x03\x04\x14\x00",
    ),
    (
        "a ZIP archive, such as NumPy's .npz",
        &["zip"],
        b"PK\x03\x04\x2d\x00",
    ),
    ("a ZIP archive", &["zip"], b"PK"),
    ("a Python pickle", &["pkl", "pickle", "pt", "pth"], b"\x80"),
    ("a safetensors file", &["safetensors"], b""),
    ("a GGUF file", &["gguf"], b"GGUF"),
    ("an HDF5 file", &["h5", "hdf5"], b"\x89HDF\r\n\x1a\n"),
    ("a NetCDF file", &["nc"], b"CDF"),
    ("a MATLAB file", &["mat"], b"MATLAB "),
    ("a Matrix Market file", &["mtx"], b"%%MatrixMarket"),
    ("a Parquet file", &["parquet"], b"PAR1"),
    ("an Arrow file", &["arrow", "feather"], b"ARROW1"),
    ("compressed with gzip", &["gz", "tgz"], b"\x1f\x8b"),
    ("compressed with bzip2", &["bz2"], b"BZh"),
    ("compressed with xz", &["xz"], b"\xfd7zXZ\0"),
    ("compressed with zstd", &["zst"], b"\x28\xb5\x2f\xfd"),
    ("a PNG picture", &["png"], b"\x89PNG\r\n\x1a\n"),
    ("a JPEG picture", &["jpg", "jpeg"], b"\xff\xd8\xff"),
    ("a GIF picture", &["gif"], b"GIF8"),
    ("a BMP picture", &["bmp"], b"BM"),
    ("a TIFF picture", &["tif", "tiff"], b"II"),
    ("a TIFF picture", &["tif", "tiff"], b"MM"),
    ("a Netpbm picture", &["pbm", "pgm", "ppm", "pfm"], b"P"),
    ("an OpenEXR picture", &["exr"], b"\x76\x2f\x31\x01"),
    ("a WebP picture", &["webp"], b"RIFF"),
    ("a WAV sound", &["wav"], b"RIFF"),
    ("a Git LFS pointer", &[], b"version https://git-lfs"),
];

/// What to say of the file that `node` names, which starts with `opening` and is to be elements of
/// `width` bytes. It is a warning where a kernel may well want those very bytes.
pub(super) fn objection(node: &Node, opening: &[u8], width: usize) -> Option<Diagnostic> {
    let extension = extension(Path::new(node.value().as_str()?));
    let is_called_raw = matches!(&*extension, "bin" | "raw");
    let is_called_numbers = promises_numbers(&extension);
    if is_called_raw && width == 1 {
        return None;
    }
    let signed = FORMATS.iter().find(|(_, extensions, signature)| {
        let is_named = extensions.contains(&&*extension);
        opening.starts_with(signature) && (is_named || signature.len() >= SURE_SIGNATURE)
    });
    let text = as_text(opening);
    let (what, help, is_sure) = match (signed, &*extension, text) {
        (Some((name, ..)), ..) => (*name, TO_NPY, true),
        (None, "csv", Some(_)) => ("CSV text", FROM_TEXT, true),
        (None, "tsv", Some(_)) => ("TSV text", FROM_TEXT, true),
        (None, _, Some(text)) if is_numbers(&text) => ("text that lists numbers", FROM_TEXT, true),
        (None, "json" | "yaml" | "yml" | "toml" | "xml", Some(_)) if width > 1 => {
            ("text", FROM_TEXT, true)
        }
        (None, "txt", Some(_)) if width > 1 => ("text", FROM_TEXT, false),
        _ => return None,
    };
    let problem = format!("is {what}, not raw elements");
    let mut objection = file_problem(node, Code::BadDataFile, problem)
        .note(
            "any file but a .npy is read as raw little-endian bytes; call it .bin if that is meant",
        )
        .help(help);
    if !is_sure || is_called_raw || (width == 1 && !is_called_numbers) {
        objection.severity = Severity::Warning;
    }
    Some(objection)
}

/// What to say of a `save` whose name promises another format than the raw bytes that it gets.
pub(super) fn misleading_name(node: &Node) -> Option<Diagnostic> {
    let written = node.value().as_str()?;
    let extension = extension(Path::new(written));
    promises_numbers(&extension).then(|| {
        let message =
            format!("`{written}` will hold raw bytes, since kpipe writes no .{extension} files");
        let warning = Code::BadDataFile.warning(message).at(node.location());
        warning.help("save it as a .npy or a .bin file")
    })
}

fn extension(path: &Path) -> String {
    let extension = path.extension().unwrap_or_default();
    extension.to_string_lossy().to_lowercase()
}

fn promises_numbers(extension: &str) -> bool {
    matches!(extension, "npz" | "csv" | "tsv")
}

fn as_text(opening: &[u8]) -> Option<String> {
    let text = text::decode(&opening[..opening.len().min(TEXT_SAMPLE)]);
    let is_binary = text.contains(|c: char| c.is_control() && !c.is_ascii_whitespace());
    (!is_binary && !text.is_empty()).then_some(text)
}

/// Whether it is a table of numbers, perhaps with comments and a line of headings.
fn is_numbers(text: &str) -> bool {
    let is_separator = |c: char| c.is_ascii_whitespace() || ",;[]{}\"".contains(c);
    let rows: Vec<Vec<&str>> = text
        .lines()
        .filter(|line| !line.starts_with('#'))
        .map(|line| {
            line.split(is_separator)
                .filter(|cell| !cell.is_empty())
                .collect()
        })
        .collect();
    let is_number = |cell: &&str| cell.parse::<f64>().is_ok();
    let has_headings = rows.first().is_some_and(|row| !row.iter().any(is_number));
    let cells = rows[usize::from(has_headings)..].concat();
    // The sample may end within the last one.
    match cells.split_last() {
        Some((last, [])) => is_number(last) && text.ends_with('\n'),
        Some((_, others)) => others.iter().all(is_number),
        None => false,
    }
}
