// reqd_work_group_size reaches the PTX, and gives the size where the launch has none.
// launch: global=8x6
// expect: out = [4, 3, 2]
// ptx has: .reqntid 4, 3

__attribute__((reqd_work_group_size(4, 3, 1))) kernel void k(global int *out) {
  vstore3((int3)(get_local_size(0), get_local_size(1), get_work_dim()), 0, out);
}
