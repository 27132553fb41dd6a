//! Times contenders in turns, so that noise falls on all alike.

use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Instant;

use anyhow::{Context, Result, anyhow, ensure};
use kpipe_formats::bench::Spread;

use crate::CORES;

pub type Contender<'a> = &'a dyn Fn() -> Result<()>;

/// In milliseconds.
pub fn time(work: &mut dyn FnMut() -> Result<()>) -> Result<f64> {
    let start = Instant::now();
    work()?;
    Ok(start.elapsed().as_secs_f64() * 1000.0)
}

/// A first round, which is not counted, warms the file cache and precompiles headers.
pub fn in_turns<const N: usize>(
    contenders: [Contender<'_>; N],
    rounds: usize,
) -> Result<[Spread; N]> {
    let mut times = [const { Vec::new() }; N];
    for _ in 0..=rounds {
        for (mut contender, times) in contenders.iter().zip(&mut times) {
            times.push(time(&mut contender)?);
        }
    }
    Ok(times.map(|times| Spread::of(times.into_iter().skip(1))))
}

pub fn show(Spread { median, min, max }: Spread) -> String {
    format!("{median:.0} ms ({min:.0} to {max:.0})")
}

pub fn finish(command: &mut Command) -> Result<()> {
    let output = command
        .stdin(Stdio::null())
        .output()
        .with_context(|| format!("{command:?}"))?;
    ensure!(
        output.status.success(),
        "{command:?} failed: {}",
        String::from_utf8_lossy(&output.stderr)
    );
    Ok(())
}

/// Keeps every core busy with the next file. `work` is told which core it has.
pub fn on_each(files: &[PathBuf], work: impl Fn(usize, &Path) -> Result<()> + Sync) -> Result<()> {
    let (next, work) = (&AtomicUsize::new(0), &work);
    let take = move || files.get(next.fetch_add(1, Ordering::Relaxed));
    std::thread::scope(|scope| {
        let cores: Vec<_> = (0..CORES)
            .map(|core| {
                scope.spawn(move || std::iter::from_fn(take).try_for_each(|file| work(core, file)))
            })
            .collect();
        cores
            .into_iter()
            .try_for_each(|core| core.join().map_err(|_| anyhow!("a thread panicked"))?)
    })
}
