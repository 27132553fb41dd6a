use std::collections::BTreeSet;

use serde_json::Value;

use crate::project::column;
use crate::{launch, project};

/// The kernels' names, grouped by the PTX file that they are in.
fn units(report: &Value) -> BTreeSet<Vec<&str>> {
    let (names, files) = (
        column(report, "kernels", "name"),
        column(report, "kernels", "ptx"),
    );
    let in_file = |file: &&str| {
        names
            .iter()
            .zip(&files)
            .filter(|(_, other)| *other == file)
            .map(|(name, _)| *name)
            .collect()
    };
    files
        .iter()
        .filter(|file| !file.is_empty())
        .map(in_file)
        .collect()
}

#[test]
fn only_kernels_that_share_state_share_a_unit() {
    let source = "
        __device__ int a, b; __constant__ int setting; __device__ const int table[2] = {1, 2}; __shared__ int tile[4];
        __device__ int twice(int x) { return 2 * x; }
        __global__ void first(int *out) { a = 1; }
        __global__ void alone(int *out) { tile[*out] = twice(table[*out]); *out = tile[0]; }
        __global__ void bridge(int *out) { b = a; }
        __global__ void also_alone(int *out) { tile[*out] = twice(table[*out]); *out = tile[1]; }
        __global__ void last(int *out) { *out = b; }
        __global__ void reads(int *out) { *out = setting; }
        __global__ void reads_too(int *out) { *out = -setting; }";
    let report = project("k.cu", source, "").report("build", 0);
    let wanted = [
        vec!["first", "bridge", "last"],
        vec!["alone"],
        vec!["also_alone"],
        vec!["reads", "reads_too"],
    ];
    assert_eq!(units(&report), wanted.into());
}

#[test]
fn a_function_pointer_made_by_one_kernel_is_called_by_another() {
    let source = "
        typedef int (*Step)(int);
        __device__ int triple(int x) { return 3 * x; }
        __global__ void make(int *out, Step *slot) { *slot = triple; }
        __global__ void use(int *out, Step *slot) { out[threadIdx.x] = (*slot)(threadIdx.x); }";
    let rest = format!(
        "[buffer.slot]\ntype = \"u64\"\nlen = 1\n{}{}",
        launch("make", "\"slot\"", [0; 4]),
        launch("use", "\"slot\"", [0, 3, 6, 9])
    );
    assert_eq!(
        units(&project("k.cu", source, &rest).report("run", 0)),
        [vec!["make", "use"]].into()
    );
}

#[test]
fn a_kernel_that_fails_is_dropped_from_its_unit() {
    let source = r#"
        __device__ int total = 7; __device__ int nowhere(int);
        __global__ void bump(int *out) { atomicAdd(&total, 1); }
        __global__ void undefined(int *out) { total = nowhere(1); }
        __global__ void bad_asm(int *out) { asm volatile("frobnicate.u32 %0;" :: "r"(total)); }
        __global__ void show(int *out) { out[threadIdx.x] = total; }"#;
    let rest = [
        launch("bump", "", [0; 4]),
        launch("undefined", "", [0; 4]),
        launch("show", "", [11; 4]),
    ]
    .concat();
    let report = project("k.cu", source, &rest).report("run", 1);
    assert_eq!(units(&report), [vec!["bump", "show"]].into());
    assert_eq!(
        column(&report, "launches", "status"),
        ["passed", "skipped", "passed"]
    );
    assert_eq!(
        column(&report, "diagnostics", "code"),
        ["undefined-function", "invalid-asm"]
    );
    assert_eq!(
        [
            &report["diagnostics"][0]["line"],
            &report["diagnostics"][1]["line"]
        ],
        [4, 5]
    );
}

#[test]
fn the_report_has_what_ptxas_counted() {
    let source = "__global__ void k(int *out) {
        __shared__ int tile[100];
        tile[threadIdx.x] = out[0]; __syncthreads(); out[threadIdx.x] = tile[out[1]];
    }";
    let kernel = &project("k.cu", source, "").report("build", 0)["kernels"][0];
    assert_eq!(
        (&kernel["shared_bytes"], &kernel["spill_bytes"]),
        (&400.into(), &0.into())
    );
    assert!((1..=32).contains(&kernel["registers"].as_u64().unwrap()));
}

#[test]
fn a_fault_names_its_source_line() {
    let source = "__device__ void put(int *p, int i) {\n  atomicAdd(p + i, 1);\n}\n__global__ void k(int *out) {\n  put(out, 4);\n}";
    let report = project("k.cu", source, &launch("k", "", [0; 4])).report("run", 1);
    assert_eq!(
        (
            &report["diagnostics"][0]["file"],
            &report["diagnostics"][0]["line"]
        ),
        (&"k.cu".into(), &2.into())
    );
}
