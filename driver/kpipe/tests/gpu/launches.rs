//! What a launch may ask for, on the simulator and on the mock.

use super::*;

/// A copy of a folder of `testdata/gpu-check`, with the mock installed.
fn copy_of(folder: &str) -> Project {
    let project = project(&[]);
    let original = repository("testdata/gpu-check").join(folder).join(".");
    finish(project.command("cp", "-R").arg(original).arg("."), 0);
    project
}

#[test]
fn a_launch_asks_for_its_stack_on_both_devices() {
    let project = copy_of("deep-stack");
    let launch = "args = [\"out\", 100]";
    project.edit("pipeline.toml", launch, &format!("stack = 20000\n{launch}"));
    kpipe(&project, "run --device cuda", &[], 0);
    assert_mentions(&calls(&project), "cuCtxSetLimit 0 20000\n");

    let code =
        |args, status| column(&kpipe(&project, args, &[], status), "diagnostics", "code").concat();
    project.edit("pipeline.toml", "stack = 20000", "stack = 1024");
    assert_eq!(code("run --device sim", 1), "stack-overflow");
    project.edit("pipeline.toml", "stack = 1024", "stack = 500000");
    assert_eq!(code("run --device sim", 0), "");
    assert_eq!(code("run --device cuda", 1), "stack-limit");
}

#[test]
fn clusters_and_cooperative_launches_give_their_results_on_both_devices() {
    let project = copy_of("blocks-together");
    for command in ["run --device sim", "run --device cuda"] {
        let report = kpipe(&project, command, &[(mock::CAPABILITY, "90")], 0);
        assert_eq!(column(&report, "launches", "status"), ["passed"; 3]);
    }
    assert_eq!(calls(&project).matches("cuLaunchKernelEx").count(), 2);

    project.edit("pipeline.toml", "grid = 4", "grid = 3");
    let report = project.report("build", 2);
    assert_eq!(column(&report, "diagnostics", "code"), ["launch-shape"; 2]);
}

#[test]
fn tensor_maps_textures_and_surfaces_give_their_results_on_both_devices() {
    let project = copy_of("views");
    let hopper = (mock::CAPABILITY, "90");
    for command in ["run --device sim", "run --device cuda"] {
        let report = kpipe(&project, command, &[hopper], 0);
        assert_eq!(column(&report, "launches", "status"), ["passed"; 2]);
    }
    let count = |call| calls(&project).matches(call).count();
    assert_eq!([count("cuArray3DCreate"), count("cuArrayDestroy")], [2; 2]);
}

#[test]
fn narrow_floats_are_compared_as_floats() {
    let project = project(&[]);
    project.write(
        "k.cu",
        "__global__ void k(unsigned char *x) { x[0] = 0x80; x[1] = 0x39; }",
    );
    let head = "source = [{ path = 'k.cu' }]\nbuffer.x = { type = 'f8e4m3', len = 2 }\n";
    let launch = "[[launch]]\nkernel = 'k'\ngrid = 1\nblock = 1\nargs = ['x']\nexpect.x = [0, 1]";
    project.write("pipeline.toml", &[head, launch].concat());
    assert_mentions(
        &project.report("run", 1),
        "1 of 2 elements differs: [1] got 1.125, wanted 1.0",
    );
}
