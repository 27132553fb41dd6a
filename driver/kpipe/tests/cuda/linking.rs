//! Files that are compiled apart, and linked.

use crate::project;
use crate::project::{Project, column};

/// Both CUDA files have a `static` function, variable and kernel of one name.
fn three_files() -> Project {
    let private = |value: i32| {
        format!(
            "static __device__ int own = {value};\nstatic __device__ int get() {{ return own; }}\n\
             static __global__ void idle() {{}}\nvoid host{value}() {{ idle<<<1, 1>>>(); }}\n"
        )
    };
    let main = "extern __device__ int base;\ntemplate <class T> __device__ T theirs();\n\
        extern \"C\" __device__ int twice(int);\n\
        __global__ void k(int *out) { *out = twice(base + theirs<int>() + get()); }";
    let project = project(&(private(1) + main), &[("k", 2 * (300 + 20 + 1))]);
    let other = "__device__ int base = 300;\ntemplate <class T> __device__ T theirs() { return get(); }\n\
        template __device__ int theirs<int>();";
    project.write("b.cu", &(private(20) + other));
    let twice = "define i32 @twice(i32 %x) {\n  %y = add i32 %x, %x\n  ret i32 %y\n}";
    project.write("c.ll", twice);
    let link = r#"link = ["k.cu", "b.cu", "c.ll"]"#;
    project.edit("pipeline.toml", r#"path = "k.cu""#, link);
    project
}

#[test]
fn files_share_what_is_external_and_keep_what_is_static() {
    let project = three_files();
    let report = project.report("run --deny-warnings", 0);
    assert_eq!(column(&report, "kernels", "name"), ["idle", "k", "idle"]);
    project.report("compile --link k.cu b.cu c.ll", 0);
}

#[test]
fn a_missing_or_second_definition_is_named() {
    let project = three_files();
    let report = project.report("compile --link k.cu b.cu", 1);
    assert_eq!(
        column(&report, "diagnostics", "code"),
        ["undefined-function"]
    );
    project.write("d.cu", "__device__ int base = 1;");
    let report = project.report("compile --link k.cu b.cu c.ll d.cu", 1);
    let message = column(&report, "diagnostics", "message")[0];
    assert!(
        message.contains("d.cu") && message.contains("base"),
        "{message}"
    );
}
