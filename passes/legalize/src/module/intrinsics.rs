//! Replaces the intrinsics of other dialects: those of NVIDIA's NVVM IR, and of LLVM's first PTX back end.
//!
//! ```text
//! call {i32, i1} @llvm.nvvm.shfl.sync.i32(i32 %mask, i32 3, ...)   =>   @llvm.nvvm.shfl.sync.bfly.i32p(i32 %mask, ...)
//! call i32 @llvm.ptx.read.tid.x()                                  =>   call i32 @llvm.nvvm.read.ptx.sreg.tid.x()
//! ```

use kpipe_llvm::ir::{Builder, Call, Module, Value};

use crate::support::thread::barrier;

pub fn run(module: Module<'_>) -> bool {
    let mut changed = false;
    for old in module.functions() {
        let name = old.name();
        let Some(name) = name.strip_prefix("llvm.").filter(|_| !old.is_intrinsic()) else {
            continue;
        };
        for call in old.calls() {
            // What stays is refused by name later.
            if let Some(new) = replacement(name, call) {
                call.replace(new);
                changed = true;
            }
        }
    }
    changed
}

fn replacement<'m>(name: &str, call: Call<'m>) -> Option<Value<'m>> {
    let (builder, args) = (Builder::before(call.instruction()), call.args());
    let same_result = |name: &str, args: &[Value<'m>]| {
        builder.try_intrinsic(&format!("llvm.nvvm.{name}"), call.ty(), args)
    };
    if let Some(register) = name.strip_prefix("ptx.read.") {
        return same_result(&format!("read.ptx.sreg.{register}"), &args);
    }
    match (name, &args[..]) {
        ("cuda.syncthreads", []) if call.ty().is_void() => Some(barrier(&builder, builder.i32(0))),
        ("ptx.bar.sync", _) => same_result("barrier.cta.sync.aligned.all", &args),
        ("nvvm.match.all.sync.i32" | "nvvm.match.all.sync.i64", _) => {
            same_result(&format!("{}p", &name[5..]), &args)
        }
        ("nvvm.shfl.sync.i32", &[mask, mode, value, lane, clamp]) => {
            let mode = ["idx", "up", "down", "bfly"].get(mode.as_int()? as usize)?;
            same_result(
                &format!("shfl.sync.{mode}.i32p"),
                &[mask, value, lane, clamp],
            )
        }
        ("nvvm.vote.sync", &[mask, mode, predicate]) => {
            vote(&builder, call, mode.as_int()?, &[mask, predicate])
        }
        ("nvvm.membar", [level]) => match level.as_int()? {
            0 => same_result("membar.gl", &[]),
            1 => same_result("membar.cta", &[]),
            2 => same_result("membar.sys", &[]),
            4 => same_result("fence.sc.cluster", &[]),
            _ => None,
        },
        ("nvvm.cluster.barrier", [flags]) => match flags.as_int()? {
            0 => same_result("barrier.cluster.arrive", &[]),
            1 => same_result("barrier.cluster.wait", &[]),
            16 => same_result("barrier.cluster.arrive.relaxed", &[]),
            _ => None,
        },
        _ => None,
    }
}

/// The result is a pair, of which a ballot sets the first and the other modes the second.
fn vote<'m>(
    builder: &Builder<'m>,
    call: Call<'m>,
    mode: i64,
    args: &[Value<'m>],
) -> Option<Value<'m>> {
    let (mode, field) = *[("all", 1), ("any", 1), ("uni", 1), ("ballot", 0)].get(mode as usize)?;
    let ty = *call.ty().members().get(field as usize)?;
    let result = builder.try_intrinsic(&format!("llvm.nvvm.vote.{mode}.sync"), ty, args)?;
    Some(builder.insert_value(call.ty().zero().value(), result, field))
}
