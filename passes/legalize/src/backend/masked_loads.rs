//! Puts the lanes that a masked load leaves out in with a `select`.
//!
//! For a constant mask the back end loads the whole vector, and forgets the value that those lanes should have. It
//! crashes where their number is no power of two, or no register fits one. Such a load loses the alignment that it
//! would need for that.
//!
//! ```text
//! llvm.masked.load(%p, %mask, %rest)   =>   select %mask, llvm.masked.load(%p, %mask, poison), %rest
//! ```

use kpipe_llvm::ir::{Attribute, Attributed, Module, Shape, Slot};

use crate::support::rewrite::replace_intrinsics;

const ADDRESS: Slot = Slot::Param(0);
const MASK: u32 = 1;
const REST: u32 = 2;

pub fn run(module: Module<'_>) -> bool {
    replace_intrinsics(
        module,
        |name| name == "llvm.masked.load",
        |builder, _, call| {
            let (mask, rest) = (call.operand(MASK), call.operand(REST));
            let fits = matches!(module.bits_of(rest.ty().scalar()), 8 | 16 | 32 | 64);
            let is_odd = !fits
                || matches!(rest.ty().shape(), Shape::Vector(_, lanes) if !lanes.is_power_of_two());
            let lane_bytes = u64::from(module.align_of(rest.ty().scalar()));
            let stated = call
                .attribute(ADDRESS, "align")
                .and_then(Attribute::as_number);
            let is_overaligned = is_odd && stated.is_some_and(|bytes| bytes > lane_bytes);
            if rest.is_undef() && !is_overaligned {
                return None;
            }
            let load = builder.duplicate(call.instruction());
            if let Some(load) = load.as_call().filter(|_| is_overaligned) {
                load.add_attribute(ADDRESS, Attribute::number(module, "align", lane_bytes));
            }
            load.set_operand(REST, rest.ty().poison().value());
            Some(builder.select(mask, load.value(), rest))
        },
    )
}
