//! How long each pass takes, without the passes and analyses that it runs itself.

use std::cell::RefCell;
use std::collections::HashMap;
use std::time::{Duration, Instant};

use crate::ffi::Text;

struct Clock {
    running: Vec<String>,
    since: Instant,
    totals: HashMap<String, Duration>,
}

thread_local!(static CLOCK: RefCell<Option<Clock>> = const { RefCell::new(None) });

/// Times this thread's passes from now on.
pub fn enable() {
    CLOCK.set(Some(Clock {
        running: Vec::new(),
        since: Instant::now(),
        totals: HashMap::new(),
    }));
}

/// The times since the last call, by the name that a pipeline gives the pass.
pub fn take() -> HashMap<String, Duration> {
    CLOCK.with_borrow_mut(|clock| {
        clock
            .as_mut()
            .map(|clock| std::mem::take(&mut clock.totals))
            .unwrap_or_default()
    })
}

pub(crate) fn is_enabled() -> bool {
    CLOCK.with_borrow(Option::is_some)
}

/// A pass begins, or with an empty name the innermost one ends.
pub(crate) extern "C" fn switch(name: Text<'_>) {
    CLOCK.with_borrow_mut(|clock| {
        let Some(clock) = clock else { return };
        let elapsed = std::mem::replace(&mut clock.since, Instant::now()).elapsed();
        if let Some(running) = clock.running.last() {
            *clock.totals.entry(running.clone()).or_default() += elapsed;
        }
        if name.bytes().is_empty() {
            clock.running.pop();
        } else {
            clock.running.push(name.owned());
        }
    });
}
