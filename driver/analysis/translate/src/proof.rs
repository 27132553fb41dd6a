//! Runs a pipeline and its translation, and compares every buffer after each launch.

use std::collections::{BTreeMap, BTreeSet};
use std::io::Read;
use std::rc::Rc;

use kpipe_device::{Built, Device, Observer, bind_extended, compare_contents, execute};
use kpipe_formats::bytes::Bytes;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Diagnostic, Failure, Finding, Location};
use kpipe_formats::element::ElementType;
use kpipe_formats::plan::{Buffer, Extensions, Launch, Plan, Save, Tolerance, VariableTable};
use kpipe_formats::report::{LaunchReport, LaunchStatus};
use kpipe_formats::translation::Status;

use crate::interface::number;
use crate::pipeline::{Rewritten, Translated, buffers_in};

/// One of the two pipelines, built.
#[non_exhaustive]
pub struct Side<'a> {
    pub plan: &'a Plan,
    pub extensions: &'a Extensions,
    pub built: Built<'a>,
    pub device: &'a mut dyn Device,
}

impl<'a> Side<'a> {
    pub fn new(
        plan: &'a Plan,
        extensions: &'a Extensions,
        built: Built<'a>,
        device: &'a mut dyn Device,
    ) -> Self {
        Self {
            plan,
            extensions,
            built,
            device,
        }
    }
}

#[derive(Default)]
#[non_exhaustive]
pub struct Proof {
    /// The translation's, with what was found in each.
    pub launches: Vec<(LaunchReport, Vec<Finding>)>,
    /// The original's faults, and the differences.
    pub findings: Vec<Finding>,
}

/// What a launch left.
struct Outcome {
    report: LaunchReport,
    findings: Vec<Finding>,
    /// By name. After a fault there are none.
    contents: BTreeMap<String, Rc<[u8]>>,
}

#[derive(Default)]
struct Recorder {
    outcomes: Vec<Outcome>,
    contents: BTreeMap<String, Rc<[u8]>>,
}

impl Observer for Recorder {
    fn found(&mut self, report: &LaunchReport, findings: &[Finding]) {
        self.outcomes.push(Outcome {
            report: report.clone(),
            findings: findings.to_vec(),
            contents: std::mem::take(&mut self.contents),
        });
    }

    fn save(
        &mut self,
        _: &Save,
        buffer: &Buffer,
        contents: &mut dyn Read,
    ) -> Result<(), Diagnostic> {
        let mut bytes = Vec::new();
        let unreadable = |error| Code::Io.error(format!("can't read {}: {error}", buffer.label()));
        contents.read_to_end(&mut bytes).map_err(unreadable)?;
        // Most launches leave most buffers as they were, and those are kept once.
        let earlier = self
            .outcomes
            .last()
            .and_then(|it| it.contents.get(&buffer.name));
        let same = earlier.filter(|earlier| ***earlier == *bytes).cloned();
        self.contents
            .insert(buffer.name.clone(), same.unwrap_or_else(|| bytes.into()));
        Ok(())
    }
}

/// Has a launch hand over these buffers, in place of those that it saves.
fn watch(launch: &mut Launch, buffers: impl Iterator<Item = usize>) {
    let save = |buffer| Save {
        buffer,
        path: "".into(),
        location: launch.location.clone(),
    };
    launch.saves = buffers.map(save).collect();
}

fn plain_buffers(plan: &Plan) -> Vec<usize> {
    let is_plain = |&index: &usize| {
        plan.buffers[index].variable.is_none() && plan.buffers[index].image.is_none()
    };
    (0..plan.buffers.len()).filter(is_plain).collect()
}

fn run(plan: &Plan, extensions: &Extensions, side: &mut Side<'_>) -> Result<Vec<Outcome>, Failure> {
    let mut recorder = Recorder::default();
    execute(
        side.device,
        &bind_extended(plan, extensions, &side.built)?,
        &mut recorder,
    );
    Ok(recorder.outcomes)
}

