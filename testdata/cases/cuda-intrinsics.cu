// launch: grid=1 block=32
// expect: out = [-496, 5, 5, 6, 7, 3, 0x42000000]
// ptx has: st.global.cs
// ptx has: ld.global.lu
__global__ void k(int *out) {
  out[0] = __reduce_add_sync(~0u, -(int)threadIdx.x);
  atomicAdd((float2 *)out + 3, make_float2(1, 1));
  if (threadIdx.x) return;
  __stcs(out + 1, 5);
  __stwb(out + 2, __ldlu(out + 1));
  __nanosleep(10);
  __stcg(out + 3, 4);
  __nv_atomic_add(out + 3, 2, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_DEVICE);
  out[4] = max(7u, (int)threadIdx.x);
  out[5] = min(3.5, 4.f + threadIdx.x);
}
