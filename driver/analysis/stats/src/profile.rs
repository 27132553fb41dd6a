//! What launches did, in all and by source line.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use kpipe_device::Geometry;
use kpipe_formats::stats::{Line, Run, Traffic};
use kpipe_formats::unit::Unit;
use kpipe_sim::observe::Origin;

use crate::instruction;
use crate::tally::Counters;

/// For each figure.
const LINES_BLAMED: usize = 3;

#[derive(Clone)]
pub struct Profile {
    pub source: String,
    pub entry: String,
    /// Of the first launch.
    pub geometry: Geometry,
    totals: Run,
    lines: BTreeMap<(String, u32), Traffic>,
}

impl Profile {
    pub(crate) fn new(
        unit: &Unit,
        entry: &str,
        geometry: Geometry,
        counters: HashMap<Origin, Counters>,
    ) -> Option<Self> {
        let module = kpipe_ptx::parse(unit.code.ptx.as_deref()?).ok()?;
        let (mut totals, mut lines) = (
            Run {
                launches: 1,
                ..Run::default()
            },
            BTreeMap::<_, Traffic>::new(),
        );
        for (origin, runs) in counters {
            let function = module.functions.get(origin.function);
            let Some(at) =
                function.and_then(|function| function.instructions().get(origin.instruction))
            else {
                continue;
            };
            let typed = at.typed();
            let operations = instruction::operations(&typed, &runs);
            let traffic = Traffic {
                flops: operations.flops(),
                thread_instructions: runs.active,
                divergent_branches: if instruction::is_branch(&typed) {
                    runs.splits
                } else {
                    0
                },
                ..runs.traffic
            };
            totals.operations.add(&operations);
            totals.accesses.add(&runs.accesses);
            totals.traffic.add(&traffic);
            let place = match module.source_stack(at).find(|place| place.line > 0) {
                Some(place) => Some((place.file.trim_start_matches("./"), place.line)),
                // Without line tables, the PTX is the source.
                None => module
                    .files
                    .is_empty()
                    .then_some((unit.source.as_str(), at.line)),
            };
            if let Some((file, line)) = place {
                lines
                    .entry((file.to_owned(), line))
                    .or_default()
                    .add(&traffic);
            }
        }
        Some(Self {
            source: unit.source.clone(),
            entry: entry.to_owned(),
            geometry,
            totals,
            lines,
        })
    }

    /// Adds a later launch of the same kernel.
    pub fn add(&mut self, other: Self) {
        self.totals.launches += other.totals.launches;
        self.totals.operations.add(&other.totals.operations);
        self.totals.accesses.add(&other.totals.accesses);
        self.totals.traffic.add(&other.totals.traffic);
        other
            .lines
            .into_iter()
            .for_each(|(place, traffic)| self.lines.entry(place).or_default().add(&traffic));
    }

    pub fn report(&self) -> Run {
        let mut blamed = BTreeSet::new();
        for (_, figure) in Traffic::BLAMED {
            let mut lines: Vec<_> = self
                .lines
                .iter()
                .filter(|(_, traffic)| figure(traffic) > 0)
                .collect();
            lines.sort_by_key(|(_, traffic)| Reverse(figure(traffic)));
            blamed.extend(lines.into_iter().take(LINES_BLAMED).map(|(place, _)| place));
        }
        let lines = blamed.into_iter().map(|place| Line {
            file: place.0.clone(),
            line: place.1,
            traffic: self.lines[place],
        });
        let Traffic {
            flops,
            global_bytes,
            ..
        } = self.totals.traffic;
        Run {
            arithmetic_intensity: (global_bytes > 0).then(|| flops as f64 / global_bytes as f64),
            lines: lines.collect(),
            ..self.totals.clone()
        }
    }
}
