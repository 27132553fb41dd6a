//! A build's profile in the Trace Event format, which Perfetto opens.

use kpipe_build::profile::{Profile, Span};
use serde_json::{Value, json};

pub fn events(profile: &Profile) -> Value {
    let event = |span: &Span| {
        json!({
            "ph": "X",
            "name": span.phase.name(),
            "cat": "kpipe",
            "pid": 1,
            "tid": span.thread + 1,
            "ts": span.start.as_micros() as u64,
            // From both ends as rounded, so that neighbours never overlap.
            "dur": ((span.start + span.duration).as_micros() - span.start.as_micros()) as u64,
            "args": { "of": span.subject },
        })
    };
    json!({ "traceEvents": profile.spans.iter().map(event).collect::<Vec<_>>(), "displayTimeUnit": "ms" })
}
