//! The simulator as a device: modules, buffers, launches and observers.

use std::sync::Mutex;

use kpipe_sim::observe::{BlockObserver, Event, Observer, Origin};
use kpipe_sim::{LaunchShape, ModuleId, Options, Simulator, code};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const MODULE: &str = r#".version 8.5
.target sm_90
.address_size 64
.extern .func (.param .b32 count) vprintf(.param .b64 text, .param .b64 arguments);
.global .u32 total = 100;
.const .u32 step;
.global .b8 format[4] = {37, 100, 32, 0};

.entry count() .maxntid 64 {
    .reg .b32 r;
    ld.const.u32 r, [step];
    bar.sync 0;
    red.global.add.u32 [total], r;
}

.func textured() { .reg .b32 r; txq.filter_mode.b32 r, [image]; }
.entry refused() { call textured; }

.entry print_then_trap(.param .u32 first_bad) {
    .reg .b32 block, bad;
    .reg .b64 d;
    .reg .pred p;
    .local .u32 packed;
    .param .b64 text, arguments;
    .param .b32 used;
    mov.u32 block, %ctaid.x;
    st.local.u32 [packed], block;
    cvta.global.u64 d, format;
    st.param.b64 [text], d;
    cvta.local.u64 d, packed;
    st.param.b64 [arguments], d;
    call (used), vprintf, (text, arguments);
    ld.param.u32 bad, [first_bad];
    setp.ge.u32 p, block, bad;
    .loc 1 7 3
    @p trap;
}
.file 1 "print.cu"
"#;

fn loaded() -> (Simulator, ModuleId) {
    let mut simulator = Simulator::new(Options::default());
    let module = simulator.load(MODULE).unwrap();
    (simulator, module)
}

fn shape(grid: [u32; 3], block: [u32; 3]) -> LaunchShape {
    LaunchShape {
        grid,
        block,
        dynamic_shared: 0,
    }
}

#[test]
fn each_module_keeps_its_own_variables() {
    let (mut simulator, first) = loaded();
    let second = simulator.load(MODULE).unwrap();
    for (module, step) in [(first, 1u32), (second, 10), (first, 2)] {
        simulator
            .write(
                simulator.variable(module, "step").unwrap().0,
                &step.to_le_bytes(),
            )
            .unwrap();
        assert_eq!(
            simulator
                .launch(module, "count", &shape([2, 1, 3], [5, 2, 2]), &[])
                .faults,
            []
        );
    }
    for (module, expected) in [(first, 100 + 3 * 120), (second, 100 + 10 * 120)] {
        let ((address, size), mut bytes) = (simulator.variable(module, "total").unwrap(), [0; 4]);
        simulator.read(address, &mut bytes).unwrap();
        assert_eq!((u32::from_le_bytes(bytes), size), (expected, 4));
    }
}

#[test]
fn host_copies_are_exact_and_checked() {
    let (mut simulator, _) = loaded();
    let address = simulator.alloc("x", &[1, 2, 3, 4, 5, 6, 7]).unwrap();
    assert_eq!(address % 256, 0);
    simulator.write(address + 3, &[40, 50]).unwrap();
    let mut bytes = [0; 7];
    simulator.read(address, &mut bytes).unwrap();
    assert_eq!(bytes, [1, 2, 3, 40, 50, 6, 7]);
    let fault = simulator.read(address + 1, &mut bytes).unwrap_err();
    assert_eq!(
        fault.message,
        "out-of-bounds copy of 7 bytes at offset 1 of buffer `x`, which has 7 bytes"
    );
}

#[test]
fn bad_launches_are_refused() {
    let (mut simulator, module) = loaded();
    for (entry, block, params, code, phrase) in [
        (
            "refused",
            1,
            vec![],
            code::UNSUPPORTED,
            "does not support this query (`txq.filter_mode.b32`)",
        ),
        (
            "textured",
            1,
            vec![],
            code::INVALID_LAUNCH,
            "is not in this module",
        ),
        ("count", 65, vec![], code::INVALID_LAUNCH, "at most 64"),
        ("count", 0, vec![], code::INVALID_LAUNCH, "from 1 up"),
        (
            "print_then_trap",
            1,
            vec![vec![0; 8]],
            code::INVALID_LAUNCH,
            "takes 4 bytes for `first_bad`",
        ),
    ] {
        let fault = simulator
            .launch(module, entry, &shape([1; 3], [block, 1, 1]), &params)
            .faults
            .remove(0);
        assert!(
            fault.code == code && fault.message.contains(phrase),
            "{fault:?}"
        );
    }
}