/// The original with only the launches that both have, and a table for each variable that the host can read.
fn watched_original(
    original: &Side<'_>,
    new: &Plan,
    rewritten: &Rewritten,
    translated: &[Translated],
) -> (Plan, Extensions) {
    let mut plan = Plan {
        buffers: original.plan.buffers.clone(),
        launches: Vec::new(),
    };
    let mut extensions = Extensions::default();
    for (index, pair) in rewritten.pairs.iter().enumerate() {
        let mut watched = plain_buffers(&plan);
        let source = pair.kernel.map(|(source, _)| &translated[source].source);
        for variable in rewritten
            .variables
            .iter()
            .filter(|it| Some(&it.source) == source)
        {
            let mut units = original
                .built
                .units
                .iter()
                .filter(|unit| unit.source == variable.source);
            let Some(found) = units.find_map(|unit| unit.variable(&variable.name)) else {
                continue;
            };
            let known = plan.buffers.iter().position(|it| it.name == variable.name);
            let has_namesake = (rewritten.variables.iter())
                .any(|it| it.name == variable.name && it.source != variable.source);
            if known.is_none()
                && !has_namesake
                && new.buffers.iter().any(|it| it.name == variable.buffer)
            {
                watched.push(plan.buffers.len());
                plan.buffers
                    .push(variable_table(&variable.name, found.size));
            }
            watched.extend(known.filter(|&index| plan.buffers[index].variable.is_some()));
        }
        let mut launch = original.plan.launches[pair.original].clone();
        launch.expectations.clear();
        watch(&mut launch, watched.into_iter());
        plan.launches.push(launch);
        extensions
            .launches
            .insert(index, original.extensions.launch(pair.original));
        let views = original
            .extensions
            .views
            .iter()
            .filter(|(key, _)| key.0 == pair.original);
        extensions
            .views
            .extend(views.map(|(key, view)| ((index, key.1), view.clone())));
    }
    (plan, extensions)
}

fn variable_table(name: &str, size: u64) -> Buffer {
    Buffer {
        name: name.to_owned(),
        element: ElementType::U8,
        bytes: Bytes::from(vec![0; size as usize]),
        image: None,
        variable: Some(VariableTable {
            has_contents: false,
            location: Location::default(),
        }),
    }
}

/// Sets each launched kernel's status. Floats may differ by `rtol`, or by default as rounding makes them.
pub fn prove(
    mut original: Side<'_>,
    mut new: Side<'_>,
    rewritten: &Rewritten,
    translated: &mut [Translated],
    rtol: Option<f64>,
) -> Result<Proof, Failure> {
    let (plan, extensions) = watched_original(&original, new.plan, rewritten, translated);
    let wanted = run(&plan, &extensions, &mut original)?;
    let mut plan = new.plan.clone();
    let watched = plain_buffers(&plan);
    plan.launches
        .iter_mut()
        .for_each(|launch| watch(launch, watched.iter().copied()));
    let got = run(&plan, new.extensions, &mut new)?;

    let mut proof = Proof::default();
    let mut spoilt = BTreeSet::new();
    for (pair, wanted) in rewritten.pairs.iter().zip(&wanted) {
        let Some((source, kernel)) = pair.kernel else {
            continue;
        };
        proof.findings.extend(wanted.findings.iter().cloned());
        let comparison = Comparison {
            launch: &original.plan.launches[pair.original],
            new: (&plan, pair.new),
            source: &translated[source].source,
            rewritten,
            rtol,
        };
        let before = pair.new.checked_sub(1).map(|index| &got[index]);
        let args = plan.launches[pair.new].args.iter();
        let is_misled = args
            .flat_map(|arg| buffers_in(&arg.value))
            .any(|it| spoilt.contains(&it));
        let (status, reason) = match comparison.judge(wanted, before, &got[pair.new], &mut spoilt) {
            _ if is_misled => (
                Status::Translated,
                Some("an earlier launch has left its buffers different"),
            ),
            Verdict::Agrees(status) => (status, None),
            Verdict::Unknown(reason) => (Status::Translated, Some(reason)),

            Verdict::Differs(error) => {
                proof.findings.push(error.into());
                (Status::Differs, None)
            }
        };
        let report = &mut translated[source].translation.kernels[kernel].report;
        report.status = report.status.max(status);
        report.reason = reason
            .filter(|_| report.status == Status::Translated)
            .map(str::to_owned);
    }
    proof.launches = got.into_iter().map(|it| (it.report, it.findings)).collect();
    Ok(proof)
}

