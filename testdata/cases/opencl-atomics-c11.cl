// C11 atomics on global, local and generic pointers, for integers, floats and flags.
// launch: grid=1 block=4
// flags: -cl-std=CL3.0
// expect: out = [10, -3, 15, 4, 0, 7, 1, 2, 1, 0, 4]

kernel void k(global int *out) {
  local atomic_ulong wide;
  local atomic_float real;
  local atomic_flag lock;
  local int guarded;
  global atomic_int *slots = (global atomic_int *)out;
  int t = get_local_id(0);
  if (t == 0) {
    atomic_init(&wide, 0);
    atomic_store(&real, 1.5f);
    atomic_flag_clear(&lock);
    guarded = 0;
  }
  work_group_barrier(CLK_LOCAL_MEM_FENCE);

  atomic_fetch_add(&slots[0], t + 1);
  atomic_fetch_min_explicit(&slots[1], -t, memory_order_relaxed);
  atomic_fetch_or_explicit(&slots[2], 1 << t, memory_order_acq_rel, memory_scope_work_group);
  atomic_fetch_add(&wide, 1ul << 32);
  for (bool done = false; !done;) {
    if (!atomic_flag_test_and_set_explicit(&lock, memory_order_acquire)) {
      guarded++;
      atomic_flag_clear_explicit(&lock, memory_order_release);
      done = true;
    }
  }
  work_group_barrier(CLK_LOCAL_MEM_FENCE | CLK_GLOBAL_MEM_FENCE, memory_scope_device);

  if (t == 0) {
    out[3] = atomic_load(&wide) >> 32;
    float expected = 9;
    out[4] = atomic_compare_exchange_strong(&real, &expected, 2.0f);
    out[5] = expected * 5;
    out[6] = atomic_compare_exchange_strong(&real, &expected, 2.0f);
    out[7] = atomic_exchange(&real, -0.0f);
    // The comparison is of bits, so +0 is not -0.
    expected = 0;
    out[9] = atomic_compare_exchange_weak(&real, &expected, 1.0f);
    out[8] = as_uint(expected) >> 31;
    out[10] = guarded;
  }
}
