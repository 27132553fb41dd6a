//! What the three bisections share: telling good from bad, and halving a list.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::RangeInclusive;

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::regression::{Step, Verdict};

use crate::metric::{Limit, Reading};
use crate::step::Outcome;
use crate::symptom::Symptom;

/// A step that has just been judged.
pub struct Progress {
    pub step: Step,
    /// `step.at`, for people.
    pub title: String,
    /// About how many follow, where that is known.
    pub left: Option<u32>,
}

pub type Observer<'a> = &'a mut dyn FnMut(Progress);

pub enum Finding {
    Culprit {
        fields: BTreeMap<String, String>,
        account: String,
    },
    /// Steps that could not be judged hide it. Each suspect has a title.
    Among(Vec<(String, String)>),
}

impl Finding {
    pub(crate) fn culprit(
        fields: impl IntoIterator<Item = (&'static str, String)>,
        account: String,
    ) -> Self {
        Self::Culprit {
            fields: fields
                .into_iter()
                .map(|(key, value)| (key.to_owned(), value))
                .collect(),
            account,
        }
    }
}

pub(crate) struct Judge {
    limit: Option<Limit>,
    /// What the bad end has, and the good end hasn't.
    watched: Vec<Symptom>,
    /// What the good end has too.
    tolerated: Vec<Symptom>,
}

fn symptoms(outcome: &Outcome, limit: Option<Limit>) -> Vec<Symptom> {
    match outcome.scripted {
        Some((Verdict::Bad, _)) => return vec![Symptom::Tested],
        Some(_) => return Vec::new(),
        None => {}
    }
    let Some(limit) = limit else {
        return outcome
            .errors
            .iter()
            .map(|(symptom, _)| symptom.clone())
            .collect();
    };
    let over = outcome
        .readings
        .iter()
        .filter(|reading| limit.is_exceeded_by(reading));
    over.map(|reading| Symptom::Over(reading.subject.clone()))
        .collect()
}

fn highest<'a>(readings: impl IntoIterator<Item = &'a Reading>) -> Option<&'a Reading> {
    readings
        .into_iter()
        .max_by(|one, other| one.value.median.total_cmp(&other.value.median))
}

impl Judge {
    /// Watches all that is wrong with the bad end, which `name` names.
    pub fn of_bad_end(bad: &Outcome, name: &str, limit: Option<Limit>) -> Result<Self, Failure> {
        let judge = Self {
            limit,
            watched: symptoms(bad, limit),
            tolerated: Vec::new(),
        };
        if !judge.watched.is_empty() {
            return Ok(judge);
        }
        let help = match limit {
            _ if bad.scripted.is_some() => {
                "a step is bad when `--test` exits with 1 to 127 but not 125, and can't be judged if `--build` fails"
            }
            Some(_) => "a kernel is bad when its figure exceeds `--limit`",
            None => {
                "bad means that `kpipe run` fails, unless `--metric` and `--limit` name a figure"
            }
        };
        Err(judge.refuse(bad, name, "bad", help))
    }

    /// Stops watching what is wrong with the good end too. Fails unless that leaves it good, and the other bad.
    pub fn with_good_end(&self, good: &Outcome, name: &str) -> Result<Self, Failure> {
        let tolerated = symptoms(good, self.limit);
        let watched = self
            .watched
            .iter()
            .filter(|symptom| !tolerated.contains(symptom))
            .cloned()
            .collect();
        let judge = Self {
            limit: self.limit,
            watched,
            tolerated,
        };
        if judge.watched.is_empty() || judge.verdict(good).0 != Verdict::Good {
            return Err(self.refuse(good, name, "good", "start from one that works"));
        }
        Ok(judge)
    }

    fn refuse(&self, end: &Outcome, name: &str, wanted: &str, help: &str) -> Failure {
        let message = match self.verdict(end) {
            (Verdict::Inconclusive, detail) => format!("{name} is inconclusive: {detail}"),
            (_, detail) => format!("{name} is not {wanted}: {detail}"),
        };
        Failure::usage(Code::BisectEnds.error(message).help(help))
    }

