// A sub-group is a warp, whatever the kernel asks for.
// launch: grid=1 block=16
// expect: error mentioning "sub-groups of 16"

__attribute__((intel_reqd_sub_group_size(16))) kernel void k(global int *out) { *out = 1; } // <- unsupported
