//! What a long-lived host needs: freeing, unloading, cancelling, and failures with fields.

use std::sync::atomic::{AtomicBool, Ordering};
use std::thread;

use kpipe_core::arch::Arch;
use kpipe_sim::observe::{BlockObserver, Event, Observer, Origin};
use kpipe_sim::{Code, Launch, LaunchShape, ModuleId, Options, Simulator};

const MODULE: &str = ".version 8.5 .target sm_90 .address_size 64
.global .u32 total;
.entry store(.param .u64 to) {
    .reg .b64 d; .reg .b32 t; .reg .pred p;
    ld.param.u64 d, [to]; mov.u32 t, %tid.y; setp.eq.u32 p, t, 2;
    @p st.global.u32 [d], 1;
}
.entry endless() { again: bra again; }
.func descend(.reg .b32 n) {
    .local .b8 frame[64]; .reg .b32 m; .reg .pred p;
    st.local.u8 [frame], 0; setp.eq.u32 p, n, 0; sub.u32 m, n, 1;
    @!p call descend, (m);
}
.entry recurse(.param .u32 depth) { .reg .b32 n; ld.param.u32 n, [depth]; call descend, (n); }
.entry flat() { .local .b8 frame[8192]; st.local.u8 [frame+8191], 0; }
.entry refused() { tcgen05.fence::before_thread_sync; }
";

const SHAPE: LaunchShape = LaunchShape {
    grid: [1; 3],
    block: [2, 3, 1],
    dynamic_shared: 0,
};

fn loaded() -> (Simulator, ModuleId) {
    let mut simulator = Simulator::new(Options::default());
    let module = simulator.load(MODULE).unwrap();
    (simulator, module)
}

fn codes(simulator: &Simulator, launch: &Launch) -> Vec<Code> {
    let failures = simulator.run(launch).failures;
    failures.iter().map(|failure| failure.code).collect()
}

#[test]
fn a_freed_buffer_is_named_by_the_thread_that_uses_it() {
    let (mut simulator, module) = loaded();
    let stale = simulator.alloc("x", &[0; 4]).unwrap();
    simulator.free(stale).unwrap();
    simulator.alloc("y", &[0; 4]).unwrap();
    assert_eq!(simulator.free(stale).unwrap_err().code, Code::BadFree);
    let (variable, _) = simulator.variable(module, "total").unwrap();
    assert_eq!(simulator.free(variable).unwrap_err().code, Code::BadFree);

    let params = [stale.to_le_bytes().to_vec()];
    let failure = simulator
        .run(&Launch::new(module, "store", SHAPE, &params))
        .failures
        .remove(0);
    assert_eq!(
        (failure.code, failure.block, failure.thread),
        (Code::OutOfBounds, Some([0; 3]), Some([0, 2, 0]))
    );
    assert!(
        failure.message.contains("the freed buffer `x`"),
        "{failure}"
    );
}

#[test]
fn addresses_and_module_places_are_used_again() {
    let mut simulator = Simulator::new(Options::default());
    let mut highest = [0; 2];
    for round in 0..4000 {
        let module = simulator
            .load(".version 8.5 .target sm_90 .address_size 64 .global .u32 g; .const .u32 c;")
            .unwrap();
        let buffer = simulator.alloc("x", &[0; 4]).unwrap();
        let (constant, _) = simulator.variable(module, "c").unwrap();
        highest[round / 2000] = highest[round / 2000].max(buffer + constant);
        simulator.free(buffer).unwrap();
        simulator.unload(module).unwrap();
    }
    assert_eq!(highest[0], highest[1]);
}

#[test]
fn an_unloaded_module_is_not_taken_for_the_next() {
    let (mut simulator, old) = loaded();
    simulator.unload(old).unwrap();
    let new = simulator.load(MODULE).unwrap();
    assert_eq!(
        codes(&simulator, &Launch::new(old, "flat", SHAPE, &[])),
        [Code::InvalidLaunch]
    );
    assert_eq!(codes(&simulator, &Launch::new(new, "flat", SHAPE, &[])), []);
    assert!(simulator.unload(old).is_err());
}

struct Started(AtomicBool);

impl Observer for Started {
    fn block(&self, _: [u32; 3]) -> Box<dyn BlockObserver + '_> {
        Box::new(self)
    }
}

impl BlockObserver for &Started {
    fn event(&mut self, _: Origin, _: usize, _: Event) {
        self.0.store(true, Ordering::Relaxed);
    }
}

#[test]
fn another_thread_cancels_an_endless_launch() {
    let (simulator, module) = loaded();
    let (cancel, started) = (AtomicBool::new(false), Started(AtomicBool::new(false)));
    let mut launch = Launch::new(module, "endless", SHAPE, &[]);
    launch.step_limit = u64::MAX;
    launch.cancel = Some(&cancel);
    launch.observer = Some(&started);
    thread::scope(|scope| {
        scope.spawn(|| {
            while !started.0.load(Ordering::Relaxed) {
                thread::yield_now();
            }
            cancel.store(true, Ordering::Relaxed);
        });
        assert_eq!(codes(&simulator, &launch), [Code::Cancelled]);
    });
}

#[test]
fn the_stack_setting_bounds_only_recursion() {
    let (simulator, module) = loaded();
    let with_stack = |entry, params: &[Vec<u8>], bytes| {
        let mut launch = Launch::new(module, entry, SHAPE, params);
        launch.stack_bytes = Some(bytes);
        codes(&simulator, &launch)
    };
    let depth = |calls: u32| [calls.to_le_bytes().to_vec()];
    assert_eq!(with_stack("flat", &[], 1024), []);
    assert_eq!(with_stack("recurse", &depth(4), 1024), []);
    // The 17 arrays alone are more than 1024 bytes.
    assert_eq!(
        with_stack("recurse", &depth(16), 1024),
        [Code::StackOverflow]
    );
    assert_eq!(with_stack("recurse", &depth(16), 4096), []);
}

#[test]
fn a_refusal_is_known_before_any_launch() {
    let (simulator, module) = loaded();
    assert_eq!(simulator.refusal(module, "flat"), None);
    assert_eq!(
        simulator.refusal(module, "refused").unwrap().code,
        Code::Unsupported
    );
}

#[test]
fn the_architecture_that_is_built_for_decides_over_the_target() {
    let ptx = ".version 8.5 .target sm_80 .address_size 64 .global .u32 place; .shared .u32 tile;
               .entry k() { .reg .b32 r; mov.u32 r, tile; st.global.u32 [place], r; }";
    for (arch, expected) in [(Arch::Sm80, 0), (Arch::Sm90, 0x400u32)] {
        let mut simulator = Simulator::new(Options::default());
        let module = simulator.load_for(ptx, arch).unwrap();
        assert_eq!(codes(&simulator, &Launch::new(module, "k", SHAPE, &[])), []);
        let mut place = [0; 4];
        simulator
            .read(simulator.variable(module, "place").unwrap().0, &mut place)
            .unwrap();
        assert_eq!(place, expected.to_le_bytes());
    }
}
