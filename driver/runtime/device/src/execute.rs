//! Runs a bound plan's launches in order, and checks and saves their results.

use std::io::Read;

use kpipe_formats::bytes::PIECE;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Finding, Location};
use kpipe_formats::plan::{Buffer, Launch, Save, Wanted};
use kpipe_formats::report::{DeviceKind, LaunchReport, LaunchStatus};
use kpipe_formats::unit::Unit;

use crate::bind::{BoundLaunch, BoundPlan, Variant};
use crate::device::{Device, Fault};
use crate::session::Session;

/// The caller's part in a run.
pub trait Observer {
    /// Called for every launch, skipped ones too, with the diagnostics that it gave.
    fn finished(&mut self, _report: &LaunchReport, _diagnostics: &[Diagnostic]) {}

    /// [`Self::finished`], where a fault tells its block and thread. It is called in that one's place.
    fn found(&mut self, report: &LaunchReport, findings: &[Finding]) {
        let diagnostics: Vec<_> = findings
            .iter()
            .map(|finding| finding.diagnostic.clone())
            .collect();
        self.finished(report, &diagnostics);
    }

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

/// An [`Execution`] under way.
#[derive(Default)]
pub(crate) struct Record {
    pub execution: Execution,
    /// Those that the observer has not been told.
    findings: Vec<Finding>,
}

impl Record {
    pub fn error(&mut self, blame: Blame, finding: impl Into<Finding>) {
        self.execution.blame = self.execution.blame.max(Some(blame));
        self.findings.push(finding.into());
    }

    pub fn finish_launch(&mut self, report: LaunchReport, observer: &mut dyn Observer) {
        observer.found(&report, &self.findings);
        let diagnostics = self.findings.drain(..).map(|finding| finding.diagnostic);
        self.execution.diagnostics.extend(diagnostics);
        self.execution.launches.push(report);
    }
}

/// A wrong result doesn't stop later launches. After a fault they are skipped.
pub fn execute(
    device: &mut dyn Device,
    bound: &BoundPlan,
    observer: &mut dyn Observer,
) -> Execution {
    let mut record = Record::default();
    let mut runner = Runner::new(device, bound);
    for launch in &bound.launches {
        let report = runner.run(launch, observer, &mut record);
        record.finish_launch(report, observer);
    }
    record.execution
}

pub(crate) struct Runner<'a> {
    pub session: Session<'a>,
    bound: &'a BoundPlan<'a>,
    /// Set by a fault.
    pub stopped: bool,
    /// The first launch that was skipped, on which later results may depend.
    first_skipped: Option<&'a str>,
}

impl<'a> Runner<'a> {
    pub fn new(device: &'a mut dyn Device, bound: &'a BoundPlan) -> Self {
        Self {
            session: Session::new(device, bound),
            bound,
            stopped: false,
            first_skipped: None,
        }
    }

    pub fn run(
        &mut self,
        bound: &BoundLaunch<'a>,
        observer: &mut dyn Observer,
        record: &mut Record,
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
        let Some(variant) = self.choose(bound, record) else {
            self.first_skipped.get_or_insert(&launch.name);
            return report;
        };
        if report.device == DeviceKind::Sim {
            record
                .findings
                .extend(variant.call.warning().cloned().map(Finding::from));
        }

        let mut outcome = self.session.launch(variant);
        report.stdout = outcome.stdout;
        report.loaded = self
            .session
            .loaded(variant.call.unit)
            .map(|(_, form)| format!("{} {}", variant.call.unit.arch, form.name()));
        if outcome.faults.is_empty() {
            match self.check_and_save(launch, observer, record) {
                Ok(status) => report.status = status,
                Err(fault) => outcome.faults.push(fault.into()),
            }
        }
        for fault in outcome.faults {
            let call = &variant.call;
            let mut source_line = |function: &str, instruction| {
                observer.source_line(call.unit, function, instruction)
            };
            let finding = call.explain(fault, &title(launch), &launch.location, &mut source_line);
            record.error(Blame::Kernel, finding);
            report.status = LaunchStatus::Failed;
            self.stopped = true;
        }
        report
    }

    fn choose<'b>(
        &self,
        bound: &'b BoundLaunch<'a>,
        record: &mut Record,
    ) -> Option<&'b Variant<'a>> {
        if self.stopped || bound.variants.is_empty() {
            return None;
        }
        let device = &self.session.device;
        let builds: Vec<_> = bound
            .variants
            .iter()
            .map(|variant| variant.call.unit.arch)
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
            let mut error = Code::WrongArchitecture
                .error(message)
                .at(bound.launch.location.clone());
            error.help = device
                .arch()
                .map(|arch| format!("build with `--arch {arch}`, or use `--device sim`"));
            record.error(Blame::Missing, error);
        }
        bound.variants.get(chosen?)
    }

    fn check_and_save(
        &mut self,
        launch: &Launch,
        observer: &mut dyn Observer,
        record: &mut Record,
    ) -> Result<LaunchStatus, Fault> {
        let mut status = if launch.expectations.is_empty() {
            LaunchStatus::Unchecked
        } else {
            LaunchStatus::Passed
        };
        for expectation in &launch.expectations {
            let buffer = &self.bound.plan.buffers[expectation.buffer];
            let mut differences = self
                .bound
                .differences(expectation.buffer, expectation.tolerance);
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
                let mut error = Code::WrongResult
                    .error(message)
                    .at(expectation.location.clone());
                error.notes.extend(
                    self.first_skipped
                        .map(|name| format!("the earlier launch `{name}` was skipped")),
                );
                record.error(Blame::Kernel, error);
                status = LaunchStatus::Failed;
            }
        }
        for save in &launch.saves {
            let mut contents = self.session.stream(save.buffer);
            if let Err(error) =
                observer.save(save, &self.bound.plan.buffers[save.buffer], &mut contents)
            {
                record.error(Blame::Usage, error);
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
