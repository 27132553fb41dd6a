//! Clusters and cooperative launches, as a launch asks for them.

use kpipe_sim::{Check, Code, Failure, Launch, LaunchShape, Options, Simulator};

/// `meet` is the grid barrier of cooperative groups, for blocks of one thread, and counts who came before it.
const MODULE: &str = ".version 8.5 .target sm_90 .address_size 64
.entry meet(.param .u64 out) {
    .reg .b64 o, workspace; .reg .b32 high, low, seen, blocks; .reg .pred p;
    ld.param.u64 o, [out]; mov.u32 high, %envreg1; mov.u32 low, %envreg2; mov.b64 workspace, {low, high};
    setp.eq.u64 p, workspace, 0; @p trap;
    mov.u32 blocks, %nctaid.x;
    red.global.add.u32 [o+4], 1;
    red.release.gpu.add.u32 [workspace+4], 1;
    again: ld.acquire.gpu.u32 seen, [workspace+4]; setp.lt.u32 p, seen, blocks; @p bra again;
    ld.global.u32 seen, [o+4]; red.global.add.u32 [o], seen;
}
.entry rank(.param .u64 out) .explicitcluster .maxclusterrank 4 {
    .reg .b64 o; .reg .b32 r;
    ld.param.u64 o, [out]; mov.u32 r, %cluster_ctarank; red.global.add.u32 [o], r;
}";

fn run(entry: &str, grid: [u32; 3], change: impl Fn(&mut Launch)) -> Result<u32, Box<Failure>> {
    let mut simulator = Simulator::new(Options::default());
    let module = simulator.load(MODULE).unwrap();
    let out = simulator.alloc("out", &[0; 8]).unwrap();
    let params = [out.to_le_bytes().into()];
    let mut launch = Launch::new(
        module,
        entry,
        LaunchShape {
            grid,
            block: [1; 3],
            dynamic_shared: 0,
        },
        &params,
    );
    change(&mut launch);
    let mut word = [0; 4];
    let failure = simulator.run(&launch).failures.pop();
    simulator.read(out, &mut word).unwrap();
    failure
        .map(Box::new)
        .map_or(Ok(u32::from_le_bytes(word)), Err)
}

#[test]
fn a_cooperative_grid_meets_if_it_fits() {
    for check in [Check::Off, Check::Strict] {
        let cooperate = |launch: &mut Launch| (launch.cooperative, launch.check) = (true, check);
        assert_eq!(run("meet", [200, 1, 1], cooperate), Ok(200 * 200));
        // 132 multiprocessors hold 32 blocks each.
        let refusal = run("meet", [4225, 1, 1], cooperate).unwrap_err();
        assert!(refusal.message.contains("at most 4224"), "{refusal}");
    }
    assert_eq!(run("meet", [2, 1, 1], |_| {}).unwrap_err().code, Code::Trap);
}

#[test]
fn a_cluster_must_suit_its_kernel_and_its_grid() {
    let with = |cluster| run("rank", [4, 2, 1], |launch| launch.cluster = cluster);
    assert_eq!(with(Some([2, 2, 1])), Ok(2 * (1 + 2 + 3)));
    for (cluster, phrase) in [
        (None, "a cluster's shape"),
        (Some([4, 2, 1]), "from 1 to 4"),
        (Some([3, 1, 1]), "whole clusters"),
    ] {
        let refusal = with(cluster).unwrap_err();
        assert!(refusal.message.contains(phrase), "{refusal}");
    }
}
