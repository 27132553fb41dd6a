//! `kpipe stats`: counts each kernel's operations as written, as compiled and as run.

mod simulate;
mod table;

use std::path::{Path, PathBuf};

use kpipe_build::{BySource, Counts, Task};
use kpipe_device::DeviceChoice;
use kpipe_formats::arch::Arch;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::guard::Role;
use kpipe_formats::report::KernelReport;
use kpipe_formats::source::{Language, Stage};
use kpipe_formats::stats::{Compiled, Levels, Written};
use kpipe_formats::unit::Kernel;
use kpipe_protocol::names::{overload, source_name};
use kpipe_stats::Profile;

use crate::building::{self, Build, Project};
use crate::flags::{BuildFlags, LanguageFlag, SimFlags};
use crate::output::Console;

#[derive(clap::Args)]
#[command(after_help = super::compile::COMPILER_FLAGS)]
pub struct Args {
    /// Sources, or pipeline files or their folders, whose launches then run on the simulator
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// Print one row for each kernel, as CSV
    #[arg(long, conflicts_with_all = ["json", "out"])]
    csv: bool,
    #[command(flatten)]
    language: LanguageFlag,
    #[command(flatten)]
    flags: BuildFlags,
    #[command(flatten)]
    sim: SimFlags,
}

pub fn run(args: &Args, compiler_flags: &[String], console: &mut Console) -> Result<(), Failure> {
    if args.flags.work.device() == DeviceChoice::Cuda || !args.sim.check.is_empty() {
        let message = "`kpipe stats` counts on the simulator, so it takes neither `--device cuda` nor `--check`";
        return Err(Failure::usage(Code::Usage.error(message)));
    }
    console.guard.protect(Role::Input, &args.files);
    let (pipelines, files): (Vec<_>, Vec<_>) = args
        .files
        .iter()
        .cloned()
        .partition(|file| is_pipeline(file));
    let mut kernels = Vec::new();
    if !files.is_empty() {
        let sources = building::sources(&files, &args.language, compiler_flags, console)?;
        let build = Build::of_sources(sources, &args.flags, console)?;
        kernels = levels(args, &build, &[], console)?;
    }
    for path in pipelines {
        let mut project = Project::read(&path, console)?;
        for source in &mut project.pipeline.sources {
            if source.language != Language::Ptx {
                source.flags.extend_from_slice(compiler_flags);
                source.flags.push("-lineinfo".to_owned());
            }
        }
        let build = Build::of_pipeline(&project, &args.flags, console)?;
        let plan = build.bind(&project)?;
        let runs = args.flags.last_stage() == Stage::Cubin;
        let profiles = if runs {
            simulate::run(&plan, args, console)
        } else {
            Vec::new()
        };
        kernels.extend(levels(args, &build, &profiles, console)?);
    }
    if args.csv {
        console.result(table::csv(&kernels));
    } else {
        console.page(|| {
            kernels
                .iter()
                .map(table::render)
                .collect::<Vec<_>>()
                .join("\n")
        });
    }
    console.report.kernels = kernels;
    Ok(())
}

fn is_pipeline(path: &Path) -> bool {
    path.is_dir()
        || path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("toml"))
}

/// The build's kernels, each with its counts. One that failed to build has those as written.
fn levels(
    args: &Args,
    build: &Build,
    profiles: &[Profile],
    console: &mut Console,
) -> Result<Vec<KernelReport>, Failure> {
    if args.flags.out.is_some() {
        build.write(console)?;
    }
    let counts =
        console.compile(|compiler| compiler.count_operations(&Task::new(&build.request)))?;
    let mut kernels = console.report.kernels.clone();
    for kernel in &mut kernels {
        // Of a list of architectures, the simulator runs the first.
        let is_first = build
            .request
            .archs
            .first()
            .is_some_and(|first| first.capability() == kernel.arch.capability());
        let profile = profiles.iter().find(|profile| {
            is_first
                && profile.source == kernel.source
                && Some(&profile.entry) == kernel.entry.as_ref()
        });
        kernel.stats = Levels {
            written: written(kernel, &counts),
            compiled: compiled(kernel, build, &counts, profile),
            run: profile.map(Profile::report),
        };
    }
    Ok(kernels)
}

/// A unit may have been built for `sm_90a` where `sm_90` was asked for.
fn of_source<'c, T>(kernel: &KernelReport, all: &'c BySource<T>) -> &'c [(String, T)] {
    let alike = || {
        let is_alike = |(source, arch): &(String, Arch)| {
            *source == kernel.source && arch.capability() == kernel.arch.capability()
        };
        all.iter()
            .find(|(key, _)| is_alike(key))
            .map(|(_, kernels)| kernels)
    };
    all.get(&(kernel.source.clone(), kernel.arch))
        .or_else(alike)
        .map_or(&[], Vec::as_slice)
}

/// A pass may have renamed the entry, and a kernel that failed has none.
fn written(kernel: &KernelReport, counts: &Counts) -> Option<Written> {
    let candidates = of_source(kernel, &counts.written);
    let by_entry = candidates
        .iter()
        .find(|(symbol, _)| Some(symbol) == kernel.entry.as_ref());
    let mut by_name = candidates.iter().filter(|(symbol, _)| {
        source_name(symbol) == kernel.name || overload(symbol).as_ref() == Some(&kernel.name)
    });
    let only_namesake = || by_name.next().filter(|_| by_name.next().is_none());
    by_entry
        .or_else(only_namesake)
        .map(|(_, written)| written.clone())
}

fn compiled(
    report: &KernelReport,
    build: &Build,
    counts: &Counts,
    profile: Option<&Profile>,
) -> Option<Compiled> {
    let entry = report.entry.as_ref()?;
    let is_it = |kernel: &&Kernel| kernel.signature.entry == *entry;
    let (unit, kernel) = build
        .output
        .units
        .iter()
        .filter(|unit| unit.source == report.source && unit.arch == report.arch)
        .find_map(|unit| Some((unit, unit.kernels.iter().find(is_it)?)))?;
    let module = kpipe_ptx::parse(unit.code.ptx.as_deref()?).ok()?;
    let (accesses, ptx_instructions) = kpipe_stats::count_code(&module, entry);
    let launch = profile.map(|profile| profile.geometry);
    Some(Compiled {
        operations: of_source(report, &counts.compiled)
            .iter()
            .find(|(name, _)| name == entry)
            .map(|&(_, counts)| counts),
        accesses,
        ptx_instructions,
        occupancy: kernel
            .resources
            .and_then(|used| kpipe_stats::occupancy(unit.arch, &kernel.signature, used, launch)),
    })
}
