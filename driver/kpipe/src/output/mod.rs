//! All that kpipe prints: text for people as it happens, or one JSON report at the end.

mod junit;
pub mod progress;
mod render;
pub mod summary;

use std::fs::File;
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use kpipe_build::{Compiler, MemoryFile, Settings};
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Finding, Severity};
use kpipe_formats::guard::{Guard, Role};
use kpipe_formats::report::{FullReport, KernelReport, LaunchReport};
use serde::Serialize;

use self::render::Renderer;

/// Collects a command's report, and decides its exit status.
pub struct Console {
    pub report: FullReport,
    /// Every file that the command writes goes through it.
    pub guard: Guard,
    /// Sources that are on no disk.
    pub memory_files: Vec<MemoryFile>,
    /// Made when a command first needs it.
    compiler: Option<Compiler>,
    json: bool,
    has_report_file: bool,
    deny_warnings: bool,
    blame: Option<Blame>,
    /// That of the program which `kpipe exec` ran. Unless it is 0, it is kpipe's own.
    passed_on_status: u8,
    renderer: Renderer,
    /// What the paths of `report.kernels` are relative to.
    built_folder: PathBuf,
    /// Once standard output fails, nothing more is written to it.
    stdout_error: Option<io::Error>,
}

impl Console {
    pub fn new(json: bool, deny_warnings: bool) -> Self {
        Self {
            report: FullReport::default(),
            guard: Guard::default(),
            memory_files: Vec::new(),
            compiler: None,
            json,
            has_report_file: false,
            deny_warnings,
            blame: None,
            passed_on_status: 0,
            renderer: Renderer::default(),
            built_folder: PathBuf::new(),
            stdout_error: None,
        }
    }

    /// Gives `work` the command's one compiler, whose settings are the environment's, and guards all that it reads.
    pub fn compile<T>(
        &mut self,
        work: impl FnOnce(&Compiler) -> Result<T, Failure>,
    ) -> Result<T, Failure> {
        let compiler = match &mut self.compiler {
            Some(compiler) => compiler,
            none => none.insert(Compiler::new(Settings::from_env()?).listing_files()),
        };
        let result = work(compiler);
        self.guard.protect(Role::Input, compiler.files_read());
        result
    }

    /// Sets the folder that diagnostics' files are relative to.
    pub fn locate_files_in(&mut self, folder: &Path) {
        self.renderer = Renderer::in_folder(folder);
    }

    pub fn list_kernels(&mut self, kernels: Vec<KernelReport>, built_folder: &Path) {
        self.report.kernels = kernels;
        self.built_folder =
            path::absolute(built_folder).unwrap_or_else(|_| built_folder.to_owned());
    }

    /// Reports diagnostics, the errors among which are `blame`'s fault.
    pub fn diagnose(&mut self, blame: Blame, findings: impl IntoIterator<Item: Into<Finding>>) {
        for finding in findings {
            let mut finding: Finding = finding.into();
            let diagnostic = &mut finding.diagnostic;
            if diagnostic.is_error() {
                self.blame(blame);
            } else if self.deny_warnings {
                diagnostic.severity = Severity::Error;
                diagnostic
                    .notes
                    .push("`--deny-warnings` makes this warning an error".to_owned());
                self.blame(Blame::Kernel);
            }
            self.show_unless_json(diagnostic);
            self.report.diagnostics.push(finding);
        }
    }

    /// Reports a launch, and what was found in it.
    pub fn add_launch(&mut self, launch: LaunchReport, findings: &[Finding]) {
        let index = self.report.launches.len();
        for mut finding in findings.iter().cloned() {
            finding.launch = Some(index);
            finding.kernel = Some(launch.kernel.clone());
            self.diagnose(Blame::Kernel, [finding]);
        }
        self.report.launches.push(launch);
    }

    pub fn fail(&mut self, failure: Failure) {
        self.diagnose(failure.blame, failure.diagnostics);
        self.blame(failure.blame);
    }

    /// Of several exit statuses, the highest wins.
    pub fn blame(&mut self, blame: Blame) {
        self.blame = self.blame.max(Some(blame));
        self.report.ok = false;
    }

    /// Ends with the status of a program that has failed, and has said why itself.
    pub fn pass_on_status(&mut self, status: u8, for_report: Diagnostic) {
        self.passed_on_status = status;
        self.report.diagnostics.push(for_report.into());
        self.blame(Blame::Kernel);
    }

    pub fn is_json(&self) -> bool {
        self.json
    }

    /// Whether anyone will read the report.
    pub fn is_reported(&self) -> bool {
        self.json || self.has_report_file
    }

