//! A PTX file as one side of `kpipe diff`.

use std::fs;
use std::path::{Path, PathBuf};

use kpipe_bisect::diff;
use kpipe_build::{Request, Task};
use kpipe_formats::arch::Arch;
use kpipe_formats::built::BuiltFolder;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::report::{CodeFiles, KernelReport};
use kpipe_formats::source::Language;
use kpipe_formats::text::decode;
use kpipe_formats::unit::Unit;

use crate::building;
use crate::flags::LanguageFlag;
use crate::output::Console;

/// Those asked for, else the later `.target`, so that both sides are assembled alike.
pub fn archs(sides: [&PathBuf; 2], asked: &[Arch]) -> Vec<Arch> {
    if !asked.is_empty() {
        return asked.to_vec();
    }
    let target = |path: &PathBuf| {
        let module = kpipe_ptx::parse(&decode(&fs::read(path).ok()?)).ok()?;
        module.target.iter().find_map(|word| word.parse().ok())
    };
    let latest = sides.into_iter().filter_map(target).max();
    vec![latest.unwrap_or(Arch::DEFAULT)]
}

/// What `kpipe compile` would make of it.
pub fn build(file: &Path, archs: &[Arch], console: &mut Console) -> Result<BuiltFolder, Failure> {
    let language = Some(Language::Ptx);
    let source = building::source(file, &LanguageFlag { language }, &[], console)?;
    let mut request = Request::new(building::current_folder()?, vec![source], Arch::DEFAULT);
    request.archs = archs.to_vec();
    let output = console
        .compile(|compiler| compiler.build(&Task::new(&request)))?
        .output;
    if output.diagnostics.iter().any(Diagnostic::is_error) {
        return Err(Failure {
            blame: Blame::Kernel,
            diagnostics: output.diagnostics,
        });
    }
    let units: Vec<_> = output.units.iter().flat_map(diff::kernels_apart).collect();
    let report = |unit: &Unit| KernelReport::built(unit, &unit.kernels[0], CodeFiles::default());
    Ok(BuiltFolder {
        kernels: units.iter().map(report).collect(),
        units,
        failed: Vec::new(),
        left_out: Vec::new(),
        plan: None,
        warnings: output.diagnostics,
    })
}
