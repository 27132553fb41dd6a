//! The steps that `run`, `build` and `compile` share: from sources to a built folder.

use std::io::{self, Read};
use std::path::{self, Path, PathBuf};

use kpipe_build::{Launched, MemoryFile, Output, Progress, Request, Task};
use kpipe_device::{BoundPlan, Built, DeviceChoice};
use kpipe_formats::arch::Arch;
use kpipe_formats::built::{self, Contents, DEFAULT_FOLDER, Draft, Receipt};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Finding};
use kpipe_formats::guard::Role;
use kpipe_formats::pipeline::{self, Pipeline};
use kpipe_formats::plan::{Extensions, Shape};
use kpipe_formats::report::{CodeFiles, FullReport, KernelReport};
use kpipe_formats::source::{Language, Source};

use crate::flags::{BuildFlags, LanguageFlag};
use crate::output::{Console, progress, summary};
use crate::{launching, trace};

/// What messages call the file `-`.
const STANDARD_INPUT: &str = "<stdin>";

/// A build that has run, though some of its kernels may have failed.
pub struct Build<'a> {
    pub request: Request,
    pub output: Output,
    /// The built folder, relative to the current one.
    pub folder: PathBuf,
    pipeline: Option<&'a Pipeline>,
}

/// A pipeline file that has been read.
pub struct Project {
    pub pipeline: Pipeline,
    pub extensions: Extensions,
    /// The file's folder, as typed.
    pub home: PathBuf,
}

impl Project {
    /// Reads a pipeline file, or the `pipeline.toml` of a folder.
    pub fn read(path: &Path, console: &mut Console) -> Result<Self, Failure> {
        let file = pipeline_file(path);
        let home = file.parent().unwrap_or(Path::new("")).to_owned();
        console.locate_files_in(&home);
        console.guard.protect(Role::Input, [&file]);
        let (pipeline, extensions) = Pipeline::read_extended(&file).inspect_err(|_| {
            console
                .guard
                .protect(Role::Input, pipeline::files_mentioned(&file));
        })?;
        pipeline.protect(&mut console.guard);
        console.diagnose(Blame::Kernel, extensions.warnings.iter().cloned());
        Ok(Self {
            pipeline,
            extensions,
            home,
        })
    }
}

/// The file that a command's PIPELINE stands for.
pub fn pipeline_file(path: &Path) -> PathBuf {
    if path.is_dir() {
        path.join(pipeline::FILE_NAME)
    } else {
        path.to_owned()
    }
}

/// Where a build of what lies in `home` goes.
pub fn built_folder(home: &Path, flags: &BuildFlags) -> PathBuf {
    flags
        .out
        .clone()
        .unwrap_or_else(|| home.join(DEFAULT_FOLDER))
}

/// Leaves word of a failure in the folder that the build would have replaced, so that its code isn't taken
/// for the new one's.
pub fn record_failure(folder: &Path, failure: &Failure) {
    // These say nothing about the kernels.
    let is_about_outputs =
        |error: &Diagnostic| error.is(Code::OverwritesInput) || error.is(Code::WriteFailed);
    if failure.diagnostics.iter().any(is_about_outputs) {
        return;
    }
    let mut report = FullReport::default();
    report.ok = false;
    report.diagnostics = failure
        .diagnostics
        .iter()
        .cloned()
        .map(Finding::from)
        .collect();
    // Mostly there is no such folder yet, and the failure itself is what the user must hear of.
    let _ = built::record_failure(folder, &report);
}

/// As [`record_failure`], for the build of a command's PIPELINE. A path that names none was no build.
pub fn record_pipeline_failure(path: &Path, flags: &BuildFlags, failure: &Failure) {
    let file = pipeline_file(path);
    if let Some(home) = file.parent().filter(|_| file.is_file()) {
        record_failure(&built_folder(home, flags), failure);
    }
}

/// The attached GPU's, else the default.
pub fn native_arch() -> Arch {
    kpipe_device::probe_gpu().map_or(Arch::DEFAULT, |gpu| gpu.arch)
}

