//! Runs a bound plan's launches in order, and checks and saves their results.

use std::io::Read;

use kpipe_formats::bytes::PIECE;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Location};
use kpipe_formats::plan::{Buffer, Launch, Plan, Save, Wanted};
use kpipe_formats::report::{DeviceKind, LaunchReport, LaunchStatus};
use kpipe_formats::unit::Unit;

use crate::bind::{BoundLaunch, BoundPlan, Variant};
use crate::compare::Differences;
use crate::device::{Device, Fault};
use crate::session::Session;

/// The caller's part in a run.
pub trait Observer {
    /// Called for every launch, skipped ones too, with the diagnostics that it gave.
    fn finished(&mut self, _report: &LaunchReport, _diagnostics: &[Diagnostic]) {}

    /// Writes a buffer's contents to the file that a `save` names.
    fn save(
        &mut self,
        save: &Save,
        buffer: &Buffer,
        contents: &mut dyn Read,
    ) -> Result<(), Diagnostic>;

    /// The source line of an instruction, counted from 0 within a function of the unit's PTX.
    fn source_line(
        &mut self,
        _unit: &Unit,
        _function: &str,
        _instruction: usize,
    ) -> Option<Location> {
        None
    }
}

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Execution {
    pub launches: Vec<LaunchReport>,
    pub diagnostics: Vec<Diagnostic>,
    /// What decides the exit status, if there was an error.
    pub blame: Option<Blame>,
}

impl Execution {
    pub(crate) fn error(&mut self, blame: Blame, diagnostic: Diagnostic) {
        self.blame = self.blame.max(Some(blame));
        self.diagnostics.push(diagnostic);
    }
}

/// A wrong result doesn't stop later launches. After a fault they are skipped.
pub fn execute(
    device: &mut dyn Device,
    bound: &BoundPlan,
    observer: &mut dyn Observer,
) -> Execution {
    let mut execution = Execution::default();
    let mut runner = Runner::new(device, bound.plan);
    for launch in &bound.launches {
        let start = execution.diagnostics.len();
        let report = runner.run(launch, observer, &mut execution);
        observer.finished(&report, &execution.diagnostics[start..]);
        execution.launches.push(report);
    }
    execution
}

pub(crate) struct Runner<'a> {
    pub session: Session<'a>,
    plan: &'a Plan,
    /// Set by a fault.
    pub stopped: bool,
    /// The first launch that was skipped, on which later results may depend.
    first_skipped: Option<&'a str>,
}

impl<'a> Runner<'a> {
    pub fn new(device: &'a mut dyn Device, plan: &'a Plan) -> Self {
        Self {
            session: Session::new(device, plan),
            plan,
            stopped: false,
            first_skipped: None,
        }
    }

    pub fn run(
        &mut self,
        bound: &BoundLaunch<'a>,
        observer: &mut dyn Observer,
        execution: &mut Execution,
    ) -> LaunchReport {
        let launch = bound.launch;
        let mut report = LaunchReport {
            name: launch.name.clone(),
            kernel: launch.kernel.clone(),
            device: self.session.device.kind(),
            status: LaunchStatus::Skipped,
            loaded: None,
            stdout: String::new(),
            run: None,
        };
        let Some(variant) = self.choose(bound, execution) else {
            self.first_skipped.get_or_insert(&launch.name);
            return report;
        };
        if report.device == DeviceKind::Sim {
            execution.diagnostics.extend(variant.shape.warning.clone());
        }

        let mut outcome = self.session.launch(variant);
        report.stdout = outcome.stdout;
        report.loaded = self
            .session
            .loaded(variant.unit)
            .map(|(_, form)| format!("{} {}", variant.unit.arch, form.name()));
        if outcome.faults.is_empty() {
            match self.check_and_save(launch, observer, execution) {
                Ok(status) => report.status = status,
                Err(fault) => outcome.faults.push(fault),
            }
        }
        for fault in outcome.faults {
            execution.error(Blame::Kernel, explain(fault, launch, variant, observer));
            report.status = LaunchStatus::Failed;
            self.stopped = true;
        }
        report
    }

