//! Finds the first pass run that makes a pipeline bad.
//!
//! The optional pass runs of all units form one list, and a step allows the first so many. So the culprit may
//! be in any kernel, not only in the one whose launch fails.

use std::fs;
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Failure};
use kpipe_formats::guard::{Guard, Role};
use kpipe_formats::pipeline::Pipeline;
use kpipe_formats::regression::Verdict;
use kpipe_protocol::gate::{self, Folder, Limits, PassRun, UnitName};
use kpipe_protocol::names::source_name;
use kpipe_tools::Toolkit;

use crate::search::{self, Finding, Judge, Observer};
use crate::step::{Outcome, Runner, Steps};
use crate::{Scratch, publish, renumber, scratch, unwritable, write};

/// Each with its field in the report.
const FILES: [(&str, &str); 4] = [
    ("before", "before.ll"),
    ("after", "after.ll"),
    ("ptx_before", "before.ptx"),
    ("ptx_after", "after.ptx"),
];
const SHOWN_LINES: usize = 80;
const UNDEFINED_BEHAVIOUR: &str = "A pass often only exposes undefined behaviour in the source, such as a signed \
overflow, an\nuninitialized value or a race. Rule that out first: `-fwrapv` and `kpipe run --check races` help.";

struct Trial {
    gate: Scratch,
    outcome: Outcome,
}

fn trial(steps: &Steps, pipeline: &Path, limits: &Limits) -> Result<Trial, Failure> {
    let gate = scratch()?;
    Folder(gate.path().to_owned())
        .set_limits(limits)
        .map_err(unwritable(gate.path()))?;
    let outcome = steps
        .with_env(gate::VARIABLE, gate.path())
        .run(pipeline)?
        .unless(Blame::Missing)?;
    Ok(Trial { gate, outcome })
}

/// Allows the first `count` of `runs`, and all passes of the units that have none among them. A unit that is
/// allowed all or none is then found in the cache.
fn allowing(runs: &[PassRun], count: usize) -> Limits {
    let mut limits = Limits {
        watched: runs[..count].last().map(|run| run.unit.clone()),
        others: usize::MAX,
        ..Limits::default()
    };
    let mut left = count;
    for unit in runs.chunk_by(|one, next| one.unit == next.unit) {
        let allowed = if left > unit.len() { usize::MAX } else { left };
        limits.listed.insert(unit[0].unit.clone(), allowed);
        left = left.saturating_sub(unit.len());
    }
    limits
}

/// Where only launches fail, a kernel that is not launched can't be the cause.
fn keep_launched(runs: &mut Vec<PassRun>, bad: &Outcome) {
    let mut errors = bad.errors.iter();
    if bad.errors.is_empty() || errors.any(|(_, error)| error.launch.is_none()) {
        return;
    }
    let launched = bad
        .kernels
        .iter()
        .filter(|kernel| bad.has_run(&kernel.name));
    let entries: Vec<_> = launched
        .filter_map(|kernel| kernel.entry.as_ref())
        .collect();
    if !entries.is_empty() {
        runs.retain(|run| {
            run.unit
                .entries
                .iter()
                .any(|entry| entries.contains(&entry))
        });
    }
}

/// Saves the IR and the PTX from before and after the culprit in `out`.
pub fn bisect(
    runner: &Runner,
    pipeline: &Path,
    out: &Path,
    observer: Observer,
) -> Result<Finding, Failure> {
    let mut guard = Guard::default();
    // The first step reports a pipeline file that is wrong.
    if let Ok((pipeline, _)) = Pipeline::read_extended(pipeline) {
        pipeline.protect(&mut guard);
    }
    bisect_with(&runner.into(), pipeline, out, &mut guard, observer)
}

