//! `kpipe compile` and `kpipe opt`.

use std::fs;

use crate::project::{Project, column, finish, text};

fn ptx(project: &Project, args: &str) -> String {
    fs::read_to_string(column(&project.report(args, 0), "kernels", "ptx")[0]).unwrap()
}

#[test]
fn clangs_flags_reach_the_compiler() {
    let project = Project::empty();
    project.write("include/n.h", "#define N (A + B)\n");
    project.write(
        "k.txt",
        "#include <n.h>\nkernel void k(global int *out) { *out = N + __OPENCL_C_VERSION__; }",
    );
    assert!(
        ptx(
            &project,
            "compile -x cl -DA=1000 -I include k.txt -D B=20000 -O2 -cl-std=CL3.0"
        )
        .contains("21300")
    );
}

#[test]
fn nvccs_flags_reach_the_compiler() {
    let project = Project::empty();
    project.write(
        "k.CU",
        "__global__ void k(float *x) { x[0] = x[1] * x[2] + x[3]; }",
    );
    let plain = ptx(&project, "compile k.CU -std=c++17");
    assert!(
        plain.contains("fma.rn") && !plain.contains(".loc\t") && plain.contains(".target sm_80")
    );
    let tuned = ptx(
        &project,
        "compile k.CU --fmad=false -lineinfo --maxrregcount=32 -arch=sm_86",
    );
    assert!(
        !tuned.contains("fma.rn") && tuned.contains(".loc\t") && tuned.contains(".target sm_86")
    );
    assert!(ptx(&project, "compile k.CU --use_fast_math").contains(".ftz"));
}

#[test]
fn two_files_may_define_the_same_kernel() {
    let project = Project::empty();
    project.write("a/k.cl", "kernel void k(global int *out) { *out = 1111; }");
    project.write("b/k.cl", "kernel void k(global int *out) { *out = 2222; }");
    let report = project.report("compile a/k.cl b/k.cl a/k.cl", 0);
    assert_eq!(column(&report, "kernels", "source"), ["a/k.cl", "b/k.cl"]);
    for (path, value) in column(&report, "kernels", "ptx")
        .into_iter()
        .zip(["1111", "2222"])
    {
        assert!(fs::read_to_string(path).unwrap().contains(value));
    }
}

#[test]
fn the_depfile_lists_what_was_read() {
    let project = Project::saxpy();
    project.write("a b$#.h", "");
    project.edit("types.h", "typedef", "#include \"a b$#.h\"\ntypedef");
    project.report("compile kernels.cl --out built --depfile deps/k.d", 0);
    let rule = text(&project.read("deps/k.d"));
    assert!(rule.starts_with("built/manifest.json: \\\n"), "{rule}");
    for input in ["  kernels.cl", "  types.h", "  a\\ b$$\\#.h"] {
        assert!(rule.contains(input), "{rule}");
    }
}

#[test]
fn a_wrong_file_or_flag_is_named() {
    let project = Project::saxpy();
    for (args, culprit) in [
        ("absent.cl", "absent.cl"),
        ("types.h", "types.h"),
        ("kernels.cl -bogus", "-bogus"),
    ] {
        let report = project.report(&format!("compile {args}"), 2);
        assert!(
            column(&report, "diagnostics", "message")[0].contains(culprit),
            "{report:#}"
        );
    }
}

#[test]
fn opt_prints_the_ir_after_the_passes() {
    let project = Project::empty();
    project.write(
        "f.ll",
        "define i32 @f() {\n  %sum = add i32 40, 2\n  ret i32 %sum\n}\n",
    );
    assert!(
        text(&finish(&mut project.kpipe("opt f.ll --passes instsimplify"), 0).stdout)
            .contains("ret i32 42")
    );
    assert!(
        project.report("opt f.ll --passes verify", 0)["output"]
            .as_str()
            .unwrap()
            .contains("add i32 40, 2")
    );
    let report = project.report("opt f.ll --passes no-such-pass", 2);
    assert!(column(&report, "diagnostics", "message")[0].contains("no-such-pass"));
    project.edit("f.ll", "ret", "rat");
    assert_eq!(
        project.report("opt f.ll --passes verify", 1)["diagnostics"][0]["line"],
        3
    );
}
