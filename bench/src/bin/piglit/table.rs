//! Lays out the results: each miss, what was left out, and the totals by folder.

use std::collections::{BTreeMap, BTreeSet};

use crate::run::ProgramResult;

#[derive(Default)]
struct Tally {
    programs: usize,
    right_programs: usize,
    launches: usize,
    right_launches: usize,
}

impl Tally {
    fn add(&mut self, result: &ProgramResult) {
        self.programs += 1;
        self.right_programs += usize::from(result.misses.is_empty());
        self.launches += result.launches;
        self.right_launches += result.launches
            - result
                .misses
                .iter()
                .filter(|miss| miss.test.is_some())
                .count();
    }

    fn row(&self, folder: &str) -> String {
        let programs = format!("{}/{}", self.right_programs, self.programs);
        let launches = format!("{}/{}", self.right_launches, self.launches);
        let share = match self.launches {
            0 => String::new(),
            all => format!("{:.1}%", 100.0 * self.right_launches as f64 / all as f64),
        };
        row(folder, &programs, &launches, &share)
    }
}

fn row(folder: &str, programs: &str, launches: &str, share: &str) -> String {
    format!("{folder:<42} {programs:>14} {launches:>14} {share:>7}")
        .trim_end()
        .to_owned()
}

pub fn render(results: &[ProgramResult]) -> String {
    let mut lines = Vec::new();
    let mut folders = BTreeMap::<_, Tally>::new();
    let mut total = Tally::default();
    for result in results {
        if let Some(reason) = result.left_out {
            lines.push(format!("left out {}: {reason}", result.name));
            continue;
        }
        lines.extend(
            result
                .corrections
                .iter()
                .map(|what| format!("corrected {} {what}", result.name)),
        );
        lines.extend(miss_lines(result));
        folders
            .entry(
                result
                    .name
                    .rsplit_once('/')
                    .map_or("", |(folder, _)| folder),
            )
            .or_default()
            .add(result);
        total.add(result);
    }
    if !lines.is_empty() {
        lines.push(String::new());
    }
    lines.push(row("folder", "programs right", "launches right", ""));
    lines.extend(folders.iter().map(|(folder, tally)| tally.row(folder)));
    lines.push(total.row("total"));
    let devices: BTreeSet<_> = results.iter().flat_map(|result| &result.devices).collect();
    lines.extend(
        devices
            .iter()
            .map(|device| format!("launches ran on {device}")),
    );
    lines.join("\n") + "\n"
}

/// Tests that miss for the same cause share a line.
fn miss_lines(result: &ProgramResult) -> impl Iterator<Item = String> {
    result
        .misses
        .chunk_by(|a, b| a.cause == b.cause)
        .map(|same| {
            let tests = match (&same[0].test, same.len()) {
                (None, _) => String::new(),
                (Some(test), 1) => format!(" ({test})"),
                (Some(test), count) => format!(" ({test}, and {} more)", count - 1),
            };
            format!("miss {}{tests}: {}", result.name, same[0].cause)
        })
}
