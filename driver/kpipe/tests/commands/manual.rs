//! The manual's examples and links.

use std::fs;

use crate::project::{Project, column, finish, testdata, text};

fn page(name: &str) -> String {
    fs::read_to_string(testdata("../..").join(name)).unwrap()
}

#[test]
fn the_first_pipeline_of_the_readme_and_of_the_reference_pass() {
    for name in ["README.md", "docs/pipeline-file.md"] {
        let project = Project::empty();
        project.report("init", 0);
        project.write("kernels/saxpy.cl", &text(&project.read("saxpy.cl")));
        project.write(
            "pipeline.toml",
            page(name)
                .split("```toml")
                .nth(1)
                .unwrap()
                .split("```")
                .next()
                .unwrap(),
        );
        assert_eq!(
            column(&project.report("run", 0), "launches", "status"),
            ["passed"],
            "{name}"
        );
    }
}

#[test]
fn the_readme_lists_every_page_and_the_reference_every_command() {
    for entry in fs::read_dir(testdata("../../docs")).unwrap() {
        let name = entry.unwrap().file_name().into_string().unwrap();
        assert!(
            page("README.md").contains(&format!("(docs/{name})")),
            "{name}"
        );
    }
    let help = text(&finish(&mut Project::empty().kpipe("--help"), 0).stdout);
    let listed = help
        .split("Commands:\n")
        .nth(1)
        .unwrap()
        .lines()
        .map_while(|line| line.split_whitespace().next());
    for command in listed.filter(|command| *command != "help") {
        assert!(
            page("docs/commands.md").contains(&format!("`kpipe {command}")),
            "{command}"
        );
    }
}
