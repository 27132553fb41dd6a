// Vectors of each element width, narrow integers, and more values than one vprintf takes.
// launch: grid=1 block=1
// prints: -1,2,-3|0xff,0xffff| 1.5,-2.0|1099511627776,-1
// prints: 1    ab% z
// prints: 0,1,2,3,4,5,6,7,8,9,a,b,c,d,e,f 0,1,2,3,4,5,6,7,8,9,a,b,c,d,e,f 14,15
// expect: out = [0]

kernel void k(global int *out) {
  uchar16 all = (uchar16)(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
  out[0] = printf("%v3hhd|%#v2hx|%4.1v2hlf|%v2ld\n", (char3)(-1, 2, -3), (ushort2)(255, 65535), (float2)(1.5f, -2), (long2)(1L << 40, -1));
  printf("%hhu %5s%% %c\n", 257, "ab", 'z');
  printf("%v16hhx %v16hhx %v2hhu\n", all, all, all.hi.hi.hi);
}
