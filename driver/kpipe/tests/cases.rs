//! Runs each kernel in `testdata/cases`, optimized and not. `testdata/README.md` has the format.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;
use std::process::{Command, ExitCode};

use kpipe_bench::case::Case;
use libtest_mimic::{Arguments, Trial};
use serde_json::Value;

fn main() -> ExitCode {
    let cases =
        Case::all_in(&Path::new(env!("CARGO_MANIFEST_DIR")).join("../../testdata/cases")).unwrap();
    let trial = |case: Case| {
        Trial::test(case.name(), move || {
            check(&case, true);
            if case.values("only").all(|only| only != "optimized") {
                check(&case, false);
            }
            Ok(())
        })
    };
    libtest_mimic::run(
        &Arguments::from_args(),
        cases.into_iter().map(trial).collect(),
    )
    .exit_code()
}

fn text<'a>(value: &'a Value, key: &str) -> &'a str {
    value[key].as_str().unwrap_or_default()
}

fn check(case: &Case, optimized: bool) {
    let folder = tempfile::tempdir().unwrap();
    fs::write(
        folder.path().join("pipeline.toml"),
        case.pipeline(if optimized { &[] } else { &["-O0"] })
            .unwrap(),
    )
    .unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_kpipe"));
    command
        .args(["run", "--json", "--device", "sim", "--no-cache"])
        .env("KPIPE_VERIFY_EACH", "1");
    let output = command.current_dir(folder.path()).output().unwrap();
    let report: Value = serde_json::from_slice(&output.stdout).unwrap();
    let context = format!("optimized: {optimized}\n{:#}", report["diagnostics"]);
    let with_severity = |severity| -> Vec<&Value> {
        report["diagnostics"]
            .as_array()
            .unwrap()
            .iter()
            .filter(|found| found["severity"] == severity)
            .collect()
    };

    // A diagnostic is to be on a line that is marked with its code.
    let source = String::from_utf8_lossy(&fs::read(&case.path).unwrap()).into_owned();
    let marks = (1..)
        .zip(source.lines())
        .filter_map(|(number, line)| Some((line.split_once(" <- ")?.1, number)));
    let marked: BTreeSet<_> = marks
        .flat_map(|(codes, number)| codes.split(", ").map(move |code| (code, number)))
        .collect();
    let found = with_severity("warning")
        .into_iter()
        .chain(with_severity("error"));
    let found: BTreeSet<_> = found
        .map(|found| {
            (
                text(found, "code"),
                found["line"].as_u64().unwrap_or_default(),
            )
        })
        .collect();
    assert_eq!(found, marked, "{context}");

    if let Some(word) = case
        .values("expect")
        .find_map(|value| value.strip_prefix("error mentioning "))
    {
        assert_eq!(output.status.code(), Some(1), "{context}");
        assert!(
            with_severity("error")
                .iter()
                .any(|error| text(error, "message").contains(word.trim_matches('"'))),
            "{context}"
        );
        assert!(
            report["launches"]
                .as_array()
                .unwrap()
                .iter()
                .all(|launch| launch["status"] != "passed")
        );
        return;
    }
    assert_eq!(output.status.code(), Some(0), "{context}");
    let wanted = case.expected_out().unwrap();
    assert!(!wanted.is_empty(), "the header expects nothing");
    let saved = fs::read(folder.path().join("out.bin")).unwrap();
    let got: Vec<_> = saved
        .as_chunks()
        .0
        .iter()
        .take(wanted.len())
        .map(|word| i32::from_le_bytes(*word))
        .collect();
    assert_eq!(got, wanted, "{context}");
    let printed: String = report["launches"]
        .as_array()
        .unwrap()
        .iter()
        .map(|launch| text(launch, "stdout"))
        .collect();
    assert_eq!(
        printed.lines().collect::<Vec<_>>(),
        case.values("prints").collect::<Vec<_>>()
    );

    if optimized {
        let kernels = report["kernels"].as_array().unwrap().iter();
        let ptx: String = kernels
            .map(|kernel| fs::read_to_string(folder.path().join(text(kernel, "ptx"))).unwrap())
            .collect();
        let mut rest = ptx.as_str();
        for part in case.values("ptx has") {
            rest = rest
                .split_once(part)
                .unwrap_or_else(|| panic!("no `{part}`, or not in this order:\n{ptx}"))
                .1;
        }
        case.values("ptx lacks")
            .for_each(|part| assert!(!ptx.contains(part), "`{part}` is in:\n{ptx}"));
    }
}
