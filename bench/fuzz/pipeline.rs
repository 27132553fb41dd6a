//! Any bytes are read as a pipeline file, or refused with an error, without a panic.

#![no_main]

use std::fs;
use std::sync::LazyLock;

use kpipe_formats::pipeline::Pipeline;
use tempfile::TempDir;

static FOLDER: LazyLock<TempDir> = LazyLock::new(|| {
    let folder = tempfile::tempdir().unwrap();
    for name in ["saxpy.cl", "kernels.cl", "x.bin"] {
        fs::write(folder.path().join(name), [0; 16]).unwrap();
    }
    folder
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let file = FOLDER.path().join("pipeline.toml");
    fs::write(&file, bytes).unwrap();
    match Pipeline::read(&file) {
        Ok(pipeline) => {
            for buffer in pipeline
                .plan
                .buffers
                .iter()
                .filter(|buffer| buffer.bytes.size() < 1 << 14)
            {
                assert_eq!(
                    buffer.bytes.to_vec().unwrap().len(),
                    buffer.elements() * buffer.element.size()
                );
            }
        }
        Err(failure) => assert!(failure.diagnostics.iter().any(|found| found.is_error())),
    }
});
