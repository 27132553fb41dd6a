//! The steps that `run`, `build` and `compile` share: from sources to a built folder.

use std::path::{self, Path, PathBuf};

use kpipe_build::{Launched, Output, Request};
use kpipe_device::{BoundPlan, Built, DeviceChoice, SimOptions};
use kpipe_formats::arch::Arch;
use kpipe_formats::built::{Contents, DEFAULT_FOLDER, Draft};
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::pipeline::{self, Pipeline};
use kpipe_formats::plan::{Plan, Shape};
use kpipe_formats::report::{CodeFiles, KernelReport};
use kpipe_formats::source::{Language, Passes, Source};

use crate::flags::{BuildFlags, LanguageFlag};
use crate::output::{Console, progress, summary};
use crate::{save, trace};

/// A build that has run, though some of its kernels may have failed.
pub struct Build<'a> {
    pub request: Request,
    pub output: Output,
    /// The built folder, relative to the current one.
    pub folder: PathBuf,
    pipeline: Option<&'a Pipeline>,
}

/// Reads a pipeline file, or the `pipeline.toml` of a folder, and returns it with that folder as typed.
pub fn read_pipeline(path: &Path, console: &mut Console) -> Result<(Pipeline, PathBuf), Failure> {
    let file = if path.is_dir() {
        path.join(pipeline::FILE_NAME)
    } else {
        path.to_owned()
    };
    let home = file.parent().unwrap_or(Path::new("")).to_owned();
    console.locate_files_in(&home);
    Ok((Pipeline::read(&file)?, home))
}

/// The attached GPU's, else the default.
pub fn native_arch() -> Arch {
    kpipe_device::probe_gpu().map_or(Arch::DEFAULT, |gpu| gpu.arch)
}

impl<'a> Build<'a> {
    pub fn of_pipeline(
        pipeline: &'a Pipeline,
        home: &Path,
        flags: &BuildFlags,
        console: &mut Console,
    ) -> Result<Self, Failure> {
        let launched = pipeline.plan.launches.iter().map(|launch| Launched {
            kernel: launch.kernel.clone(),
            source: launch.source.clone(),
            has_offset: matches!(
                launch.shape,
                Shape::Range {
                    offset: Some(_),
                    ..
                }
            ),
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
        Self::run(request, Some(pipeline), home, flags, console)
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
            kpipe_device::open(DeviceChoice::Cuda, SimOptions::default())?;
        }
        let bar = progress::bar("building");
        let output = kpipe_build::build(&request, &|progress| {
            bar.set_length(progress.total as u64);
            bar.set_position(progress.done as u64);
        });
        bar.finish_and_clear();
        let output = output?;
        console.aside(&output.profile.log);
        if let Some(path) = &flags.trace {
            save::write_json(path, &trace::events(&output.profile)).map_err(Failure::usage)?;
        }

        console.diagnose(Blame::Kernel, output.diagnostics.iter().cloned());
        let built = output.units.iter().flat_map(|unit| {
            unit.kernels
                .iter()
                .map(move |kernel| KernelReport::built(unit, kernel, CodeFiles::default()))
        });
        console.report.kernels = built
            .chain(output.failed.iter().filter_map(KernelReport::failed))
            .collect();
        // A source that failed as a whole may hold any kernel.
        if output.failed.iter().all(|kernel| kernel.name.is_some()) {
            let names = console
                .report
                .kernels
                .iter()
                .map(|kernel| &kernel.name)
                .chain(&output.left_out);
            let kernels = output.units.iter().flat_map(|unit| &unit.kernels);
            let names = names.chain(kernels.flat_map(|kernel| &kernel.signature.spellings));
            flags
                .work
                .check_kernel_globs(&names.map(String::as_str).collect::<Vec<_>>())?;
        }
        let folder = flags
            .out
            .clone()
            .unwrap_or_else(|| home.join(DEFAULT_FOLDER));
        Ok(Self {
            request,
            output,
            folder,
            pipeline,
        })
    }

    /// Checks each launch against its kernel's signature.
    pub fn bind<'b>(&'b self, plan: &'b Plan) -> Result<BoundPlan<'b>, Failure> {
        let Output {
            units,
            failed,
            left_out,
            ..
        } = &self.output;
        kpipe_device::bind(
            plan,
            &Built {
                units,
                failed,
                left_out,
            },
        )
    }

    /// Writes the built folder.
    pub fn write(&self, console: &mut Console) -> Result<(), Failure> {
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
        let written = draft.write(&self.folder, &report)?;
        console.list_kernels(kernels, &self.folder);
        summary::build(console, &self.request.archs, &self.folder, written);
        Ok(())
    }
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
    let first_mentions = listed
        .iter()
        .enumerate()
        .filter(|(index, arch)| !listed[..*index].contains(arch));
    Request {
        root,
        sources,
        archs: if listed.is_empty() {
            vec![native_arch()]
        } else {
            first_mentions.map(|(_, &arch)| arch).collect()
        },
        passes: Passes::default(),
        kernel_globs: flags.work.kernels.clone(),
        launched: Vec::new(),
        stop_after: flags.last_stage(),
        jobs: flags.work.jobs(),
        use_cache: !flags.no_cache,
        time_passes: false,
    }
}

pub fn current_folder() -> Result<PathBuf, Failure> {
    path::absolute(".").map_err(|error| {
        Failure::usage(Diagnostic::error(
            "missing-file",
            format!("the current folder can't be used: {error}"),
        ))
    })
}

/// A file named on the command line.
pub fn source(file: &Path, language: &LanguageFlag, flags: &[String]) -> Result<Source, Failure> {
    let name = file.to_string_lossy().into_owned();
    let refuse = |error| Err(Failure::usage(error));
    let unreadable = |why: String| {
        refuse(Diagnostic::error(
            "missing-file",
            format!("can't read `{name}`: {why}"),
        ))
    };
    match file.metadata() {
        Err(error) => return unreadable(error.to_string()),
        Ok(found) if !found.is_file() => return unreadable("it is not a regular file".to_owned()),
        Ok(_) => {}
    }
    match language.language.or_else(|| Language::of_path(file)) {
        Some(language) => Ok(Source {
            name,
            files: vec![file.to_owned()],
            language,
            flags: flags.to_vec(),
        }),
        None => refuse(
            Diagnostic::error(
                "unknown-language",
                format!("the extension of `{name}` does not tell its language"),
            )
            .help("give it with `-x opencl`, `-x cuda`, `-x llvm` or `-x ptx`"),
        ),
    }
}