enum Verdict {
    Agrees(Status),
    Differs(Diagnostic),
    Unknown(&'static str),
}

struct Comparison<'a> {
    launch: &'a Launch,
    /// The translation's plan, and the launch's number there.
    new: (&'a Plan, usize),
    source: &'a str,
    rewritten: &'a Rewritten,
    rtol: Option<f64>,
}

impl Comparison<'_> {
    /// Passes over the `spoilt` buffers, and adds those that differ.
    fn judge(
        &self,
        wanted: &Outcome,
        before: Option<&Outcome>,
        got: &Outcome,
        spoilt: &mut BTreeSet<usize>,
    ) -> Verdict {
        let differs = |how: String| {
            let message = format!("`{}` and its translation differ{how}", self.launch.name);
            let help = "a kernel whose result depends on the order of its threads, or magnifies rounding, can differ so";
            Verdict::Differs(
                Code::TranslationDiffers
                    .error(message)
                    .at(self.launch.location.clone())
                    .help(help),
            )
        };
        let has_faulted =
            |it: &Outcome| it.report.status == LaunchStatus::Failed && it.contents.is_empty();
        if has_faulted(wanted) {
            return Verdict::Unknown("the CUDA kernel faulted");
        } else if [wanted, got]
            .iter()
            .any(|it| it.report.status == LaunchStatus::Skipped)
        {
            return Verdict::Unknown("its launch was skipped");
        } else if has_faulted(got) {
            return differs(": the translation faulted".to_owned());
        }
        let [said, repeated] = [wanted, got].map(|outcome| {
            let mut lines: Vec<_> = outcome.report.stdout.lines().collect();
            lines.sort_unstable();
            lines
        });
        let mut difference = (said != repeated).then(|| " in what they print".to_owned());

        let (mut status, mut has_effect) = (Status::Identical, !said.is_empty());
        for (name, wanted) in &wanted.contents {
            let mut variables = self
                .rewritten
                .variables
                .iter()
                .filter(|it| it.source == self.source);
            let is_buffer = self.new.0.buffers.iter().any(|it| it.name == *name)
                && self.rewritten.variables.iter().all(|it| it.buffer != *name);
            let name = variables
                .find(|it| it.name == *name && !is_buffer)
                .map_or(name, |it| &it.buffer);
            let index = self.new.0.buffers.iter().position(|it| it.name == *name);
            let Some((index, got)) = index.zip(got.contents.get(name)) else {
                continue;
            };
            let buffer = &self.new.0.buffers[index];
            has_effect |= match before.and_then(|it| it.contents.get(name)) {
                Some(before) => before != got,
                None => buffer.bytes.to_vec().is_ok_and(|first| *first != **got),
            };
            if got != wanted && !spoilt.contains(&index) {
                let differences = |tolerance| compare_contents(buffer, got, wanted, tolerance);
                let stated = self.new.0.launches[self.new.1].expectations.iter();
                let mut stated = stated
                    .filter(|it| it.buffer == index)
                    .map(|it| it.tolerance);
                match differences(self.tolerance(buffer.element, wanted)) {
                    Some(found) if stated.all(|tolerance| differences(tolerance).is_some()) => {
                        let found = found.describe("OpenCL", "CUDA");
                        difference.get_or_insert(format!(" in {}: {found}", buffer.label()));
                        spoilt.insert(index);
                    }
                    _ => status = Status::Close,
                }
            }
        }
        if let Some(how) = difference {
            differs(how)
        } else if has_effect {
            Verdict::Agrees(status)
        } else {
            Verdict::Unknown("its launch changed no buffer")
        }
    }

    /// The languages fuse other operations, and have other maths functions. A sum that nearly cancels has the
    /// error of its terms, so the buffer's median size counts as well as each element's.
    fn tolerance(&self, element: ElementType, wanted: &[u8]) -> Tolerance {
        let rtol = match element {
            ElementType::F64 => 1e-12,
            ElementType::F32 => 1e-5,
            ElementType::F16 => 1e-3,
            ElementType::Bf16 => 8e-3,
            _ => return Tolerance::Exact,
        };
        let rtol = self.rtol.unwrap_or(rtol);
        let sizes = wanted
            .chunks(element.size())
            .map(|it| number(element, it).as_float().abs());
        let mut sizes: Vec<_> = sizes.filter(|size| size.is_normal()).collect();
        sizes.sort_by(f64::total_cmp);
        let median = sizes.get(sizes.len().saturating_sub(1) / 2).unwrap_or(&0.0);
        Tolerance::Close {
            rtol,
            atol: rtol * median,
        }
    }
}
