// A signed byte index wraps to a negative number, from the middle of a table: 126, 127, -128, -127.
// upstream: llvm/llvm-project#183402
// launch: grid=1 block=4
// args: 121
// expect: out = [3, 4, 1, 2]

__device__ __noinline__ int look_up(const int *middle, signed char i) { return middle[(signed char)(i + 5)]; }
extern "C" __global__ void k(int *out, int first) {
  int *middle = out + 512;
  middle[-128] = 1, middle[-127] = 2, middle[126] = 3, middle[127] = 4;
  out[threadIdx.x] = look_up(middle, first + threadIdx.x);
}