/// As [`bisect`]. The files in `out` are written through `guard`.
pub fn bisect_with(
    steps: &Steps,
    pipeline: &Path,
    out: &Path,
    guard: &mut Guard,
    observer: Observer,
) -> Result<Finding, Failure> {
    for (_, file) in FILES {
        guard
            .check(Role::Code, &out.join(file))
            .map_err(Failure::usage)?;
    }
    let all = trial(
        steps,
        pipeline,
        &Limits {
            others: usize::MAX,
            ..Limits::default()
        },
    )?;
    let mut runs = Folder(all.gate.path().to_owned())
        .runs()
        .map_err(unwritable(all.gate.path()))?;
    let all = all.outcome.unless(Blame::Usage)?;
    keep_launched(&mut runs, &all);
    let named = |count: usize| {
        (
            count.to_string(),
            format!("{count} of {} pass runs", runs.len()),
        )
    };
    let judge = Judge::of_bad_end(&all, "the pipeline", steps.runner.limit)?;
    let mut before = trial(steps, pipeline, &allowing(&runs, 0))?;
    let judge = judge
        .with_good_end(&before.outcome, "the build without optional passes")
        .or_else(|refusal| {
            judge.report(&all, named(runs.len()), None, observer);
            match judge.report(&before.outcome, named(0), None, observer) {
                Verdict::Bad => Err(bad_without_passes(
                    steps,
                    pipeline,
                    &judge,
                    &before.outcome,
                )?),
                _ => Err(refusal),
            }
        })?;
    judge.report(&all, named(runs.len()), None, observer);
    judge.report(&before.outcome, named(0), None, observer);

    let mut after = None;
    let found = search::first_bad(runs.len(), |count, left| {
        let trial = trial(steps, pipeline, &allowing(&runs, count))?;
        let verdict = judge.report(&trial.outcome, named(count), Some(left), observer);
        match verdict {
            Verdict::Good => before = trial,
            Verdict::Bad => after = Some(trial),
            Verdict::Skipped | Verdict::Inconclusive => {}
        }
        Ok(verdict)
    })?;
    let number = *found.end();
    if runs.is_empty() {
        let message =
            "the pipeline is bad in one run and good in the next, though it runs no optional pass";
        return Err(Failure::kernel(Code::Inconclusive.error(message)));
    }
    if *found.start() != number {
        let suspect = |number: usize| {
            (
                number.to_string(),
                format!("run {number}: {}", title(&runs[number - 1])),
            )
        };
        return Ok(Finding::Among(found.map(suspect).collect()));
    }
    let after = after.map_or_else(|| trial(steps, pipeline, &allowing(&runs, runs.len())), Ok)?;
    let run = &runs[number - 1];
    let mut fields = vec![
        ("pass", run.pass.clone()),
        ("function", function(run)),
        ("run", number.to_string()),
    ];
    let mut account = format!(
        "The first bad pass is {} (run {number} of {}).\n",
        title(run),
        runs.len()
    );
    account += &save_change(&run.unit, &before, &after, out, guard, &mut fields)?;
    if after.outcome.ran_on_gpu() {
        account += &format!(
            "{}\n",
            second_opinions(steps, pipeline, &judge, &allowing(&runs, number))?.1
        );
    }
    if steps.runner.limit.is_none() && !after.outcome.launches.is_empty() {
        account += UNDEFINED_BEHAVIOUR;
    }
    Ok(Finding::culprit(fields, account))
}

/// For a pass over the whole module, the unit's kernel.
fn function(run: &PassRun) -> String {
    let target = run
        .target
        .rsplit(" in function ")
        .next()
        .unwrap_or(&run.target);
    if target == "[module]" || target == "loop" || target.starts_with("module (") {
        return run
            .unit
            .entries
            .first()
            .map(|entry| source_name(entry))
            .unwrap_or_default();
    }
    let names = target
        .strip_prefix("function ")
        .unwrap_or(target)
        .trim_matches(['(', ')']);
    names
        .split(", ")
        .map(source_name)
        .collect::<Vec<_>>()
        .join(", ")
}

fn title(run: &PassRun) -> String {
    format!(
        "`{}` on `{}`, for {}",
        run.pass,
        function(run),
        run.unit.arch
    )
}

