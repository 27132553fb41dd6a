// Each fence has the scope that its flags and arguments ask for.
// launch: grid=1 block=1
// flags: -cl-std=CL2.0
// expect: out = [1, 2]
// ptx has: fence.sc.cta
// ptx has: fence.sc.gpu
// ptx has: fence.acq_rel.sys
// ptx has: fence.acq_rel.cta
// ptx has: st.
// ptx has: fence.sc.gpu
// ptx has: atom.
// ptx has: fence.acq_rel.gpu

kernel void k(global int *out) {
  mem_fence(CLK_LOCAL_MEM_FENCE);
  mem_fence(CLK_GLOBAL_MEM_FENCE);
  atomic_work_item_fence(CLK_GLOBAL_MEM_FENCE, memory_order_acquire, memory_scope_all_svm_devices);
  atomic_store_explicit((global atomic_int *)out, 1, memory_order_release, memory_scope_work_group);
  atomic_exchange((global atomic_int *)out + 1, 2);
}
