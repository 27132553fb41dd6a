//! Buffers of many pieces, which only the device holds whole.

use std::fs;

use crate::project::{KPIPE, Project, column, finish, text};

/// Saves `x`, a ramp, and then expects `y`, which comes from that file, to be the same.
fn ramp_and_its_copy(len: usize, file: &str) -> Project {
    let project = Project::empty();
    project.write("k.cl", "kernel void nothing() {}");
    let head = format!(
        "source = [{{ path = 'k.cl' }}]\nbuffer.x = {{ type = 'u32', len = {len}, ramp = {{ start = 5, step = 3 }} }}"
    );
    let launch = "[[launch]]\nkernel = 'nothing'\nglobal = 1";
    project.write("save.toml", &format!("{head}\n{launch}\nsave.x = '{file}'"));
    project.report("run save.toml", 0);
    let checks = format!("expect.x.file = '{file}'\nexpect.y.buffer = 'x'\nsave.y = 'again.npy'");
    project.write(
        "pipeline.toml",
        &format!("{head}\nbuffer.y = {{ type = 'u32', file = '{file}' }}\n{launch}\n{checks}"),
    );
    project
}

#[test]
fn every_piece_is_saved_read_and_compared_in_its_place() {
    const LEN: usize = 700_001;
    let ramp: Vec<u8> = (0..LEN as u32)
        .flat_map(|index| (5 + 3 * index).to_le_bytes())
        .collect();
    for file in ["x.npy", "x.bin"] {
        let project = ramp_and_its_copy(LEN, file);
        project.report("run", 0);
        assert!(project.read(file).ends_with(&ramp) && project.read("again.npy").ends_with(&ramp));

        let mut bytes = project.read(file);
        *bytes.last_mut().unwrap() = 1;
        fs::write(project.path(file), bytes).unwrap();
        let report = project.report("run", 1);
        let last = "1 of 700001 elements differs: [700000] got 2100005, wanted 18877221";
        assert!(
            column(&report, "diagnostics", "message")[0].ends_with(last),
            "{report:#}"
        );
    }
}

#[test]
fn a_run_takes_its_buffers_and_at_most_100_mb() {
    const LEN: usize = 30_000_000;
    let project = ramp_and_its_copy(LEN, "x.npy");
    let weigh = "import resource as r, subprocess as s, sys\n\
                 s.run(sys.argv[1:], stdout=s.DEVNULL, check=True)\n\
                 print(r.getrusage(r.RUSAGE_CHILDREN).ru_maxrss)";
    let output = finish(
        project.command("python3", "-c").args([weigh, KPIPE, "run"]),
        0,
    );
    let (peak, buffers) = (
        text(&output.stdout).trim().parse::<usize>().unwrap() << 10,
        2 * 4 * LEN,
    );
    assert!(
        (buffers..buffers + 100_000_000).contains(&peak),
        "{peak} bytes"
    );
}
