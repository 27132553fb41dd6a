//! Kernels that numba and rustc mangled, launched and chosen by their short names.

#[allow(dead_code, reason = "shared with the other tests")]
#[path = "commands/project.rs"]
mod project;

use project::{Project, column};

/// Each symbol, the name that reports give it, and its shortest.
const KERNELS: [(&str, &str, &str); 4] = [
    (
        "_ZN8__main__5saxpyB2v1B10cw51cXTLSUE5ArrayIfLi1E1C7mutable7alignedE",
        "__main__::saxpy",
        "saxpy",
    ),
    ("_ZN4demo5scale17h0123456789abcdefE", "demo::scale", "scale"),
    ("_RNvCs1234_4demo5shift", "demo::shift", "shift"),
    (
        "_RINvCs1234_4demo4fillfEB2_",
        "demo::fill<f32>",
        "fill::<f32>",
    ),
];

#[test]
fn a_mangled_kernel_answers_to_its_short_name_its_path_and_its_symbol() {
    let project = Project::empty();
    let mut ir = "target triple = \"nvptx64-nvidia-cuda\"\n".to_owned();
    let mut pipeline =
        "source = [{ path = 'k.ll' }]\nbuffer.x = { type = 'i32', len = 1 }\n".to_owned();
    for (index, (symbol, path, short)) in KERNELS.into_iter().enumerate() {
        ir += &format!(
            "define ptx_kernel void @{symbol}(ptr %x) {{\n store i32 {index}, ptr %x\n ret void\n}}\n"
        );
        for name in [short, path, symbol] {
            pipeline += &format!(
                "[[launch]]\nkernel = '{name}'\ngrid = 1\nblock = 1\nargs = ['x']\nexpect.x = [{index}]\n"
            );
        }
    }
    project.write("k.ll", &ir);
    project.write("pipeline.toml", &pipeline);
    let report = project.report("run", 0);
    assert_eq!(
        column(&report, "kernels", "name"),
        KERNELS.map(|(_, path, _)| path)
    );
    assert_eq!(column(&report, "launches", "status"), ["passed"; 12]);

    project.write(
        "pipeline.toml",
        &pipeline[..pipeline.find("[[launch]]").unwrap()],
    );
    let report = project.report("build --kernel saxpy --kernel scale --kernel fill", 0);
    assert_eq!(
        column(&report, "kernels", "name"),
        ["__main__::saxpy", "demo::scale", "demo::fill<f32>"]
    );
}
