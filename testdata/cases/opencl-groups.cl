// Work-group and sub-group functions in blocks of 70: two whole warps and a partial one.
// Each element counts the work-items that got the closed-form answer.
// launch: grid=2 block=7x5x2
// flags: -cl-std=CL3.0
// expect: out = [140, 140, 140, 140, 140, 140, 140, 140, 140, 140, 140, 140, 140, 140, 140, 140]

#pragma OPENCL EXTENSION cl_khr_fp16 : enable
#define COUNT(holds) atomic_add(out++, holds)

kernel void k(global int *out) {
  int t = get_local_linear_id(), lane = t % 32, first = t - lane, size = t < 64 ? 32 : 6;
  COUNT(work_group_reduce_add(t) == 69 * 70 / 2);
  COUNT(work_group_reduce_min(100.5 - t) == 31.5);
  COUNT(work_group_reduce_max((ulong)t << 57) == 69ul << 57);
  COUNT(work_group_scan_inclusive_add((long)t << 32) == (long)(t * (t + 1) / 2) << 32);
  COUNT(work_group_scan_exclusive_add((float)t) == t * (t - 1) / 2);
  COUNT(work_group_scan_exclusive_min(-t) == (t ? 1 - t : INT_MAX));
  COUNT(work_group_scan_exclusive_max((half)t) == (t ? t - 1 : -INFINITY));
  COUNT(work_group_broadcast(t, 3, 4, 1) == 3 + 7 * 4 + 35);
  COUNT(work_group_any(t == 69) && !work_group_any(0));
  COUNT(work_group_all(t + 2) && !work_group_all(t != 40));
  COUNT(get_sub_group_size() == size && get_num_sub_groups() == 3 && get_sub_group_id() == t / 32);
  COUNT(sub_group_reduce_add(lane) == size * (size - 1) / 2);
  COUNT(sub_group_scan_inclusive_min(-(double)t) == -t);
  COUNT(sub_group_scan_exclusive_add(1u) == lane);
  COUNT(sub_group_broadcast((long)t << 40, 5) == (long)(first + 5) << 40);
  sub_group_barrier(CLK_LOCAL_MEM_FENCE);
  COUNT(!sub_group_any(t == 65) == (t < 64) && !sub_group_all(t) == (t < 32));
}