    /// With the failure or the figure that decides it.
    pub fn verdict(&self, outcome: &Outcome) -> (Verdict, String) {
        if let Some(scripted) = &outcome.scripted {
            return scripted.clone();
        }
        let first_error = |wanted: &dyn Fn(&Symptom) -> bool| {
            outcome
                .errors
                .iter()
                .find(|(symptom, _)| wanted(symptom))
                .map(|(_, error)| error.to_string())
        };
        if let Some(limit) = self.limit {
            return self.weigh(outcome, limit, first_error(&|_| true));
        }
        if let Some(detail) = first_error(&|symptom| self.watched.contains(symptom)) {
            return (Verdict::Bad, detail);
        }
        // An old failure is harmless only if it kept nothing that is watched from showing.
        let could_show = |watched: &Symptom| match watched {
            Symptom::Launch { kernel, .. } => outcome.has_run(kernel),
            _ => {
                !outcome.launches.is_empty()
                    && first_error(&|symptom| matches!(symptom, Symptom::Error { .. })).is_none()
            }
        };
        let all_could_show = self.watched.iter().all(could_show);
        match first_error(&|symptom| !(all_could_show && self.tolerated.contains(symptom))) {
            Some(detail) => (Verdict::Skipped, detail),
            None if outcome.errors.is_empty() => (Verdict::Good, "it passes".to_owned()),
            None => (
                Verdict::Good,
                "it has only the good end's failures".to_owned(),
            ),
        }
    }

    fn weigh(&self, outcome: &Outcome, limit: Limit, error: Option<String>) -> (Verdict, String) {
        let is_watched = |reading: &&Reading| {
            self.watched.is_empty()
                || self
                    .watched
                    .contains(&Symptom::Over(reading.subject.clone()))
        };
        let watched = || outcome.readings.iter().filter(is_watched);
        if let Some(over) = highest(watched().filter(|reading| limit.is_exceeded_by(reading))) {
            return (Verdict::Bad, limit.describe(over));
        }
        if let Some(unclear) = watched().find(|reading| limit.is_straddled_by(reading)) {
            return (Verdict::Inconclusive, limit.describe(unclear));
        }
        match (error, highest(watched())) {
            (Some(error), _) if watched().count() < self.watched.len().max(1) => {
                (Verdict::Skipped, error)
            }
            (_, Some(reading)) => (Verdict::Good, limit.describe(reading)),
            (_, None) => (Verdict::Good, "it has no such kernel".to_owned()),
        }
    }

    /// Judges a step, and tells the observer.
    pub fn report(
        &self,
        outcome: &Outcome,
        (at, title): (String, String),
        left: Option<u32>,
        observer: Observer,
    ) -> Verdict {
        let (verdict, detail) = self.verdict(outcome);
        observer(Progress {
            step: Step {
                at,
                verdict,
                detail,
            },
            title,
            left,
        });
        verdict
    }
}

/// How many steps it takes to find one among so many suspects.
pub(crate) fn steps_for(suspects: usize) -> u32 {
    suspects.next_power_of_two().ilog2()
}

/// Where the first bad one lies, given that 0 is good and `last` is bad. `test` is told the steps left after it.
pub(crate) fn first_bad(
    last: usize,
    mut test: impl FnMut(usize, u32) -> Result<Verdict, Failure>,
) -> Result<RangeInclusive<usize>, Failure> {
    let (mut good, mut bad, mut skipped) = (0, last, BTreeSet::new());
    loop {
        let open: Vec<_> = [good]
            .into_iter()
            .chain(skipped.range(good..bad).copied())
            .chain([bad])
            .collect();
        // Skipped steps come in stretches, so only the gaps next to the ends are worth halving.
        let gaps = [(open[0], open[1]), (open[open.len() - 2], bad)];
        let Some((low, high)) = gaps
            .into_iter()
            .max_by_key(|(low, high)| high - low)
            .filter(|(low, high)| high - low > 1)
        else {
            return Ok(good + 1..=bad);
        };
        let middle = low.midpoint(high);
        match test(middle, steps_for(bad - good) - 1)? {
            Verdict::Good => good = middle,
            Verdict::Bad => bad = middle,
            Verdict::Skipped | Verdict::Inconclusive => drop(skipped.insert(middle)),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn search(culprit: usize, broken: std::ops::Range<usize>) -> (RangeInclusive<usize>, u32) {
        let mut steps = 0;
        let found = first_bad(64, |at, _| {
            steps += 1;
            let verdict = if at < culprit {
                Verdict::Good
            } else {
                Verdict::Bad
            };
            Ok(if broken.contains(&at) {
                Verdict::Skipped
            } else {
                verdict
            })
        });
        (found.unwrap(), steps)
    }

    #[test]
    fn six_steps_find_one_of_64() {
        (1..=64).for_each(|culprit| assert_eq!(search(culprit, 0..0), (culprit..=culprit, 6)));
    }

    #[test]
    fn a_broken_stretch_hides_only_a_culprit_that_it_touches() {
        for culprit in 1..=64 {
            let (found, steps) = search(culprit, 20..40);
            assert_eq!(
                found,
                if (20..=40).contains(&culprit) {
                    20..=40
                } else {
                    culprit..=culprit
                }
            );
            assert!(steps <= 12, "{steps} steps for {culprit}");
        }
    }
}
