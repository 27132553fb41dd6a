//! `kpipe translate`: CUDA kernels to OpenCL C, and for a pipeline the proof by running both.

use std::fs::{self, File};
use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use clap::ValueEnum;
use kpipe_device::Built;
use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::guard::Role;
use kpipe_formats::source::{LINK_FLAG, Language, Source};
use kpipe_protocol::names::KernelFilter;
use kpipe_translate::pipeline::{self, Original, Rewritten, Translated};
use kpipe_translate::proof::{self, Side};
use kpipe_translate::{MARK, Options};

use crate::building::{self, Build, Project};
use crate::flags::{BuildFlags, LanguageFlag, SimFlags, StopAfter, WorkFlags};
use crate::launching;
use crate::output::{Console, summary};

const DEFAULT_FOLDER: &str = "kpipe-opencl";

#[derive(clap::Args)]
#[command(after_help = super::compile::COMPILER_FLAGS)]
pub struct Args {
    /// A CUDA source, a pipeline file, or a pipeline file's folder
    input: PathBuf,
    /// The language to write
    #[arg(long, value_name = "LANGUAGE")]
    to: Target,
    /// Where the translation goes [default: kpipe-opencl, beside the pipeline file if there is one]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// The architecture that the source's macros see [default: the pipeline file's, else the GPU's, else sm_80]
    #[arg(long)]
    arch: Option<Arch>,
    /// Write a pipeline's translation, and run neither
    #[arg(long)]
    no_run: bool,
    /// How far floats may differ, relative to their size [default: 1e-5 for f32]
    #[arg(long, value_name = "X")]
    rtol: Option<f64>,
    #[command(flatten)]
    language: LanguageFlag,
    #[command(flatten)]
    work: WorkFlags,
    #[command(flatten)]
    sim: SimFlags,
}

#[derive(Clone, Copy, ValueEnum)]
enum Target {
    Opencl,
}

pub fn run(args: &Args, compiler_flags: &[String], console: &mut Console) -> Result<(), Failure> {
    let Target::Opencl = args.to;
    let mut translated = Vec::new();
    let is_pipeline = args.input.is_dir()
        || args
            .input
            .extension()
            .is_some_and(|it| it.eq_ignore_ascii_case("toml"));
    let outcome = if !is_pipeline {
        of_source(args, compiler_flags, &mut translated, console)
    } else if compiler_flags.is_empty() {
        of_pipeline(args, &mut translated, console)
    } else {
        Err(usage(
            "a pipeline's compiler flags belong in its `[[source]]`".to_owned(),
        ))
    };
    let kernels = translated.into_iter().flat_map(|it| it.translation.kernels);
    let kernels: Vec<_> = kernels.map(|kernel| kernel.report).collect();
    summary::translation(console, &kernels);
    console.report.translation = Some(kernels);
    outcome
}

fn usage(message: String) -> Failure {
    Failure::usage(Code::Usage.error(message))
}

/// A source, and what decides how it is read.
struct Job<'a> {
    root: &'a Path,
    source: &'a Source,
    arch: Arch,
    /// Spellings of templates' instances.
    launched: Vec<String>,
    hosts_variables: &'a [String],
}

/// Gives clang's diagnostics, and adds nothing if they have an error.
fn translate(
    job: Job<'_>,
    args: &Args,
    translated: &mut Vec<Translated>,
    console: &mut Console,
) -> Result<Vec<Diagnostic>, Failure> {
    if job.source.flags.iter().any(|flag| flag == LINK_FLAG) {
        let message = format!(
            "`{}` links files that are compiled apart, and has no translation",
            job.source.name
        );
        let error = Code::Untranslatable
            .error(message)
            .help("list them in `concat`");
        console.diagnose(Blame::Kernel, [error]);
        return Ok(Vec::new());
    }
    let described = console
        .compile(|it| it.describe_device_code(job.root, job.source, job.arch, job.launched))?;
    if described
        .diagnostics
        .iter()
        .any(|it| it.is_error() && !it.is(Code::BadInstantiation))
    {
        return Ok(described.diagnostics);
    }
    // clang puts a space after each comma of a template's arguments, and a user may not.
    let globs: Vec<_> = args
        .work
        .kernels
        .iter()
        .map(|glob| glob.replace(' ', ""))
        .collect();
    let filter = KernelFilter::new(&globs);
    let wants =
        |name: &str| filter.accepts(&name.replace(' ', "")) || is_spelt_otherwise(&globs, name);
    let flags = kpipe_protocol::Options::of(job.source).map_err(Failure::usage)?;
    let main = job
        .source
        .files
        .last()
        .map(|file| file.to_string_lossy())
        .unwrap_or_default();
    let mut options = Options::new(&main);
    options.wants = &wants;
    options.hosts_variables = job.hosts_variables;
    options.fuses = !flags
        .language
        .iter()
        .any(|flag| flag == "-ffp-contract=off");
    options.flushes_subnormals = flags.flush_denormals;
    let translation = kpipe_translate::translate(&described.json, &options)?;
    console.diagnose(Blame::Kernel, translation.diagnostics.iter().cloned());
    let new = Translated::new(job.source, translation, translated);
    translated.push(new);
    Ok(described.diagnostics)
}

