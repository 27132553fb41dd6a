//! What `kpipe bench` measured.

use serde::{Deserialize, Serialize};

/// A figure over several runs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spread {
    pub median: f64,
    pub min: f64,
    pub max: f64,
}

impl Spread {
    pub fn of(samples: impl IntoIterator<Item = f64>) -> Self {
        let mut sorted: Vec<_> = samples.into_iter().collect();
        sorted.sort_by(f64::total_cmp);
        let Some((&min, &max)) = sorted.first().zip(sorted.last()) else {
            return Self::default();
        };
        Self {
            median: sorted[(sorted.len() - 1) / 2].midpoint(sorted[sorted.len() / 2]),
            min,
            max,
        }
    }

    /// Whether the runs can't tell the two apart.
    pub fn overlaps(self, other: Self) -> bool {
        self.min <= other.max && other.min <= self.max
    }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Timed {
    pub name: String,
    pub ms: Spread,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Scaling {
    pub jobs: usize,
    pub ms: Spread,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Change {
    pub name: String,
    /// The median time over the baseline's.
    pub ratio: f64,
    /// Whether the two spreads lie apart.
    pub significant: bool,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct BenchReport {
    pub runs: usize,
    pub jobs: usize,
    pub kernels: usize,
    /// The whole build, by the clock.
    pub build_ms: Spread,
    pub kernels_per_second: Spread,
    /// Summed over the workers, in the order that they run.
    pub stages: Vec<Timed>,
    /// The slowest first.
    pub passes: Vec<Timed>,
    pub slowest_kernels: Vec<Timed>,
    pub scaling: Vec<Scaling>,
    /// The largest worker's peak.
    pub worker_mib: Spread,
    /// The peaks of kpipe and of all workers.
    pub total_mib: Spread,
    /// From CUDA events; empty without a GPU.
    pub launches: Vec<Timed>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub against_baseline: Vec<Change>,
}

impl BenchReport {
    /// The build, and each stage and launch that both have.
    pub fn compare(&self, baseline: &Self) -> Vec<Change> {
        let figures = |report: &Self| {
            let parts = report
                .stages
                .iter()
                .chain(&report.launches)
                .map(|timed| (timed.name.clone(), timed.ms));
            [("build".to_owned(), report.build_ms)]
                .into_iter()
                .chain(parts)
                .collect::<Vec<_>>()
        };
        let before = figures(baseline);
        let change = |(name, now): (String, Spread)| {
            let (_, then) = before
                .iter()
                .find(|(other, then)| *other == name && then.median > 0.0)?;
            Some(Change {
                name,
                ratio: now.median / then.median,
                significant: !now.overlaps(*then),
            })
        };
        figures(self).into_iter().filter_map(change).collect()
    }
}
