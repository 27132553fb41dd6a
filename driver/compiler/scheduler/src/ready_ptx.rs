//! A source that is PTX already: one unit, with signatures as far as PTX tells them.

use kpipe_formats::arch::{Arch, PtxVersion};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Location};
use kpipe_formats::signature::{FloatFormat, Kind, Layout, Param, Signature};
use kpipe_formats::source::{Source, Stage};
use kpipe_formats::text::decode;
use kpipe_formats::unit::{self, Kernel, Unit, Variable};
use kpipe_protocol::names::{KernelFilter, overload, source_name};
use kpipe_protocol::options::Extras;
use kpipe_protocol::{MemoryFile, SourceJob};
use kpipe_ptx::{Function, Linkage, Space, Type};

use crate::Output;
use crate::assembler::Complaint;
use crate::schedule::{Build, failure_of};

pub fn build(build: &Build<'_>, job: &SourceJob) -> Result<Output, Failure> {
    let mut output = Output {
        inputs: build.files_on_disk(&job.source).collect(),
        ..Output::default()
    };
    let filter = KernelFilter::new(&job.kernel_globs);
    let one_module = Extras::of(&job.source).is_ok_and(|extras| extras.one_module);
    let read = read(build, &job.source, job.arch).map_err(Failure::kernel);
    let built = read.and_then(|(mut unit, version)| {
        let is_unwanted = |kernel: &mut Kernel| !filter.accepts(&kernel.signature.name);
        let unwanted = unit.kernels.extract_if(.., is_unwanted);
        output.left_out = unwanted.map(|kernel| kernel.signature.name).collect();
        // A module that stands for its file is wanted for its cubin.
        if version > build.assembler.newest_ptx && !one_module {
            output
                .diagnostics
                .push(unverified(&job.source, version, build));
        } else if build.request.stop_after == Stage::Cubin {
            assemble(build, job, &mut unit)?;
        }
        Ok(unit)
    });
    match built {
        Ok(unit) if unit.kernels.is_empty() && !one_module => {}
        Ok(unit) => output.units.push(unit),
        Err(failure) if failure.blame == Blame::Kernel => {
            output.diagnostics = failure.diagnostics;
            output.failed.push(failure_of(None, &job.source, job.arch));
        }
        Err(failure) => return Err(failure),
    }
    Ok(output)
}

fn unverified(source: &Source, version: PtxVersion, build: &Build<'_>) -> Diagnostic {
    let (name, newest) = (&source.name, build.assembler.newest_ptx);
    let message =
        format!("`{name}` is unverified: it is PTX {version}, and ptxas reads up to {newest}");
    Code::NeedsNewerTools
        .warning(message)
        .at(Location::new(name, 0, 0))
        .help("the simulator runs it, as does a driver that is new enough; KPIPE_PTXAS names another ptxas")
}

pub fn assemble(build: &Build<'_>, job: &SourceJob, unit: &mut Unit) -> Result<(), Failure> {
    let ptx = unit.code.ptx.as_deref().unwrap_or_default();
    let what = format!("`{}`", job.source.name);
    let (assembler, workers) = (build.assembler, &build.workers);
    let verdict = assembler.assemble_with_program(ptx, job.arch, job, workers, &what)?;
    let assembled = verdict.map_err(|complaints| Failure {
        blame: Blame::Kernel,
        diagnostics: explain(&complaints, &job.source, job.arch),
    })?;
    assembled.store_in(unit);
    Ok(())
}

/// With the version that it states.
fn read(build: &Build<'_>, source: &Source, arch: Arch) -> Result<(Unit, PtxVersion), Diagnostic> {
    let mut text = String::new();
    for file in &source.files {
        let bytes = match MemoryFile::position(build.task.files, file) {
            Some(index) => build.task.files[index].contents().to_vec(),
            None => std::fs::read(build.request.root.join(file)).map_err(|error| {
                let message = format!("`{}` cannot be read: {error}", file.display());
                Code::InvalidPtx.error(message)
            })?,
        };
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
        Code::InvalidPtx
            .error(format!(
                "`{}` is not valid PTX: {}",
                source.name, error.message
            ))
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
    let part = |number: u32| u8::try_from(number).unwrap_or(u8::MAX);
    let version = PtxVersion::new(part(module.version.0), part(module.version.1));
    let unit = Unit {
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
        code: unit::Code {
            ptx: Some(text),
            ..unit::Code::default()
        },
        cached: false,
    };
    Ok((unit, version))
}

fn explain(complaints: &[Complaint], source: &Source, arch: Arch) -> Vec<Diagnostic> {
    let explain = |complaint: &Complaint| {
        Code::InvalidPtx
            .error(format!(
                "`{}` is not valid PTX for {arch}: {}",
                source.name, complaint.text
            ))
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
