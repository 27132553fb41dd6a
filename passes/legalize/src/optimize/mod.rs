//! `optimize-kernels`: what kernels need of LLVM's optimizer, and the passes that steer its unroller.

pub mod rolled_loops;
pub mod selected_elements;
pub mod tiles;

/// It inlines first, with only the cheapest tidying on the way up, so that the costly passes see each
/// kernel once. `default<O3>` runs them at every level of the calls.
pub const PIPELINE: &str = concat!(
    "function(nvvm-intr-range,lower-expect,simplifycfg,sroa,early-cse),globalopt,",
    "cgscc(devirt<4>(inline,function-attrs,function(sroa,early-cse,simplifycfg))),ipsccp,globalopt,globaldce,",
    "function(instcombine<no-verify-fixpoint>,simplifycfg,jump-threading,reassociate,loop-mssa(loop-rotate,licm,simple-loop-unswitch),loop(indvars)),",
    "unroll-tiles,",
    "function(loop(loop-deletion,loop-unroll-full),sroa,early-cse<memssa>,instcombine<no-verify-fixpoint>,simplifycfg,memcpyopt,sroa,gvn,correlated-propagation,dse,adce,loop-mssa(licm)),",
    "leave-loops-rolled,select-elements,",
    "function(loop-unroll<O3>,sroa,infer-alignment,instcombine<no-verify-fixpoint>,div-rem-pairs,simplifycfg<hoist-common-insts;sink-common-insts;switch-to-lookup>),globaldce",
);