    fn choose<'b>(
        &self,
        bound: &'b BoundLaunch<'a>,
        execution: &mut Execution,
    ) -> Option<&'b Variant<'a>> {
        if self.stopped || bound.variants.is_empty() {
            return None;
        }
        let device = &self.session.device;
        let builds: Vec<_> = bound
            .variants
            .iter()
            .map(|variant| variant.unit.arch)
            .collect();
        let chosen = device.choose(&builds);
        if chosen.is_none() {
            let message = format!(
                "kernel `{}` was built for {}, which {} cannot run",
                bound.launch.kernel,
                builds
                    .iter()
                    .map(|arch| arch.name())
                    .collect::<Vec<_>>()
                    .join(", "),
                device.description(),
            );
            let mut error =
                Diagnostic::error("wrong-architecture", message).at(bound.launch.location.clone());
            error.help = device
                .arch()
                .map(|arch| format!("build with `--arch {arch}`, or use `--device sim`"));
            execution.error(Blame::Missing, error);
        }
        bound.variants.get(chosen?)
    }

    fn check_and_save(
        &mut self,
        launch: &Launch,
        observer: &mut dyn Observer,
        execution: &mut Execution,
    ) -> Result<LaunchStatus, Fault> {
        let mut status = if launch.expectations.is_empty() {
            LaunchStatus::Unchecked
        } else {
            LaunchStatus::Passed
        };
        for expectation in &launch.expectations {
            let buffer = &self.plan.buffers[expectation.buffer];
            let mut differences =
                Differences::new(buffer.element, buffer.image.clone(), expectation.tolerance);
            for offset in (0..buffer.bytes.size()).step_by(PIECE) {
                let wanted = match &expectation.wanted {
                    Wanted::Bytes(bytes) => bytes.piece(offset)?,
                    Wanted::Buffer(other) => self.session.read_piece(*other, offset)?,
                };
                differences.compare(
                    &self.session.read_piece(expectation.buffer, offset)?,
                    &wanted,
                );
            }
            if let Some(differences) = differences.if_any() {
                let message = format!(
                    "{} left a wrong result in {}: {}",
                    title(launch),
                    buffer.label(),
                    differences.describe("got", "wanted"),
                );
                let mut error =
                    Diagnostic::error("wrong-result", message).at(expectation.location.clone());
                error.notes.extend(
                    self.first_skipped
                        .map(|name| format!("the earlier launch `{name}` was skipped")),
                );
                execution.error(Blame::Kernel, error);
                status = LaunchStatus::Failed;
            }
        }
        for save in &launch.saves {
            let mut contents = self.session.stream(save.buffer);
            if let Err(error) = observer.save(save, &self.plan.buffers[save.buffer], &mut contents)
            {
                execution.error(Blame::Usage, error);
            }
        }
        Ok(status)
    }
}

/// How messages call a launch.
pub(crate) fn title(launch: &Launch) -> String {
    if launch.name == launch.kernel {
        format!("kernel `{}`", launch.kernel)
    } else {
        format!("launch `{}` of kernel `{}`", launch.name, launch.kernel)
    }
}

/// Places a fault at its source line, else at its kernel, else at its launch.
fn explain(
    fault: Fault,
    launch: &Launch,
    variant: &Variant,
    observer: &mut dyn Observer,
) -> Diagnostic {
    let mut error = Diagnostic::error(&fault.code, format!("{}: {}", title(launch), fault.message));
    error.notes = fault.notes;
    error.help = fault.help;
    if let Some(other) = fault.other_site {
        let line = other
            .source
            .or_else(|| observer.source_line(variant.unit, &other.function, other.instruction));
        error.notes.push(match line {
            Some(Location {
                file: Some(file),
                line: Some(line),
                ..
            }) => {
                format!("the other thread is at {file}:{line}")
            }
            _ => format!(
                "the other thread is at line {} of the kernel's PTX",
                other.ptx_line
            ),
        });
    }
    let Some(site) = fault.site else {
        return error.at(launch.location.clone());
    };
    match site
        .source
        .or_else(|| observer.source_line(variant.unit, &site.function, site.instruction))
    {
        Some(line) => error.at(line),
        None => {
            let kernel = &variant.kernel.signature.location;
            error
                .note(format!(
                    "at line {} of the kernel's PTX, in `{}`",
                    site.ptx_line, site.function
                ))
                .at(if kernel.file.is_some() {
                    kernel
                } else {
                    &launch.location
                }
                .clone())
        }
    }
}
