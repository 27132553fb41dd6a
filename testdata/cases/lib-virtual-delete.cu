// An object with a pure virtual base and a virtual destructor is made with new and deleted through
// its base.
// launch: grid=1 block=4
// expect: out = [100, 103, 106, 109]

struct Base {
  __device__ virtual ~Base() {}
  __device__ virtual int value() = 0;
};
struct Triple : Base {
  int n, *log;
  __device__ Triple(int n, int *log) : n(n), log(log) {}
  __device__ ~Triple() override { *log += 100; }
  __device__ int value() override { return 3 * n; }
};
__device__ __noinline__ Base *make(int n, int *log) { return new Triple(n, log); }
extern "C" __global__ void k(int *out) {
  int t = threadIdx.x;
  Base *object = make(t, out + t);
  out[t] = object->value();
  delete object;
}
