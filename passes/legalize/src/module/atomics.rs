//! Gives atomics the ordering that they ask for, and a scope that the back end knows.
//!
//! It drops the ordering of an `atomicrmw` in silence, and aborts on that of a 128-bit atomic and on
//! scopes that PTX lacks. An unknown scope becomes the widest. An update also loses `volatile`, which means
//! nothing after the optimizer, and would keep the back end from finding the pointer's address space.
//!
//! ```text
//! atomicrmw add ptr %p, i32 1 acq_rel   =>   fence release; atomicrmw add ptr %p, i32 1 monotonic; fence acquire
//! ```

use kpipe_llvm::ir::{Atomic, AtomicOrdering as Order, Builder, Module, Opcode};

use crate::support::gpu;

pub fn run(module: Module<'_>) -> bool {
    let atomics: Vec<_> = module
        .instructions()
        .filter_map(|instruction| instruction.as_atomic())
        .collect();
    atomics
        .into_iter()
        .fold(false, |changed, atomic| mend(atomic) | changed)
}

fn mend(atomic: Atomic<'_>) -> bool {
    let written = atomic.scope();
    let scope = match written.trim_end_matches("one-as").trim_end_matches('-') {
        // No signal can interrupt a thread, and the optimizer has already kept to the fence.
        "singlethread" | "work_item" if atomic.op() == Opcode::Fence => {
            atomic.erase();
            return true;
        }
        "singlethread" | "work_item" | "wavefront" | "subgroup" | "sub_group" | "workgroup"
        | "work_group" | "block" => "block",
        "cluster" if gpu::is_at_least(atomic.function(), 90) => "cluster",
        "cluster" | "agent" | "device" => "device",
        _ => "",
    };
    atomic.set_scope(scope);
    let is_update = matches!(atomic.op(), Opcode::AtomicRMW | Opcode::AtomicCmpXchg);
    let was_volatile = is_update && atomic.is_volatile();
    if was_volatile {
        atomic.set_volatile(false);
    }

    let order = atomic.ordering();
    let is_lost = atomic.op() == Opcode::AtomicRMW || gpu::atomic_bytes(atomic) > 8;
    if !is_lost || matches!(order, Order::Monotonic | Order::Unordered) {
        return scope != written || was_volatile;
    }
    if order != Order::Acquire {
        let before = if order == Order::SequentiallyConsistent {
            order
        } else {
            Order::Release
        };
        Builder::before(atomic.instruction()).fence(before, scope);
    }
    // An exchange that fails may ask for more than one that succeeds.
    let acquires = (order != Order::Release || atomic.op() == Opcode::AtomicCmpXchg)
        && atomic.op() != Opcode::Store;
    if let Some(next) = atomic.next().filter(|_| acquires) {
        Builder::before(next).fence(Order::Acquire, scope);
    }
    atomic.relax();
    true
}
