//! `init`, `completions`, `schema` and `--junit`.

use std::fs;

use serde_json::Value;

use crate::project::{Project, column, finish, testdata, text};

#[test]
fn init_writes_a_project_that_passes_and_overwrites_nothing() {
    for (flags, source) in [("", "saxpy.cl"), ("--language cuda", "saxpy.cu")] {
        let project = Project::empty();
        project.write(source, "mine");
        assert_eq!(
            column(
                &project.report(&format!("init {flags}"), 2),
                "diagnostics",
                "code"
            ),
            ["file-exists"]
        );
        assert!(project.read(source) == b"mine" && !project.path("pipeline.toml").exists());
        fs::remove_file(project.path(source)).unwrap();
        project.report(&format!("init {flags}"), 0);
        assert_eq!(
            column(&project.report("run", 0), "launches", "status"),
            ["passed"]
        );
    }
}

#[test]
fn init_fits_a_pipeline_to_a_sources_signatures() {
    let project = Project::empty();
    project.write("my[1].cl", "
        typedef struct { int n; float2 scale; } Settings;
        kernel void a(global uchar4 *data, constant double *table, local int *tile, Settings s) { data[0].x = table[s.n]; }
        __attribute__((reqd_work_group_size(2, 3, 1)))
        kernel void b(global float *data, read_only image2d_t in, sampler_t how) { *data = read_imagef(in, how, (int2)0).x; }");
    project.report("init my[1].cl", 0);
    assert_eq!(
        column(&project.report("run", 0), "launches", "status"),
        ["unchecked"; 2]
    );
    let written: Value = toml::from_slice(&project.read("pipeline.toml")).unwrap();
    assert_eq!(
        ["data", "table", "data_"].map(|name| &written["buffer"][name]["type"]),
        ["u8", "f64", "f32"]
    );
}

#[test]
fn completions_know_the_commands_and_flags() {
    let script = text(&finish(&mut Project::empty().kpipe("completions bash"), 0).stdout);
    assert!(
        ["doctor", "--stop-after", "complete -F"]
            .iter()
            .all(|word| script.contains(word))
    );
}

#[test]
fn the_schema_takes_every_good_pipeline_and_no_misspelt_one() {
    let schema =
        serde_json::from_slice(&finish(&mut Project::empty().kpipe("schema"), 0).stdout).unwrap();
    let (mut compiler, mut schemas) = (boon::Compiler::new(), boon::Schemas::new());
    compiler.add_resource("pipeline.json", schema).unwrap();
    let schema = compiler.compile("pipeline.json", &mut schemas).unwrap();
    let check = |file: &std::path::Path| {
        let pipeline: Value = toml::from_slice(&fs::read(file).unwrap()).unwrap();
        schemas
            .validate(&pipeline, schema)
            .map_err(|error| format!("{}: {error:#}", file.display()))
    };
    let pattern = testdata("../[celi]*/*/pipeline.toml");
    let files: Vec<_> = glob::glob(pattern.to_str().unwrap())
        .unwrap()
        .map(Result::unwrap)
        .collect();
    assert!(files.len() > 30);
    files.iter().for_each(|file| check(file).unwrap());
    for bad in ["misspelt-keys", "misspelt-table", "architecture"] {
        assert!(
            check(&testdata(&format!("refused/{bad}.toml"))).is_err(),
            "{bad}"
        );
    }
}

#[test]
fn junit_has_each_kernel_and_launch_and_keeps_names_as_text() {
    let project = Project::empty();
    project.report("init", 0);
    project.edit(
        "pipeline.toml",
        "18]",
        "19]\nname = \"<b a=\\\"&amp;\\\">\"",
    );
    project.report("run --junit out.xml", 1);
    let xml = text(&project.read("out.xml"));
    let document = roxmltree::Document::parse(&xml).unwrap();
    let suite = document.root_element();
    assert_eq!(
        (suite.attribute("tests"), suite.attribute("failures")),
        (Some("2"), Some("1"))
    );
    let failure = suite
        .descendants()
        .find(|node| node.has_tag_name("failure"))
        .unwrap();
    assert_eq!(
        failure.parent().unwrap().attribute("name"),
        Some("<b a=\"&amp;\">")
    );
    assert!(failure.text().unwrap().contains("wanted 19"));

    project.report("run nowhere.toml --junit out.xml", 2);
    assert!(text(&project.read("out.xml")).contains("failures=\"1\""));
}

#[test]
fn each_junit_case_holds_its_own_errors_only() {
    let project = Project::empty();
    let lost = |name| format!("void {name}(void); kernel void k(global int *o) {{ {name}(); }}");
    project.write("a.cl", &lost("first"));
    project.write("b.cl", &lost("second"));
    project.write("c.cl", "kernel void count(global int *o) { *o += 1; }");
    let launch = "[[launch]]\nkernel = 'count'\nglobal = 1\nargs = ['o']\nexpect.o = [0]\n";
    let head = "[[source]]\npath = '*.cl'\n[buffer.o]\ntype = 'i32'\nlen = 1\n";
    project.write("pipeline.toml", &format!("{head}{launch}{launch}"));
    project.report("run --junit out.xml", 1);
    let xml = text(&project.read("out.xml"));
    let document = roxmltree::Document::parse(&xml).unwrap();
    let failures = document
        .descendants()
        .filter(|node| node.has_tag_name("failure"));
    let failures: Vec<_> = failures
        .map(|node| node.text().unwrap_or_default())
        .collect();
    let wanted = ["`first`", "`second`", "got 1,", "got 2,"];
    assert_eq!(failures.len(), wanted.len(), "{xml}");
    for (failure, words) in failures.iter().zip(wanted) {
        assert!(
            failure.contains(words) && failure.lines().count() == 1,
            "{xml}"
        );
    }
}
