// clang's scoped builtins for unsigned numbers compare as signed.
// launch: grid=1 block=1
// expect: out = [-1, 5, -1, -1, 5, 0]

extern "C" __global__ void k(unsigned *out) {
  auto *wide = (unsigned long long *)(out + 2);
  out[0] = out[1] = 5;
  wide[0] = wide[1] = 5;
  __nvvm_atom_cta_max_gen_ui(out, ~0u);
  __nvvm_atom_sys_min_gen_ui(out + 1, ~0u);
  __nvvm_atom_sys_max_gen_ull(wide, ~0ull);
  __nvvm_atom_cta_min_gen_ul((unsigned long *)(wide + 1), ~0ul);
}
