//! Progress on standard error, drawn only on a terminal and erased at the end.

use std::time::Duration;

use indicatif::{ProgressBar, ProgressFinish, ProgressStyle};

pub fn bar(doing: &'static str) -> ProgressBar {
    start(doing, "{msg:>9} [{bar:30}] {pos}/{len} {elapsed}")
}

/// For work whose length is unknown.
pub fn clock(doing: &'static str) -> ProgressBar {
    start(doing, "{msg} {elapsed}")
}

fn start(doing: &'static str, template: &str) -> ProgressBar {
    let style = ProgressStyle::with_template(template)
        .expect("the templates are valid")
        .progress_chars("=> ");
    let bar = ProgressBar::new(0)
        .with_style(style)
        .with_message(doing)
        .with_finish(ProgressFinish::AndClear);
    if !bar.is_hidden() {
        bar.enable_steady_tick(Duration::from_millis(200));
    }
    bar
}