/// `--kernel 'fill<size_t>'` has made an instance that clang calls `fill<unsigned long>`.
fn is_spelt_otherwise(globs: &[String], name: &str) -> bool {
    let template = |name: &str| Some(name.split_once('<')?.0.to_owned());
    template(name).is_some_and(|own| {
        globs
            .iter()
            .any(|glob| template(glob).is_some_and(|it| own.ends_with(&it)))
    })
}

fn of_source(
    args: &Args,
    flags: &[String],
    translated: &mut Vec<Translated>,
    console: &mut Console,
) -> Result<(), Failure> {
    let source = building::source(&args.input, &args.language, flags, console)?;
    if source.language != Language::Cuda {
        return Err(usage(format!(
            "`{}` is not CUDA, and only CUDA is translated",
            source.name
        )));
    }
    let root = building::current_folder()?;
    let arch = args.arch.unwrap_or_else(building::native_arch);
    let spellings = args.work.kernels.iter().filter(|glob| glob.contains('<'));
    let job = Job {
        root: &root,
        source: &source,
        arch,
        launched: spellings.cloned().collect(),
        hosts_variables: &[],
    };
    let diagnostics = translate(job, args, translated, console)?;
    console.diagnose(Blame::Kernel, diagnostics);
    let Some(new) = translated.first() else {
        return Ok(());
    };
    if new.translation.kernels.is_empty() {
        args.work.check_kernel_globs(&[])?;
        if console.report.diagnostics.is_empty() {
            let warning = Code::NoKernels.warning(format!("`{}` defines no kernel", source.name));
            console.diagnose(
                Blame::Kernel,
                [warning.help("a function is translated with the kernels that call it")],
            );
        }
        return Ok(());
    }
    let out = args.out.clone().unwrap_or(DEFAULT_FOLDER.into());
    write(&out, &files_of(translated), console)?;
    if new.has_kernels() {
        // No translation is handed over unread by a compiler.
        let file = out.join(&new.file);
        let written = Source {
            name: file.to_string_lossy().into_owned(),
            files: vec![file],
            language: Language::OpenCl,
            flags: vec!["-w".to_owned()],
        };
        let checked =
            console.compile(|it| it.describe_device_code(&root, &written, arch, Vec::new()))?;
        let errors = checked.diagnostics.into_iter().filter(Diagnostic::is_error);
        console.diagnose(
            Blame::Kernel,
            errors.map(|it| it.help("this is a bug in kpipe: please report it, with the input")),
        );
    }
    Ok(())
}

fn files_of(translated: &[Translated]) -> Vec<(&str, &str)> {
    translated
        .iter()
        .map(|it| (it.file.as_str(), it.translation.text.as_str()))
        .collect()
}

/// Writes all or, if one would replace what it must not, none.
fn write(out: &Path, files: &[(&str, &str)], console: &mut Console) -> Result<(), Failure> {
    for (name, _) in files {
        let path = out.join(name);
        console
            .guard
            .check(Role::Code, &path)
            .map_err(Failure::usage)?;
        let mut start = Vec::new();
        let read = |file: File| file.take(64).read_to_end(&mut start);
        if path.is_file()
            && File::open(&path).and_then(read).is_ok_and(|size| size > 0)
            && !String::from_utf8_lossy(&start).contains(MARK)
        {
            let message = format!(
                "`{}` is no translation, so kpipe won't replace it",
                path.display()
            );
            return Err(Failure::usage(
                Code::FileExists
                    .error(message)
                    .help("choose another folder with `--out`"),
            ));
        }
    }
    for (name, text) in files {
        let write = |file: &mut File| file.write_all(text.as_bytes());
        console
            .guard
            .write(Role::Code, &out.join(name), write)
            .map_err(Failure::usage)?;
    }
    Ok(())
}

