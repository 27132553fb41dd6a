//! Replaces the expected values that contradict the specification with those in `errata.toml`.

use anyhow::{Context, Result, ensure};
use serde::Deserialize;

use crate::argument::Argument;
use crate::header::Program;

#[derive(Deserialize)]
struct Errata {
    erratum: Vec<Erratum>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Erratum {
    program: String,
    tests: String,
    work_item: usize,
    listed: String,
    right: String,
    reason: String,
}

/// Returns a line about each correction.
pub fn correct(name: &str, program: &mut Program) -> Result<Vec<String>> {
    let errata: Errata = toml::from_str(include_str!("errata.toml"))?;
    let mut lines = Vec::new();
    for erratum in errata
        .erratum
        .iter()
        .filter(|erratum| name.ends_with(&erratum.program))
    {
        let mut count = 0;
        for test in program
            .tests
            .iter_mut()
            .filter(|test| test.name.starts_with(&erratum.tests))
        {
            let Some(Argument::Buffer(wanted)) = test.outputs.get_mut(&0) else {
                continue;
            };
            let (listed, right) = (
                wanted.scalar.parse(&erratum.listed)?,
                wanted.scalar.parse(&erratum.right)?,
            );
            let lanes = wanted.values.len() / test.global[0] as usize;
            let values = wanted
                .values
                .chunks_mut(lanes)
                .nth(erratum.work_item)
                .context("no such work-item")?;
            ensure!(
                values.iter().all(|&value| value == listed),
                "`{}` no longer needs its erratum",
                test.name
            );
            values.fill(right);
            count += 1;
        }
        lines.push(format!("(launches: {count}): {}", erratum.reason));
    }
    Ok(lines)
}