/// Shows the change in the IR or, for a pass that works on machine code, in the PTX.
fn save_change(
    unit: &UnitName,
    before: &Trial,
    after: &Trial,
    out: &Path,
    guard: &mut Guard,
    fields: &mut Vec<(&'static str, String)>,
) -> Result<String, Failure> {
    let ir = [gate::BEFORE, gate::AFTER]
        .map(|file| fs::read_to_string(after.gate.path().join(file)).ok());
    let ptx = [before, after].map(|trial| {
        let kernels = trial
            .outcome
            .kernels
            .iter()
            .filter(|kernel| kernel.entry.as_ref() == unit.entries.first());
        let closest = kernels.min_by_key(|kernel| {
            (
                kernel.arch.name() != unit.arch,
                !unit.source.ends_with(&kernel.source),
            )
        });
        fs::read_to_string(closest?.files.ptx.as_ref()?).ok()
    });
    let mut saved = Vec::new();
    for ((field, file), text) in FILES.into_iter().zip(ir.iter().chain(&ptx)) {
        let path = std::path::absolute(out.join(file)).map_err(unwritable(out))?;
        let Some(text) = text else {
            // An earlier bisection's file would mislead. Mostly there is none.
            let _ = fs::remove_file(path);
            continue;
        };
        publish(&path, text.as_bytes(), guard)?;
        fields.push((field, path.display().to_string()));
        saved.push(file);
    }
    let between = |[old, new]: &[Option<String>; 2], diff: fn(&str, &str) -> Option<String>| {
        diff(old.as_ref()?, new.as_ref()?)
    };
    let diff = between(&ir, renumber::ir)
        .or_else(|| between(&ptx, renumber::ptx))
        .unwrap_or_default();
    let mut shown: String = diff.split_inclusive('\n').take(SHOWN_LINES).collect();
    if shown.len() < diff.len() {
        shown += &format!(
            "... and {} more lines\n",
            diff.lines().count() - SHOWN_LINES
        );
    }
    fields.push(("diff", diff));
    Ok(format!(
        "{shown}`{}` holds {}.\n",
        out.display(),
        saved.join(", ")
    ))
}

fn bad_without_passes(
    steps: &Steps,
    pipeline: &Path,
    judge: &Judge,
    none: &Outcome,
) -> Result<Failure, Failure> {
    let message = format!(
        "the pipeline is bad with every optional pass off: {}",
        judge.verdict(none).1
    );
    let mut error = Code::NoCulprit.error(message);
    let mut help = "the back end may be at fault: LLVM's code generator, or a pass that always runs, of LLVM's, \
        kpipe's or a plugin's. `kpipe reduce --test COMMAND` shrinks the kernel by a judge of your own. Or else \
        suspect the source or the expected values";
    if steps.runner.limit.is_some() {
        help = "a build without optimization is over the limit too, so no one pass is to blame";
    } else if none.ran_on_gpu() {
        let (is_ptxas, opinion) = second_opinions(steps, pipeline, judge, &Limits::default())?;
        error = error.note(opinion);
        if is_ptxas {
            help = "run `kpipe run --check races`; if it finds nothing, try `kpipe bisect tools` on ptxas";
        }
    }
    Ok(Failure::kernel(error.help(help)))
}

/// Runs the PTX that failed on the GPU again, past ptxas's optimizer and on the simulator. Says whether ptxas is
/// suspect, and why.
fn second_opinions(
    steps: &Steps,
    pipeline: &Path,
    judge: &Judge,
    limits: &Limits,
) -> Result<(bool, String), Failure> {
    let folder = scratch()?;
    let script = folder.path().join("ptxas");
    write(
        &script,
        "#!/bin/sh\nexec \"$KPIPE_PLAIN_PTXAS\" \"$@\" -O0\n",
    )?;
    fs::set_permissions(&script, fs::Permissions::from_mode(0o700)).map_err(unwritable(&script))?;
    let unoptimized = steps
        .with_env("KPIPE_PLAIN_PTXAS", Toolkit::find()?.ptxas)
        .with_env("KPIPE_PTXAS", script);
    let ask =
        |steps: &Steps| trial(steps, pipeline, limits).map(|trial| judge.verdict(&trial.outcome));
    let (is_ptxas, opinion) = match (ask(&unoptimized)?, ask(&steps.on_simulator(&[]))?) {
        ((Verdict::Good, _), (Verdict::Good, _)) => (
            true,
            "passes with `ptxas -O0` and on the simulator: suspect ptxas's optimizer, or a race".to_owned(),
        ),
        (_, (Verdict::Good, _)) => (
            true,
            "fails with `ptxas -O0` too, but passes on the simulator: suspect ptxas, the driver or a race"
                .to_owned(),
        ),
        (_, (Verdict::Bad, _)) => (false, "fails on the simulator too, so ptxas is not to blame".to_owned()),
        ((with_o0, _), (_, detail)) => {
            let fares = if with_o0 == Verdict::Good { "passes" } else { "fails" };
            (false, format!("{fares} with `ptxas -O0`, and the simulator says: {detail}"))
        }
    };
    Ok((is_ptxas, format!("The same PTX {opinion}.")))
}
