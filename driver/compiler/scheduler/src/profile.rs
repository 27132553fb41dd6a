//! Where a build's time and memory went.

use std::collections::HashMap;
use std::sync::Mutex;
use std::time::{Duration, Instant};

use kpipe_protocol::{Phase, Usage};

#[derive(Clone, Debug, Default)]
pub struct Profile {
    pub spans: Vec<Span>,
    /// Filled if [`crate::Request::time_passes`] is set.
    pub passes: HashMap<String, Duration>,
    /// Each worker's peak, in bytes.
    pub worker_memory: Vec<u64>,
    /// What the user's passes printed.
    pub log: String,
}

#[derive(Clone, Debug)]
pub struct Span {
    pub phase: Phase,
    /// The source or the kernels, as messages name them.
    pub subject: String,
    pub thread: usize,
    /// Since the build began.
    pub start: Duration,
    pub duration: Duration,
}

pub struct Recorder {
    began: Instant,
    profile: Mutex<Profile>,
}

impl Default for Recorder {
    fn default() -> Self {
        Self {
            began: Instant::now(),
            profile: Mutex::default(),
        }
    }
}

impl Recorder {
    pub fn update<T>(&self, change: impl FnOnce(&mut Profile) -> T) -> T {
        change(&mut crate::lock(&self.profile))
    }

    /// Work that this thread began at `start`.
    pub fn record(&self, subject: &str, start: Instant, usage: Usage) {
        let (thread, mut start) = (
            rayon::current_thread_index().unwrap_or_default(),
            start - self.began,
        );
        self.update(|profile| {
            for (phase, duration) in usage.phases {
                profile.spans.push(Span {
                    phase,
                    subject: subject.to_owned(),
                    thread,
                    start,
                    duration,
                });
                start += duration;
            }
            usage
                .passes
                .into_iter()
                .for_each(|(name, time)| *profile.passes.entry(name).or_default() += time);
        });
    }

    pub fn time<T>(&self, phase: Phase, subject: &str, work: impl FnOnce() -> T) -> T {
        let (start, result) = (Instant::now(), work());
        self.record(
            subject,
            start,
            Usage {
                phases: vec![(phase, start.elapsed())],
                ..Usage::default()
            },
        );
        result
    }
}

/// The most memory that a running process has held, in bytes. `process` is a number or `self`.
pub fn peak_memory(process: &str) -> Option<u64> {
    Some(Memory::of(process)?.peak)
}

/// In bytes.
#[derive(Clone, Copy, Default)]
pub(crate) struct Memory {
    pub peak: u64,
    /// What it holds now, without the files that it maps.
    pub own: u64,
}

impl Memory {
    pub fn of(process: &str) -> Option<Self> {
        let status = std::fs::read_to_string(format!("/proc/{process}/status")).ok()?;
        let bytes = |field: &str| {
            let kib = status.lines().find_map(|line| line.strip_prefix(field))?;
            Some(kib.trim().strip_suffix(" kB")?.parse::<u64>().ok()? * 1024)
        };
        // Some sandboxes give only the sum.
        let resident = bytes("RssAnon:").or_else(|| bytes("VmRSS:"))?;
        Some(Self {
            peak: bytes("VmHWM:").unwrap_or(resident),
            own: resident + bytes("VmSwap:").unwrap_or(0),
        })
    }
}
