//! The figures that `--metric` names, and the limit on them.

use kpipe_formats::bench::Spread;
use kpipe_formats::cubin;
use kpipe_formats::regression::Figures;
use kpipe_formats::unit::Resources;
use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Metric {
    Registers,
    Spills,
    Instructions,
    Time,
}

impl Metric {
    pub fn unit(self) -> &'static str {
        match self {
            Self::Registers => "registers",
            Self::Spills => "bytes of spills",
            Self::Instructions => "SASS instructions",
            Self::Time => "ms",
        }
    }

    pub fn of(self, figures: Figures) -> Option<u32> {
        match self {
            Self::Registers => figures.registers,
            Self::Spills => figures.spill_bytes,
            Self::Instructions => figures.instructions,
            Self::Time => None,
        }
    }
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Limit {
    pub metric: Metric,
    pub most: f64,
}

/// One kernel's figure, or one launch's times.
#[derive(Clone, Debug)]
pub struct Reading {
    /// As in "kernel `scan` for sm_90".
    pub subject: String,
    pub value: Spread,
}

impl Limit {
    pub fn is_exceeded_by(self, reading: &Reading) -> bool {
        reading.value.min > self.most
    }

    pub fn is_straddled_by(self, reading: &Reading) -> bool {
        reading.value.min <= self.most && self.most < reading.value.max
    }

    pub fn describe(self, Reading { subject, value }: &Reading) -> String {
        match self.metric {
            Metric::Time => format!("{subject} takes {:.4} to {:.4} ms", value.min, value.max),
            counted => format!("{subject} has {} {}", value.median, counted.unit()),
        }
    }
}

impl Reading {
    pub fn of_kernel(name: &str, arch: impl std::fmt::Display, figure: u32) -> Self {
        Self {
            subject: format!("kernel `{name}` for {arch}"),
            value: Spread::of([f64::from(figure)]),
        }
    }

    pub fn of_launch(name: &str, ms: Spread) -> Self {
        Self {
            subject: format!("launch `{name}`"),
            value: ms,
        }
    }
}

/// Without the fastest and the slowest fifth, so that one disturbed run decides nothing.
pub fn steady(mut times: Vec<f64>) -> Spread {
    times.sort_by(f64::total_cmp);
    let cut = times.len() / 5;
    Spread::of(times[cut..times.len() - cut].iter().copied())
}

pub(crate) fn figures(resources: Option<Resources>, cubin: Option<&[u8]>, entry: &str) -> Figures {
    Figures {
        registers: resources.map(|resources| resources.registers),
        spill_bytes: resources.map(|resources| resources.spill_bytes),
        shared_bytes: resources.map(|resources| resources.shared_bytes),
        instructions: cubin
            .and_then(|cubin| cubin::instruction_count(cubin, entry)?.try_into().ok()),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_outlier_decides_nothing_but_a_spread_across_the_limit_is_inconclusive() {
        let limit = Limit {
            metric: Metric::Time,
            most: 2.0,
        };
        let judge = |times: [f64; 5]| {
            let reading = Reading::of_launch("k", steady(times.to_vec()));
            (
                limit.is_exceeded_by(&reading),
                limit.is_straddled_by(&reading),
            )
        };
        assert_eq!(judge([1.0, 9.0, 1.1, 1.2, 2.0]), (false, false));
        assert_eq!(judge([3.0, 1.0, 3.1, 3.2, 3.0]), (true, false));
        assert_eq!(judge([1.8, 1.9, 2.0, 2.1, 2.2]), (false, true));
    }
}
