// launch: grid=1 block=1
// kernel: apply
// expect: error mentioning "host function that has errors"
template <class F> __global__ void apply(int *out, F f) { out[0] = f(); } // <- source-error, bad-instantiation

void host(int *out) {
  constexpr int size = 4;
  undeclared();
  apply<<<1, 1>>>(out, [=] __device__() { return size; });
}
