//! Shrinks a failing kernel's IR with `llvm-reduce`, and leaves a folder for a bug report.

mod case;
mod check;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure};
use kpipe_formats::pipeline::{FILE_NAME, Pipeline};
use kpipe_formats::regression::Reduction;
use kpipe_formats::report::{KernelReport, KernelStatus, LaunchStatus};
use kpipe_formats::source::Language;
use kpipe_formats::text::decode;
use kpipe_protocol::names::KernelFilter;
use kpipe_tools::Toolkit;

use self::case::Target;
use self::check::Check;
pub use self::check::still_fails;
use crate::step::{Outcome, Runner};
use crate::symptom::{self, Symptom};
use crate::{process, scratch, unwritable, write};

/// kpipe's hidden command that calls [`still_fails`].
pub const CHECK_COMMAND: &str = "still-fails";
const REDUCED: &str = "reduced.ll";
const REFERENCE: &str = "unoptimized.toml";
const NOTES: &str = "reproduce.txt";

/// To start from, the smaller first. Without variables in memory, a deleted store leaves no undefined value.
const STARTS: [&str; 2] = ["always-inline,globaldce,function(sroa)", "verify"];
/// Each try costs a build, so these are the deltas that shrink most. The others mostly add poison, change
/// the kernel's signature, or try one attribute after another.
const DELTAS: &str = "strip-debug-info,functions,function-bodies,simplify-conditionals-true,\
simplify-conditionals-false,unreachable-basic-blocks,basic-blocks,simplify-cfg,instructions,operands-skip,\
global-variables,named-metadata,metadata";

fn not_reducible(message: String, help: &str) -> Failure {
    Failure::kernel(Diagnostic::error("not-reducible", message).help(help))
}

/// `starting` is told the failure, and the lines of IR, before the long part. Returns the reduced failure too.
pub fn reduce(
    runner: &Runner,
    pipeline: &Pipeline,
    out: &Path,
    jobs: usize,
    starting: &mut dyn FnMut(&Diagnostic, usize),
) -> Result<(Reduction, Diagnostic), Failure> {
    let out = &std::path::absolute(out).map_err(unwritable(out))?;
    if fs::read_dir(out).is_ok_and(|mut files| files.next().is_some()) && !out.join(NOTES).is_file()
    {
        let error = Diagnostic::error(
            "write-failed",
            format!("`{}` holds files of someone else's", out.display()),
        );
        return Err(Failure::usage(error.help("give `--out` a new folder")));
    }
    let reducer = find_reducer()?;
    let original = runner
        .run(&pipeline.root.join(&pipeline.file_name))?
        .unless(Blame::Usage)?;
    let Some((symptom, error)) = original.errors.first() else {
        let message = format!(
            "`{}` does not fail, so there is nothing to reduce",
            pipeline.file_name
        );
        return Err(Failure::usage(Diagnostic::error("not-reducible", message)));
    };
    let target = target(pipeline, &original, error)?;

    let work = scratch()?;
    let (folder, ir) = (work.path().join("case"), work.path().join("start.ll"));
    let mut file = case::gather(pipeline, &target, &folder)?;
    let mut reference = Vec::new();
    if error.code == "wrong-result" {
        let unoptimized;
        (unoptimized, reference) = case::split_off_reference(&mut file);
        write(&folder.join(REFERENCE), unoptimized.to_string())?;
    }
    write(&folder.join(FILE_NAME), file.to_string())?;
    // The case names its architecture, may lose kernels, and has no use for the cache.
    let runner = Runner {
        build_flags: vec!["--no-cache".to_owned(), "--jobs=1".to_owned()],
        ..runner.clone()
    };
    let check = Check {
        runner,
        case: folder,
        symptom: symptom.clone(),
        reference,
    };

    let lines_before = choose_start(pipeline, &target, &check, &ir)?;
    starting(error, lines_before);
    let reduced = shrink(&reducer.0, &check, &ir, work.path(), jobs)?;
    write(&out.join(NOTES), "")?;
    check.lay_out(&reduced, out)?;
    let last = check.run_in(out)?.map_err(|why| {
        not_reducible(
            format!("the failure comes and goes: {why}"),
            "look for a race with `--check races`",
        )
    })?;
    let command = describe(&check, &last, &reducer.1, out)?;
    let file = out.join(REDUCED);
    let lines_after = fs::read_to_string(&file)
        .map_err(unwritable(&file))?
        .lines()
        .count();
    let (folder, file) = (out.display().to_string(), file.display().to_string());
    Ok((
        Reduction {
            folder,
            file,
            lines_before,
            lines_after,
            command,
        },
        last,
    ))
}

/// With its version.
fn find_reducer() -> Result<(PathBuf, String), Failure> {
    let version = |name: &str| {
        let answer = decode(
            &process::finish(Command::new(name).arg("--version"))
                .ok()?
                .stdout,
        );
        let version = answer
            .split_once("LLVM version ")?
            .1
            .split_whitespace()
            .next()?;
        version
            .starts_with("22.")
            .then(|| (name.into(), version.to_owned()))
    };
    ["llvm-reduce-22", "llvm-reduce"]
        .into_iter()
        .find_map(version)
        .ok_or_else(|| {
            let error = Diagnostic::error("missing-tool", "`llvm-reduce` of LLVM 22 was not found");
            Failure::missing(error.help("install it: `apt-get install llvm-22`"))
        })
}

