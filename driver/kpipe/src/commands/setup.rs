//! `kpipe setup`: fetches NVIDIA's tools.

use kpipe_formats::diagnostic::{Diagnostic, Failure, Severity};
use kpipe_tools::{Origin, Toolkit};

use super::doctor::show_toolkit;
use crate::output::{Console, progress};

pub fn run(console: &mut Console) -> Result<(), Failure> {
    if Toolkit::find_unchanged().is_err() {
        let _clock = progress::clock("fetching NVIDIA's tools with pip (about 100 MB)");
        kpipe_tools::install_wheels(&kpipe_tools::data_dir()?)?;
    }
    let toolkit = Toolkit::find_unchanged()?;
    if toolkit.origin == Origin::Wheels {
        let _clock = progress::clock("fetching NVIDIA's assembler as a library (about 25 MB)");
        // Builds work without it, only more slowly.
        if let Err(failure) =
            kpipe_tools::install_assembler_library(&kpipe_tools::data_dir()?, &toolkit.ptxas_version()?)
        {
            let soften = |error: Diagnostic| {
                Diagnostic { severity: Severity::Warning, ..error }
                    .note("kpipe will start ptxas for each kernel")
            };
            console.diagnose(failure.blame, failure.diagnostics.into_iter().map(soften));
        }
    }
    show_toolkit(&toolkit, console).map(drop)
}
