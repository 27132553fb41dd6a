// Before sm_90 the back end would drop the cluster's size.
// launch: grid=2 block=1
// arch: sm_80
// expect: error mentioning "__cluster_dims__"

extern "C" __global__ void __cluster_dims__(2) k(int *out) { *out = 1; } // <- needs-newer-gpu
