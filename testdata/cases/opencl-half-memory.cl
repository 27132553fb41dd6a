// vstore_half in each rounding. Around 2048 (0x6800) halves lie 2 apart. The last double is just past a tie,
// and would be the tie as a float.
// launch: grid=1 block=1
// expect: out = [0x68026800, 0xe8016801, 0xe8006801, 0xe8016800, 0x40003c00, 0x00074200, 0x6801, 6]

kernel void k(global int *out) {
  global half *p = (global half *)out;
  float2 ties = (float2)(2049, 2051) + out[0], signs = (float2)(2049, -2049) + out[0];
  out[5] = 0x70000;
  vstore_half2(ties, 0, p);
  vstore_half2_rtz(signs + sign(signs) * 2, 1, p);
  vstorea_half2_rtp(signs, 2, p);
  vstore_half2_rtn(convert_double2(signs), 3, p);
  vstorea_half3((float3)(1, 2, 3), 2, p);
  vstore_half_rte(ties.x + 0x1p-30, 12, p);
  out[7] = dot(vloada_half3(2, p), (float3)1);
}