#[test]
fn output_and_fault_do_not_depend_on_the_thread_count() {
    for threads in [1, 2, 8] {
        let (mut simulator, module) = loaded();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        let (shape, params) = (shape([999, 1, 1], [1; 3]), [500u32.to_le_bytes().to_vec()]);
        let outcome = pool.install(|| simulator.launch(module, "print_then_trap", &shape, &params));
        assert_eq!(
            outcome.stdout,
            (0..=500)
                .map(|block| format!("{block} "))
                .collect::<String>()
        );
        let [fault] = outcome.faults.as_slice() else {
            panic!("{:?}", outcome.faults)
        };
        assert!(fault.message.contains("block (500, 0, 0)"), "{fault:?}");
        let site = fault.site.clone().unwrap();
        assert_eq!(
            (site.instruction, site.source),
            (9, Some(("print.cu".to_owned(), 7, 3)))
        );
    }
}

struct Log(Mutex<Vec<String>>);

impl Observer for Log {
    fn block(&self, _: [u32; 3]) -> Box<dyn BlockObserver + '_> {
        Box::new(self)
    }
}

impl BlockObserver for &Log {
    fn event(&mut self, at: Origin, _: usize, event: Event) {
        let what = match event {
            Event::Access { access, lanes, .. } => format!("{:?} by {lanes}", access.kind),
            Event::Instruction { enabled, .. } => format!("run by {enabled}"),
            other => format!("{other:?}"),
        };
        self.0
            .lock()
            .unwrap()
            .push(format!("{}: {what}", at.instruction));
    }
}

#[test]
fn an_observer_sees_everything_in_order() {
    let ((mut simulator, module), log) = (loaded(), Log(Mutex::default()));
    simulator.launch_observed(module, "count", &shape([1; 3], [3, 1, 1]), &[], Some(&log));
    let expected = [
        "0: run by 7",
        "0: Read by 7",
        "1: run by 7",
        "1: Arrive { barrier: 0, lanes: 7, uniform: true }",
        "1: Complete { barrier: 0, whole_block: true }",
        "1: Depart { barrier: 0, lanes: 7 }",
        "2: run by 7",
        "2: Atomic by 7",
        "2: Exit { lanes: 7 }",
    ];
    assert_eq!(log.0.into_inner().unwrap(), expected);
}

/// A kernel whose lanes jump among blocks of code as `edges` says, until each has visited 40.
fn maze(edges: &[(usize, usize)]) -> String {
    let block = |(index, (odd, even)): (usize, &(usize, usize))| {
        let (odd, even) = (odd % edges.len(), even % edges.len());
        format!(
            "b{index}: mad.lo.u32 x, x, 1103515245, {index}; add.u32 n, n, 1; setp.eq.u32 p, n, 40; @p bra end;
             bfe.u32 bit, x, 16, 1; setp.eq.u32 p, bit, 1; @p bra b{odd}; bra b{even};"
        )
    };
    format!(
        ".version 8.5 .target sm_90 .address_size 64 .entry k(.param .u64 out) {{
         .reg .b32 x, n, bit, here; .reg .b64 mine; .reg .pred p;
         ld.param.u64 mine, [out]; mov.u32 x, %tid.x; mad.wide.u32 mine, x, 8, mine; mov.u32 n, 0;
         {} end: activemask.b32 here; st.v2.u32 [mine], {{x, here}}; }}",
        edges.iter().enumerate().map(block).collect::<String>()
    )
}

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

    #[test]
    fn any_control_flow_runs_right_and_reconverges(edges in prop::collection::vec((0..99usize, 0..99usize), 1..12)) {
        let mut simulator = Simulator::new(Options::default());
        let module = simulator.load(&maze(&edges)).unwrap();
        let (out, mut bytes) = (simulator.alloc("out", &[0; 256]).unwrap(), [0; 256]);
        let outcome = simulator.launch(module, "k", &shape([1; 3], [32, 1, 1]), &[out.to_le_bytes().into()]);
        prop_assert_eq!(outcome.faults, []);
        simulator.read(out, &mut bytes).unwrap();
        for (lane, result) in (0u32..).zip(bytes.chunks(8)) {
            let (x, _) = (0..40).fold((lane, 0), |(x, at), _| {
                let (x, (odd, even)) = (x.wrapping_mul(1103515245).wrapping_add(at as u32), edges[at]);
                (x, if x >> 16 & 1 == 1 { odd } else { even } % edges.len())
            });
            prop_assert_eq!(result, [x.to_le_bytes(), [0xff; 4]].concat());
        }
    }
}
