//! `optimize-kernels`: what kernels need of LLVM's optimizer, and the passes that steer its unroller.

pub mod long_loops;
pub mod rolled_loops;
pub mod selected_elements;
pub mod tiles;

/// It inlines first, with only the cheapest tidying on the way up, so that the costly passes see each
/// kernel once. `default<O3>` runs them at every level of the calls.
pub const PIPELINE: &str = concat!(
    "function(nvvm-intr-range,lower-expect,simplifycfg,sroa,early-cse),globalopt,",
    "cgscc(devirt<4>(inline,function-attrs,function(sroa,early-cse,simplifycfg))),",
    "ipsccp,globalopt,globaldce,",
    "function(instcombine<no-verify-fixpoint>,simplifycfg,jump-threading,reassociate,",
    "loop-mssa(loop-rotate,licm,simple-loop-unswitch),loop(indvars)),",
    // Unrolling one loop makes the counts and indices of others constant, so there are several rounds.
    "spare-long-loops,unroll-tiles,",
    "function(loop(loop-deletion,loop-unroll-full),sroa,early-cse<memssa>,",
    "instcombine<no-verify-fixpoint>,simplifycfg),",
    "unroll-tiles,function(loop(loop-unroll-full)),leave-loops-rolled,",
    "function(loop-unroll<O3;no-partial;no-runtime;no-peeling>,memcpyopt,sroa,gvn,",
    "correlated-propagation,dse,adce,loop-mssa(licm)),",
    "select-elements,",
    "function(loop-unroll<O3>,sroa,lower-constant-intrinsics,infer-alignment,",
    "instcombine<no-verify-fixpoint>,div-rem-pairs,",
    "simplifycfg<hoist-common-insts;sink-common-insts;switch-to-lookup>),globaldce",
);
