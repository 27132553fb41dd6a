//! `kpipe setup`: fetches NVIDIA's tools.

use kpipe_formats::diagnostic::Failure;
use kpipe_tools::Toolkit;

use super::doctor::show_toolkit;
use crate::output::{Console, progress};

pub fn run(console: &mut Console) -> Result<(), Failure> {
    if Toolkit::find_unchanged().is_err() {
        let _clock = progress::clock("fetching NVIDIA's tools with pip (about 130 MB)");
        kpipe_tools::install_wheels(&kpipe_tools::data_dir()?)?;
    }
    show_toolkit(&Toolkit::find_unchanged()?, console).map(drop)
}