fn of_pipeline(
    args: &Args,
    translated: &mut Vec<Translated>,
    console: &mut Console,
) -> Result<(), Failure> {
    let project = Project::read(&args.input, console)?;
    let (pipeline, plan) = (&project.pipeline, &project.pipeline.plan);
    let sources: Vec<_> = pipeline
        .sources
        .iter()
        .filter(|it| it.language == Language::Cuda)
        .collect();
    if sources.is_empty() {
        return Err(usage(format!(
            "`{}` has no CUDA source to translate",
            pipeline.file_name
        )));
    }
    let mut flags = BuildFlags {
        out: None,
        arch: args
            .arch
            .or(pipeline.archs.first().copied())
            .into_iter()
            .collect(),
        // Only the translation is for ptxas to verify.
        stop_after: Some(StopAfter::Ptx),
        no_cache: false,
        trace: None,
        work: args.work.clone(),
    };
    let build = Build::of_pipeline(&project, &flags, console)?;
    let bound = build.bind(&project)?;

    let tables = plan
        .buffers
        .iter()
        .filter(|it| it.variable.is_some())
        .map(|it| it.name.clone());
    let settings = plan.launches.iter().flat_map(|launch| &launch.settings);
    let hosts_variables: Vec<_> = tables
        .chain(settings.map(|it| it.variable.clone()))
        .collect();
    for source in sources {
        let units = build
            .output
            .units
            .iter()
            .filter(|unit| unit.source == source.name);
        let kernels = units.flat_map(|unit| &unit.kernels);
        let job = Job {
            root: &pipeline.root,
            source,
            arch: build.request.archs[0],
            launched: kernels
                .flat_map(|it| it.signature.spellings.clone())
                .collect(),
            hosts_variables: &hosts_variables,
        };
        // The build has shown the same diagnostics.
        translate(job, args, translated, console)?;
    }
    if !translated.iter().any(Translated::has_kernels) {
        return Ok(());
    }

    let out = args
        .out
        .clone()
        .unwrap_or_else(|| project.home.join(DEFAULT_FOLDER));
    let whole = fs::create_dir_all(&out).and_then(|()| out.canonicalize());
    let unwritable = |error| {
        Failure::usage(Code::WriteFailed.error(format!("can't make `{}`: {error}", out.display())))
    };
    let original = Original::new(pipeline, &project.extensions, &build.output.units, &bound);
    let rewritten = pipeline::rewrite(original, translated, &whole.map_err(unwritable)?)?;
    let mut files = files_of(translated);
    files.extend(
        rewritten
            .files
            .iter()
            .map(|(name, text)| (*name, text.as_str())),
    );
    write(&out, &files, console)?;

    flags.work.kernels.clear();
    flags.stop_after = None;
    let new_project = Project::read(&out, console)?;
    let new_build = Build::of_pipeline(&new_project, &flags, console)?;
    new_build.bind(&new_project)?;
    if args.no_run {
        return Ok(());
    }
    compare(
        [(&project, &build), (&new_project, &new_build)],
        &rewritten,
        translated,
        args,
        console,
    )
}

fn side<'a>(
    (project, build): (&'a Project, &'a Build<'_>),
    device: &'a mut dyn kpipe_device::Device,
) -> Side<'a> {
    let built = Built {
        units: &build.output.units,
        failed: &build.output.failed,
        left_out: &build.output.left_out,
    };
    Side::new(&project.pipeline.plan, &project.extensions, built, device)
}

fn compare(
    [original, new]: [(&Project, &Build<'_>); 2],
    rewritten: &Rewritten,
    translated: &mut [Translated],
    args: &Args,
    console: &mut Console,
) -> Result<(), Failure> {
    let open = || launching::open_device(&args.sim.settings(args.work.device()), &args.work);
    let (mut one, mut other) = (open()?, open()?);
    launching::announce(console, &*one);
    let proof = proof::prove(
        side(original, &mut *one),
        side(new, &mut *other),
        rewritten,
        translated,
        args.rtol,
    )?;
    for (report, findings) in proof.launches {
        summary::launch(console, &report);
        console.add_launch(report, &findings);
    }
    console.locate_files_in(&original.0.home);
    console.diagnose(Blame::Kernel, proof.findings);
    Ok(())
}
