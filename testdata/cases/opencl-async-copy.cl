// Asynchronous copies, of halves and with a stride, in a block of two dimensions that is smaller than the data.
// launch: grid=1 block=2x2
// expect: out = [1, 2, 3, 4, 5, 6, 1, 0, 3, 0, 5, 0]

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void k(global int *out) {
  local int all[6], odd[3];
  if (get_local_id(0) + get_local_id(1) == 0)
    for (int i = 0; i < 6; i++) all[i] = i + 1;
  barrier(CLK_LOCAL_MEM_FENCE);
  event_t event = async_work_group_copy((global half2 *)out, (local half2 *)all, 6, 0);
  wait_group_events(1, &event);
  prefetch(out, 6);
  event = async_work_group_strided_copy(odd, out, 3, 2, 0);
  wait_group_events(1, &event);
  event = async_work_group_strided_copy(out + 6, odd, 3, 2, 0);
  wait_group_events(1, &event);
}
