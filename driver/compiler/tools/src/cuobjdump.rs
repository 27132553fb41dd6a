//! Finds or fetches NVIDIA's `cuobjdump`, with which `kpipe exec` takes the PTX out of a program.

use std::fs;
use std::path::{self, Path, PathBuf};

use kpipe_formats::diagnostic::Failure;

use crate::setup::{STAGING_PREFIX, lock, run_pip, unwritable};
use crate::toolkit::{ROOT_IN_WHEELS, on_search_path};
use crate::{Toolkit, data_dir};

/// There is no wheel of it for CUDA 13.0.
const WHEEL: &str = "nvidia-cuda-cuobjdump==13.2.86";
const IN_TOOLKIT: &str = "bin/cuobjdump";
/// It lies apart from the other wheels, since an installed toolkit may lack only this.
const IN_DATA_DIR: &str = "cuobjdump-13.2";

/// The toolkit's, else the one that was fetched, else the one on `PATH`. The path is absolute.
pub fn find_cuobjdump() -> Option<PathBuf> {
    let toolkit = Toolkit::find_unchanged().ok();
    let candidates = [
        toolkit.map(|toolkit| toolkit.root.join(IN_TOOLKIT)),
        data_dir().ok().map(|folder| folder.join(IN_DATA_DIR)),
        on_search_path("cuobjdump".as_ref()),
    ];
    let found = candidates.into_iter().flatten().find(|it| it.is_file())?;
    path::absolute(found).ok()
}

/// Does nothing if another process has fetched it meanwhile.
pub fn install_cuobjdump(data_dir: &Path) -> Result<(), Failure> {
    let unwritable = |error| unwritable(data_dir, error);
    let _lock = lock(data_dir).map_err(unwritable)?;
    if data_dir.join(IN_DATA_DIR).is_file() {
        return Ok(());
    }
    let staging = tempfile::Builder::new()
        .prefix(STAGING_PREFIX)
        .tempdir_in(data_dir)
        .map_err(unwritable)?;
    let fetched = staging.path().join("fetched");
    run_pip(&[WHEEL], &fetched, staging.path())?;
    let program = fetched.join(ROOT_IN_WHEELS).join(IN_TOOLKIT);
    fs::rename(program, data_dir.join(IN_DATA_DIR)).map_err(unwritable)
}
