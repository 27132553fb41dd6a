//! `kpipe setup`: fetches NVIDIA's tools.

use kpipe_formats::code::Code;
use kpipe_formats::diagnostic::{Blame, Failure};
use kpipe_tools::Toolkit;

use super::doctor::show_toolkit;
use crate::output::{Console, progress};

pub fn run(console: &mut Console) -> Result<(), Failure> {
    if Toolkit::find_unchanged().is_err() {
        let _clock = progress::clock("fetching NVIDIA's tools with pip (about 130 MB)");
        kpipe_tools::install_wheels(&kpipe_tools::data_dir()?)?;
    }
    if kpipe_tools::find_cuobjdump().is_none() {
        let _clock = progress::clock("fetching NVIDIA's cuobjdump with pip");
        let fetched = kpipe_tools::data_dir().and_then(|it| kpipe_tools::install_cuobjdump(&it));
        if let Err(failure) = fetched {
            let warning = Code::Setup
                .warning("cuobjdump was not fetched; only `kpipe exec` needs it")
                .note(failure.to_string());
            console.diagnose(Blame::Missing, [warning]);
        }
    }
    let toolkit = Toolkit::find_unchanged()?;
    crate::nvcc::wheels::complete(&toolkit);
    show_toolkit(&toolkit, console).map(drop)
}
