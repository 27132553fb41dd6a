use std::fs;

use serde_json::Value;

use crate::copy_of;
use crate::project::{Project, finish, text};

fn kernel<'a>(report: &'a Value, name: &str) -> &'a Value {
    let found = report["kernels"]
        .as_array()
        .unwrap()
        .iter()
        .find(|kernel| kernel["name"] == name);
    found.unwrap_or_else(|| panic!("no kernel `{name}` in {report:#}"))
}

#[track_caller]
fn assert_counts(level: &Value, wanted: &[(&str, u64)]) {
    let got: Vec<_> = wanted
        .iter()
        .map(|&(key, _)| (key, level[key].as_u64().expect(key)))
        .collect();
    assert_eq!(got, wanted);
}

/// Each file says `// KERNEL: KEY=COUNT ...` for each of its kernels.
#[test]
fn written_counts_match_the_worked_examples() {
    let project = copy_of("stats/written");
    for entry in fs::read_dir(project.path(".")).unwrap().flatten() {
        let report = project.report(&format!("stats {}", entry.file_name().display()), 0);
        let source = fs::read_to_string(entry.path()).unwrap();
        let examples = source
            .lines()
            .filter_map(|line| line.strip_prefix("// ")?.split_once(": "));
        let examples: Vec<_> = examples
            .filter(|(_, counts)| counts.contains('='))
            .collect();
        assert_eq!(examples.len(), report["kernels"].as_array().unwrap().len());
        for (name, wanted) in examples {
            let written = &kernel(&report, name)["written"];
            let keys = wanted
                .split(' ')
                .map(|pair| pair.split_once('=').unwrap().0);
            let got: Vec<_> = keys.map(|key| format!("{key}={}", written[key])).collect();
            assert_eq!(got.join(" "), wanted, "{name}");
        }
    }
}

#[test]
fn a_run_counts_what_arithmetic_predicts() {
    let project = copy_of("stats/run");
    let report = project.report("stats pipeline.toml", 0);
    let run = |launch: usize| &report["launches"][launch]["run"];
    for (launch, n) in [(0, 8_u64), (1, 21)] {
        let (cube, bytes) = (n.pow(3), 4 * (2 * n.pow(3) + n * n));
        assert_counts(
            run(launch),
            &[
                ("flops", 2 * cube),
                ("float_mul_f32", cube),
                ("global_bytes", bytes),
            ],
        );
        assert!(
            (run(launch)["arithmetic_intensity"].as_f64().unwrap() * bytes as f64 / cube as f64
                - 2.0)
                .abs()
                < 1e-9
        );
    }
    assert_counts(
        &kernel(&report, "product")["run"],
        &[("launches", 2), ("flops", 2 * (512 + 9261))],
    );

    // Each of 32 warps reads a column, whose 32 words lie in one bank.
    assert_counts(
        run(2),
        &[
            ("bank_conflicts", 32 * 31),
            ("uncoalesced_accesses", 0),
            ("barriers", 1024),
        ],
    );
    assert_counts(
        run(3),
        &[("bank_conflicts", 0), ("shared_bytes_moved", 2 * 4096)],
    );

    // Of three warps, one stores, one splits and one passes.
    assert_counts(
        run(4),
        &[
            ("divergent_branches", 1),
            ("uncoalesced_accesses", 2),
            ("global_sectors", 40),
        ],
    );
    let blamed = |key| {
        run(4)["lines"]
            .as_array()
            .unwrap()
            .iter()
            .find(|line| line[key] != 0)
            .unwrap()
    };
    assert_eq!(
        (
            &blamed("divergent_branches")["line"],
            &blamed("uncoalesced_accesses")["line"]
        ),
        (&22.into(), &23.into())
    );

    let table = text(&finish(&mut project.kpipe("stats . --kernel plain"), 0).stdout);
    assert!(
        table.contains("Most bank_conflicts: kernels.cl:17 (100%)"),
        "{table}"
    );
    assert!(!project.path("c.npy").exists() && !project.path("kpipe-out").exists());
}

#[test]
fn compiled_counts_know_loops_and_address_spaces() {
    let project = Project::empty();
    project.write(
        "k.cu",
        "__constant__ float scale;
        __global__ void __launch_bounds__(64) k(float *x, int *hits, int n) {
            __shared__ float tile[64];
            float v = x[threadIdx.x];
            _Pragma(\"unroll 1\") for (int i = 0; i < n; i++) v = v * scale + 1;
            tile[threadIdx.x] = v;
            __syncthreads();
            x[threadIdx.x] = tile[63 - threadIdx.x] / 3;
            atomicAdd(hits, 1);
        }",
    );
    let report = project.report("stats k.cu --arch sm_80", 0);
    let compiled = &kernel(&report, "k")["compiled"];
    assert_counts(
        compiled,
        &[
            ("float_add", 1),
            ("float_mul", 1),
            ("float_div", 1),
            ("loops", 1),
            ("barriers", 1),
        ],
    );
    assert_counts(
        compiled,
        &[
            ("global_loads", 1),
            ("global_stores", 1),
            ("global_atomics", 1),
        ],
    );
    assert_counts(
        compiled,
        &[
            ("shared_loads", 1),
            ("shared_stores", 1),
            ("constant_loads", 1),
        ],
    );
    // 32 blocks of two warps fill a multiprocessor.
    assert_counts(
        &compiled["occupancy"],
        &[("block_threads", 64), ("blocks", 32)],
    );
}

#[test]
fn a_failure_costs_only_its_own_counts() {
    let project = Project::empty();
    project.write(
        "a.cl",
        "float lost(float); kernel void k(global float *x) { *x += lost(*x * SCALE); }",
    );
    project.write("b.cl", "kernel void broken(global float *x) { *x = y; }");
    project.write("c.ll", "define ptx_kernel void @ir(ptr %p, float %x) {\n%y = fadd float %x, %x\nstore float %y, ptr %p\nret void\n}");
    let report = project.report("stats -DSCALE=2 a.cl b.cl c.ll", 1);
    assert_counts(
        &kernel(&report, "k")["written"],
        &[("float_add", 1), ("float_mul", 1), ("builtin_calls", 0)],
    );
    assert!(
        kernel(&report, "k")["compiled"].is_null() && kernel(&report, "ir")["written"].is_null()
    );
    assert_counts(&kernel(&report, "ir")["compiled"], &[("global_stores", 1)]);
    project.report("stats c.ll --device cuda", 2);
}

#[test]
fn names_in_csv_stay_text() {
    let project = Project::empty();
    project.write(
        "=1,\"2.cl",
        "kernel void k(global float2 *x) { x[0] += x[1]; }",
    );
    let output = finish(&mut project.kpipe("stats --csv =1,\"2.cl"), 0).stdout;
    let rows: Vec<std::collections::HashMap<String, String>> =
        csv::Reader::from_reader(&output[..])
            .deserialize()
            .map(Result::unwrap)
            .collect();
    let cells = ["source", "written.float_add", "run.flops"].map(|column| rows[0][column].as_str());
    assert_eq!((rows.len(), cells), (1, ["'=1,\"2.cl", "2", ""]));
}