fn target<'p>(
    pipeline: &'p Pipeline,
    outcome: &Outcome,
    error: &Diagnostic,
) -> Result<Target<'p>, Failure> {
    let mut launches = outcome.launches.iter();
    let failed = launches.position(|launch| {
        launch.status == LaunchStatus::Failed && symptom::is_about(error, launch)
    });
    let is_it =
        |kernel: &&KernelReport| match failed.and_then(|index| pipeline.plan.launches.get(index)) {
            Some(launch) => {
                let bare = [launch
                    .kernel
                    .split(['<', '('])
                    .next()
                    .unwrap_or_default()
                    .to_owned()];
                let is_named = KernelFilter::new(&bare).accepts(&kernel.name)
                    || kernel.entry.as_ref() == Some(&launch.kernel);
                let is_meant = |source: &String| {
                    Path::new(&kernel.source).ends_with(source.trim_start_matches("./"))
                };
                is_named && launch.source.as_ref().is_none_or(is_meant)
            }
            None => kernel.status == KernelStatus::Failed,
        };
    let likeliest = outcome
        .kernels
        .iter()
        .filter(is_it)
        .min_by_key(|kernel| !error.message.contains(&format!("`{}`", kernel.name)));
    let target = likeliest.and_then(|kernel| {
        let source = pipeline
            .sources
            .iter()
            .find(|source| source.name == kernel.source)?;
        let launches = failed.map_or(0, |index| index + 1);
        (source.language != Language::Ptx).then_some(Target {
            source,
            arch: kernel.arch,
            launches,
        })
    });
    target.ok_or_else(|| {
        let help = "`reduce` works on kernels that clang accepts, and on valid IR";
        not_reducible(
            format!("the failure is not one of a kernel's IR: {error}"),
            help,
        )
    })
}

/// Writes IR that shows the failure. Returns the lines that the source has as IR.
fn choose_start(
    pipeline: &Pipeline,
    target: &Target,
    check: &Check,
    ir: &Path,
) -> Result<usize, Failure> {
    let ir_after = |passes| case::ir_of(pipeline, target.source, target.arch, passes);
    let (lines, mut reason) = (ir_after("verify")?.lines().count(), String::new());
    for passes in STARTS {
        let folder = scratch()?;
        write(ir, ir_after(passes)?)?;
        check.lay_out(ir, folder.path())?;
        match check.run_in(folder.path())? {
            Ok(_) => return Ok(lines),
            Err(why) => reason = why,
        }
    }
    let help = match check.reference[..] {
        [] => "`kpipe run` shows the failure",
        _ => "suspect the source or the expected values, not the optimizer",
    };
    Err(not_reducible(
        format!("`{}` cannot be reduced: {reason}", target.source.name),
        help,
    ))
}

fn shrink(
    reducer: &Path,
    check: &Check,
    ir: &Path,
    work: &Path,
    jobs: usize,
) -> Result<PathBuf, Failure> {
    let (stored, reduced) = (work.join("check.json"), work.join(REDUCED));
    write(
        &stored,
        serde_json::to_vec(check).map_err(unwritable(&stored))?,
    )?;
    let mut command = Command::new(reducer);
    command
        .arg("--test")
        .arg(&check.runner.kpipe)
        .args(["--test-arg", CHECK_COMMAND, "--test-arg"])
        .arg(stored);
    command
        .args([format!("--delta-passes={DELTAS}"), format!("-j={jobs}")])
        .arg("-o")
        .arg(&reduced)
        .arg(ir);
    let output = process::finish(command.env("TMPDIR", work).current_dir(work))?;
    // It writes each success as it goes, so what it left before a crash is still good.
    let Ok(text) = fs::read_to_string(&reduced) else {
        let said = decode(&output.stderr);
        let message = format!(
            "`llvm-reduce` failed ({}): {}",
            output.status,
            said.lines().last().unwrap_or_default()
        );
        return Err(not_reducible(
            message,
            "a failure that comes and goes can't be reduced",
        ));
    };
    // That comment holds a path of this machine's.
    write(
        &reduced,
        text.split_inclusive('\n')
            .filter(|line| !line.starts_with("; ModuleID"))
            .collect::<String>(),
    )?;
    Ok(reduced)
}

/// Writes the notes, and returns the command in them.
fn describe(
    check: &Check,
    error: &Diagnostic,
    reducer: &str,
    out: &Path,
) -> Result<String, Failure> {
    let is_launch = matches!(check.symptom, Symptom::Launch { .. });
    let flags = check
        .runner
        .launch_flags
        .iter()
        .filter(|flag| is_launch && !flag.starts_with("--jobs"));
    let command = flags.fold(
        format!("kpipe {}", if is_launch { "run" } else { "build" }),
        |command, flag| command + " " + flag,
    );
    let (worker, ptxas) = (
        kpipe_build::worker_info()?,
        Toolkit::find()?.ptxas_version()?,
    );
    let mut notes = format!(
        "In this folder, run:\n\n    {command}\n\nIt fails with error[{}]: {error}\n\n",
        error.code
    );
    if !check.reference.is_empty() {
        notes += &format!(
            "The expected values are what `kpipe run {REFERENCE} --check races` saves.\n\n"
        );
    }
    notes += &format!(
        "kpipe {}\nLLVM {}\nptxas {ptxas}\nllvm-reduce {reducer}\n",
        worker.version, worker.llvm_version
    );
    write(&out.join(NOTES), notes).map(|()| command)
}
