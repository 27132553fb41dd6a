//! All that kpipe prints: text for people as it happens, or one JSON report at the end.

mod junit;
pub mod progress;
mod render;
pub mod summary;

use std::io::{self, Write};
use std::path::{self, Path, PathBuf};
use std::process::ExitCode;

use kpipe_formats::diagnostic::{Blame, Diagnostic, Failure, Severity};
use kpipe_formats::report::{KernelReport, Report};

use self::render::Renderer;

/// Collects a command's report, and decides its exit status.
pub struct Console {
    pub report: Report,
    json: bool,
    deny_warnings: bool,
    blame: Option<Blame>,
    renderer: Renderer,
    /// What the paths of `report.kernels` are relative to.
    built_folder: PathBuf,
    /// Once standard output fails, nothing more is written to it.
    stdout_error: Option<io::Error>,
}

impl Console {
    pub fn new(json: bool, deny_warnings: bool) -> Self {
        Self {
            report: Report::default(),
            json,
            deny_warnings,
            blame: None,
            renderer: Renderer::default(),
            built_folder: PathBuf::new(),
            stdout_error: None,
        }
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
    pub fn diagnose(&mut self, blame: Blame, diagnostics: impl IntoIterator<Item = Diagnostic>) {
        for mut diagnostic in diagnostics {
            if diagnostic.is_error() {
                self.blame(blame);
            } else if self.deny_warnings {
                diagnostic.severity = Severity::Error;
                diagnostic
                    .notes
                    .push("`--deny-warnings` makes this warning an error".to_owned());
                self.blame(Blame::Kernel);
            }
            if !self.json {
                self.show(&diagnostic);
            }
            self.report.diagnostics.push(diagnostic);
        }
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

    pub fn write_junit(&mut self, path: &Path) {
        if let Err(error) = crate::save::replace_file(path, |file| junit::write(&self.report, file))
        {
            self.fail(Failure::usage(Diagnostic::error(
                "write-failed",
                format!("can't write `{}`: {error}", path.display()),
            )));
        }
    }

    pub fn finish(mut self) -> ExitCode {
        if self.json {
            let mut report = std::mem::take(&mut self.report);
            for path in report
                .kernels
                .iter_mut()
                .flat_map(|kernel| kernel.files.paths_mut())
            {
                *path = self
                    .built_folder
                    .join(&*path)
                    .to_string_lossy()
                    .into_owned();
            }
            self.write(|| {
                io::stdout().write_all((serde_json::to_string_pretty(&report)? + "\n").as_bytes())
            });
        }
        // A reader that leaves early, such as `head`, has what it wanted.
        if let Some(error) = self
            .stdout_error
            .take()
            .filter(|error| error.kind() != io::ErrorKind::BrokenPipe)
        {
            self.show(&Diagnostic::error(
                "write-failed",
                format!("can't write to standard output: {error}"),
            ));
            self.blame(Blame::Usage);
        }
        ExitCode::from(self.blame.map_or(0, |blame| blame as u8))
    }
}
