//! The manual against the simulator.

use kpipe_sim::{Options, Simulator};

#[test]
fn the_manual_lists_what_the_decoder_takes() {
    let manual = include_str!("../../../../docs/simulator.md");
    let (_, section) = manual.split_once("## Instructions").unwrap();
    let (runs, rest) = section.split_once("| Refused |").unwrap();
    let refused = rest.lines().next().unwrap();
    for opcode in kpipe_ptx::typed::Opcode::ALL {
        let mut simulator = Simulator::new(Options::default());
        let module = simulator.load(&format!(
            ".version 8.5 .target sm_90 .address_size 64 .entry k() {{ {opcode}; }}"
        ));
        let refusal = simulator.refusal(module.unwrap(), "k");
        let name = format!("`{opcode}`");
        let is_refused = refusal.is_some_and(|refusal| {
            refusal
                .message
                .ends_with(&format!("the instruction {name}"))
        });
        assert_eq!(
            (runs.contains(&name), refused.contains(&name)),
            (!is_refused, is_refused),
            "{name}"
        );
    }
}
