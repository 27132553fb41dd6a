//! Atomic operations, loads and stores with hints for the cache, and copies of bytes.

use super::super::{Lowered, Lowerer, required};
use super::Call;
use crate::c::{Expr, Scalar};
use crate::helpers;
use crate::spaces::Space;

const WRITABLE: [Space; 3] = [Space::Private, Space::Global, Space::Local];

/// CUDA's name, and the end of OpenCL's.
const ATOMICS: [(&str, &str); 9] = [
    ("atomicAdd", "add"),
    ("atomicAnd", "and"),
    ("atomicCAS", "cmpxchg"),
    ("atomicExch", "xchg"),
    ("atomicMax", "max"),
    ("atomicMin", "min"),
    ("atomicOr", "or"),
    ("atomicSub", "sub"),
    ("atomicXor", "xor"),
];

impl Lowerer<'_> {
    pub(super) fn memory(&mut self, call: &Call<'_>) -> Lowered<Option<Expr>> {
        if call
            .parameters
            .first()
            .and_then(|it| it.pointee())
            .is_none()
        {
            return Ok(None);
        }
        if let Some(name) = self.atomic(call) {
            return self.with_arguments(call, |this, args| {
                this.confine(&args[0].ty, &[Space::Global, Space::Local])?;
                Ok(Expr::builtin(&name, args, call.result.clone()))
            });
        }
        match (call.name, call.given.len()) {
            ("__ldg" | "__ldca" | "__ldcs" | "__ldlu", 1) => {
                self.with_arguments(call, |_, mut args| Ok(args.remove(0).deref().temporary()))
            }
            // These pass the nearest cache by, in order to see what other blocks have written.
            ("__ldcg" | "__ldcv", 1) => self.with_arguments(call, |this, mut args| {
                let place = args.remove(0).deref();
                let mut ty = place.ty.clone();
                ty.is_volatile = true;
                Ok(this.reinterpret(place, ty)?.temporary())
            }),
            ("__stwb" | "__stcg" | "__stcs" | "__stwt", 2) => {
                self.with_arguments(call, |this, mut args| {
                    let store = this.assignment(args.remove(0).deref(), args.remove(0))?;
                    Ok(store.cast(call.result.clone(), false))
                })
            }
            ("memcpy" | "memset", 3) => self.with_arguments(call, |this, args| {
                this.confine(&args[0].ty, &WRITABLE)?;
                let name = if call.name == "memcpy" {
                    "cuda_memcpy_$_$"
                } else {
                    "cuda_memset_$"
                };
                let ty = args[0].ty.clone();
                Ok(Expr::builtin(name, args, ty))
            }),
            ("assume_aligned", _) => {
                let pointer = self.expr(*required(call.given.first())?)?;
                self.cast_pointer(pointer, call.result.clone()).map(Some)
            }
            _ => Ok(None),
        }
    }

    /// OpenCL 1.2's atomics have no scope, and serve for all of CUDA's.
    fn atomic(&self, call: &Call<'_>) -> Option<String> {
        let name = call
            .name
            .trim_end_matches("_block")
            .trim_end_matches("_system");
        let operation = ATOMICS
            .iter()
            .find(|(cudas, _)| *cudas == name)
            .map(|it| it.1);
        match (operation, call.result.scalar()) {
            (Some(operation), Some(Scalar::Int | Scalar::UInt))
            | (Some(operation @ "xchg"), Some(Scalar::Float)) => {
                Some(format!("atomic_{operation}"))
            }
            (Some(operation), Some(Scalar::Long | Scalar::ULong)) => {
                Some(format!("atom_{operation}"))
            }
            _ => {
                let ty = self.type_name(&call.result)?;
                let name = format!("cuda_{name}_{}_", ty.trim_start_matches("cuda_"));
                helpers::find(&format!("{name}global")).map(|_| name + "$")
            }
        }
    }
}
