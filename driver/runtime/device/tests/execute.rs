//! Whole plans on the simulator, with the kernel in `probe.ptx`.

use std::fs;

use kpipe_device::{Built, DeviceChoice, Execution, Observer, SimOptions, bind, execute, open};
use kpipe_formats::arch::Arch;
use kpipe_formats::diagnostic::{Blame, Diagnostic, Location};
use kpipe_formats::pipeline::Pipeline;
use kpipe_formats::plan::{Buffer, Save};
use kpipe_formats::report::LaunchStatus::{self, Failed, Passed, Skipped, Unchecked};
use kpipe_formats::signature::{Kind, Layout, Param, Signature};
use kpipe_formats::unit::{
    Code, GLOBAL_OFFSET_VARIABLE, Kernel, Unit, Variable, WORK_DIM_VARIABLE,
};

const PTX: &str = include_str!("probe.ptx");

#[derive(Default)]
struct Recorder {
    saved: Vec<Vec<u8>>,
    refuses_to_save: bool,
    knows_lines: bool,
}

impl Observer for Recorder {
    fn save(
        &mut self,
        _: &Save,
        _: &Buffer,
        contents: &mut dyn std::io::Read,
    ) -> Result<(), Diagnostic> {
        let mut bytes = Vec::new();
        contents.read_to_end(&mut bytes).unwrap();
        self.saved.push(bytes);
        if self.refuses_to_save {
            Err(Diagnostic::error("write-failed", "no room"))
        } else {
            Ok(())
        }
    }

    fn source_line(&mut self, _: &Unit, function: &str, instruction: usize) -> Option<Location> {
        self.knows_lines
            .then(|| Location::new(function, instruction as u32, 0))
    }
}

fn unit(arch: Arch) -> Unit {
    let layout = Layout {
        size: 8,
        kind: Kind::Pointer,
    };
    let signature = Signature {
        name: "probe".to_owned(),
        overload: None,
        spellings: Vec::new(),
        entry: "probe".to_owned(),
        params: vec![Param {
            name: "out".to_owned(),
            spelling: "int *".to_owned(),
            layout,
        }],
        required_block: None,
        max_threads: None,
        location: Location::new("probe.cl", 3, 0),
    };
    let variable = |name: &str, size| Variable {
        name: name.to_owned(),
        symbol: name.to_owned(),
        size,
        declared: None,
    };
    Unit {
        source: "probe.ptx".to_owned(),
        arch,
        kernels: vec![Kernel {
            signature,
            resources: None,
        }],
        variables: vec![
            variable(WORK_DIM_VARIABLE, 4),
            variable(GLOBAL_OFFSET_VARIABLE, 24),
        ],
        initializer: Some("start".to_owned()),
        code: Code {
            ptx: Some(PTX.to_owned()),
            ..Code::default()
        },
        cached: false,
    }
}

/// Each text holds the keys of one launch, which may use the buffers `out` and `short`.
fn run(launches: &[&str], recorder: &mut Recorder) -> Execution {
    let mut text = "source = [{ path = 'probe.ptx' }]\n\
                    buffer.out = { type = 'i32', len = 3 }\n\
                    buffer.short = { type = 'i32', len = 2 }\n"
        .to_owned();
    text.extend(
        launches
            .iter()
            .map(|keys| format!("[[launch]]\nkernel = 'probe'\n{keys}\n")),
    );
    let folder = tempfile::tempdir().unwrap();
    fs::write(folder.path().join("probe.ptx"), PTX).unwrap();
    fs::write(folder.path().join("pipeline.toml"), text).unwrap();
    let plan = Pipeline::read(&folder.path().join("pipeline.toml"))
        .unwrap()
        .plan;

    let units = [unit(Arch::Sm86), unit(Arch::Sm90), unit(Arch::Sm80)];
    let bound = bind(
        &plan,
        &Built {
            units: &units,
            failed: &[],
            left_out: &[],
        },
    )
    .unwrap();
    execute(
        &mut *open(DeviceChoice::Sim, SimOptions::default()).unwrap(),
        &bound,
        recorder,
    )
}

fn statuses(execution: &Execution) -> Vec<LaunchStatus> {
    execution
        .launches
        .iter()
        .map(|launch| launch.status)
        .collect()
}

#[test]
fn a_module_is_initialized_once_and_told_of_each_launchs_range() {
    let launches = [
        "global = [1, 1]\noffset = [5, 6]\nargs = ['out']\nexpect.out = [100, 2, 6]",
        "grid = 1\nblock = 1\nargs = ['out']",
        "global = 1\nargs = ['out']\nexpect.out = [102, 1, 0]",
    ];
    let execution = run(&launches, &mut Recorder::default());
    assert_eq!(execution.diagnostics, []);
    assert_eq!(statuses(&execution), [Passed, Unchecked, Passed]);
    assert_eq!(execution.launches[0].loaded.as_deref(), Some("sm_86 ptx"));
}

#[test]
fn a_wrong_result_is_saved_and_stops_nothing() {
    let mut recorder = Recorder::default();
    let launches = [
        "global = 1\nargs = ['out']\nexpect.out = [100, 7, 0]\nsave.out = 'out.bin'",
        "global = 1\nargs = ['out']\nexpect.out = [101, 1, 0]",
    ];
    let execution = run(&launches, &mut recorder);
    assert_eq!(
        (statuses(&execution), execution.blame),
        (vec![Failed, Passed], Some(Blame::Kernel))
    );
    assert_eq!(
        execution.diagnostics[0].message,
        "kernel `probe` left a wrong result in buffer `out`: 1 of 3 elements differs: [1] got 1, wanted 7"
    );
    assert_eq!(recorder.saved, [[100, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0, 0]]);
}

#[test]
fn a_save_that_fails_is_an_error() {
    let mut recorder = Recorder {
        refuses_to_save: true,
        ..Recorder::default()
    };
    let execution = run(
        &["global = 1\nargs = ['out']\nsave.out = 'out.bin'"],
        &mut recorder,
    );
    assert_eq!(
        (execution.diagnostics[0].code.as_str(), execution.blame),
        ("write-failed", Some(Blame::Usage))
    );
}

#[test]
fn a_fault_is_located_and_stops_the_run() {
    let launches = [
        "global = 1\nargs = ['short']\nsave.short = 'short.bin'",
        "global = 1\nargs = ['out']",
    ];
    let mut recorder = Recorder {
        knows_lines: true,
        ..Recorder::default()
    };
    let execution = run(&launches, &mut recorder);
    assert_eq!(statuses(&execution), [Failed, Skipped]);
    assert!(recorder.saved.is_empty());
    assert_eq!(
        *execution.diagnostics[0].location,
        Location::new("probe", 6, 0)
    );

    let unlocated = &run(&launches, &mut Recorder::default()).diagnostics[0];
    assert_eq!(*unlocated.location, Location::new("probe.cl", 3, 0));
    assert!(
        unlocated
            .message
            .starts_with("kernel `probe`: block (0, 0, 0), thread (0, 0, 0)"),
        "{unlocated}"
    );
    assert_eq!(
        unlocated.notes,
        ["at line 25 of the kernel's PTX, in `probe`"]
    );
}
