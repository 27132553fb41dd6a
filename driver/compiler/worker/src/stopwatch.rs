//! Where a job's time and memory went.

use std::cell::RefCell;
use std::time::Instant;

use kpipe_protocol::{Phase, Usage};

#[derive(Default)]
pub struct Stopwatch(RefCell<Vec<(Phase, Instant)>>);

impl Stopwatch {
    /// Ends the phase before it.
    pub fn begin(&self, phase: Phase) {
        self.0.borrow_mut().push((phase, Instant::now()));
    }

    /// Since the last call.
    pub fn usage(&self) -> Usage {
        let starts = self.0.take();
        let ends = starts
            .iter()
            .skip(1)
            .map(|&(_, start)| start)
            .chain([Instant::now()]);
        Usage {
            phases: starts
                .iter()
                .zip(ends)
                .map(|(&(phase, start), end)| (phase, end - start))
                .collect(),
            passes: kpipe_llvm::pass_times::take(),
        }
    }
}
