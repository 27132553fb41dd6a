//! `kpipe cache`: inspects or clears the cache of built kernels.

use clap::Subcommand;
use kpipe_build::cache::Store;
use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::Failure;
use kpipe_formats::report::CacheReport;

use crate::output::{Console, summary};

#[derive(clap::Args)]
pub struct Args {
    #[command(subcommand)]
    action: Option<Action>,
    /// The same as `clear`
    #[arg(long)]
    clear: bool,
}

#[derive(Subcommand, PartialEq)]
enum Action {
    /// Say where the cache is and how much it holds (the default)
    Info,
    /// Remove every entry
    Clear,
}

pub fn run(args: &Args, console: &mut Console) -> Result<(), Failure> {
    let store = Store::from_env()?;
    let cleared = if args.clear || args.action == Some(Action::Clear) {
        store.trim(0)
    } else {
        Ok(())
    };
    let contents = cleared.and_then(|()| store.contents()).map_err(|error| {
        Failure::usage(Code::Cache.error(format!(
            "can't use the cache in `{}`: {error}",
            store.folder.display()
        )))
    })?;
    let path = store.folder.to_string_lossy().into_owned();
    let report = CacheReport {
        path,
        entries: contents.entries,
        bytes: contents.bytes,
        limit_bytes: store.limit_bytes,
    };
    summary::cache(console, &report);
    console.report.cache = Some(report);
    Ok(())
}
