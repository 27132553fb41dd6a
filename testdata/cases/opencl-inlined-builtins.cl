// By default maths is exact, builtins are inlined, and their generic pointers get their spaces back.
// launch: grid=1 block=1
// expect: out = [1, 2, 500, 250]
// ptx has: ld.global
// ptx has: sqrt.rn
// ptx has: st.global
// ptx lacks: call
// ptx lacks: cvta

kernel void k(global int *out) {
  float2 whole, x = sqrt(convert_float2(vload2(0, out)) + (float2)(2.25f, 5.0625f));
  float2 part = fract(x, &whole);
  vstore4(convert_int4((float4)(whole, 1000 * part)), 0, out);
}
