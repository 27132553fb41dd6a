//! `kpipe run` and `kpipe build`.

use std::fs;

use crate::project::{Project, column, finish, text};

#[test]
fn a_pipeline_is_built_launched_checked_and_saved() {
    let (project, elsewhere) = (Project::saxpy(), Project::empty());
    let output = finish(elsewhere.kpipe("run").arg(project.path("pipeline.toml")), 0);
    assert!(text(&output.stdout).contains("passed scale by two (saxpy, sim, sm_90 ptx)"));
    assert!(project.path("kpipe-out/kernels.saxpy.sm_90.cubin").exists());
    let elements = [-12f32, -14.0, -16.0, -18.0].map(f32::to_le_bytes).concat();
    let saved = project.read("results/y.npy");
    assert!(saved.starts_with(b"\x93NUMPY") && saved.ends_with(&elements));
    assert_eq!(fs::read_dir(elsewhere.path("")).unwrap().count(), 0);
}

#[test]
fn the_report_leads_to_each_kernels_code() {
    let project = Project::saxpy();
    let report = project.report("run", 0);
    assert_eq!(column(&report, "launches", "status"), ["passed", "passed"]);
    assert_eq!(column(&report, "launches", "device"), ["sim", "sim"]);
    let kernel = report["kernels"]
        .as_array()
        .unwrap()
        .iter()
        .find(|kernel| kernel["name"] == "saxpy")
        .unwrap();
    assert!(
        kernel["source"] == "kernels.cl" && kernel["arch"] == "sm_90" && kernel["status"] == "ok"
    );
    assert!(kernel["registers"].as_u64().unwrap() > 0 && kernel["spill_bytes"] == 0);
    assert!(
        fs::read_to_string(kernel["ptx"].as_str().unwrap())
            .unwrap()
            .contains(".entry saxpy")
    );
    assert!(
        fs::read(kernel["cubin"].as_str().unwrap())
            .unwrap()
            .starts_with(b"\x7fELF")
    );

    let stored: serde_json::Value =
        serde_json::from_slice(&project.read("kpipe-out/report.json")).unwrap();
    assert_eq!(stored["launches"], report["launches"]);
    assert!(column(&stored, "kernels", "ptx").contains(&"kernels.saxpy.sm_90.ptx"));
}

#[test]
fn a_wrong_result_fails_but_does_not_stop_the_run() {
    let project = Project::saxpy();
    project.edit("pipeline.toml", "14, 16", "15, 16");
    let report = project.report("run", 1);
    assert_eq!(column(&report, "launches", "status"), ["failed", "passed"]);
    let error = &report["diagnostics"][0];
    assert!(
        error["file"] == "pipeline.toml" && error["line"] == 22,
        "{error}"
    );
}

#[test]
fn a_fault_is_placed_in_the_source_and_stops_the_run() {
    let project = Project::saxpy();
    project.edit("pipeline.toml", "block = 4", "block = 5");
    let report = project.report("run", 1);
    assert_eq!(column(&report, "launches", "status"), ["failed", "skipped"]);
    let error = &report["diagnostics"][0];
    assert!(
        error["file"] == "kernels.cl" && error["line"] == 5,
        "{error}"
    );
}

#[test]
fn a_broken_kernel_costs_only_its_own_launches() {
    let project = Project::saxpy();
    project.edit("kernels.cl", "*= -1", "= nowhere()");
    project.edit("types.h", ";", "; real nowhere(void);");
    for command in ["run", "launch kpipe-out"] {
        let report = project.report(command, 1);
        assert_eq!(column(&report, "launches", "status"), ["passed", "skipped"]);
        assert_eq!(column(&report, "kernels", "status"), ["ok", "failed"]);
    }
}

#[test]
fn kernel_narrows_the_build_and_the_launches() {
    let project = Project::saxpy();
    project.report("build --out all", 0);
    for command in ["run", "launch all"] {
        let report = project.report(&format!("{command} --kernel sax*"), 0);
        assert_eq!(column(&report, "kernels", "name"), ["saxpy"]);
        assert_eq!(column(&report, "launches", "status"), ["passed", "skipped"]);
        let report = project.report(&format!("{command} --kernel saxpi"), 2);
        assert!(column(&report, "diagnostics", "message")[0].contains("saxpi"));
    }
}

