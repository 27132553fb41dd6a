//! A source that is PTX already: one unit, with signatures as far as PTX tells them.

use std::path::Path;

use kpipe_formats::arch::Arch;
use kpipe_formats::diagnostic::{Diagnostic, Location};
use kpipe_formats::signature::{FloatFormat, Kind, Layout, Param, Signature};
use kpipe_formats::source::Source;
use kpipe_formats::text::decode;
use kpipe_formats::unit::{Code, Kernel, Unit, Variable};
use kpipe_protocol::names::{overload, source_name};
use kpipe_ptx::{Function, Linkage, Space, Type};

use crate::assembler::Complaint;

const CODE: &str = "invalid-ptx";

pub fn read(root: &Path, source: &Source, arch: Arch) -> Result<Unit, Diagnostic> {
    let mut text = String::new();
    for file in &source.files {
        let bytes = std::fs::read(root.join(file)).map_err(|error| {
            Diagnostic::error(
                CODE,
                format!("`{}` cannot be read: {error}", file.display()),
            )
        })?;
        // ptxas takes only ASCII, even in comments.
        text.extend(
            decode(&bytes)
                .trim_end_matches('\0')
                .lines()
                .flat_map(|line| line.chars().chain(['\n']))
                .map(|c| if c.is_ascii() { c } else { '?' }),
        );
    }
    let module = kpipe_ptx::parse(&text).map_err(|error| {
        Diagnostic::error(
            CODE,
            format!("`{}` is not valid PTX: {}", source.name, error.message),
        )
        .at(Location::new(&source.name, error.line, error.column))
    })?;
    let is_for_host = |variable: &&kpipe_ptx::Variable| {
        matches!(variable.space, Space::Global | Space::Const)
            && variable.linkage != Linkage::Extern
    };
    let variable = |variable: &kpipe_ptx::Variable| Variable {
        declared: None,
        name: source_name(&variable.name),
        symbol: variable.name.clone(),
        size: variable.size,
    };
    Ok(Unit {
        source: source.name.clone(),
        arch,
        kernels: module
            .entries()
            .map(|entry| Kernel {
                signature: signature(entry, &source.name),
                resources: None,
            })
            .collect(),
        variables: module
            .variables
            .iter()
            .filter(is_for_host)
            .map(variable)
            .collect(),
        initializer: None,
        code: Code {
            ptx: Some(text),
            ..Code::default()
        },
        cached: false,
    })
}

pub fn explain(complaints: &[Complaint], source: &Source, arch: Arch) -> Vec<Diagnostic> {
    let explain = |complaint: &Complaint| {
        Diagnostic::error(
            CODE,
            format!(
                "`{}` is not valid PTX for {arch}: {}",
                source.name, complaint.text
            ),
        )
        .at(Location::new(&source.name, complaint.line.unwrap_or(0), 0))
    };
    complaints.iter().map(explain).collect()
}

fn signature(entry: &Function, source: &str) -> Signature {
    let param = |param: &kpipe_ptx::Variable| {
        let kind = match param.ty {
            _ if !param.dimensions.is_empty() || param.vector > 1 => Kind::Untyped,
            Type::F32 => Kind::Float {
                format: FloatFormat::F32,
            },
            Type::F64 => Kind::Float {
                format: FloatFormat::F64,
            },
            _ if param
                .pointer
                .is_some_and(|pointer| pointer.space != Some(Space::Shared)) =>
            {
                Kind::Pointer
            }
            _ => Kind::Untyped,
        };
        let extent: String = param
            .dimensions
            .iter()
            .map(|len| format!("[{len}]"))
            .collect();
        let size = u32::try_from(param.size).unwrap_or(u32::MAX);
        Param {
            name: param.name.clone(),
            spelling: format!(".{}{extent}", param.ty.name()),
            layout: Layout { size, kind },
        }
    };
    Signature {
        name: source_name(&entry.name),
        overload: overload(&entry.name),
        spellings: Vec::new(),
        entry: entry.name.clone(),
        params: entry.params.iter().map(param).collect(),
        required_block: entry.reqntid,
        max_threads: entry
            .maxntid
            .map(|sizes| sizes.into_iter().fold(1, u32::saturating_mul)),
        location: Location::new(source, entry.line, 0),
    }
}