impl<'a> Build<'a> {
    pub fn of_pipeline(
        project: &'a Project,
        flags: &BuildFlags,
        console: &mut Console,
    ) -> Result<Self, Failure> {
        let pipeline = &project.pipeline;
        let launched = pipeline.plan.launches.iter().map(|launch| Launched {
            kernel: launch.kernel.clone(),
            source: launch.source.clone(),
            has_offset: match &launch.shape {
                Shape::Range {
                    global,
                    local,
                    offset,
                } => {
                    let mut sizes = global.iter().zip(local.iter().flatten());
                    offset.is_some() || sizes.any(|(all, &each)| !all.is_multiple_of(each.into()))
                }
                Shape::Grid { .. } => false,
            },
        });
        let request = Request {
            passes: pipeline.passes.clone(),
            launched: launched.collect(),
            ..request(
                pipeline.root.clone(),
                pipeline.sources.clone(),
                &pipeline.archs,
                flags,
            )
        };
        Self::run(request, Some(pipeline), &project.home, flags, console)
    }

    /// Of files named relative to the current folder.
    pub fn of_sources(
        sources: Vec<Source>,
        flags: &BuildFlags,
        console: &mut Console,
    ) -> Result<Self, Failure> {
        Self::run(
            request(current_folder()?, sources, &[], flags),
            None,
            Path::new(""),
            flags,
            console,
        )
    }

    fn run(
        request: Request,
        pipeline: Option<&'a Pipeline>,
        home: &Path,
        flags: &BuildFlags,
        console: &mut Console,
    ) -> Result<Self, Failure> {
        if flags.work.device() == DeviceChoice::Cuda && kpipe_device::probe_gpu().is_err() {
            kpipe_device::open_with(&launching::plain(DeviceChoice::Cuda))?;
        }
        let folder = built_folder(home, flags);
        console.guard.protect(Role::Built, built::files(&folder));
        console.expect_report(flags.trace.as_deref())?;
        let files = console.memory_files.clone();
        let compiled = console.compile(|compiler| {
            let bar = progress::bar("building");
            let show = |progress: Progress| {
                bar.set_length(progress.total as u64);
                bar.set_position(progress.done as u64);
            };
            let mut task = Task::new(&request);
            task.progress = &show;
            task.files = &files;
            compiler.build(&task)
        })?;
        let findings = compiled.findings();
        let output = compiled.output;
        console.aside(&output.profile.log);
        if let Some(path) = &flags.trace {
            console.write_json(Role::Report, path, &trace::events(&output.profile))?;
        }

        console.diagnose(Blame::Kernel, findings);
        console.report.kernels = kernel_reports(&output);
        // A source that failed as a whole may hold any kernel.
        if output.failed.iter().all(|kernel| kernel.name.is_some()) {
            flags.work.check_kernel_globs(&kernel_names(&output))?;
        }
        Ok(Self {
            request,
            output,
            folder,
            pipeline,
        })
    }

    /// Checks each launch against its kernel's signature.
    pub fn bind<'b>(&'b self, project: &'b Project) -> Result<BoundPlan<'b>, Failure> {
        let built = Built {
            units: &self.output.units,
            failed: &self.output.failed,
            left_out: &self.output.left_out,
        };
        kpipe_device::bind_extended(&project.pipeline.plan, &project.extensions, &built)
    }

    /// Writes the built folder.
    pub fn write(&self, console: &mut Console) -> Result<Receipt, Failure> {
        let Output {
            units,
            failed,
            left_out,
            ..
        } = &self.output;
        let draft = Draft::new(&Contents {
            units,
            failed,
            left_out,
            pipeline: self.pipeline,
        });
        let kernels = draft.kernels().to_vec();
        let mut report = console.report.clone();
        report.kernels.clone_from(&kernels);
        let receipt = draft.commit(&self.folder, &report, &mut console.guard)?;
        console.list_kernels(kernels, &self.folder);
        summary::build(
            console,
            &self.request.archs,
            &self.folder,
            receipt.has_kernels(),
        );
        Ok(receipt)
    }
}

