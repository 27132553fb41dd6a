//! Shrinks a failing kernel's IR with `llvm-reduce`, and leaves a folder for a bug report.

mod case;
mod check;
mod referee;
mod target;

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;

use kpipe_formats::built::DEFAULT_FOLDER;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Finding};
use kpipe_formats::guard::{Guard, Role};
use kpipe_formats::pipeline::{FILE_NAME, Pipeline};
use kpipe_formats::regression::Reduction;
use kpipe_formats::text::decode;
use kpipe_tools::Toolkit;

use self::case::Target;
use self::check::Check;
pub use self::referee::still_fails;
use crate::step::{Runner, Steps};
use crate::symptom::Symptom;
use crate::{process, publish, scratch, unwritable, write};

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

/// A candidate that has just been judged.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Progress {
    Passed,
    StillFails { lines: usize },
}

fn not_reducible(message: String, help: &str) -> Failure {
    Failure::kernel(Code::NotReducible.error(message).help(help))
}

/// `starting` is told the failure, and the lines of IR, before the long part. Returns the reduced failure too.
pub fn reduce(
    runner: &Runner,
    pipeline: &Pipeline,
    out: &Path,
    jobs: usize,
    starting: &mut dyn FnMut(&Diagnostic, usize),
) -> Result<(Reduction, Diagnostic), Failure> {
    let mut guard = Guard::default();
    pipeline.protect(&mut guard);
    reduce_with(
        &runner.into(),
        pipeline,
        out,
        jobs,
        &mut guard,
        starting,
        &|_| (),
    )
}

/// As [`reduce`]. The files in `out` are written through `guard`.
pub fn reduce_with(
    steps: &Steps,
    pipeline: &Pipeline,
    out: &Path,
    jobs: usize,
    guard: &mut Guard,
    starting: &mut dyn FnMut(&Diagnostic, usize),
    progress: &(dyn Fn(Progress) + Sync),
) -> Result<(Reduction, Diagnostic), Failure> {
    let out = &std::path::absolute(out).map_err(unwritable(out))?;
    check_destination(out, guard)?;
    let (reducer, reducer_version) = find_reducer()?;
    let (symptom, error, target) = first_failure(steps, pipeline)?;

    let work = scratch()?;
    let check = prepare(steps, pipeline, &target, symptom, &work.path().join("case"))?;
    let start = work.path().join("start.ll");
    let lines_before = choose_start(pipeline, &target, &check, &start)?;
    starting(&error.diagnostic, lines_before);
    let reduced = work.path().join(REDUCED);
    let shrunk = referee::serve_during(&check, work.path(), jobs, progress, || {
        shrink(&reducer, &check, &start, &reduced, jobs)
    });

    let result = work.path().join("result");
    if let Err(mut failure) = shrunk {
        if reduced.exists() {
            check.lay_out(&reduced, &result)?;
            write(
                &result.join(NOTES),
                "The reduction was stopped. This is the smallest case so far.\n",
            )?;
            publish_folder(&result, out, guard)?;
            let note = format!("`{}` holds the smallest case so far", out.display());
            failure.diagnostics[0].notes.push(note);
        }
        return Err(failure);
    }
    check.lay_out(&reduced, &result)?;
    let last = check.run_in(&result)?;
    let command = describe(
        &check,
        last.as_ref().unwrap_or(&error.diagnostic),
        &reducer_version,
        &result,
    )?;
    publish_folder(&result, out, guard)?;
    let last = last.map_err(|why| {
        not_reducible(
            format!("the failure comes and goes: {why}"),
            "look for a race with `--check races`",
        )
    })?;
    let text = fs::read_to_string(&reduced).map_err(unwritable(&reduced))?;
    let reduction = Reduction {
        folder: out.display().to_string(),
        file: out.join(REDUCED).display().to_string(),
        lines_before,
        lines_after: text.lines().count(),
        command,
    };
    Ok((reduction, last))
}

fn check_destination(out: &Path, guard: &Guard) -> Result<(), Failure> {
    let has_files = fs::read_dir(out).is_ok_and(|mut files| files.next().is_some());
    if has_files && !out.join(NOTES).is_file() {
        let error =
            Code::WriteFailed.error(format!("`{}` holds files of someone else's", out.display()));
        return Err(Failure::usage(error.help("give `--out` a new folder")));
    }
    for file in [FILE_NAME, REDUCED, REFERENCE] {
        guard
            .check(Role::Code, &out.join(file))
            .map_err(Failure::usage)?;
    }
    Ok(())
}