    /// What `work` reports goes into the report alone.
    pub fn quietly(&mut self, work: impl FnOnce(&mut Self)) {
        let json = std::mem::replace(&mut self.json, true);
        work(self);
        self.json = json;
    }

    pub fn show_unless_json(&mut self, diagnostic: &Diagnostic) {
        if !self.json {
            self.show(diagnostic);
        }
    }

    /// Text that is the command's whole result.
    pub fn result(&mut self, text: String) {
        self.verbatim(&text);
        self.report.output = Some(text);
    }

    /// For people, where `--json` has the same in fields of its own.
    pub fn text(&mut self, text: &str) {
        text.lines()
            .for_each(|line| self.line(&render::printable(line)));
    }

    /// As [`Self::text`], for what is long: made only if it is shown, and written at once.
    pub fn page(&mut self, make: impl FnOnce() -> String) {
        if !self.json {
            self.verbatim(
                &make()
                    .lines()
                    .map(|line| format!("{}\n", render::printable(line)))
                    .collect::<String>(),
            );
        }
    }

    /// What a user's passes printed. Standard error is free under `--json` too.
    pub fn aside(&self, text: &str) {
        // There is nowhere left to report that standard error failed.
        let _ = io::stderr().write_all(text.as_bytes());
    }

    /// For people. Its colours are dropped where they aren't wanted.
    fn line(&mut self, line: &str) {
        if !self.json {
            self.write(|| writeln!(anstream::stdout(), "{line}"));
        }
    }

    fn verbatim(&mut self, text: &str) {
        if !self.json {
            self.write(|| io::stdout().write_all(text.as_bytes()));
        }
    }

    fn write(&mut self, write: impl FnOnce() -> io::Result<()>) {
        if self.stdout_error.is_none() {
            self.stdout_error = write().and_then(|()| io::stdout().flush()).err();
        }
    }

    fn show(&mut self, diagnostic: &Diagnostic) {
        // There is nowhere left to report that standard error failed.
        let _ = writeln!(anstream::stderr(), "{}\n", self.renderer.render(diagnostic));
    }

    /// Refuses, before any work, a flag's file that is already known to be no place for a report.
    pub fn expect_report(&mut self, path: Option<&Path>) -> Result<(), Failure> {
        let Some(path) = path else {
            return Ok(());
        };
        self.has_report_file = true;
        self.guard.sweep_beside(path);
        self.guard.check(Role::Report, path).map_err(Failure::usage)
    }

    pub fn write_json(
        &mut self,
        role: Role,
        path: &Path,
        value: &impl Serialize,
    ) -> Result<(), Failure> {
        let write = |file: &mut File| writeln!(file, "{}", serde_json::to_string_pretty(value)?);
        self.guard.write(role, path, write).map_err(Failure::usage)
    }

    pub fn write_junit(&mut self, path: &Path) {
        let write = |file: &mut File| junit::write(&self.report, file);
        if let Err(error) = self.guard.write(Role::Report, path, write) {
            self.fail(Failure::usage(error));
        }
    }

    /// With the kernels' files by their absolute paths.
    fn take_json(&mut self) -> serde_json::Result<String> {
        let mut report = std::mem::take(&mut self.report);
        let kernels = report.kernels.iter_mut();
        for path in kernels.flat_map(|kernel| kernel.files.paths_mut()) {
            *path = self
                .built_folder
                .join(&*path)
                .to_string_lossy()
                .into_owned();
        }
        serde_json::to_string_pretty(&report)
    }

    fn status(&self) -> u8 {
        self.blame.map_or(0, |blame| blame as u8)
    }

    /// Gives the exit status and the JSON report, and keeps only the compiler for the next command.
    pub fn start_over(&mut self) -> (u8, String) {
        let ended = (self.status(), self.take_json().unwrap_or_default());
        let compiler = self.compiler.take().inspect(Compiler::forget_files);
        *self = Self {
            compiler,
            ..Self::new(self.json, self.deny_warnings)
        };
        ended
    }

    pub fn finish(mut self) -> ExitCode {
        if self.json {
            let report = self.take_json();
            self.write(|| io::stdout().write_all((report? + "\n").as_bytes()));
        }
        // A reader that leaves early, such as `head`, has what it wanted.
        if let Some(error) = self
            .stdout_error
            .take()
            .filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
        {
            self.show(&Code::WriteFailed.error(format!("can't write to standard output: {error}")));
            self.blame(Blame::Usage);
        }
        ExitCode::from(match self.passed_on_status {
            0 => self.status(),
            status => status,
        })
    }
}
