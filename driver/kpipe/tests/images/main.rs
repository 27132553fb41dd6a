//! Images and samplers. `testdata/images/README.md` says what the files there hold.

#[allow(dead_code, reason = "shared with the other tests")]
#[path = "../commands/project.rs"]
mod project;

use std::fs;
use std::path::{Path, PathBuf};

use project::{Project, column, report, text};

fn testdata(path: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR"))
        .join("../../testdata/images")
        .join(path)
}

fn entries(folder: &str, keep: impl Fn(&Path) -> bool) -> Vec<PathBuf> {
    let mut paths: Vec<_> = fs::read_dir(testdata(folder))
        .unwrap()
        .map(|entry| entry.unwrap().path())
        .collect();
    paths.retain(|path| keep(path));
    assert!(!paths.is_empty());
    paths
}

/// Through a built folder, which must carry the images' files.
#[test]
fn each_pipeline_passes() {
    for folder in entries("", |path| path.join("pipeline.toml").is_file()) {
        let project = Project::empty();
        report(
            project
                .kpipe("build --deny-warnings --out built")
                .arg(&folder),
            0,
        );
        let report = project.report("launch built", 0);
        assert!(
            column(&report, "launches", "status").contains(&"passed"),
            "{report:#}"
        );
    }
}

/// Unoptimized, a declared sampler stays a pointer that is cast between spaces.
#[test]
fn the_builtins_need_no_optimizer() {
    let project = Project::empty();
    for file in ["kinds.cl", "pipeline.toml"] {
        fs::copy(testdata("kinds").join(file), project.path(file)).unwrap();
    }
    project.edit("pipeline.toml", "flags = [", "flags = [\"-O0\", ");
    assert_eq!(
        column(
            &project.report("run --deny-warnings", 0),
            "launches",
            "status"
        ),
        ["passed"; 3]
    );
}

#[test]
fn wrong_pipelines_are_explained() {
    let mut settings = insta::Settings::clone_current();
    settings.set_snapshot_path(testdata("wrong"));
    settings.set_prepend_module_to_snapshot(false);
    settings.set_omit_expression(true);
    for file in entries("wrong", |path| {
        path.extension().is_some_and(|end| end == "toml")
    }) {
        let project = Project::empty();
        let mut run = project.kpipe("run --out");
        run.arg(project.path("out"))
            .arg(file.file_name().unwrap())
            .current_dir(testdata("wrong"));
        let output = run.output().unwrap();
        let outcome = format!("{}\n{}", output.status, text(&output.stderr));
        settings.bind(|| insta::assert_snapshot!(file.file_stem().unwrap().to_str(), outcome));
    }
}

#[test]
fn a_constant_sampler_leaves_no_filtering_code() {
    let project = Project::empty();
    let filters = |filter: &str| {
        let read = "*out = read_imagef(image, sampler, at);";
        let kernel =
            format!("kernel void k(image2d_t image, float2 at, global float4 *out) {{ {read} }}");
        project.write(
            "k.cl",
            &format!("constant sampler_t sampler = CLK_ADDRESS_CLAMP | {filter};\n{kernel}"),
        );
        let report = project.report("compile k.cl", 0);
        text(&project.read(column(&report, "kernels", "ptx")[0])).contains("__kpipe_image_sample")
    };
    assert!(filters("CLK_FILTER_LINEAR"));
    assert!(!filters("CLK_FILTER_NEAREST"));
}

#[test]
fn a_saved_image_reads_back_by_its_file_alone() {
    // The image, the file, the keys that read it back, and the elements that it must then have.
    let cases = [
        (
            "order = 'r', type = 'unorm8', data = [1, 254]",
            "png",
            "",
            "[1, 1, 1, 255, 254, 254, 254, 255]",
        ),
        (
            "order = 'ra', type = 'u8', data = [1, 2, 3, 4]",
            "PNG",
            "",
            "[1, 1, 1, 2, 3, 3, 3, 4]",
        ),
        (
            "order = 'rg', type = 'u16', ramp = { start = 256 }",
            "png",
            "",
            "[256, 257, 0, -1, 258, 259, 0, -1]",
        ),
        (
            "order = 'bgra', type = 'unorm8', ramp = {}",
            "png",
            "",
            "[2, 1, 0, 3, 6, 5, 4, 7]",
        ),
        (
            "order = 'rg', type = 'f32', data = [-1, 0.2, 9, nan]",
            "png",
            ", order = 'rg'",
            "[0, 13107, 65535, 0]",
        ),
        (
            "order = 'r', type = 'f16', data = [0.25, 1]",
            "png",
            ", order = 'r'",
            "[16384, 65535]",
        ),
        (
            "order = 'rg', type = 'f16', ramp = {}",
            "npy",
            "",
            "[0, 1, 2, 3]",
        ),
        (
            "order = 'r', type = 'i32', data = [-1, 7]",
            "npy",
            ", type = 'i32'",
            "[-1, 7]",
        ),
    ];
    let project = Project::empty();
    fs::copy(testdata("png/size.cl"), project.path("size.cl")).unwrap();
    let run = |image: String, results: String| {
        let head = "source = [{ path = 'size.cl' }]\nbuffer.size = { type = 'i32', len = 2 }";
        let launch =
            "[[launch]]\nkernel = 'size'\nglobal = 1\nargs = ['x', 'size']\nexpect.size = [2, 1]";
        project.write(
            "pipeline.toml",
            &format!("{head}\nimage.x = {{ {image} }}\n{launch}\n{results}"),
        );
        project.report("run", 0);
    };
    for (image, extension, keys, elements) in cases {
        run(
            format!("size = [2, 1], {image}"),
            format!("save.x = 'x.{extension}'"),
        );
        run(
            format!("file = 'x.{extension}'{keys}"),
            format!("expect.x = {elements}"),
        );
    }
}