fn first_failure<'p>(
    steps: &Steps,
    pipeline: &'p Pipeline,
) -> Result<(Symptom, Finding, Target<'p>), Failure> {
    let file = pipeline.root.join(&pipeline.file_name);
    if steps.test.is_some() {
        // The test has its first say once there is IR for it to see.
        let built = steps.build_only(&file)?.unless(Blame::Usage)?;
        let error = Code::WrongResult.error("`--test` finds a fault");
        return Ok((
            Symptom::Tested,
            error.into(),
            target::of_test(pipeline, &built)?,
        ));
    }
    let outcome = steps.run(&file)?.unless(Blame::Usage)?;
    let Some((symptom, error)) = outcome.errors.first().cloned() else {
        let message = format!(
            "`{}` does not fail, so there is nothing to reduce",
            pipeline.file_name
        );
        return Err(Failure::usage(Code::NotReducible.error(message)));
    };
    let target = target::of_error(pipeline, &outcome, &error)?;
    Ok((symptom, error, target))
}

/// Writes into `folder` all of the case but the IR to reduce.
fn prepare(
    steps: &Steps,
    pipeline: &Pipeline,
    target: &Target,
    symptom: Symptom,
    folder: &Path,
) -> Result<Check, Failure> {
    let mut file = case::gather(pipeline, target, folder)?;
    let mut reference = Vec::new();
    if matches!(&symptom, Symptom::Launch { code, .. } if code == Code::WrongResult.name()) {
        let unoptimized;
        (unoptimized, reference) = case::split_off_reference(&mut file);
        write(&folder.join(REFERENCE), unoptimized.to_string())?;
    }
    write(&folder.join(FILE_NAME), file.to_string())?;
    // The case names its architecture, may lose kernels, and has no use for the cache.
    let mut steps = steps.clone();
    steps.runner.build_flags = vec!["--no-cache".to_owned(), "--jobs=1".to_owned()];
    Ok(Check {
        steps,
        case: folder.to_owned(),
        symptom,
        reference,
    })
}

fn publish_folder(from: &Path, to: &Path, guard: &mut Guard) -> Result<(), Failure> {
    for entry in fs::read_dir(from).map_err(unwritable(to))? {
        let entry = entry.map_err(unwritable(to))?;
        let place = to.join(entry.file_name());
        if entry.path().is_dir() {
            publish_folder(&entry.path(), &place, guard)?;
        } else {
            publish(
                &place,
                &fs::read(entry.path()).map_err(unwritable(&place))?,
                guard,
            )?;
        }
    }
    Ok(())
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
            let error = Code::MissingTool.error("`llvm-reduce` of LLVM 22 was not found");
            Failure::missing(error.help("install it: `apt-get install llvm-22`"))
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
    if check.symptom == Symptom::Tested {
        let message = format!("`{}` gives nothing to reduce: {reason}", target.source.name);
        return Err(Failure::usage(Code::NotReducible.error(message)));
    }
    let help = match check.reference[..] {
        [] => "`kpipe run` shows the failure",
        _ => {
            "the optimizer is not to blame. The back end may be, and `--test COMMAND` reduces by a judge of your own; \
              or else suspect the source or the expected values"
        }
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
    reduced: &Path,
    jobs: usize,
) -> Result<(), Failure> {
    let work = reduced.parent().unwrap_or(reduced);
    let mut command = Command::new(reducer);
    command.arg("--test").arg(&check.steps.runner.kpipe).args([
        "--test-arg",
        CHECK_COMMAND,
        "--test-arg",
        referee::SOCKET,
    ]);
    command
        .args([format!("--delta-passes={DELTAS}"), format!("-j={jobs}")])
        .arg("-o")
        .arg(reduced)
        .arg(ir);
    let output = process::finish(command.env("TMPDIR", work).current_dir(work))?;
    // It writes each success as it goes, so what it left before a crash is still good.
    let Ok(text) = fs::read_to_string(reduced) else {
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
        reduced,
        text.split_inclusive('\n')
            .filter(|line| !line.starts_with("; ModuleID"))
            .collect::<String>(),
    )
}

/// Writes the notes, and returns the command in them.
fn describe(
    check: &Check,
    error: &Diagnostic,
    reducer: &str,
    out: &Path,
) -> Result<String, Failure> {
    let mut command = match (&check.symptom, &check.steps.test) {
        (_, Some(test)) => format!(
            "kpipe build; export KPIPE_CANDIDATE=$PWD/{DEFAULT_FOLDER} KPIPE_CANDIDATE_IR=$PWD/{REDUCED}; {test}"
        ),
        (Symptom::Launch { .. }, _) => "kpipe run".to_owned(),
        _ => "kpipe build".to_owned(),
    };
    if let Symptom::Launch { .. } = check.symptom {
        let flags = check.steps.runner.launch_flags.iter();
        for flag in flags.filter(|flag| !flag.starts_with("--jobs")) {
            command += &format!(" {flag}");
        }
    }
    let worker = kpipe_build::worker_info()?;
    let ptxas = Toolkit::find()?.ptxas_version()?;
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
