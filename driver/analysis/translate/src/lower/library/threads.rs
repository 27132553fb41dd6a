//! Indices, barriers, fences, and hints that change no result.

use super::super::{Lowered, Lowerer, required};
use super::Call;
use crate::c::{Expr, INDICES, Kind, Op, Resource, Scalar};

fn on_all_memory(name: &str) -> Expr {
    let flags = ["CLK_LOCAL_MEM_FENCE", "CLK_GLOBAL_MEM_FENCE"];
    let flags = flags.map(|flag| Expr::new(Op::Word(flag.to_owned()), [], Scalar::UInt));
    let both = Expr::new(Op::Binary("|"), flags, Scalar::UInt);
    Expr::builtin(name, [both], Kind::Void)
}

/// What `threadIdx.x` and its kin read.
fn index(name: &str) -> Option<Expr> {
    let (register, axis) = name
        .strip_prefix("__nvvm_read_ptx_sreg_")?
        .split_once('_')?;
    let register = ["tid", "ctaid", "ntid", "nctaid"]
        .iter()
        .position(|it| *it == register)?;
    let axis = ["x", "y", "z"].iter().position(|it| *it == axis)?;
    Some(Expr::builtin(
        INDICES[register],
        [Expr::int(axis as i128)],
        Scalar::ULong,
    ))
}

impl Lowerer<'_> {
    /// Of cooperative groups, the few functions whose bodies read special registers.
    pub(super) fn groups(&mut self, call: &Call<'_>) -> Lowered<Option<Expr>> {
        match (call.name, &call.result.kind) {
            ("this_thread_block" | "this_grid", &Kind::Record(id, _)) if self.is_stateless(id) => {
                self.zero(&call.result).map(Some)
            }
            ("laneid", Kind::Scalar(Scalar::UInt)) => Ok(Some(Expr::builtin(
                "get_sub_group_local_id",
                [],
                Scalar::UInt,
            ))),
            _ => Ok(None),
        }
    }

    pub(super) fn threads(&mut self, call: &Call<'_>) -> Lowered<Option<Expr>> {
        if let Some(index) = index(call.name) {
            return Ok(Some(index.convert(call.result.clone(), true)));
        }
        let first = call.given.first().copied();
        let known = |this: &mut Self| Lowered::Ok(this.expr(required(first)?)?.value);
        Ok(Some(match call.name {
            "__syncthreads" => on_all_memory("barrier"),
            "__barrier_sync" | "__nvvm_barrier_sync" | "__nvvm_bar_sync"
                if known(self)? == Some(0) =>
            {
                on_all_memory("barrier")
            }
            "__syncwarp" if known(self)? == Some(u32::MAX.into()) => {
                on_all_memory("sub_group_barrier")
            }
            "__syncwarp" => {
                Expr::builtin("cuda_syncwarp", [self.expr(required(first)?)?], Kind::Void)
            }
            "__threadfence_block" => on_all_memory("mem_fence"),
            "__threadfence" | "__threadfence_system" => on_all_memory("cuda_threadfence"),
            "__syncthreads_count" | "__syncthreads_and" | "__syncthreads_or" => {
                let args = [
                    self.expr(required(first)?)?,
                    self.resource_pointer(Resource::Votes)?,
                ];
                Expr::builtin(&format!("cuda{}", &call.name[1..]), args, Scalar::Int)
            }
            "expect" => self.expr(required(first)?)?.temporary(),
            "assume" | "unreachable" => Expr::nothing(),
            "__nanosleep" => self.expr(required(first)?)?.cast(Kind::Void, false),
            _ => return Ok(None),
        }))
    }
}
