// launch: grid=1 block=1
// flags: --use_fast_math -Xcompiler -fopenmp,-DBASE=2 -lcublas -Xptxas=-v -rdc=true
// expect: out = [1, 8, 5, 1]
// ptx has: ex2.approx.ftz.f32
// ptx has: tanh.approx
// ptx lacks: fma.rm
// ptx lacks: div.rn
__global__ void k(int *out) {
  float zero = threadIdx.x;
  out[0] = rintf(expf(zero));
  out[1] = rintf(powf(BASE + zero, 3 + zero));
  out[2] = rintf(15 / (3 + zero));
  out[3] = rintf(tanhf(20 + zero));
}
