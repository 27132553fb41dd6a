// Generic pointers know their space, and a program-scope variable lasts from launch to launch.
// launch: grid=1 block=1
// flags: -cl-std=CL3.0
// before: bump, bump
// expect: out = [1, 2, 4, 1, 42, 7]

global int total = 40;

int space_of(int *p) { return (to_global(p) != NULL) + 2 * (to_local(p) != NULL) + 4 * (to_private(p) != NULL); }

kernel void bump(global int *out) { total++; }

kernel void k(global int *out) {
  local int shared;
  int own = 0;
  int *pointers[] = {out, &shared, &own};
  for (volatile int i = 0; i < 3; i++) out[i] = space_of(pointers[i]);
  out[3] = get_fence(pointers[1]) == CLK_LOCAL_MEM_FENCE && get_fence(pointers[0]) == CLK_GLOBAL_MEM_FENCE;
  out[4] = total;
  *to_local(pointers[1]) = 7;
  out[5] = shared;
}