#[test]
fn the_command_line_outranks_the_pipelines_architecture() {
    let project = Project::saxpy();
    let report = project.report("run --arch sm_86,sm_75 --arch sm_86 --kernel saxpy", 0);
    assert_eq!(column(&report, "kernels", "arch"), ["sm_86", "sm_75"]);
    assert_eq!(report["launches"][0]["loaded"], "sm_86 ptx");
    assert_eq!(
        project.report("launch kpipe-out --arch sm_75", 0)["launches"][0]["loaded"],
        "sm_75 ptx"
    );
    project.report("launch kpipe-out --arch sm_90", 2);

    project.edit("pipeline.toml", "arch = \"sm_90\"", "");
    assert_eq!(
        column(&project.report("build", 0), "kernels", "arch"),
        ["sm_80", "sm_80"]
    );
}

#[test]
fn stopping_early_launches_nothing() {
    let project = Project::saxpy();
    for (stage, absent, launch_status) in [("ir", "ptx", 2), ("ptx", "cubin", 0)] {
        let report = project.report(&format!("run --stop-after {stage}"), 0);
        assert_eq!(
            column(&report, "launches", "status"),
            ["skipped", "skipped"]
        );
        assert!(fs::exists(report["kernels"][0][stage].as_str().unwrap()).unwrap());
        assert!(report["kernels"][0].get(absent).is_none());
        project.report("launch kpipe-out", launch_status);
    }
}

#[test]
fn a_gpu_that_is_asked_for_must_be_there() {
    let project = Project::saxpy();
    project.report("build", 0);
    for command in [
        "run --device cuda",
        "launch kpipe-out --device cuda",
        "launch kpipe-out --compare-devices",
    ] {
        assert_eq!(
            column(&project.report(command, 3), "diagnostics", "code"),
            ["no-device"]
        );
    }
}

#[test]
fn warnings_fail_only_when_denied() {
    let project = Project::saxpy();
    project.edit("types.h", "typedef", "#warning careful\ntypedef");
    assert_eq!(
        column(&project.report("run", 0), "diagnostics", "severity"),
        ["warning"]
    );
    assert!(
        column(
            &project.report("run --deny-warnings", 1),
            "diagnostics",
            "message"
        )[0]
        .contains("careful")
    );
}

#[test]
fn a_fault_has_its_launch_block_and_thread_as_fields() {
    let project = Project::empty();
    project.write(
        "k.cl",
        "kernel void k(global int *x) { x[get_global_id(0)] = 1; }",
    );
    let launch =
        |grid| format!("[[launch]]\nkernel = 'k'\ngrid = {grid}\nblock = 4\nargs = ['x']\n");
    let head = "[[source]]\npath = 'k.cl'\n[buffer.x]\ntype = 'i32'\nlen = 11\n";
    project.write("pipeline.toml", &[head, &launch(2), &launch(3)].concat());
    let printed = project.report("run", 1);
    let stored = serde_json::from_slice(&project.read("kpipe-out/report.json")).unwrap();
    for report in [printed, stored] {
        let fault = &report["diagnostics"][0];
        let fields = ["code", "launch", "kernel", "block", "thread"].map(|field| &fault[field]);
        assert_eq!(
            serde_json::json!(fields),
            serde_json::json!(["out-of-bounds", 1, "k", [2, 0, 0], [3, 0, 0]])
        );
    }
}

#[test]
fn fp8_buffers_are_compared_as_floats_from_a_built_folder_too() {
    let project = Project::empty();
    project.write(
        "k.cl",
        "kernel void k(global uchar *x) { x[get_global_id(0)] ^= 0x80; }",
    );
    project.write(
        "pipeline.toml",
        "[[source]]\npath = 'k.cl'\n[buffer.x]\ntype = 'f8e4m3'\ndata = [1.5, 0, nan]
        [[launch]]\nkernel = 'k'\nglobal = 3\nargs = ['x']\nexpect.x = [-1.5, 0, nan]",
    );
    project.report("run", 0);
    project.report("launch kpipe-out", 0);
    project.edit("pipeline.toml", "-1.5", "-1.75");
    let wrong = project.report("run", 1);
    assert!(column(&wrong, "diagnostics", "message")[0].contains("got -1.5, wanted -1.75"));
}

#[test]
fn only_the_strict_check_objects_to_two_stores_of_one_value() {
    let project = Project::empty();
    project.write("k.cl", "kernel void k(global int *x) { *x = 1; }");
    project.write(
        "pipeline.toml",
        "[[source]]\npath = 'k.cl'\n[buffer.x]\ntype = 'i32'\nlen = 1
        [[launch]]\nkernel = 'k'\ngrid = 2\nblock = 1\nargs = ['x']",
    );
    project.report("run --check races", 0);
    for command in [
        "run --check strict",
        "launch kpipe-out --check races,strict",
    ] {
        assert_eq!(
            column(&project.report(command, 1), "diagnostics", "code"),
            ["race"]
        );
    }
}
