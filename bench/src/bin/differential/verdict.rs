//! Runs programs on both machines, and counts how that went.

use std::collections::BTreeMap;
use std::fmt;

use anyhow::Result;

use crate::device::{Device, Ending};
use crate::host::{Build, Host};
use crate::program::Program;

/// The codes with which kpipe declines valid IR. Any other error is a fault.
const REFUSALS: [&str; 3] = ["unsupported", "needs-newer-gpu", "over-limit"];

pub enum Verdict {
    Right,
    /// With the code, and the advice that tells one cause from another.
    Refused(String),
    /// x86's back end failed on it, or gave two answers.
    NoReference(String),
    Wrong(String),
    Crashed(String),
}

impl Verdict {
    pub fn fault(&self) -> Option<&str> {
        match self {
            Self::Wrong(how) | Self::Crashed(how) => Some(how),
            _ => None,
        }
    }
}

pub struct Judge {
    pub host: Host,
    pub device: Device,
}

impl Judge {
    fn compare(&self, program: &Program, got: &[u8], wanted: &[u8]) -> Verdict {
        let Some(difference) = program.difference(got, wanted) else {
            return Verdict::Right;
        };
        match self.host.run(&[program], Build::Optimized).pop() {
            Some(Ok(second)) if program.difference(got, &second).is_none() => {
                Verdict::NoReference(format!("x86's two builds disagree: {difference}"))
            }
            _ => Verdict::Wrong(difference),
        }
    }

    pub fn judge(&self, programs: &[Program]) -> Result<Vec<Verdict>> {
        let programs: Vec<_> = programs.iter().collect();
        let endings = self.device.run(&programs)?;
        let has_output = |index: &usize| matches!(endings[*index], Ending::Output(_));
        let ran: Vec<_> = (0..programs.len())
            .filter(has_output)
            .map(|index| programs[index])
            .collect();
        let mut references = self.host.run(&ran, Build::Plain).into_iter();
        let verdict = |(program, ending): (&&Program, Ending)| match ending {
            Ending::NotBuilt(error) if REFUSALS.contains(&error.code.as_str()) => Verdict::Refused(
                format!("{}: {}", error.code, error.help.unwrap_or_default()),
            ),
            Ending::NotBuilt(error) => Verdict::Crashed(format!(
                "{}: {} {}",
                error.code,
                error.message,
                error.notes.join(" ")
            )),
            Ending::Faulted(fault) => Verdict::Wrong(format!("{}: {}", fault.code, fault.message)),
            Ending::Output(got) => match references.next().expect("the host ran each of these") {
                Ok(wanted) => self.compare(program, &got, &wanted),
                Err(error) => Verdict::NoReference(error.to_string()),
            },
        };
        Ok(programs.iter().zip(endings).map(verdict).collect())
    }
}

#[derive(Default)]
pub struct Tally {
    right: usize,
    wrong: usize,
    crashed: usize,
    no_reference: usize,
    refusals: BTreeMap<String, usize>,
}

impl Tally {
    pub fn add(&mut self, verdict: &Verdict) {
        *match verdict {
            Verdict::Right => &mut self.right,
            Verdict::Wrong(_) => &mut self.wrong,
            Verdict::Crashed(_) => &mut self.crashed,
            Verdict::NoReference(_) => &mut self.no_reference,
            Verdict::Refused(cause) => self.refusals.entry(cause.clone()).or_default(),
        } += 1;
    }

    /// A run that compared nothing shows nothing.
    pub fn is_sound(&self) -> bool {
        self.right > 0 && self.wrong + self.crashed == 0
    }
}

impl fmt::Display for Tally {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self {
            right,
            wrong,
            crashed,
            no_reference,
            refusals,
        } = self;
        let refused: usize = refusals.values().sum();
        write!(
            f,
            "{right} right, {wrong} wrong, {crashed} crashed, {refused} refused, {no_reference} with no reference"
        )?;
        refusals
            .iter()
            .try_for_each(|(cause, count)| write!(f, "\n{count:>7} {cause}"))
    }
}
