// A scalar selects on any bit and a vector on its top one; any and all look at top bits; bitselect takes floats.
// launch: grid=1 block=1
// expect: out = [2, 1, 2, 2, 1, 1, 0, 1, -3, 128, 3, 0]

#pragma OPENCL EXTENSION cl_khr_fp16 : enable

kernel void k(global int *out) {
  int one = out[0] + 1;
  out[0] = select(1.0f, 2.0f, one);
  vstore2(select((int2)1, (int2)2, (uint2)(one, 0x80000000)), 0, out + 1);
  vstore2(convert_int2(select((half2)1, (half2)2, (short2)(-one, one))), 0, out + 3);
  out[5] = any((char3)(0, 1, -one));
  out[6] = all((long3)(-1, -1, one));
  out[7] = all((short3)-one);
  out[8] = bitselect(3.0 * one, -1.0, -0.0);
  out[9] = abs((char)(-128 * one));
  out[10] = rotate((uchar)(0x81 * one), (uchar)9);
  out[11] = any((int4)one);
}
