//! Translations compute what their sources do.

use std::fmt::Write;
use std::fs;

use kpipe_bench::opencl::Host;
use kpipe_device::compare_contents;
use kpipe_formats::plan::Wanted;

use crate::project::{KPIPE, Project, column, text};
use crate::{check_with_clang, files_in, name, random, statuses, testdata};

const INPUT: &str = "[buffer.in]\ntype = \"i32\"\nlen = 256\nrandom = { seed = 1 }\n";

#[track_caller]
fn assert_identical(project: &Project, kernels: usize) {
    let report = project.report("translate . --to opencl --out out", 0);
    let statuses = statuses(&report);
    assert_eq!(statuses.len(), kernels);
    assert!(
        statuses.iter().all(|(_, status)| *status == "identical"),
        "{:#}",
        report["translation"]
    );
}

#[test]
fn each_kind_of_code_leaves_the_same_bytes() {
    let project = Project::empty();
    let (mut pipeline, mut kernels) = (INPUT.to_owned(), 0);
    let files = files_in("translate/agree");
    for file in &files {
        let (name, source) = (name(file), fs::read_to_string(file).unwrap());
        project.write(name, &source);
        writeln!(pipeline, "[[source]]\npath = {name:?}").unwrap();
        for line in source
            .lines()
            .filter_map(|line| line.strip_prefix("__global__ void "))
        {
            kernels += 1;
            let kernel = line.split('(').next().unwrap();
            writeln!(
                pipeline,
                "[buffer.out{kernels}]\ntype = \"i32\"\nlen = 64\n[[launch]]\nsource = {name:?}\nkernel = {kernel:?}\n\
                 grid = 1\nblock = 64\nshared = 2048\nargs = [\"in\", \"out{kernels}\"]"
            )
            .unwrap();
        }
    }
    project.write("pipeline.toml", &pipeline);
    assert_identical(&project, kernels);
    for file in files {
        check_with_clang(
            &project,
            &format!("out/{}", name(&file.with_extension("cl"))),
        );
    }
}

/// `KPIPE_SEEDS=100..400` tries others.
#[test]
fn random_kernels_leave_the_same_bytes() {
    let range = std::env::var("KPIPE_SEEDS").unwrap_or("0..16".to_owned());
    let (start, end) = range.split_once("..").unwrap();
    let seeds = start.parse::<u64>().unwrap()..end.parse().unwrap();
    let project = Project::empty();
    let mut source = random::PRELUDE.to_owned();
    // Unfused, floats are exact on both sides.
    let mut pipeline =
        format!("[[source]]\npath = \"random.cu\"\nflags = [\"--fmad=false\", \"-w\"]\n{INPUT}");
    for seed in seeds.clone() {
        source += &random::kernel(seed);
        writeln!(
            pipeline,
            "[buffer.out{seed}]\ntype = \"u32\"\nlen = {0}\n[buffer.memory{seed}]\ntype = \"u8\"\nlen = {1}\n[[launch]]\n\
             kernel = \"k{seed}\"\ngrid = 1\nblock = {0}\nargs = [\"in\", \"out{seed}\", \"memory{seed}\"]",
            random::THREADS,
            random::THREADS * 256,
        )
        .unwrap();
    }
    project.write("random.cu", &source);
    project.write("pipeline.toml", &pipeline);
    if let Ok(folder) = std::env::var("KPIPE_KEEP") {
        fs::write(format!("{folder}/random.cu"), source).unwrap();
        fs::write(format!("{folder}/pipeline.toml"), pipeline).unwrap();
    }
    assert_identical(&project, seeds.count());
    check_with_clang(&project, "out/random.cl");
}

/// Translates one of the corpus's pipelines. Gives whether it needs sub-groups, unless it is refused.
fn translate_corpus(project: &Project, name: &str) -> Option<bool> {
    let source = text(&fs::read(testdata(&format!("corpus/{name}/{name}.cu"))).unwrap());
    let is_refused = source.contains("asm volatile") || source.contains("wmma::");
    let mut command = project.kpipe(&format!("translate --to opencl --out {name}"));
    let report = crate::project::report(
        command.arg(testdata("corpus").join(name)),
        is_refused.into(),
    );
    let statuses = column(&report, "translation", "status");
    if is_refused {
        assert_eq!(statuses, ["refused"], "{name}");
        return None;
    }
    assert!(
        matches!(statuses[..], ["identical" | "close"]),
        "{report:#}"
    );
    assert!(
        column(&report, "launches", "status")
            .iter()
            .all(|it| *it == "passed"),
        "{report:#}"
    );
    check_with_clang(project, &format!("{name}/{name}.cl"));
    Some(
        report["translation"][0]["extensions"]
            .to_string()
            .contains("subgroup"),
    )
}

#[test]
fn the_corpus_gives_its_expected_values() {
    let project = Project::empty();
    let folders = files_in("corpus");
    let translated = folders
        .iter()
        .filter_map(|it| translate_corpus(&project, name(it)));
    assert_eq!(translated.count(), folders.len() - 2);
}

#[test]
#[ignore = "needs PoCL, which takes a second for each kernel: run scripts/test-translation-on-pocl.sh"]
fn the_corpus_gives_its_expected_values_on_pocl() {
    let project = Project::empty();
    let host = Host {
        kpipe: KPIPE.as_ref(),
        platform: "pocl",
        repeats: 1,
    };
    for folder in files_in("corpus") {
        if translate_corpus(&project, name(&folder)) != Some(false) {
            continue;
        }
        let run = host
            .run(&project.path(name(&folder)).join("pipeline.toml"))
            .unwrap();
        let plan = &run.pipeline.plan;
        for (launch, launched) in plan.launches.iter().zip(&run.launches) {
            assert!(!launch.expectations.is_empty());
            for expectation in &launch.expectations {
                let Wanted::Bytes(wanted) = &expectation.wanted else {
                    unreachable!("the corpus has its expected values in files")
                };
                let (buffer, got) = (
                    &plan.buffers[expectation.buffer],
                    &launched.contents[&expectation.buffer],
                );
                let differences = compare_contents(
                    buffer,
                    got,
                    &wanted.to_vec().unwrap(),
                    expectation.tolerance,
                );
                assert_eq!(
                    differences.map(|it| it.describe("got", "wanted")),
                    None,
                    "{}",
                    launch.name
                );
            }
        }
        println!("{} passes on {}", name(&folder), run.platform);
    }
}
