//! The GPU check's scripts.

use super::*;

/// What the script prints for the project's built folder.
#[track_caller]
fn check(project: &Project, settings: &[(&str, &str)], status: i32) -> String {
    let mut script = mocked(project, repository("scripts/gpu-check.sh"), "", settings);
    text(&finish(script.args([KPIPE, "kpipe-out"]), status).stdout)
}

fn built(launches: &[&str]) -> Project {
    let project = project(launches);
    project.report("build", 0);
    project
}

#[test]
fn a_planted_difference_is_found_where_nothing_is_expected() {
    let project = built(&[HALVE]);
    assert_mentions(&check(&project, &[], 0), "1 agree, 0 differ, 0 fail");
    let listed = check(&project, &[(mock::PLANT_BITS, "1")], 1);
    assert_mentions(
        &listed,
        "buffer `x`, 1 of 2 elements differs: [0] GPU 1.0000001, simulator 1.0",
    );
    assert_mentions(&listed, "0 agree, 1 differ, 0 fail");
}

#[test]
fn a_stated_tolerance_holds_and_its_slack_is_not_carried_on() {
    let tolerant = |data| format!("{HALVE}\nexpect.x = {{ data = {data}, ulp = 2 }}");
    let project = built(&[&tolerant("[1, 5]"), &tolerant("[0.5, 2.5]")]);
    check(&project, &[(mock::PLANT_BITS, "2")], 0);
    let listed = check(&project, &[(mock::PLANT_BITS, "3")], 1);
    assert_eq!(
        listed
            .matches("failed on the GPU but passed on the simulator")
            .count(),
        2,
        "{listed}"
    );
}

/// The last allocation is the image's descriptor, so the planted bit changes the width that launch 2 sees.
#[test]
fn images_are_compared() {
    let project = project(&[]);
    let body = "write_imagei(x, (int2)(1, 0), get_image_width(x));";
    project.write(
        "k.cl",
        &format!("kernel void k(write_only image2d_t x) {{ {body} }}"),
    );
    let head =
        "source = [{ path = 'k.cl' }]\nimage.x = { size = [2, 1], order = 'r', type = 'i8' }\n";
    let launch = "[[launch]]\nkernel = 'k'\nglobal = 1\nargs = ['x']\n";
    project.write("pipeline.toml", &[head, launch, launch].concat());
    project.report("build", 0);
    check(&project, &[], 0);
    let listed = check(&project, &[(mock::PLANT_BITS, "1")], 1);
    assert_mentions(
        &listed,
        "image `x`, 1 of 2 elements differs: (1, 0) GPU 3, simulator 2",
    );
}

#[test]
fn printed_text_is_compared() {
    let project = built(&[GREET]);
    check(&project, &[], 0);
    assert_mentions(
        &check(&project, &[(mock::PLANT_TEXT, "extra")], 1),
        "the GPU printed \"extra\"",
    );
}

#[test]
fn a_launch_that_fails_on_both_is_no_success() {
    assert_mentions(
        &check(&built(&[OVERRUN]), &[], 1),
        "0 agree, 0 differ, 1 fail",
    );
}

/// The folders `a` to `d`: sound, faulting, endless and sound.
fn four_folders() -> Project {
    let project = project(&[HALVE]);
    project.report("build --kernel halve --out kpipe-out/a", 0);
    project.report("build --kernel halve --out kpipe-out/d", 0);
    project.edit("pipeline.toml", HALVE, OVERRUN);
    project.report("build --kernel halve --out kpipe-out/b", 0);
    project.edit("pipeline.toml", OVERRUN, GREET);
    project.report("build --kernel greet --out kpipe-out/c", 0);
    project
}

#[test]
fn one_process_takes_all_folders_and_another_the_rest_after_a_fault_or_a_hang() {
    let project = four_folders();
    let hanging = (mock::HANG, "_Z5greetcd");
    let listed = check(&project, &[hanging, ("GPU_CHECK_FOLDER_SECONDS", "5")], 1);
    assert_mentions(&listed, "\nfail: b, c (hangs)\n2 agree, 0 differ, 2 fail");
    assert_eq!(calls(&project).matches("cuInit").count(), 3);

    let listed = check(&project, &[hanging, ("GPU_CHECK_SECONDS", "4")], 1);
    assert_mentions(
        &listed,
        "not reached in 4 seconds: 2\n1 agree, 0 differ, 1 fail",
    );
}

#[test]
fn a_bundle_has_the_gpus_own_checks_and_times_the_corpus_beside_nvcc() {
    let project = project(&[]);
    fs::create_dir_all(project.path("pipelines/corpus")).unwrap();
    for (folder, copy) in [
        ("gpu-check", "pipelines"),
        ("corpus/matmul", "pipelines/corpus"),
    ] {
        let original = repository("testdata").join(folder);
        finish(project.command("cp", "-R").arg(original).arg(copy), 0);
    }
    let mut bundle = project.command(repository("scripts/gpu-check-bundle.sh"), "");
    let made = finish(
        bundle.args([KPIPE, "bundle"]).env("PIPELINES", "pipelines"),
        0,
    );
    assert!(!text(&made.stdout).contains("left out"), "{made:?}");

    let mut script = mocked(
        &project,
        project.path("bundle/gpu-check.sh"),
        "",
        &[(mock::CAPABILITY, "90")],
    );
    let listed = text(&finish(&mut script, 0).stdout);
    for folder in [
        "shared-memory",
        "nan-signs",
        "exited-barrier",
        "maths-cl-double",
        "maths-cu-float-from-ptx",
    ] {
        assert_mentions(&listed, &format!("/gpu-check-{folder}\n"));
    }
    // The mock's clock moves by a millisecond with each launch.
    let row = listed
        .lines()
        .find_map(|line| line.strip_prefix("matmul in CUDA"));
    let figures: Vec<_> = row.unwrap_or_default().split_whitespace().collect();
    assert_eq!(figures, ["1000.0", "1000.0", "1.00"], "{listed}");
    assert_mentions(&listed, "(geometric mean of 1)\n22 agree, 0 differ, 0 fail");
}

#[test]
fn no_device_is_no_success() {
    check(&built(&[HALVE]), &[(mock::CAPABILITY, "0")], 3);
}

#[test]
fn a_bundle_of_the_examples_agrees_after_it_is_moved() {
    let project = project(&[]);
    let examples = repository("testdata/examples");
    let mut bundle = project.command(repository("scripts/gpu-check-bundle.sh"), "");
    finish(
        bundle.args([KPIPE, "bundle"]).env("PIPELINES", &examples),
        0,
    );
    fs::rename(project.path("bundle"), project.path("moved")).unwrap();

    let listed = text(
        &finish(
            &mut mocked(&project, project.path("moved/gpu-check.sh"), "", &[]),
            0,
        )
        .stdout,
    );
    let all = fs::read_dir(examples)
        .unwrap()
        .flatten()
        .filter(|entry| entry.path().is_dir())
        .count();
    assert_mentions(
        &listed,
        &format!("\n{all} agree, 0 differ, 0 fail, on {}", mock::DEVICE_NAME),
    );
}
