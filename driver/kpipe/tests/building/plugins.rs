use std::path::Path;
use std::process::Command;

use crate::project::{Project, column, finish, report, text};
use crate::{launch, project};

pub fn build_plugin(project: &Project, name: &str) {
    let flags = text(&finish(Command::new("llvm-config-22").arg("--cxxflags"), 0).stdout);
    let source =
        Path::new(env!("CARGO_MANIFEST_DIR")).join(format!("../../testdata/plugins/{name}.cpp"));
    finish(
        project
            .command(
                "clang++-22",
                &format!("-shared -fPIC {flags} -o lib{name}.so"),
            )
            .arg(source),
        0,
    );
}

#[test]
fn a_users_pass_runs_among_kpipes_and_llvms() {
    let passes = "[passes]\nplugins = [\"libchecked_division.so\"]\npipeline = \"legalize-args,function(checked-division),default<O2>\"\n";
    let rest = [
        passes,
        &launch("k", "2", [4, 4, 5, 5]),
        &launch("k", "0", [0; 4]),
    ]
    .concat();
    let project = project(
        "k.cl",
        "kernel void k(global int *out, int by) { out[get_global_id(0)] = (8 + get_global_id(0)) / by; }",
        &rest,
    );
    build_plugin(&project, "checked_division");
    let report = project.report("run", 1);
    assert_eq!(column(&report, "launches", "status"), ["passed", "failed"]);
    assert_eq!(column(&report, "diagnostics", "code"), ["trap"]);

    project.edit("pipeline.toml", "(checked-division)", "(checked-divison)");
    assert!(
        column(&project.report("run", 2), "diagnostics", "message")[0].contains("checked-divison")
    );
}

#[test]
fn a_kernel_that_kills_or_hangs_its_worker_costs_only_itself() {
    let names = ["before", "killed", "aborts", "hangs", "after"];
    let source = names.map(|name| {
        format!("kernel void {name}(global int *out) {{ out[get_global_id(0)] += 1; }}\n")
    });
    let rest = [
        "[passes]\nplugins = [\"libsabotage.so\"]\n",
        &launch("before", "", [1; 4]),
        &launch("killed", "", [0; 4]),
        &launch("after", "", [2; 4]),
    ];
    let project = project("k.cl", &source.concat(), &rest.concat());
    build_plugin(&project, "sabotage");
    let report = report(project.kpipe("run -j 2").env("KPIPE_TIME_LIMIT", "5"), 1);
    assert_eq!(
        column(&report, "launches", "status"),
        ["passed", "skipped", "passed"]
    );
    assert_eq!(
        column(&report, "diagnostics", "code"),
        ["killed", "crash", "over-limit"]
    );
    let messages = column(&report, "diagnostics", "message");
    assert!(
        messages[0].contains("`killed`")
            && messages[0].contains("SIGKILL")
            && messages[1].contains("planted fault")
    );
}