/// Without their files, which the built folder names.
fn kernel_reports(output: &Output) -> Vec<KernelReport> {
    let mut reports = Vec::new();
    for unit in &output.units {
        let report = |kernel| KernelReport::built(unit, kernel, CodeFiles::default());
        reports.extend(unit.kernels.iter().map(report));
    }
    reports.extend(output.failed.iter().filter_map(KernelReport::failed));
    reports
}

/// All that `--kernel` may mean.
fn kernel_names(output: &Output) -> Vec<&str> {
    let built = || output.units.iter().flat_map(|unit| &unit.kernels);
    let mut names: Vec<_> = built().map(|kernel| &kernel.signature.name).collect();
    names.extend(output.failed.iter().flat_map(|kernel| &kernel.name));
    names.extend(&output.left_out);
    names.extend(built().flat_map(|kernel| &kernel.signature.spellings));
    names.into_iter().map(String::as_str).collect()
}

fn request(
    root: PathBuf,
    sources: Vec<Source>,
    pipeline_archs: &[Arch],
    flags: &BuildFlags,
) -> Request {
    let listed = if flags.arch.is_empty() {
        pipeline_archs
    } else {
        &flags.arch
    };
    let first = listed.first().copied().unwrap_or_else(native_arch);
    let mut request = Request::new(root, sources, first);
    for &arch in listed {
        if !request.archs.contains(&arch) {
            request.archs.push(arch);
        }
    }
    request.kernel_globs.clone_from(&flags.work.kernels);
    request.stop_after = flags.last_stage();
    request.jobs = flags.work.jobs();
    request.use_cache = !flags.no_cache;
    request
}

pub fn current_folder() -> Result<PathBuf, Failure> {
    path::absolute(".").map_err(|error| {
        Failure::usage(
            Code::MissingFile.error(format!("the current folder can't be used: {error}")),
        )
    })
}

/// The files named on the command line.
pub fn sources(
    files: &[PathBuf],
    language: &LanguageFlag,
    flags: &[String],
    console: &mut Console,
) -> Result<Vec<Source>, Failure> {
    console.guard.protect(Role::Input, files);
    let sources = files
        .iter()
        .map(|file| source(file, language, flags, console));
    Ok(Source::distinct(sources.collect::<Result<_, _>>()?))
}

pub fn source(
    file: &Path,
    language: &LanguageFlag,
    flags: &[String],
    console: &mut Console,
) -> Result<Source, Failure> {
    console.guard.protect(Role::Input, [file]);
    let (file, name) = if file == Path::new("-") {
        read_standard_input(console)?;
        (Path::new(STANDARD_INPUT), STANDARD_INPUT)
    } else {
        (file, readable_name(file).map_err(Failure::usage)?)
    };
    // As for LLVM's own programs.
    let piped = (name == STANDARD_INPUT).then_some(Language::Llvm);
    let Some(language) = language.language.or(Language::of_path(file)).or(piped) else {
        let message = format!("the extension of `{name}` does not tell its language");
        let help = "give it with `-x opencl`, `-x cuda`, `-x llvm` or `-x ptx`";
        return Err(Failure::usage(
            Code::UnknownLanguage.error(message).help(help),
        ));
    };
    Ok(Source {
        name: name.to_owned(),
        files: vec![file.to_owned()],
        language,
        flags: flags.to_vec(),
    })
}

fn read_standard_input(console: &mut Console) -> Result<(), Failure> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map_err(|error| {
        Failure::usage(Code::UnreadableFile.error(format!("can't read standard input: {error}")))
    })?;
    console
        .memory_files
        .push(MemoryFile::new(STANDARD_INPUT, bytes));
    Ok(())
}

fn readable_name(file: &Path) -> Result<&str, Diagnostic> {
    let Some(name) = file.to_str() else {
        let error = Code::Usage.error(format!("the name {file:?} is not UTF-8"));
        return Err(error.help("rename the file or folder"));
    };
    let why = match file.metadata() {
        Ok(found) if found.is_file() => return Ok(name),
        Ok(_) => "it is not a regular file".to_owned(),
        Err(error) => error.to_string(),
    };
    let mut error = Code::MissingFile.error(format!("can't read `{name}`: {why}"));
    error.help = name
        .contains('\\')
        .then(|| "separate folders with `/`".to_owned());
    Err(error)
}
