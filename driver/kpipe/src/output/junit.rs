//! A report as JUnit XML: a test case for each kernel and each launch.

use std::collections::HashMap;
use std::io::{self, BufWriter, Write};

use kpipe_formats::diagnostic::Diagnostic;
use kpipe_formats::report::{FullReport, KernelStatus, LaunchStatus};
use quick_xml::Writer;
use quick_xml::events::{BytesDecl, BytesText, Event};

struct Case<'a> {
    class: String,
    name: &'a str,
    /// `failure` or `skipped`.
    outcome: Option<&'static str>,
    errors: Vec<&'a Diagnostic>,
    stdout: &'a str,
}

/// XML 1.0 has no way to write most control characters.
fn text(raw: &str) -> String {
    raw.chars()
        .map(|c| {
            if (c.is_control() && c != '\n' && c != '\t') || matches!(c, '\u{fffe}' | '\u{ffff}') {
                '\u{fffd}'
            } else {
                c
            }
        })
        .collect()
}

fn cases(report: &FullReport) -> Vec<Case<'_>> {
    let mut cases = Vec::new();
    let mut failed_builds: HashMap<_, Vec<usize>> = HashMap::new();
    for kernel in &report.kernels {
        let outcome = (kernel.status == KernelStatus::Failed).then_some("failure");
        if outcome.is_some() {
            let key = (Some(&kernel.source), Some(&kernel.name));
            failed_builds.entry(key).or_default().push(cases.len());
        }
        cases.push(Case {
            class: format!("build.{}.{}", kernel.arch, kernel.source),
            name: &kernel.name,
            outcome,
            errors: Vec::new(),
            stdout: "",
        });
    }
    for launch in &report.launches {
        let outcome = match launch.status {
            LaunchStatus::Passed | LaunchStatus::Unchecked => None,
            LaunchStatus::Failed => Some("failure"),
            LaunchStatus::Skipped => Some("skipped"),
        };
        cases.push(Case {
            class: format!("launch.{}", launch.kernel),
            name: &launch.name,
            outcome,
            errors: Vec::new(),
            stdout: &launch.stdout,
        });
    }
    // Such as a wrong pipeline file: a CI server must see that too.
    let mut rest = Vec::new();
    for finding in &report.diagnostics {
        if !finding.diagnostic.is_error() {
            continue;
        }
        let build = (finding.source.as_ref(), finding.kernel.as_ref());
        let mut owners = match finding.launch {
            Some(launch) => vec![report.kernels.len() + launch],
            None => failed_builds.get(&build).cloned().unwrap_or_default(),
        };
        owners.retain(|&owner| cases[owner].outcome == Some("failure"));
        if owners.is_empty() {
            rest.push(&finding.diagnostic);
        }
        for owner in owners {
            cases[owner].errors.push(&finding.diagnostic);
        }
    }
    cases.extend((!rest.is_empty()).then(|| Case {
        class: "kpipe".to_owned(),
        name: "other errors",
        outcome: Some("failure"),
        errors: rest,
        stdout: "",
    }));
    cases
}

pub fn write(report: &FullReport, to: impl Write) -> io::Result<()> {
    let cases = cases(report);
    let mut writer = Writer::new_with_indent(BufWriter::new(to), b' ', 2);
    let count = |outcome| {
        cases
            .iter()
            .filter(|case| case.outcome == Some(outcome))
            .count()
            .to_string()
    };
    let totals = [
        ("name", "kpipe"),
        ("tests", &cases.len().to_string()),
        ("failures", &count("failure")),
        ("skipped", &count("skipped")),
    ];
    writer.write_event(Event::Decl(BytesDecl::new("1.0", Some("UTF-8"), None)))?;
    let suite = writer.create_element("testsuite").with_attributes(totals);
    suite
        .write_inner_content(|writer| cases.iter().try_for_each(|case| write_case(writer, case)))?;
    writer.into_inner().flush()
}

fn write_case<W: Write>(writer: &mut Writer<W>, case: &Case<'_>) -> io::Result<()> {
    let describe = |error: &&Diagnostic| {
        let line = error
            .location
            .line
            .map(|line| format!("{line}:"))
            .unwrap_or_default();
        let place = error
            .location
            .file
            .as_ref()
            .map(|file| format!("{file}:{line} "))
            .unwrap_or_default();
        format!("{place}{}\n", error.message)
    };
    let (class, name, details) = (
        text(&case.class),
        text(case.name),
        text(&case.errors.iter().map(describe).collect::<String>()),
    );
    let element = writer
        .create_element("testcase")
        .with_attributes([("classname", class.as_str()), ("name", &name)]);
    element.write_inner_content(|writer| {
        if let Some(outcome) = case.outcome {
            let message = details.lines().next().unwrap_or(outcome);
            writer
                .create_element(outcome)
                .with_attribute(("message", message))
                .write_text_content(BytesText::new(&details))?;
        }
        writer
            .create_element("system-out")
            .write_text_content(BytesText::new(&text(case.stdout)))
            .map(drop)
    })?;
    Ok(())
}
