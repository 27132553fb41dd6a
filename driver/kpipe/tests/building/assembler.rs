//! NVIDIA's assembler as a library does what the program does.

use std::path::Path;

use kpipe_formats::cubin;
use kpipe_tools::Toolkit;
use serde_json::Value;

use crate::project::{Project, column, report};

/// With the library, then with the program.
fn both_ways(pattern: &str, status: i32) -> (Project, [Value; 2]) {
    let toolkit = Toolkit::find().unwrap();
    assert!(
        toolkit.assembler_library().is_some(),
        "this needs the tools of `kpipe setup`: set KPIPE_TOOLKIT=wheels"
    );
    let project = Project::empty();
    let files = Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../testdata")
        .join(pattern);
    project.write("pipeline.toml", &format!("[[source]]\npath = {files:?}"));
    let library = project.report("build --arch sm_90 --out library", status);
    let program = report(
        project
            .kpipe("build --arch sm_90 --out program")
            .env("KPIPE_PTXAS", &toolkit.ptxas),
        status,
    );
    (project, [library, program])
}

#[test]
fn the_corpus_gets_the_same_machine_code() {
    let (project, [library, program]) = both_ways("corpus/*/*.cu", 0);
    let pairs: Vec<_> = column(&library, "kernels", "cubin")
        .into_iter()
        .zip(column(&program, "kernels", "cubin"))
        .collect();
    assert!(pairs.len() >= 24);
    for (index, (ours, theirs)) in pairs.into_iter().enumerate() {
        let (ours, theirs) = (project.read(ours), project.read(theirs));
        assert!(
            !cubin::functions(&ours).is_empty()
                && cubin::functions(&ours) == cubin::functions(&theirs)
        );
        for field in ["registers", "spill_bytes", "shared_bytes", "stack_bytes"] {
            assert_eq!(
                library["kernels"][index][field],
                program["kernels"][index][field]
            );
        }
    }
}

#[test]
fn bad_asm_gets_the_same_errors() {
    let (_, [library, program]) = both_ways("cases/asm-[mn]*.cu", 1);
    assert_eq!(
        column(&library, "diagnostics", "code"),
        ["invalid-asm", "needs-newer-gpu", "exact-arch"]
    );
    assert_eq!(library["diagnostics"], program["diagnostics"]);
}
